//! The order in which blocks are compiled.
//!
//! It is a topological order of the forward edges in which every loop is one range. A cold block
//! follows its hot siblings, so that they choose the registers at the next join. A cold block from
//! which nothing hot can be reached directly follows its last predecessor, even inside a loop, so
//! that what it reads is not held for long. Cold *code* still goes out of line.

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use tc_ir::analysis::{Cfg, Loops};
use tc_ir::{Block, Function};

/// A block's place in the order.
pub type Position = u32;

pub struct Placed {
    pub block: Block,
    pub cold: bool,
    /// The innermost of [`Layout::loops`] whose range holds it.
    pub within: Option<u32>,
}

pub struct LoopRange {
    pub first: Position,
    pub last: Position,
    pub parent: Option<u32>,
    /// It is hot, and has no hot loop inside.
    pub is_innermost: bool,
}

impl LoopRange {
    pub fn contains(&self, position: Position) -> bool {
        (self.first..=self.last).contains(&position)
    }
}

pub struct Layout {
    pub blocks: Vec<Placed>,
    pub positions: SecondaryMap<Block, Position>,
    pub loops: Vec<LoopRange>,
    pub is_reducible: bool,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    /// Forward edges from blocks that have no place yet.
    waiting: u32,
    cold: bool,
    dead_end: bool,
}

/// The function or a loop, with those of its blocks that may come next, the best last.
type OpenRange = (Option<u32>, VecDeque<Block>);

impl Layout {
    pub fn new(func: &Function) -> Self {
        let cfg = func.cfg();
        let (mut facts, has_cycles) = facts(func, &cfg);
        // Finding loops takes dominators, which most small functions can do without.
        let forest = has_cycles.then(|| cfg.loops());
        let forest = forest.as_deref();
        let mut layout = Layout {
            blocks: Vec::with_capacity(cfg.order().len()),
            positions: filled(func.blocks.len()),
            loops: Vec::new(),
            is_reducible: forest.is_none_or(Loops::is_reducible),
        };
        let mut open: Vec<OpenRange> = vec![(None, VecDeque::from([Block::ENTRY]))];
        let mut released = Vec::new();
        while let Some((within, ready)) = open.last_mut() {
            let (mut within, Some(block)) = (*within, ready.pop_back()) else {
                if let Some((Some(id), _)) = open.pop() {
                    layout.loops[id as usize].last = layout.blocks.len() as Position - 1;
                }
                continue;
            };
            let cold = facts[block].cold;
            if forest.is_some_and(|forest| forest.headed_by(block).is_some()) {
                within = Some(layout.open_loop(within, cold));
                open.push((within, VecDeque::new()));
            }
            layout.positions[block] = layout.blocks.len() as Position;
            layout.blocks.push(Placed { block, cold, within });
            for target in func[block].exit.edges().iter().rev().map(|edge| edge.target) {
                if cfg.rank(target) > cfg.rank(block) {
                    facts[target].waiting -= 1;
                    released.extend((facts[target].waiting == 0).then_some(target));
                }
            }
            if released.iter().any(|&block| facts[block].cold) {
                released.sort_by_key(|&block| (facts[block].dead_end, !facts[block].cold));
            }
            for block in released.drain(..) {
                enqueue(&mut open, forest, block, facts[block]);
            }
        }
        layout
    }

    fn open_loop(&mut self, parent: Option<u32>, cold: bool) -> u32 {
        if let Some(parent) = parent {
            self.loops[parent as usize].is_innermost &= cold;
        }
        let first = self.blocks.len() as Position;
        self.loops.push(LoopRange { first, last: first, parent, is_innermost: !cold });
        self.loops.len() as u32 - 1
    }

    pub fn is_cold(&self, position: Position) -> bool {
        self.blocks[position as usize].cold
    }

    /// The innermost loop around a block.
    pub fn loop_at(&self, position: Position) -> Option<&LoopRange> {
        self.blocks[position as usize].within.map(|id| &self.loops[id as usize])
    }

    pub fn loop_headed_by(&self, position: Position) -> Option<&LoopRange> {
        self.loop_at(position).filter(|range| range.first == position)
    }

    /// The last block through which a value must be kept, given its definition and last use.
    pub fn end_of_life(&self, definition: Position, last_use: Position) -> Position {
        if !self.is_reducible {
            return self.blocks.len() as Position - 1;
        }
        std::iter::successors(self.loop_at(last_use), |range| {
            range.parent.map(|id| &self.loops[id as usize])
        })
        .take_while(|range| range.first > definition)
        .last()
        .map_or(last_use, |range| range.last)
    }
}

fn enqueue(open: &mut [OpenRange], forest: Option<&Loops>, block: Block, facts: Facts) {
    let top = open.len() - 1;
    let depth_in = |forest: &Loops| {
        let around = &forest[forest.innermost(block)?];
        Some(around.depth as usize - usize::from(around.header == block))
    };
    let depth = forest.and_then(depth_in).unwrap_or(0);
    if facts.dead_end {
        open[top].1.push_back(block);
    } else if facts.cold && depth < top {
        open[depth].1.push_front(block);
    } else {
        open[depth].1.push_back(block);
    }
}

/// A map that need not grow as it is written.
fn filled<T: Clone + Default>(blocks: usize) -> SecondaryMap<Block, T> {
    let mut map = SecondaryMap::new();
    map.resize(blocks);
    map
}

/// Also whether any edge leads backwards.
fn facts(func: &Function, cfg: &Cfg) -> (SecondaryMap<Block, Facts>, bool) {
    let (mut facts, mut has_cycles) = (filled::<Facts>(func.blocks.len()), false);
    for (rank, &block) in cfg.order().iter().enumerate().skip(1) {
        let (mut waiting, mut only_from_cold) = (0, true);
        for pred in cfg.preds(block).iter().filter(|pred| cfg.rank(pred.block) < rank) {
            waiting += 1;
            only_from_cold &= facts[pred.block].cold;
        }
        has_cycles |= waiting as usize != cfg.preds(block).len();
        facts[block] = Facts { waiting, cold: only_from_cold || func[block].cold, dead_end: false };
    }
    for &block in cfg.order().iter().rev() {
        if facts[block].cold {
            let mut edges = func[block].exit.edges().iter();
            facts[block].dead_end = edges.all(|edge| facts[edge.target].dead_end);
        }
    }
    (facts, has_cycles)
}
