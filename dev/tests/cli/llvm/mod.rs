//! LLVM input and source files. What a program does is compared with clang's build of it.

mod bitcode;
mod operations;

use std::process::Command;

use tc_ir::Code;
use tc_testing::compilers::require_clang;

use crate::support::*;

const CLANG: &str = "clang-22";

/// A sandbox with a link to `dev/tests/llvm`, if clang is there. It brings libLLVM.
fn with_clang() -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(in_repository("dev/tests/llvm"), sandbox.path("llvm")).unwrap();
    tc_testing::require(CLANG, Command::new(CLANG).arg("--version").output().is_ok())
        .then_some(sandbox)
}

fn shell(sandbox: &Sandbox, line: &str) -> Finished {
    Command::new("sh").args(["-c", line]).current_dir(sandbox.path(".")).output().unwrap().into()
}

#[track_caller]
fn make(sandbox: &Sandbox, line: &str) {
    let finished = shell(sandbox, line);
    assert_eq!(finished.status, Some(0), "{line}\n{}", finished.stderr);
}

/// `file` does the same under each `tc run` line as when clang builds it.
#[track_caller]
fn assert_agrees(sandbox: &Sandbox, file: &str, lines: &[&str]) {
    make(sandbox, &format!("{CLANG} -w {file} -lm -o native"));
    let expected = shell(sandbox, "./native");
    assert!(expected.status.is_some() && expected.stdout.lines().count() > 4);
    for line in lines {
        let found = sandbox.tc(&format!("run {file} {line}"));
        let pairs = expected.stdout.lines().zip(found.stdout.lines());
        let wrong: Vec<_> = pairs.filter(|(expected, found)| expected != found).collect();
        assert!(wrong.is_empty(), "{file} {line}: {wrong:#?}");
        assert_eq!((found.status, found.stderr.as_str()), (expected.status, ""), "{file} {line}");
        assert_eq!(found.stdout, expected.stdout, "{file} {line}");
    }
}

#[test]
fn every_operation_agrees_at_every_width() {
    let Some(sandbox) = with_clang() else { return };
    sandbox.write("all.ll", operations::program());
    assert_agrees(&sandbox, "all.ll", &["-O0 --tier baseline", "--tier baseline"]);
}

#[test]
fn c_agrees_at_every_level() {
    let Some(sandbox) = with_clang() else { return };
    assert_agrees(&sandbox, "llvm/features.c", &["", "--tier optimized"]);
    for (level, flags) in
        ["-O0 -S", "-O1 -g -c", "-O2 -fno-math-errno -c", "-O3 -c"].iter().enumerate()
    {
        let file = format!("O{level}.{}", if level == 0 { "ll" } else { "bc" });
        make(&sandbox, &format!("{CLANG} {flags} -emit-llvm llvm/features.c -o {file}"));
        assert_agrees(&sandbox, &file, &["-O0 --tier baseline", "--tier baseline"]);
    }
}

/// Debian's default clang is from before opaque pointers.
#[test]
fn bitcode_of_another_clang_agrees() {
    let Some(sandbox) = with_clang().filter(|_| require_clang()) else { return };
    for level in [0, 2] {
        make(&sandbox, &format!("clang -O{level} -c -emit-llvm llvm/features.c -o other.bc"));
        assert_agrees(&sandbox, "other.bc", &["--tier baseline"]);
    }
}

#[test]
fn rust_agrees_when_optimised() {
    let Some(sandbox) = with_clang() else { return };
    for level in [1, 3] {
        let flags = format!("--edition=2024 --crate-type=lib -Cpanic=abort -Copt-level={level}");
        make(&sandbox, &format!("rustc {flags} --emit=llvm-bc llvm/features.rs"));
        assert_agrees(&sandbox, "features.bc", &["--tier baseline", "--tier optimized"]);
    }
}

/// `ldiv` gives all 64 bits of the remainder, 0x1000005.
#[test]
fn bits_above_an_odd_width_are_dropped() {
    let Some(sandbox) = with_clang() else { return };
    let text = "declare {i64, i24} @ldiv(i64, i64)
        define i32 @main() {
          %both = call {i64, i24} @ldiv(i64 16777221, i64 99999999)
          %rest = extractvalue {i64, i24} %both, 1
          %five = icmp eq i24 %rest, 5
          %status = select i1 %five, i32 5, i32 6
          ret i32 %status
        }";
    sandbox.write("odd.ll", text);
    assert_eq!(sandbox.tc("run odd.ll --tier baseline").status, Some(5));
}

