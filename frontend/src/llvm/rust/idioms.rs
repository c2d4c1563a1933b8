//! Forms that show the vectoriser what Rust's own hide.

use tc_ir::rewrite::visit_insts;
use tc_ir::{Args, Builder, Function, Op, Traits, Type, Value, ValueData};

/// Makes an offset of the distance from a pointer to that pointer plus the offset, and returns whether
/// there was any. A slice's iterator finds its length so, which then is plainly the same for all items.
pub fn undo_distances(func: &mut Function) -> bool {
    let mut changed = false;
    visit_insts(func, &func.cfg(), |b, inst| {
        b.resolve_args(inst);
        match offset_between(b, inst) {
            Some(offset) => {
                b.replace(inst, offset);
                changed = true;
            }
            None => b.keep(inst),
        }
    });
    func.resolve_aliases();
    changed
}

fn offset_between(b: &mut Builder, inst: Value) -> Option<Value> {
    let (Op::Isub, &[end, start]) = (b[inst].op, &b[inst].args[..]) else { return None };
    let pointer = |address: Value| (b[address].op == Op::Bitcast).then(|| b[address].args[0]);
    let (end, start) = (pointer(end)?, pointer(start)?);
    let (Op::PtrAdd, &[base, offset]) = (b[end].op, &b[end].args[..]) else { return None };
    (base == start).then(|| b.resize(offset, Type::I64))
}

/// Finds better forms for the casts of a `u32` to `usize`.
pub fn settle_extensions(func: &mut Function) {
    for value in func.values.keys() {
        let ValueData { op: Op::Zext, ty: Type::I64, ref args, .. } = func[value] else { continue };
        let ValueData { op, imm, ref args, .. } = func[args[0]];
        if op.is_pure() && op.has(Traits::WORK_ITEM) {
            // An id in 64 bits shows that it is consecutive.
            func[value] = ValueData { op, imm, args: Args::new(), ..func[value].clone() };
        } else if op == Op::And && func.as_int(args[1]).is_some_and(|mask| mask >= 0) {
            // A signed index stays in 32 bits, and so has twice the lanes.
            func[value].op = Op::Sext;
        }
    }
}
