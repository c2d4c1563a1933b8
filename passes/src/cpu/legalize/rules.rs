//! What each level lacks, and which expansion makes up for it.

use tc_ir::{CpuLevel, Flags, Function, Op, Scalar, Traits, Type, ValueData, small_floats};

use super::Legalizer;

#[derive(Clone, Copy)]
pub enum Rule {
    /// Use what the intrinsic's row gives.
    Meaning,
    /// Compute an `f16` or a `bf16` as an `f32`.
    Widen,
    /// Compute in 32 bits, since narrower integers are held with garbage above them.
    Promote,
    Divide,
    /// Take a vector's shift counts modulo the width.
    MaskCount,
    /// Use simpler integer operations.
    ByIntegers,
    Saturate,
    Library,
    /// Use masks and selections.
    ByMasks,
    LaneByLane,
    PickByLanes,
    AccessByLanes,
}

impl Legalizer<'_> {
    /// `None` if the instruction may stay.
    #[inline(always)]
    pub(super) fn rule(&self, data: &ValueData) -> Option<Rule> {
        use Op::*;
        // Nine in ten instructions of a program are one of these, which every level has.
        let is_common = matches!(data.op, Load | Store | VolatileLoad | GlobalAddr | Alloc | Call)
            || matches!(data.op, Sext | Zext | Trunc | PtrAdd | Iadd | Isub | And | Or | Xor);
        if is_common && !data.ty.is_vector() { None } else { self.find_rule(data) }
    }

    fn find_rule(&self, data: &ValueData) -> Option<Rule> {
        use Op::*;
        let (op, ty) = (data.op, data.ty);
        let (operand, is_vector) = (|number: usize| self.ty(data.args[number]), ty.is_vector());
        Some(match op {
            _ if small_floats::computes_with_them(self, data) => Rule::Widen,
            Sdiv | Srem | Udiv | Urem | Smin | Smax | Iabs | Shl | Sshr | Ushr | Popcount | Clz
            | Ctz | Ieq | Ine | Slt | Sle | Ult | Ule
                if operand(0).scalar.bits() < 32 =>
            {
                Rule::Promote
            }
            _ if op.intrinsic().is_some() && !(self.selects)(op, ty, self.level) => match op {
                Fma => Rule::Library,
                _ => Rule::Meaning,
            },
            _ if op == Frem || op.has(Traits::APPROXIMATE) => Rule::Library,
            Smin | Smax | Iabs if !is_vector => Rule::ByIntegers,
            Ctz if is_vector => Rule::ByIntegers,

            Splat | Iota | Insert if !is_vector => Rule::ByMasks,
            Extract | Insert if ty.is_bool() => Rule::ByMasks,
            Extract | MaskBits if !operand(0).is_vector() => Rule::ByMasks,
            Select if is_vector && ty.is_bool() => Rule::ByMasks,
            Zext if is_vector && operand(0).is_bool() => Rule::ByMasks,
            MaskedLoad | MaskedStore if self.as_bool(*data.args.last()?) == Some(true) => {
                return None;
            }
            _ if self.level == CpuLevel::Neon => return on_neon(self, data),
            _ => return on_x86(self, data, self.level),
        })
    }
}

fn on_x86(func: &Function, data: &ValueData, level: CpuLevel) -> Option<Rule> {
    use Op::*;
    let (op, ty) = (data.op, data.ty);
    let operand = |number: usize| func.ty(data.args[number]);
    let (is_generic, is_vector) = (level == CpuLevel::Generic, ty.is_vector());
    let is_avx2_vector = is_vector && level == CpuLevel::Avx2;
    let lacks_64_bits = is_avx2_vector && ty.scalar == Scalar::I64;
    Some(match op {
        Sdiv | Srem | Udiv | Urem => Rule::Divide,
        Sshr | Smin | Smax | Iabs if lacks_64_bits => Rule::ByIntegers,
        Shl | Sshr | Ushr if has_vector_count(func, data) => Rule::MaskCount,
        Ctz | Clz if is_generic || is_avx2_vector => Rule::ByIntegers,

        FloatToInt if lacks_64_bits => Rule::LaneByLane,
        FloatToInt if !data.flags.contains(Flags::IN_RANGE) => Rule::Saturate,
        IntToFloat if is_avx2_vector && operand(0).scalar == Scalar::I64 => Rule::LaneByLane,
        Fconvert if is_generic && [ty, operand(0)].iter().any(|ty| ty.scalar == Scalar::F16) => {
            Rule::Library
        }
        Floor | Ceil | Rint if is_generic => Rule::Library,
        Insert if ty == Type::F64.with_lanes(2) => return None,
        Insert if ty.lanes > 4 || ty.scalar.bits() == 64 || ty.space().is_some() => Rule::ByMasks,

        MaskedLoad | MaskedStore | Gather | Scatter => {
            let moved = if op.has(Traits::READS) { ty } else { operand(2) };
            let is_narrow = moved.scalar.bits() < 32;
            let exists = match op {
                _ if !moved.is_vector() => false,
                MaskedLoad | MaskedStore => !is_narrow || level == CpuLevel::Avx512,
                Gather => !is_narrow,
                _ => !is_narrow && level == CpuLevel::Avx512,
            };
            return (!exists).then_some(Rule::AccessByLanes);
        }
        _ => return None,
    })
}

/// Its scalar division and its conversions to integers give the IR's answer for all operands.
fn on_neon(func: &Function, data: &ValueData) -> Option<Rule> {
    use Op::*;
    let ty = data.ty;
    let is_wide_vector = ty.is_vector() && ty.scalar == Scalar::I64;
    let constant = || func.as_bits(data.args[1]);
    let is_shift = || constant().is_some_and(u64::is_power_of_two);
    Some(match data.op {
        Sdiv | Srem | Udiv | Urem if is_shift() => Rule::Divide,
        Sdiv | Srem | Udiv | Urem if ty.lane() == Type::I32 && constant().is_some() => Rule::Divide,
        Sdiv | Srem | Udiv | Urem if ty.is_vector() => Rule::LaneByLane,
        Imul if is_wide_vector && !is_shift() => Rule::LaneByLane,
        Smin | Smax | Clz if is_wide_vector => Rule::ByIntegers,
        Shl | Sshr | Ushr if has_vector_count(func, data) => Rule::MaskCount,
        // Through `f64` it would round twice.
        IntToFloat if ty.is_vector() && func.ty(data.args[0]).bytes() > ty.bytes() => {
            Rule::LaneByLane
        }
        Permute => Rule::PickByLanes,
        MaskedLoad | MaskedStore | Gather | Scatter => Rule::AccessByLanes,
        _ => return None,
    })
}

fn has_vector_count(func: &Function, shift: &ValueData) -> bool {
    shift.ty.is_vector() && func.as_bits(shift.args[1]).is_none()
}
