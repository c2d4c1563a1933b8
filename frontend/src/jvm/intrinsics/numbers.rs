//! The static methods of `Integer`, `Long`, `Float`, `Double`, `Short`, `Byte` and `Boolean`.

use tc_ir::{Builder, Op, Type, Value};

use super::Expansion::{By, Is};
use super::floats::bits_type;
use super::{Call, Row, accumulate, op_float};
use crate::jvm::translate::{divide, three_way};

/// The rows of an integer class whose primitive has the descriptor `$t`.
macro_rules! integer_rows {
    ($t:literal $(, $extra:expr)*) => {&[
        ("min", concat!("(", $t, $t, ")", $t), Is(Op::Smin)),
        ("max", concat!("(", $t, $t, ")", $t), Is(Op::Smax)),
        ("sum", concat!("(", $t, $t, ")", $t), Is(Op::Iadd)),
        ("bitCount", concat!("(", $t, ")I"), Is(Op::Popcount)),
        ("numberOfLeadingZeros", concat!("(", $t, ")I"), Is(Op::Clz)),
        ("numberOfTrailingZeros", concat!("(", $t, ")I"), Is(Op::Ctz)),
        ("highestOneBit", concat!("(", $t, ")", $t), By(highest_one_bit)),
        ("lowestOneBit", concat!("(", $t, ")", $t), By(lowest_one_bit)),
        ("rotateLeft", concat!("(", $t, "I)", $t), By(|b, x| rotate(b, x, x[1]))),
        ("rotateRight", concat!("(", $t, "I)", $t), By(rotate_right)),
        ("reverse", concat!("(", $t, ")", $t), By(|b, x| reverse(b, x[0], 1))),
        ("reverseBytes", concat!("(", $t, ")", $t), By(|b, x| reverse(b, x[0], 8))),
        ("compress", concat!("(", $t, $t, ")", $t), By(|b, x| move_bits(b, x, true))),
        ("expand", concat!("(", $t, $t, ")", $t), By(|b, x| move_bits(b, x, false))),
        ("signum", concat!("(", $t, ")I"), By(signum)),
        ("compare", concat!("(", $t, $t, ")I"), By(|b, x| three_way(b, [x[0], x[1]], false))),
        ("compareUnsigned", concat!("(", $t, $t, ")I"), By(compare_unsigned)),
        ("divideUnsigned", concat!("(", $t, $t, ")", $t), By(|b, x| divide(b, Op::Udiv, [x[0], x[1]]))),
        ("remainderUnsigned", concat!("(", $t, $t, ")", $t), By(|b, x| divide(b, Op::Urem, [x[0], x[1]]))),
        ("hashCode", concat!("(", $t, ")I"), By(|b, x| hash(b, x[0]))),
        $($extra),*
    ]};
}

/// The rows of a floating-point class whose primitive has the descriptor `$t`.
macro_rules! float_rows {
    ($t:literal $(, $extra:expr)*) => {&[
        ("min", concat!("(", $t, $t, ")", $t), Is(Op::Fmin)),
        ("max", concat!("(", $t, $t, ")", $t), Is(Op::Fmax)),
        ("sum", concat!("(", $t, $t, ")", $t), Is(Op::Fadd)),
        ("isNaN", concat!("(", $t, ")Z"), By(|b, x| b.op(Op::Fne, &[x[0], x[0]]))),
        ("isInfinite", concat!("(", $t, ")Z"), By(|b, x| size_versus_infinity(b, x, Op::Feq))),
        ("isFinite", concat!("(", $t, ")Z"), By(|b, x| size_versus_infinity(b, x, Op::Flt))),
        ("compare", concat!("(", $t, $t, ")I"), By(compare_floats)),
        ("hashCode", concat!("(", $t, ")I"), By(hash_float)),
        $($extra),*
    ]};
}

pub const INTEGER: &[Row] =
    integer_rows!("I", ("toUnsignedLong", "(I)J", By(|b, x| b.typed(Op::Zext, Type::I64, x.args))));

