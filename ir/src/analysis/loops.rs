//! The forest of natural loops. A cycle with several entries is no loop here; it makes the
//! graph irreducible.

use cranelift_entity::{Keys, PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::Block;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    start: u32,
    size: u32,
}

pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    order: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
    reducible: bool,
}

impl Loops {
    pub(super) fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut forest = Loops {
            loops: PrimaryMap::new(),
            innermost: SecondaryMap::new(),
            order: vec![Block::ENTRY; cfg.order().len()],
            positions: SecondaryMap::new(),
            reducible: true,
        };
        forest.innermost.resize(cfg.order().len());
        forest.positions.resize(cfg.order().len());
        let mut work = Vec::new();
        for &header in cfg.order().iter().rev() {
            for pred in cfg.preds(header) {
                if dominators.dominates(header, pred.block) {
                    work.push(pred.block);
                } else if cfg.rank(pred.block) > cfg.rank(header) {
                    forest.reducible = false;
                }
            }
            if !work.is_empty() {
                forest.collect(cfg, header, &mut work);
            }
        }
        forest.lay_out(dominators);
        forest
    }

    /// Walks back from the latches in `work`, adopting the inner loops found earlier.
    fn collect(&mut self, cfg: &Cfg, header: Block, work: &mut Vec<Block>) {
        let new = self.loops.push(LoopData { header, parent: None, depth: 1, start: 0, size: 1 });
        self.innermost[header] = Some(new);
        while let Some(block) = work.pop() {
            let outermost = self.enclosing(block).last();
            let (entry, size) = match outermost {
                Some(inner) if inner == new => continue,
                Some(inner) => {
                    self.loops[inner].parent = Some(new);
                    (self.loops[inner].header, self.loops[inner].size)
                }
                None => {
                    self.innermost[block] = Some(new);
                    (block, 1)
                }
            };
            self.loops[new].size += size;
            work.extend(cfg.preds(entry).iter().map(|pred| pred.block));
        }
    }

    fn lay_out(&mut self, dominators: &Dominators) {
        // The next free position in each loop, and last of all outside every loop.
        let mut next = vec![0; self.loops.len() + 1];
        let outside = self.loops.len();
        let slot = |around: Option<Loop>| around.map_or(outside, |id| id.0 as usize);
        for &block in dominators.preorder() {
            if let Some(id) = self.headed_by(block) {
                let parent = self.loops[id].parent;
                self.loops[id].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
                self.loops[id].start = next[slot(parent)];
                next[slot(Some(id))] = next[slot(parent)];
                next[slot(parent)] += self.loops[id].size;
            }
            let position = &mut next[slot(self.innermost[block])];
            self.order[*position as usize] = block;
            self.positions[block] = *position;
            *position += 1;
        }
    }

    pub fn is_reducible(&self) -> bool {
        self.reducible
    }

    /// All loops, each before the loop around it.
    pub fn ids(&self) -> Keys<Loop> {
        self.loops.keys()
    }

    /// The reachable blocks with every loop contiguous and every block after its dominators.
    /// In a reducible graph, only edges to loop headers lead backwards.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The position of a reachable block in [`order`](Self::order).
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.positions[block] as usize
    }

    /// The blocks of a loop and of those inside it, header first.
    pub fn blocks(&self, id: Loop) -> &[Block] {
        let LoopData { start, size, .. } = self.loops[id];
        &self.order[start as usize..(start + size) as usize]
    }

    /// Whether the reachable `block` is in the loop, at any depth.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.positions[block].wrapping_sub(self.loops[id].start) < self.loops[id].size
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops around `block`, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }
}

impl std::ops::Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}
