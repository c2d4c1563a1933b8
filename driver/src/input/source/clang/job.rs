//! The command lines of one compilation.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use tc_ir::{Code, Diagnostic, Result};

use super::dependencies::{Doubt, Trace};
use super::find::Clang;
use super::options::Language;
use super::{process, trace};

/// With these, clang's allocator asks the system for memory less often, and for large pages.
const MALLOC_TUNING: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304";

pub struct Job<'j> {
    pub clang: &'j Clang,
    pub language: Language,
    /// tc's own, which come first.
    pub args: &'j [OsString],
    /// Where tc's headers are.
    pub headers: &'j Path,
    pub scratch: &'j Path,
    /// If the run is to be traced for the cache, all the variables that it gets.
    pub environment: Option<&'j [(OsString, OsString)]>,
}

/// One run of clang.
pub struct Step<'s> {
    /// What its files in the scratch folder are named after.
    pub name: &'s str,
    /// They come after those of the job.
    pub args: Vec<OsString>,
    pub source: &'s Path,
    pub max_bytes: Option<u64>,
}

pub struct Outcome {
    pub status: ExitStatus,
    pub is_too_large: bool,
    pub messages: String,
    pub output: PathBuf,
    pub trace: Result<Trace, Doubt>,
}

impl Job<'_> {
    /// The arguments that include tc's headers before the source.
    pub fn preludes(&self) -> Vec<OsString> {
        let preludes = self.language.preludes().iter();
        preludes.flat_map(|name| ["-include".into(), self.headers.join(name).into()]).collect()
    }

    pub fn command(&self) -> Command {
        let Some(environment) = self.environment else { return Command::new(&self.clang.path) };
        // By now the name could be a link to a compiler other than the one in the key.
        let mut command = Command::new(&self.clang.program);
        command.arg0(&self.clang.path).env_clear().envs(environment.iter().cloned());
        command
    }

    pub fn run(&self, step: Step) -> Result<Outcome> {
        let [output, rule] = ["out", "d"].map(|it| self.scratch.join(step.name).with_extension(it));
        let mut command = self.command();
        if std::env::var_os("GLIBC_TUNABLES").is_none() {
            command.env("GLIBC_TUNABLES", MALLOC_TUNING);
        }
        command.env("LC_ALL", "C.UTF-8").args(self.args).arg("-isystem").arg(self.headers);
        if self.environment.is_some() {
            command.args(["-v", "-MD", "-MT", "output", "-MF"]).arg(&rule);
        }
        command.arg("-o").arg(&output).args(step.args).arg(step.source);
        let ended = process::run(&mut command, step.max_bytes).map_err(|error| {
            let message = format!("cannot run {}: {error}", self.clang.name.display());
            Diagnostic::new(Code::CompilerMissing, message)
        })?;
        let stderr = String::from_utf8_lossy(&ended.stderr);
        let (verbose, messages) = match self.environment {
            Some(_) => trace::split(&stderr),
            None => ("", stderr.to_string()),
        };
        let rule = std::fs::read(rule).unwrap_or_default();
        let trace = trace::read(verbose, &rule, &self.clang.program, ended.silent_until);
        Ok(Outcome {
            status: ended.status,
            is_too_large: ended.is_too_large,
            messages,
            output,
            trace,
        })
    }
}

impl Outcome {
    /// Whether another way may still work. After a signal, such as Ctrl-C, none is to be tried.
    pub fn is_refusal(&self) -> bool {
        self.status.code().is_some_and(|code| code != 0)
    }
}
