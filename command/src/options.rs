//! The arguments that several subcommands share: what to compile, and how.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser};
use tc_driver::{Constant, DeclaredKernel, Input, SourceFlags};
use tc_ir::{Compilation, Options, Platform, Result};
use tc_passes::cpu::VECTORIZE;
use tc_passes::opt;

use crate::{console, constants, interrupts};

#[derive(Args)]
pub struct InputArgs {
    /// A class path, as `java` takes it: folders, jars and `dir/*`, joined by `:`
    #[arg(long = "cp", visible_alias = "class-path", value_name = "PATH")]
    class_path: Option<String>,
    /// With --cp, a class such as com.example.Kernels; otherwise a .class, .ll, .bc, .tcir or source file
    #[arg(value_name = "CLASS|FILE")]
    pub subject: PathBuf,
    /// Define a macro for a source file's compiler
    #[arg(short = 'D', value_name = "NAME[=VALUE]", conflicts_with = "class_path")]
    defines: Vec<String>,
    /// Add a folder to that compiler's search path
    #[arg(short = 'I', value_name = "DIR", conflicts_with = "class_path")]
    includes: Vec<PathBuf>,
    /// Give that compiler any other argument
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, conflicts_with = "class_path")]
    cflag: Vec<OsString>,
}

impl InputArgs {
    pub fn read(&self, compilation: &mut Compilation) -> Result<Input> {
        self.read_for(Platform::HOST, compilation)
    }

    pub fn read_for(&self, platform: Platform, compilation: &mut Compilation) -> Result<Input> {
        compilation.timed("read", |compilation| match &self.class_path {
            Some(class_path) => Ok(Input::class(class_path, &self.subject.to_string_lossy())),
            None => {
                let (defines, includes) = (self.defines.clone(), self.includes.clone());
                // The other languages have a target of their own, or only kernels that need none.
                let is_foreign_c = platform != Platform::HOST
                    && self.subject.extension().is_some_and(|it| it.eq_ignore_ascii_case("c"));
                let target = is_foreign_c.then(|| format!("--target={}", platform.triple()).into());
                let others = target.into_iter().chain(self.cflag.clone()).collect();
                let before_compiler = Some(interrupts::watch_compiler as fn());
                let flags = SourceFlags { defines, includes, others, before_compiler };
                let mut read = || Input::file(&self.subject, &flags, compilation);
                match self.subject.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
                    // Opening a pipe may block for ever, and must then stay interruptible.
                    Some("c" | "cl" | "cu" | "rs" | "java") if self.subject.is_file() => {
                        interrupts::deferred_for_compiler(read)
                    }
                    _ => read(),
                }
            }
        })
    }

    /// The folders in which the input's source may be.
    pub fn source_folders(&self) -> Vec<PathBuf> {
        match self.class_path {
            Some(_) => self.files(),
            None => [&[self.subject.with_file_name(".")], &self.includes[..]].concat(),
        }
    }

    /// The files and folders that the user named, which no output may harm.
    pub fn files(&self) -> Vec<PathBuf> {
        match &self.class_path {
            Some(class_path) => std::env::split_paths(class_path)
                .map(|entry| if entry.ends_with("*") { entry.with_file_name(".") } else { entry })
                .collect(),
            None => vec![self.subject.clone()],
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct CompileArgs {
    /// Give the JVM's bits for float arithmetic: no fusing, no math in single precision
    #[arg(long)]
    strict_fp: bool,
    /// Check array indices and divisors [default for run, build and opt]
    #[arg(long, conflicts_with = "unchecked")]
    checked: bool,
    /// Drop those checks [default for emit and viz]
    #[arg(long)]
    unchecked: bool,
    /// Check raw pointers too, each of which is then followed by its length [always on for run]
    #[arg(long, conflicts_with = "unchecked")]
    lengths: bool,
    /// -O0 runs only the passes that correctness needs
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0"], hide_possible_values = true)]
    level: Option<String>,
    /// Switch off an optimisation pass
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = pass_names(&[VECTORIZE]))]
    disable_pass: Vec<String>,
    /// Fix a scalar parameter, given by name or by position from 0
    #[arg(long = "const", value_name = "PARAM=VALUE", value_parser = parse_assignment)]
    pub constants: Vec<(String, String)>,
    /// Report remarks and the time in each stage, on standard error
    #[arg(long)]
    stats: bool,
    /// Report how each access and branch was vectorised for the CPU, and why, on standard error
    #[arg(long)]
    remarks: bool,
}

impl CompileArgs {
    pub fn options(&self, checked_by_default: bool) -> Options {
        Options {
            strict_fp: self.strict_fp,
            checked: self.checked || self.lengths || (checked_by_default && !self.unchecked),
            checks_pointers: self.lengths,
            optimize: self.level.is_none(),
            disabled_passes: self.disable_pass.clone(),
            stats: self.stats,
            remarks: self.remarks,
            ..Options::default()
        }
    }

    /// Runs `work`, and reports what the compilation has to say whether or not it succeeds.
    pub fn with_compilation<T>(
        &self,
        checked_by_default: bool,
        work: impl FnOnce(&mut Compilation) -> Result<T>,
    ) -> Result<T> {
        let mut compilation = Compilation::new(self.options(checked_by_default));
        let result = work(&mut compilation);
        console::report_compilation(&compilation);
        result
    }

    /// Applies `step` to the kernel called `method`, or to every kernel, with its constants.
    pub fn each_kernel<T>(
        &self,
        input: &Input,
        method: Option<&str>,
        step: fn(&Input, &DeclaredKernel, &[Constant], &mut Compilation) -> Result<T>,
        compilation: &mut Compilation,
    ) -> Result<Vec<T>> {
        let kernels = compilation.timed("read", |_| input.select_all(method))?;
        let results = kernels.iter().map(|kernel| {
            step(
                input,
                kernel,
                &constants::resolve(&self.constants, &kernel.signature)?,
                compilation,
            )
        });
        results.collect()
    }
}

/// Accepts the name of a pass, or one of `others`.
pub fn pass_names(others: &[&'static str]) -> PossibleValuesParser {
    let passes = opt::ALL.iter().map(|pass| PossibleValue::new(pass.name).help(pass.summary));
    PossibleValuesParser::new(passes.chain(others.iter().map(PossibleValue::new)))
}

pub fn parse_assignment(text: &str) -> Result<(String, String), &'static str> {
    let (param, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as n=1024")?;
    Ok((param.to_owned(), value.to_owned()))
}
