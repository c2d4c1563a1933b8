//! How fast each compiler's code runs.
//!
//! Many csmith programs never end, and most of the rest take less time than starting a process.
//! So each reports the time of its own `main`.

use std::fs;
use std::process::Command;

use crate::tools::{Compiler, csmith, heading, row, run};

const PROGRAMS: u32 = 100;
/// Each figure is the least of this many.
const ROUNDS: usize = 3;

struct Outcome {
    milliseconds: f64,
    checksum: Vec<u8>,
}

pub fn report(compilers: &[Compiler]) {
    fs::write("timer.c", include_str!("timer.c")).unwrap();
    run("cc -O2 -c timer.c");
    let (mut totals, mut ended) = (vec![0.0; compilers.len()], 0);
    for seed in 1..=PROGRAMS {
        // tc comes last, and has to succeed wherever all the others do.
        let others = compilers[1..].iter().map(|compiler| outcome(compiler, seed));
        let Some(mut outcomes) = Option::<Vec<_>>::from_iter(others) else { continue };
        outcomes.insert(0, outcome(&compilers[0], seed).expect("it ends with tc's code too"));
        for ((total, outcome), compiler) in totals.iter_mut().zip(&outcomes).zip(compilers) {
            assert_eq!(outcome.checksum, outcomes[1].checksum, "{}, seed {seed}", compiler.name);
            *total += outcome.milliseconds;
        }
        ended += 1;
    }
    heading("Running", compilers);
    let goals = compilers.iter().map(|compiler| compiler.goal.and(Some(1.0)));
    row(&format!("`main` of the {ended} programs that all compile and that end"), &totals, goals);
}

/// Absent if the compiler refuses the program, or that does not end within a second.
fn outcome(compiler: &Compiler, seed: u32) -> Option<Outcome> {
    if !compiler.compile(&csmith(seed)) {
        println!("{} refuses seed {seed}", compiler.name);
        return None;
    }
    run("cc out.o timer.o -Wl,--wrap=main");
    let runs = (0..ROUNDS).map(|_| {
        let output = Command::new("./a.out").output().unwrap();
        let milliseconds = String::from_utf8(output.stderr).ok()?.parse().ok()?;
        Some(Outcome { milliseconds, checksum: output.stdout })
    });
    let runs = runs.collect::<Option<Vec<_>>>()?;
    runs.into_iter().min_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds))
}
