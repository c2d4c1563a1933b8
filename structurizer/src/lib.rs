//! Turns any control-flow graph into `if`, loops, `switch`, `break`, `continue` and `return`.
//!
//! No block is ever copied, so the result is linear in size and every barrier stays single. A
//! jump that C cannot express sets a flag instead. The stages are:
//!
//! 1. [`graph`]: a node for each block and for each edge that assigns something.
//! 2. [`conditions`]: chains of tests become `&&` and `||`.
//! 3. [`reducible`]: a cycle with several entries gets one, and a selector variable.
//! 4. [`layout`]: each node is placed in an arm of a branch, or after one, or after a loop.
//! 5. [`routes`]: how each jump gets from its place to its target's, and which flags that takes.
//! 6. [`emit`]: the statements.
//!
//! This crate is internal to tc: its interface may change in any release.

mod conditions;
mod emit;
mod graph;
mod layout;
mod reducible;
mod routes;
mod tree;

use tc_ir::analysis::{Cfg, Pred};
use tc_ir::{Block, Code, Diagnostic, Function, Result};

pub use tree::{Body, Case, Clause, Condition, Control, Role, Statement, Tree};

use graph::Graph;
use layout::{Analysis, Layout};

/// How deeply loops may nest. Compilers built on clang stop at 256 levels of braces, and a loop
/// may take two.
pub const MAX_LOOP_DEPTH: u32 = 64;

/// What the printer will make of blocks and edges. The answers decide the tree's shape.
pub trait Contents {
    /// Whether the block needs a statement. If not, whatever it computes is part of its test.
    fn has_code(&self, block: Block) -> bool;

    /// Whether taking the edge needs assignments.
    fn has_copies(&self, edge: Pred) -> bool;

    /// Whether the block, which jumps back to a loop's header, fits the last clause of a `for`.
    fn is_step(&self, block: Block) -> bool;
}

/// The statements that do what `func` does. Fails only if loops nest too deeply.
pub fn structurize(func: &Function, cfg: &Cfg, contents: &impl Contents) -> Result<Tree> {
    let mut graph = Graph::new(func, cfg, contents);
    conditions::merge(&mut graph, cfg);
    graph.separate_returns();
    let mut analysis = Analysis::new(&graph);
    if !analysis.loops.is_reducible() {
        reducible::add_selectors(&mut graph, &analysis.cfg)?;
        analysis = Analysis::new(&graph);
    }
    let loops = &analysis.loops;
    if let Some(id) = loops.ids().find(|&id| loops[id].depth > MAX_LOOP_DEPTH) {
        return Err(nested_too_deeply(func, graph[loops[id].header].block));
    }
    let mut layout = Layout::new(&graph, &analysis, contents);
    Ok(emit::nested(&graph, &layout).unwrap_or_else(|too_deep| {
        layout.flatten(&graph, &too_deep);
        emit::flattened(&graph, &layout)
    }))
}

fn nested_too_deeply(func: &Function, header: Block) -> Diagnostic {
    let message = format!("loops are nested more than {MAX_LOOP_DEPTH} deep");
    Diagnostic::new(Code::LoopsTooDeep, message).at(func, func[header].exit_loc)
}
