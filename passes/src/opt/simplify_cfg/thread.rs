//! Sends an edge past a block whose branch the edge's own arguments decide.
//!
//! An inlined helper that returns a boolean leaves such a block: each `return` passes 0 or 1 to a
//! join, which only tests it. The block must define nothing that is used beyond it.

use std::cell::LazyCell;

use tc_ir::analysis::Cfg;
use tc_ir::{Block, Edge, Function, Value};

use super::{MAX_PARAMS, continue_edge};
use crate::opt::flow::{is_header, use_counts, uses_in};
use crate::opt::trace::Trace;

const MAX_INSTS: usize = 3;
const MAX_EDGES: usize = 64;

pub fn thread_jumps(func: &mut Function, cfg: &Cfg) -> bool {
    let mut shortcuts = Vec::new();
    let counts = LazyCell::new(|| use_counts(func, cfg));
    for &block in cfg.order().iter().filter(|&&block| only_tests(func, cfg, block)) {
        let is_local = |&value: &Value| {
            uses_in(func, block).filter(|&used| used == value).count() == counts[value] as usize
        };
        let stays_local =
            LazyCell::new(|| func[block].params.iter().chain(&func[block].insts).all(is_local));
        for &pred in cfg.preds(block) {
            if let Some(shortcut) = shortcut(func, cfg, pred.of(func))
                && *stays_local
            {
                shortcuts.push((pred, shortcut));
            }
        }
    }
    let changed = !shortcuts.is_empty();
    for (pred, shortcut) in shortcuts {
        func[pred.block].exit.edges_mut()[pred.edge as usize] = shortcut;
    }
    changed
}

fn only_tests(func: &Function, cfg: &Cfg, block: Block) -> bool {
    let data = &func[block];
    (1..=MAX_PARAMS).contains(&data.params.len())
        && (2..=MAX_EDGES).contains(&data.exit.edges().len())
        && data.insts.len() <= MAX_INSTS
        && data.insts.iter().all(|&inst| func[inst].op.is_pure())
        && !is_header(cfg, block)
}

fn shortcut(func: &Function, cfg: &Cfg, edge: &Edge) -> Option<Edge> {
    let onward = Trace::start(func, edge).exit(func, edge.target)?;
    let needs_block = onward.args.iter().any(|arg| func[edge.target].insts.contains(arg));
    (!needs_block && !is_header(cfg, onward.target)).then(|| continue_edge(func, edge, onward))
}
