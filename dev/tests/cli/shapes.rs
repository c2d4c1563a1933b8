//! Java's containers as arguments, and sizes that depend on arguments.

use std::path::Path;
use std::process::Command;

use tc_ir::Code;

use crate::support::{Finished, Sandbox, assert_contains, float_bytes};

const SHAPES: &str = "--cp classes kernels.Shapes";

#[test]
fn a_container_is_one_file_of_its_shape() {
    let sandbox = Sandbox::new();
    sandbox.write_npy("a.npy", "<f4", "(2, 3)", &float_bytes(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    sandbox.succeeds(&format!("run {SHAPES} matrix --out out -- a.npy zeros:2x3"));
    assert_eq!(sandbox.names_in("out"), ["arg0.npy", "arg1.npy"]);
    assert_eq!(sandbox.open_npy("out/arg1.npy").shape(), [2, 3]);
    assert_eq!(sandbox.read_npy::<f32>("out/arg1.npy"), [4.0, 6.0, 8.0, 1.0, 3.0, 5.0]);

    // Two rows of one pixel, with the lanes flat.
    let preview = sandbox.succeeds(&format!("run {SHAPES} image -- a.npy zeros:2x1x3"));
    assert_contains(&preview, &["out: f32[2, 1, 3] = [1.0, 2.0, 3.0, 4.0, 6.0, 6.0]"]);
    let listed = sandbox.succeeds(&format!("list {SHAPES}"));
    assert_contains(&listed, &["vectors(a: f32[n, 3], shift: f32[3], out: f32[n, 3])"]);
}

#[test]
fn another_shape_is_refused() {
    let sandbox = Sandbox::new();
    for (call, wanted) in [
        ("matrix -- zeros:6 zeros:2x3", "[rows, columns]"),
        ("matrix -- zeros:2x3x1 zeros:2x3", "[rows, columns]"),
        ("matrix -- zeros:0x3000000000 zeros:2x3", "[rows, columns]"),
        ("image -- zeros:2x2x4 zeros:2x2x3", "[height, width, 3]"),
        ("vectors -- zeros:7 zeros:3 zeros:6", "[n, 3]"),
        ("vectors -- zeros:6 zeros:4 zeros:6", "[3]"),
    ] {
        let message = sandbox.refuses(&format!("run {SHAPES} {call}"), Code::WrongArgumentType);
        assert_contains(&message, &[&format!("expected the shape {wanted}")]);
    }
}

#[test]
fn an_atomic_integer_is_a_number_and_comes_back_as_an_array() {
    let line = "run --cp classes kernels.Cooperation counters -- zeros:5 100 7 -3";
    let wanted = ["total: i32[1] = [95]", "wide: i64[1] = [7]", "most: i32[1] = [0]"];
    assert_contains(&Sandbox::new().succeeds(line), &wanted);
}

#[test]
fn a_half_float_is_a_number() {
    let line = "run --cp classes cli.Sizes widen -- -1.5 zeros:1";
    assert_eq!(Sandbox::new().succeeds(line), "out: f32[1] = [-1.5]\n");
}

#[test]
fn constants_fix_lengths_and_shapes() {
    let sandbox = Sandbox::new();
    let emit = "emit --target cuda --cp classes cli.Sizes rowCopy";
    let message = sandbox.refuses(emit, Code::ArraySize);
    assert_contains(&message, &["--const m_columns=VALUE", "--const extra.length=VALUE"]);
    // A position counts the parameters of the source, of which a matrix is one.
    for constants in [
        "--const m_columns=40 --const extra.length=2",
        "--const m.columns=40 --const 1.length=2",
        "--const 0.shape=3x40 --const extra.shape=2 --const 2=1",
    ] {
        assert_contains(&sandbox.succeeds(&format!("{emit} {constants}")), &["float row[42]"]);
    }
    for constant in ["m.shape=3", "m.shape=3xx", "m=3", "extra.length=-1", "3=1", "at.length=1"] {
        sandbox.refuses(&format!("{emit} --const {constant}"), Code::BadConstant);
    }
    let run = "run --cp classes cli.Sizes rowCopy --const m.shape=3x40 --const extra.length=2 --";
    sandbox.succeeds(&format!("{run} random:3x40 zeros:2 1"));
    sandbox.refuses(&format!("{run} random:4x30 zeros:2 1"), Code::BadConstant);
    sandbox.refuses(&format!("{run} random:3x40 zeros:1 1"), Code::BadConstant);
}

#[test]
fn a_run_fixes_the_sizes_that_it_needs() {
    let sandbox = Sandbox::new();
    sandbox.write_npy("m.npy", "<f4", "(2, 3)", &float_bytes(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    sandbox.write_floats("extra.npy", &[0.0, 2.0]);
    let shown = sandbox.succeeds("run --cp classes cli.Sizes rowCopy -- m.npy extra.npy 1");
    assert_contains(&shown, &["extra: f32[2] = [6.0, 2.0]"]);
}

#[test]
fn a_halfs_bits_as_a_float_are_its_value_with_a_remark() {
    let (sandbox, run) = (Sandbox::new(), "run --cp classes cli.Sizes widenBits");
    let Finished { stdout, stderr, .. } = sandbox.tc(&format!("{run} --remarks -- 1.0 zeros:1"));
    assert_eq!(stdout, "out: f32[1] = [1.0]\n");
    assert_contains(&stderr, &["getHalfFloatValue()", "Sizes.java:"]);
    let strict = sandbox.succeeds(&format!("{run} --strict-fp -- 1.0 zeros:1"));
    assert_eq!(strict, "out: f32[1] = [15360.0]\n");
}

#[test]
fn a_local_array_takes_its_size_from_the_launch() {
    let sandbox = Sandbox::new();
    let kernel = "--cp classes cli.Sizes mirror";
    let source = sandbox.succeeds(&format!("emit --target cuda {kernel}"));
    assert_contains(
        &source,
        &["extern __shared__", "ids needs (local_size.x + spare) times 4 bytes"],
    );
    let run = format!("run {kernel} --global 6 --local 3 -- zeros:6");
    assert_eq!(sandbox.succeeds(&format!("{run} 0")), "out: i32[6] = [2, 1, 0, 5, 4, 3]\n");
    sandbox.refuses(&format!("{run} -1"), Code::IndexOutOfBounds);
    sandbox.refuses(&format!("{run} -4"), Code::CheckFailed);
    sandbox.refuses(&format!("{run} 2000000000"), Code::TooMuchLocalMemory);
}

/// The other kernels are compiled by javac 17, which lacks these methods.
#[test]
fn the_methods_of_newer_jdks_give_the_jvms_results() {
    let home = std::env::var_os("TC_NEWER_JDK");
    if !tc_testing::require("TC_NEWER_JDK, the home of JDK 25 or later", home.is_some()) {
        return;
    }
    let (sandbox, bin) = (Sandbox::new(), Path::new(&home.unwrap()).join("bin"));
    let source = crate::support::in_repository("java/tests25/Recent.java");
    let javac =
        Command::new(bin.join("javac")).arg("-d").arg(sandbox.path("new")).arg(source).status();
    assert!(javac.unwrap().success());
    let jvm =
        Command::new(bin.join("java")).arg("-cp").arg(sandbox.path("new")).arg("Recent").output();
    let wanted = String::from_utf8(jvm.unwrap().stdout).unwrap();
    let (values, throwing) = wanted.trim().split_once('\n').unwrap();
    let values: Vec<i64> = values.split(' ').map(|value| value.parse().unwrap()).collect();
    sandbox.succeeds(&format!("run --cp new Recent all --out out -- zeros:{}", values.len()));
    assert_eq!(sandbox.read_npy::<i64>("out/arg0.npy"), values);
    assert_eq!(throwing.lines().count(), 14);
    for arguments in throwing.lines() {
        sandbox
            .refuses(&format!("run --cp new Recent one -- {arguments} zeros:1"), Code::CheckFailed);
    }
}
