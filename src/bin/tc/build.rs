//! `tc build`: the functions and data of a file, as an object for a C linker.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tc_ir::{Code, Compilation, CpuLevel, Diagnostic, Result};
use tc_runtime::program;

use crate::devices::Level;
use crate::options::{CompileArgs, InputArgs};
use crate::output::{self, Staged};
use crate::program::{module_of, refuse_options};

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// An ELF object for x86-64 Linux
    #[value(name = "x86-64")]
    X86_64,
}

#[derive(Args)]
pub struct Build {
    /// The machine to compile for
    #[arg(long)]
    target: Target,
    #[command(flatten)]
    input: InputArgs,
    /// The object file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The instructions that the code may use
    #[arg(long, value_name = "LEVEL", default_value = "generic")]
    cpu: Level,
    #[command(flatten)]
    compile: CompileArgs,
}

impl Build {
    pub fn execute(self) -> Result<()> {
        output::protect_inputs(&self.output, &self.input.files())?;
        let object = self.compile.with_compilation(true, |compilation| self.object(compilation))?;
        Staged::write(&self.output, |writer| writer.write_all(&object))?.commit()
    }

    fn object(&self, compilation: &mut Compilation) -> Result<Vec<u8>> {
        let Target::X86_64 = self.target;
        let input = self.input.read(compilation)?;
        if !input.is_program() {
            let message = "this input has kernels, which tc cannot put in an object file";
            return Err(Diagnostic::new(Code::KernelInObject, message));
        }
        refuse_options(&[("--const", !self.compile.constants.is_empty())])?;
        let level = self.cpu.named().or_else(program::host_level).unwrap_or(CpuLevel::Generic);
        input.as_llvm().map_or(Ok(()), |llvm| llvm.check_exports())?;
        let mut module = ManuallyDrop::new(module_of(input, compilation)?);
        let code = program::compile(&mut module, level, compilation)?;
        compilation.timed("object", |_| code.to_elf())
    }
}
