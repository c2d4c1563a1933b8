//! The machine-code back end of tc.
//!
//! A legalised function is analysed (`layout`, `select`, `liveness`), and then one pass (`emit`)
//! allocates registers (`alloc`) and writes the bytes. All of that is independent of the target;
//! `x64` supplies the instructions.
//!
//! This crate is internal to tc: its interface may change in any release.

mod alloc;
mod buffer;
mod code;
mod elf;
mod emit;
mod executable;
mod layout;
mod library;
mod listing;
mod liveness;
mod registers;
mod select;
mod x64;

use tc_ir::{CpuLevel, Module, Result};

pub use code::{MachineCode, check_data_limits};
pub use executable::Executable;
pub use library::{library_symbol, process_symbol};
pub use x64::host_level;

/// Compiles a module whose functions were legalised for `level`.
pub fn compile(module: &Module, level: CpuLevel) -> Result<MachineCode> {
    compile_with(module, level, x64::registers(level))
}

/// Like [`compile`], with only `count` registers in each bank, so that tests can make small
/// programs spill. A count below five, which some instructions need, is taken as five.
pub fn compile_with_few_registers(
    module: &Module,
    level: CpuLevel,
    count: usize,
) -> Result<MachineCode> {
    compile_with(module, level, x64::registers(level).limited(count.max(5)))
}

fn compile_with(
    module: &Module,
    level: CpuLevel,
    registers: registers::Registers,
) -> Result<MachineCode> {
    let mut code = MachineCode::default();
    for func in &module.functions {
        x64::compile(func, level, registers, &mut code)?;
    }
    code.add_data(module)?;
    Ok(code)
}
