//! `java.lang.Math`, with the special cases in which Java differs from C.

use tc_ir::{Builder, Op, Type, Value};

use super::Expansion::{By, Is};
use super::{Call, Row, floats, op_float, require};
use crate::jvm::translate::{convert, divide};

pub const INT_1: &str = "(I)I (J)J";
pub const INT_2: &str = "(II)I (JJ)J";
const FLOAT_1: &str = "(F)F (D)D";
const FLOAT_2: &str = "(FF)F (DD)D";

/// Defined to the bit, so that `StrictMath` has them too.
pub const EXACT: &[Row] = &[
    ("abs", INT_1, Is(Op::Iabs)),
    ("abs", FLOAT_1, Is(Op::Fabs)),
    ("min", INT_2, Is(Op::Smin)),
    ("min", FLOAT_2, Is(Op::Fmin)),
    ("max", INT_2, Is(Op::Smax)),
    ("max", FLOAT_2, Is(Op::Fmax)),
    ("clamp", "(JII)I (JJJ)J (FFF)F (DDD)D", By(clamp)),
    ("sqrt", "(D)D", Is(Op::Sqrt)),
    ("floor", "(D)D", Is(Op::Floor)),
    ("ceil", "(D)D", Is(Op::Ceil)),
    ("rint", "(D)D", Is(Op::Rint)),
    ("round", "(F)I (D)J", By(round)),
    ("fma", "(FFF)F (DDD)D", Is(Op::Fma)),
    ("signum", FLOAT_1, By(signum)),
    ("toRadians", "(D)D", By(|b, x| op_float(b, Op::Fmul, x[0], 0.017453292519943295))),
    ("toDegrees", "(D)D", By(|b, x| op_float(b, Op::Fmul, x[0], 57.29577951308232))),
    ("nextUp", FLOAT_1, By(|b, x| floats::next_up(b, x[0]))),
    ("nextDown", FLOAT_1, By(|b, x| floats::next_down(b, x[0]))),
    ("nextAfter", "(FD)F (DD)D", By(floats::next_after)),
    ("ulp", FLOAT_1, By(floats::ulp)),
    ("scalb", "(FI)F (DI)D", By(floats::scalb)),
    ("IEEEremainder", "(DD)D", By(floats::ieee_remainder)),
    ("getExponent", "(F)I (D)I", By(floats::exponent)),
    ("floorDiv", "(II)I (JI)J (JJ)J", By(|b, x| rounded_division(b, x, Toward::Floor).0)),
    ("floorMod", "(II)I (JI)I (JJ)J", By(|b, x| rounded_division(b, x, Toward::Floor).1)),
    ("ceilDiv", "(II)I (JI)J (JJ)J", By(|b, x| rounded_division(b, x, Toward::Ceiling).0)),
    ("ceilMod", "(II)I (JI)I (JJ)J", By(|b, x| rounded_division(b, x, Toward::Ceiling).1)),
];

/// `StrictMath` promises more for these than a device gives.
pub const LOOSE: &[Row] = &[
    ("copySign", FLOAT_2, Is(Op::Copysign)),
    ("exp", "(D)D", Is(Op::Exp)),
    ("expm1", "(D)D", Is(Op::Expm1)),
    ("log", "(D)D", Is(Op::Log)),
    ("log10", "(D)D", Is(Op::Log10)),
    ("log1p", "(D)D", Is(Op::Log1p)),
    ("sin", "(D)D", Is(Op::Sin)),
    ("cos", "(D)D", Is(Op::Cos)),
    ("tan", "(D)D", Is(Op::Tan)),
    ("asin", "(D)D", Is(Op::Asin)),
    ("acos", "(D)D", Is(Op::Acos)),
    ("atan", "(D)D", Is(Op::Atan)),
    ("sinh", "(D)D", Is(Op::Sinh)),
    ("cosh", "(D)D", Is(Op::Cosh)),
    ("tanh", "(D)D", Is(Op::Tanh)),
    ("cbrt", "(D)D", Is(Op::Cbrt)),
    ("atan2", "(DD)D", Is(Op::Atan2)),
    ("hypot", "(DD)D", Is(Op::Hypot)),
    ("pow", "(DD)D", By(pow)),
];

/// Ties go up. Adding a half first would round 0.49999997 to 1.
fn round(b: &mut Builder, x: &Call) -> Value {
    let ty = b.ty(x[0]);
    let floor = b.op(Op::Floor, &[x[0]]);
    let (half, fraction) = (b.float(ty, 0.5), b.op(Op::Fsub, &[x[0], floor]));
    let (goes_up, above) = (b.op(Op::Fle, &[half, fraction]), op_float(b, Op::Fadd, floor, 1.0));
    let rounded = b.op(Op::Select, &[goes_up, above, floor]);
    b.typed(Op::FloatToInt, x.result, &[rounded])
}

