//! Keeps the meaning of barriers, warps and waiting on a device that has only plain barriers.
//!
//! Such a barrier must be reached by the whole group. But one warp alone may reach a shuffle, and an
//! item may return before a barrier, or spin until another one sets a flag. There are two
//! ways to run that, and a *meeting* in either is a barrier or a warp operation:
//!
//! - In [`lockstep`], every item passes every meeting, as a bystander where its own path does not
//!   lead. That is fast, but fixes the order in which the meetings happen.
//! - With [`turns`], each item runs to its next meeting and waits there until it may go on. That is
//!   slow, and is used only if an item [may wait](waits) for another, if lanes
//!   [may meet from different places](apart), or if an item that [leaves](leavers) would be late.

mod alone;
mod apart;
mod counts;
mod exchange;
mod leavers;
mod lockstep;
mod masks;
mod steps;
mod stragglers;
mod turns;
mod waits;

use cranelift_entity::SecondaryMap;
use tc_ir::analysis::{Graph, Reach};
use tc_ir::{
    Args, Block, Execution, Function, Imm, Model, Op, Scalar, Space, Traits, Type, Value, ValueData,
};

pub(crate) use apart::source_in_group;
pub(crate) use steps::settle_volatile_accesses;
use tc_ir::inspect::has_inst;

/// What a device does by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Native {
    /// Its items take turns on one thread, and a barrier counts only those that have not ended.
    Cpu,
    /// Every item of a group must reach each barrier.
    Barriers,
    /// Also warp operations, for lanes that are at the same place.
    Warps,
    /// All that CUDA promises.
    Threads,
}

/// What was done to a kernel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Emulation {
    Nothing,
    Lockstep,
    Turns,
}

/// The result is right for groups of up to `max_items`, and of the size in `execution` if it has one.
pub fn lower(
    func: &mut Function,
    execution: Execution,
    native: Native,
    max_items: u32,
) -> Emulation {
    let emulation = choose(func, execution, native);
    if native != Native::Threads || emulation != Emulation::Nothing {
        counts::expand(func);
    }
    match emulation {
        Emulation::Nothing => {}
        Emulation::Lockstep => exchange::in_lockstep(func, max_items),
        Emulation::Turns => turns::arrange(func, max_items),
    }
    emulation
}

/// On a device with threads, this also gives each `warp_step` its members where it can.
fn choose(func: &mut Function, execution: Execution, native: Native) -> Emulation {
    let is_threads = execution.model == Some(Model::Threads);
    let has_warps = has_warp_operations(func);
    // Only CUDA promises progress. But a CPU that never left a spinning item would surprise anyone.
    let size = execution.group_size.filter(|_| native == Native::Cpu);
    let may_wait =
        (is_threads || native == Native::Cpu) && waits::may_wait(func, reach(execution), size);
    let may_skip_barrier = |func: &Function| match is_threads {
        true => apart::may_skip_barrier(func),
        false => leavers::may_exist(func, execution),
    };
    let lanes_may_meet =
        |func: &Function| is_threads && apart::lanes_may_meet(func, execution.group_size);
    let is_emulated = match native {
        Native::Threads => {
            may_skip_barrier(func) && leavers_may_be_held(func)
                || !masks::name_members(func, execution.group_size)
        }
        _ if may_wait => true,
        Native::Cpu => has_warps,
        Native::Barriers => has_warps || may_skip_barrier(func),
        Native::Warps => may_skip_barrier(func) || lanes_may_meet(func),
    };
    if !is_emulated {
        return Emulation::Nothing;
    }
    if may_wait || lanes_may_meet(func) || leavers_may_be_held(func) {
        Emulation::Turns
    } else {
        Emulation::Lockstep
    }
}

/// A GPU may hold a leaver where the paths join again, until the rest of its warp gets there. The
/// rest waits at the barrier for the leaver to end, so the kernel hangs.
fn leavers_may_be_held(func: &Function) -> bool {
    let graph = Graph::new(func);
    !graph.loops.is_reducible() || leavers::may_be_late(func, &graph)
}

/// Whether an item of the kernel may wait for another.
pub(crate) fn may_wait(kernel: &Function) -> bool {
    waits::may_wait(kernel, reach(kernel.execution()), None)
}

fn reach(execution: Execution) -> Reach {
    if execution.model == Some(Model::Threads) { Reach::Anywhere } else { Reach::OnePlace }
}

pub fn has_warp_operations(func: &Function) -> bool {
    has_inst(func, |data| data.op.is_warp())
}

/// The space that `inst` accesses, if other items may write there.
fn shared_space(func: &Function, inst: Value) -> Option<Space> {
    let data = &func[inst];
    let pointer = data.args.first().filter(|_| !data.op.is_pure())?;
    func.ty(*pointer).space().filter(|space| matches!(space, Space::Global | Space::Local))
}

/// The axis, if `value` is the id or size that `op` gives, at any width that holds it.
fn axis_of(func: &Function, mut value: Value, op: Op) -> Option<usize> {
    while matches!(func[value].op, Op::Trunc | Op::Zext | Op::Sext)
        && func.ty(value).scalar.bytes() >= 4
    {
        value = func[value].args[0];
    }
    (func[value].op == op).then(|| func[value].index())
}

/// Adds an array of `i32` in local memory to the entry block.
fn local_words(func: &mut Function, name: &str, count: u32) -> Value {
    let count = func.int(Type::I32, count.into());
    let alloc = ValueData::new(Op::Alloc, Type::ptr(Space::Local), &[count]);
    let name = Some(func.intern(name));
    func.append(Block::ENTRY, ValueData { name, ..alloc.with_imm(Imm::Element(Scalar::I32)) })
}

/// Removes each meeting, and notes it for the block that now starts where it stood.
fn split_at_meetings(func: &mut Function) -> SecondaryMap<Block, Option<Value>> {
    let mut meetings = SecondaryMap::new();
    for &block in func.cfg().order() {
        while let Some(at) =
            func[block].insts.iter().rposition(|&inst| func[inst].op.has(Traits::CONVERGENT))
        {
            let rest = func.split_block(block, at + 1);
            meetings[rest] = func[block].insts.pop();
        }
    }
    meetings
}

/// Makes `meeting` a copy of `word` at the start of `block`. The word itself will not do: it changes
/// at the next meeting, and an item that was not there may still need this one's result.
fn deliver(func: &mut Function, meeting: Value, word: Value, block: Block) {
    let zero = func.int(Type::I32, 0);
    let data = &mut func[meeting];
    (data.op, data.args) = match data.ty {
        Type::I32 => (Op::Or, Args::from_slice(&[word, zero])),
        _ => (Op::Bitcast, Args::from_slice(&[word])),
    };
    func[block].insts.insert(0, meeting);
}
