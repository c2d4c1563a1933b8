//! `tc emit`: kernels as GPU source or as IR.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tc_ir::{Compilation, GpuLanguage, Result};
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

#[derive(Args)]
pub struct Emit {
    /// The language to print
    #[arg(long)]
    target: Target,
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
        let modules = self.compile.modules(&input, method, Input::compile, compilation)?;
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
