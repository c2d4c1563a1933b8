//! Rewriting instructions in place, where the replacement may have blocks of its own.

use tc_ir::{Args, Block, Builder, Edge, Function, Op, Type, Value};

/// Offers each instruction of `block` to `replace`, which either builds its replacement and
/// returns true, or leaves it. Returns the block that has the old exit.
pub fn rewrite_block(
    func: &mut Function,
    block: Block,
    mut replace: impl FnMut(&mut Builder, Value) -> bool,
) -> Block {
    let data = &mut func[block];
    let (exit, exit_loc) = (std::mem::take(&mut data.exit), data.exit_loc);
    let capacity = data.insts.len();
    let insts = std::mem::replace(&mut data.insts, Vec::with_capacity(capacity));
    let mut b = Builder::new(func, block);
    for inst in insts {
        b.loc = b[inst].loc;
        if !replace(&mut b, inst) {
            b.keep(inst);
        }
    }
    b.loc = exit_loc;
    b.exit(exit);
    b.block
}

/// Rewrites the instructions that `wanted` picks, and returns whether there were any.
pub fn rewrite_all(
    func: &mut Function,
    wanted: impl Fn(&Function, Value) -> bool,
    mut replace: impl FnMut(&mut Builder, Value),
) -> bool {
    let mut changed = false;
    for block in func.block_ids() {
        if func[block].insts.iter().any(|&inst| wanted(func, inst)) {
            changed = true;
            rewrite_block(func, block, |b, inst| {
                let is_wanted = wanted(b, inst);
                if is_wanted {
                    replace(b, inst);
                }
                is_wanted
            });
        }
    }
    if changed {
        func.resolve_aliases();
    }
    changed
}

/// Where the alternatives that stand for one instruction meet again.
pub struct Join {
    block: Block,
    has_value: bool,
}

impl Join {
    /// From here on, `inst` stands for the value that arrives.
    pub fn replacing(b: &mut Builder, inst: Value) -> Self {
        let (block, ty) = (b.add_block(), b.ty(inst));
        if ty != Type::VOID {
            let param = b.add_param(block, ty);
            b.replace(inst, param);
        }
        Join { block, has_value: ty != Type::VOID }
    }

    pub fn edge(&self, value: Value) -> Edge {
        Edge::new(self.block, &[value][..usize::from(self.has_value)])
    }

    pub fn arrive(&self, b: &mut Builder, value: Value) {
        b.exit(tc_ir::Exit::Jump(self.edge(value)));
    }

    pub fn resume(self, b: &mut Builder) {
        b.block = self.block;
    }
}

/// Turns each selection between references into a branch, so that only edges merge references.
pub fn branch_for_selects(func: &mut Function) {
    let wanted =
        |func: &Function, inst: Value| func[inst].op == Op::Select && func.ty(inst) == Type::REF;
    rewrite_all(func, wanted, |b, inst| {
        let args = Args::from_slice(&b[inst].args);
        let join = Join::replacing(b, inst);
        b.branch(args[0], join.edge(args[1]), join.edge(args[2]));
        join.resume(b);
    });
}

/// Fails the launch unless a reference `is_present`.
pub fn check_not_null(b: &mut Builder, is_present: Value) {
    b.named(Op::Check, Type::VOID, &[is_present], "a null reference is used");
}
