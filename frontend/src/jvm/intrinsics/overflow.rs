//! The methods of `Math` and `StrictMath` that see what overflows, to give it or to throw.

use tc_ir::{Builder, Op, Type, Value};

use super::Expansion::By;
use super::math::{INT_1, INT_2, Toward, rounded_division};
use super::{Call, Row, accumulate, require};
use crate::jvm::translate::divide;

pub const METHODS: &[Row] = &[
    ("multiplyFull", "(II)J", By(multiply_full)),
    ("multiplyHigh", "(JJ)J", By(|b, x| multiply_high(b, [x[0], x[1]], Op::Sshr))),
    ("unsignedMultiplyHigh", "(JJ)J", By(|b, x| multiply_high(b, [x[0], x[1]], Op::Ushr))),
    ("addExact", INT_2, By(|b, x| exact(b, Op::Iadd, x[0], x[1]))),
    ("subtractExact", INT_2, By(|b, x| exact(b, Op::Isub, x[0], x[1]))),
    ("incrementExact", INT_1, By(|b, x| step_exact(b, x, 1))),
    ("decrementExact", INT_1, By(|b, x| step_exact(b, x, -1))),
    ("negateExact", INT_1, By(negate_exact)),
    ("absExact", INT_1, By(abs_exact)),
    ("multiplyExact", "(II)I (JI)J (JJ)J", By(|b, x| multiply_exact(b, [x[0], x[1]], Op::Sshr))),
    ("toIntExact", "(J)I", By(|b, x| to_int_exact(b, x[0]))),
    (
        "unsignedMultiplyExact",
        "(II)I (JI)J (JJ)J",
        By(|b, x| multiply_exact(b, [x[0], x[1]], Op::Ushr)),
    ),
    ("powExact", "(II)I (JI)J", By(|b, x| pow_exact(b, x, Op::Sshr))),
    ("unsignedPowExact", "(II)I (JI)J", By(|b, x| pow_exact(b, x, Op::Ushr))),
    ("divideExact", INT_2, By(|b, x| divide_exact(b, x, None))),
    ("floorDivExact", INT_2, By(|b, x| divide_exact(b, x, Some(Toward::Floor)))),
    ("ceilDivExact", INT_2, By(|b, x| divide_exact(b, x, Some(Toward::Ceiling)))),
];

const OVERFLOW: &str = "an exact integer operation overflows";

/// A sum overflows if it moves away from `left` against the sign of `right`.
fn exact(b: &mut Builder, op: Op, left: Value, right: Value) -> Value {
    let result = b.op(op, &[left, right]);
    let should_be_ordered = if op == Op::Iadd { [left, result] } else { [result, left] };
    let (is_ordered, is_negative) =
        (b.op(Op::Sle, &should_be_ordered), b.op_int(Op::Slt, right, 0));
    let fits = b.op(Op::Xor, &[is_ordered, is_negative]);
    require(b, fits, OVERFLOW);
    result
}

fn step_exact(b: &mut Builder, x: &Call, step: i64) -> Value {
    let step = b.int(x.result, step);
    exact(b, Op::Iadd, x[0], step)
}

fn negate_exact(b: &mut Builder, x: &Call) -> Value {
    let zero = b.int(x.result, 0);
    exact(b, Op::Isub, zero, x[0])
}

fn abs_exact(b: &mut Builder, x: &Call) -> Value {
    let negated = negate_exact(b, x);
    b.op(Op::Smax, &[x[0], negated])
}

fn multiply_full(b: &mut Builder, x: &Call) -> Value {
    let wide = [x[0], x[1]].map(|value| b.resize(value, Type::I64));
    b.op(Op::Imul, &wide)
}

/// `shift` says if the operands are signed. The product has the type of the first.
fn multiply_exact(b: &mut Builder, operands: [Value; 2], shift: Op) -> Value {
    let (ty, extend) = (b.ty(operands[0]), if shift == Op::Sshr { Op::Sext } else { Op::Zext });
    let widen = |b: &mut Builder, value| match b.ty(value) {
        Type::I64 => value,
        _ => b.typed(extend, Type::I64, &[value]),
    };
    let wide = operands.map(|value| widen(b, value));
    let whole = b.op(Op::Imul, &wide);
    let product = b.resize(whole, ty);
    let sides = match (ty, shift) {
        (Type::I32, _) => [widen(b, product), whole],
        (_, Op::Sshr) => [multiply_high(b, wide, shift), b.op_int(shift, whole, 63)],
        _ => [multiply_high(b, wide, shift), b.int(ty, 0)],
    };
    let fits = b.op(Op::Ieq, &sides);
    require(b, fits, OVERFLOW);
    product
}

/// Only 0, 1 and -1 survive 64 factors, and after that it is enough to keep the count odd or even.
fn pow_exact(b: &mut Builder, x: &Call, shift: Op) -> Value {
    let is_count = b.op_int(Op::Ule, x[1], i32::MAX.into());
    require(b, is_count, "the exponent of an exact power is negative");
    let parity = b.op_int(Op::And, x[1], 1);
    let enough = b.op_int(Op::Iadd, parity, 64);
    let (count, one) = (b.op(Op::Smin, &[x[1], enough]), b.int(x.result, 1));
    accumulate(b, count, one, |b, power, _| multiply_exact(b, [power, x[0]], shift))
}

/// Only the lowest number over -1 gives a negative quotient of two negative numbers.
fn divide_exact(b: &mut Builder, x: &Call, toward: Option<Toward>) -> Value {
    let quotient = match toward {
        Some(toward) => rounded_division(b, x, toward).0,
        None => divide(b, Op::Sdiv, [x[0], x[1]]),
    };
    let signs = b.op(Op::And, x.args);
    let signs = b.op(Op::And, &[signs, quotient]);
    let overflows = b.op_int(Op::Slt, signs, 0);
    let fits = b.not(overflows);
    require(b, fits, OVERFLOW);
    quotient
}

/// The upper half of a 128-bit product, from 32-bit digits. `shift` says if the operands are signed.
fn multiply_high(b: &mut Builder, operands: [Value; 2], shift: Op) -> Value {
    let digits = |b: &mut Builder, value| {
        (b.op_int(Op::And, value, 0xFFFF_FFFF), b.op_int(shift, value, 32))
    };
    let multiply_add = |b: &mut Builder, factors: [Value; 2], addend| {
        let product = b.op(Op::Imul, &factors);
        b.op(Op::Iadd, &[product, addend])
    };
    let [(left_low, left_high), (right_low, right_high)] = operands.map(|value| digits(b, value));
    let lowest = b.op(Op::Imul, &[left_low, right_low]);
    let carry = b.op_int(Op::Ushr, lowest, 32);
    let middle = multiply_add(b, [left_high, right_low], carry);
    let (middle_low, first_carry) = digits(b, middle);
    let middle = multiply_add(b, [left_low, right_high], middle_low);
    let second_carry = b.op_int(shift, middle, 32);
    let high = multiply_add(b, [left_high, right_high], first_carry);
    b.op(Op::Iadd, &[high, second_carry])
}

fn to_int_exact(b: &mut Builder, wide: Value) -> Value {
    let narrow = b.resize(wide, Type::I32);
    let restored = b.resize(narrow, Type::I64);
    let fits = b.op(Op::Ieq, &[restored, wide]);
    require(b, fits, OVERFLOW);
    narrow
}
