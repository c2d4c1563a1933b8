//! The machine-code back end of tc.
//!
//! A legalised function is analysed (`layout`, `select`, `liveness`), and then one pass (`emit`)
//! allocates registers (`alloc`) and writes the bytes. All of that is independent of the target;
//! `x64` and `a64` supply the instructions.
//!
//! This crate is internal to tc: its interface may change in any release.

mod a64;
mod alloc;
#[cfg(feature = "assembly")]
mod assembly;
mod buffer;
mod calls;
mod code;
mod emit;
mod executable;
mod function;
mod layout;
mod library;
mod listing;
mod liveness;
mod object;
mod pages;
mod pseudo;
mod registers;
mod sections;
mod select;
mod symbols;
mod unwind;
mod x64;

use tc_ir::{CpuLevel, Module, Op, Platform, Processor, Result, Type};

pub use buffer::FunctionCode;
pub use code::{MachineCode, check_data_limits};
pub use executable::Executable;
pub use function::Settings;
pub use library::{library_symbol, process_symbol};
pub use pages::see_new_code;

/// The best level that this processor runs, if there is a back end for it.
pub fn host_level() -> Option<CpuLevel> {
    if cfg!(all(target_arch = "aarch64", unix)) { Some(CpuLevel::Neon) } else { x64::host_level() }
}

/// Whether an intrinsic has code of its own, so that the legaliser need not use its meaning.
pub fn selects(op: Op, ty: Type, level: CpuLevel) -> bool {
    match level.processor() {
        Processor::X86_64 => x64::selects(op, ty, level),
        Processor::Aarch64 => a64::selects(op, ty),
    }
}

/// Compiles a module whose functions were legalised for `level`, for this operating system.
pub fn compile(module: &Module, level: CpuLevel) -> Result<MachineCode> {
    compile_with_few_registers(module, level, usize::MAX)
}

/// Like [`compile`], with only `count` registers in each bank, so that tests can make small
/// programs spill. A count below five, which some instructions need, is taken as five.
pub fn compile_with_few_registers(
    module: &Module,
    level: CpuLevel,
    count: usize,
) -> Result<MachineCode> {
    let platform = Platform { processor: level.processor(), ..Platform::HOST };
    let mut code = MachineCode::for_module(module, platform)?;
    code.register_limit = (count < usize::MAX).then_some(count.max(5));
    module.functions.iter().try_for_each(|func| code.add_function(func, level))?;
    code.add_data(module)?;
    Ok(code)
}
