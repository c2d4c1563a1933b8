//! The compiler driver. It runs clang, javac and rustc, and takes an [`Input`] through the stages
//! to source text, an object file or machine code in memory. It knows of no device.
//!
//! This crate is internal to tc: its interface may change in any release.

pub mod cache;
mod emit;
mod floats;
mod input;
#[cfg(feature = "objects")]
pub mod object;
#[cfg(feature = "programs")]
pub mod program;
pub mod tier;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tc_ir::{Code, Diagnostic, LinkedKernel, Module, Result};

pub use emit::emit;
pub use floats::with_default_floats;
pub use input::{Constant, DeclaredKernel, Input, SourceFlags};
pub use tc_frontend::jvm::Jvm;
pub use tc_llvm_tier::loading_time as llvm_loading_time;
pub use tier::{Tier, abandon_background_work};

/// What our locks guard is usable even after a thread has panicked with one.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a stage of the compiler. A bug in it becomes an error, and the caller's thread lives on.
/// Its floating-point settings do not reach the stage.
pub fn contained<T>(stage: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(|| with_default_floats(stage))).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Diagnostic::new(Code::Internal, message)
            .with_hint("please report this with the kernel"))
    })
}

/// Puts the linked kernels of one input into one module. What they share appears once, and
/// overloads are numbered.
pub fn merge(kernels: Vec<LinkedKernel>) -> Module {
    let mut merged = Module::default();
    let mut names = HashSet::new();
    for module in kernels.into_iter().map(LinkedKernel::into_module) {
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
