//! Rules for `and`, `or`, `xor` and `select`.
//!
//! Java has no booleans at run time, only integers that are 0 or 1, here called flags. Logic on
//! flags becomes logic on booleans under one `zext`, which a later comparison then cancels.

use tc_ir::{Flags, Function, Op, Scalar, Type, Value};

use super::integer::like;
use crate::opt::rewrite::{Rewrite, Rewriter, is_all_ones, negated, operands};

pub fn bitwise(r: &mut Rewriter, op: Op, x: Value, y: Value) -> Option<Rewrite> {
    use Op::*;
    let (zero, ones) = (r.as_bits(y) == Some(0), is_all_ones(r, y));
    let opposite = negated(r, x) == Some(y) || negated(r, y) == Some(x);
    match op {
        And if ones || x == y => Some(x.into()),
        And if clears_only_sign(r, x, y) => Some(x.into()),
        Or if zero || x == y => Some(x.into()),
        Xor if zero => Some(x.into()),
        And if zero || opposite => Some(like(r, x, 0).into()),
        Xor if x == y => Some(like(r, x, 0).into()),
        Or if ones || opposite => Some(like(r, x, -1).into()),
        Xor if ones => invert_comparison(r, x),
        _ => absorb(r, op, x, y)
            .or_else(|| absorb(r, op, y, x))
            .or_else(|| combine_flags(r, op, x, y))
            .or_else(|| if op == And { mask_extension(r, x, y) } else { None }),
    }
}

/// LLVM masks an index in this way, which would hide that it is consecutive.
fn clears_only_sign(func: &Function, x: Value, mask: Value) -> bool {
    func[x].flags.contains(Flags::NON_NEGATIVE)
        && func.as_bits(mask) == Some(func.ty(x).scalar.truncate(u64::MAX) >> 1)
}

/// `flt` and `fle` have no opposite, because of NaN.
fn invert_comparison(func: &Function, test: Value) -> Option<Rewrite> {
    use Op::*;
    let [x, y] = func[test].args[..] else { return None };
    let (op, args) = match func[test].op {
        Ieq => (Ine, [x, y]),
        Ine => (Ieq, [x, y]),
        Feq => (Fne, [x, y]),
        Fne => (Feq, [x, y]),
        Slt => (Sle, [y, x]),
        Sle => (Slt, [y, x]),
        Ult => (Ule, [y, x]),
        Ule => (Ult, [y, x]),
        _ => return None,
    };
    Some(Rewrite::op(op, &args))
}

/// `x op (x inner y)`.
fn absorb(func: &Function, op: Op, x: Value, inner: Value) -> Option<Rewrite> {
    use Op::*;
    let other = match func[inner].args[..] {
        [a, b] if a == x => b,
        [a, b] if b == x => a,
        _ => return None,
    };
    match (op, func[inner].op) {
        (And, And) | (Or, Or) => Some(inner.into()),
        (And, Or) | (Or, And) => Some(x.into()),
        (Xor, Xor) => Some(other.into()),
        _ => None,
    }
}

fn combine_flags(r: &mut Rewriter, op: Op, x: Value, y: Value) -> Option<Rewrite> {
    let [x, y] = booleans_of(r, x, y)?;
    let ty = r.ty(x);
    Some(Rewrite::op(Op::Zext, &[r.build(op, ty, &[x, y])]))
}

/// `b & 0xff` is how Java reads a byte without its sign.
fn mask_extension(func: &Function, x: Value, mask: Value) -> Option<Rewrite> {
    let [narrow] = func[x].args[..] else { return None };
    let (mask, low) = (func.as_bits(mask)?, func.ty(narrow).scalar.truncate(u64::MAX));
    match func[x].op {
        Op::Zext if mask & low == low => Some(x.into()),
        Op::Sext if mask == low => Some(Rewrite::op(Op::Zext, &[narrow])),
        _ => None,
    }
}

/// The boolean that `value` extends.
pub fn extended_boolean(func: &Function, value: Value) -> Option<Value> {
    operands(func, value, Op::Zext).map(|[test]| test).filter(|&test| func.ty(test).is_bool())
}

/// The booleans behind two flags.
pub fn booleans_of(func: &mut Function, x: Value, y: Value) -> Option<[Value; 2]> {
    let is_flag =
        |it| matches!(func.as_int(it), Some(0 | 1)) || extended_boolean(func, it).is_some();
    (is_flag(x) && is_flag(y)).then(|| {
        [x, y].map(|flag| match func.as_bits(flag) {
            Some(bit) => func.constant(func.ty(flag).with_scalar(Scalar::Bool), bit),
            None => func[flag].args[0],
        })
    })
}

pub fn select(r: &mut Rewriter, ty: Type, [test, yes, no]: [Value; 3]) -> Option<Rewrite> {
    if let Some(known) = r.as_bool(test) {
        return Some(if known { yes } else { no }.into());
    }
    if yes == no {
        return Some(yes.into());
    }
    if let Some(opposite) = negated(r, test) {
        return Some(Rewrite::op(Op::Select, &[opposite, no, yes]));
    }
    let arm = |value, side: usize| {
        operands::<3>(r, value, Op::Select).filter(|it| it[0] == test).map_or(value, |it| it[side])
    };
    if (arm(yes, 1), arm(no, 2)) != (yes, no) {
        return Some(Rewrite::op(Op::Select, &[test, arm(yes, 1), arm(no, 2)]));
    }
    if ty.is_bool() {
        return select_booleans(r, test, yes, no);
    }
    if (r.as_bits(yes).is_some() || r.as_bits(no).is_some())
        && let Some([yes, no]) = booleans_of(r, yes, no)
    {
        let ty = r.ty(test);
        return Some(Rewrite::op(Op::Zext, &[r.build(Op::Select, ty, &[test, yes, no])]));
    }
    select_compared(r, test, yes, no)
}

fn select_booleans(r: &mut Rewriter, test: Value, yes: Value, no: Value) -> Option<Rewrite> {
    let known_yes = r.as_bool(yes).or((yes == test).then_some(true));
    let known_no = r.as_bool(no).or((no == test).then_some(false));
    Some(match (known_yes, known_no) {
        (Some(true), _) => Rewrite::op(Op::Or, &[test, no]),
        (_, Some(false)) => Rewrite::op(Op::And, &[test, yes]),
        (Some(false), _) => Rewrite::op(Op::And, &[r.not(test), no]),
        (_, Some(true)) => Rewrite::op(Op::Or, &[r.not(test), yes]),
        (None, None) => return None,
    })
}

/// A choice between the two integers that the test compares.
fn select_compared(func: &Function, test: Value, yes: Value, no: Value) -> Option<Rewrite> {
    let [a, b] = func[test].args[..] else { return None };
    let (in_order, swapped) = ([a, b] == [yes, no], [a, b] == [no, yes]);
    match func[test].op {
        Op::Slt | Op::Sle if in_order => Some(Rewrite::op(Op::Smin, &[a, b])),
        Op::Slt | Op::Sle if swapped => Some(Rewrite::op(Op::Smax, &[yes, no])),
        Op::Ieq if in_order || swapped => Some(no.into()),
        Op::Ine if in_order || swapped => Some(yes.into()),
        _ => None,
    }
}
