//! `tc emit`: kernels as GPU source or as IR.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tc_ir::{Code, Compilation, Diagnostic, GpuLanguage, Result};
use tc_runtime::pipeline::{self, Input};

use crate::console;
use crate::options::{CompileArgs, InputArgs};
use crate::output::{self, Staged};

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Cuda,
    Opencl,
    Metal,
    Hip,
    Ir,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Abi {
    /// An array is a pointer and a length
    Native,
    /// The signature and array layout of TornadoVM 8's kernels
    Tornado,
}

#[derive(Args)]
pub struct Emit {
    /// The language to print
    #[arg(long)]
    target: Target,
    /// How the kernel takes its parameters
    #[arg(long, default_value = "native")]
    abi: Abi,
    #[command(flatten)]
    input: InputArgs,
    /// The kernel; an overload ends in its descriptor, as in 'f([FI)V' [default: all of them]
    method: Option<String>,
    /// Write to this file in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    compile: CompileArgs,
}

impl Emit {
    pub fn execute(self) -> Result<()> {
        let text = self.compile.with_compilation(false, |compilation| self.text(compilation))?;
        let Some(path) = &self.output else { return console::print(&text) };
        output::protect_inputs(path, &self.input.files())?;
        Staged::write(path, |writer| writer.write_all(text.as_bytes()))?.commit()
    }

    fn text(&self, compilation: &mut Compilation) -> Result<String> {
        let input = self.input.read(compilation)?;
        let method = self.method.as_deref();
        let mut modules = self.compile.modules(&input, method, Input::compile, compilation)?;
        if self.abi == Abi::Tornado {
            if matches!(self.target, Target::Metal | Target::Ir) {
                let error =
                    Diagnostic::new(Code::UnsupportedOnTarget, "this target has no TornadoVM ABI");
                return Err(error.with_hint("use --target cuda or opencl, or --abi native"));
            }
            for (kernel, module) in input.select_all(method)?.iter().zip(&mut modules) {
                input.use_tornado_abi(kernel, module)?;
            }
        }
        let language = match self.target {
            Target::Cuda => GpuLanguage::Cuda,
            Target::Opencl => GpuLanguage::OpenCl,
            Target::Metal => GpuLanguage::Metal,
            Target::Hip => GpuLanguage::Hip,
            Target::Ir => return Ok(pipeline::merge(modules).to_string()),
        };
        pipeline::emit(&modules, language, compilation)
    }
}
