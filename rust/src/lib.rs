//! Kernels written in Rust, from source text to linked IR.
//!
//! [`source`] cuts the kernels, and all that they reach, out of the user's crate. [`rustc`] compiles
//! that with [`gpu`] to bitcode, which the LLVM frontend translates.
//!
//! This crate is internal to tc: its interface may change in any release.

pub mod gpu;
mod kernel;
mod launcher;
mod rustc;
mod source;

use std::path::{Path, PathBuf};

use tc_frontend::llvm::{LlvmModule, in_rust_terms};
use tc_ir::{Code, Compilation, Diagnostic, Frame, Library, LinkedKernel, Result};
use tc_passes::Flattener;

use kernel::KernelFn;
pub use rustc::Rustc;
use source::{Crate, ItemId};

/// syn recurses once for each level of an expression.
const STACK_BYTES: usize = 256 << 20;

/// Where `#[tc::kernel]` stands.
pub struct Site {
    /// The root of the crate, and the file with the attribute, where they are known.
    pub root: Option<PathBuf>,
    pub file: Option<PathBuf>,
    pub line: usize,
    /// The function, for when the file does not have it: a macro may have written it.
    pub text: String,
}

/// The linked kernels of the crate whose root is `path`: none, if it is no Rust that syn can read.
pub fn compile_crate(path: &Path, rustc: &Rustc) -> Result<Vec<LinkedKernel>> {
    on_own_thread(|| {
        let source = Crate::load(path, None);
        compile(&source, &source.kernels(), rustc)
    })
}

/// The source of the type that launches the kernel at `site`. Without `rustc` it holds no IR, which
/// is enough for an editor.
pub fn expand(site: &Site, rustc: Option<&Rustc>) -> Result<String> {
    on_own_thread(|| {
        let (source, id) = Crate::around(site)?;
        let ir = rustc.map(|rustc| compile(&source, &[id], rustc)).transpose()?;
        if ir.as_ref().is_some_and(Vec::is_empty) {
            let error = Diagnostic::new(
                Code::BadRustKernel,
                "a `cfg` leaves the kernel out of the device's build",
            );
            return Err(error.with_hint("that build has your features, but no `debug_assertions`"));
        }
        let ir = ir.iter().flatten().map(LinkedKernel::to_string).collect::<String>();
        Ok(launcher::source(&KernelFn::of(&source, id)?, &ir))
    })
}

/// On a new thread syn uses its own lexer, which knows lines, even inside a procedural macro. What
/// it remembers of the files also goes with the thread.
fn on_own_thread<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Diagnostic::new(Code::CompilerMissing, format!("cannot start a thread: {error}"))
        })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn compile(source: &Crate, ids: &[ItemId], rustc: &Rustc) -> Result<Vec<LinkedKernel>> {
    let kernels = ids.iter().map(|&id| KernelFn::of(source, id)).collect::<Result<Vec<_>>>()?;
    if kernels.is_empty() {
        return Ok(Vec::new());
    }
    let bitcode = rustc.compile(source, &kernels)?;
    let module = LlvmModule::parse(bitcode, "rustc's bitcode")?;
    let mut library = Flattener::new(module.rust_kernels()?);
    let entries =
        kernels.iter().filter_map(|it| Some((it, library.library.entry(&it.entry_name())?)));
    let entries = Vec::from_iter(entries);
    let mut link = |kernel: &KernelFn, entry: String| {
        let names: Vec<_> = kernel.params.iter().map(|param| param.plain_name()).collect();
        let flattened = library.body(&entry)?;
        let raw = library.library.kernel(flattened, &kernel.name(), &names)?;
        tc_passes::link_raw(raw, &mut library, &mut Compilation::default())
    };
    entries.into_iter().map(|(kernel, entry)| link(kernel, entry).map_err(in_rust_terms)).collect()
}

fn frame(file: &Path, line: usize) -> Frame {
    let (file, line) = (file.display().to_string(), u32::try_from(line).ok());
    Frame { file, method: String::new(), line, bytecode_index: None }
}
