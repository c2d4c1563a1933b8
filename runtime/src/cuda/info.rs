//! The NVIDIA devices, and what each can do.

use cudarc::driver::result::{self, DriverError, device};
use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute::*};
use tc_ir::{GpuLanguage, GpuTarget};

use crate::gpu::Traits;
use crate::{DeviceInfo, DeviceName};

/// Both hold for every compute capability.
const MAX_PARAMETER_BYTES: usize = 4096;
const MAX_PRIVATE_BYTES: u64 = 512 << 10;

pub(super) struct Installed {
    pub device: CUdevice,
    pub traits: Traits,
    /// The compute capability as NVRTC writes it: 90 for 9.0.
    pub architecture: i32,
}

/// A driver that is absent or does not start has no devices.
pub(super) fn list() -> Vec<Installed> {
    // SAFETY: this only loads the driver, whose initialisers have no preconditions. Without the
    // test, cudarc would panic.
    let is_started = unsafe { sys::is_culib_present() } && result::init().is_ok();
    let count = if is_started { device::get_count().unwrap_or(0) } else { 0 };
    (0..count).map_while(|ordinal| describe(ordinal).ok()).collect()
}

fn describe(ordinal: i32) -> Result<Installed, DriverError> {
    let device = device::get(ordinal)?;
    // SAFETY: the driver gave us `device`.
    let ask = |attribute| unsafe { device::get_attribute(device, attribute) }.map(|it| it as u32);
    let ask_three = |[x, y, z]: [_; 3]| Ok([ask(x)?, ask(y)?, ask(z)?].map(|it| it as usize));
    let major = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let mut version = 0;
    // SAFETY: the driver gave us `device`, and writes one number to `version`.
    let memory_bytes = unsafe {
        sys::cuDriverGetVersion(&mut version).result()?;
        device::total_mem(device)?
    };
    let target = GpuTarget {
        local_memory_bytes: ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?.into(),
        ..GpuTarget::typical(GpuLanguage::Cuda)
    };
    let name = device::get_name(device)?;
    let description = format!("{name} (CUDA {}.{})", version / 1000, version % 1000 / 10);
    // The GTX 16 series is Turing without them, and no attribute says so.
    let has_tensor_cores = major >= 7 && !name.contains("GTX");
    let info = DeviceInfo {
        has_f16: (major, minor) >= (5, 3),
        has_tensor_cores,
        compute_capability: Some((major, minor)),
        warp_size: Some(ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?),
        max_buffer_bytes: Some(memory_bytes as u64),
        max_group_size: Some(ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize),
        ..DeviceInfo::of_target(DeviceName::Cuda(ordinal as usize), description, &target)
    };
    let traits = Traits {
        info,
        target,
        max_group_shape: ask_three([
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        ])?,
        max_groups: ask_three([
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        ])?,
        max_parameter_bytes: MAX_PARAMETER_BYTES,
        max_private_bytes: MAX_PRIVATE_BYTES,
        max_private_bytes_per_group: u64::MAX,
    };
    Ok(Installed { device, traits, architecture: (10 * major + minor) as i32 })
}
