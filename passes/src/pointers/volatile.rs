//! Keeps accesses volatile only where another work-item can see them.

use tc_ir::{Function, Op, Space};

/// Once pointers have their spaces. Lanes need to run in step only if they share local memory.
pub fn settle(func: &mut Function) {
    make_plain(func, |space| matches!(space, Space::Private | Space::Constant));
    let Function { blocks, values, .. } = func;
    let shares = blocks.values().flat_map(|block| &block.insts).any(|&inst| {
        let data = &values[inst];
        data.op == Op::VolatileStore && values[data.args[0]].ty.space() == Some(Space::Local)
    });
    for block in blocks.values_mut().filter(|_| !shares) {
        block.insts.retain(|&inst| values[inst].op != Op::WarpStep);
    }
}

/// Turns the volatile accesses to some spaces into ordinary ones.
pub fn make_plain(func: &mut Function, is_unseen: impl Fn(Space) -> bool) {
    let Function { blocks, values, .. } = func;
    for &inst in blocks.values().flat_map(|block| &block.insts) {
        let plain = match values[inst].op {
            Op::VolatileLoad => Op::Load,
            Op::VolatileStore => Op::Store,
            _ => continue,
        };
        if values[values[inst].args[0]].ty.space().is_some_and(&is_unseen) {
            values[inst].op = plain;
        }
    }
}