pub const LONG: &[Row] = integer_rows!("J");

pub const FLOAT: &[Row] = float_rows!(
    "F",
    ("floatToRawIntBits", "(F)I", By(bitcast)),
    ("floatToIntBits", "(F)I", By(|b, x| canonical_bits(b, x[0]))),
    ("intBitsToFloat", "(I)F", By(bitcast)),
    ("floatToFloat16", "(F)S", By(to_half)),
    ("float16ToFloat", "(S)F", By(|b, x| from_half(b, x[0])))
);

pub const DOUBLE: &[Row] = float_rows!(
    "D",
    ("doubleToRawLongBits", "(D)J", By(bitcast)),
    ("doubleToLongBits", "(D)J", By(|b, x| canonical_bits(b, x[0]))),
    ("longBitsToDouble", "(J)D", By(bitcast))
);

pub const NARROW: &[Row] = &[
    ("toUnsignedInt", "(B)I", By(|b, x| b.op_int(Op::And, x[0], 0xFF))),
    ("toUnsignedLong", "(B)J", By(|b, x| b.op_int(Op::And, x[0], 0xFF))),
    ("toUnsignedInt", "(S)I", By(|b, x| b.op_int(Op::And, x[0], 0xFFFF))),
    ("toUnsignedLong", "(S)J", By(|b, x| b.op_int(Op::And, x[0], 0xFFFF))),
    ("compare", "(BB)I (SS)I (ZZ)I", Is(Op::Isub)),
    ("compareUnsigned", "(BB)I", By(|b, x| masked_difference(b, x, 0xFF))),
    ("compareUnsigned", "(SS)I", By(|b, x| masked_difference(b, x, 0xFFFF))),
    ("reverseBytes", "(S)S", By(reverse_short)),
    ("hashCode", "(B)I (S)I", By(|_, x| x[0])),
    ("logicalAnd", "(ZZ)Z", Is(Op::And)),
    ("logicalOr", "(ZZ)Z", Is(Op::Or)),
    ("logicalXor", "(ZZ)Z", Is(Op::Xor)),
];

fn top_bit(b: &mut Builder, ty: Type) -> Value {
    b.constant(ty, 1 << (ty.scalar.bits() - 1))
}

fn negate(b: &mut Builder, value: Value) -> Value {
    let zero = b.func.int(b.func.ty(value), 0);
    b.op(Op::Isub, &[zero, value])
}

fn highest_one_bit(b: &mut Builder, x: &Call) -> Value {
    let (top, zeros) = (top_bit(b, x.result), b.op(Op::Clz, x.args));
    let bit = b.op(Op::Ushr, &[top, zeros]);
    b.op(Op::And, &[x[0], bit])
}

fn lowest_one_bit(b: &mut Builder, x: &Call) -> Value {
    let negated = negate(b, x[0]);
    b.op(Op::And, &[x[0], negated])
}

fn rotate(b: &mut Builder, x: &Call, count: Value) -> Value {
    let count = b.resize(count, x.result);
    b.op(Op::Rotl, &[x[0], count])
}

fn rotate_right(b: &mut Builder, x: &Call) -> Value {
    let count = negate(b, x[1]);
    rotate(b, x, count)
}

/// Reverses the order of groups of `width` bits, by swapping ever larger neighbours.
fn reverse(b: &mut Builder, mut value: Value, mut width: u32) -> Value {
    while width < b.ty(value).scalar.bits() {
        let low_halves = (u64::MAX / ((1 << width) + 1)) as i64;
        let (low, high) =
            (b.op_int(Op::And, value, low_halves), b.op_int(Op::Ushr, value, width.into()));
        let parts = [b.op_int(Op::Shl, low, width.into()), b.op_int(Op::And, high, low_halves)];
        value = b.op(Op::Or, &parts);
        width *= 2;
    }
    value
}

fn reverse_short(b: &mut Builder, x: &Call) -> Value {
    let reversed = reverse(b, x[0], 8);
    b.op_int(Op::Sshr, reversed, 16)
}

