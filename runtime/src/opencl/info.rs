//! The installed devices, and what each can do.

use std::fmt;

use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM,
    Device,
};
use opencl3::platform::{Platform, get_platforms};
use tc_ir::{GpuLanguage, GpuTarget};

/// What an OpenCL device reports about itself.
#[derive(Clone, Debug)]
pub struct OpenClInfo {
    pub name: String,
    pub platform: String,
    pub driver_version: String,
    pub is_gpu: bool,
    pub compute_units: u32,
    pub memory_bytes: u64,
    pub max_buffer_bytes: u64,
    /// The most items in a work-group; a kernel may allow fewer.
    pub max_group_size: usize,
    pub target: GpuTarget,
    pub(super) max_group_shape: [usize; 3],
    pub(super) max_parameter_bytes: usize,
    /// Whether float division and square root are exact if a program asks.
    pub(super) can_round_correctly: bool,
    pub(super) device: Device,
}

impl fmt::Display for OpenClInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let OpenClInfo { name, platform, driver_version, compute_units, max_group_size, .. } = self;
        let kind = if self.is_gpu { "GPU" } else { "no GPU" };
        write!(f, "{name} ({platform} {driver_version}): {kind}, {compute_units} compute units")?;
        write!(
            f,
            ", {} MiB, arrays up to {} MiB",
            self.memory_bytes >> 20,
            self.max_buffer_bytes >> 20
        )?;
        write!(
            f,
            ", groups up to {max_group_size} with {} KiB",
            self.target.local_memory_bytes >> 10
        )?;
        for (has, what) in
            [(self.target.has_f64, "double"), (self.target.has_exact_floats, "--strict-fp")]
        {
            write!(f, ", {}{what}", if has { "" } else { "no " })?;
        }
        Ok(())
    }
}

/// A platform or device that does not answer is left out, like one that is absent.
pub(super) fn list() -> Vec<OpenClInfo> {
    let mut infos = Vec::new();
    for platform in get_platforms().unwrap_or_default() {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        infos.extend(ids.into_iter().filter_map(|id| describe(&platform, Device::new(id)).ok()));
    }
    infos
}

fn describe(platform: &Platform, device: Device) -> opencl3::Result<OpenClInfo> {
    let floats = device.single_fp_config()?;
    let can_round_correctly = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
    let shape = device.max_work_item_sizes()?;
    Ok(OpenClInfo {
        name: device.name()?.trim().to_owned(),
        platform: platform.name()?,
        driver_version: device.driver_version()?,
        is_gpu: device.dev_type()? & CL_DEVICE_TYPE_GPU != 0,
        compute_units: device.max_compute_units()?,
        memory_bytes: device.global_mem_size()?,
        max_buffer_bytes: device.max_mem_alloc_size()?,
        max_group_size: device.max_work_group_size()?,
        target: GpuTarget {
            language: GpuLanguage::OpenCl,
            has_f64: device.extensions()?.split(' ').any(|name| name == "cl_khr_fp64"),
            has_exact_floats: can_round_correctly && floats & CL_FP_DENORM != 0,
            local_memory_bytes: device.local_mem_size()?,
        },
        max_group_shape: std::array::from_fn(|it| shape.get(it).copied().unwrap_or(1)),
        max_parameter_bytes: device.max_parameter_size()?,
        can_round_correctly,
        device,
    })
}
