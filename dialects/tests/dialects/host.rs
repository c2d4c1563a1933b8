//! Printed CUDA, HIP or Metal, run on the host.

use tc_ir::{GpuLanguage, Options};
use tc_testing::callers::printed::Printed;
use tc_testing::{Case, Outcome};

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
    let printed = Printed { language, plans: &plans, text: &source.text, entries: &source.entries };
    printed.run(&Vec::from_iter(cases))
}