#[test]
fn a_compiler_gets_its_flags_and_is_heard() {
    let Some(sandbox) = with_clang() else { return };
    std::fs::create_dir(sandbox.path("headers")).unwrap();
    sandbox.write("headers/one.h", "#define ONE 1\n#warning mind this\n");
    sandbox.write("-sum.c", "#include <one.h>\nint main(void) { return ONE + TWO + FOUR; }\n");
    let finished = sandbox.tc("run ./-sum.c -I headers -DTWO=2 --cflag -DFOUR=4");
    assert_eq!(finished.status, Some(7));
    assert_contains(&finished.stderr, &["warning[TC-W1509]", "one.h:2", "mind this"]);
    let message = sandbox.refuses("run ./-sum.c -I headers", Code::SourceRefused);
    assert_contains(&message, &["sum.c:2", "undeclared identifier 'TWO'"]);
    sandbox.refuses("run absent.c", Code::UnreadableFile);
    let finished =
        Finished::from(sandbox.command("run ./-sum.c").env("CLANG", "./none").output().unwrap());
    assert_contains(&finished.stderr, &["error[TC-E1507]", "./none"]);

    let main = "#[cfg(answer = \"yes\")] #[unsafe(no_mangle)] extern \"C\" fn main() -> i32 { 9 }";
    sandbox.write("nine.rs", main);
    assert_eq!(sandbox.tc("run nine.rs -D answer=yes").status, Some(9));
}

#[test]
fn java_source_needs_no_class_path() {
    if !tc_testing::require("javac", Command::new("javac").arg("-version").output().is_ok()) {
        return;
    }
    let sandbox = Sandbox::new();
    let source = in_repository("java/examples/com/example/Kernels.java");
    std::fs::copy(source, sandbox.path("Kernels.java")).unwrap();
    let expected = sandbox.succeeds(&format!("emit --target cuda {SAXPY}"));
    assert_eq!(sandbox.succeeds("emit --target cuda Kernels.java saxpy"), expected);
    sandbox.write("Broken.java", "class Broken { int x = y; }");
    assert_contains(&sandbox.refuses("list Broken.java", Code::SourceRefused), &["Broken.java:1"]);
}

#[test]
fn bad_ir_gets_its_code() {
    let Some(sandbox) = with_clang() else { return };
    let main = |body: &str| format!("define i32 @main() {{\n  {body}\n  ret i32 0\n}}\n");
    let newer = main("frobnicate") + "!0 = !{!\"clang version 99.1.0\"}\n";
    let local = "@x = thread_local global i32 0\n".to_owned() + &main("load i32, ptr @x");
    for (text, code, mention) in [
        (main("frobnicate"), Code::MalformedLlvm, "at bad.ll:2"),
        (main("%x = add i32 %y, 1\n%y = add i32 %x, 1"), Code::InvalidLlvm, "dominate"),
        (newer, Code::NewerLlvm, "from LLVM 99"),
        (main("load x86_fp80, ptr null"), Code::UnsupportedLlvm, "x86_fp80"),
        (main("call void asm \"nop\", \"\"()"), Code::UnsupportedLlvm, "inline assembly"),
        (main("call i64 @llvm.readcyclecounter()"), Code::UnsupportedLlvm, "readcyclecounter"),
        (main("load [99999999999 x {}], ptr null"), Code::InputTooLarge, "scalars"),
        (local, Code::UnsupportedLlvm, "thread-local"),
    ] {
        sandbox.write("bad.ll", text);
        assert_contains(&sandbox.refuses("run bad.ll --tier baseline", code), &[mention]);
    }
    sandbox
        .write("vector.ll", "define void @f(<8 x i32> %x) { ret void }\n".to_owned() + &main(""));
    sandbox.succeeds("run vector.ll --tier baseline");
    let message = sandbox.refuses("build vector.ll --target x86-64 -o f.o", Code::UnsupportedLlvm);
    assert_contains(&message, &["<8 x i32>"]);
    for (library, code) in [("./none.so", "TC-E1501"), ("libm.so.6", "TC-E1502")] {
        let output = sandbox.command("run bad.ll").env("TC_LIBLLVM", library).output().unwrap();
        assert_contains(&Finished::from(output).stderr, &[code, library]);
    }
}

#[test]
fn damaged_input_never_kills_tc() {
    let Some(sandbox) = with_clang() else { return };
    // LLVM's parser recurses on this until its stack overflows.
    sandbox.write("deep.ll", format!("@x = global {}", "{".repeat(4_000_000)));
    assert_contains(&sandbox.refuses("list deep.ll", Code::MalformedLlvm), &["gave up", "signal"]);

    make(&sandbox, &format!("{CLANG} -O1 -emit-llvm -c llvm/features.c"));
    let (intact, mut rng) =
        (std::fs::read(sandbox.path("features.bc")).unwrap(), fastrand::Rng::with_seed(1));
    for _ in 0..30 {
        let mut bytes = intact.clone();
        bytes[rng.usize(..intact.len())] ^= 1 << rng.u8(..8);
        sandbox.write("damaged.bc", bytes);
        let Finished { status, stderr, .. } =
            sandbox.tc("build damaged.bc --target x86-64 -O0 -o out.o");
        let is_refused =
            status == Some(1) && stderr.contains("error[TC-") && !stderr.contains("E9001");
        assert!(status == Some(0) || is_refused, "{status:?}: {stderr}");
    }
}
