//! The methods of `Math` that work on a float's representation.

use tc_ir::{Builder, Op, Type, Value};

use super::{Call, op_float};
use crate::jvm::translate::convert;

/// The integer type with the width of a float type.
pub fn bits_type(float: Type) -> Type {
    if float == Type::F32 { Type::I32 } else { Type::I64 }
}

/// The number of bits in the fraction, and the bias of the exponent.
fn layout(float: Type) -> (i64, i64) {
    if float == Type::F32 { (23, 127) } else { (52, 1023) }
}

pub fn next_up(b: &mut Builder, x: Value) -> Value {
    let (ty, int) = (b.ty(x), bits_type(b.ty(x)));
    let (is_zero, zero) = (op_float(b, Op::Feq, x, 0.0), b.int(int, 0));
    let bits = b.typed(Op::Bitcast, int, &[x]);
    let bits = b.op(Op::Select, &[is_zero, zero, bits]);
    let sign = b.op_int(Op::Sshr, bits, i64::from(int.scalar.bits()) - 1);
    let step = b.op_int(Op::Or, sign, 1);
    let next = b.op(Op::Iadd, &[bits, step]);
    let has_next = op_float(b, Op::Flt, x, f64::INFINITY);
    let next = b.typed(Op::Bitcast, ty, &[next]);
    b.op(Op::Select, &[has_next, next, x])
}

pub fn next_down(b: &mut Builder, x: Value) -> Value {
    let negated = b.op(Op::Fneg, &[x]);
    let above = next_up(b, negated);
    b.op(Op::Fneg, &[above])
}

pub fn next_after(b: &mut Builder, x: &Call) -> Value {
    let (start, goal) = (convert(b, x[0], Type::F64), x[1]);
    let choices = [
        (b.op(Op::Feq, &[start, goal]), convert(b, goal, x.result)),
        (b.op(Op::Flt, &[start, goal]), next_up(b, x[0])),
        (b.op(Op::Flt, &[goal, start]), next_down(b, x[0])),
    ];
    let nan = b.float(x.result, f64::NAN);
    choices
        .iter()
        .fold(nan, |otherwise, &(test, value)| b.op(Op::Select, &[test, value, otherwise]))
}

pub fn exponent(b: &mut Builder, x: &Call) -> Value {
    let (ty, (fraction_bits, bias)) = (b.ty(x[0]), layout(b.ty(x[0])));
    let bits = b.typed(Op::Bitcast, bits_type(ty), x.args);
    let shifted = b.op_int(Op::Ushr, bits, fraction_bits);
    let biased = b.op_int(Op::And, shifted, 2 * bias + 1);
    b.op_int(Op::Isub, biased, bias)
}

/// Clearing the fraction leaves a power of two, or else infinity or zero.
pub fn ulp(b: &mut Builder, x: &Call) -> Value {
    let (fraction_bits, bias) = layout(x.result);
    let bits = b.typed(Op::Bitcast, bits_type(x.result), x.args);
    let power = b.op_int(Op::And, bits, (2 * bias + 1) << fraction_bits);
    let power = b.typed(Op::Bitcast, x.result, &[power]);
    let last_place = op_float(b, Op::Fmul, power, 1.0 / (1u64 << fraction_bits) as f64);
    let least = b.constant(x.result, 1);
    let (is_nan, ulp) = (b.op(Op::Fne, &[x[0], x[0]]), b.op(Op::Fmax, &[last_place, least]));
    b.op(Op::Select, &[is_nan, x[0], ulp])
}

/// Three products by powers of two. A step down stops short of the subnormals by a whole
/// precision, so that only the last product rounds to anything but zero.
pub fn scalb(b: &mut Builder, x: &Call) -> Value {
    let (fraction_bits, bias) = layout(x.result);
    let scale = |b: &mut Builder, value, exponent| {
        let biased = b.op_int(Op::Iadd, exponent, bias);
        let biased = b.resize(biased, bits_type(x.result));
        let bits = b.op_int(Op::Shl, biased, fraction_bits);
        let power = b.typed(Op::Bitcast, x.result, &[bits]);
        b.op(Op::Fmul, &[value, power])
    };
    let [least, greatest, down, none] =
        [1 - bias, bias, fraction_bits + 2 - bias, 0].map(|n| b.int(Type::I32, n));
    let (mut value, mut left) = (x[0], x[1]);
    for _ in 0..2 {
        let (is_low, is_high) = (b.op(Op::Slt, &[left, least]), b.op(Op::Slt, &[greatest, left]));
        let step = b.op(Op::Select, &[is_low, down, none]);
        let step = b.op(Op::Select, &[is_high, greatest, step]);
        (value, left) = (scale(b, value, step), b.op(Op::Isub, &[left, step]));
    }
    let left = b.op(Op::Smax, &[left, least]);
    let left = b.op(Op::Smin, &[left, greatest]);
    scale(b, value, left)
}

/// Reduces modulo twice the divisor, which keeps the parity of the quotient, and then takes the
/// divisor away up to twice, so that a tie goes to the even quotient. Every step is exact.
pub fn ieee_remainder(b: &mut Builder, x: &Call) -> Value {
    let [mut rest, divisor] = [x[0], x[1]].map(|value| b.op(Op::Fabs, &[value]));
    let period = b.op(Op::Fadd, &[divisor, divisor]);
    rest = b.op(Op::Frem, &[rest, period]);
    let mut is_over = b.bool(true);
    for comparison in [Op::Flt, Op::Fle] {
        let (doubled, lowered) = (b.op(Op::Fadd, &[rest, rest]), b.op(Op::Fsub, &[rest, divisor]));
        let passes_half = b.op(comparison, &[divisor, doubled]);
        is_over = b.op(Op::And, &[is_over, passes_half]);
        rest = b.op(Op::Select, &[is_over, lowered, rest]);
    }
    let one = b.float(x.result, 1.0);
    let sign = b.op(Op::Copysign, &[one, x[0]]);
    b.op(Op::Fmul, &[rest, sign])
}
