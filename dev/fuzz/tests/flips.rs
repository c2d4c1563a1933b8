//! Every flip of one bit in a small module gives a coded error, or a kernel that runs.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use tc_driver::Input;
use tc_ir::{Code, Compilation, Result};

const SOURCE: &str = "
    constant short steps[] = {3, -5};
    kernel void k(global float *x, int n) {
        int i = get_global_id(0);
        for (int j = 0; j < n; j++) x[i] = x[i] * steps[(i + j) & 1] + 0.5f;
    }";

fn run(bytes: Vec<u8>) -> Result<()> {
    let compilation = &mut Compilation::default();
    // The command would take this for text.
    tc_frontend::llvm::LlvmModule::parse(bytes.clone(), "k.bc")?;
    let input = Input::of_llvm(bytes, "k.bc".into(), compilation)?;
    let kernel = input.link(&input.select(None)?, &[], compilation)?;
    tc_fuzz::interpret(kernel)
}

#[test]
fn each_flipped_bit_is_refused_or_runs() {
    let clang = Command::new("clang-19")
        .args("-Os -fno-unroll-loops --target=spir64 -emit-llvm -c -x cl - -o -".split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn();
    if !tc_testing::require("clang-19", clang.is_ok()) {
        return;
    }
    let mut clang = clang.unwrap();
    clang.stdin.take().unwrap().write_all(SOURCE.as_bytes()).unwrap();
    let intact = clang.wait_with_output().unwrap().stdout;
    let outcome = |bit: Option<usize>| {
        let mut bytes = intact.clone();
        bit.into_iter().for_each(|bit| bytes[bit / 8] ^= 1 << (bit % 8));
        let outcome = std::panic::catch_unwind(|| run(bytes));
        let error = outcome.unwrap_or_else(|_| panic!("bit {bit:?}")).err()?;
        assert!(error.code != Code::NewerLlvm || error.message.contains("from LLVM19"), "{error}");
        Some(error.code.id())
    };
    let seen = BTreeSet::from_iter((0..8 * intact.len()).map(Some).map(outcome));
    for code in [Code::MalformedLlvm, Code::InvalidLlvm, Code::NewerLlvm] {
        assert!(seen.contains(&Some(code.id())), "{seen:?}");
    }
    assert!(
        seen.contains(&outcome(None)) && !seen.contains(&Some(Code::InvalidIr.id())),
        "{seen:?}"
    );
}
