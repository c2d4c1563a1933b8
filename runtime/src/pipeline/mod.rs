//! The steps from an input to source text or an open device, in their order. The command, the
//! tests and the benchmarks all go through here.

mod devices;
mod input;

use tc_ir::{Code, Compilation, Diagnostic, GpuLanguage, GpuTarget, Module, Result};

pub use devices::{CpuSettings, DeviceInfo, DeviceName, devices};
pub use input::{Constant, Input, Kernel};

/// Prints linked kernels as one source, for any GPU of `language`.
pub fn emit(
    modules: &[Module],
    language: GpuLanguage,
    compilation: &mut Compilation,
) -> Result<String> {
    let target = GpuTarget::typical(language);
    let plans = modules.iter().map(|module| tc_passes::gpu::lower(module, &target, compilation));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    compilation.timed("print", |c| Ok(tc_dialects::print_all(&plans, &target, &c.options)?.text))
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
