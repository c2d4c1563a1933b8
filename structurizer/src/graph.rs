//! The graph that gets structured. Its edges carry nothing: assignments are nodes of their own,
//! and blocks that only pass control on are bypassed.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use tc_ir::analysis::{Cfg, Pred};
use tc_ir::{Block, Edge, Exit, Function, Value};

use crate::{Condition, Contents, Control, Role};

/// Nodes are numbered like blocks, so that the IR's analyses apply. A block's node has its number.
pub type Node = Block;

#[derive(Clone)]
pub struct NodeData {
    /// The block that it stands for, or that its edge leaves.
    pub block: Block,
    pub has_code: bool,
    /// Made after the code.
    pub copies: Option<Pred>,
    /// Sets a selector, after the copies.
    pub choice: Option<(Control, u32)>,
    pub end: End,
    /// Distinct.
    pub targets: SmallVec<[Node; 2]>,
}

#[derive(Clone)]
pub enum End {
    Jump,
    /// To the first target if true.
    Branch(Condition),
    /// The labels of each target but the last, which is the default.
    Switch(Vec<Vec<i64>>),
    Return,
}

impl NodeData {
    pub fn jump(block: Block, target: Node) -> Self {
        NodeData { end: End::Jump, targets: smallvec![target], ..Self::empty_return(block) }
    }

    fn empty_return(block: Block) -> Self {
        let (end, targets) = (End::Return, SmallVec::new());
        NodeData { block, has_code: false, copies: None, choice: None, end, targets }
    }

    /// Whether it has no statement before its end.
    pub fn is_empty(&self) -> bool {
        !self.has_code && self.copies.is_none() && self.choice.is_none()
    }

    pub fn is_empty_return(&self) -> bool {
        self.is_empty() && matches!(self.end, End::Return)
    }
}

pub struct Graph<'f> {
    pub func: &'f Function,
    pub nodes: PrimaryMap<Node, NodeData>,
    pub selectors: PrimaryMap<Control, Role>,
}

impl<'f> Graph<'f> {
    pub fn new(func: &'f Function, cfg: &Cfg, contents: &impl Contents) -> Self {
        let mut nodes = PrimaryMap::with_capacity(2 * func.blocks.len());
        for block in func.block_ids() {
            nodes.push(NodeData::empty_return(block));
        }
        let mut graph = Graph { func, nodes, selectors: PrimaryMap::new() };
        // Backwards, so that a forward edge already knows whether its target is bypassed.
        for &block in cfg.order().iter().rev() {
            graph.add_block(cfg, contents, block);
        }
        graph
    }

    fn add_block(&mut self, cfg: &Cfg, contents: &impl Contents, block: Block) {
        let func = self.func;
        let mut node = NodeData::empty_return(block);
        node.has_code = contents.has_code(block);
        match &func[block].exit {
            Exit::Return(_) | Exit::Unreachable => {}
            Exit::Jump(edge) => {
                node.copies = Some(Pred { block, edge: 0 }).filter(|&e| contents.has_copies(e));
                (node.end, node.targets) = (End::Jump, smallvec![self.past(cfg, block, edge)]);
            }
            Exit::Branch { .. } => {
                node.targets = (0..2).map(|edge| self.along(cfg, contents, block, edge)).collect();
                node.targets.dedup();
                node.end = End::Branch(Condition::Test { block, expected: true });
            }
            Exit::Switch { cases, edges, .. } => {
                let mut known = FxHashMap::default();
                let targets = edges.iter().enumerate().map(|(number, edge)| {
                    *known
                        .entry((edge.target, edge.args.as_slice()))
                        .or_insert_with(|| self.along(cfg, contents, block, number))
                });
                (node.end, node.targets) = group_cases(cases, &targets.collect::<Vec<_>>());
            }
        }
        if node.targets.len() == 1 {
            node.end = End::Jump;
        }
        self[block] = node;
    }

    /// The node that edge number `edge` of a branch or switch leads to.
    fn along(&mut self, cfg: &Cfg, contents: &impl Contents, block: Block, edge: usize) -> Node {
        let pred = Pred { block, edge: edge as u32 };
        let target = self.past(cfg, block, pred.of(self.func));
        if contents.has_copies(pred) {
            self.nodes.push(NodeData { copies: Some(pred), ..NodeData::jump(block, target) })
        } else {
            target
        }
    }

    /// The edge's target, or where that leads if it is an empty jump forwards.
    fn past(&self, cfg: &Cfg, from: Block, edge: &Edge) -> Node {
        let (target, rank) = (&self[edge.target], cfg.rank(edge.target));
        let is_later = |node: Node| !cfg.is_reachable(node) || cfg.rank(node) > rank;
        let heads_loop =
            || cfg.preds(edge.target).last().is_some_and(|p| cfg.rank(p.block) >= rank);
        match target.targets[..] {
            [next] if rank > cfg.rank(from) && target.is_empty() && is_later(next) => {
                if heads_loop() { edge.target } else { next }
            }
            _ => edge.target,
        }
    }

    /// Gives each edge to a bare `return` a copy of its own, so that returning needs no jump.
    pub fn separate_returns(&mut self) {
        for node in self.nodes.keys() {
            for number in 0..self[node].targets.len() {
                let target = &self[self[node].targets[number]];
                if target.is_empty_return() {
                    self[node].targets[number] = self.nodes.push(target.clone());
                }
            }
        }
    }

    pub fn is_cold(&self, node: Node) -> bool {
        self.func[self[node].block].cold
    }

    /// A function with these nodes as its blocks and no values, for the IR's analyses.
    pub fn skeleton(&self) -> Function {
        let mut skeleton = self.func.derive(String::new());
        skeleton.blocks.reserve(self.nodes.len());
        for _ in 1..self.nodes.len() {
            skeleton.add_block();
        }
        let unread = Value::from_u32(0);
        for (node, data) in &self.nodes {
            skeleton[node].exit = match data.targets[..] {
                [] => Exit::Unreachable,
                [only] => Exit::Jump(only.into()),
                [yes, no] => Exit::Branch { test: unread, edges: [yes.into(), no.into()] },
                _ => {
                    let edges = data.targets.iter().map(|&target| target.into()).collect();
                    Exit::Switch { value: unread, cases: Vec::new(), edges }
                }
            };
        }
        skeleton
    }
}

/// One target for all the cases that share it, and none for those that go where the default does.
fn group_cases(cases: &[i64], targets: &[Node]) -> (End, SmallVec<[Node; 2]>) {
    let default = targets[cases.len()];
    let (mut labels, mut distinct) = (Vec::<Vec<i64>>::new(), SmallVec::new());
    let mut groups = FxHashMap::default();
    for (&case, &target) in cases.iter().zip(targets).filter(|&(_, &target)| target != default) {
        let group = *groups.entry(target).or_insert_with(|| {
            distinct.push(target);
            labels.push(Vec::new());
            labels.len() - 1
        });
        labels[group].push(case);
    }
    distinct.push(default);
    (End::Switch(labels), distinct)
}

impl Index<Node> for Graph<'_> {
    type Output = NodeData;

    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node]
    }
}

impl IndexMut<Node> for Graph<'_> {
    fn index_mut(&mut self, node: Node) -> &mut NodeData {
        &mut self.nodes[node]
    }
}