fn masked_difference(b: &mut Builder, x: &Call, mask: i64) -> Value {
    let unsigned = [x[0], x[1]].map(|value| b.op_int(Op::And, value, mask));
    b.op(Op::Isub, &unsigned)
}

/// Moves bits between the places that a mask has, and as many of the lowest places.
fn move_bits(b: &mut Builder, x: &Call, to_lowest: bool) -> Value {
    let [width, zero, all] = [x.result.scalar.bits().into(), 0, -1].map(|it| b.int(x.result, it));
    accumulate(b, width, zero, |b, result, place| {
        let above = b.op(Op::Shl, &[all, place]);
        let below = b.not(above);
        let earlier = b.op(Op::And, &[x[1], below]);
        let rank = b.op(Op::Popcount, &[earlier]);
        let (from, to) = if to_lowest { (place, rank) } else { (rank, place) };
        let lowered = [b.op(Op::Ushr, &[x[0], from]), b.op(Op::Ushr, &[x[1], place])];
        let both = b.op(Op::And, &lowered);
        let bit = b.op_int(Op::And, both, 1);
        let moved = b.op(Op::Shl, &[bit, to]);
        b.op(Op::Or, &[result, moved])
    })
}

fn signum(b: &mut Builder, x: &Call) -> Value {
    let zero = b.func.int(b.func.ty(x[0]), 0);
    three_way(b, [x[0], zero], false)
}

fn compare_unsigned(b: &mut Builder, x: &Call) -> Value {
    let top = top_bit(b, b.ty(x[0]));
    let shifted = [x[0], x[1]].map(|value| b.op(Op::Xor, &[value, top]));
    three_way(b, shifted, false)
}

fn hash(b: &mut Builder, value: Value) -> Value {
    if b.ty(value) == Type::I32 {
        return value;
    }
    let high = b.op_int(Op::Ushr, value, 32);
    b.op(Op::Xor, &[value, high])
}

fn hash_float(b: &mut Builder, x: &Call) -> Value {
    let bits = canonical_bits(b, x[0]);
    hash(b, bits)
}

fn bitcast(b: &mut Builder, x: &Call) -> Value {
    b.typed(Op::Bitcast, x.result, x.args)
}

/// The bits, with one pattern for every NaN.
fn canonical_bits(b: &mut Builder, value: Value) -> Value {
    let int = bits_type(b.ty(value));
    let nan = b.int(int, if int == Type::I32 { 0x7FC0_0000 } else { 0x7FF8 << 48 });
    let (is_nan, bits) = (b.op(Op::Fne, &[value, value]), b.typed(Op::Bitcast, int, &[value]));
    b.op(Op::Select, &[is_nan, nan, bits])
}

fn size_versus_infinity(b: &mut Builder, x: &Call, comparison: Op) -> Value {
    let size = b.op(Op::Fabs, x.args);
    op_float(b, comparison, size, f64::INFINITY)
}

/// A total order, with -0 below +0 and NaN on top: that of the bits, once negatives are flipped.
fn compare_floats(b: &mut Builder, x: &Call) -> Value {
    let keys = [x[0], x[1]].map(|value| {
        let bits = canonical_bits(b, value);
        let sign = b.op_int(Op::Sshr, bits, i64::from(b.ty(bits).scalar.bits()) - 1);
        let flip = b.op_int(Op::Ushr, sign, 1);
        b.op(Op::Xor, &[bits, flip])
    });
    three_way(b, keys, false)
}

fn to_half(b: &mut Builder, x: &Call) -> Value {
    let half = b.typed(Op::Fconvert, Type::F16, x.args);
    b.typed(Op::Bitcast, Type::I16, &[half])
}

/// The `float` for the half float in the low bits of an `int`.
pub fn from_half(b: &mut Builder, bits: Value) -> Value {
    let bits = b.resize(bits, Type::I16);
    let half = b.typed(Op::Bitcast, Type::F16, &[bits]);
    b.typed(Op::Fconvert, Type::F32, &[half])
}
