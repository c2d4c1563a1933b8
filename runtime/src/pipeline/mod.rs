//! The steps from an input to source text or an open device, in their order. The command, the
//! tests and the benchmarks all go through here.

mod constants;
mod devices;
mod files;
mod input;
mod java;
mod source;

use std::collections::HashSet;

use tc_ir::{Compilation, GpuLanguage, GpuTarget, Module, Result, Traced};

pub use constants::Constant;
pub use devices::{CpuSettings, DRIVERS, DeviceName, devices, devices_beside};
pub use input::{Input, Kernel};
pub use source::SourceFlags;
pub use tc_frontend::llvm::loading_time as llvm_loading_time;

/// Prints linked kernels as one source, for any GPU of `language`.
pub fn emit(
    modules: &[Module],
    language: GpuLanguage,
    compilation: &mut Compilation,
) -> Result<Traced> {
    let target = GpuTarget::typical(language);
    let plans = modules.iter().map(|module| tc_passes::gpu::lower(module, &target, compilation));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    let source =
        compilation.timed("print", |c| tc_dialects::print_all(&plans, &target, &c.options))?;
    Ok(Traced { text: source.text, places: source.places })
}

/// Puts the linked kernels of one input into one module. What they share appears once, and
/// overloads are numbered.
pub fn merge(modules: Vec<Module>) -> Module {
    let mut merged = Module::default();
    let mut names = HashSet::new();
    for module in modules {
        for mut func in module.functions {
            let stem = func.name.clone();
            let mut copies = 1;
            while func.signature.is_some() && names.contains(&func.name) {
                copies += 1;
                func.name = format!("{stem}_{copies}");
            }
            merged.functions.extend(names.insert(func.name.clone()).then_some(func));
        }
        let globals = module.globals.into_iter();
        merged.globals.extend(globals.filter(|global| names.insert(global.name.clone())));
    }
    merged
}
