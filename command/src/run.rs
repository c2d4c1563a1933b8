//! `tc run`: compiles a kernel for a device, launches it, and hands back its arrays.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use tc_driver::Input;
use tc_ir::{Code, Compilation, Diagnostic, Param, ParamKind, Result, Signature};
use tc_runtime::DeviceName;

use crate::arguments::{self, HostValue};
use crate::array::Array;
use crate::choice::DeviceArgs;
use crate::console::{self, milliseconds};
use crate::job::{CompileClock, Job, Label, Outcome};
use crate::launch::LaunchArgs;
use crate::options::{CompileArgs, InputArgs, parse_assignment};
use crate::output::{self, Fill};
use crate::program::{self, Program};
use crate::{constants, npy, shapes};

const MAX_REPEATS: i64 = 1_000_000;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: InputArgs,
    /// The kernel; an overload ends in its descriptor, as in 'f([FI)V' [default: the only one]
    method: Option<String>,
    /// The function at which a file without kernels starts [default: main]
    #[arg(long, value_name = "NAME", conflicts_with = "method")]
    entrypoint: Option<String>,
    /// A program's arguments, or one for each parameter: a number, true, false, FILE.npy, zeros:N, random:N or local:BYTES
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<OsString>,
    /// Overwrite the start of a variable, such as a `__constant__` one, with a number or an array
    #[arg(long = "set", value_name = "NAME=ARG", value_parser = parse_assignment)]
    settings: Vec<(String, String)>,
    /// Write each array, as the first launch leaves it, to DIR/argI.npy, and each variable to DIR/var_NAME.npy
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The size of a work-group's `extern __shared__` memory
    #[arg(long, value_name = "BYTES")]
    shared: Option<u32>,
    /// Launch this many times
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_REPEATS))]
    repeat: u32,
    /// Print the compile and launch times as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    compile: CompileArgs,
}

