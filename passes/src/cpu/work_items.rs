//! Specialises a kernel that asks about work-items for one launch.

use tc_ir::analysis::Cfg;
use tc_ir::{Block, Builder, Function, Launch, Op, Type, Value};

/// Offers each instruction that has a dimension to `replace`.
fn rewrite(
    func: &mut Function,
    mut replace: impl FnMut(&mut Builder, Op, Type, usize) -> Option<Value>,
) {
    for &block in Cfg::new(func).order() {
        let insts = std::mem::take(&mut func[block].insts);
        let b = &mut Builder::new(func, block);
        for inst in insts {
            let (op, ty) = (b[inst].op, b.ty(inst));
            b.loc = b[inst].loc;
            let asks = op.has(tc_ir::Traits::WORK_ITEM) && op != Op::Barrier;
            match asks.then(|| replace(b, op, ty, b[inst].index())).flatten() {
                Some(value) => b.replace(inst, value),
                None => b.keep(inst),
            }
        }
    }
    func.resolve_aliases();
}

/// Replaces the sizes, and ids that have only one value, by constants. `is_fixed` says which global
/// sizes can be relied on.
pub fn fold_sizes(func: &mut Function, launch: Launch, is_fixed: [bool; 3]) {
    rewrite(func, |b, op, ty, dimension| {
        let (global, local) = (launch.global[dimension], launch.local[dimension]);
        let known = match op {
            Op::GlobalSize => global,
            Op::LocalSize => local,
            Op::GlobalId if global == 1 => launch.offset[dimension],
            Op::LocalId if local == 1 => 0,
            Op::GroupId if global == local && is_fixed[dimension] => 0,
            _ => return None,
        };
        Some(b.int(ty, known.into()))
    });
}

/// Makes `global_id` the position in the whole launch. The kernel asks for no other id.
pub fn sweep_launch(func: &mut Function, launch: Launch) {
    rewrite(func, |b, _, ty, dimension| {
        let offset = Some(launch.offset[dimension]).filter(|&offset| offset != 0)?;
        let position = b.indexed(Op::GlobalId, ty, &[], dimension);
        Some(b.op_int(Op::Iadd, position, offset.into()))
    });
}

/// Makes `global_id` the position in the group, whose own id becomes three more parameters.
pub fn sweep_group(func: &mut Function, launch: Launch) {
    let group = [(); 3].map(|()| func.add_param(Block::ENTRY, Type::I64));
    rewrite(func, |b, op, ty, dimension| {
        if op == Op::GroupId {
            return Some(b.resize(group[dimension], ty));
        }
        let position = match launch.local[dimension] {
            1 => b.int(ty, 0),
            _ => b.indexed(Op::GlobalId, ty, &[], dimension),
        };
        if op == Op::LocalId {
            return Some(position);
        }
        let first = first_item(b, launch, group[dimension], dimension);
        let first = b.resize(first, ty);
        Some(b.op(Op::Iadd, &[first, position]))
    });
}

/// The global id of the first item of `group`.
pub fn first_item(b: &mut Builder, launch: Launch, group: Value, dimension: usize) -> Value {
    let before = b.op_int(Op::Imul, group, launch.local[dimension].into());
    super::snippets::offset(b, before, launch.offset[dimension].into())
}
