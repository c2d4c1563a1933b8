//! Vectors that a level has no arithmetic for, but that C passes in one register.
//!
//! They are `f64x2`, `f64x4` and `f64x8`, and can only be put together and taken apart. The wider
//! two need AVX and AVX-512 at any level, so a function has them only if it passes one.

use tc_ir::{Op, Scalar, Type, Value, ValueData};

use super::Select;
use crate::listing::Vreg;
use crate::x64::table::Opcode::Shufps;

/// Patterns for `shufps`: the low half of the first operand, and then a half of the second.
const THEN_LOW: u8 = 0x44;
const THEN_HIGH: u8 = 0xE4;

impl Select<'_, '_> {
    pub(super) fn only_passes(&self, ty: Type) -> bool {
        let widest = || *self.widest_passed_bytes.get_or_init(|| self.func.widest_passed_bytes());
        matches!((ty.lanes, ty.scalar), (2 | 4 | 8, Scalar::F64))
            && !self.computes_with(ty)
            && (ty.lanes == 2 || ty.bytes() <= widest())
    }

    pub(super) fn has_passed_vector(&self, data: &ValueData) -> bool {
        let is_passed = |&arg: &Value| self.only_passes(self.func.ty(arg));
        self.selector.has_vectors && (self.only_passes(data.ty) || data.args.iter().any(is_passed))
    }

    pub(super) fn passed_vector(&mut self, data: &ValueData) -> Option<Vreg> {
        let args = &data.args[..];
        let (sources, pattern) = match (data.op, data.ty.lanes) {
            (Op::Extract, _) => return Some(self.extract(args[0], data.index() as u8)),
            (Op::Join, _) => return Some(self.join(data)),
            (Op::Splat, 2) => ([args[0], args[0]], THEN_LOW),
            (Op::Insert, 2) if data.index() == 1 => ([args[0], args[1]], THEN_LOW),
            (Op::Insert, 2) => ([args[1], args[0]], THEN_HIGH),
            _ => return None,
        };
        let sources = sources.map(|source| self.value(source));
        Some(self.apply(Shufps.sized(16).with(pattern), sources))
    }
}
