//! Calls the shared library from C, Python and Java.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use tc_testing::require;

fn own(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Cargo puts it beside the test.
fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}tc_host{DLL_SUFFIX}"))
}

fn works(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

fn output_on(device: &str, command: &mut Command) -> String {
    let output = command.env("TC_DEVICE", device).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} gave {}:\n{said}", output.status);
    assert_eq!(said, "", "the library prints nothing");
    String::from_utf8(output.stdout).unwrap()
}

fn compile_c(sources: &[&str], folder: &Path) -> Command {
    let program = folder.join("program");
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I"]).arg(own("include"));
    output_on("", cc.args(sources.iter().map(|it| own(it))).arg(library()).arg("-o").arg(&program));
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", library().with_file_name(""));
    command
}

#[test]
fn every_function_works_and_refuses_misuse() {
    let folder = tempfile::tempdir().unwrap();
    let mut program = compile_c(&["tests/interface.c"], folder.path());
    program.arg(own("../java/classes")).arg(own("tests/reverse.tcir"));
    let has_opencl = require("OpenCL", tc::Device::open("opencl").is_ok());
    for device in ["cpu", "interp"].into_iter().chain(has_opencl.then_some("opencl:0")) {
        assert_eq!(output_on(device, &mut program), "passed\n");
    }
}

/// A host with an LLVM of its own would otherwise call tc's stubs for it.
#[test]
fn no_function_of_llvm_is_exported_or_imported() {
    if require("nm", works(Command::new("nm").arg("--version"))) {
        let symbols = output_on("", Command::new("nm").arg("--dynamic").arg(library()));
        assert!(symbols.contains(" tc_") && !symbols.contains(" LLVM"), "{symbols}");
    }
}

#[test]
fn the_c_example() {
    if require("clang 22", works(Command::new("clang-22").arg("--version"))) {
        let folder = tempfile::tempdir().unwrap();
        let mut program = compile_c(&["examples/saxpy.c"], folder.path());
        assert_eq!(output_on("cpu", &mut program), "12 24 36 48 60\n");
    }
}

#[test]
fn a_source_takes_options_and_gives_warnings() {
    if require("clang 22", works(Command::new("clang-22").arg("--version"))) {
        let folder = tempfile::tempdir().unwrap();
        let said = output_on("cpu", &mut compile_c(&["tests/options.c"], folder.path()));
        assert!(said.starts_with("42\nwarning") && said.contains("spare"), "{said}");
    }
}

#[test]
fn the_python_example() {
    let python = || Command::new(std::env::var_os("TC_PYTHON").unwrap_or("python3".into()));
    if require("Python with NumPy", works(python().args(["-c", "import numpy"]))) {
        let args = [own("examples/saxpy.py"), library(), own("../java/classes")];
        assert_eq!(
            output_on("cpu", python().args(args)),
            "equal to NumPy's: True\n\
             error[TC-E5001]: index 10 is out of bounds for length 10, in work-item (10, 0, 0)\n"
        );
    }
}

#[test]
fn the_java_example() {
    let jdk = std::env::var_os("TC_NEWER_JDK");
    if require("a JDK of 22 or later in TC_NEWER_JDK", jdk.is_some()) {
        let mut java = Command::new(Path::new(&jdk.unwrap()).join("bin/java"));
        java.args(["--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"]);
        java.args([own("examples/Saxpy.java"), library(), own("../java/classes")]);
        assert_eq!(output_on("cpu", &mut java), "[12.0, 24.0, 36.0, 48.0, 60.0]\n");
    }
}

#[test]
fn a_caller_can_read_why_a_gpu_was_passed_over() {
    let Some(cuda) = tc_testing::cuda::StandInCuda::build() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut program = compile_c(&["tests/warnings.c"], folder.path());
    let path = std::env::join_paths([cuda.folder(), &library().with_file_name("")]).unwrap();
    let mut output = |fault, error| {
        cuda.serve(&mut program, fault)
            .env("STAND_IN_INIT", error)
            .env("OCL_ICD_VENDORS", "/nonexistent");
        output_on("", program.env("LD_LIBRARY_PATH", &path))
    };
    let refused = output("build", "0");
    assert!(
        refused.starts_with("cpu\nwarning[TC-W5106]: cuda:0 ") && refused.contains("refuses"),
        "{refused}"
    );
    assert!(output("", "803").contains("DRIVER_MISMATCH"));
    assert_eq!([output("", "100"), output("", "0")], ["cpu\n", "cuda:0\n"]);
}

/// Straight code of this length takes LLVM seconds.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn an_application_ends_without_waiting_for_llvm() {
    if !require("libLLVM", tc::Module::from_llvm(b"").is_ok()) {
        return;
    }
    let steps = (0..10_000).map(|n| {
        format!("%a{n} = volatile_load.f32 %x, {}\n%b{n} = fadd.f32 %a{n}, %v{n}\n", n % 16)
            + &format!("%v{} = fmul.f32 %b{n}, %v{}\n", n + 1, n / 2)
    });
    let head = "kernel slow(x: f32[]) {\nb0(%x: ptr, %n: i64):\n%v0 = load.f32 %x, 0\n";
    let text = format!("{head}{}store %x, 0, %v10000\nreturn\n}}", String::from_iter(steps));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("slow.tcir"), text).unwrap();
    let mut program = compile_c(&["tests/ending.c"], folder.path());
    program.arg(folder.path().join("slow.tcir"));
    assert_eq!(output_on("", &mut program), "ended\n");
    assert_eq!(output_on("", program.arg("from another thread")), "ended\n");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn an_object_of_the_first_release_still_runs_on_a_device() {
    if !require("OpenCL", tc::Device::open("opencl").is_ok()) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let sources = ["../dev/tests/released/caller.c", "../dev/tests/released/object.o"];
    let mut program = compile_c(&sources, folder.path());
    // PoCL makes a folder in its cache for what it builds.
    let cache = folder.path().join("cache");
    program.env("POCL_CACHE_DIR", &cache).env("TC_CACHE_DIR", "");
    for (device, has_built) in [("cpu", false), ("opencl", true)] {
        assert_eq!(output_on(device, &mut program), "0 961 1025\n");
        let mut entries = cache.read_dir().into_iter().flatten();
        assert_eq!(entries.any(|entry| entry.unwrap().path().is_dir()), has_built);
    }
}
