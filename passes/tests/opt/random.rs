//! Random programs mean the same after each pass alone, after passes in any order, and after the
//! whole pipeline. `TC_SEEDS` sets how many are tried.

use tc_interp::{Argument, Settings};
use tc_ir::{Code, Compilation, Function, Module, Options};
use tc_passes::{Pass, opt};
use tc_testing::{Case, Features, Rng, seeds};

use crate::{flags, idioms};

/// Each way to optimise `func`, by name.
fn variants(func: &Function, rng: &mut Rng) -> Vec<(String, Function)> {
    let compilation = &mut Compilation::new(Options { strict_fp: true, ..Options::default() });
    let mut variants = Vec::new();
    let shuffled = (0..10).map(|_| &opt::ALL[rng.below(opt::ALL.len())]).collect();
    for passes in opt::ALL.iter().map(|pass| vec![pass]).chain([shuffled]) {
        let mut changed = func.clone();
        if passes.iter().filter(|pass| pass.run(&mut changed, compilation)).count() > 0 {
            let names: Vec<&str> = passes.iter().map(|pass: &&Pass| pass.name).collect();
            variants.push((names.join(","), changed));
        }
    }
    let mut flattened = func.clone();
    while tc_passes::flatten_once(&mut flattened) {
        tc_ir::verify(&flattened).unwrap_or_else(|error| panic!("{error}\n{flattened}"));
    }
    variants.push(("flatten".to_owned(), flattened));
    let mut optimized = func.clone();
    tc_passes::optimize(&mut optimized, compilation);
    variants.push(("optimize".to_owned(), optimized));
    variants.iter_mut().for_each(|(_, func)| flags::assert_at_run_time(func));
    variants
}

#[derive(Debug)]
struct Input {
    arguments: Vec<Argument>,
    buffers: Vec<Vec<u8>>,
}

/// The results or the error, and the buffers.
type Run = (tc_ir::Result<Vec<u64>>, Vec<Vec<u8>>);

impl Input {
    fn new(rng: &mut Rng) -> Self {
        let mut array = || {
            let length = rng.pick(&[0, 2, 4, 5, 7, 9]);
            (0..length).flat_map(|_| (idioms::number(rng) as i32).to_le_bytes()).collect()
        };
        let buffers: Vec<Vec<u8>> = vec![array(), array()];
        let length = |buffer: usize| Argument::Scalar(buffers[buffer].len() as u64 / 4);
        let second = rng.below(2);
        let mut arguments =
            vec![Argument::Buffer(0), length(0), Argument::Buffer(second), length(second)];
        arguments.extend((0..3).map(|_| Argument::Scalar(idioms::number(rng) as u64)));
        Input { arguments, buffers }
    }

    fn run(&self, module: &Module, steps: u64) -> Run {
        let mut buffers = self.buffers.clone();
        let settings = Settings { step_limit: Some(steps), ..Settings::default() };
        (tc_interp::call(module, "f", &self.arguments, &mut buffers, settings), buffers)
    }
}

fn module(func: Function) -> Module {
    Module::new(vec![func], Vec::new())
}

/// Fails on a difference between the program of `seed` and a variant. Otherwise tells how many
/// runs ended without an error.
fn compare(
    seed: u64,
    variants: impl Fn(&Function, &mut Rng) -> Vec<(String, Function)>,
) -> Result<usize, String> {
    let rng = &mut Rng::new(seed);
    let original = module(idioms::program(rng));
    let runs: Vec<(Input, Run)> = (0..6)
        .map(|_| Input::new(rng))
        .map(|input| (input.run(&original, 3_000), input))
        .filter(|((result, _), _)| !matches!(result, Err(it) if it.code == Code::StepLimit))
        .map(|(outcome, input)| (input, outcome))
        .collect();
    for (name, variant) in variants(&original.functions[0], rng) {
        let variant = module(variant);
        for (input, expected) in &runs {
            let got = input.run(&variant, 100_000);
            if got != *expected {
                return Err(format!(
                    "seed {seed}, {name}, {input:?}\n{expected:?}\n{got:?}\n{original}\n{variant}"
                ));
            }
        }
    }
    Ok(runs.iter().filter(|(_, (result, _))| result.is_ok()).count())
}

#[test]
fn idioms_keep_their_meaning() {
    let seeds = seeds(150);
    let run = |seed| compare(seed, variants).unwrap_or_else(|failure| panic!("{failure}"));
    let finished: usize = seeds.clone().map(run).sum();
    assert!(finished > 2 * seeds.count(), "only {finished} runs reached their end");
}

#[test]
fn kernels_keep_their_meaning() {
    for seed in seeds(45) {
        let generate = [Case::serial, Case::work_items, Case::parallel_loops][seed as usize % 3];
        generate(seed, &Features { size: 12, ..Features::default() }).assert_agrees(|case| {
            let expected = case.expected();
            for (name, variant) in variants(&case.module.functions[0], &mut Rng::new(seed)) {
                let got =
                    case.interpret(&Module { functions: vec![variant], ..case.module.clone() });
                if case.difference(&expected, &got).is_some() {
                    eprintln!("seed {seed}, {name}");
                    return got;
                }
            }
            expected
        });
    }
}

#[test]
fn planted_faults_are_caught() {
    let caught = |fault: fn(&mut tc_ir::ValueData)| {
        let plant = |func: &Function, _: &mut Rng| {
            let mut faulty = func.clone();
            faulty.values.values_mut().for_each(fault);
            flags::assert_at_run_time(&mut faulty);
            vec![("fault".to_owned(), faulty)]
        };
        (0..150).any(|seed| compare(seed, plant).is_err())
    };
    assert!(!caught(|_| {}));
    assert!(caught(
        |data| data.op = if data.op == tc_ir::Op::Ult { tc_ir::Op::Slt } else { data.op }
    ));
    assert!(caught(|data| data
        .flags
        .set(tc_ir::Flags::NO_SIGNED_WRAP, data.op == tc_ir::Op::Isub)));
}
