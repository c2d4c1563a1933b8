//! A file without kernels, which is a program.

use std::ffi::{CString, OsStr};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tc_driver::Input;
use tc_driver::program::{self, Process};
use tc_ir::{Code, Compilation, Diagnostic, Module, Platform, Result};
use tc_runtime::DeviceName;

use crate::choice::DeviceArgs;
use crate::console;
use crate::crashes::Blame;

/// A program on its device, ready to start.
pub enum Program {
    Loaded { process: Process, has_stats: bool },
    Interpreted { module: Module, entry: String },
}

impl Program {
    pub fn new(
        input: Input,
        path: &Path,
        entry: &str,
        device: &DeviceArgs,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        match device.named() {
            None | Some(DeviceName::Cpu) => {
                let (mut input, settings) = (ManuallyDrop::new(input), device.cpu_settings());
                let (level, tier) = (settings.level, settings.tier);
                let guard = || {
                    let message = format!("LLVM gave up on {}", path.display());
                    Blame::on(&Diagnostic::new(Code::LlvmFailed, message))
                };
                let process = Process::new(&mut input, entry, level, tier, guard, compilation)?;
                if let Some(reason) = process.fallback() {
                    console::report(&format_args!(
                        "note: running through LLVM, as {}",
                        reason.message
                    ));
                }
                Ok(Self::Loaded { process, has_stats: compilation.options.stats })
            }
            Some(DeviceName::Interp) => Ok(Self::Interpreted {
                module: module_of(input, Platform::HOST, compilation)?,
                entry: entry.to_owned(),
            }),
            Some(other) => {
                let message = format!("a file without kernels cannot run on {other}");
                Err(Diagnostic::new(Code::KernelOption, message).with_hint("use --device cpu"))
            }
        }
    }

    /// Ends the process with the program's exit status, and so returns only an error.
    pub fn run<'a>(self, arguments: impl Iterator<Item = &'a OsStr>) -> Result<()> {
        let to_c = |text: &OsStr| CString::new(text.as_bytes()).expect("it came from argv");
        let arguments: Vec<CString> = arguments.map(to_c).collect();
        match self {
            Self::Loaded { process, has_stats } => {
                let remark = move |text: &str| {
                    if has_stats {
                        console::report(&format_args!("remark: {text}"));
                    }
                };
                // SAFETY: the user asked to run this program, and tc has nothing left to do.
                unsafe { process.run(arguments, remark) }
            }
            Self::Interpreted { module, entry } => {
                std::process::exit(program::interpret(module, &entry, &arguments)?.into())
            }
        }
    }
}

/// The input is left for the exit to free, as LLVM is slow to take a module apart.
pub fn module_of(
    input: Input,
    platform: Platform,
    compilation: &mut Compilation,
) -> Result<Module> {
    ManuallyDrop::new(input).take_program(platform, compilation)
}

/// Each option comes with whether it was given.
pub fn refuse_options(options: &[(&str, bool)]) -> Result<()> {
    let Some((option, _)) = options.iter().find(|(_, is_given)| *is_given) else { return Ok(()) };
    Err(Diagnostic::new(
        Code::KernelOption,
        format!("{option} is for kernels, and this input has none"),
    ))
}
