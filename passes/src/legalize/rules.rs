//! What each level lacks, and which expansion makes up for it.

use tc_ir::{CpuLevel, Flags, Function, Op, Scalar, Traits, ValueData};

#[derive(Clone, Copy)]
pub enum Rule {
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
    AccessByLanes,
}

/// `None` if the instruction may stay.
pub fn rule(func: &Function, data: &ValueData, level: CpuLevel) -> Option<Rule> {
    use Op::*;
    let (op, ty) = (data.op, data.ty);
    let operand = |number: usize| func.ty(data.args[number]);
    let (is_generic, is_vector) = (level == CpuLevel::Generic, ty.is_vector());
    let is_avx2_vector = is_vector && level == CpuLevel::Avx2;
    let lacks_64_bits = is_avx2_vector && ty.scalar == Scalar::I64;
    Some(match op {
        Sdiv | Srem | Udiv | Urem | Smin | Smax | Iabs | Shl | Sshr | Ushr | Popcount | Clz
        | Ctz | Ieq | Ine | Slt | Sle | Ult | Ule
            if operand(0).scalar.bits() < 32 =>
        {
            Rule::Promote
        }
        Sdiv | Srem | Udiv | Urem => Rule::Divide,
        Sshr if lacks_64_bits => Rule::ByIntegers,
        Shl | Sshr | Ushr if is_vector && func.as_bits(data.args[1]).is_none() => Rule::MaskCount,
        Smin | Smax | Iabs if !is_vector || lacks_64_bits => Rule::ByIntegers,
        Popcount | Ctz if is_generic || is_vector => Rule::ByIntegers,
        Clz if is_generic || is_avx2_vector => Rule::ByIntegers,

        FloatToInt if lacks_64_bits => Rule::LaneByLane,
        FloatToInt if !data.flags.contains(Flags::IN_RANGE) => Rule::Saturate,
        IntToFloat if is_avx2_vector && operand(0).scalar == Scalar::I64 => Rule::LaneByLane,
        Fconvert if is_generic && [ty, operand(0)].iter().any(|ty| ty.scalar == Scalar::F16) => {
            Rule::Library
        }
        Fma | Floor | Ceil | Rint if is_generic => Rule::Library,
        _ if op == Frem || op.has(Traits::APPROXIMATE) => Rule::Library,

        Insert => Rule::ByMasks,
        Splat | Iota if !is_vector => Rule::ByMasks,
        Extract if ty.is_bool() => Rule::ByMasks,
        Extract | MaskBits if !operand(0).is_vector() => Rule::ByMasks,
        Select if is_vector && ty.is_bool() => Rule::ByMasks,
        Zext if is_vector && operand(0).is_bool() => Rule::ByMasks,

        MaskedLoad | MaskedStore | Gather | Scatter => {
            let moved = if op.has(Traits::READS) { ty } else { operand(2) };
            let is_narrow = moved.scalar.bits() < 32;
            let exists = match op {
                MaskedLoad | MaskedStore if func.as_bool(*data.args.last()?) == Some(true) => true,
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
