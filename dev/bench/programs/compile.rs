//! The time of each compiler's whole process, on several programs linked into one.

use std::fs;
use std::time::Instant;

use crate::tools::{CLANG, Compiler, csmith, heading, row, run};

const PROGRAMS: u32 = 12;
/// Each figure is the least of this many, since other load only ever adds time.
const ROUNDS: usize = 20;

/// In milliseconds.
#[derive(Clone, Copy)]
struct Times {
    /// Of all threads together, in the process and in the kernel.
    processor: f64,
    wall: f64,
}

pub fn report(compilers: &[Compiler]) {
    make_inputs();
    let unknown = Times { processor: f64::MAX, wall: f64::MAX };
    let mut least = vec![[unknown; 2]; compilers.len()];
    // The compilers take turns, so that a busy spell slows them all.
    for _ in 0..ROUNDS {
        for (compiler, least) in compilers.iter().zip(&mut least) {
            for (input, least) in ["linked.bc", "empty.bc"].into_iter().zip(least) {
                let times = time(compiler, input);
                least.processor = least.processor.min(times.processor);
                least.wall = least.wall.min(times.wall);
            }
        }
    }
    let each = |figure: fn(&[Times; 2]) -> f64| Vec::from_iter(least.iter().map(figure));
    let goals = compilers.iter().map(|compiler| compiler.goal);
    heading(&format!("Compiling {PROGRAMS} programs linked into one"), compilers);
    let wall = each(|[linked, empty]| linked.wall - empty.wall);
    row("wall time, less start-up", &wall, goals.clone());
    let processor = each(|[linked, empty]| linked.processor - empty.processor);
    row("processor time, less start-up", &processor, goals);
    row("start-up: wall time for an empty `main`", &each(|it| it[1].wall), std::iter::repeat(None));
}

fn make_inputs() {
    let parts = (1..=PROGRAMS).map(|seed| {
        csmith(seed);
        run(&format!("{CLANG} -Dmain=main{seed} {seed}.c -o part{seed}.bc"));
        format!(" part{seed}.bc")
    });
    run(&format!("llvm-link-22 -o linked.bc {}", String::from_iter(parts)));
    fs::write("empty.c", "int main(void) { return 0; }").unwrap();
    run(&format!("{CLANG} empty.c -o empty.bc"));
}

fn time(compiler: &Compiler, input: &str) -> Times {
    // Freeing the previous object's blocks is no part of this compiler's work.
    _ = fs::remove_file("out.o");
    let (processor, wall) = (children_ms(), Instant::now());
    assert!(compiler.compile(input), "{} refuses {input}", compiler.name);
    Times { wall: wall.elapsed().as_secs_f64() * 1e3, processor: children_ms() - processor }
}

/// The processor time of the child processes that have ended.
fn children_ms() -> f64 {
    // SAFETY: it is plain numbers, for the call to fill in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let ms = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    ms(usage.ru_utime) + ms(usage.ru_stime)
}
