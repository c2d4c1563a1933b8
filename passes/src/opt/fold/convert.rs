//! Rules for a conversion of a conversion.

use std::cmp::Ordering;

use tc_ir::{Function, Op, Scalar, Type, Value};

use crate::opt::rewrite::Rewrite;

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
