//! Selected instructions, before they have registers.

use tc_ir::Symbol;

use super::encode::Form;
use crate::listing::{Base, Condition};
use crate::registers::Reg;

pub const BELOW: Condition = Condition(0x2);
pub const ABOVE_OR_EQUAL: Condition = Condition(0x3);
pub const EQUAL: Condition = Condition(0x4);
pub const NOT_EQUAL: Condition = Condition(0x5);
pub const BELOW_OR_EQUAL: Condition = Condition(0x6);
pub const ABOVE: Condition = Condition(0x7);
pub const LESS: Condition = Condition(0xC);
pub const GREATER_OR_EQUAL: Condition = Condition(0xD);
pub const LESS_OR_EQUAL: Condition = Condition(0xE);
pub const GREATER: Condition = Condition(0xF);

/// A memory operand, without its registers.
#[derive(Clone, Copy)]
pub struct Addressing {
    pub base: Base,
    /// Present if there is an index.
    pub scale: Option<u8>,
    pub displacement: i32,
    pub broadcast: bool,
}

/// What becomes of the lanes that are off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masking {
    Zero,
    /// They keep those of an extra source, which the result overwrites.
    Merge,
    /// The instruction's own meaning, as with a store, a blend or a comparison.
    Inherent,
}

/// An instruction from the table. Its step's uses are, in this order: the source to merge with,
/// the sources that are not memory, the mask, the base and the index.
#[derive(Clone, Copy)]
pub struct Operation {
    pub form: Form,
    pub source_count: u8,
    /// With the number of the source that it is.
    pub memory: Option<(u8, Addressing)>,
    pub masking: Option<Masking>,
}

/// A call whose arguments are in place.
#[derive(Clone, Copy)]
pub struct CallSite {
    /// Without one, the address is in `r11`.
    pub callee: Option<Symbol>,
    /// A variadic callee wants the number of vector arguments, and no other minds it.
    pub vectors: u8,
    pub passes_wide_vector: bool,
}

#[derive(Clone, Copy)]
pub enum Inst {
    Operation(Operation),
    /// Works on the registers that the step before pinned; this one is each of its operands.
    Pinned(Form, Reg),
    /// `lock cmpxchg [rcx], rdx`, or `edx`, on the registers that the step before pinned.
    CompareExchange {
        is_wide: bool,
    },
    /// `lock xadd [rcx], eax`, likewise.
    ExchangeAdd,
    /// `mfence`.
    Fence,
    Call(CallSite),
    /// `rep movsb`.
    CopyBytes,
    /// Allocates `rax` bytes, and leaves their address there.
    GrowStack,
    /// Frees what lies below the address in `rax`.
    ShrinkStack,
    Trap,
}
