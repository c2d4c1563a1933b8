//! Devices by name.

use std::fmt;
use std::str::FromStr;

use tc_ir::{CpuLevel, Result};

use crate::{Cpu, Device, Interpreter, OpenCl, Tier};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceName {
    Cpu,
    Interp,
    OpenCl(usize),
}

/// What is left out is as much as the machine has.
#[derive(Clone, Copy, Debug, Default)]
pub struct CpuSettings {
    pub level: Option<CpuLevel>,
    pub threads: Option<usize>,
    pub tier: Tier,
}

pub struct DeviceInfo {
    pub name: DeviceName,
    pub description: String,
    pub is_gpu: bool,
}

/// Every device of this machine. This loads the OpenCL drivers.
pub fn devices() -> Vec<DeviceInfo> {
    let cpu = Cpu::describe().map(|description| (DeviceName::Cpu, description));
    let own = cpu.into_iter().chain([(DeviceName::Interp, "the checking interpreter".to_owned())]);
    let own = own.map(|(name, description)| DeviceInfo { name, description, is_gpu: false });
    let opencl = OpenCl::devices().iter().enumerate().map(|(index, info)| DeviceInfo {
        name: DeviceName::OpenCl(index),
        description: info.to_string(),
        is_gpu: info.is_gpu,
    });
    own.chain(opencl).collect()
}

impl DeviceName {
    pub fn open(self, settings: CpuSettings) -> Result<Box<dyn Device>> {
        Ok(match self {
            DeviceName::Cpu => Box::new(Cpu::new(settings.level, settings.threads, settings.tier)?),
            DeviceName::Interp => Box::new(Interpreter),
            DeviceName::OpenCl(index) => Box::new(OpenCl::new(index)?),
        })
    }
}

impl FromStr for DeviceName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "cpu" => Ok(DeviceName::Cpu),
            "interp" => Ok(DeviceName::Interp),
            "opencl" => Ok(DeviceName::OpenCl(0)),
            _ => (text.strip_prefix("opencl:").and_then(|index| index.parse().ok()))
                .map(DeviceName::OpenCl)
                .ok_or("expected cpu, interp, opencl or opencl:N, as `tc devices` lists them"),
        }
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DeviceName::Cpu => f.write_str("cpu"),
            DeviceName::Interp => f.write_str("interp"),
            DeviceName::OpenCl(index) => write!(f, "opencl:{index}"),
        }
    }
}
