//! Launches for the objects that `tc build --devices` writes.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

use tc::{Arg, ParamKind};

use crate::launch::{Grid, options};

/// Tells the object to run the kernel itself.
const NO_DEVICE: i32 = -1;
const INTERNAL_ERROR: i32 = 9001;

#[repr(C)]
pub struct Embedded {
    ir: *const c_char,
    /// Kinds of devices, between commas.
    devices: *const c_char,
    flags: u64,
    /// Null until the first launch, and never freed.
    kernels: AtomicPtr<Vec<tc::Kernel>>,
}

#[repr(C)]
pub struct Launch {
    grid: Grid,
    shared_bytes: usize,
    pointer_bytes: *const usize,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_embedded_launch(
    embedded: &Embedded,
    launch: Option<&Launch>,
    slots: *const u64,
) -> i32 {
    // SAFETY: the object's glue passes its own descriptor, and the arguments that it has checked.
    let attempt =
        || unsafe { embedded.kernels().iter().find_map(|kernel| run(kernel, launch, slots)) };
    match catch_unwind(AssertUnwindSafe(attempt)) {
        Ok(None) => NO_DEVICE,
        Ok(Some(Ok(()))) => 0,
        Ok(Some(Err(error))) => error.code()[4..].parse().unwrap_or(INTERNAL_ERROR),
        Err(_) => INTERNAL_ERROR,
    }
}

impl Embedded {
    /// The kernel on each device that may run it, the best first.
    ///
    /// # Safety
    ///
    /// Both strings are valid.
    unsafe fn kernels(&self) -> &[tc::Kernel] {
        if self.kernels.load(Ordering::Acquire).is_null() {
            // SAFETY: the caller's promise.
            let [ir, kinds] =
                [self.ir, self.devices].map(|it| unsafe { CStr::from_ptr(it) }.to_string_lossy());
            let new = Box::into_raw(Box::new(compile(&ir, &kinds, self.flags as u32)));
            if self
                .kernels
                .compare_exchange(null_mut(), new, Ordering::AcqRel, Ordering::Acquire)
                .is_err()
            {
                // SAFETY: another thread was first, so nothing else has seen this one.
                drop(unsafe { Box::from_raw(new) });
            }
        }
        // SAFETY: it is set by now, and stays.
        unsafe { &*self.kernels.load(Ordering::Acquire) }
    }
}

fn compile(ir: &str, kinds: &str, flags: u32) -> Vec<tc::Kernel> {
    let chosen = std::env::var("TC_DEVICE").unwrap_or_default();
    let mut devices = tc::Device::list();
    devices.retain(|device| {
        let (kind, name) = (device.name().split(':').next().unwrap_or_default(), device.name());
        kinds.split(',').any(|it| it == kind) && ["", kind, name].contains(&chosen.as_str())
    });
    devices.sort_by_key(|device| !device.is_gpu());
    let compile = |device: &tc::DeviceInfo| {
        let module = tc::Module::from_ir(ir).ok()?;
        let name = module.kernels().ok()?.first()?.name().to_owned();
        tc::Device::open(device.name()).ok()?.compile_with(&module, &name, &options(flags)).ok()
    };
    devices.iter().filter_map(compile).collect()
}

/// `None` if this device cannot do the launch, of which nothing has then happened.
///
/// # Safety
///
/// `slots` and `launch` describe valid arguments for the kernel.
unsafe fn run(
    kernel: &tc::Kernel,
    launch: Option<&Launch>,
    mut slots: *const u64,
) -> Option<tc::Result<()>> {
    let mut sizes = launch.map(|launch| launch.pointer_bytes).filter(|sizes| !sizes.is_null());
    let mut args = Vec::new();
    // SAFETY: the caller's promise.
    unsafe {
        let mut next = || {
            slots = slots.add(1);
            slots.sub(1).read()
        };
        for (position, param) in kernel.signature().params().iter().enumerate() {
            let (first, ty) = (next(), param.ty());
            let bytes = match param.kind() {
                ParamKind::Array => next() as usize * ty.size(),
                ParamKind::Pointer => sizes.replace(sizes?.add(1))?.read(),
                ParamKind::Local => {
                    args.push(Arg::local::<u8>(first as usize));
                    continue;
                }
                _ => {
                    args.push(Arg::from_bits(ty, first));
                    continue;
                }
            };
            let start = if bytes == 0 {
                std::ptr::dangling_mut()
            } else {
                with_exposed_provenance_mut::<u8>(first as usize)
            };
            let array = match kernel.writes(position) {
                true => Arg::from_raw_parts_mut(start, bytes),
                false => Arg::from_raw_parts(start, bytes),
            };
            args.push(array.cast(ty));
        }
    }
    // A kernel that runs once takes no range, whatever its C function is given.
    let mut grids =
        launch.and_then(|launch| launch.grid.convert().ok()).into_iter().chain([().into()]);
    let grid = grids.find(|&grid| kernel.prepare(grid, &mut args).is_ok())?;
    // SAFETY: the object's caller vouches for a kernel that does not check its accesses.
    Some(unsafe { kernel.launch_unchecked(grid, &mut args) })
}
