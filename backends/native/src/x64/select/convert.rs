//! Conversions between types.

use tc_ir::{CpuLevel, Op, Scalar, Type, Value, ValueData};

use super::float::AND;
use super::{Input, Select};
use crate::listing::Vreg;
use crate::select::Lower;
use crate::x64::table::Opcode::{self, *};

/// For `cvtps2ph`: to the nearest, ties to even.
const NEAREST: u8 = 0;

impl Select<'_, '_> {
    pub(super) fn convert(&mut self, data: &ValueData) -> Option<Vreg> {
        let (value, to) = (data.args[0], data.ty);
        let from = self.func.ty(value);
        match data.op {
            Op::Sext | Op::Zext if !to.is_vector() => {
                Some(self.extend(value, data.op == Op::Sext, self.size(to)))
            }
            Op::Sext | Op::Zext if from.is_bool() => None,
            Op::Sext | Op::Zext => Some(self.extend_lanes(value, data.op == Op::Sext, to)),
            Op::Trunc if from.is_vector() && from.scalar == Scalar::I64 => {
                let vreg = self.value(value);
                Some(self.low_halves(self.size(from), vreg))
            }
            Op::Bitcast if self.held(from).bank != self.held(to).bank => {
                let forms = if to.is_float() { [Movd, Movq] } else { [MovdTo, MovqTo] };
                let vreg = self.value(value);
                Some(self.apply(self.by_width(to, forms).sized(16), [vreg]))
            }
            Op::Trunc | Op::Bitcast => Some(self.value(value)),
            _ if from.scalar == Scalar::F16 || to.scalar == Scalar::F16 => {
                self.convert_half(value, to)
            }
            _ if to.is_vector() => self.convert_lanes(value, to),
            _ => Some(self.convert_scalar(value, to)),
        }
    }

    pub(super) fn extend(&mut self, value: Value, is_signed: bool, size: u8) -> Vreg {
        // These instructions have cleared the whole register above their result.
        let is_extended = match self.func[value].op {
            Op::Zext => true,
            Op::Load => !is_signed && !self.selector.can_absorb(value, Op::Load),
            Op::VolatileLoad => !is_signed,
            // It has only dropped zeros.
            Op::Trunc if !is_signed => {
                let wide = &self.func[self.func[value].args[0]];
                wide.op == Op::Zext
                    && self.func.ty(wide.args[0]).bytes() <= self.func.ty(value).bytes()
            }
            _ => false,
        };
        if is_extended {
            return self.value(value);
        }
        let form = match (self.func.ty(value).bytes(), is_signed) {
            (1, false) => Movzx8.sized(4),
            (2, false) => Movzx16.sized(4),
            (_, false) => Mov.sized(4),
            (1, true) => Movsx8.sized(size),
            (2, true) => Movsx16.sized(size),
            (_, true) => Movsxd.sized(8),
        };
        self.unary(form, value)
    }

    fn extend_lanes(&mut self, value: Value, is_signed: bool, to: Type) -> Vreg {
        let to_64 = if is_signed { Pmovsxdq } else { Pmovzxdq }.sized(self.size(to));
        let (from, middle) = (self.func.ty(value), to.with_scalar(Scalar::I32));
        if from == middle {
            return self.unary(to_64, value);
        }
        let (size, garbage) = (self.size(middle), 32 - from.scalar.bits());
        let extended = if self.selector.can_absorb(value, Op::Load) {
            let address = Input::Memory(self.address(&self.func[value], from));
            self.compute(unpack(from, is_signed).sized(size), &[address])
        } else if is_signed {
            let vreg = self.value(value);
            let high = self.apply(Pslld.sized(size).with(garbage), [vreg]);
            self.apply(Psrad.sized(size).with(garbage), [high])
        } else {
            let vreg = self.value(value);
            self.clear_garbage(from, vreg)
        };
        if to.scalar == Scalar::I64 { self.apply(to_64, [extended]) } else { extended }
    }

    fn clear_garbage(&mut self, ty: Type, vreg: Vreg) -> Vreg {
        let wide = ty.with_scalar(Scalar::I32);
        let low_bits = self.constant(wide, ty.scalar.truncate(u64::MAX));
        self.bitwise(wide, AND, [vreg, low_bits])
    }

