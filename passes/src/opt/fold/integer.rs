//! Rules for integer arithmetic.

use tc_ir::{Flags, Function, Op, Value};

use crate::opt::rewrite::{Rewrite, Rewriter, operands, with_constant};

pub fn add(r: &mut Rewriter, x: Value, y: Value) -> Option<Rewrite> {
    if r.as_int(y) == Some(0) {
        return Some(x.into());
    }
    for (difference, other) in [(y, x), (x, y)] {
        let Some([a, b]) = operands(r, difference, Op::Isub) else { continue };
        match (r.as_int(a), r.as_int(other)) {
            _ if b == other => return Some(a.into()),
            (Some(first), Some(second)) => {
                let sum = like(r, x, first.wrapping_add(second));
                return Some(Rewrite::op(Op::Isub, &[sum, b]));
            }
            (Some(0), None) => return Some(Rewrite::op(Op::Isub, &[other, b])),
            _ => {}
        }
    }
    None
}

pub fn subtract(r: &mut Rewriter, x: Value, y: Value, flags: Flags) -> Option<Rewrite> {
    if x == y {
        return Some(like(r, x, 0).into());
    }
    if let Some(number) = r.as_int(y) {
        let opposite = like(r, x, number.wrapping_neg());
        // The lowest number is its own opposite: adding it overflows where subtracting does not.
        let flags = if opposite == y { Flags::empty() } else { flags };
        return Some(Rewrite::op(Op::Iadd, &[x, opposite]).with_flags(flags));
    }
    if let Some(rest) = other_term(r, x, y) {
        return Some(rest.into());
    }
    if let Some(rest) = other_term(r, y, x) {
        return Some(negate(r, rest));
    }
    let [a, b] = operands(r, y, Op::Isub)?;
    if a == x {
        return Some(b.into());
    }
    (r.as_int(a)? == 0).then(|| Rewrite::op(Op::Iadd, &[x, b]))
}

/// Products, quotients and remainders. Other constants stay as they are: what is quickest
/// depends on the target.
pub fn scale(r: &mut Rewriter, op: Op, x: Value, y: Value) -> Option<Rewrite> {
    use Op::*;
    Some(match (op, r.as_int(y)?) {
        (Imul | Sdiv | Udiv, 1) | (Srem | Urem, 0) => x.into(),
        (Imul | Sdiv | Udiv, 0) | (Srem | Urem, 1) | (Srem, -1) => like(r, x, 0).into(),
        (Imul | Sdiv, -1) => negate(r, x),
        _ => return None,
    })
}

pub fn shift(r: &mut Rewriter, op: Op, x: Value, count: Value) -> Option<Rewrite> {
    let most = i64::from(r.ty(x).scalar.bits()) - 1;
    if r.as_int(x) == Some(0) {
        return Some(x.into());
    }
    if let Some((unmasked, mask)) = with_constant(r, count, Op::And)
        && mask & most == most
    {
        return Some(Rewrite::op(op, &[x, unmasked]));
    }
    let count = r.as_int(count)?;
    if count == 0 {
        return Some(x.into());
    }
    if count & most != count {
        return Some(Rewrite::op(op, &[x, like(r, x, count & most)]));
    }
    let (inner, earlier) = with_constant(r, x, op)?;
    let total = (earlier & most) + count;
    if total > most && op != Op::Sshr {
        return Some(like(r, x, 0).into());
    }
    Some(Rewrite::op(op, &[inner, like(r, x, total.min(most))]))
}

/// What `sum` adds to `term`.
fn other_term(func: &Function, sum: Value, term: Value) -> Option<Value> {
    let [a, b] = operands(func, sum, Op::Iadd)?;
    if a == term { Some(b) } else { (b == term).then_some(a) }
}

fn negate(r: &mut Rewriter, x: Value) -> Rewrite {
    Rewrite::op(Op::Isub, &[like(r, x, 0), x])
}

/// A constant with the type of `model`.
pub fn like(func: &mut Function, model: Value, number: i64) -> Value {
    func.int(func.ty(model), number)
}
