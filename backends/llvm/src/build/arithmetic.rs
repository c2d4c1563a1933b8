//! Pure operations on numbers and lanes.

use inkwell::values::InstructionOpcode as Opcode;
use inkwell::{FloatPredicate, IntPredicate};
use tc_ir::{Flags, Op, Result, Scalar, Traits, Type, ValueData};

use super::body::Body;
use super::instructions::{Added, arguments, result_of};
use super::types::{Operand, with_lanes_of};

/// How an operation is built, if LLVM has one with the same meaning.
enum Form {
    Binary(Opcode),
    /// After taking the count modulo the width.
    Shift(Opcode),
    Compare(IntPredicate),
    CompareFloats(FloatPredicate),
    Cast(Opcode),
    Intrinsic(&'static str),
    /// An intrinsic that also takes whether an edge case is poison.
    Total(&'static str),
}

fn form(op: Op) -> Option<Form> {
    use {Form::*, Op::*};
    Some(match op {
        Iadd => Binary(Opcode::Add),
        Isub => Binary(Opcode::Sub),
        Imul => Binary(Opcode::Mul),
        And => Binary(Opcode::And),
        Or => Binary(Opcode::Or),
        Xor => Binary(Opcode::Xor),
        Fadd => Binary(Opcode::FAdd),
        Fsub => Binary(Opcode::FSub),
        Fmul => Binary(Opcode::FMul),
        Fdiv => Binary(Opcode::FDiv),
        Frem => Binary(Opcode::FRem),
        Shl => Shift(Opcode::Shl),
        Sshr => Shift(Opcode::AShr),
        Ushr => Shift(Opcode::LShr),
        Ieq => Compare(IntPredicate::EQ),
        Ine => Compare(IntPredicate::NE),
        Slt => Compare(IntPredicate::SLT),
        Sle => Compare(IntPredicate::SLE),
        Ult => Compare(IntPredicate::ULT),
        Ule => Compare(IntPredicate::ULE),
        Feq => CompareFloats(FloatPredicate::OEQ),
        Fne => CompareFloats(FloatPredicate::UNE),
        Flt => CompareFloats(FloatPredicate::OLT),
        Fle => CompareFloats(FloatPredicate::OLE),
        Sext => Cast(Opcode::SExt),
        Zext => Cast(Opcode::ZExt),
        Trunc => Cast(Opcode::Trunc),
        IntToFloat => Cast(Opcode::SIToFP),
        Smin => Intrinsic("llvm.smin"),
        Smax => Intrinsic("llvm.smax"),
        Fma => Intrinsic("llvm.fma"),
        Fabs => Intrinsic("llvm.fabs"),
        Copysign => Intrinsic("llvm.copysign"),
        Sqrt => Intrinsic("llvm.sqrt"),
        Floor => Intrinsic("llvm.floor"),
        Ceil => Intrinsic("llvm.ceil"),
        Rint => Intrinsic("llvm.rint"),
        Fmin => Intrinsic("llvm.minimum"),
        Fmax => Intrinsic("llvm.maximum"),
        Popcount => Intrinsic("llvm.ctpop"),
        Iabs => Total("llvm.abs"),
        Clz => Total("llvm.ctlz"),
        Ctz => Total("llvm.cttz"),
        _ => return None,
    })
}

impl<'c> Body<'_, 'c, '_> {
    pub fn arithmetic(&mut self, data: &ValueData, args: &[Operand<'c>]) -> Result<Operand<'c>> {
        let (op, ty) = (data.op, data.ty);
        if let Some(result) = self.work_around(data, args) {
            return Ok(result);
        }
        if let Some(form) = form(op) {
            return Ok(self.direct(form, ty, args));
        }
        Ok(match op {
            Op::Sdiv | Op::Srem | Op::Udiv | Op::Urem => self.divide(data, args[0], args[1]),
            Op::Fneg => self.negate(args[0]),
            Op::Select => self.select(args[0], args[1], args[2]),
            Op::Fconvert => self.convert_float(args[0], ty),
            Op::FloatToInt => self.float_to_int(data, args[0]),
            Op::Bitcast if ty.space().is_some() => self.cast(Opcode::IntToPtr, args[0], ty),
            Op::Bitcast if args[0].ty.space().is_some() => self.cast(Opcode::PtrToInt, args[0], ty),
            Op::Bitcast => self.cast(Opcode::BitCast, args[0], ty),
            Op::Splat if !ty.is_vector() => args[0],
            Op::Splat => {
                let first = self.insert(self.unset(ty), args[0], 0);
                self.shuffle(ty, &[first, self.unset(ty)], std::iter::repeat(0))
            }
            Op::Iota if !ty.is_vector() => self.constant(ty, 0),
            Op::Iota => Operand::new(ty, self.constant_vector(ty.lane(), 0..ty.lanes.into())),
            Op::Extract => self.extract(args[0], data.index()),
            Op::Insert => self.insert(args[0], args[1], data.index()),
            Op::Permute => self.shuffle(ty, args, data.picks()),
            Op::Join => self.shuffle(ty, args, 0..),
            Op::Slice => self.shuffle(ty, args, data.index()..),
            Op::AnyLane | Op::MaskBits => self.gather_lanes(op, args[0]),
            _ if op.has(Traits::APPROXIMATE) => self.math_function(op, ty, args)?,
            _ => return Err(self.refuse(format_args!("`{}`", op.name()), data.loc)),
        })
    }

    fn direct(&self, form: Form, ty: Type, args: &[Operand<'c>]) -> Operand<'c> {
        match form {
            Form::Binary(opcode) => self.binary(opcode, args[0], args[1]),
            Form::Shift(opcode) => {
                let mask = self.like(args[1], i64::from(ty.scalar.bits()) - 1);
                self.binary(opcode, args[0], self.binary(Opcode::And, args[1], mask))
            }
            Form::Compare(test) => self.compare(test, args[0], args[1]),
            Form::CompareFloats(test) => self.compare_floats(test, args[0], args[1]),
            Form::Cast(opcode) => self.cast(opcode, args[0], ty),
            Form::Intrinsic(name) => self.apply(name, args),
            Form::Total(name) => self.apply(name, &[args[0], self.constant(Type::BOOL, 0)]),
        }
    }

    /// For a divisor of 0, or of -1 with sign, the quotient is `x * y`. So that is divided by 1.
    fn divide(&self, data: &ValueData, x: Operand<'c>, y: Operand<'c>) -> Operand<'c> {
        let is_signed = matches!(data.op, Op::Sdiv | Op::Srem);
        let shift = self.like(y, is_signed.into());
        let is_special = self.compare(IntPredicate::ULE, self.binary(Opcode::Add, y, shift), shift);
        let divisor = self.select(is_special, self.like(y, 1), y);
        let by_floats = x.ty.is_vector()
            && x.ty.scalar.bits() <= 32
            && self.func.as_bits(data.args[1]).is_none();
        let quotient = if by_floats {
            // No processor divides vectors of integers, but `f64` does it exactly.
            let (to, from) = match is_signed {
                true => (Opcode::SIToFP, Opcode::FPToSI),
                false => (Opcode::UIToFP, Opcode::FPToUI),
            };
            let [a, b] = [x, divisor].map(|it| self.cast(to, it, x.ty.with_scalar(Scalar::F64)));
            self.cast(from, self.binary(Opcode::FDiv, a, b), x.ty)
        } else {
            self.binary(if is_signed { Opcode::SDiv } else { Opcode::UDiv }, x, divisor)
        };
        let quotient = self.select(is_special, self.binary(Opcode::Mul, x, y), quotient);
        if matches!(data.op, Op::Sdiv | Op::Udiv) {
            return quotient;
        }
        self.binary(Opcode::Sub, x, self.binary(Opcode::Mul, quotient, y))
    }

    fn convert_float(&self, x: Operand<'c>, ty: Type) -> Operand<'c> {
        let half = with_lanes_of(ty, self.unit.context.f16_type().into());
        match (x.ty.scalar, ty.scalar) {
            (Scalar::F16, _) => {
                let number = self.reinterpret(x.value, half);
                Operand::new(ty, self.convert(Opcode::FPExt, number, self.unit.type_of(ty)))
            }
            (_, Scalar::F16) => {
                let number = self.convert(Opcode::FPTrunc, x.value, half);
                Operand::new(ty, self.reinterpret(number, self.unit.type_of(ty)))
            }
            (_, Scalar::F64) => self.cast(Opcode::FPExt, x, ty),
            _ => self.cast(Opcode::FPTrunc, x, ty),
        }
    }

    /// LLVM's saturating conversion takes vectors apart, and selections keep out the poison.
    fn float_to_int(&self, data: &ValueData, x: Operand<'c>) -> Operand<'c> {
        let plain = self.cast(Opcode::FPToSI, x, data.ty);
        if data.flags.contains(Flags::IN_RANGE) {
            return self.freeze(plain);
        }
        let limit = 1u64 << (data.ty.scalar.bits() - 1);
        let float = |number: f64| match x.ty.scalar {
            Scalar::F32 => self.constant(x.ty, (number as f32).to_bits().into()),
            _ => self.constant(x.ty, number.to_bits()),
        };
        let special_cases = [
            (FloatPredicate::OLE, float(-(limit as f64)), limit),
            (FloatPredicate::OGE, float(limit as f64), limit - 1),
            (FloatPredicate::UNO, x, 0),
        ];
        special_cases.into_iter().fold(plain, |usual, (test, bound, bits)| {
            self.select(self.compare_floats(test, x, bound), self.constant(data.ty, bits), usual)
        })
    }

    /// `any_lane` and `mask_bits`.
    fn gather_lanes(&self, op: Op, mask: Operand<'c>) -> Operand<'c> {
        let packed = self.unit.integer_type(mask.ty.lanes.into());
        let bits = self.reinterpret(mask.value, packed.into());
        if op == Op::MaskBits {
            let word = self.unit.type_of(Type::I32);
            return Operand::new(Type::I32, self.convert(Opcode::ZExt, bits, word));
        }
        let (bits, none) = (bits.into_int_value(), packed.const_zero());
        let any = self.builder.build_int_compare(IntPredicate::NE, bits, none, "");
        Operand::new(Type::BOOL, any.added())
    }

    /// Calls, for each lane, the function that the baseline tier would.
    fn math_function(&mut self, op: Op, ty: Type, args: &[Operand<'c>]) -> Result<Operand<'c>> {
        let suffix = if ty.scalar == Scalar::F32 { "f" } else { "" };
        let callee = self.unit.import_library(&format!("{}{suffix}", op.name()))?;
        let signature = self.unit.function_type(&vec![ty.lane(); args.len()], false, &[ty.lane()]);
        Ok((0..ty.lanes.into()).fold(self.unset(ty), |vector, lane| {
            let args = Vec::from_iter(args.iter().map(|&arg| self.extract(arg, lane)));
            let call = self.builder.build_indirect_call(signature, callee, &arguments(&args), "");
            let call = call.added();
            self.unit.mark_pure(call);
            self.insert(vector, Operand::new(ty.lane(), result_of(call)), lane)
        }))
    }
}
