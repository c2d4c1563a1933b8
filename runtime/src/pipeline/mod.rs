//! The steps from an input to source text or an open device, in their order. The command, the
//! tests and the benchmarks all go through here.

mod devices;
mod input;

use tc_ir::{Code, Compilation, Diagnostic, GpuLanguage, Module, Result};

pub use devices::{CpuSettings, DeviceInfo, DeviceName, devices};
pub use input::{Constant, Input, Kernel};

/// Prints linked kernels as one source, for any GPU of `language`.
pub fn emit(_: &[Module], _: GpuLanguage, _: &mut Compilation) -> Result<String> {
    Err(not_written("printing GPU source"))
}

/// Puts the kernels of one input into one module.
pub fn merge(modules: Vec<Module>) -> Module {
    let mut merged = Module::default();
    for module in modules {
        merged.functions.extend(module.functions);
        for global in module.globals {
            if merged.global(&global.name).is_none() {
                merged.globals.push(global);
            }
        }
    }
    merged
}

fn not_written(stage: &str) -> Diagnostic {
    Diagnostic::new(Code::Internal, format!("{stage} is not written yet"))
}
