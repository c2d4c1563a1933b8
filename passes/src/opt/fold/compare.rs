//! Rules for integer comparisons.

use tc_ir::{Function, Op, Scalar, Type, Value};

use super::logic::{booleans_of, extended_boolean};
use crate::opt::rewrite::{Rewrite, Rewriter, operands};

/// Enough for the -1, 0 or 1 of a three-way comparison, with a case for NaN.
const MAX_CHOICE_DEPTH: u32 = 3;

pub fn integers(r: &mut Rewriter, op: Op, ty: Type, x: Value, y: Value) -> Option<Rewrite> {
    if let Some(known) = always(r, op, x, y) {
        return Some(r.constant(ty, u64::from(known)).into());
    }
    for (side, choice, other) in [(0, x, y), (1, y, x)] {
        if r.as_bits(other).is_some() && chooses_constants(r, choice, MAX_CHOICE_DEPTH) {
            let [test, yes, no] = as_select(r, choice)?;
            let [yes, no] = [yes, no].map(|arm| {
                let mut args = [x, y];
                args[side] = arm;
                r.build(op, ty, &args)
            });
            return Some(Rewrite::op(Op::Select, &[test, yes, no]));
        }
    }
    if let Some(args) = narrowed(r, x, y) {
        return Some(Rewrite::op(op, &args));
    }
    if matches!(op, Op::Ieq | Op::Ine) { equality(r, op, ty, x, y) } else { None }
}

fn always(func: &Function, op: Op, x: Value, y: Value) -> Option<bool> {
    if x == y {
        return Some(matches!(op, Op::Ieq | Op::Sle | Op::Ule));
    }
    let ones = func.ty(x).scalar.truncate(u64::MAX);
    let (lowest, highest) =
        if matches!(op, Op::Ult | Op::Ule) { (0, ones) } else { (ones / 2 + 1, ones / 2) };
    let (x, y) = (func.as_bits(x), func.as_bits(y));
    match op {
        Op::Slt | Op::Ult if x == Some(highest) || y == Some(lowest) => Some(false),
        Op::Sle | Op::Ule if x == Some(lowest) || y == Some(highest) => Some(true),
        _ => None,
    }
}

/// Whether `value` is a shallow tree of selections with constant leaves.
fn chooses_constants(func: &Function, value: Value, depth: u32) -> bool {
    let is_arm = |arm| func.as_bits(arm).is_some() || chooses_constants(func, arm, depth - 1);
    match operands(func, value, Op::Select) {
        Some([_, yes, no]) => depth > 0 && is_arm(yes) && is_arm(no),
        None => extended_boolean(func, value).is_some(),
    }
}

fn as_select(func: &mut Function, value: Value) -> Option<[Value; 3]> {
    let ty = func.ty(value);
    match extended_boolean(func, value) {
        Some(test) => Some([test, func.int(ty, 1), func.int(ty, 0)]),
        None => operands(func, value, Op::Select),
    }
}

/// The `i32` forms of two `i64` operands. Sign extension keeps both signed and unsigned order.
fn narrowed(func: &mut Function, x: Value, y: Value) -> Option<[Value; 2]> {
    let narrow = func.ty(x).with_scalar(Scalar::I32);
    let fits = |value| match operands(func, value, Op::Sext) {
        Some([source]) => func.ty(source) == narrow,
        None => func.as_int(value).is_some_and(|number| i32::try_from(number).is_ok()),
    };
    (func.ty(x).scalar == Scalar::I64 && fits(x) && fits(y)).then(|| {
        [x, y].map(|value| match func.as_int(value) {
            Some(number) => func.int(narrow, number),
            None => func[value].args[0],
        })
    })
}

fn equality(r: &mut Rewriter, op: Op, ty: Type, x: Value, y: Value) -> Option<Rewrite> {
    if let Some([x, y]) = booleans_of(r, x, y) {
        let differ = r.build(Op::Xor, ty, &[x, y]);
        return Some(if op == Op::Ine { differ } else { r.not(differ) }.into());
    }
    let is_difference = matches!(r[x].op, Op::Isub | Op::Xor);
    (is_difference && r.as_int(y)? == 0).then(|| Rewrite::op(op, &r[x].args))
}
