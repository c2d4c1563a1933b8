//! A panic becomes a check, so that it neither splits the control flow nor keeps alive what it
//! would have formatted.

use tc_bitcode::{Opcode, TypeKind};
use tc_ir::inspect::is_check;
use tc_ir::{Block, Builder, CalleeKind, Exit, Function, Op, Type, Value};

use super::{Call, Parts, RustKernels, calls_of, readable};

const DIVISION_BY_ZERO: &str = "integer division by zero";
const OUT_OF_BOUNDS: &str = "an index is out of bounds";
/// Stands for a panic until it shows whether its argument is a message.
const PENDING: &str = "__tc_panic";

/// Builds a failure, if `call` does not return.
pub fn build(b: &mut Builder, call: &Call) -> Option<Parts> {
    let is_last = call.inst.next()?.opcode() == Opcode::Unreachable;
    if !is_last || call.inst.ty().kind() != TypeKind::Void {
        return None;
    }
    let first = call.args.iter().flatten().copied().next().filter(|&it| b.ty(it) == Type::PTR);
    match reason(&readable(call.name)) {
        Some(reason) => fail(b, reason),
        None => b.call(CalleeKind::External, PENDING, Type::VOID, first.as_slice()),
    };
    Some(Parts::new())
}

fn fail(b: &mut Builder, reason: &str) -> Value {
    let never = b.bool(false);
    b.named(Op::Check, Type::VOID, &[never], reason)
}

/// What it means to call the function `name`, if that alone says so.
fn reason(name: &str) -> Option<&'static str> {
    Some(match name {
        _ if name.ends_with("_by_zero") => DIVISION_BY_ZERO,
        _ if name.ends_with("_overflow") => "integer overflow",
        _ if name.ends_with("panic_bounds_check") => OUT_OF_BOUNDS,
        _ if name.contains("slice") || name.contains("bounds") => "a range is out of bounds",
        _ if name.ends_with("option::unwrap_failed") => "the kernel unwrapped a `None`",
        _ => return None,
    })
}

/// Gives the pending panics their messages, and returns whether there were any. With `may_wait`,
/// those stay whose argument may yet turn out to be a message.
pub fn settle(kernels: &RustKernels, func: &mut Function, may_wait: bool) -> bool {
    let mut changed = false;
    for call in calls_of(func, PENDING) {
        let argument = func[call].args.first().copied();
        if may_wait && argument.is_some_and(|it| !matches!(func[it].op, Op::Alloc | Op::GlobalAddr))
        {
            continue;
        }
        let message = argument.and_then(|it| kernels.text_at(func, it));
        let reason = match message.filter(|text| !text.contains(char::is_control)) {
            Some(message) => format!("the kernel panicked: {message}"),
            None => "the kernel panicked".to_owned(),
        };
        let (never, reason) = (func.bool(false), tc_ir::Imm::Symbol(func.intern(&reason)));
        let data = &mut func[call];
        (data.op, data.args, data.imm) = (Op::Check, [never].into_iter().collect(), reason);
        changed = true;
    }
    changed
}

/// Leaves only the failure in each block that ends in one, and returns whether any had more.
pub fn drop_formatting(func: &mut Function) -> bool {
    let mut changed = false;
    for &block in func.cfg().order() {
        if let Some(failure) = failure(func, block).filter(|_| func[block].insts.len() > 1) {
            func[block].insts = vec![failure];
            changed = true;
        }
    }
    changed
}

/// Makes checks of the tests before an indexing or a division, which show their operands only until
/// they are folded. Any other branch has to stay for now, as jump threading may yet decide it.
pub fn check_operands(func: &mut Function) {
    replace_branches(func, |reason| matches!(reason, OUT_OF_BOUNDS | DIVISION_BY_ZERO));
}

pub fn turn_into_checks(func: &mut Function) {
    replace_branches(func, |_| true);
}

/// Replaces each branch to a block that only fails with a check of its condition.
fn replace_branches(func: &mut Function, is_wanted: fn(&str) -> bool) {
    for &block in func.cfg().order() {
        let Exit::Branch { test, edges } = func[block].exit.clone() else { continue };
        let mut failures =
            (0..2).filter_map(|side| Some((side, failure(func, edges[side].target)?)));
        let Some((side, failure)) = failures.next() else { continue };
        let reason = func.text(func[failure].symbol()).to_owned();
        if !is_wanted(&reason) {
            continue;
        }
        let b = &mut Builder { loc: func[failure].loc, block, func };
        match b[test].args[..] {
            [divisor, zero]
                if reason == DIVISION_BY_ZERO
                    && b.as_int(zero) == Some(0)
                    && b[test].op == [Op::Ieq, Op::Ine][side] =>
            {
                b.op(Op::CheckDivisor, &[divisor]);
            }
            [index, length] if reason == OUT_OF_BOUNDS && b[test].op == Op::Ult && side == 1 => {
                b.op(Op::CheckBounds, &[index, length]);
            }
            _ => {
                let holds = if side == 0 { b.not(test) } else { test };
                if reason == DIVISION_BY_ZERO {
                    let zero_unless = b.typed(Op::Zext, Type::I32, &[holds]);
                    b.op(Op::CheckDivisor, &[zero_unless]);
                } else {
                    b.named(Op::Check, Type::VOID, &[holds], &reason);
                }
            }
        }
        b[block].exit = Exit::Jump(edges[1 - side].clone());
    }
    func.empty_unreachable_blocks();
}

/// The check that ends a block, if nothing in it can fail sooner.
fn failure(func: &Function, block: Block) -> Option<Value> {
    let (&last, before) = func[block].insts.split_last()?;
    let fails = func[last].op == Op::Check && func.as_bool(func[last].args[0]) == Some(false);
    let is_alone = before.iter().all(|&inst| !is_check(func[inst].op));
    (fails && is_alone && func[block].exit == Exit::Unreachable).then_some(last)
}
