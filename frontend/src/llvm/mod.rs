//! LLVM IR, as clang and rustc emit it at any level of optimisation.

mod builtins;
mod headers;
mod kernel;
mod listing;
mod program;
mod rust;
mod translate;

pub use headers::{CUDA_PRELUDE, HEADERS_DIGEST, headers};
pub use kernel::Kernels;
pub use program::{Externals, FunctionSource, Program, ProgramTranslator};
pub use rust::{RustKernels, in_rust_terms};
pub use tc_bitcode::is_bitcode;
use tc_ir::{Module, Platform, Result, Traced};
pub use translate::RUST_ENTRY_PREFIX;

/// A `.bc` file.
pub struct LlvmModule {
    ir: Box<tc_bitcode::Module>,
}

impl LlvmModule {
    /// Reads bitcode, which messages call `name`. A function's body is read when it is needed.
    pub fn parse(bytes: Vec<u8>, name: &str) -> Result<Self> {
        Ok(LlvmModule { ir: tc_bitcode::Module::parse(bytes, name)?.into() })
    }

    /// The file as it was read.
    pub fn bytes(&self) -> &[u8] {
        self.ir.bytes()
    }

    pub fn ir(&self) -> &tc_bitcode::Module {
        &self.ir
    }

    /// Whether it defines a function or variable of this name for other objects.
    pub fn exports(&self, name: &str) -> bool {
        let global = self.ir.function(name).or_else(|| self.ir.variable(name));
        global
            .is_some_and(|it| !it.is_declaration() && it.linkage() != tc_bitcode::Linkage::Internal)
    }

    pub fn has_kernels(&self) -> bool {
        kernel::kernels(&self.ir).next().is_some()
    }

    pub fn kernels(&self) -> Result<Kernels<'_>> {
        Kernels::new(&self.ir)
    }

    /// For what rustc has compiled against `tc::gpu`.
    pub fn rust_kernels(&self) -> Result<RustKernels<'_>> {
        RustKernels::new(&self.ir)
    }

    /// The functions that have one of the instructions that [tracing](Kernels::trace) numbered so.
    pub fn listing(&self, numbers: impl Iterator<Item = u32>) -> Traced {
        listing::list(&self.ir, &numbers.collect())
    }

    /// Translates everything, for the platform's C calling convention. What tc's IR cannot express
    /// is refused with [`Code::UnsupportedLlvm`](tc_ir::Code::UnsupportedLlvm).
    pub fn program(&self, platform: Platform) -> Result<Module> {
        Program::new(&self.ir, platform, false).translate()
    }

    /// The program for an object file. Its translation also refuses what would make the object
    /// disagree with other compilers' code about a call.
    pub fn program_for_object(&self, platform: Platform) -> Program<'_> {
        Program::new(&self.ir, platform, true)
    }
}
