//! `tc build` for each processor, and what a C linker and a C program make of it.

mod conventions;
mod edges;
mod environment;
mod kernels;
mod large;
mod linking;
mod names;
mod random;
mod signatures;
mod tools;

use tc_testing::callers::object::{AARCH64, Machine, X86_64};

use crate::programs::{has, shell};
use crate::support::{Finished, Sandbox};

fn has_all(sandbox: &Sandbox, tools: &[&str]) -> bool {
    tools.iter().all(|tool| has(sandbox, tool))
}

fn has_cross_tools(sandbox: &Sandbox) -> bool {
    has_all(sandbox, &["clang-22", "gcc", AARCH64.cc, "qemu-aarch64", "qemu-x86_64", "ld64.lld-22"])
}

/// The output of a shell command, which must succeed without a message.
#[track_caller]
fn output(sandbox: &Sandbox, line: &str) -> String {
    let Finished { status, stdout, stderr } = shell(sandbox, line);
    assert_eq!((status, stderr.as_str()), (Some(0), ""), "{line}\n{stdout}");
    stdout
}

fn link_macho(arch: &str) -> String {
    format!("ld64.lld-22 -arch {arch} -platform_version macos 11.0 11.0")
}
