//! `--tier` for programs: moving to LLVM's code while running, and the fallback.

mod library;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use tc_ir::Code;

use crate::programs::{assert_gives, has, shell, with_programs};
use crate::support::*;

const HOT: &str = "100.7 1 goodbye and finished";

/// Runs hot.c until the remarks have named all of `functions`.
fn run_until_optimized(sandbox: &Sandbox, line: &str, functions: &[&str]) {
    let mut command = sandbox.command(line);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut remarks = BufReader::new(child.stderr.take().unwrap()).lines();
    let mut waiting = functions.to_vec();
    while !waiting.is_empty() {
        let line = remarks.next().expect("the program runs on").unwrap();
        assert!(!line.contains("stayed baseline"), "{line}");
        if let Some(names) = line.strip_prefix("remark: optimized ") {
            waiting.retain(|function| !names.split(", ").any(|name| name == *function));
        }
    }
    assert_gives(child.wait_with_output().unwrap().into(), 9, HOT);
}

#[test]
fn hot_functions_are_swapped_under_a_running_program() {
    let sandbox = with_programs();
    if !has(&sandbox, "clang-22") {
        return;
    }
    assert_gives(shell(&sandbox, "clang-22 -w programs/hot.c && ./a.out"), 9, HOT);
    for level in ["-O0", "-O2"] {
        let line = format!("clang-22 -w {level} -c -emit-llvm programs/hot.c");
        assert_gives(shell(&sandbox, &line), 0, "");
        // After the first, LLVM is likely to be at work on the others when the program ends.
        for functions in [&["sum"][..], &["round_of", "sum"]] {
            run_until_optimized(&sandbox, "run hot.bc --stats", functions);
        }
        assert_gives(sandbox.tc("run hot.bc --tier optimized"), 9, HOT);
    }
}

/// Where C returns the second member of a struct depends on the first, even if nothing reads that.
#[test]
fn an_unused_result_still_decides_where_the_next_is() {
    let sandbox = Sandbox::new();
    if !has(&sandbox, "clang-22") {
        return;
    }
    let head = "struct pair { long count; double mean; }; struct pair make(void);\n";
    sandbox.write(
        "make.c",
        format!("{head}struct pair make(void) {{ return (struct pair){{1, 42}}; }}"),
    );
    sandbox.write("main.c", format!("{head}int main(void) {{ return make().mean; }}"));
    assert_gives(shell(&sandbox, "clang-22 -O1 -c -emit-llvm main.c"), 0, "");
    sandbox.succeeds("build main.bc --target x86-64 -o main.o");
    assert_gives(shell(&sandbox, "cc -O2 main.o make.c && ./a.out"), 42, "");
}

#[test]
fn only_the_optimized_tier_needs_llvm() {
    let sandbox = with_programs();
    let run = |tier: &str| {
        let mut command = sandbox.command(&format!("run programs/hello.tcir --tier {tier} -- w"));
        Finished::from(command.env("TC_LIBLLVM", "./none.so").output().unwrap())
    };
    assert_eq!([run("baseline").status, run("auto").status], [Some(42); 2]);
    assert_contains(&run("optimized").stderr, &["error[TC-E1501]"]);
    assert_contains(&sandbox.rejects_usage("run programs/hello.tcir --tier fast"), &["optimized"]);
}

#[track_caller]
fn assert_falls_back(finished: Finished, reason: &str, status: i32, stdout: &str) {
    assert_eq!((finished.status, finished.stdout.as_str()), (Some(status), stdout));
    assert_eq!(finished.stderr.lines().count(), 1, "{}", finished.stderr);
    assert_contains(&finished.stderr, &["through LLVM", reason]);
}

