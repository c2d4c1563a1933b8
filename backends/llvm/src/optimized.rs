//! The optimized tier: from tc's IR to loaded code.

use tc_ir::{Compilation, CpuLevel, Module, Result};

use crate::build::{self, Built, Request};
use crate::jit::{self, Loaded, Target};
use crate::machine::Machine;
use crate::{Locate, Wanted};

/// Compiles the functions `roots` of `module`, which need not be legalised, and what they need.
/// The result has their addresses, in that order.
pub fn compile(
    module: &Module,
    roots: &[&str],
    level: CpuLevel,
    locate: Locate,
    compilation: &mut Compilation,
) -> Result<Loaded> {
    let llvm = compilation.timed("load LLVM", |_| crate::load())?;
    let (machine, context) = (Machine::new(llvm, level)?, llvm.context());
    let module = &*module.with_floats_widened();
    let module = &*module.with_meanings(build::has_own_form);
    let (major, is_checked) = (llvm.major, compilation.options.checked);
    let request = Request { module, roots, level, major, is_checked, locate };
    let Built { module, roots, imports } =
        compilation.timed("to LLVM", |_| build::module(&context, &machine, request))?;
    compilation.timed("LLVM passes", |_| machine.optimize(&module, "default<O3>"))?;
    let find = |name: &str| imports.get(name).copied().or_else(|| locate(name, Wanted::Library));
    compilation.timed("LLVM code", |_| jit::load(module, Target::Own(machine), &roots, &find))
}
