mod host;
mod random;

use tc_ir::{Compilation, GpuLanguage, GpuTarget, LaunchPlan, Module, Options};

/// A target that takes strict floats, as the host does in Metal's place.
fn lenient(language: GpuLanguage) -> GpuTarget {
    GpuTarget { has_exact_floats: true, ..GpuTarget::typical(language) }
}

fn lower(module: &Module, language: GpuLanguage, options: &Options) -> LaunchPlan {
    let mut compilation = Compilation::new(options.clone());
    tc_passes::gpu::lower(module, &lenient(language), &mut compilation).unwrap()
}
