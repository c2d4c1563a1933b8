//! What needs LLVM itself: the optimized tier, the fallback for a program that tc cannot translate,
//! and LLVM's text.
//!
//! libLLVM is loaded when it is first needed (`library`), and called through inkwell. A module is
//! built from tc's IR (`build`) or read from a file (`read`, `whole`). LLVM then optimises it
//! (`machine`), and ORC compiles and loads it (`jit`). Each compilation has its own context and its
//! own ORC session, so threads share nothing.
//!
//! This crate is internal to tc: its interface may change in any release.

#[cfg(not(feature = "llvm"))]
mod absent;
#[cfg(feature = "llvm")]
mod build;
#[cfg(feature = "llvm")]
mod child;
#[cfg(feature = "llvm")]
mod errors;
#[cfg(feature = "llvm")]
mod jit;
mod joining;
#[cfg(feature = "llvm")]
mod library;
#[cfg(feature = "llvm")]
mod machine;
#[cfg(feature = "llvm")]
mod optimized;
#[cfg(feature = "llvm")]
mod read;
#[cfg(feature = "llvm")]
mod whole;

use std::path::PathBuf;

#[cfg(not(feature = "llvm"))]
pub use absent::*;
pub use joining::can_join_baseline;
#[cfg(feature = "llvm")]
pub use {
    jit::{Loaded, stop_freeing_code},
    library::{load, loading_time},
    optimized::compile,
    read::verified_bitcode,
    whole::compile_whole,
};

/// Whether this build of tc can use LLVM, if there is one.
pub const IS_AVAILABLE: bool =
    cfg!(all(feature = "llvm", any(target_arch = "x86_64", target_arch = "aarch64")));

/// The loaded library.
#[derive(Debug)]
pub struct Llvm {
    pub path: PathBuf,
    pub major: u32,
}

/// Why the code wants to know where a name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// It takes the address of a function or global of the module. Given none, it makes its own.
    Address,
    /// It calls a function of the module. Given no address, it compiles and may inline that too.
    Callee,
    /// The module declares the name.
    External,
    /// A math or support function, which nothing declares.
    Library,
}

pub type Locate<'a> = &'a (dyn Fn(&str, Wanted) -> Option<usize> + Sync);

/// A loaded program. Its addresses are those of the entry point, the constructors and the
/// destructors.
pub struct Whole {
    pub code: Loaded,
    pub constructors: usize,
    pub has_status: bool,
}
