//! Builds printed CUDA or Metal for the host, with every undefined behaviour trapping, and runs it.

use std::fmt::Write;
use std::process::Command;

use tc_ir::{FaultRecord, GpuLanguage, Hidden, Launch, LaunchPlan, Options, ParamKind, Range};
use tc_testing::compilers::{clang, for_host};
use tc_testing::{Argument, Case, Outcome};

use crate::{lenient, lower};

/// Checks that each case gives what the interpreter does. They are built as one program.
#[track_caller]
pub fn assert_all_agree(cases: &[Case], language: GpuLanguage, options: &Options) {
    for (case, actual) in cases.iter().zip(run(cases, language, options)) {
        if let Some(difference) = case.difference(&case.expected(), &actual) {
            panic!("{}\n{}\n{difference}", case.module, source_of(case, language, options));
        }
    }
}

fn source_of(case: &Case, language: GpuLanguage, options: &Options) -> String {
    let plan = lower(&case.module, language, options);
    tc_dialects::print(&plan, &lenient(language), options).unwrap().text
}

pub fn run(cases: &[Case], language: GpuLanguage, options: &Options) -> Vec<Outcome> {
    let plans: Vec<_> = cases.iter().map(|case| lower(&case.module, language, options)).collect();
    let source = tc_dialects::print_all(&plans, &lenient(language), options).unwrap();
    let mut text = ["#include <harness>\n", &for_host(language, &source.text)].concat();
    text += "int main() {\n";
    let mut entries = source.entries.iter();
    for (case, plan) in cases.iter().zip(&plans) {
        text += "{\n";
        define_buffers(&mut text, &buffers(case, plan));
        for (phase, entry) in plan.phases.iter().zip(&mut entries) {
            let arguments = arguments(case, plan, language, &source.text, entry).join(", ");
            let [global, local] =
                shape(case, phase.range).map(|[x, y, z]| format!("{{{x}, {y}, {z}}}"));
            writeln!(text, "mock::launch({global}, {local}, [] {{ {entry}({arguments}); }});")
                .unwrap();
        }
        for (number, buffer) in buffers(case, plan).iter().enumerate() {
            writeln!(text, "write(1, buffer{number}, {});", buffer.len()).unwrap();
        }
        text += "}\n";
    }
    let output = execute(&(text + "}\n"));
    let mut rest = &output[..];
    let mut outcome = |case: &Case, plan: &LaunchPlan| {
        let mut buffers = buffers(case, plan);
        for buffer in &mut buffers {
            let bytes = rest.split_off(..buffer.len());
            *buffer = bytes
                .unwrap_or_else(|| panic!("{}\ntrapped", source_of(case, language, options)))
                .to_vec();
        }
        let hidden = buffers.split_off(case.buffers.len());
        fault(plan, &hidden).map_or(Ok(buffers), Err)
    };
    cases.iter().zip(&plans).map(|(case, plan)| outcome(case, plan)).collect()
}

fn execute(text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let sanitize = ["-fsanitize=undefined,float-cast-overflow", "-fsanitize-trap=all"];
    let flags = ["-fno-sanitize=function,vptr", "-fsigned-char", "-omain", "-lm"];
    clang(folder.path(), text, &[&sanitize[..], &flags].concat())
        .unwrap_or_else(|log| panic!("{log}"));
    Command::new(folder.path().join("main")).output().unwrap().stdout
}

fn buffers(case: &Case, plan: &LaunchPlan) -> Vec<Vec<u8>> {
    let hidden = plan.hidden().map(|hidden| vec![0; plan.hidden_bytes(hidden)]);
    case.buffers.iter().cloned().chain(hidden).collect()
}

fn define_buffers(text: &mut String, buffers: &[Vec<u8>]) {
    for (number, buffer) in buffers.iter().enumerate() {
        let used = buffer.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let bytes: String = buffer[..used].iter().map(|byte| format!("\\x{byte:x}")).collect();
        let size = buffer.len() + 1;
        writeln!(text, "alignas(8) static char buffer{number}[{size}] = \"{bytes}\";").unwrap();
    }
}

fn fault(plan: &LaunchPlan, hidden: &[Vec<u8>]) -> Option<tc_ir::Diagnostic> {
    let (_, record) = plan.hidden().zip(hidden).find(|&(hidden, _)| hidden == Hidden::Fault)?;
    let words = std::array::from_fn(|word| u32::from_le_bytes(record.as_chunks().0[word]));
    FaultRecord(words).failure(&plan.checks)
}

fn shape(case: &Case, range: Range) -> [[u32; 3]; 2] {
    match range {
        Range::Single => [Launch::SINGLE.global; 2],
        Range::Launch => [case.launch.global, case.launch.local],
        Range::Parallel { dimensions } => {
            [6, 2].map(|size| std::array::from_fn(|axis| if axis < dimensions { size } else { 1 }))
        }
    }
}

fn arguments(
    case: &Case,
    plan: &LaunchPlan,
    language: GpuLanguage,
    source: &str,
    entry: &str,
) -> Vec<String> {
    let space = if language == GpuLanguage::Metal { "constant" } else { "" };
    let scalar =
        |ty: &str, bits: u64| format!("*({space} {ty}*)(long)&(const unsigned long&){bits}ul");
    let buffer = |number: usize| format!("mock::Buffer{{buffer{number}}}");
    let mut all = Vec::new();
    for (param, &argument) in plan.signature.arguments().zip(&case.arguments) {
        match (param.kind, argument) {
            (ParamKind::Scalar(element), Argument::Scalar(bits)) => {
                let types = [
                    "unsigned char",
                    "char",
                    "short",
                    "unsigned short",
                    "int",
                    "long",
                    "unsigned short",
                    "float",
                    "double",
                ];
                all.push(scalar(types[element as usize], bits));
            }
            (ParamKind::Array(element), Argument::Buffer(number)) => {
                let length = case.buffers[number].len() / element.bytes();
                all.extend([buffer(number), scalar("long", length as u64)]);
            }
            _ => panic!("the arguments do not match"),
        }
    }
    all.extend((case.buffers.len()..).zip(plan.hidden()).map(|(number, _)| buffer(number)));
    let declaration = source.split(&format!("void {entry}(")).nth(1).unwrap();
    let ids = declaration[..declaration.find('{').unwrap()].split("uint3 ").skip(1);
    all.extend(ids.map(|id| format!("mock::item.{}", id.split(' ').next().unwrap())));
    all
}
