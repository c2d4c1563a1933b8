//! x86-64, with the System V calling convention.
//!
//! How values are held:
//! - An integer, boolean or `f16` is in the low bits of a general register, with garbage above its
//!   width (a byte for a boolean).
//! - A vector's lanes are at least 32 bits wide, with the same garbage. So all vectors of one lane
//!   count line up, and only loads and stores pack or unpack.
//! - A mask is in a mask register on AVX-512, zero above its lanes. On AVX2 it fills a 256-bit
//!   register, each lane being all ones or all zeros.

mod assembler;
mod encode;
#[cfg(test)]
mod encoding_tests;
mod inst;
mod link;
mod operands;
mod pseudos;
mod row;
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

// General registers have their own numbers; masks start at 16, and vectors at 32.
const RAX: Reg = Reg(0);
const RCX: Reg = Reg(1);
const RDX: Reg = Reg(2);
const RBX: Reg = Reg(3);
const RSP: Reg = Reg(4);
const RBP: Reg = Reg(5);
const RSI: Reg = Reg(6);
const RDI: Reg = Reg(7);
const R8: Reg = Reg(8);
const R9: Reg = Reg(9);
const R10: Reg = Reg(10);
const R11: Reg = Reg(11);

const GENERAL_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
const VECTOR_ARGUMENTS: [Reg; 8] = vector_register(0).and_next();

const PRESERVED: RegSet = RegSet::of(&[RBX, Reg(12), Reg(13), Reg(14), Reg(15)]);

const fn mask_register(number: u8) -> Reg {
    Reg(16 + number)
}

const fn vector_register(number: u8) -> Reg {
    Reg(32 + number)
}

/// A register's number within its bank.
fn number(reg: Reg) -> u8 {
    if reg.0 < 32 { reg.0 % 16 } else { reg.0 - 32 }
}

pub static FRAME_CONVENTION: FrameConvention = FrameConvention {
    dwarf_number: |reg| {
        [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(reg.0)).map_or(reg.0.into(), |&it| it)
    },
    stack_pointer: RSP,
    frame_pointer: RBP,
    return_address: 16,
    entry_bytes: 8,
    prologue: [1, 4],
    return_bytes: 1,
};

/// The best level that this processor and its operating system support.
#[cfg(all(target_arch = "x86_64", unix))]
pub fn host_level() -> Option<CpuLevel> {
    macro_rules! has {
        ($($feature:tt),+) => { $(std::arch::is_x86_feature_detected!($feature))&&+ };
    }
    Some(if !has!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt") {
        CpuLevel::Generic
    } else if !has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl") {
        CpuLevel::Avx2
    } else {
        CpuLevel::Avx512
    })
}

/// This is no x86-64 with the System V calling convention, so it runs no level.
#[cfg(not(all(target_arch = "x86_64", unix)))]
pub fn host_level() -> Option<CpuLevel> {
    None
}

/// A row computes narrow integers in 32 bits, with garbage that an intrinsic might not ignore.
pub fn selects(op: Op, ty: Type, level: CpuLevel) -> bool {
    ty.scalar.bits() >= 32 && row::choice(op, ty, level).plain.is_some()
        || crate::pseudo::find(pseudos::PSEUDOS, op, ty).is_some()
}

pub struct X64;

impl Target for X64 {
    type Inst = Inst;

    const LOCALS: Reg = RBX;

    fn registers(level: CpuLevel) -> Registers {
        let general = RegSet(0xFFFF) - RegSet::of(&[RSP, RBP]);
        let vectors = RegSet(((1 << level.vector_registers()) - 1) << vector_register(0).0);
        // `k0` cannot mask an instruction.
        let masks = RegSet(0x7F << mask_register(1).0);
        Registers { banks: [general, vectors, masks], preserved: PRESERVED }
    }

    fn select(selector: Selector, layout: &Layout, insts: &mut Vec<Inst>) -> Result<()> {
        select::select(selector, layout, insts)
    }

    fn assemble(body: &Body, insts: &[Inst], buffer: &mut Buffer) {
        body.write(&mut Assembler::new(body, insts, buffer));
    }

    fn patch(bytes: &mut [u8], distance: i64) {
        encode::patch(bytes, distance);
    }
}
