//! `tc build -O0` beside `llc -O0`, on csmith programs: `cargo bench --bench programs`.
//!
//! After `--`, any of `counts`, `compile` and `run` choose parts. If `$TPDE_LLC` names a `tpde-llc`
//! binary, that is measured too. docs/programs.md describes the method.

mod compile;
mod counts;
mod run;
mod tools;

use std::fs;
use std::path::Path;

use tools::Compiler;

fn main() {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    if words.iter().any(|word| word == counts::UNDER_CALLGRIND) {
        return counts::work();
    }
    let compilers = Compiler::all();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("csmith");
    fs::create_dir_all(&folder).unwrap();
    std::env::set_current_dir(folder).unwrap();
    let is_wanted = |part: &str| words.is_empty() || words.iter().any(|word| word == part);
    if is_wanted("counts") {
        counts::report();
    }
    if is_wanted("compile") {
        compile::report(&compilers);
    }
    if is_wanted("run") {
        run::report(&compilers);
    }
}
