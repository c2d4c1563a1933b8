//! Single instructions, on scalars and vectors alike.
//!
//! inkwell has a Rust type for each kind of value, and tc's IR has one operation for all of them.
//! These functions bridge that, and call the C interface for the few forms that inkwell lacks.

use inkwell::builder::BuilderError;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::{AsTypeRef, BasicTypeEnum};
use inkwell::values::{
    AsValueRef, BasicMetadataValueEnum, BasicValue, BasicValueEnum, CallSiteValue, FunctionValue,
    InstructionOpcode as Opcode, InstructionValue, PointerValue,
};
use inkwell::{AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};
use llvm_sys::core::{LLVMBuildAtomicRMW, LLVMBuildFreeze, LLVMBuildGEP2};
use tc_ir::{Scalar, Type};

use super::body::Body;
use super::types::Operand;

/// What inkwell's builder gives.
pub trait Added<T> {
    fn added(self) -> T;
}

impl<T> Added<T> for Result<T, BuilderError> {
    #[track_caller]
    fn added(self) -> T {
        self.expect("the builder is in a block, and tc's IR was verified")
    }
}

/// The instruction that gave `value`, which must be one that LLVM cannot fold.
pub fn instruction_of<'c>(value: impl BasicValue<'c>) -> InstructionValue<'c> {
    value.as_instruction_value().expect("it is no constant")
}

pub fn result_of(call: CallSiteValue<'_>) -> BasicValueEnum<'_> {
    call.try_as_basic_value().expect_basic("the callee has a result")
}

pub fn arguments<'c>(operands: &[Operand<'c>]) -> Vec<BasicMetadataValueEnum<'c>> {
    operands.iter().map(|operand| operand.value.into()).collect()
}

