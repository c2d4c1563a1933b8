//! The 8- and 16-bit float formats of TornadoVM.
//!
//! Its decoders scale by a loop, and a few bit operations give the same floats. Its encoders have a
//! rounding of their own, so they run as the API wrote them.

use tc_ir::{Builder, Element, Op, Type, Value};

use super::Expansion::By;
use super::{Call, Row, elements, numbers, op_float, packed, require};
use crate::jvm::translate::arrays;

pub const BFLOAT16: &[Row] = &[("bf16ToFloat", "(S)F", By(|b, x| from_bfloat16(b, x[0])))];

pub const FP8: &[Row] = &[
    ("e4m3ToFloat", "(B)F", By(|b, x| from_e4m3(b, x[0]))),
    ("e5m2ToFloat", "(B)F", By(|b, x| from_e5m2(b, x[0]))),
];

/// The API reads these two bytes as one `short`, which an array of bytes cannot give.
pub const BYTE_ARRAY: &[Row] = &[
    ("getHalfFloat", ".(I)Luk/ac/manchester/tornado/api/types/HalfFloat;", By(get_half)),
    ("setHalfFloat", ".(ILuk/ac/manchester/tornado/api/types/HalfFloat;)V", By(set_half)),
];

pub fn from_bfloat16(b: &mut Builder, bits: Value) -> Value {
    let bits = b.op_int(Op::Shl, bits, 16);
    b.typed(Op::Bitcast, Type::F32, &[bits])
}

fn from_top_of_half(b: &mut Builder, bits: Value, shift: i64) -> Value {
    let bits = b.op_int(Op::Shl, bits, shift);
    numbers::from_half(b, bits)
}

pub fn from_e5m2(b: &mut Builder, byte: Value) -> Value {
    from_top_of_half(b, byte, 8)
}

/// With a zero put before its exponent it is a half float, whose bias is larger by 8.
pub fn from_e4m3(b: &mut Builder, byte: Value) -> Value {
    // The byte comes with its sign extended, so bit 8 is the sign too.
    let spread = b.op_int(Op::And, byte, 0x17f);
    let small = from_top_of_half(b, spread, 7);
    let value = op_float(b, Op::Fmul, small, 256.0);
    let magnitude = b.op_int(Op::And, byte, 0x7f);
    let (is_nan, nan) = (b.op_int(Op::Ieq, magnitude, 0x7f), b.float(Type::F32, f64::NAN));
    b.op(Op::Select, &[is_nan, nan, value])
}

/// The array, and the indices of the low and the high byte.
fn place_of_half(b: &mut Builder, x: &Call) -> (Value, [Value; 2]) {
    let odd = b.op_int(Op::And, x[1], 1);
    let is_aligned = b.op_int(Op::Ieq, odd, 0);
    require(b, is_aligned, "a half float in a `ByteArray` is at an odd index");
    (elements(b, x[0]), [x[1], b.op_int(Op::Iadd, x[1], 1)])
}

fn get_half(b: &mut Builder, x: &Call) -> Value {
    let (array, indices) = place_of_half(b, x);
    let [low, high] = indices.map(|index| arrays::load(b, Some(Element::I8), array, index));
    let parts = [b.op_int(Op::Shl, high, 8), b.op_int(Op::And, low, 0xff)];
    let bits = b.op(Op::Or, &parts);
    packed::new_half(b, bits)
}

fn set_half(b: &mut Builder, x: &Call) -> Value {
    let (array, [low, high]) = place_of_half(b, x);
    let bits = packed::half_bits(b, x[2]);
    let top = b.op_int(Op::Sshr, bits, 8);
    // The high byte comes first, so that nothing is written if it is out of bounds.
    arrays::store(b, Some(Element::I8), [array, high, top]);
    arrays::store(b, Some(Element::I8), [array, low, bits])
}
