//! Code far longer and deeper than a person writes.

use std::fmt::Write;

use tc_ir::GpuLanguage;
use tc_testing::Case;

use crate::{assert_work_everywhere, case, plain, print};

fn kernel(name: &str, body: &str) -> String {
    format!("kernel {name}(x: i32[]) {{\nb0(%x: ptr, %n: i64):\n %0 = load.i32 %x, 0\n{body}}}")
}

fn one_expression(length: usize) -> String {
    let mut body = String::new();
    for number in 0..length {
        writeln!(
            body,
            "%{} = {}.i32 %{number}, 3",
            number + 1,
            ["xor", "imul", "sshr"][number % 3]
        )
        .unwrap();
    }
    kernel("expression", &format!("{body} store %x, 0, %{length}\n return\n"))
}

/// Each link may leave for the end, after a store if `stores`.
fn ladder(length: usize, stores: bool) -> String {
    let mut body = "jump l0\n".to_owned();
    for number in 0..length {
        let store = if stores { format!("store %x, 1, {number}\n") } else { String::new() };
        let (test, next) = (number + 1, number + 1);
        writeln!(
            body,
            "l{number}:\n{store} %{test} = ieq %0, {number}\n branch %{test}, end({test}), l{next}"
        )
        .unwrap();
    }
    kernel(
        "ladder",
        &format!("{body}l{length}:\n jump end(0)\nend(%r: i32):\n store %x, 0, %r\n return\n"),
    )
}

fn deepest_brackets(text: &str) -> i32 {
    let step = |depth: &mut i32, c: char| {
        *depth += i32::from("({[".contains(c)) - i32::from(")}]".contains(c));
        Some(*depth)
    };
    text.chars().scan(0, step).max().unwrap()
}

#[test]
fn nesting_stays_far_below_what_compilers_take() {
    for text in [one_expression(20_000), ladder(5000, false), ladder(5000, true)] {
        let source = print(&text, GpuLanguage::Cuda, &plain()).unwrap().text;
        assert!(deepest_brackets(&source) < 64);
        assert!(source.len() < 4 * text.len(), "{} bytes from {}", source.len(), text.len());
    }
}

#[test]
fn flattened_code_builds_and_runs() {
    let with_input =
        |text: String| -> Case { case(&text, vec![[290, 0].map(i32::to_le_bytes).concat()]) };
    assert_work_everywhere(
        &[one_expression(600), ladder(300, false), ladder(300, true)].map(with_input),
    );
}
