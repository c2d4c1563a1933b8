//! `tc emit`: kernels as GPU source, as IR or as assembly.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tc_ir::{Code, Compilation, Diagnostic, GpuLanguage, Processor, Result};
use tc_runtime::object;
use tc_runtime::pipeline::{self, Input};

use crate::console;
use crate::devices::Level;
use crate::options::{CompileArgs, InputArgs};
use crate::output::{self, Staged};

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Cuda,
    Opencl,
    Metal,
    Hip,
    Ir,
    #[value(name = "x86-64")]
    X86_64,
    Aarch64,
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
    /// The instructions that assembly may use [default: the best that this machine or the target has]
    #[arg(long, value_name = "LEVEL")]
    cpu: Option<Level>,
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
        if self.abi == Abi::Tornado
            && !matches!(self.target, Target::Cuda | Target::Opencl | Target::Hip)
        {
            let error =
                Diagnostic::new(Code::UnsupportedOnTarget, "this target has no TornadoVM ABI");
            return Err(error.with_hint("use --target cuda or opencl, or --abi native"));
        }
        let language = match self.target {
            Target::Cuda => Some(GpuLanguage::Cuda),
            Target::Opencl => Some(GpuLanguage::OpenCl),
            Target::Metal => Some(GpuLanguage::Metal),
            Target::Hip => Some(GpuLanguage::Hip),
            Target::Ir => None,
            Target::X86_64 => return self.assembly(Processor::X86_64, compilation),
            Target::Aarch64 => return self.assembly(Processor::Aarch64, compilation),
        };
        let input = self.input.read(compilation)?;
        let method = self.method.as_deref();
        let mut modules = self.compile.modules(&input, method, Input::compile, compilation)?;
        if self.abi == Abi::Tornado {
            for (kernel, module) in input.select_all(method)?.iter().zip(&mut modules) {
                input.use_tornado_abi(kernel, module)?;
            }
        }
        match language {
            Some(language) => pipeline::emit(&modules, language, compilation),
            None => Ok(pipeline::merge(modules).to_string()),
        }
    }

    fn assembly(&self, processor: Processor, compilation: &mut Compilation) -> Result<String> {
        let levels = processor.levels();
        let level = match self.cpu {
            Some(level) => level.of(processor)?,
            None => Level::Native.of(processor).unwrap_or(levels[levels.len() - 1]),
        };
        let platform = object::platform_of(level);
        let input = self.input.read_for(platform, compilation)?;
        if input.is_program() && self.method.is_none() {
            let module = &mut crate::program::module_of(input, platform, compilation)?;
            return object::list_program(module, level, compilation);
        }
        let kernels =
            self.compile.modules(&input, self.method.as_deref(), Input::compile, compilation)?;
        object::list_kernels(&kernels, level, compilation)
    }
}