/// Zeros and NaN are their own sign.
fn signum(b: &mut Builder, x: &Call) -> Value {
    let (zero, one, size) =
        (b.float(x.result, 0.0), b.float(x.result, 1.0), b.op(Op::Fabs, x.args));
    let (has_sign, unit) = (b.op(Op::Flt, &[zero, size]), b.op(Op::Copysign, &[one, x[0]]));
    b.op(Op::Select, &[has_sign, unit, x[0]])
}

/// C gives 1 for a base of 1 or -1 with an infinite or NaN exponent; Java gives NaN, as C does
/// for a base of NaN. The test is made on floats that were widened for the call, so that the
/// whole can still be narrowed to single precision.
fn pow(b: &mut Builder, x: &Call) -> Value {
    if b.as_float(x[1]).is_some_and(f64::is_finite)
        || b.as_float(x[0]).is_some_and(|c| c.abs() != 1.0)
    {
        return b.op(Op::Pow, x.args);
    }
    let [base, exponent] =
        [x[0], x[1]].map(|v| if b[v].op == Op::Fconvert { b[v].args[0] } else { v });
    let (base_size, exponent_size) = (b.op(Op::Fabs, &[base]), b.op(Op::Fabs, &[exponent]));
    let is_not_unit = op_float(b, Op::Fne, base_size, 1.0);
    let is_finite = op_float(b, Op::Flt, exponent_size, f64::INFINITY);
    let (is_like_c, nan) =
        (b.op(Op::Or, &[is_not_unit, is_finite]), b.func.float(b.func.ty(base), f64::NAN));
    let base = b.op(Op::Select, &[is_like_c, base, nan]);
    let base = convert(b, base, Type::F64);
    b.op(Op::Pow, &[base, x[1]])
}

fn clamp(b: &mut Builder, x: &Call) -> Value {
    let ty = b.ty(x[0]);
    let (low, high, [min, max]) = if ty.is_int() {
        (b.resize(x[1], ty), b.resize(x[2], ty), [Op::Smin, Op::Smax])
    } else {
        (x[1], x[2], [Op::Fmin, Op::Fmax])
    };
    let mut is_range = b.op(if ty.is_int() { Op::Sle } else { Op::Fle }, &[low, high]);
    if ty.is_float() {
        // Here -0.0 is less than 0.0.
        let [low_is_negative, high_is_negative] = [low, high].map(|bound| {
            let bits = b.typed(Op::Bitcast, floats::bits_type(ty), &[bound]);
            b.op_int(Op::Slt, bits, 0)
        });
        let high_is_positive = b.not(high_is_negative);
        let signs_rise = b.op(Op::Or, &[low_is_negative, high_is_positive]);
        is_range = b.op(Op::And, &[is_range, signs_rise]);
    }
    require(b, is_range, "the bounds of `Math.clamp` are out of order");
    let raised = b.op(max, &[x[0], low]);
    b.op(min, &[high, raised])
}

#[derive(Clone, Copy, PartialEq)]
pub enum Toward {
    Floor,
    Ceiling,
}

/// The quotient and the remainder. Whichever is not wanted is dead code.
pub(super) fn rounded_division(b: &mut Builder, x: &Call, toward: Toward) -> (Value, Value) {
    let divisor = b.resize(x[1], b.ty(x[0]));
    let quotient = divide(b, Op::Sdiv, [x[0], divisor]);
    let remainder = b.op(Op::Srem, &[x[0], divisor]);
    let (signs, is_inexact) =
        (b.op(Op::Xor, &[remainder, divisor]), b.op_int(Op::Ine, remainder, 0));
    let is_negative = b.op_int(Op::Slt, signs, 0);
    let (was_cut_wrongly, step, fix) = match toward {
        Toward::Floor => (is_negative, -1, Op::Iadd),
        Toward::Ceiling => (b.not(is_negative), 1, Op::Isub),
    };
    let moves = b.op(Op::And, &[is_inexact, was_cut_wrongly]);
    let moved = (b.op_int(Op::Iadd, quotient, step), b.op(fix, &[remainder, divisor]));
    (b.op(Op::Select, &[moves, moved.0, quotient]), b.op(Op::Select, &[moves, moved.1, remainder]))
}
