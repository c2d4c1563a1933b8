//! The crate's interface in a build without the feature `llvm`.

use std::time::Duration;

use tc_ir::{Code, Compilation, CpuLevel, Diagnostic, Module, Result};

use crate::{Llvm, Locate, Whole};

/// There is never any such code.
pub enum Loaded {}

impl Loaded {
    pub fn addresses(&self) -> &[usize] {
        match *self {}
    }
}

fn refuse<T>() -> Result<T> {
    let error = Diagnostic::new(Code::LlvmMissing, "this needs LLVM, and tc was built without it");
    Err(error.with_hint("build it with the cargo feature `llvm`"))
}

pub fn load() -> Result<&'static Llvm> {
    refuse()
}

pub fn compile(
    _: &Module,
    _: &[&str],
    _: CpuLevel,
    _: Locate,
    _: &mut Compilation,
) -> Result<Loaded> {
    refuse()
}

pub fn compile_whole(_: &[u8], _: &str, _: &str, _: Locate, _: &mut Compilation) -> Result<Whole> {
    refuse()
}

pub fn verified_bitcode(_: &[u8], _: &str) -> Result<Vec<u8>> {
    refuse()
}

pub fn loading_time() -> Duration {
    Duration::ZERO
}

pub fn stop_freeing_code() {}
