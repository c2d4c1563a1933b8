//! Finds how each value differs between the work-items of a tile.
//!
//! Shapes start optimistic and only get worse, until a round changes nothing. Where lanes diverge
//! is found by playing through the schedule that [`flow`](super::flow) will follow: lanes wait at
//! the blocks that they have branched to, and the earliest such block runs next. A block's
//! parameters vary if lanes can arrive while others already wait there.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use tc_ir::analysis::Loop;
use tc_ir::{Block, Exit, Function, Op, Traits, Value};

use super::normal_form::Graph;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// What is added, wrapping, from each item to the next along x, if that is a constant.
    pub stride: Option<i64>,
    /// Whether the value differs along y.
    pub by_row: bool,
}

impl Shape {
    pub const UNIFORM: Shape = Shape { stride: Some(0), by_row: false };
    pub const VARYING: Shape = Shape { stride: None, by_row: false };

    /// Whether the items of one row agree.
    pub fn is_flat(self) -> bool {
        self.stride == Some(0)
    }

    fn meet(self, other: Shape) -> Shape {
        let stride = self.stride.filter(|_| self.stride == other.stride);
        Shape { stride, by_row: self.by_row || other.by_row }
    }
}

/// Which work-items are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// A full tile, which may give up if its items disagree on a test of their position before
    /// they have written anything. Most tiles lie wholly on one side of such a test.
    FullTile,
    /// Some items of one row.
    Row,
    /// All items, in every dimension.
    Group,
}

/// Blocks where lanes wait, as sorted positions in the order of the loops.
pub type Waiting = SmallVec<[u32; 4]>;

pub struct Shapes {
    values: SecondaryMap<Value, Option<Shape>>,
    /// Booleans that only compare strided values.
    positional: SecondaryMap<Value, bool>,
    divergent_joins: SecondaryMap<Block, bool>,
    /// Blocks whose branch gives up unless all items agree.
    pub unanimous: SecondaryMap<Block, bool>,
    /// For each loop, the blocks outside it where lanes wait while others go round again.
    pub left_for: SecondaryMap<Loop, Waiting>,
    changed: bool,
}

impl Shapes {
    /// `func` is in normal form.
    pub fn new(func: &Function, graph: &Graph, scope: Scope) -> Self {
        let mut shapes = Shapes {
            values: SecondaryMap::with_capacity(func.values.len()),
            positional: SecondaryMap::new(),
            divergent_joins: SecondaryMap::with_default(!graph.loops.is_reducible()),
            unanimous: SecondaryMap::new(),
            left_for: SecondaryMap::new(),
            changed: true,
        };
        func.params().iter().for_each(|&param| shapes.values[param] = Some(Shape::UNIFORM));
        let has_loops = graph.loops.ids().next().is_some();
        while std::mem::take(&mut shapes.changed) {
            shapes.round(func, graph, scope);
            shapes.changed &= has_loops;
        }
        shapes
    }

    pub fn of(&self, value: Value) -> Shape {
        self.values[value].unwrap_or(Shape::UNIFORM)
    }

    /// Whether the items of one row all leave `block` the same way.
    pub fn leaves_together(&self, func: &Function, block: Block) -> bool {
        self.unanimous[block] || func[block].exit.operands().iter().all(|&v| self.of(v).is_flat())
    }

    fn round(&mut self, func: &Function, graph: &Graph, scope: Scope) {
        let mut waiting = vec![Waiting::new(); graph.loops.order().len()];
        let mut has_written: SecondaryMap<Block, bool> = SecondaryMap::new();
        for (position, &block) in graph.loops.order().iter().enumerate() {
            if block != Block::ENTRY {
                self.visit_params(func, graph, block);
            }
            has_written[block] = graph.cfg.preds(block).iter().any(|pred| has_written[pred.block]);
            for &inst in &func[block].insts {
                self.visit(func, inst, scope);
                has_written[block] |= func[inst].op.has(Traits::WRITES);
            }
            if !graph.loops.is_reducible() {
                continue;
            }
            let mut others = std::mem::take(&mut waiting[position]);
            if let Some(id) = graph.loops.headed_by(block) {
                self.left_for[id].iter().for_each(|&exit| _ = insert(&mut others, exit));
                // Later iterations come after the loop's own writes.
                let mut insts = graph.loops.blocks(id).iter().flat_map(|&b| &func[b].insts);
                has_written[block] |= scope == Scope::FullTile
                    && graph.loops[id].depth == 1
                    && insts.any(|&inst| func[inst].op.has(Traits::WRITES));
            }
            self.unanimous[block] = scope == Scope::FullTile
                && others.is_empty()
                && !has_written[block]
                && graph.loops.innermost(block).is_none()
                && matches!(func[block].exit, Exit::Branch { test, .. }
                    if self.positional[test] && self.of(test) != Shape::UNIFORM);
            self.schedule(func, graph, block, others, &mut waiting);
        }
    }

