//! The control-flow analyses of one function, which the vectoriser's steps share.

use tc_ir::analysis::{Cfg, Dominators, Loops};
use tc_ir::{Function, Value};

pub struct Graph {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Graph {
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        Graph { cfg, dominators, loops }
    }
}

/// The parameters and instructions of the blocks that can run.
pub fn values<'a>(func: &'a Function, graph: &'a Graph) -> impl Iterator<Item = Value> + 'a {
    let blocks = graph.cfg.order().iter().map(|&block| &func[block]);
    blocks.flat_map(|block| block.params.iter().chain(&block.insts).copied())
}
