//! The structured form of a function. It refers to blocks and edges, and holds no instruction.

use cranelift_entity::{PrimaryMap, entity_impl};
use tc_ir::Block;
use tc_ir::analysis::Pred;

#[derive(Debug)]
pub struct Tree {
    /// Falling off its end returns.
    pub body: Body,
    pub controls: PrimaryMap<Control, Role>,
}

/// A variable that steers control, which the structurizer added. It is set before it is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Control(u32);
entity_impl!(Control, "control");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A number: which entry of an irreducible loop comes next.
    Selector,
    /// A flag: control is on its way to the next iteration of an outer loop.
    Repeat,
    /// A flag: control is on its way to later code, and skips what lies between.
    Skip,
    /// A flag: control is on its way to the code that the flag guards.
    Reach,
}

pub type Body = Vec<Statement>;

/// A statement as in C. The block in a jump is the one whose exit it stands for.
#[derive(Debug)]
pub enum Statement {
    /// The block's instructions.
    Code(Block),
    /// Assigns the edge's arguments to its target's parameters, all at once.
    Copies(Pred),
    /// A flag takes 0 or 1.
    Set(Control, u32),
    /// `if`, any number of `else if`, and `else`.
    If {
        clauses: Vec<Clause>,
        otherwise: Body,
    },
    /// `for (; test; step) body`. The step holds only code and copies.
    Loop {
        header: Block,
        test: Option<Condition>,
        body: Body,
        step: Body,
    },
    /// On the value in the block's exit. No case falls through into the next.
    Switch {
        block: Block,
        cases: Vec<Case>,
        default: Body,
    },
    /// Leaves the innermost loop or switch.
    Break(Block),
    Continue(Block),
    Return(Block),
}

#[derive(Debug)]
pub struct Clause {
    pub condition: Condition,
    pub body: Body,
}

#[derive(Debug)]
pub struct Case {
    pub labels: Vec<i64>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Condition {
    /// Whether the test of the block's branch gives `expected`.
    Test { block: Block, expected: bool },
    /// Whether comparing the variable with `value` gives `equal`.
    Control { control: Control, value: u32, equal: bool },
    /// `&&`: from left to right, and no further than needed.
    All(Vec<Condition>),
    /// `||`, likewise.
    Any(Vec<Condition>),
}

impl Condition {
    pub(crate) fn flag(control: Control, set: bool) -> Condition {
        Condition::Control { control, value: 1, equal: set }
    }

    pub fn negated(self) -> Condition {
        let each = |parts: Vec<Condition>| parts.into_iter().map(Condition::negated).collect();
        match self {
            Condition::Test { block, expected } => Condition::Test { block, expected: !expected },
            Condition::Control { control, value, equal } => {
                Condition::Control { control, value, equal: !equal }
            }
            Condition::All(parts) => Condition::Any(each(parts)),
            Condition::Any(parts) => Condition::All(each(parts)),
        }
    }

    /// The condition under which a branch on `self` takes edge number `edge`.
    pub(crate) fn for_edge(self, edge: usize) -> Condition {
        if edge == 0 { self } else { self.negated() }
    }

    pub(crate) fn and(self, second: Condition) -> Condition {
        let parts = |condition| match condition {
            Condition::All(parts) => parts,
            other => vec![other],
        };
        let mut all = parts(self);
        all.extend(parts(second));
        Condition::All(all)
    }

    /// How many simple tests it is made of.
    pub(crate) fn tests(&self) -> usize {
        match self {
            Condition::All(parts) | Condition::Any(parts) => parts.iter().map(Self::tests).sum(),
            _ => 1,
        }
    }

    /// The block whose test comes first, if that is a block's.
    pub fn first_block(&self) -> Option<Block> {
        match self {
            Condition::Test { block, .. } => Some(*block),
            Condition::Control { .. } => None,
            Condition::All(parts) | Condition::Any(parts) => parts.first()?.first_block(),
        }
    }
}
