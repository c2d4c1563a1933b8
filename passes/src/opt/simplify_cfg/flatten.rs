//! Replaces branches around a little pure work with `select`, `and` and `or`.
//!
//! Later blocks go first, so nested conditions collapse from the inside out until the work no
//! longer counts as little.

use cranelift_entity::SecondaryMap;
use tc_ir::analysis::Cfg;
use tc_ir::{Args, Block, Builder, Edge, Exit, Function, Op, Scalar, Traits, Value};

use super::absorb_successor;
use crate::opt::flow::{has_parallel_marker, speculate};

/// The most instructions in one arm of a branch that becomes selections.
const MAX_ARM: usize = 4;
const MAX_SELECTS: usize = 3;
/// The most instructions in the tail of an `&&` or `||` chain: enough to test three indices at
/// both ends.
const MAX_TEST: usize = 12;

pub fn flatten_branches(func: &mut Function, cfg: &Cfg) -> bool {
    let mut entries = SecondaryMap::with_capacity(func.blocks.len());
    cfg.order().iter().for_each(|&block| entries[block] = cfg.preds(block).len());
    let mut flattener = Flattener { func, entries };
    let mut changed = false;
    for &block in cfg.order().iter().rev() {
        while flattener.make_selects(block).or_else(|| flattener.join_tests(block)).is_some() {
            changed = true;
        }
    }
    if changed {
        func.resolve_aliases();
    }
    changed
}

struct Flattener<'f> {
    func: &'f mut Function,
    /// The number of edges into each block.
    entries: SecondaryMap<Block, usize>,
}

impl Flattener<'_> {
    /// A diamond or triangle: both sides of the branch come to one block.
    fn make_selects(&mut self, block: Block) -> Option<()> {
        let (test, edges) = self.scalar_branch(block)?;
        let arms = edges.each_ref().map(|edge| {
            let Exit::Jump(onward) = &self.func[edge.target].exit else { return None };
            self.is_cheap(edge, MAX_ARM).then_some((edge.target, onward))
        });
        let [yes, no] = [0, 1].map(|side| arms[side].map_or(&edges[side], |(_, onward)| onward));
        let mut differing = yes.args.iter().zip(&no.args).filter(|(yes, no)| yes != no);
        if yes.target != no.target
            || differing.clone().count() > MAX_SELECTS
            || !differing.all(|(&value, _)| is_plain_scalar(self.func, value))
        {
            return None;
        }
        let (yes, no, arms) = (yes.clone(), no.clone(), arms.map(|arm| Some(arm?.0)));
        arms.into_iter().flatten().for_each(|arm| self.hoist(arm, block));
        let mut builder = self.builder(block);
        let pairs = yes.args.into_iter().zip(no.args);
        let args: Args = pairs
            .map(|(a, b)| if a == b { a } else { builder.op(Op::Select, &[test, a, b]) })
            .collect();
        builder.jump(yes.target, &args);
        self.entries[yes.target] -= 1;
        // Longer blocks wait for the next merge, or a row of branches would take quadratic time.
        if self.entries[yes.target] == 1 && self.func[yes.target].insts.len() <= MAX_TEST {
            absorb_successor(self.func, block);
        }
        Some(())
    }

    /// One side of the branch tests again, and may then go where the other side goes.
    fn join_tests(&mut self, block: Block) -> Option<()> {
        let (first, outer) = self.scalar_branch(block)?;
        let (side, inner_side) = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find(|&(a, b)| {
            self.scalar_branch(outer[a].target)
                .is_some_and(|(_, inner)| inner[1 - b] == outer[1 - a])
                && self.is_cheap(&outer[a], MAX_TEST)
        })?;
        if has_parallel_marker(self.func, block) {
            return None;
        }
        let (middle, shared) = (outer[side].target, outer[1 - side].target);
        let (second, inner) = self.scalar_branch(middle)?;
        let [yes, no] = inner.clone();
        self.hoist(middle, block);
        self.entries[shared] -= 1;
        let mut builder = self.builder(block);
        let first = if side == inner_side { first } else { builder.not(first) };
        let test = builder.op(if inner_side == 0 { Op::And } else { Op::Or }, &[first, second]);
        builder.branch(test, yes, no);
        Some(())
    }

    /// A branch on the lanes of a mask is there to skip work, so it stays.
    fn scalar_branch(&self, block: Block) -> Option<(Value, &[Edge; 2])> {
        let Exit::Branch { test, edges } = &self.func[block].exit else { return None };
        let reads_mask = |&value: &Value| matches!(self.func[value].op, Op::AnyLane | Op::MaskBits);
        (!reads_mask(test) && !self.func[*test].args.iter().any(reads_mask))
            .then_some((*test, edges))
    }

    /// Whether `edge` alone leads to a block that might as well always run.
    fn is_cheap(&self, edge: &Edge, most: usize) -> bool {
        use Op::*;
        let block = &self.func[edge.target];
        let is_quick = |&inst: &Value| match self.func[inst].op {
            Sdiv | Srem | Udiv | Urem | Fdiv | Frem | Sqrt | Rsqrt | AnyLane | MaskBits => false,
            op => op.is_pure() && !op.has(Traits::APPROXIMATE) && !self.func.ty(inst).is_vector(),
        };
        self.entries[edge.target] == 1
            && edge.args.is_empty()
            && !block.cold
            && block.insts.len() <= most
            && block.insts.iter().all(is_quick)
    }

    fn hoist(&mut self, from: Block, to: Block) {
        self.func[from].exit = Exit::Unreachable;
        for inst in std::mem::take(&mut self.func[from].insts) {
            speculate(self.func, inst);
            self.func[to].insts.push(inst);
        }
    }

    fn builder(&mut self, block: Block) -> Builder<'_> {
        Builder { loc: self.func[block].exit_loc, func: self.func, block }
    }
}

/// A vector would need a mask, and a choice of pointers hides which array is meant.
fn is_plain_scalar(func: &Function, value: Value) -> bool {
    let ty = func.ty(value);
    !ty.is_vector() && !matches!(ty.scalar, Scalar::Ptr(_) | Scalar::Ref)
}
