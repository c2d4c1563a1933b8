//! Runs the programs of `java/runtime/tests` on `tc.jar` and the shared library.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;
use std::process::Command;

use tc_testing::require;

const PROGRAMS: [&str; 4] = ["Data", "Grids", "Live", "Matrices"];

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [said, warned] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success() && warned.is_empty(), "{command:?}:\n{said}{warned}");
    said.into_owned()
}

#[test]
fn task_graphs_run_on_each_device() {
    let jdk = std::env::var_os("TC_NEWER_JDK");
    if !require("a JDK of 22 or later in TC_NEWER_JDK", jdk.is_some()) {
        return;
    }
    let tool = |name| {
        let mut command = Command::new(Path::new(jdk.as_ref().unwrap()).join("bin").join(name));
        command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../java"));
        command
    };
    let folder = tempfile::tempdir().unwrap();
    let sources = ["Checks"].iter().chain(&PROGRAMS);
    output_of(
        tool("javac")
            .args(["-g", "-Xlint:all", "-Werror", "-J-XX:TieredStopAtLevel=1", "-cp", "tc.jar"])
            .args(["-sourcepath", "runtime/tests:runtime/api:api", "-d"])
            .arg(folder.path())
            .args(sources.map(|name| format!("runtime/tests/programs/{name}.java")))
            .args(stand_ins()),
    );
    let library = format!("{DLL_PREFIX}tc_host{DLL_SUFFIX}");
    let library = std::env::current_exe().unwrap().with_file_name(library);
    let has_opencl = require("OpenCL", tc::Device::open("opencl").is_ok());
    for devices in ["cpu,interp"].into_iter().chain(has_opencl.then_some("opencl:0,cpu")) {
        let said = output_of(
            tool("java")
                .args(["--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"])
                // This has the JVM check each use of JNI. It also watches PoCL's signal handlers.
                .args(devices.starts_with("cpu").then_some("-Xcheck:jni"))
                .arg(format!("-Dtc.library={}", library.display()))
                .arg(format!("-Dtc.devices={devices}"))
                .args(["-cp", &format!("{}:tc.jar", folder.path().display()), "programs.Checks"])
                .args(PROGRAMS),
        );
        assert_eq!(said, PROGRAMS.map(|name| format!("{name} ran\n")).concat());
    }
}

/// The jar needs some that no program names.
fn stand_ins() -> Vec<std::path::PathBuf> {
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../java/runtime/api"));
    let (mut folders, mut files) = (vec![root.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() { folders.push(path) } else { files.push(path) }
        }
    }
    files
}
