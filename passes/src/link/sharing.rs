//! Whether a web can do without a heap. There are two ways, and a test for each.
//!
//! *By copy*: each block parameter has contents of its own, copied along edges. That is exact
//! unless an object is written while it has two names.
//!
//! *By site*: each allocation has one set of contents, and a reference says which. That is exact
//! unless an allocation runs again while its last object is still in use.

use rustc_hash::{FxHashMap, FxHashSet};
use tc_ir::analysis::Cfg;
use tc_ir::{Block, Function, Op, Value};

use super::webs::{Placed, Web, written_by};

pub struct Sharing<'a> {
    func: &'a Function,
    web: &'a Web,
    /// The references that are in use on entry to a block, other than its own parameters.
    live_in: FxHashSet<Placed>,
}

impl<'a> Sharing<'a> {
    pub fn new(func: &'a Function, cfg: &Cfg, web: &'a Web) -> Self {
        let mut live_in = FxHashSet::default();
        if !web.params.is_empty() {
            let placed = web.sources.iter().chain(&web.params);
            let homes: FxHashMap<Value, Block> =
                placed.map(|&(block, value)| (value, block)).collect();
            let operands =
                |&(block, inst): &Placed| func[inst].args.iter().map(move |&arg| (block, arg));
            let mut work: Vec<Placed> = web.uses.iter().flat_map(operands).collect();
            work.extend(web.flows.iter().map(|flow| (flow.from, flow.arg)));
            while let Some((block, value)) = work.pop() {
                if homes.get(&value).is_some_and(|&home| home != block)
                    && live_in.insert((block, value))
                {
                    work.extend(cfg.preds(block).iter().map(|pred| (pred.block, value)));
                }
            }
        }
        Sharing { func, web, live_in }
    }

    pub fn allows_copies(&self) -> bool {
        let func = self.func;
        let mut shared = Vec::new();
        for flow in &self.web.flows {
            let edge = &func[flow.from].exit.edges()[flow.edge];
            if self.live_in.contains(&(edge.target, flow.arg)) {
                shared.extend([(edge.target, flow.arg), (edge.target, flow.param)]);
            } else if edge.args.iter().filter(|&&arg| arg == flow.arg).count() > 1 {
                shared.push((edge.target, flow.param));
            }
        }
        if shared.is_empty() {
            return true;
        }
        let written = |&(block, inst): &Placed| Some((block, written_by(func, inst)?));
        let writes: FxHashSet<Placed> = self.web.uses.iter().filter_map(written).collect();
        // Follow each name that is shared on entry to a block, for as long as it lives.
        let mut seen = FxHashSet::default();
        while let Some(placed @ (block, value)) = shared.pop() {
            if writes.contains(&placed) {
                return false;
            }
            if !seen.insert(placed) {
                continue;
            }
            for edge in func[block].exit.edges() {
                shared.extend(self.live_in.get(&(edge.target, value)));
                let passed = func[edge.target].params.iter().zip(&edge.args);
                shared.extend(
                    passed.filter(|pair| *pair.1 == value).map(|pair| (edge.target, *pair.0)),
                );
            }
        }
        true
    }

    /// An allocation whose last object may still be in use when it runs again.
    pub fn overlapping_site(&self) -> Option<Value> {
        let mut receivers: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        self.web
            .flows
            .iter()
            .for_each(|flow| receivers.entry(flow.arg).or_default().push(flow.param));
        let overlaps = |&&(block, source): &&Placed| {
            let (mut seen, mut work) = (FxHashSet::default(), vec![source]);
            while let Some(value) = work.pop() {
                let params = receivers.get(&value).into_iter().flatten();
                work.extend(params.filter(|&&param| seen.insert(param)));
            }
            let is_live = |&param: &Value| {
                self.live_in.contains(&(block, param)) || self.func[block].params.contains(&param)
            };
            seen.iter().any(is_live)
        };
        let allocates =
            |&&(_, source): &&Placed| matches!(self.func[source].op, Op::New | Op::NewArray);
        self.web.sources.iter().filter(allocates).find(overlaps).map(|&(_, source)| source)
    }
}