#[test]
fn what_the_baseline_cannot_take_runs_through_llvm() {
    let sandbox = with_programs();
    if !has(&sandbox, "clang-22") {
        return;
    }
    // LLVM's code for `bfloat` calls a routine that the C library lacks.
    let text = "@x = global bfloat 0xR4248
        define i32 @main() {
          call void asm sideeffect \"nop\", \"\"()
          %x = load bfloat, ptr @x
          %status = fptosi bfloat %x to i32
          ret i32 %status
        }
        define internal i8 @square() {
          call void asm sideeffect \"nop\", \"\"()
          %x = load volatile bfloat, ptr @x
          %square = fmul bfloat %x, %x
          %low = fptoui bfloat %square to i32
          %status = trunc i32 %low to i8
          ret i8 %status
        }";
    sandbox.write("bfloat.ll", text);
    assert_falls_back(sandbox.tc("run bfloat.ll"), "inline assembly", 50, "");
    // 2,500 rounds to 2,496.
    let square = sandbox.tc("run bfloat.ll --tier optimized -O0 --entrypoint square");
    assert_falls_back(square, "inline assembly", 2496 % 256, "");
    sandbox.refuses("run bfloat.ll --tier baseline", Code::UnsupportedLlvm);
    sandbox.refuses("run bfloat.ll --entrypoint absent", Code::BadEntryPoint);

    let clang = "clang-22 -O1 -c -emit-llvm programs/beyond.cpp && clang-22 beyond.bc -lstdc++";
    let expected = shell(&sandbox, &format!("{clang} && ./a.out"));
    assert_contains(&expected.stdout, &["local ends\nthrown\n5 0.33333333333333333334 41\nglobal"]);
    assert_falls_back(sandbox.tc("run beyond.bc"), "does not translate", 4, &expected.stdout);
}

#[test]
fn what_llvm_cannot_take_either_is_refused() {
    let sandbox = Sandbox::new();
    if !has(&sandbox, "clang-22") {
        return;
    }
    let main = |body: &str| format!("define i32 @main() {{\n{body}\nret i32 0\n}}\n");
    let gone = "declare void @gone()\n".to_owned() + &main("call void @gone()");
    let with_asm = |body: &str| main(&format!("call void asm sideeffect \"{body}\", \"\"()"));
    let foreign = "target triple = \"aarch64-linux-gnu\"\n".to_owned() + &main("");
    let gone_too = gone.replace("ret", "call void asm sideeffect \"nop\", \"\"()\nret");
    for (text, code, mention) in [
        (gone, Code::UndefinedSymbol, "`gone`"),
        (gone_too, Code::UndefinedSymbol, "`gone`"),
        (with_asm("frobnicate"), Code::LlvmFailed, "frobnicate"),
        (foreign, Code::UnsupportedLlvm, "aarch64"),
    ] {
        sandbox.write("bad.ll", text);
        for tier in ["auto", "optimized"] {
            assert_contains(
                &sandbox.refuses(&format!("run bad.ll --tier {tier}"), code),
                &[mention],
            );
        }
    }
    // LLVM aborts on an intrinsic of another processor.
    sandbox.write("bad.ll", main("call void @llvm.nvvm.membar.gl()"));
    assert_contains(&sandbox.refuses("run bad.ll", Code::LlvmFailed), &["gave up on bad.ll"]);
}

/// tc's own reader gives up at the first function, so only LLVM's meets the damage in the others.
#[test]
fn the_fallback_verifies_its_bitcode() {
    let sandbox = Sandbox::new();
    if !has(&sandbox, "llvm-as-22") {
        return;
    }
    let text = "define i32 @main() {
          call void asm sideeffect \"nop\", \"\"()
          ret i32 0
        }
        define i32 @circular() {
          %x = add i32 %y, 1
          %y = add i32 %x, 1
          ret i32 %y
        }";
    sandbox.write("bad.ll", text);
    assert_gives(shell(&sandbox, "llvm-as-22 -disable-verify bad.ll"), 0, "");
    assert_contains(&sandbox.refuses("run bad.bc", Code::InvalidLlvm), &["bad.bc", "dominate"]);
}
