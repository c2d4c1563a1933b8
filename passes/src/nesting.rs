//! Refuses control flow so deep that the passes' time would no longer be linear.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tc_ir::analysis::Cfg;
use tc_ir::{Code, Diagnostic, Function, Result};

const MAX_LOOP_DEPTH: usize = 1024;
const MAX_KERNEL_BLOCKS: usize = 1 << 16;

/// Finding the loops themselves would take too long. So this counts, at each block in reverse
/// post-order, the earlier blocks that a later one still jumps back to.
pub fn check_loop_depth(func: &Function) -> Result<()> {
    if func.blocks.len() <= MAX_LOOP_DEPTH {
        return Ok(());
    }
    let (cfg, mut last_latches) = (Cfg::new(func), BinaryHeap::new());
    for &block in cfg.order() {
        last_latches
            .extend(cfg.preds(block).iter().map(|it| cfg.rank(it.block)).max().map(Reverse));
        while last_latches.peek().is_some_and(|latch| latch.0 < cfg.rank(block)) {
            last_latches.pop();
        }
        if last_latches.len() > MAX_LOOP_DEPTH {
            let message = format!("loops nest more than {MAX_LOOP_DEPTH} deep in `{}`", func.name);
            return Err(too_large(message).at(func, func[block].exit_loc));
        }
    }
    Ok(())
}

pub(crate) fn check_kernel(func: &Function) -> Result<()> {
    if func.blocks.len() > MAX_KERNEL_BLOCKS {
        return Err(too_large(format!("`{}` has more than {MAX_KERNEL_BLOCKS} blocks", func.name)));
    }
    check_loop_depth(func)
}

fn too_large(message: String) -> Diagnostic {
    Diagnostic::new(Code::InputTooLarge, message).with_hint("split it, or flatten its control flow")
}
