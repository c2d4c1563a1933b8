//! Source files, through the user's own compilers.

pub mod clang;

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tc_ir::{Code, Compilation, Diagnostic, LinkedKernel, Result};

const RUST: &str = "--edition=2024 --crate-type=lib --crate-name=source --cfg=tc_device \
                    -Copt-level=0 -Cpanic=abort -Ccodegen-units=1 -Cdebug-assertions=off \
                    -Cdebuginfo=2 --emit=llvm-bc";

/// What the compiler of a source file is given.
#[derive(Clone, Debug, Default)]
pub struct SourceFlags {
    /// `NAME` or `NAME=VALUE`: macros, and for Rust `--cfg`.
    pub defines: Vec<String>,
    /// Folders of headers, of crates, or of Java sources and classes.
    pub includes: Vec<PathBuf>,
    /// Passed as they are, after tc's own.
    pub others: Vec<OsString>,
    /// It is called before a compiler starts, perhaps more than once. A cached file starts none.
    pub before_compiler: Option<fn()>,
}

impl SourceFlags {
    fn announce_compiler(&self) {
        if let Some(notify) = self.before_compiler {
            notify();
        }
    }
}

/// The bitcode of a `.rs` file that is a program.
pub fn rust_bitcode(
    path: &Path,
    flags: &SourceFlags,
    compilation: &mut Compilation,
) -> Result<Vec<u8>> {
    let folder = scratch_folder()?;
    let output = folder.path().join("source.bc");
    let args = words(RUST).chain(rustc_args(flags)).chain(["-o".into(), output.clone().into()]);
    Compiler::named("RUSTC", &["rustc"]).run(args.collect(), path, flags, compilation)?;
    read_output(&output, path)
}

/// The bitcode that a compiler has made of `source`.
pub fn read_output(output: &Path, source: &Path) -> Result<Vec<u8>> {
    std::fs::read(output).map_err(|error| {
        let message = format!("compiling {} gave no bitcode: {error}", source.display());
        Diagnostic::new(Code::SourceRefused, message)
    })
}

/// The linked kernels of the crate whose root is `path`. A file without any is a program.
pub fn rust_kernels(path: &Path, flags: &SourceFlags) -> Result<Vec<LinkedKernel>> {
    let program = Compiler::named("RUSTC", &["rustc"]).0.swap_remove(0).into();
    let args = [rustc_args(flags), flags.others.clone()].concat();
    flags.announce_compiler();
    tc_rust::compile_crate(path, &tc_rust::Rustc { program, edition: "2024".to_owned(), args })
}

pub fn words(text: &str) -> impl Iterator<Item = OsString> {
    text.split_whitespace().map(OsString::from)
}

fn rustc_args(flags: &SourceFlags) -> Vec<OsString> {
    let mut args = Vec::new();
    args.extend(flags.defines.iter().map(|define| match define.split_once('=') {
        Some((name, value)) => format!("--cfg={name}={value:?}").into(),
        None => format!("--cfg={define}").into(),
    }));
    args.extend(flags.includes.iter().flat_map(|folder| ["-L".into(), folder.into()]));
    args
}

pub fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| {
        Diagnostic::new(Code::UnwritableOutput, format!("cannot make a temporary folder: {error}"))
    })
}

pub fn write_scratch(path: PathBuf, text: &str) -> Result<PathBuf> {
    std::fs::write(&path, text).map(|()| path).map_err(|error| {
        Diagnostic::new(Code::UnwritableOutput, format!("cannot write a temporary file: {error}"))
    })
}

/// `path` in a form that reads neither as an option nor as a file of options.
pub fn as_operand(path: &Path) -> PathBuf {
    let is_odd = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_odd { Path::new(".").join(path) } else { path.to_owned() }
}

/// What a compiler has said about `path` becomes the error, or a warning.
pub fn pass_on(
    compiler: &OsStr,
    path: &Path,
    has_succeeded: bool,
    said: &[u8],
    compilation: &mut Compilation,
) -> Result<()> {
    let (compiler, path, said) =
        (compiler.display(), path.display(), String::from_utf8_lossy(said));
    let report = |code, what| {
        Diagnostic::new(code, format!("{compiler} {what} {path}:\n{}", said.trim_end()))
    };
    if !has_succeeded {
        return Err(report(Code::SourceRefused, "cannot compile"));
    }
    if !said.trim().is_empty() {
        compilation.warnings.push(report(Code::SourceWarning, "warns about"));
    }
    Ok(())
}

/// The commands to try, in order.
pub struct Compiler(pub Vec<OsString>);

impl Compiler {
    /// What the environment `variable` names, or else `usual`.
    pub fn named(variable: &str, usual: &[&str]) -> Self {
        Compiler(match std::env::var_os(variable).filter(|name| !name.is_empty()) {
            Some(name) => vec![name],
            None => usual.iter().map(OsString::from).collect(),
        })
    }

    /// Compiles `path`. What the compiler says becomes the error, or a warning.
    pub fn run(
        &self,
        args: Vec<OsString>,
        path: &Path,
        flags: &SourceFlags,
        compilation: &mut Compilation,
    ) -> Result<()> {
        let source = as_operand(path);
        flags.announce_compiler();
        for name in &self.0 {
            let mut command = Command::new(name);
            command.args(&args).args(&flags.others).arg(&source).stdin(Stdio::null());
            // In the plain C locale, javac cannot open a path with other letters than ASCII.
            command.env("LC_ALL", "C.UTF-8");
            let output = match command.output() {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                other => other.map_err(|error| {
                    let message = format!("cannot run {}: {error}", name.display());
                    Diagnostic::new(Code::CompilerMissing, message)
                })?,
            };
            return pass_on(name, path, output.status.success(), &output.stderr, compilation);
        }
        let names = self.0.join(" or ".as_ref());
        let message = format!("{} needs {}, which was not found", path.display(), names.display());
        Err(Diagnostic::new(Code::CompilerMissing, message))
    }
}
