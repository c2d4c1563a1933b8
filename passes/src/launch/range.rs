//! How a kernel depends on the range of its launch, and ways to loosen that.

use tc_ir::{
    Block, Builder, Element, Flags, Function, Launch, Op, Param, ParamKind, Space, Traits, Type,
    Value,
};

use crate::launch::parallel::runs_per_item;
use crate::launch::threads::may_wait;
use tc_ir::inspect::{has_inst, insts};
use tc_ir::rewrite::rewrite_all;

/// What a kernel can tell about its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awareness {
    /// It runs once. Any range is that of its own parallel loops.
    Nothing,
    /// It asks only for global ids and sizes and waits for nobody, so any grouping gives the same result.
    Items,
    Groups,
}

pub fn awareness(kernel: &Function) -> Awareness {
    if !runs_per_item(kernel) {
        return Awareness::Nothing;
    }
    let cfg = kernel.cfg();
    let sees_group = |inst: Value| {
        let data = &kernel[inst];
        let is_global = matches!(data.op, Op::GlobalId | Op::GlobalSize);
        (data.op.has(Traits::WORK_ITEM) || data.op.has(Traits::CONVERGENT)) && !is_global
            || data.ty.space() == Some(Space::Local)
    };
    let is_local = |&param: &Value| kernel.ty(param).space() == Some(Space::Local);
    if insts(kernel, &cfg).any(sees_group) || kernel.params().iter().any(is_local) {
        Awareness::Groups
    } else if may_wait(kernel) {
        // An item is sure to see progress only from those of its own group.
        Awareness::Groups
    } else {
        Awareness::Items
    }
}

/// Lets a kernel of [`Awareness::Items`] be launched over more items than its range has. It gets
/// six more `i32` arguments: the range's sizes, and the global ids at which the range ends.
pub fn guard(kernel: &mut Function) {
    take_sizes(kernel);
    let ends = ["end_x", "end_y", "end_z"].map(|name| add_count(kernel, name));
    let body = kernel.split_block(Block::ENTRY, 0);
    let b = &mut Builder::new(kernel, Block::ENTRY);
    let [x, y, z] = [0, 1, 2].map(|dimension| {
        let id = b.indexed(Op::GlobalId, Type::I32, &[], dimension);
        b.op(Op::Slt, &[id, ends[dimension]])
    });
    let in_plane = b.op(Op::And, &[x, y]);
    let (is_inside, outside) = (b.op(Op::And, &[in_plane, z]), b.add_block());
    b.branch(is_inside, body, outside);
    b.block = outside;
    b.ret(&[]);
}

/// Replaces `global_size` with three more `i32` arguments.
pub fn take_sizes(kernel: &mut Function) {
    let sizes = ["size_x", "size_y", "size_z"].map(|name| add_count(kernel, name));
    for &block in kernel.cfg().order() {
        let insts = std::mem::take(&mut kernel[block].insts);
        let b = &mut Builder::new(kernel, block);
        for inst in insts {
            if b[inst].op == Op::GlobalSize {
                let size = b.resize(sizes[b[inst].index()], b.ty(inst));
                b.replace(inst, size);
            } else {
                b.keep(inst);
            }
        }
    }
    kernel.resolve_aliases();
}

/// Lets a kernel run some of the groups of a larger range. It gets six more `i32` arguments: that
/// range's sizes, and the ids that the launch's first group has in it.
pub fn take_whole_range(kernel: &mut Function) {
    take_sizes(kernel);
    let firsts = ["group_x", "group_y", "group_z"].map(|name| add_count(kernel, name));
    rewrite_all(
        kernel,
        |func, inst| func[inst].op == Op::GroupId,
        |b, inst| {
            let (ty, axis) = (b.ty(inst), b[inst].index());
            let own = b.indexed(Op::GroupId, ty, &[], axis);
            let first = b.resize(firsts[axis], ty);
            let id = b.op(Op::Iadd, &[first, own]);
            b[id].flags = Flags::NON_NEGATIVE;
            b.replace(inst, id);
        },
    );
}

pub fn asks_dimensions(kernel: &Function) -> bool {
    has_inst(kernel, |data| data.op == Op::Dimensions)
}

/// Replaces `dimensions` with one more `i32` argument.
pub fn take_dimensions(kernel: &mut Function) {
    let given = add_count(kernel, "work_dim");
    rewrite_all(
        kernel,
        |func, inst| func[inst].op == Op::Dimensions,
        |b, inst| b.replace(inst, given),
    );
}

/// Whether CPU code that was compiled for one launch, with its range in its arguments, can run
/// another.
pub fn serves(compiled: Launch, other: Launch) -> bool {
    (compiled.local, compiled.offset) == (other.local, other.offset)
        && (0..3).all(|dimension| compiled.global[dimension] != 1 || other.global[dimension] == 1)
}

fn add_count(kernel: &mut Function, name: &str) -> Value {
    let count = kernel.add_param(Block::ENTRY, Type::I32);
    kernel[count].flags = Flags::NON_NEGATIVE;
    kernel[count].name = Some(kernel.intern(name));
    if let Some(signature) = &mut kernel.signature {
        signature.params.push(Param { name: name.into(), kind: ParamKind::Scalar(Element::I32) });
    }
    count
}
