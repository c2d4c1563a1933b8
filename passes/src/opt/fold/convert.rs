//! Rules for a conversion of a conversion.

use std::cmp::Ordering;

use tc_ir::{Function, Op, Scalar, Type, Value};

use crate::opt::rewrite::{Rewrite, Rewriter};

pub fn unary(func: &Function, op: Op, ty: Type, x: Value) -> Option<Rewrite> {
    use Op::*;
    let [source] = func[x].args[..] else { return None };
    let (inner, from) = (func[x].op, func.ty(source));
    Some(match (op, inner) {
        (Sext, Sext) | (Sext | Zext, Zext) | (Trunc, Trunc) => Rewrite::op(inner, &[source]),
        (Trunc, Sext | Zext) => match from.scalar.bits().cmp(&ty.scalar.bits()) {
            Ordering::Less => Rewrite::op(inner, &[source]),
            Ordering::Equal => source.into(),
            Ordering::Greater => Rewrite::op(Trunc, &[source]),
        },
        (IntToFloat, Sext) if from.scalar == Scalar::I32 => Rewrite::op(op, &[source]),
        (Fconvert, Fconvert) if from == ty && func.ty(x).bytes() > ty.bytes() => source.into(),
        (Bitcast, Bitcast) if from == ty => source.into(),
        (Iabs, Iabs) => x.into(),
        _ => return None,
    })
}

/// `(int) ((long) x + y)` is `x + (int) y`, as C has it wherever an `int` meets a `size_t`.
pub fn narrowed(r: &mut Rewriter, ty: Type, wide: Value) -> Option<Rewrite> {
    let (op @ (Op::Iadd | Op::Isub | Op::Imul), &[x, y]) = (r[wide].op, &r[wide].args[..]) else {
        return None;
    };
    let is_extended =
        |it: Value| matches!(r[it].op, Op::Sext | Op::Zext) && r.ty(r[it].args[0]) == ty;
    // A chain would be followed to its start, once for each use.
    let is_chain = [x, y].iter().any(|&it| matches!(r[it].op, Op::Iadd | Op::Isub | Op::Imul));
    let pays = ty == Type::I32 && !is_chain && (is_extended(x) || is_extended(y));
    pays.then(|| Rewrite::op(op, &[x, y].map(|operand| r.build(Op::Trunc, ty, &[operand]))))
}
