//! The ways in which tc can run a kernel.

use std::process::Command;

use tc_driver::object;
use tc_ir::{Code, Compilation, CpuLevel, GpuLanguage, GpuTarget, Platform, Result};
use tc_runtime::{Argument, CpuSettings, Device, DeviceName, HostMemory, Tier};
use tc_testing::callers::object::AARCH64;
use tc_testing::callers::printed::Printed;
use tc_testing::compilers::require_clang;
use tc_testing::{Case, Outcome, require};

use crate::subject::strict;

/// Several, even on a small host.
const CPU_THREADS: usize = 3;

#[derive(Clone, Copy)]
pub enum Target {
    Device(DeviceName),
    Cpu(CpuLevel, Tier),
    /// An object file, under qemu.
    Aarch64,
    /// Printed, and built for the host against stand-in headers.
    Printed(GpuLanguage),
}

/// Runs a series of cases, whose kernels are optimised.
pub type Runner = Box<dyn Fn(&[&Case]) -> Vec<Outcome>>;

impl Target {
    /// All, or those that `TC_TARGETS` lists.
    pub fn chosen() -> Vec<Target> {
        let levels = Platform::HOST.processor.levels();
        let mut all = vec![Target::Device(DeviceName::Interp)];
        for tier in [Tier::Baseline, Tier::Optimized] {
            all.extend(levels.iter().map(|&level| Target::Cpu(level, tier)));
        }
        all.push(Target::Aarch64);
        all.extend([GpuLanguage::Cuda, GpuLanguage::Hip, GpuLanguage::Metal].map(Target::Printed));
        all.extend([DeviceName::OpenCl(0), DeviceName::Cuda(0)].map(Target::Device));
        all.retain(|target| is_chosen(&target.name()));
        all
    }

    pub fn name(self) -> String {
        match self {
            Target::Device(name) => name.to_string(),
            Target::Cpu(level, tier) => format!("{}-{}", tier.name(), level.name()),
            Target::Aarch64 => "aarch64".into(),
            Target::Printed(language) => format!("printed-{language:?}").to_lowercase(),
        }
    }

    /// The slowest compilers take turns, unless `TC_EXHAUSTIVE` is set.
    pub fn takes(self, seed: u64) -> bool {
        let (period, turn) = match self {
            _ if std::env::var_os("TC_EXHAUSTIVE").is_some() => (1, 0),
            Target::Cpu(level, Tier::Optimized) => (20, level as u64),
            Target::Device(DeviceName::OpenCl(_)) => (59, 3),
            Target::Printed(GpuLanguage::Hip) => (8, 0),
            Target::Printed(GpuLanguage::Metal) => (3, 1),
            _ => (1, 0),
        };
        seed % period == turn
    }

    /// Whether one program holds all of a series.
    pub fn runs_in_bulk(self) -> bool {
        matches!(self, Target::Aarch64 | Target::Printed(_))
    }

    /// `None` if this host lacks it.
    pub fn open(self) -> Option<Runner> {
        let (name, level, tier) = match self {
            Target::Device(name) => (name, None, Tier::Baseline),
            Target::Cpu(level, tier) => (DeviceName::Cpu, Some(level), tier),
            Target::Aarch64 => {
                let has = |tool| Command::new(tool).arg("--version").output().is_ok();
                let has_tools = has(AARCH64.cc) && has("qemu-aarch64");
                return require("gcc and qemu for AArch64", has_tools)
                    .then(|| Box::new(in_object) as _);
            }
            Target::Printed(language) => {
                let run = move |cases: &[&Case]| printed(language, cases);
                return require_clang().then(|| Box::new(run) as _);
            }
        };
        if tier == Tier::Optimized && !require("libLLVM", tc_llvm_tier::load().is_ok()) {
            return None;
        }
        let device = name.open(CpuSettings { level, threads: Some(CPU_THREADS), tier }).ok()?;
        Some(Box::new(move |cases| cases.iter().map(|case| on_device(&*device, case)).collect()))
    }
}

/// Whether `TC_TARGETS` lets the target of this name run.
pub fn is_chosen(name: &str) -> bool {
    let lists = |list: String| list.split(',').any(|start| name.starts_with(start));
    std::env::var("TC_TARGETS").map_or(true, lists)
}

fn on_device(device: &dyn Device, case: &Case) -> Outcome {
    let program = device.compile(&case.kernel(), case.launch, &mut Compilation::new(strict()))?;
    let mut buffers = case.buffers.clone();
    let mut unused = buffers.iter_mut();
    let arguments = case.arguments.iter().map(|&argument| match argument {
        tc_testing::Argument::Scalar(bits) => Argument::Scalar(bits),
        _ => Argument::Host(HostMemory::exclusive(unused.next().unwrap())),
    });
    // SAFETY: the case's arguments fit, and it has no checks only if none would fail.
    unsafe { program.launch(&arguments.collect::<Vec<_>>()) }?;
    Ok(buffers)
}

fn in_object(cases: &[&Case]) -> Vec<Outcome> {
    let platform = Platform::from_triple("aarch64-unknown-linux-gnu").unwrap();
    let compilation = &mut Compilation::new(strict());
    let compile = |case: &&Case| {
        let input = tc_driver::Input::of_module(case.module.clone(), "case".to_owned());
        object::ObjectKernel::compile(&input, &input.select_all(None)?[0], &[], compilation)
    };
    let kernels = cases.iter().map(compile).collect::<Result<_>>().unwrap();
    let built = object::of_kernels(kernels, platform, &[CpuLevel::Neon], &[], compilation);
    let built = built.unwrap_or_else(|error| panic!("{error}"));
    AARCH64.run(&built.object, &built.header, cases)
}

/// A kernel that the language refuses is left out of the program.
fn printed(language: GpuLanguage, cases: &[&Case]) -> Vec<Outcome> {
    // The host stands in for the device, and has exact floats.
    let target = GpuTarget { has_exact_floats: true, ..GpuTarget::typical(language) };
    let (mut plans, mut accepted) = (Vec::new(), Vec::new());
    let verdicts = Vec::from_iter(cases.iter().map(|&case| -> Result<()> {
        let plan = tc_passes::gpu::lower(&case.kernel(), &target, &mut Compilation::new(strict()))?;
        tc_dialects::print(&plan, &target, &strict())?;
        plans.push(plan);
        accepted.push(case);
        Ok(())
    }));
    let source = tc_dialects::print_all(&plans, &target, &strict()).unwrap();
    let printed = Printed { language, plans: &plans, text: &source.text, entries: &source.entries };
    let mut outcomes = printed.run(&accepted).into_iter();
    verdicts.into_iter().map(|verdict| verdict.and_then(|()| outcomes.next().unwrap())).collect()
}

/// Whether `outcome` is the refusal that the manual promises for `target`.
pub fn is_fair_refusal(target: Target, outcome: &Outcome) -> bool {
    matches!(target, Target::Printed(GpuLanguage::Metal))
        && outcome.as_ref().is_err_and(|error| error.code == Code::NoDoubles)
}
