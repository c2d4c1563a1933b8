//! Bitcode that is newer than any compiler here, or that breaks LLVM's rules.

use tc_ir::{Code, Compilation};

use super::{CLANG, make, with_clang};
use crate::support::*;

#[test]
fn bitcode_of_llvm_23_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("bytes.bc", include_bytes!("../../llvm/bytes.bc"));
    assert_eq!(sandbox.tc("run bytes.bc --tier baseline").status, Some(20));
}

#[test]
fn only_the_bodies_that_a_kernel_reaches_are_read() {
    let Some(sandbox) = with_clang() else { return };
    let helpers = (0..40).map(|it| format!("int helper{it}(int x) {{ return x * {it}; }}\n"));
    let kernels = "kernel void used(global int *x) { *x = helper7(*x); }
        kernel void other(global int *x) { *x = helper8(*x); }";
    sandbox.write("many.cl", String::from_iter(helpers) + kernels);
    make(&sandbox, &format!("{CLANG} -O0 -g --target=spir64 -c -emit-llvm many.cl"));
    let compilation = &mut Compilation::default();
    let input = tc_driver::Input::file(&sandbox.path("many.bc"), &Default::default(), compilation);
    let input = input.unwrap();
    input.compile(&input.select(Some("used")).unwrap(), &[], compilation).unwrap();
    // clang puts a kernel's code in a function of its own.
    assert_eq!(input.as_llvm().unwrap().ir().bodies_read(), 3);
}

#[test]
fn what_the_verifier_would_refuse_is_refused() {
    let Some(sandbox) = with_clang() else { return };
    let diamond = "br i1 %c, label %a, label %b\na:\n%x = add i32 %n, 1\nbr label %b\nb:\n";
    for (body, mention) in [
        (format!("{diamond}ret i32 %x"), "dominate"),
        ("%x = add i32 %y, 1\n%y = add i32 %x, 1\nret i32 %x".into(), "dominate"),
        (format!("{diamond}%y = phi i32 [%x, %a]\nret i32 %y"), "no value for an edge"),
        (format!("{diamond}%y = add i32 1, 1\n%z = phi i32 [0, %a], [1, %0]\nret i32 %z"), "phi"),
        ("%x = call i32 @llvm.fshl.i32(i32 %n)\nret i32 %x".into(), "wrong type"),
    ] {
        let declared = "declare i32 @llvm.fshl.i32(i32)";
        sandbox.write("bad.ll", format!("{declared}\ndefine i32 @f(i1 %c, i32 %n) {{\n{body}\n}}"));
        make(&sandbox, "llvm-as-22 -disable-verify bad.ll");
        let message = sandbox.refuses("build bad.bc --target x86-64 -o bad.o", Code::InvalidLlvm);
        assert_contains(&message, &[mention]);
    }
}

#[test]
fn a_file_that_is_cut_short_or_doubled_is_refused() {
    let (sandbox, intact) = (Sandbox::new(), include_bytes!("../../llvm/bytes.bc"));
    for bytes in [&intact[..4], &intact[..intact.len() / 2], &[&intact[..], intact].concat()] {
        sandbox.write("damaged.bc", bytes);
        sandbox.refuses("run damaged.bc", Code::MalformedLlvm);
    }
}
