//! The compilers that are compared, and the tools that make their inputs.

use std::path::{Path, PathBuf};
use std::process::Command;

pub const CLANG: &str = "clang-22 -O0 -w -c -emit-llvm -I/usr/include/csmith";

pub struct Compiler {
    pub name: &'static str,
    program: PathBuf,
    options: &'static str,
    /// How many times as fast as this one tc is meant to compile.
    pub goal: Option<f64>,
}

impl Compiler {
    /// tc comes first, and `llc` second.
    pub fn all() -> Vec<Compiler> {
        let tc = Compiler {
            name: "tc",
            program: env!("CARGO_BIN_EXE_tc").into(),
            options: "build -O0 --target x86-64",
            goal: None,
        };
        let llc = Compiler {
            name: "llc",
            program: "llc-22".into(),
            options: "-O0 -relocation-model=pic -filetype=obj",
            goal: Some(6.0),
        };
        let tpde = std::env::var_os("TPDE_LLC").map(|path| Compiler {
            name: "TPDE",
            program: Path::new(&path).canonicalize().expect("$TPDE_LLC names a file"),
            options: "",
            goal: Some(2.0),
        });
        [tc, llc].into_iter().chain(tpde).collect()
    }

    /// Writes `out.o`, and returns whether it could.
    pub fn compile(&self, bitcode: &str) -> bool {
        let mut command = Command::new(&self.program);
        command.args(self.options.split_whitespace()).args([bitcode, "-o", "out.o"]);
        // Cargo sets this, and each of its folders would be searched for each library.
        let status = command.env_remove("LD_LIBRARY_PATH").status();
        status.unwrap_or_else(|error| panic!("{command:?} did not start: {error}")).success()
    }
}

/// The program of a seed, as bitcode that is kept for later runs.
pub fn csmith(seed: u32) -> String {
    let file = format!("{seed}.bc");
    if !Path::new(&file).exists() {
        run(&format!("csmith --seed {seed} -o {seed}.c"));
        run(&format!("{CLANG} {seed}.c -o {file}"));
    }
    file
}

/// Returns what the command printed.
pub fn run(line: &str) -> String {
    let mut words = line.split_whitespace();
    let output = Command::new(words.next().unwrap()).args(words).output();
    let output = output.unwrap_or_else(|error| panic!("`{line}` did not start: {error}"));
    assert!(output.status.success(), "`{line}`: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

/// Prints a row of a table: the milliseconds of each compiler, and how many times tc's they are.
pub fn row(what: &str, times: &[f64], goals: impl Iterator<Item = Option<f64>>) {
    print!("| {what} |");
    for (time, goal) in times.iter().zip(goals) {
        let ratio = time / times[0];
        match goal {
            Some(goal) => print!(" {time:.1} ({ratio:.2}x; {goal}x {}) |", verdict(ratio >= goal)),
            None => print!(" {time:.1} |"),
        }
    }
    println!();
}

pub fn heading(what: &str, compilers: &[Compiler]) {
    let names = String::from_iter(compilers.iter().map(|it| format!(" {}, ms |", it.name)));
    println!("\n| {what} |{names}\n| --- |{}", " ---: |".repeat(compilers.len()));
}
