//! Simplifies the control-flow graph.
//!
//! Each step is one linear sweep, and the steps repeat while they find work, a bounded number of
//! times. No instruction is ever copied, and only pure ones move, so barriers and `parallel`
//! markers stay as they are. Loops keep their headers: none is merged with another or gains an
//! entry.

mod flatten;
mod thread;

use tc_ir::analysis::Cfg;
use tc_ir::{Block, Edge, Exit, Function, Options, Value};

use super::flow::{decide_exit, is_header, prune};

/// Real code settles in two or three.
const MAX_ROUNDS: usize = 8;
/// Of a block that edges may skip. Each such edge gets its own copy of the arguments.
const MAX_PARAMS: usize = 32;

type Step = fn(&mut Function, &Cfg) -> bool;

const STEPS: [Step; 6] = [
    decide_exits,
    Function::remove_trivial_params,
    merge_chains,
    bypass_empty_blocks,
    flatten::flatten_branches,
    thread::thread_jumps,
];

pub fn simplify_cfg(func: &mut Function, _: &Options) -> bool {
    repeat(&STEPS, func)
}

/// Only the steps that leave each choice a branch.
pub fn join_blocks(func: &mut Function) -> bool {
    repeat(&STEPS[..4], func)
}

fn repeat(steps: &[Step], func: &mut Function) -> bool {
    let mut cfg = prune(func);
    let (mut changed, mut idle) = (false, 0);
    for step in steps.iter().cycle().take(MAX_ROUNDS * steps.len()) {
        if step(func, &cfg) {
            (changed, idle) = (true, 0);
            cfg = prune(func);
        } else {
            idle += 1;
            if idle == steps.len() {
                break;
            }
        }
    }
    changed
}

fn decide_exits(func: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        changed |= drop_default_cases(func, block) | decide_exit(func, block);
    }
    changed
}

/// Drops the cases of a switch that go where the default goes, as the gaps of a table do.
fn drop_default_cases(func: &mut Function, block: Block) -> bool {
    let Exit::Switch { cases, edges, .. } = &mut func[block].exit else { return false };
    let (before, default) = (cases.len(), edges[cases.len()].clone());
    let mut targets = edges.iter();
    cases.retain(|_| targets.next() != Some(&default));
    edges.retain(|edge| *edge != default);
    edges.push(default);
    cases.len() != before
}

/// Joins each block to the one before it, where neither has another neighbour on that side.
fn merge_chains(func: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        while let Exit::Jump(edge) = &func[block].exit
            && cfg.preds(edge.target).len() == 1
        {
            absorb_successor(func, block);
            changed = true;
        }
    }
    if changed {
        func.resolve_aliases();
    }
    changed
}

/// Appends the block that `block` alone jumps to. Leaves aliases.
fn absorb_successor(func: &mut Function, block: Block) {
    let Exit::Jump(Edge { target, args }) = std::mem::take(&mut func[block].exit) else {
        unreachable!("only a jump has one successor")
    };
    for (param, arg) in std::mem::take(&mut func[target].params).into_iter().zip(args) {
        func.replace(param, arg);
    }
    let insts = std::mem::take(&mut func[target].insts);
    func[block].insts.extend(insts);
    func[block].exit = std::mem::take(&mut func[target].exit);
    func[block].exit_loc = func[target].exit_loc;
}

/// Later blocks go first, so that a chain of empty blocks is crossed in one step.
fn bypass_empty_blocks(func: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        for number in 0..func[block].exit.edges().len() {
            if let Some(shortcut) = shortcut(func, cfg, &func[block].exit.edges()[number]) {
                func[block].exit.edges_mut()[number] = shortcut;
                changed = true;
            }
        }
    }
    changed
}

fn shortcut(func: &Function, cfg: &Cfg, edge: &Edge) -> Option<Edge> {
    let empty = &func[edge.target];
    let Exit::Jump(onward) = &empty.exit else { return None };
    let is_plain = empty.insts.is_empty() && !empty.cold && empty.params.len() <= MAX_PARAMS;
    if !is_plain || is_header(cfg, edge.target) {
        return None;
    }
    // The empty block must not dominate its successor, where its parameters could be in use. And
    // a loop is better off with one entry and one latch.
    let allowed = if is_header(cfg, onward.target) {
        empty.params.is_empty() && cfg.preds(edge.target).len() == 1
    } else {
        cfg.preds(onward.target).len() > 1
    };
    allowed.then(|| continue_edge(func, edge, onward))
}

/// `onward`, which leaves the target of `edge`, with that block's parameters filled in.
fn continue_edge(func: &Function, edge: &Edge, onward: &Edge) -> Edge {
    let fill = |&value: &Value| {
        let position = func[edge.target].params.iter().position(|&param| param == value);
        position.map_or(value, |position| edge.args[position])
    };
    Edge { target: onward.target, args: onward.args.iter().map(fill).collect() }
}
