//! The devices of this host, and running a case on one.

use std::sync::Arc;

use tc_ir::{CpuLevel, Platform, Result};
use tc_runtime::{Argument, Buffer, CpuSettings, Device, DeviceName, Tier, Variant};

use crate::cases::{Case, Value};

/// Several, even on a small host.
const CPU_THREADS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Interp,
    Cpu(CpuLevel),
    /// The CPU at its best level, through LLVM.
    Optimized,
    /// One that works through a driver.
    Gpu(DeviceName),
}

impl Target {
    /// Those that `TC_TEST_DEVICES` lists, if it is set. `cpu` stands for all its levels and tiers.
    pub fn chosen() -> Option<Vec<Target>> {
        let list = tc_testing::chosen_devices()?;
        let targets = |name: &str| match name.parse() {
            Ok(DeviceName::Interp) => vec![Target::Interp],
            Ok(DeviceName::Cpu) => Target::of_cpu(),
            Ok(name) => vec![Target::Gpu(name)],
            Err(error) => panic!("TC_TEST_DEVICES has {name:?}: {error}"),
        };
        Some(list.iter().flat_map(|name| targets(name)).collect())
    }

    /// Those that this host has; says which it lacks.
    pub fn available() -> Vec<Target> {
        let mut targets = [vec![Target::Interp], Target::of_cpu()].concat();
        let find = |name| tc_runtime::devices().find(|device| device.name == name);
        let is_exact =
            find(DeviceName::OpenCl(0)).is_some_and(|it| it.has_exact_floats && it.has_f64);
        if tc_testing::require("a first OpenCL device with double and --strict-fp", is_exact) {
            targets.push(Target::Gpu(DeviceName::OpenCl(0)));
        }
        targets.extend(find(DeviceName::Cuda(0)).map(|device| Target::Gpu(device.name)));
        targets
    }

    fn of_cpu() -> Vec<Target> {
        let mut targets = Vec::new();
        for &level in Platform::HOST.processor.levels() {
            if Target::Cpu(level).is_present() {
                targets.push(Target::Cpu(level));
            } else {
                // Not a tool that CI could install.
                eprintln!("SKIPPED: the cpu column for {}, which this host lacks", level.name());
            }
        }
        if tc_testing::require("libLLVM", tc_llvm_tier::load().is_ok())
            && Target::Optimized.is_present()
        {
            targets.push(Target::Optimized);
        }
        targets
    }

    pub fn name(self) -> String {
        match self {
            Target::Interp => "interp".into(),
            Target::Cpu(level) => format!("cpu {}", level.name()),
            Target::Optimized => "cpu optimized".into(),
            Target::Gpu(name) => name.to_string(),
        }
    }

    pub fn open(self) -> Box<dyn Device> {
        self.try_open().unwrap_or_else(|error| panic!("{}: {error}", self.name()))
    }

    pub fn is_present(self) -> bool {
        self.try_open().is_ok()
    }

    fn try_open(self) -> Result<Box<dyn Device>> {
        let (name, level) = match self {
            Target::Interp => (DeviceName::Interp, None),
            Target::Cpu(level) => (DeviceName::Cpu, Some(level)),
            Target::Optimized => (DeviceName::Cpu, None),
            Target::Gpu(name) => (name, None),
        };
        let tier = if self == Target::Optimized { Tier::Optimized } else { Tier::Baseline };
        name.open(CpuSettings { level, threads: Some(CPU_THREADS), tier })
    }
}

/// Launches `variant` on copies of the case's arrays, and returns what they hold afterwards.
pub fn run(device: &dyn Device, variant: &dyn Variant, case: &Case) -> Result<Vec<Vec<u8>>> {
    let uploads = case.arrays().map(|(_, bytes)| device.upload(bytes));
    let buffers: Vec<Arc<dyn Buffer>> = uploads.collect::<Result<_>>()?;
    let mut unused = buffers.iter();
    let mut arguments = Vec::new();
    for input in &case.inputs {
        arguments.push(match input.value {
            Value::Scalar(bits) => Argument::Scalar(bits),
            Value::Array(_) => Argument::whole(unused.next().unwrap().as_ref()),
            Value::Same => *arguments.last().unwrap(),
        });
    }
    // SAFETY: the case's arguments were made for this kernel, and keep it within its arrays.
    unsafe { variant.launch(&arguments) }?;
    let read = |buffer: Arc<dyn Buffer>| {
        let mut bytes = vec![0; buffer.size()];
        buffer.read(0, &mut bytes).map(|()| bytes)
    };
    buffers.into_iter().map(read).collect()
}
