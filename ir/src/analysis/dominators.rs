//! The dominator tree, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::Block;

const UNKNOWN: usize = usize::MAX;

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Option<Block>,
    /// The subtree is `preorder[start..start + size]`.
    start: u32,
    size: u32,
}

pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

impl Dominators {
    pub(super) fn new(cfg: &Cfg) -> Self {
        let mut parents = vec![UNKNOWN; cfg.order().len()];
        parents[0] = 0;
        refine(cfg, &mut parents, |_, _| false);
        loop {
            let tree = Self::of_parents(cfg.order(), &parents);
            // A latch would change nothing, after a climb that is as long as its loop.
            if !refine(cfg, &mut parents, |block, pred| tree.dominates(block, pred)) {
                return tree;
            }
        }
    }

    fn of_parents(order: &[Block], parents: &[usize]) -> Self {
        let mut sizes = vec![1; order.len()];
        for rank in (1..order.len()).rev() {
            sizes[parents[rank]] += sizes[rank];
        }
        let mut nodes = SecondaryMap::new();
        nodes.resize(order.len());
        let mut preorder = vec![Block::ENTRY; order.len()];
        let mut next_child = vec![1; order.len()];
        nodes[Block::ENTRY] = Node { parent: None, start: 0, size: sizes[0] };
        for (rank, &block) in order.iter().enumerate().skip(1) {
            let (parent, size) = (parents[rank], sizes[rank]);
            let start = next_child[parent];
            next_child[parent] += size;
            next_child[rank] = start + 1;
            preorder[start as usize] = block;
            nodes[block] = Node { parent: Some(order[parent]), start, size };
        }
        Dominators { nodes, preorder }
    }

    /// The immediate dominator; `None` for the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// Whether every path to `block` passes through `above`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, block: Block) -> bool {
        let above = &self.nodes[above];
        self.nodes[block].start.wrapping_sub(above.start) < above.size
    }

    /// The position of a reachable block in [`preorder`](Self::preorder).
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.nodes[block].start
    }

    /// The tree in preorder, with children in reverse post-order.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The blocks that `block` dominates, in preorder, starting with itself.
    fn subtree(&self, block: Block) -> &[Block] {
        let Node { start, size, .. } = self.nodes[block];
        &self.preorder[start as usize..(start + size) as usize]
    }

    /// The blocks that `block` dominates immediately, in reverse post-order.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let mut rest = &self.subtree(block)[1..];
        std::iter::from_fn(move || {
            let &child = rest.first()?;
            rest = &rest[self.nodes[child].size as usize..];
            Some(child)
        })
    }
}

/// Improves the rank of each block's immediate dominator, by the block's own rank, and returns
/// whether any changed.
fn refine(cfg: &Cfg, parents: &mut [usize], is_latch: impl Fn(Block, Block) -> bool) -> bool {
    let mut changed = false;
    for (rank, &block) in cfg.order().iter().enumerate().skip(1) {
        // Latest first: a ladder of early exits then climbs one step per edge.
        let preds = cfg.preds(block).iter().rev().filter(|pred| !is_latch(block, pred.block));
        let known = preds.map(|pred| cfg.rank(pred.block)).filter(|&pred| parents[pred] != UNKNOWN);
        let common = known.reduce(|mut a, mut b| {
            while a != b {
                if a > b { a = parents[a] } else { b = parents[b] }
            }
            a
        });
        let common = common.expect("a reachable block has an earlier predecessor");
        changed |= std::mem::replace(&mut parents[rank], common) != common;
    }
    changed
}
