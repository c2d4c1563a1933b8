//! AArch64 with NEON, for the standard calling convention and for Apple's.
//!
//! How values are held:
//! - An integer, boolean or `f16` is in the low bits of a general register, with garbage above its
//!   width (one bit for a boolean).
//! - A vector has two or four lanes, each at least 32 bits wide, with the same garbage. Two narrow
//!   lanes fill half a register, and instructions work on the other half too.
//! - A mask fills its register, each lane being all ones or all zeros.

mod assembler;
mod encode;
#[cfg(test)]
mod encoding_tests;
mod frame;
mod immediate;
mod inst;
mod link;
mod pseudos;
mod select;
mod table;

use tc_ir::{CpuLevel, Op, Result, Type};

use crate::buffer::Buffer;
use crate::function::{Body, Target};
use crate::layout::Layout;
use crate::registers::{Reg, RegSet, Registers};
use crate::select::Selector;
use crate::unwind::FrameConvention;
use assembler::Assembler;
use inst::Inst;
pub use link::LINKER;

// General registers have their own numbers, and vectors start at 32.
const FRAME_POINTER: Reg = Reg(29);
/// In most places this number stands for zero instead.
const STACK_POINTER: Reg = Reg(31);

/// Never allocated, so that any short sequence may use them. Linkers take the first two as well.
const SCRATCH: [Reg; 2] = [Reg(16), Reg(17)];
const VECTOR_SCRATCH: [Reg; 2] = [vector_register(30), vector_register(31)];

const GENERAL_ARGUMENTS: [Reg; 8] = Reg(0).and_next();
const VECTOR_ARGUMENTS: [Reg; 8] = vector_register(0).and_next();

const PRESERVED: RegSet = RegSet::of(&Reg(19).and_next::<10>());
/// Only their low halves survive a call, so a function saves them but does not rely on them.
const HALF_PRESERVED: RegSet = RegSet::of(&vector_register(8).and_next::<8>());

/// The reach of a conditional branch, and of a load from the pool.
const NEAR_BYTES: usize = 1 << 20;

const fn vector_register(number: u8) -> Reg {
    Reg(32 + number)
}

fn is_vector_register(reg: Reg) -> bool {
    reg >= vector_register(0)
}

pub static FRAME_CONVENTION: FrameConvention = FrameConvention {
    dwarf_number: |reg| u16::from(reg.0) + if is_vector_register(reg) { 32 } else { 0 },
    stack_pointer: STACK_POINTER,
    frame_pointer: FRAME_POINTER,
    return_address: 30,
    entry_bytes: 0,
    prologue: [4, 8],
    return_bytes: 4,
};

pub fn selects(op: Op, ty: Type) -> bool {
    matches!(op, Op::Variadic | Op::ResultPointer | Op::ResultParam)
        || ty.scalar.bits() >= 32 && table::choice(op, ty).plain.is_some()
        || crate::pseudo::find(pseudos::PSEUDOS, op, ty).is_some()
}

pub struct A64;

impl Target for A64 {
    type Inst = Inst;

    const LOCALS: Reg = Reg(19);

    /// `x18` is the platform's.
    fn registers(_: CpuLevel) -> Registers {
        let general = RegSet::of(&Reg(0).and_next::<16>()) | PRESERVED;
        let vectors = RegSet::of(&vector_register(0).and_next::<30>());
        Registers {
            banks: [general, vectors, RegSet::EMPTY],
            preserved: PRESERVED | HALF_PRESERVED,
        }
    }

    fn select(selector: Selector, layout: &Layout, insts: &mut Vec<Inst>) -> Result<()> {
        select::select(selector, layout, insts)
    }

    /// The rare function that outgrows the short branches is written again without them.
    fn assemble(body: &Body, insts: &[Inst], buffer: &mut Buffer) {
        body.write(&mut Assembler { buffer, body, insts, is_far: false });
        if buffer.size() >= NEAR_BYTES {
            buffer.clear();
            body.write(&mut Assembler { buffer, body, insts, is_far: true });
        }
    }

    fn patch(bytes: &mut [u8], distance: i64) {
        encode::set_distance(bytes, distance).expect("a function is within a branch's reach");
    }
}