    /// The low halves of the 64-bit lanes in `size` bytes.
    pub(super) fn low_halves(&mut self, size: u8, vreg: Vreg) -> Vreg {
        const EVEN_LANES: u8 = 0b10_00_10_00;
        if self.level == CpuLevel::Avx512 {
            return self.apply(Pmovqd.sized(size), [vreg]);
        }
        let high = self.apply(Extract128.sized(32).with(1), [vreg]);
        self.apply(Shufps.sized(16).with(EVEN_LANES), [vreg, high])
    }

    /// A vector of narrow lanes as it is in memory.
    pub(super) fn pack(&mut self, ty: Type, vreg: Vreg) -> Vreg {
        let (size, is_bytes) = (self.size(ty), ty.scalar == Scalar::I8);
        if self.level == CpuLevel::Avx512 {
            return self.apply(if is_bytes { Pmovdb } else { Pmovdw }.sized(size), [vreg]);
        }
        let low = self.clear_garbage(ty, vreg);
        let high = if size == 32 { self.apply(Extract128.sized(32).with(1), [low]) } else { low };
        let words = self.apply(Packusdw.sized(16), [low, high]);
        if is_bytes { self.apply(Packuswb.sized(16), [words, words]) } else { words }
    }

    fn convert_half(&mut self, value: Value, to: Type) -> Option<Vreg> {
        if Cvtph2ps.row().level() > self.level {
            return None;
        }
        let from = self.func.ty(value);
        let size = self.size(to).max(16);
        if to.scalar == Scalar::F16 {
            let vreg = self.value(value);
            let packed = self.apply(Cvtps2ph.sized(size).with(NEAREST), [vreg]);
            let unpack = if to.is_vector() { Pmovzxwd } else { MovdTo };
            return Some(self.apply(unpack.sized(size), [packed]));
        }
        let packed = if from.is_vector() && self.selector.can_absorb(value, Op::Load) {
            Input::Memory(self.address(&self.func[value], from))
        } else {
            let vreg = self.value(value);
            match from.is_vector() {
                true => self.pack(from, vreg).into(),
                false => self.apply(Movd.sized(16), [vreg]).into(),
            }
        };
        Some(self.compute(Cvtph2ps.sized(size), &[packed]))
    }

    fn convert_scalar(&mut self, value: Value, to: Type) -> Vreg {
        let from = self.func.ty(value);
        if !to.is_float() {
            let opcode = self.by_width(from, [Cvttss2si, Cvttsd2si]);
            self.unary(opcode.sized(self.size(to)), value)
        } else if from.is_float() {
            self.function(self.by_width(from, [Cvtss2sd, Cvtsd2ss]).sized(16), value)
        } else {
            // The upper lanes come from zero, which nothing has to be waited for.
            let form = self.by_width(to, [Cvtsi2ss, Cvtsi2sd]).sized(self.size(from));
            let sources = [self.constant(to, 0).into(), self.operand(value, form)];
            self.compute(form, &sources)
        }
    }

    fn convert_lanes(&mut self, value: Value, to: Type) -> Option<Vreg> {
        use Scalar::*;
        let from = self.func.ty(value);
        let opcode = match (from.scalar, to.scalar) {
            (F32, F64) => Cvtps2pd,
            (F64, F32) => Cvtpd2ps,
            (I32, F32) => Cvtdq2ps,
            (I32, F64) => Cvtdq2pd,
            (I64, F32) => Cvtqq2ps,
            (I64, F64) => Cvtqq2pd,
            (F32, I32) => Cvttps2dq,
            (F64, I32) => Cvttpd2dq,
            (F32, I64) => Cvttps2qq,
            (F64, I64) => Cvttpd2qq,
            _ => return None,
        };
        let form = opcode.sized(self.size(from).max(self.size(to)));
        (opcode.row().level() <= self.level).then(|| self.unary(form, value))
    }
}

/// The instruction that widens the narrow lanes of `ty` to 32 bits.
pub(super) fn unpack(ty: Type, is_signed: bool) -> Opcode {
    match (ty.scalar, is_signed) {
        (Scalar::I8, true) => Pmovsxbd,
        (Scalar::I8, false) => Pmovzxbd,
        (_, true) => Pmovsxwd,
        (_, false) => Pmovzxwd,
    }
}
