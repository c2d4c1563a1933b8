//! Masks on AVX2, which has no registers for them.
//!
//! Left to itself, LLVM packs a mask into 16-bit lanes between blocks and unpacks it at every use.
//! So a mask is held as the baseline tier holds it, as a vector of integers with 256 bits, and an
//! empty assembly statement keeps LLVM from seeing that they are only booleans.

use inkwell::IntPredicate;
use inkwell::types::BasicType;
use inkwell::values::InstructionOpcode as Opcode;
use tc_ir::{CpuLevel, Function, Op, Scalar, Type, Value, ValueData};

use super::body::Body;
use super::instructions::{Added, arguments, result_of};
use super::types::Operand;

impl<'c> Body<'_, 'c, '_> {
    /// The type in which a value of type `ty` is held.
    pub fn held(&self, ty: Type) -> Type {
        match (self.unit.request.level, ty.scalar, ty.lanes) {
            (CpuLevel::Avx2, Scalar::Bool, 8) => ty.with_scalar(Scalar::I32),
            (CpuLevel::Avx2, Scalar::Bool, 4) => ty.with_scalar(Scalar::I64),
            _ => ty,
        }
    }

    /// `operand` as it is held.
    pub fn hold(&self, operand: Operand<'c>) -> Operand<'c> {
        let ty = self.held(operand.ty);
        if ty == operand.ty {
            return operand;
        }
        let (wide, vector) = (self.cast(Opcode::SExt, operand, ty), self.unit.type_of(ty));
        let (context, identity) = (self.unit.context, vector.fn_type(&[vector.into()], false));
        // The result is in the vector register of the operand.
        let constraints = "=x,0".to_owned();
        let nothing = context.create_inline_asm(
            identity,
            String::new(),
            constraints,
            false,
            false,
            None,
            false,
        );
        let call =
            self.builder.build_indirect_call(identity, nothing, &arguments(&[wide]), "").added();
        self.unit.mark_pure(call);
        Operand::new(ty, result_of(call))
    }

    /// `value` in its own type. The instructions that take a mask look only at the sign bits.
    pub fn operand(&self, value: Value) -> Operand<'c> {
        let (ty, held) = (self.func.ty(value), self.get(value));
        // A call has no type, whatever its results are.
        if held.ty == ty || ty == Type::VOID {
            return held;
        }
        self.compare(IntPredicate::SLT, held, self.like(held, 0))
    }
}

/// Whether the operation does the same to masks as to the integers that hold them.
pub fn is_bitwise(op: Op) -> bool {
    matches!(op, Op::And | Op::Or | Op::Xor)
}

/// The test of a selection of narrow lanes, if it is better repeated than held in wide ones.
pub fn narrow_comparison(func: &Function, select: &ValueData) -> Option<Value> {
    use Op::*;
    let test = *select.args.first().filter(|_| select.op == Select && select.ty.is_vector())?;
    let compares = matches!(func[test].op, Ieq | Ine | Slt | Sle | Ult | Ule);
    (compares && func.ty(func[test].args[0]).scalar.bits() < 32).then_some(test)
}
