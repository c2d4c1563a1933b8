//! Kernels in the optimized tier, and on their way there.

use tc_ir::{Compilation, CpuLevel, Launch, Module, Op, Options, Traits};
use tc_runtime::{Argument, Buffer, Cpu, Device, Tier, Variant};
use tc_testing::{Case, Features, Outcome};

fn has_llvm() -> bool {
    tc_testing::require("libLLVM", tc_llvm_tier::load().is_ok())
}

fn compile(cpu: &Cpu, module: &Module, launch: Launch) -> Box<dyn Variant> {
    let compilation = &mut Compilation::new(Options { strict_fp: true, ..Options::default() });
    let mut module = tc_ir::LinkedKernel::first_of(module.clone()).unwrap();
    tc_passes::optimize_kernel(&mut module, compilation);
    cpu.compile(&module, launch, compilation).unwrap()
}

fn contents(buffer: &dyn Buffer) -> Vec<u8> {
    let mut bytes = vec![0; buffer.size()];
    buffer.read(0, &mut bytes).unwrap();
    bytes
}

fn run(cpu: &Cpu, case: &Case) -> Outcome {
    let buffers = Vec::from_iter(case.buffers.iter().map(|bytes| cpu.upload(bytes).unwrap()));
    let arguments = case.arguments.iter().map(|&argument| match argument {
        tc_testing::Argument::Scalar(bits) => Argument::Scalar(bits),
        tc_testing::Argument::Buffer(number) => Argument::whole(&*buffers[number]),
        tc_testing::Argument::View { .. } => unreachable!("a random case passes whole buffers"),
    });
    let variant = compile(cpu, &case.module, case.launch);
    // SAFETY: the generator makes arguments that fit, and kernels that check their accesses.
    unsafe { variant.launch(&Vec::from_iter(arguments)) }?;
    Ok(buffers.iter().map(|buffer| contents(&**buffer)).collect())
}

#[test]
fn random_kernels_agree_with_the_interpreter() {
    if !has_llvm() {
        return;
    }
    let allows = |op: Op, _| !op.has(Traits::APPROXIMATE);
    for seed in tc_testing::seeds(12) {
        eprintln!("seed {seed}");
        let generate = [Case::work_items, Case::parallel_loops, Case::serial][seed as usize % 3];
        let (irreducible, wide) = (seed % 4 == 0, seed % 2 == 1);
        let features = Features { size: 8, irreducible, wide, allows, ..Features::default() };
        let level = (seed % 5 == 4).then_some(CpuLevel::Generic);
        let cpu = Cpu::new(level, Some(2), Tier::Optimized).unwrap();
        generate(seed, &features).assert_agrees(|case| run(&cpu, case));
    }
}

#[test]
fn random_indices_agree_with_the_interpreter_in_each_tier() {
    let (best, has_llvm) = (tc_native::host_level().unwrap(), has_llvm());
    for seed in tc_testing::seeds(60) {
        eprintln!("seed {seed}");
        let level =
            if seed % 2 == 0 && best.includes(CpuLevel::Avx2) { CpuLevel::Avx2 } else { best };
        let tier = if seed % 7 == 0 && has_llvm { Tier::Optimized } else { Tier::Baseline };
        let cpu = Cpu::new(Some(level), Some(2), tier).unwrap();
        Case::indices(seed).assert_agrees(|case| run(&cpu, case));
    }
}

/// Counts its launches in a global, and has arithmetic that any liberty would change.
const COUNTING: &str = "
global launches: global i32 = [0]
kernel counting(out: f32[], count: i32[]) {
b0(%out: ptr, %length: i64, %count: ptr, %one: i64):
  %i = global_id.i32 0
  %x = int_to_float.f32 %i
  %y = sin.f32 %x
  %z = fmul.f32 %y, %x
  %w = fadd.f32 %z, %y
  store %out, %i, %w
  %is_first = ieq %i, 0
  branch %is_first, b1, b2
b1:
  %cell = global_addr.ptr @launches
  %old = load.i32 %cell, 0
  %new = iadd.i32 %old, 1
  store %cell, 0, %new
  store %count, 0, %new
  jump b2
b2:
  return
}";

fn counting(tier: Tier) -> impl FnMut() -> (Option<Tier>, Vec<u8>, i32) {
    let cpu = Cpu::new(None, Some(1), tier).unwrap();
    let launch = Launch { global: [4000, 1, 1], ..Launch::SINGLE };
    let variant = compile(&cpu, &tc_ir::parse(COUNTING, "counting.tcir").unwrap(), launch);
    let [out, count] = [16_000, 4].map(|size| cpu.upload(&vec![0; size]).unwrap());
    move || {
        let tier = variant.tier();
        // SAFETY: both buffers are as large as the kernel needs.
        unsafe { variant.launch(&[Argument::whole(&*out), Argument::whole(&*count)]) }.unwrap();
        (tier, contents(&*out), i32::from_le_bytes(contents(&*count).try_into().unwrap()))
    }
}

#[test]
fn a_hot_kernel_changes_its_tier_and_nothing_else() {
    if !has_llvm() {
        return;
    }
    let mut launch = counting(Tier::Auto);
    let (first_tier, expected, _) = launch();
    assert_eq!(first_tier, Some(Tier::Baseline));
    let swapped = (2..2_000_000).find(|&launches| {
        let (tier, found, count) = launch();
        assert!(found == expected && count == launches, "in launch {launches}, {tier:?}");
        tier == Some(Tier::Optimized)
    });
    assert!(swapped.is_some());
}

#[test]
fn threads_compile_at_once_in_both_tiers() {
    if !has_llvm() {
        return;
    }
    let results = std::thread::scope(|scope| {
        let tiers = [Tier::Baseline, Tier::Optimized, Tier::Optimized, Tier::Optimized];
        let threads = tiers.map(|tier| (tier, scope.spawn(move || counting(tier)())));
        threads.map(|(tier, thread)| (tier, thread.join().unwrap()))
    });
    for (tier, result) in &results {
        assert!(*result == (Some(*tier), results[0].1.1.clone(), 1), "{tier:?}");
    }
}
