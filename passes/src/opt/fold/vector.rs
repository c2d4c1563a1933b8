//! Rules for operations on lanes, and for memory operations whose mask is a constant.

use tc_ir::{Function, Op, Value};

use crate::opt::rewrite::Rewrite;

pub fn lanes(func: &mut Function, inst: Value) -> Option<Rewrite> {
    use Op::*;
    let (op, ty, x) = (func[inst].op, func[inst].ty, func[inst].args[0]);
    let bits = match (op, func[x].op) {
        (Splat | Extract | AnyLane, Const) => func.as_bits(x)?,
        (MaskBits, Const) => func.as_bits(x)? * (u64::MAX >> (64 - func.ty(x).lanes.min(64))),
        (Insert, Const) => {
            func.as_bits(func[inst].args[1]).filter(|&it| Some(it) == func.as_bits(x))?
        }
        (Extract, Iota) => func[inst].index() as u64,
        (Extract | AnyLane, Splat) => return Some(func[x].args[0].into()),
        (Extract, Insert) if func[x].index() == func[inst].index() => {
            return Some(func[x].args[1].into());
        }
        _ => return None,
    };
    Some(func.constant(ty, bits).into())
}

pub fn permute(func: &Function, inst: Value) -> Option<Rewrite> {
    let mut picks = func[inst].picks().enumerate();
    picks.all(|(lane, pick)| lane == pick).then(|| func[inst].args[0].into())
}

pub fn masked(func: &mut Function, inst: Value) -> Option<Rewrite> {
    use Op::*;
    let (&mask, rest) = func[inst].args.split_last()?;
    Some(match (func[inst].op, func.as_bool(mask)?) {
        (MaskedLoad, true) => Rewrite::op(Load, rest),
        (MaskedStore, true) => Rewrite::op(Store, rest),
        (MaskedLoad | Gather, false) => func.constant(func.ty(inst), 0).into(),
        (MaskedStore | Scatter, false) => Rewrite::Remove,
        _ => return None,
    })
}
