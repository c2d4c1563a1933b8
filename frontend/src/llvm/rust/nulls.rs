//! Decides the tests of pointers that cannot be null. An `Option` of a reference is such a test.

use cranelift_entity::EntitySet;
use tc_bitcode::{self as ll, Opcode};
use tc_ir::inspect::insts;
use tc_ir::rewrite::visit_insts;
use tc_ir::{CalleeKind, Function, Op, Type, Value};

use super::{ARRAY, LOCAL, VALUE, calls_of};

/// Gives its argument, which may have left its array, and so may be null.
const WRAPPED: &str = "__tc_wrapped";

/// `func` is the translation of `source`, which may have the likes of `wrapping_sub`.
pub fn mark_wrapping(func: &mut Function, source: ll::Value) {
    let wraps = |inst: ll::Value| {
        inst.opcode() == Opcode::GetElementPtr
            && !inst.stays_in_bounds()
            && inst.operand(0).kind() != ll::ValueKind::Zero
    };
    if !source.instructions().any(wraps) {
        return;
    }
    visit_insts(func, &func.cfg(), |b, inst| {
        if b[inst].op != Op::PtrAdd {
            return b.keep(inst);
        }
        let sum = b.push(b[inst].clone());
        let marked = b.call(CalleeKind::External, WRAPPED, Type::PTR, &[sum]);
        b.replace(inst, marked);
    });
    func.resolve_aliases();
}

pub fn drop_marks(func: &mut Function) {
    for call in calls_of(func, WRAPPED) {
        func.replace(call, func[call].args[0]);
    }
    func.resolve_aliases();
}

/// Returns whether there was any.
pub fn decide_tests(func: &mut Function) -> bool {
    let tested = |inst: Value| match (func[inst].op, &func[inst].args[..]) {
        (Op::Ieq | Op::Ine, &[address, zero]) if func.as_bits(zero) == Some(0) => {
            let pointer = (func[address].op == Op::Bitcast).then(|| func[address].args[0])?;
            (func.ty(pointer) == Type::PTR).then_some((inst, pointer))
        }
        _ => None,
    };
    let mut tests = Vec::from_iter(insts(func, &func.cfg()).filter_map(tested));
    if !tests.is_empty() {
        let doubtful = may_be_null(func);
        tests.retain(|&(_, pointer)| !doubtful.contains(pointer));
    }
    for &(test, _) in &tests {
        let answer = func.bool(func[test].op == Op::Ine);
        func.replace(test, answer);
    }
    func.resolve_aliases();
    !tests.is_empty()
}

fn may_be_null(func: &Function) -> EntitySet<Value> {
    let (cfg, mut doubtful) = (func.cfg(), EntitySet::new());
    let constants = func.values.keys().filter(|&value| func.as_bits(value) == Some(0));
    constants.chain(func.params().iter().copied()).for_each(|value| _ = doubtful.insert(value));
    // Each round goes once more around the loops.
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in cfg.order().iter().map(|&block| &func[block]) {
            for &inst in block.insts.iter().filter(|&&inst| func.ty(inst) == Type::PTR) {
                let args = &func[inst].args;
                let may_be = match func[inst].op {
                    Op::Alloc | Op::GlobalAddr => false,
                    Op::Call => !matches!(func.text(func[inst].symbol()), VALUE | ARRAY | LOCAL),
                    Op::PtrAdd => doubtful.contains(args[0]),
                    Op::Select => args[1..].iter().any(|&arm| doubtful.contains(arm)),
                    _ => true,
                };
                changed |= may_be && doubtful.insert(inst);
            }
            for edge in block.exit.edges() {
                for (&param, &arg) in func[edge.target].params.iter().zip(&edge.args) {
                    changed |= doubtful.contains(arg) && doubtful.insert(param);
                }
            }
        }
    }
    doubtful
}
