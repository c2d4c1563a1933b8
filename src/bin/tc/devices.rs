//! `tc devices`, and choosing the device for a run.

use clap::{Args, ValueEnum};
use tc_ir::{Code, Compilation, CpuLevel, Diagnostic, Processor, Result};
use tc_runtime::pipeline::{self, CpuSettings, DeviceName};
use tc_runtime::{DeviceInfo, Tier};

use crate::console;

const MAX_THREADS: i64 = 1024;

#[derive(Args)]
pub struct Devices {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

impl Devices {
    pub fn execute(self) -> Result<()> {
        if self.json {
            let devices: Vec<_> = pipeline::devices().map(|info| as_json(&info)).collect();
            let report = serde_json::json!({"format": console::JSON_FORMAT, "devices": devices});
            return console::print(&format!("{report}\n"));
        }
        let lines = |info: DeviceInfo| {
            let name = info.name.to_string();
            format!("{name:<10}{}\n{:10}{}\n", info.description, "", abilities(&info))
        };
        console::print(&pipeline::devices().map(lines).collect::<String>())
    }
}

pub fn as_json(info: &DeviceInfo) -> serde_json::Value {
    serde_json::json!({
        "name": info.name.to_string(),
        "description": info.description,
        "gpu": info.is_gpu,
        "fp64": info.has_f64,
        "fp16": info.has_f16,
        "strict_fp": info.has_exact_floats,
        "tensor_cores": info.has_tensor_cores,
        "compute_capability": info.compute_capability.map(|(major, minor)| format!("{major}.{minor}")),
        "warp_size": info.warp_size,
        "simd_level": info.simd_level.map(CpuLevel::name),
        "local_memory_bytes": info.local_memory_bytes,
        "max_buffer_bytes": info.max_buffer_bytes,
        "max_group_size": info.max_group_size,
    })
}

/// What the device can do, on one line.
pub fn abilities(info: &DeviceInfo) -> String {
    let has = |has: bool, what: &str| Some(format!("{}{what}", if has { "" } else { "no " }));
    let parts = [
        info.compute_capability.map(|(major, minor)| format!("compute capability {major}.{minor}")),
        info.simd_level.map(|level| format!("SIMD level {}", level.name())),
        has(info.has_f64, "fp64"),
        has(info.has_f16, "fp16"),
        has(info.has_exact_floats, "--strict-fp"),
        has(info.has_tensor_cores, "tensor cores").filter(|_| info.is_gpu),
        info.warp_size.map(|size| format!("warps of {size}")),
        info.max_group_size.map(|size| format!("groups up to {size}")),
        info.local_memory_bytes.map(|bytes| format!("{} KiB of local memory", bytes >> 10)),
        info.max_buffer_bytes.map(|bytes| format!("arrays up to {} MiB", bytes >> 20)),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    Generic,
    Avx2,
    Avx512,
    Neon,
    Native,
}

impl Level {
    /// `None` for whatever this processor has.
    pub fn named(self) -> Option<CpuLevel> {
        match self {
            Level::Generic => Some(CpuLevel::Generic),
            Level::Avx2 => Some(CpuLevel::Avx2),
            Level::Avx512 => Some(CpuLevel::Avx512),
            Level::Neon => Some(CpuLevel::Neon),
            Level::Native => None,
        }
    }

    /// The level that this names in code for `processor`, which need not be this machine's.
    pub fn of(self, processor: Processor) -> Result<CpuLevel> {
        let level =
            self.named().or_else(tc_runtime::program::host_level).map(|it| it.on(processor));
        level.filter(|level| level.processor() == processor).ok_or_else(|| {
            let names = Vec::from_iter(processor.levels().iter().map(|level| level.name()));
            Diagnostic::new(
                Code::UnsupportedOnTarget,
                format!("--cpu names no level of {}", processor.name()),
            )
            .with_hint(format!("its levels are: {}", names.join(", ")))
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// cpu, interp, cuda[:N], metal[:N] or opencl[:N] [default: the first GPU that can run the kernel, else cpu]
    #[arg(long, value_name = "D", env = "TC_DEVICE", value_parser = parse_choice)]
    device: Option<Choice>,
    /// The threads that `cpu` uses [default: one for each available core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// The instructions that `cpu` may use
    #[arg(long, value_name = "LEVEL", default_value = "native")]
    cpu: Level,
    /// What compiles for `cpu`: baseline (tc alone), optimized (LLVM), or auto (tc, then LLVM for what runs long)
    #[arg(long, value_name = "TIER", default_value = "auto")]
    tier: Tier,
}

#[derive(Clone, Copy)]
enum Choice {
    Named(DeviceName),
    /// From an empty `TC_DEVICE`.
    Automatic,
}

fn parse_choice(text: &str) -> Result<Choice, &'static str> {
    if text.is_empty() { Ok(Choice::Automatic) } else { text.parse().map(Choice::Named) }
}

impl DeviceArgs {
    /// Does `work` on the device named, or else on the first GPU that can, or else on the CPU.
    pub fn first_able<T>(
        &self,
        compilation: &mut Compilation,
        work: impl Fn(&tc::Device, &mut Compilation) -> Result<T>,
    ) -> Result<(DeviceName, T)> {
        let attempt = |name: DeviceName, compilation: &mut Compilation| {
            Ok((name, work(&tc::internal::open(name, self.cpu_settings())?, compilation)?))
        };
        if let Some(name) = self.named() {
            return attempt(name, compilation);
        }
        for gpu in pipeline::devices().filter(|device| device.is_gpu) {
            let warnings = compilation.warnings.len();
            match attempt(gpu.name, compilation) {
                Err(error) if !fails_everywhere(&error) => {
                    compilation.warnings.truncate(warnings);
                    compilation.remark(|| format!("passed over {}: {}", gpu.name, error.message));
                }
                result => return result,
            }
        }
        attempt(DeviceName::Cpu, compilation)
    }

    pub fn named(&self) -> Option<DeviceName> {
        if let Some(Choice::Named(name)) = self.device { Some(name) } else { None }
    }

    pub fn cpu_settings(&self) -> CpuSettings {
        CpuSettings {
            level: self.cpu.named(),
            threads: self.threads.map(usize::from),
            tier: self.tier,
        }
    }
}

/// Whether the fault is the kernel's own, so that another device would only repeat it.
fn fails_everywhere(error: &Diagnostic) -> bool {
    matches!(error.code, Code::IndexOutOfBounds | Code::DivisionByZero | Code::CheckFailed)
}
