//! Random OpenCL C kernels, which the first OpenCL driver runs first.

use std::process::Command;
use std::sync::LazyLock;

use tc_driver::{Input, SourceFlags};
use tc_ir::{Compilation, GpuLanguage, Launch, Result};
use tc_testing::compilers::{DriverArgument, DriverProgram, require_compiler};
use tc_testing::{Argument, Case, Rng};

use crate::grammar::Grammar;
use crate::subject::{Draft, Subject, strict};
use crate::worker::{Log, REFERENCE};

/// A driver is slow to start a build, but PoCL copies the whole program for each of its kernels.
const KERNELS_PER_PROGRAM: u64 = 10;

const GROUPS: [[u32; 2]; 12] = [
    [16, 1],
    [32, 1],
    [64, 1],
    [128, 1],
    [21, 1],
    [1, 1],
    [8, 4],
    [7, 3],
    [4, 4],
    [1, 9],
    [20, 2],
    [16, 8],
];

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::parse(include_str!("opencl.grammar")));

pub fn draft(seed: u64) -> Draft {
    let (rng, name) = (&mut Rng::new(seed), format!("k{seed}"));
    let [across, down] = rng.pick(&GROUPS);
    let extent = [across * rng.range(1..=3) as u32, down * rng.range(1..=2) as u32];
    let launch =
        Launch { global: [extent[0], extent[1], 1], local: [across, down, 1], offset: [0; 3] };
    Draft { seed, source: GRAMMAR.write("file", &name, &[], rng), name, launch, extent }
}

/// What comes before the kernels in a file.
pub fn prelude() -> String {
    GRAMMAR.write("prelude", "", &[], &mut Rng::new(0))
}

pub fn has_tools() -> bool {
    require_compiler(GpuLanguage::OpenCl)
        && tc_testing::require("libLLVM", tc_llvm_tier::load().is_ok())
        && tc_testing::require(
            "clang-22",
            Command::new("clang-22").arg("--version").output().is_ok(),
        )
}

pub fn subjects(drafts: &[Draft], log: &mut Log) -> Vec<Result<Subject>> {
    let mut subjects = Vec::new();
    let program = |draft: &Draft| draft.seed / KERNELS_PER_PROGRAM;
    for drafts in drafts.chunk_by(|a, b| program(a) == program(b)) {
        let source = drafts.iter().fold(prelude(), |text, draft| text + &draft.source);
        // A driver's optimiser is slow, and would be one more thing to doubt.
        let options = "-cl-opt-disable -cl-fp32-correctly-rounded-divide-sqrt";
        let (driver, input) =
            (DriverProgram::build(&source, options), read(&source, program(&drafts[0]) % 3 == 1));
        subjects.extend(drafts.iter().map(|draft| {
            log.start(draft.seed, "linking");
            let case = draft.case(&input)?;
            log.start(draft.seed, REFERENCE);
            Ok(Subject { seed: draft.seed, expected: Ok(run(&driver, &draft.name, &case)), case })
        }));
    }
    subjects
}

/// If `is_optimized`, tc gets what LLVM's passes make of the source, as in a user's `.bc` file.
fn read(source: &str, is_optimized: bool) -> Input {
    let folder = tempfile::tempdir().unwrap();
    let mut path = folder.path().join("hunt.cl");
    std::fs::write(&path, source).unwrap();
    if is_optimized {
        let mut clang = Command::new("clang-22");
        clang.args(["--target=spir64", "-cl-std=CL1.2", "-cl-kernel-arg-info", "-O2", "-w"]);
        assert!(
            clang
                .args(["-emit-llvm", "-c", "hunt.cl"])
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
        path.set_extension("bc");
    }
    let input = Input::file(&path, &SourceFlags::default(), &mut Compilation::new(strict()));
    input.unwrap_or_else(|error| panic!("{error}"))
}

fn run(driver: &DriverProgram, name: &str, case: &Case) -> Vec<Vec<u8>> {
    let mut arguments = Vec::from_iter(case.arguments.iter().map(|&argument| match argument {
        Argument::Scalar(bits) => DriverArgument::Value(bits.to_le_bytes()[..4].into()),
        Argument::Buffer(number) => DriverArgument::Buffer(case.buffers[number].clone()),
        other => unreachable!("{other:?}"),
    }));
    let sizes = [case.launch.global, case.launch.local].map(|[x, y, _]| [x as usize, y as usize]);
    driver.run(name, sizes, &mut arguments);
    let buffers = arguments.into_iter().filter_map(|argument| match argument {
        DriverArgument::Buffer(bytes) => Some(bytes),
        _ => None,
    });
    buffers.collect()
}
