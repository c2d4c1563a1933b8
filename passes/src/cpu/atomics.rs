//! Reduces atomics to those that the processor has, or to plain accesses.
//!
//! This runs after the vectoriser, which leaves each atomic scalar. A group's items then take
//! turns on one thread, so local memory needs no atomicity.

use tc_ir::analysis::Cfg;
use tc_ir::{Builder, CpuLevel, Function, Op, Space, Type, Value, ValueData};

use crate::atomics;

pub fn expand(func: &mut Function, level: CpuLevel) {
    if !func.values.values().any(|data| data.op.is_atomic()) {
        return;
    }
    for &block in Cfg::new(func).order() {
        let (insts, exit) = (std::mem::take(&mut func[block].insts), func[block].exit.clone());
        let (exit_loc, b) = (func[block].exit_loc, &mut Builder::new(func, block));
        for inst in insts {
            b.loc = b[inst].loc;
            if b[inst].op.is_atomic() { expand_one(b, inst, level) } else { b.keep(inst) }
        }
        b.loc = exit_loc;
        b.exit(exit);
    }
    func.resolve_aliases();
}

fn expand_one(b: &mut Builder, inst: Value, level: CpuLevel) {
    let ValueData { op, ty, args, .. } = b[inst].clone();
    let old = if op != Op::AtomicLoad && b.ty(args[0]).space() == Some(Space::Local) {
        atomics::without_atomicity(b, op, ty, &args)
    } else if matches!(op, Op::AtomicLoad | Op::AtomicCas)
        || (op, ty) == (Op::AtomicAdd, Type::I32) && level != CpuLevel::Neon
    {
        return b.keep(inst);
    } else {
        atomics::as_loop(b, op, ty, &args)
    };
    b.replace(inst, old);
}
