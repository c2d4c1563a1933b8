//! The C interface to tc, as a thin layer over the Rust library.
//!
//! `include/tc_host.h` documents each function, and states what callers must guarantee: that each
//! pointer is null, or is valid for what the header says of it.

#![allow(clippy::missing_safety_doc)]

mod boundary;
mod embedded;
mod java;
mod launch;
mod modules;
mod report;
mod sequence;
mod variables;

use std::ffi::{CString, c_char, c_void};
use std::ptr::null;
use std::sync::LazyLock;

use boundary::{Error, Out, Status, c_string, create, memory, object, status, text};
use modules::Module;

const VERSION: u32 = 3;

pub struct Device {
    device: tc::Device,
    name: CString,
    warnings: Vec<Error>,
    info: DeviceInfo,
    /// What `info` points into.
    _description: CString,
}

#[repr(C)]
pub struct DeviceInfo {
    description: *const c_char,
    is_gpu: u32,
    has_f64: u32,
    has_f16: u32,
    has_strict_fp: u32,
    max_group_size: u64,
    max_local_bytes: u64,
    max_buffer_bytes: u64,
}

type Buffer = tc::Buffer<u8>;

macro_rules! destructors {
    ($($name:ident $ty:ty),*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(object: Option<Box<$ty>>) {
            drop(object);
        }
    )*};
}

destructors!(tc_error_free Error, tc_device_free Device, tc_module_free Module);
destructors!(tc_buffer_free Buffer, tc_kernel_free launch::KernelHandle);
destructors!(tc_report_free report::Report, tc_sequence_free tc::Sequence);

#[unsafe(no_mangle)]
pub extern "C" fn tc_host_version() -> u32 {
    VERSION
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_device_name_at(index: usize) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> =
        LazyLock::new(|| tc::Device::list().iter().map(|info| c_string(info.name())).collect());
    NAMES.get(index).map_or(null(), |name| name.as_ptr())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_device_open(name: *const c_char, out: Out<Device>) -> Status {
    create(out, || {
        let device = match name.is_null() {
            true => tc::Device::best()?,
            // SAFETY: the caller passes a string.
            false => tc::Device::open(unsafe { text(name, "name") }?)?,
        };
        let warnings = device.warnings().iter().cloned().map(Error::from).collect();
        let facts = device.info();
        let description = c_string(facts.description());
        let info = DeviceInfo {
            description: description.as_ptr(),
            is_gpu: facts.is_gpu().into(),
            has_f64: facts.has_f64().into(),
            has_f16: facts.has_f16().into(),
            has_strict_fp: facts.has_strict_fp().into(),
            max_group_size: facts.max_group_size().unwrap_or(0) as u64,
            max_local_bytes: facts.max_local_bytes().unwrap_or(0),
            max_buffer_bytes: facts.max_buffer_bytes().unwrap_or(0),
        };
        Ok(Device {
            name: c_string(facts.name()),
            device,
            warnings,
            info,
            _description: description,
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_device_describe(device: Option<&Device>) -> Option<&DeviceInfo> {
    Some(&device?.info)
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_device_name(device: Option<&Device>) -> *const c_char {
    device.map_or(null(), |device| device.name.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_device_warning(device: Option<&Device>, index: usize) -> Option<&Error> {
    device?.warnings.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_device_wait(device: Option<&Device>) -> Status {
    status(|| Ok(object(device, "device")?.device.wait()?))
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_buffer_new(device: Option<&Device>, size: usize, out: Out<Buffer>) -> Status {
    create(out, || Ok(object(device, "device")?.device.zeros(size)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_buffer_size(buffer: Option<&Buffer>) -> usize {
    buffer.map_or(0, Buffer::len)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_buffer_write(
    buffer: Option<&mut Buffer>,
    offset: usize,
    from: *const c_void,
    size: usize,
) -> Status {
    status(|| {
        let mut part = object(buffer, "buffer")?.view_mut(offset..offset.saturating_add(size))?;
        // SAFETY: the caller passes this many bytes.
        Ok(part.write(unsafe { memory(from.cast::<u8>(), size, "from")?.as_ref() })?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_buffer_copy(
    to: *mut Buffer,
    to_offset: usize,
    from: *const Buffer,
    from_offset: usize,
    size: usize,
) -> Status {
    status(|| {
        if !to.is_null() && std::ptr::eq(to, from) {
            return Err(Error::misuse("`to` and `from` are one buffer".into()));
        }
        // SAFETY: the caller passes buffers, and they differ.
        let (to, from) = unsafe { (object(to.as_mut(), "to")?, object(from.as_ref(), "from")?) };
        let from = from.view(from_offset..from_offset.saturating_add(size))?;
        Ok(to.view_mut(to_offset..to_offset.saturating_add(size))?.copy_from(from)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_buffer_read(
    buffer: Option<&Buffer>,
    offset: usize,
    into: *mut c_void,
    size: usize,
) -> Status {
    status(|| {
        let part = object(buffer, "buffer")?.view(offset..offset.saturating_add(size))?;
        // SAFETY: the caller passes room for this many bytes, which are only written.
        Ok(part.read(unsafe { memory(into.cast::<u8>(), size, "into")?.as_mut() })?)
    })
}
