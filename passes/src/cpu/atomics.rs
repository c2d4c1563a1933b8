//! Reduces atomics to `atomic_load` and `atomic_cas`, or to plain accesses.
//!
//! This runs after the vectoriser, which leaves code with atomics scalar. A group's items then take
//! turns on one thread, so local memory needs no atomicity.

use tc_ir::analysis::Cfg;
use tc_ir::{Builder, Function, Op, Space, Value, ValueData};

pub fn expand(func: &mut Function) {
    if !func.values.values().any(|data| data.op.is_atomic()) {
        return;
    }
    for &block in Cfg::new(func).order() {
        let (insts, exit) = (std::mem::take(&mut func[block].insts), func[block].exit.clone());
        let (exit_loc, b) = (func[block].exit_loc, &mut Builder::new(func, block));
        for inst in insts {
            b.loc = b[inst].loc;
            if b[inst].op.is_atomic() { expand_one(b, inst) } else { b.keep(inst) }
        }
        b.loc = exit_loc;
        b.exit(exit);
    }
    func.resolve_aliases();
}

fn expand_one(b: &mut Builder, inst: Value) {
    let ValueData { op, ty, args, .. } = b[inst].clone();
    let update = |b: &mut Builder, old: Value| match op.combines() {
        Some(combine) => b.op(combine, &[old, args[2]]),
        None if op == Op::AtomicSwap => args[2],
        None => {
            let is_expected = b.op(Op::Ieq, &[old, args[2]]);
            b.op(Op::Select, &[is_expected, args[3], old])
        }
    };
    let old = if op != Op::AtomicLoad && b.ty(args[0]).space() == Some(Space::Local) {
        let old = b.typed(Op::Load, ty, &args[..2]);
        let new = update(b, old);
        b.op(Op::Store, &[args[0], args[1], new]);
        old
    } else if matches!(op, Op::AtomicLoad | Op::AtomicCas) {
        return b.keep(inst);
    } else {
        b.update_atomically([args[0], args[1]], ty, update)
    };
    b.replace(inst, old);
}