/// How far a run has come once there is nothing left to compile.
enum Compiled {
    Launched(Box<Job>, DeviceName, Outcome),
    Program(Program),
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let compiled = self.compile.with_compilation(true, |compilation| {
            compilation.options.checks_pointers = true;
            let clock = CompileClock::start();
            let input = self.input.read(compilation)?;
            if self.method.is_none() && input.is_program() {
                return self.program(input, compilation).map(Compiled::Program);
            }
            let job = self.prepare(&input, &clock, compilation)?;
            let (device, outcome) =
                self.device.first_able(compilation, |device, compilation| {
                    job.run(device, self.repeat, compilation)
                })?;
            Ok(Compiled::Launched(job.into(), device, outcome))
        })?;
        match compiled {
            Compiled::Launched(job, device, outcome) => self.report(&job, device, outcome),
            Compiled::Program(program) => {
                let arguments = self.arguments.iter().map(OsString::as_os_str);
                program.run([self.input.subject.as_os_str()].into_iter().chain(arguments))
            }
        }
    }

    fn program(&self, input: Input, compilation: &mut Compilation) -> Result<Program> {
        program::refuse_options(&[
            ("--out", self.out.is_some()),
            ("--set", !self.settings.is_empty()),
            ("--shared", self.shared.is_some()),
            ("--repeat", self.repeat > 1),
            ("--json", self.json),
            ("--global", self.launch.is_given()),
            ("--const", !self.compile.constants.is_empty()),
        ])?;
        let entry = self.entrypoint.as_deref().unwrap_or("main");
        Program::new(input, &self.input.subject, entry, &self.device, compilation)
    }

    fn report(&self, job: &Job, device: DeviceName, outcome: Outcome) -> Result<()> {
        if let Some(folder) = &self.out {
            save(folder, &outcome.arrays)?;
        }
        if self.json {
            let launch_ms: Vec<f64> = outcome.launch_times.into_iter().map(milliseconds).collect();
            let report = serde_json::json!({
                "format": console::JSON_FORMAT,
                "kernel": job.linked.entry.name,
                "device": device.to_string(),
                "compile_ms": milliseconds(outcome.compile_time),
                "launch_ms": launch_ms,
            });
            console::print(&format!("{report}\n"))
        } else if self.out.is_none() {
            console::print(&preview(&job.signature, &outcome.arrays))
        } else {
            Ok(())
        }
    }

    fn prepare(
        &self,
        input: &Input,
        clock: &CompileClock,
        compilation: &mut Compilation,
    ) -> Result<Job> {
        if self.entrypoint.is_some() {
            let message = "--entrypoint is for programs, and this input has kernels";
            return Err(Diagnostic::new(Code::KernelOption, message));
        }
        let kernel = compilation.timed("read", |_| input.select(self.method.as_deref()))?;
        let mut constants = constants::resolve(&self.compile.constants, &kernel.signature)?;
        let mut signature = kernel.signature.clone();
        let is_shared = |param: &mut Param| matches!(param.kind, ParamKind::Shared(_));
        let shared: Vec<_> = signature.params.extract_if(.., is_shared).collect();
        // The arguments are read once, after compiling unless an array's size needs one.
        let parse = |signature: &_| {
            arguments::parse(&self.arguments, &self.settings, &kernel.name, signature)
        };
        let (mut parsed, mut parsing_time) = (None, Duration::ZERO);
        let linked =
            input.compile_with_sizes(&kernel, &mut constants, compilation, |position| {
                if parsed.is_none() {
                    let start = Instant::now();
                    parsed = Some(parse(&signature)?);
                    parsing_time = start.elapsed();
                }
                let before = signature.params.iter().take(position);
                let number = before.filter(|param| param.kind != ParamKind::Context).count();
                Ok(parsed.as_ref().and_then(|values| values.get(number)).map(HostValue::number))
            })?;
        let grid = self.launch.resolve(&linked.entry, compilation)?;
        let frontend_time = clock.elapsed().saturating_sub(parsing_time);

        // Only linking writes the pointers that a variable starts with.
        if signature.variables.iter().any(|variable| !variable.contents.pointers.is_empty()) {
            signature.variables.clone_from(&linked.signature().variables);
            parsed = None;
        }
        let mut values = parsed.map_or_else(|| parse(&signature), Ok)?;
        arguments::check_constants(&values, &constants, &signature)?;
        for Param { name, .. } in shared {
            values.push(HostValue::Local(self.shared.ok_or_else(|| {
                let message = format!("the local memory `{name}` has no size");
                Diagnostic::new(Code::ArgumentMismatch, message).with_hint("pass --shared BYTES")
            })?));
        }
        let job = Job { linked, signature, grid, values, frontend_time };
        self.protect_inputs(&job).map(|()| job)
    }

    fn protect_inputs(&self, job: &Job) -> Result<()> {
        let Some(folder) = &self.out else { return Ok(()) };
        let mut inputs = self.input.files();
        inputs.extend(self.arguments.iter().map(PathBuf::from));
        inputs.extend(self.settings.iter().map(|(_, value)| PathBuf::from(value)));
        job.arrays()
            .try_for_each(|(label, _)| output::protect_inputs(&file_for(folder, &label), &inputs))
    }
}

fn file_for(folder: &Path, label: &Label) -> PathBuf {
    folder.join(match label {
        Label::Argument(position) => format!("arg{position}.npy"),
        // IR text may give a variable any name.
        Label::Variable(name) => {
            format!("var_{}.npy", name.replace('%', "%25").replace('/', "%2F"))
        }
    })
}

fn save(folder: &Path, arrays: &[(Label, Array)]) -> Result<()> {
    let files = arrays.iter().map(|(label, array)| {
        (file_for(folder, label), |writer: &mut dyn Write| npy::write(array, writer))
    });
    let files = Vec::from_iter(files);
    let files = files.iter().map(|(path, fill)| (path.as_path(), fill as Fill));
    output::write_all(Some(folder), &Vec::from_iter(files))
}

fn preview(signature: &Signature, arrays: &[(Label, Array)]) -> String {
    let names: Vec<_> = shapes::given(signature).map(|given| &given.1.name).collect();
    let line = |(label, array): &(Label, Array)| match label {
        Label::Argument(position) => format!("{}: {}\n", names[*position], array.preview()),
        Label::Variable(name) => format!("variable {name}: {}\n", array.preview()),
    };
    arrays.iter().map(line).collect()
}
