//! Random kernels in objects, whose code knows nothing of the launch, against the interpreter.

use tc_ir::{Code, Diagnostic, Element, ParamKind};
use tc_testing::{Argument, Case, Features, Outcome};

use super::*;

fn list<T: ToString>(items: &[T]) -> String {
    Vec::from_iter(items.iter().map(T::to_string)).join(", ")
}

/// A C program that makes the case's call, and writes each buffer to a file.
fn caller(case: &Case, takes_launch: bool) -> String {
    let kernel = &case.module.functions[0];
    let mut arguments = Vec::new();
    if takes_launch {
        let [global, local, offset] =
            [case.launch.global, case.launch.local, case.launch.offset].map(|it| list(&it));
        arguments.push(format!("&(tc_launch){{3, {{{global}}}, {{{local}}}, {{{offset}}}}}"));
    }
    for (param, argument) in kernel.signature.as_ref().unwrap().arguments().zip(&case.arguments) {
        arguments.push(match (param.kind, *argument) {
            (ParamKind::Array(element), Argument::Buffer(n)) => {
                format!("(void *)buffer{n}, {}", case.buffers[n].len() / element.bytes())
            }
            (kind, Argument::Scalar(bits)) => match kind.element().unwrap() {
                Element::F32 => format!("(union {{ uint32_t i; float f; }}){{{}u}}.f", bits as u32),
                Element::F64 => format!("(union {{ uint64_t i; double f; }}){{{bits}u}}.f"),
                _ => format!("{bits}u"),
            },
            other => unreachable!("{other:?}"),
        });
    }
    let (mut buffers, mut writes) = (String::new(), String::new());
    for (n, bytes) in case.buffers.iter().enumerate() {
        buffers += &format!("_Alignas(8) uint8_t buffer{n}[] = {{{}}};\n", list(bytes));
        writes += &format!("fwrite(buffer{n}, 1, {}, fopen(\"{n}\", \"w\"));\n", bytes.len());
    }
    let call = format!("{}({})", kernel.name, list(&arguments));
    format!(
        "#include <stdio.h>\n#include \"k.h\"\n{buffers}int main() {{ printf(\"%d\", {call});\n{writes}}}"
    )
}

fn run(sandbox: &Sandbox, case: &Case, Machine { target, cc, runner }: Machine) -> Outcome {
    sandbox.write("k.tcir", case.module.to_string());
    let level = if target == X86_64.target { "native" } else { "neon" };
    let built = sandbox.tc(&format!(
        "build k.tcir --strict-fp --target {target} --cpu {level} -o k.o --header k.h"
    ));
    assert_eq!(built.status, Some(0), "{}", built.stderr);
    sandbox.write("caller.c", caller(case, sandbox.read("k.h").contains("(const tc_launch *")));
    let status =
        output(sandbox, &format!("{cc} -w caller.c k.o -lm -lpthread && {runner} ./a.out"));
    let read = |n: usize| std::fs::read(sandbox.path(&n.to_string())).unwrap();
    match Code::ALL.iter().find(|code| code.id()[4..] == status) {
        // A status has no message.
        Some(&code) => Err(Diagnostic::new(code, "")),
        None => Ok((0..case.buffers.len()).map(read).collect()),
    }
}

#[test]
fn random_kernels_agree_with_the_interpreter() {
    let sandbox = Sandbox::new();
    if !has_cross_tools(&sandbox) {
        return;
    }
    for seed in tc_testing::seeds(16) {
        let features = Features { size: 10, irreducible: seed % 5 == 0, ..Features::default() };
        let generate = if seed % 8 < 6 { Case::work_items } else { Case::parallel_loops };
        let case = Case { is_ordered: false, ..generate(seed, &features) };
        case.assert_agrees(|case| {
            run(&sandbox, case, if seed % 2 == 0 { X86_64 } else { AARCH64 })
        });
    }
}
