//! `tc build`: kernels as C functions, or a program, in an object for a C linker.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tc_driver::object::{self, Built, ObjectKernel};
use tc_ir::{Code, Compilation, Diagnostic, GpuLanguage, Platform, Result};

use crate::level::Level;
use crate::options::{CompileArgs, InputArgs};
use crate::output::{self, Fill};
use crate::program::refuse_options;

#[derive(Clone, Copy, ValueEnum)]
enum Gpu {
    Cuda,
    Opencl,
    Metal,
}

#[derive(Args)]
pub struct Build {
    /// x86-64 or aarch64 for Linux, or a triple such as arm64-apple-macos
    #[arg(long, value_parser = parse_platform)]
    target: Platform,
    #[command(flatten)]
    input: InputArgs,
    /// The kernel; an overload ends in its descriptor, as in 'f([FI)V' [default: all of them]
    method: Option<String>,
    /// The object file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write a C header that declares the kernels
    #[arg(long, value_name = "FILE")]
    header: Option<PathBuf>,
    /// The instructions that the code may use [default: kernels choose when they run; a program is generic]
    #[arg(long, value_name = "LEVEL")]
    cpu: Option<Level>,
    /// Have kernels try these kinds of devices before the CPU, through tc's C library
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    devices: Vec<Gpu>,
    #[command(flatten)]
    compile: CompileArgs,
}

fn parse_platform(text: &str) -> Result<Platform, &'static str> {
    Platform::from_triple(text)
        .ok_or("expected x86-64, aarch64, or a triple of theirs for Linux or macOS")
}

impl Build {
    pub fn execute(self) -> Result<()> {
        for path in self.header.iter().chain([&self.output]) {
            output::protect_inputs(path, &self.input.files())?;
        }
        if self.header.as_ref().is_some_and(|header| output::is_same_file(header, &self.output)) {
            let message = "the header would overwrite the object";
            return Err(
                Diagnostic::new(Code::UnwritableOutput, message).with_hint("give it another name")
            );
        }
        let built = self.compile.with_compilation(true, |compilation| self.build(compilation))?;
        let object: Fill = &|writer| writer.write_all(&built.object);
        let header: Fill = &|writer| writer.write_all(built.header.as_bytes());
        let mut files = vec![(self.output.as_path(), object)];
        files.extend(self.header.as_deref().map(|path| (path, header)));
        output::write_all(None, &files)
    }

    fn build(&self, compilation: &mut Compilation) -> Result<Built> {
        let processor = self.target.processor;
        let level = self.cpu.map(|level| level.of(processor)).transpose()?;
        let input = self.input.read_for(self.target, compilation)?;
        if input.is_program() && self.method.is_none() {
            refuse_options(&[
                ("--const", !self.compile.constants.is_empty()),
                ("--header", self.header.is_some()),
                ("--devices", !self.devices.is_empty()),
            ])?;
            // The exit frees it sooner.
            let mut input = ManuallyDrop::new(input);
            let level = level.unwrap_or(processor.levels()[0]);
            let object = object::of_input(&mut input, self.target, level, compilation)?;
            return Ok(Built { object, header: String::new() });
        }
        let kernels = self.compile.each_kernel(
            &input,
            self.method.as_deref(),
            ObjectKernel::compile,
            compilation,
        )?;
        let levels = if level.is_some() { level.as_slice() } else { processor.levels() };
        let mut languages = Vec::new();
        for &kind in &self.devices {
            let language =
                [GpuLanguage::Cuda, GpuLanguage::OpenCl, GpuLanguage::Metal][kind as usize];
            languages.extend((!languages.contains(&language)).then_some(language));
        }
        object::of_kernels(kernels, self.target, levels, &languages, compilation)
    }
}
