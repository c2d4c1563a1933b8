//! What selection decided: a flat list of steps over virtual registers, still in SSA form.
//!
//! Liveness and allocation read only this, so they know nothing of any instruction set.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use tc_ir::{Loc, Symbol, Type};

use crate::buffer::ALIGNMENT;
use crate::layout::Position;
use crate::pseudo::Pseudo;
use crate::registers::{Class, Reg, RegSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Vreg(u32);
entity_impl!(Vreg, "r");

/// How to make a value from nothing, without changing the flags. Such a value has no defining
/// step, and is never spilled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Recipe {
    /// The same bits in every lane.
    Splat {
        bits: u64,
        lane_bytes: u8,
    },
    Iota {
        lane_bytes: u8,
    },
    /// Lanes of 32 bits, each with one of these small numbers.
    Words {
        nibbles: u64,
    },
    /// An address in the frame's locals.
    Local(u32),
    Address(Symbol),
}

/// What an address starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Register,
    Locals,
    /// The arguments on the stack: this function's own, and those of its calls.
    Incoming,
    Outgoing,
}

impl Base {
    pub fn at(self, offset: u32) -> Location {
        Location { base: self, pointer: None, offset: offset as i32 }
    }
}

/// An address without an index.
#[derive(Clone, Copy)]
pub struct Location {
    pub base: Base,
    /// Present for [`Base::Register`].
    pub pointer: Option<Vreg>,
    pub offset: i32,
}

impl Location {
    pub fn behind(pointer: Vreg) -> Location {
        Location { base: Base::Register, pointer: Some(pointer), offset: 0 }
    }

    pub fn plus(self, offset: i32) -> Location {
        Location { offset: self.offset + offset, ..self }
    }
}

pub struct VregData {
    pub class: Class,
    pub recipe: Option<Recipe>,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub vreg: Vreg,
    /// Where [`Action::Pin`] must put it.
    pub pin: Option<Reg>,
    /// Set by liveness: no path from here reads the value again.
    pub is_last: bool,
    /// Set by liveness: the next step in hot code that reads it.
    pub next: u32,
}

impl Use {
    pub fn of(vreg: Vreg, pin: Option<Reg>) -> Use {
        Use { vreg, pin, is_last: false, next: 0 }
    }
}

/// A run of items in one of the listing's vectors.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub start: u32,
    pub end: u32,
}

impl Run {
    pub fn new(start: usize, end: usize) -> Run {
        Run { start: start as u32, end: end as u32 }
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy)]
pub enum Action {
    /// The target's instruction of this number.
    Machine(u32),
    /// With the type of its result.
    Pseudo(&'static Pseudo, Type),
    /// Puts each use in its pinned register, and all else out of those and of `clobbers`.
    Pin { clobbers: RegSet },
    /// The result is already in this register.
    Arrive(Reg),
}

#[derive(Clone, Copy)]
pub struct Step {
    pub action: Action,
    pub result: Option<Vreg>,
    /// If the result overwrites an operand, it is best the first.
    pub uses: Run,
    pub loc: Loc,
}

/// The target's code for a test of the flags. Flipping the lowest bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub fn negated_if(self, negate: bool) -> Condition {
        Condition(self.0 ^ u8::from(negate))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub target: Position,
    /// In [`Listing::uses`].
    pub args: Run,
}

#[derive(Clone, Copy)]
pub enum Exit {
    Jump(Edge),
    /// Takes the first edge if the condition holds after the block's last step.
    Branch(Condition, [Edge; 2]),
    Return,
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Return => &[],
        }
    }
}

pub struct Block {
    pub params: Run,
    pub steps: Run,
    /// Those of its steps and of its edges, in no order.
    pub uses: Run,
    pub exit: Exit,
}

#[derive(Default)]
pub struct Listing {
    pub vregs: PrimaryMap<Vreg, VregData>,
    /// By position.
    pub blocks: Vec<Block>,
    pub params: Vec<Vreg>,
    pub steps: Vec<Step>,
    pub uses: Vec<Use>,
    /// By bank, at least the bytes that any value has in a register.
    pub widest: [u8; 3],
    /// The size of the `alloc`s, after which spill slots begin.
    pub local_bytes: u32,
    /// A call may return a second time, and must then find the spill slots as it left them.
    pub returns_twice: bool,
    pub calls: bool,
    pub outgoing_bytes: u32,
    pub has_dynamic_stack: bool,
    /// Where among the locals the prologue saves the argument registers, for a `va_list`.
    pub saved_arguments: Option<u32>,
}

impl Listing {
    /// Empties it, and keeps the memory of its vectors.
    pub fn clear(&mut self) {
        self.vregs.clear();
        self.blocks.clear();
        self.params.clear();
        self.steps.clear();
        self.uses.clear();
        let Listing { vregs, blocks, params, steps, uses, .. } = std::mem::take(self);
        *self = Listing { vregs, blocks, params, steps, uses, ..Listing::default() };
    }

    /// The distance to the locals from the stack pointer, as the prologue leaves it.
    pub fn locals_start(&self) -> u32 {
        self.outgoing_bytes.next_multiple_of(ALIGNMENT as u32)
    }

    /// How far the prologue lowers the stack pointer, once it has aligned it.
    pub fn frame_bytes(&self, local_bytes: u32) -> u32 {
        self.locals_start() + local_bytes.next_multiple_of(ALIGNMENT as u32)
    }

    pub fn block(&self, position: Position) -> &Block {
        &self.blocks[position as usize]
    }

    pub fn params_of(&self, position: Position) -> &[Vreg] {
        &self.params[self.block(position).params.range()]
    }

    pub fn steps_of(&self, position: Position) -> &[Step] {
        &self.steps[self.block(position).steps.range()]
    }

    pub fn uses_in(&self, run: Run) -> &[Use] {
        &self.uses[run.range()]
    }

    pub fn class(&self, vreg: Vreg) -> Class {
        self.vregs[vreg].class
    }

    pub fn has_recipe(&self, vreg: Vreg) -> bool {
        self.vregs[vreg].recipe.is_some()
    }
}
