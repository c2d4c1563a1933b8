//! Hunts for faults in what CUDA and OpenCL C mean: early returns, warps, waiting, the lanes of
//! vectors, structs, variables, casts and pointers. It knows tc only as a command, so any build can be hunted.

mod command;
mod kernel;
mod oracle;
mod outcome;
mod process;
mod reduce;
mod targets;

use std::ops::Range;
use std::process::Command;
use std::time::Instant;

use libtest_mimic::{Failed, Trial};

use crate::tally;
use command::Files;
use kernel::Kernel;
use oracle::Oracle;
use targets::Target;

const BATCH: u64 = 50;

#[derive(Clone, Copy)]
struct Hunt {
    name: &'static str,
    default_seeds: u64,
    kernel: fn(u64) -> Kernel,
}

const HUNTS: [Hunt; 2] = [
    Hunt { name: "threads", default_seeds: 16, kernel: Kernel::new },
    Hunt { name: "pointers", default_seeds: 6, kernel: Kernel::with_pointers },
];

pub fn trials() -> impl Iterator<Item = Trial> {
    HUNTS.into_iter().flat_map(|which| {
        let seeds = tc_testing::seeds(which.default_seeds);
        seeds.clone().step_by(BATCH as usize).map(move |first| {
            let batch = first..seeds.end.min(first + BATCH);
            let name = format!("{}::seeds_{first}_to_{}", which.name, batch.end);
            Trial::test(name, move || hunt(which, batch))
        })
    })
}

fn has_tools() -> bool {
    let has =
        |tool| tc_testing::require(tool, Command::new(tool).arg("--version").output().is_ok());
    has("g++") && has("clang-22") && tc_testing::require("libLLVM", tc_llvm_tier::load().is_ok())
}

fn hunt(which: Hunt, seeds: Range<u64>) -> Result<(), Failed> {
    if !has_tools() {
        return Ok(());
    }
    let (oracle, targets, mut failures) = (Oracle::new(), Target::chosen(), 0);
    for kernel in seeds.map(which.kernel) {
        for report in try_everywhere(which.name, &kernel, &oracle, &targets) {
            // A long hunt shows its findings as it goes.
            eprintln!("seed {}, {report}", kernel.seed);
            failures += 1;
        }
    }
    if failures == 0 { Ok(()) } else { Err(format!("{failures} runs went wrong").into()) }
}

/// Returns a report for each target that goes wrong.
fn try_everywhere(
    hunt: &'static str,
    kernel: &Kernel,
    oracle: &Oracle,
    targets: &[Target],
) -> Vec<String> {
    let expected = match counted(hunt, "oracle", || oracle.judge(kernel)) {
        Ok(expected) => expected,
        Err(why) => {
            let place = save(hunt, kernel, "oracle", |_| String::new());
            return vec![format!("the oracle: {why}\n    {place}")];
        }
    };
    let mut reports = Vec::new();
    for target in targets.iter().filter(|target| target.takes(kernel, &expected)) {
        let check = || target.check(oracle, kernel, &expected).map_or(Ok(()), Err);
        let Err(why) = counted(hunt, &target.name, check) else { continue };
        let mut report = format!("{}: {why}", target.name);
        let mut kernel = kernel.clone();
        if std::env::var_os("TC_REDUCE").is_some() {
            kernel = reduce::reduce(&kernel, |it| {
                let found =
                    oracle.judge(it).ok().and_then(|expected| target.check(oracle, it, &expected));
                found.is_some_and(|found| are_alike(&found, &why))
            });
            report += &format!("\n    it needs {:?}", reduce::names_of_pieces(&kernel));
        }
        let line = |files: &Files| format!(" && tc {}", target.line(&kernel, files, &expected));
        reports.push(format!("{report}\n    {}", save(hunt, &kernel, &target.name, line)));
    }
    reports
}

/// Whether two failures start with the same word: an error's code, or the name of a wrong buffer.
fn are_alike(one: &str, other: &str) -> bool {
    one.split(' ').next() == other.split(' ').next()
}

fn counted<T>(
    hunt: &'static str,
    target: &str,
    work: impl FnOnce() -> Result<T, String>,
) -> Result<T, String> {
    let start = Instant::now();
    let result = work();
    tally::update(hunt, target, |tally| {
        *(if result.is_ok() { &mut tally.right } else { &mut tally.wrong }) += 1;
        tally.seconds += start.elapsed().as_secs_f64();
    });
    result
}

/// Keeps the kernel's files, and returns the commands that repeat the failure.
fn save(
    hunt: &str,
    kernel: &Kernel,
    target: &str,
    command: impl FnOnce(&Files) -> String,
) -> String {
    let folder =
        crate::folder_of_failures().unwrap().join(format!("{hunt}{}-{target}", kernel.seed));
    format!("cd {}{}", folder.display(), command(&Files::write(kernel, &folder)))
}