impl<'c> Body<'_, 'c, '_> {
    pub fn binary(&self, opcode: Opcode, left: Operand<'c>, right: Operand<'c>) -> Operand<'c> {
        Operand::new(left.ty, self.builder.build_binop(opcode, left.value, right.value, "").added())
    }

    pub fn negate(&self, x: Operand<'c>) -> Operand<'c> {
        let b = &self.builder;
        match x.value {
            BasicValueEnum::VectorValue(it) => {
                Operand::new(x.ty, b.build_float_neg(it, "").added())
            }
            it => Operand::new(x.ty, b.build_float_neg(it.into_float_value(), "").added()),
        }
    }

    pub fn cast(&self, opcode: Opcode, x: Operand<'c>, ty: Type) -> Operand<'c> {
        Operand::new(ty, self.convert(opcode, x.value, self.unit.type_of(ty)))
    }

    /// A cast to or from a type that tc's IR lacks.
    pub fn convert(
        &self,
        opcode: Opcode,
        value: BasicValueEnum<'c>,
        ty: BasicTypeEnum<'c>,
    ) -> BasicValueEnum<'c> {
        self.builder.build_cast(opcode, value, ty, "").added()
    }

    pub fn reinterpret(&self, x: BasicValueEnum<'c>, ty: BasicTypeEnum<'c>) -> BasicValueEnum<'c> {
        self.convert(Opcode::BitCast, x, ty)
    }

    pub fn compare(&self, test: IntPredicate, x: Operand<'c>, y: Operand<'c>) -> Operand<'c> {
        use BasicValueEnum::{PointerValue, VectorValue};
        let (b, ty) = (&self.builder, x.ty.with_scalar(Scalar::Bool));
        match (x.value, y.value) {
            (VectorValue(x), VectorValue(y)) => {
                Operand::new(ty, b.build_int_compare(test, x, y, "").added())
            }
            (PointerValue(x), PointerValue(y)) => {
                Operand::new(ty, b.build_int_compare(test, x, y, "").added())
            }
            (x, y) => {
                let (x, y) = (x.into_int_value(), y.into_int_value());
                Operand::new(ty, b.build_int_compare(test, x, y, "").added())
            }
        }
    }

    pub fn compare_floats(
        &self,
        test: FloatPredicate,
        x: Operand<'c>,
        y: Operand<'c>,
    ) -> Operand<'c> {
        let (b, ty) = (&self.builder, x.ty.with_scalar(Scalar::Bool));
        match (x.value, y.value) {
            (BasicValueEnum::VectorValue(x), BasicValueEnum::VectorValue(y)) => {
                Operand::new(ty, b.build_float_compare(test, x, y, "").added())
            }
            (x, y) => {
                let (x, y) = (x.into_float_value(), y.into_float_value());
                Operand::new(ty, b.build_float_compare(test, x, y, "").added())
            }
        }
    }

    pub fn select(&self, test: Operand<'c>, yes: Operand<'c>, no: Operand<'c>) -> Operand<'c> {
        let b = &self.builder;
        let chosen = match test.value {
            BasicValueEnum::VectorValue(mask) => b.build_select(mask, yes.value, no.value, ""),
            test => b.build_select(test.into_int_value(), yes.value, no.value, ""),
        };
        Operand::new(yes.ty, chosen.added())
    }

    pub fn extract(&self, vector: Operand<'c>, lane: usize) -> Operand<'c> {
        let BasicValueEnum::VectorValue(lanes) = vector.value else { return vector };
        let value = self.builder.build_extract_element(lanes, self.unit.index(lane), "");
        Operand::new(vector.ty.lane(), value.added())
    }

    pub fn insert(&self, vector: Operand<'c>, x: Operand<'c>, lane: usize) -> Operand<'c> {
        let BasicValueEnum::VectorValue(lanes) = vector.value else { return x };
        let lanes = self.builder.build_insert_element(lanes, x.value, self.unit.index(lane), "");
        Operand::new(vector.ty, lanes.added())
    }

    /// The lanes `picks` of one or two vectors, as many as `ty` has.
    pub fn shuffle(
        &self,
        ty: Type,
        sources: &[Operand<'c>],
        picks: impl Iterator<Item = usize>,
    ) -> Operand<'c> {
        let picks =
            self.constant_vector(Type::I32, picks.take(ty.lanes.into()).map(|it| it as u64));
        let [first, last] = [0, sources.len() - 1].map(|it| sources[it].value.into_vector_value());
        Operand::new(ty, self.builder.build_shuffle_vector(first, last, picks, "").added())
    }

    /// Gives `x` one value for all its uses, even if it is poison.
    pub fn freeze(&self, x: Operand<'c>) -> Operand<'c> {
        // SAFETY: any value can be frozen.
        Operand::new(x.ty, unsafe {
            let builder = self.builder.as_mut_ptr();
            BasicValueEnum::new(LLVMBuildFreeze(builder, x.value.as_value_ref(), c"".as_ptr()))
        })
    }

    /// The address of an element. Either operand may be a vector.
    pub fn offset(&self, element: Type, pointer: Operand<'c>, index: Operand<'c>) -> Operand<'c> {
        let ty = pointer.ty.with_lanes(pointer.ty.lanes.max(index.ty.lanes));
        let (builder, element) = (self.builder.as_mut_ptr(), self.unit.type_of(element));
        let [pointer, mut index] = [pointer, index].map(|it| it.value.as_value_ref());
        // SAFETY: a pointer to a scalar takes one index.
        Operand::new(ty, unsafe {
            let element = element.as_type_ref();
            BasicValueEnum::new(LLVMBuildGEP2(
                builder,
                element,
                pointer,
                &mut index,
                1,
                c"".as_ptr(),
            ))
        })
    }

    /// Combines `x`, which may be a float or a pointer, with memory, and gives what was there.
    pub fn modify(&self, op: AtomicRMWBinOp, at: PointerValue<'c>, x: Operand<'c>) -> Operand<'c> {
        let (builder, order) = (self.builder.as_mut_ptr(), AtomicOrdering::SequentiallyConsistent);
        let (at, value) = (at.as_value_ref(), x.value.as_value_ref());
        // SAFETY: both are values of the builder's context, and the verifier checks their types.
        Operand::new(x.ty, unsafe {
            BasicValueEnum::new(LLVMBuildAtomicRMW(builder, op.into(), at, value, order.into(), 0))
        })
    }

    /// Declares an intrinsic for the types `overloads`, which an older LLVM may have no use for.
    pub fn intrinsic(&self, name: &str, overloads: &[Type]) -> FunctionValue<'c> {
        let intrinsic = Intrinsic::find(name).unwrap_or_else(|| panic!("LLVM lacks {name}"));
        let overloads = if intrinsic.is_overloaded() { overloads } else { &[] };
        let overloads = Vec::from_iter(overloads.iter().map(|&ty| self.unit.type_of(ty)));
        intrinsic.get_declaration(&self.unit.llvm, &overloads).expect("it has its types")
    }

    pub fn call_intrinsic(
        &self,
        name: &str,
        overloads: &[Type],
        args: &[Operand<'c>],
    ) -> CallSiteValue<'c> {
        self.builder.build_call(self.intrinsic(name, overloads), &arguments(args), "").added()
    }

    /// Calls an intrinsic whose result has the type of its first operand.
    pub fn apply(&self, name: &str, args: &[Operand<'c>]) -> Operand<'c> {
        Operand::new(args[0].ty, result_of(self.call_intrinsic(name, &[args[0].ty], args)))
    }
}