    /// Sends the lanes of `block` on, while others wait at `others`.
    fn schedule(
        &mut self,
        func: &Function,
        graph: &Graph,
        block: Block,
        others: Waiting,
        waiting: &mut [Waiting],
    ) {
        let Graph { loops, .. } = graph;
        let edges = func[block].exit.edges();
        let together = if self.leaves_together(func, block) { 1 } else { edges.len() };
        for taken in edges.chunks(together) {
            let mut all = others.clone();
            let forward = taken.iter().map(|edge| edge.target);
            let forward = forward.filter(|&target| loops.position(target) > loops.position(block));
            for target in forward.clone() {
                if !insert(&mut all, loops.position(target) as u32) {
                    self.changed |= !std::mem::replace(&mut self.divergent_joins[target], true);
                }
            }
            let Some((&next, later)) = all.split_first() else { continue };
            for target in forward {
                for id in loops.enclosing(block).take_while(|&id| !loops.contains(id, target)) {
                    if loops.contains(id, loops.order()[next as usize]) {
                        self.changed |=
                            insert(&mut self.left_for[id], loops.position(target) as u32);
                    }
                }
            }
            later.iter().for_each(|&other| _ = insert(&mut waiting[next as usize], other));
        }
    }

    fn visit_params(&mut self, func: &Function, graph: &Graph, block: Block) {
        for (position, &param) in func[block].params.iter().enumerate() {
            let args = graph.cfg.preds(block).iter().map(|pred| pred.of(func).args[position]);
            let known = args.filter(|&arg| func[arg].op == Op::Const || self.values[arg].is_some());
            let divergence = self.divergent_joins[block].then_some(Shape::VARYING);
            let shape = known.map(|arg| self.of(arg)).chain(divergence).reduce(Shape::meet);
            self.lower(param, shape.unwrap_or(Shape::VARYING));
        }
    }

    fn lower(&mut self, value: Value, shape: Shape) {
        let old = self.values[value];
        self.values[value] = Some(old.map_or(shape, |old| old.meet(shape)));
        self.changed |= old != self.values[value];
    }

    fn visit(&mut self, func: &Function, inst: Value, scope: Scope) {
        let data = &func[inst];
        let shape = match data.op {
            Op::GlobalId | Op::LocalId if scope == Scope::Group => Shape::VARYING,
            Op::Partial | Op::SetPartial => Shape { stride: None, by_row: true },
            Op::GlobalId | Op::LocalId => {
                Shape { stride: Some(i64::from(data.index() == 0)), by_row: data.index() == 1 }
            }
            _ => Shape {
                stride: self.stride(func, inst).map(|stride| data.ty.scalar.signed(stride as u64)),
                by_row: data.args.iter().any(|&arg| self.of(arg).by_row),
            },
        };
        self.lower(inst, shape);
        if data.ty.is_bool() {
            self.positional[inst] =
                data.args.iter().all(|&arg| self.of(arg).stride.is_some() || self.positional[arg]);
        }
    }

    fn stride(&self, func: &Function, inst: Value) -> Option<i64> {
        let data = &func[inst];
        let stride = |operand: usize| self.of(data.args[operand]).stride;
        let constant = |operand: usize| func.as_int(data.args[operand]);
        let repeatable = data.op.is_pure() || data.op == Op::Load;
        match data.op {
            _ if repeatable && data.args.iter().all(|&arg| self.of(arg).is_flat()) => Some(0),
            Op::Iadd => Some(stride(0)?.wrapping_add(stride(1)?)),
            Op::Isub => Some(stride(0)?.wrapping_sub(stride(1)?)),
            Op::Imul if constant(0).is_some() => Some(stride(1)?.wrapping_mul(constant(0)?)),
            Op::Imul => Some(stride(0)?.wrapping_mul(constant(1)?)),
            Op::Shl => Some(stride(0)? << (constant(1)? as u32 % data.ty.scalar.bits())),
            Op::Trunc => stride(0),
            Op::Select if stride(0) == Some(0) && stride(1) == stride(2) => stride(1),
            _ => None,
        }
    }
}

/// Returns whether `position` is new.
fn insert(set: &mut Waiting, position: u32) -> bool {
    set.binary_search(&position).map_err(|at| set.insert(at, position)).is_err()
}
