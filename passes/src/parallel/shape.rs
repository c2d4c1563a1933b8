//! The control flow of a kernel as the search for parallel loops sees it.
//!
//! A path that can only end in a failed check does not count as leaving a loop. Its blocks are
//! *doomed*, and belong to the loop that they are reached from.

use cranelift_entity::SecondaryMap;
use tc_ir::analysis::{Cfg, Dominators, Loop, Loops, defining_blocks};
use tc_ir::{Block, Exit, Function, Op, Value};

/// The first and the last of some blocks in the loops' order. Loops are contiguous there, so one
/// that contains these two contains them all.
#[derive(Clone, Copy)]
struct Span(Block, Block);

pub(super) struct Shape<'f> {
    pub func: &'f Function,
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    defined_in: SecondaryMap<Value, Option<Block>>,
    /// For each doomed block, the other blocks that lead to it.
    doomed: SecondaryMap<Block, Option<Span>>,
    used_in: SecondaryMap<Value, Option<Span>>,
}

impl<'f> Shape<'f> {
    pub fn new(func: &'f Function, cfg: Cfg) -> Self {
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let defined_in = defining_blocks(func, &cfg);
        let (doomed, used_in) = (SecondaryMap::new(), SecondaryMap::new());
        let mut shape = Shape { func, cfg, dominators, loops, defined_in, doomed, used_in };
        shape.find_doomed_blocks();
        shape.used_in = shape.find_uses();
        shape
    }

    fn find_doomed_blocks(&mut self) {
        for &block in self.cfg.order().iter().rev() {
            let exit = &self.func[block].exit;
            if !matches!(exit, Exit::Return(_))
                && exit.edges().iter().all(|edge| self.is_doomed(edge.target))
            {
                self.doomed[block] = Some(Span(block, block));
            }
        }
        for &block in &self.cfg.order()[1..] {
            if self.is_doomed(block) {
                let preds = self.cfg.preds(block).iter().map(|pred| self.span(pred.block));
                self.doomed[block] = preds.reduce(|a, b| self.join(a, b));
            }
        }
    }

    fn find_uses(&self) -> SecondaryMap<Value, Option<Span>> {
        let mut spans = SecondaryMap::<Value, Option<Span>>::with_capacity(self.func.values.len());
        let mut note = |values: &[Value], span: Span| {
            for &value in values {
                spans[value] = Some(spans[value].map_or(span, |old| self.join(old, span)));
            }
        };
        for &block in self.cfg.order() {
            let (data, here) = (&self.func[block], self.span(block));
            data.insts.iter().for_each(|&inst| note(&self.func[inst].args, here));
            note(data.exit.operands(), here);
            for edge in data.exit.edges() {
                // What an edge carries out of a loop is used after it.
                let there = if self.is_doomed(edge.target) { here } else { self.span(edge.target) };
                note(&edge.args, self.join(here, there));
            }
        }
        spans
    }

    fn span(&self, block: Block) -> Span {
        self.doomed[block].unwrap_or(Span(block, block))
    }

    fn join(&self, a: Span, b: Span) -> Span {
        let position = |block: &Block| self.loops.position(*block);
        Span(std::cmp::min_by_key(a.0, b.0, position), std::cmp::max_by_key(a.1, b.1, position))
    }

    pub fn is_doomed(&self, block: Block) -> bool {
        self.doomed[block].is_some()
    }

    pub fn is_defined_in(&self, id: Loop, value: Value) -> bool {
        self.defined_in[value].is_some_and(|block| self.loops.contains(id, block))
    }

    pub fn is_used_outside(&self, id: Loop, value: Value) -> bool {
        self.used_in[value].is_some_and(|Span(first, last)| {
            !self.loops.contains(id, first) || !self.loops.contains(id, last)
        })
    }

    /// Whether `value` is an array that only the loop uses, so that each iteration can have its own.
    pub fn is_own_array(&self, id: Loop, value: Value) -> bool {
        let is_doomed = self.defined_in[value].is_some_and(|block| self.is_doomed(block));
        self.func[value].op == Op::Alloc && (is_doomed || !self.is_used_outside(id, value))
    }

    /// The instructions of `blocks`.
    pub fn insts(&self, blocks: &[Block]) -> impl Iterator<Item = Value> {
        blocks.iter().flat_map(|&block| self.func[block].insts.iter().copied())
    }
}
