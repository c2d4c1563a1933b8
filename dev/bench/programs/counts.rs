//! The machine instructions that tc executes for each LLVM instruction, counted by callgrind.

use std::fs;
use std::hint::black_box;
use std::process::Command;

use tc_driver::object::of_program;
use tc_frontend::llvm::LlvmModule;
use tc_ir::{Compilation, CpuLevel, Module, Options, Platform};

use crate::tools::{csmith, run, verdict};

pub const UNDER_CALLGRIND: &str = "--under-callgrind";
const PROGRAMS: u32 = 20;
const BACK_END_GOAL: usize = 1200;

pub fn report() {
    let instructions: usize = (1..=PROGRAMS).map(size).sum();
    let [front, back] = ["translate", "generate"].map(|stage| count(stage) / instructions);
    println!("Machine instructions for each of {instructions} LLVM instructions:");
    println!("  {front} from bitcode to tc's IR");
    println!(
        "  {back} from there to an object ({BACK_END_GOAL} {})",
        verdict(back <= BACK_END_GOAL)
    );
}

pub fn work() {
    for seed in 1..=PROGRAMS {
        black_box(generate(translate(fs::read(csmith(seed)).unwrap())));
    }
}

/// The machine instructions in the function `stage` and in all that it calls.
fn count(stage: &str) -> usize {
    // With one processor tc starts no threads, whose work callgrind would not count here.
    let output = Command::new("taskset")
        .args(["-c", "0", "valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"])
        .arg(format!("--toggle-collect=programs::counts::{stage}"))
        .arg(std::env::current_exe().unwrap())
        .arg(UNDER_CALLGRIND)
        .output()
        .expect("taskset is installed");
    let log = String::from_utf8_lossy(&output.stderr);
    let count = log.lines().find_map(|line| line.split_once("Collected : ")?.1.parse().ok());
    count.filter(|&it| it > 0).unwrap_or_else(|| panic!("{log}"))
}

/// In LLVM instructions, each of which is a line that is indented by two spaces.
fn size(seed: u32) -> usize {
    let text = run(&format!("llvm-dis-22 {} -o -", csmith(seed)));
    let lines = text.lines().filter_map(|line| line.strip_prefix("  "));
    lines.filter(|line| !line.starts_with([' ', ']'])).count()
}

#[inline(never)]
fn translate(bitcode: Vec<u8>) -> Module {
    LlvmModule::parse(bitcode, "csmith").unwrap().program(Platform::HOST).unwrap()
}

/// Hands the module back, since `tc build` does not free it either.
#[inline(never)]
fn generate(mut module: Module) -> (Vec<u8>, Module) {
    let mut compilation = Compilation::new(Options { optimize: false, ..Options::default() });
    let object = of_program(&mut module, Platform::HOST, CpuLevel::Generic, &mut compilation);
    (object.unwrap(), module)
}
