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

fn compile_c(source: &str, folder: &Path) -> Command {
    let program = folder.join("program");
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I"]).arg(own("include"));
    output_on("", cc.arg(own(source)).arg(library()).arg("-o").arg(&program));
    let mut command = Command::new(program);
    command.env("LD_LIBRARY_PATH", library().with_file_name(""));
    command
}

#[test]
fn every_function_works_and_refuses_misuse() {
    let folder = tempfile::tempdir().unwrap();
    let mut program = compile_c("tests/interface.c", folder.path());
    program.arg(own("../java/classes")).arg(own("tests/reverse.tcir"));
    let has_opencl = require("OpenCL", tc::Device::open("opencl").is_ok());
    for device in ["cpu", "interp"].into_iter().chain(has_opencl.then_some("opencl:0")) {
        assert_eq!(output_on(device, &mut program), "passed\n");
    }
}

#[test]
fn the_c_example() {
    if require("clang 22", works(Command::new("clang-22").arg("--version"))) {
        let folder = tempfile::tempdir().unwrap();
        let mut program = compile_c("examples/saxpy.c", folder.path());
        assert_eq!(output_on("cpu", &mut program), "12 24 36 48 60\n");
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
