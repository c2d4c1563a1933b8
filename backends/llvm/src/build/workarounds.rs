//! Other ways to say what some releases of LLVM compile wrongly.
//!
//! Each applies up to the first release that has been seen to get it right.

use inkwell::values::InstructionOpcode as Opcode;
use inkwell::{FloatPredicate, IntPredicate};
use tc_ir::{Op, Scalar, ValueData};

use super::body::Body;
use super::types::Operand;

impl<'c> Body<'_, 'c, '_> {
    /// Builds `data`, if this LLVM cannot be trusted with its own instruction for that.
    pub fn work_around(&self, data: &ValueData, args: &[Operand<'c>]) -> Option<Operand<'c>> {
        match (data.op, self.unit.request.major) {
            (Op::Fmin | Op::Fmax, ..21) => Some(self.extreme(data.op, args[0], args[1])),
            (Op::IntToFloat, ..22) if self.unit.is_aarch64() => {
                let rounds_twice =
                    (args[0].ty.scalar, data.ty.scalar) == (Scalar::I64, Scalar::F32);
                rounds_twice.then(|| self.cast(Opcode::FPTrunc, self.to_odd(args[0]), data.ty))
            }
            _ => None,
        }
    }

    /// `fmin` or `fmax` from comparisons. On x86, LLVM 19 gives -0 for the minimum of -0 and NaN,
    /// once it has narrowed the operation to halves.
    fn extreme(&self, op: Op, x: Operand<'c>, y: Operand<'c>) -> Operand<'c> {
        let (beats, merge) = match op {
            Op::Fmin => (FloatPredicate::OLT, Opcode::Or),
            _ => (FloatPredicate::OGT, Opcode::And),
        };
        // Equal operands differ at most in the sign of a zero.
        let bits = if x.ty.scalar == Scalar::F32 { Scalar::I32 } else { Scalar::I64 };
        let [a, b] = [x, y].map(|it| self.cast(Opcode::BitCast, it, x.ty.with_scalar(bits)));
        let tie = self.cast(Opcode::BitCast, self.binary(merge, a, b), x.ty);
        let choose = |test, yes, no| self.select(self.compare_floats(test, x, y), yes, no);
        let ordered = choose(FloatPredicate::OEQ, tie, choose(beats, x, y));
        choose(FloatPredicate::UNO, self.binary(Opcode::FAdd, x, y), ordered)
    }

    /// An `f64` that rounds to the same `f32` as the `i64` does. On AArch64, LLVM 19 converts a
    /// vector through the nearest `f64`, which rounds twice, and it may make a vector of any scalars.
    fn to_odd(&self, x: Operand<'c>) -> Operand<'c> {
        const EXACT_LIMIT: i64 = 1 << f64::MANTISSA_DIGITS;
        const LOW_BITS: i64 = (1 << (64 - f64::MANTISSA_DIGITS)) - 1;
        let with = |opcode, left, number| self.binary(opcode, left, self.like(x, number));
        // The sum carries into the lowest bit that is kept if any of the bits below that is set.
        let carry = with(Opcode::Add, with(Opcode::And, x, LOW_BITS), LOW_BITS);
        let odd = with(Opcode::And, self.binary(Opcode::Or, x, carry), !LOW_BITS);
        let (shifted, span) = (with(Opcode::Add, x, EXACT_LIMIT), self.like(x, 2 * EXACT_LIMIT));
        let exact = self.select(self.compare(IntPredicate::ULE, shifted, span), x, odd);
        self.cast(Opcode::SIToFP, exact, x.ty.with_scalar(Scalar::F64))
    }
}
