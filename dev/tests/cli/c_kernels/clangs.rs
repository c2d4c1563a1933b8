//! Which clang is chosen, how much memory it takes, and that old and new ones agree.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use super::*;
use crate::support::{Finished, assert_contains};

/// The oldest that tc supports, the newest that is tested, and one between.
const MAJORS: [i32; 3] = [15, 19, 22];

/// The version and the program of each.
pub fn all_installed() -> Option<Vec<(i32, PathBuf)>> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let find = |major| {
        let name = format!("clang-{major}");
        let program = std::env::split_paths(&path).map(|it| it.join(&name)).find(|it| it.exists());
        tc_testing::require(&name, program.is_some()).then_some((major, program?))
    };
    MAJORS.into_iter().map(find).collect()
}

/// Whether `$CLANG`, if it is set, has at least this version.
pub fn is_at_least(major: u32) -> bool {
    let Some(clang) = std::env::var_os("CLANG") else { return true };
    let Finished { stdout, .. } = Command::new(clang).arg("-dumpversion").output().unwrap().into();
    stdout.split('.').next().unwrap().parse::<u32>().unwrap() >= major
}

/// Each of these tests has results of its own to compare with. `dev/bench/check.py --clang` does
/// the same for the benchmark's kernels.
#[test]
fn older_clangs_give_the_same_results() {
    const TESTS: [&str; 7] = [
        "languages::a_group_copies_together_and_halves_have_math",
        "languages::a_kernel_in_plain_c",
        "languages::the_idioms_of_cuda_code",
        "lanes::vectors_in_c_are_written_by_lanes",
        "recorded::layouts_types_and_constants",
        "recorded::on_halves",
        "warps::shuffles_and_votes_in_whole_and_partial_warps",
    ];
    let (Some(clangs), sandbox) = (all_installed(), Sandbox::new()) else { return };
    for (major, program) in &clangs[..2] {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(TESTS).env("CLANG", program).env("TC_TEST_DEVICES", "cpu");
        let output = command.env("TC_CACHE_DIR", sandbox.path("cache")).output().unwrap();
        let Finished { stdout, .. } = output.into();
        assert!(stdout.contains(&format!("ok. {} passed", TESTS.len())), "{major}: {stdout}");
    }
}

#[test]
fn the_newest_clang_on_the_path_is_chosen() {
    let Some(clangs) = all_installed() else { return };
    let sandbox = Sandbox::new();
    sandbox.write("main.c", "int main(void) { return __clang_major__; }");
    let run = || {
        let mut command = sandbox.command("run main.c");
        command.env("PATH", "first:second").env("TC_CACHE_DIR", "cache").env_remove("CLANG");
        Finished::from(command.output().unwrap())
    };
    let script = |name: &str, text: &str| {
        sandbox.write(name, format!("#!/bin/sh\n{text}"));
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    };
    ["first", "second"].iter().for_each(|folder| fs::create_dir(sandbox.path(folder)).unwrap());
    assert_contains(&run().stderr, &["TC-E1507", "needs clang", "install clang 15 or later"]);
    script("first/clang-14", "exit 1");
    assert_contains(&run().stderr, &["TC-E1507", "15 or later, and first/clang-14 is clang 14"]);
    script("first/clang", "echo clang version 13.0.1; exit 1");
    assert_contains(&run().stderr, &["TC-E1507", "15 or later, and first/clang is clang 13"]);
    for ((major, program), name) in clangs.iter().zip(["clang-15", "clang", "clang-100"]) {
        symlink(program, sandbox.path("second").join(name)).unwrap();
        assert_eq!(run().status, Some(*major));
    }
}

/// The loader writes what it loads into a log for each process.
#[test]
#[cfg(target_env = "gnu")]
fn kernels_and_programs_run_without_libllvm() {
    if !require_clang() {
        return;
    }
    let sandbox = &Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global uint *y) { *y = 7; }");
    sandbox.write("k.cu", "__global__ void k(unsigned *y) { *y = 7; }");
    sandbox.write("k.c", "#include <tc.h>\nTC_KERNEL void k(unsigned *y) { *y = 7; }");
    sandbox.write("k.rs", "#[tc::kernel] fn k(y: &tc::gpu::View<u32>) { y[0].set(7) }");
    sandbox.write("main.c", "int main(void) { return 7; }");
    sandbox.write("main.rs", "#[unsafe(no_mangle)] extern \"C\" fn main() -> i32 { 7 }");
    optimise(sandbox, "k.cl");
    let run = |line: &str| {
        let mut command = sandbox.command(line);
        command.env("LD_DEBUG", "files").env("LD_DEBUG_OUTPUT", sandbox.path("log"));
        let child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
        let log = format!("log.{}", child.id());
        let finished = Finished::from(child.wait_with_output().unwrap());
        (finished, sandbox.read(&log).contains("libLLVM"))
    };
    for file in ["optimised.bc", "k.cl", "k.cu", "k.c", "k.rs"] {
        for (line, result) in [
            (format!("run {file} --global 1 -- zeros:1"), "= [7]"),
            (format!("run {file} --global 1 --device interp -- zeros:1"), "= [7]"),
            (format!("emit --target metal {file}"), "kernel void"),
        ] {
            let (finished, has_loaded) = run(&line);
            assert!(finished.stdout.contains(result) && !has_loaded, "{line}");
        }
    }
    for line in ["run main.c", "run main.rs", "run main.c --device interp"] {
        let (finished, has_loaded) = run(line);
        assert_eq!((finished.status, has_loaded), (Some(7), false), "{line}");
    }
    // The log does show it where it is loaded.
    assert!(run("run main.c --tier optimized").1);
}

/// 9,000 calls, for which clang would take 450 MB.
fn many_calls(before: &str) -> String {
    let calls = "#define A x = rotate(x, y) + bitselect(x, y, x);\n#define B A A A A A A A A A A\n\
                 #define C B B B B B B B B B B\n#define D C C C C C C C C C C C C C C C\n";
    format!(
        "{before}\n{calls}uint unused(uint x, uint y) {{ D D D return x; }}\n\
         kernel void k(global uint *a) {{ a[0] = min(a[0] + 5, 9u); }}"
    )
}

#[test]
#[cfg(target_os = "linux")]
fn many_calls_of_built_ins_take_little_memory_and_mean_the_same() {
    if !require_clang() {
        return;
    }
    let sandbox = &Sandbox::new();
    let run = Run { sandbox, kernel: "k", sizes: [[1, 1]; 2], arguments: vec![buffer("<u4", [0])] };
    // A file's own function hides the built-in, even where that would suit better.
    sandbox.write("own.cl", many_calls("uint min(uint a, int b) { return 77; }"));
    assert_eq!(run.on_tc("own.cl", "").0[0].bits(), [77]);

    sandbox.write("many.cl", many_calls(""));
    let mut command = sandbox.command("list many.cl");
    #[expect(clippy::zombie_processes, reason = "`wait4` waits for it")]
    let child =
        command.env("TC_CACHE_DIR", "").stdout(std::process::Stdio::null()).spawn().unwrap();
    // SAFETY: the call waits for our own child, and fills in plain numbers.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (1, std::mem::zeroed());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    assert!(status == 0 && usage.ru_maxrss < 300 << 10, "{status}, {} kB", usage.ru_maxrss);
}
