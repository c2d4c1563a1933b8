//! The `tc` command. docs/cli.md describes it.
//!
//! This crate is internal to tc: its interface may change in any release.

#![cfg(feature = "enabled")]

mod arguments;
mod array;
mod bugs;
mod build;
mod choice;
mod completions;
mod console;
mod constants;
mod crashes;
mod devices;
mod dtype;
mod emit;
mod explain;
mod fit;
mod interrupts;
mod java;
mod job;
mod launch;
mod level;
mod list;
mod npy;
mod number;
mod opt;
mod options;
mod output;
mod program;
mod records;
mod run;
mod selftest;
mod shapes;
mod signals;
mod target;
mod variables;
mod viz;

use std::process::ExitCode;

use clap::Parser;

/// Compiles kernels in Java, Rust and C to CUDA, OpenCL and Metal, and runs them on CPUs and GPUs.
#[derive(Parser)]
#[command(name = "tc", version, defer = true)]
enum Command {
    /// Print a kernel as GPU source, as IR or as assembly
    Emit(emit::Emit),
    /// Compile a kernel or a whole program, and run it
    Run(run::Run),
    /// Run a Java program that uses TornadoVM's API, with tc as its runtime
    Java(java::Java),
    /// Compile kernels or a program to an object file
    Build(build::Build),
    /// Run chosen passes on a kernel, and print its IR
    Opt(opt::Opt),
    /// List the kernels of a class or file
    List(list::List),
    /// List the devices that kernels can run on
    Devices(devices::Devices),
    /// Check every device with built-in kernels
    Selftest(selftest::Selftest),
    /// Write a web page that shows a kernel at every stage of the compiler
    Viz(viz::Viz),
    /// Say what an error or warning code means
    Explain(explain::Explain),
    /// Print a script that lets a shell complete tc's arguments
    Completions(completions::Completions),
}

pub fn main() -> ExitCode {
    bugs::report_panics();
    // A library that the user preloads may have changed the floating-point settings.
    let result = tc_runtime::with_default_floats(|| match Command::parse() {
        Command::Emit(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Java(command) => command.execute(),
        Command::Build(command) => command.execute(),
        Command::Opt(command) => command.execute(),
        Command::List(command) => command.execute(),
        Command::Devices(command) => command.execute(),
        Command::Selftest(command) => command.execute(),
        Command::Viz(command) => command.execute(),
        Command::Explain(command) => command.execute(),
        Command::Completions(command) => command.execute(),
    });
    let status = u8::from(result.inspect_err(|error| console::report(error)).is_err());
    if tc_driver::abandon_background_work() {
        // SAFETY: this only ends the process. The console has flushed all that it wrote.
        unsafe { libc::_exit(status.into()) }
    }
    status.into()
}
