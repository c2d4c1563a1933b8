//! The few rules for floats that hold for every operand, NaN and both zeros included.

use tc_ir::{Function, Op, Value};

use crate::opt::rewrite::{Rewrite, operands};

pub fn unary(func: &Function, op: Op, x: Value) -> Option<Rewrite> {
    use Op::*;
    match (op, func[x].op) {
        (Fneg, Fneg) => Some(func[x].args[0].into()),
        (Fabs, Fneg | Fabs) => Some(Rewrite::op(Fabs, &func[x].args)),
        (Floor | Ceil | Rint, Floor | Ceil | Rint | IntToFloat) => Some(x.into()),
        _ => None,
    }
}

pub fn binary(func: &Function, op: Op, x: Value, y: Value) -> Option<Rewrite> {
    use Op::*;
    let is = |number: f64| func.as_float(y).map(f64::to_bits) == Some(number.to_bits());
    match (op, operands(func, y, Fneg)) {
        // Not `x + 0.0`, which turns -0 into +0.
        (Fadd, _) if is(-0.0) => Some(x.into()),
        (Fsub, _) if is(0.0) => Some(x.into()),
        (Fmul | Fdiv, _) if is(1.0) => Some(x.into()),
        (Fadd, Some([y])) => Some(Rewrite::op(Fsub, &[x, y])),
        (Fsub, Some([y])) => Some(Rewrite::op(Fadd, &[x, y])),
        _ => None,
    }
}
