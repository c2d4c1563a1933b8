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
pub mod link;
mod operands;
mod row;
mod select;
mod table;

use std::cell::Cell;

use tc_ir::{CpuLevel, Function, Result};

use crate::MachineCode;
use crate::alloc::Allocator;
use crate::buffer::Buffer;
use crate::layout::Layout;
use crate::listing::Listing;
use crate::liveness::Liveness;
use crate::registers::{Bank, Reg, RegSet, Registers};
use assembler::Assembler;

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
const VECTOR_ARGUMENTS: u8 = 8;

/// Points to the locals of a function whose stack pointer moves as it runs.
const LOCALS: Reg = RBX;

const PRESERVED: RegSet = RegSet::of(&[RBX, Reg(12), Reg(13), Reg(14), Reg(15)]);

fn mask_register(number: u8) -> Reg {
    Reg(16 + number)
}

fn vector_register(number: u8) -> Reg {
    Reg(32 + number)
}

/// A register's number within its bank.
fn number(reg: Reg) -> u8 {
    if reg.0 < 32 { reg.0 % 16 } else { reg.0 - 32 }
}

pub fn registers(level: CpuLevel) -> Registers {
    let general = RegSet(0xFFFF) - RegSet::of(&[RSP, RBP]);
    let vectors = RegSet(((1 << level.vector_registers()) - 1) << vector_register(0).0);
    // `k0` cannot mask an instruction.
    let masks = RegSet(0x7F << mask_register(1).0);
    Registers { banks: [general, vectors, masks], preserved: PRESERVED }
}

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

/// The largest vectors of a compilation, empty. Each thread keeps them for its next function.
#[derive(Default)]
struct Scratch {
    listing: Listing,
    insts: Vec<inst::Inst>,
    buffer: Buffer,
}

thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());

pub fn compile(
    func: &Function,
    level: CpuLevel,
    mut registers: Registers,
    code: &mut MachineCode,
) -> Result<()> {
    let layout = Layout::new(func);
    let Scratch { listing, insts, buffer } = SCRATCH.take();
    let (mut listing, mut selection) = select::select(func, &layout, level, listing, insts)?;
    if selection.has_dynamic_stack {
        registers.banks[Bank::General as usize].remove(LOCALS);
    }
    let liveness = Liveness::new(&mut listing, &layout);
    let mut allocator = Allocator::new(&listing, &layout, &liveness, registers);
    let mut assembler = Assembler::new(&listing, &selection, level, buffer);
    crate::emit::emit_body(&listing, &layout, &mut allocator, &mut assembler);
    assembler.frame(allocator.local_bytes(), allocator.saved());
    assembler.buffer.finish(func, code, encode::patch);
    let buffer = assembler.buffer.recycled();
    selection.insts.clear();
    SCRATCH.set(Scratch { listing: listing.recycled(), insts: selection.insts, buffer });
    Ok(())
}
