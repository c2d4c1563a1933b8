//! The public library, as a user's program sees it.

mod arguments;
mod buffers;
mod floats;
mod grids;
mod modules;
mod operations;
mod overlap;
mod pointers;
mod robustness;
mod slices;
mod text;
mod variables;

use std::fmt::Debug;

use tc::{Device, Kernel, Module};
use tc_testing::require;

const CLASSES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/java/classes");

/// One of each kind that this machine has.
fn devices() -> Vec<Device> {
    let mut devices = compiling_devices();
    devices.push(Device::open("interp").unwrap());
    devices
}

fn compiling_devices() -> Vec<Device> {
    if let Some(names) = tc_testing::chosen_devices() {
        return names.iter().map(|name| Device::open(name).unwrap()).collect();
    }
    let opencl = Device::open("opencl").ok();
    let _ = require("OpenCL", opencl.is_some());
    let cpu = Device::cpu_with(&tc::CpuOptions::new().threads(3)).unwrap();
    [cpu].into_iter().chain(opencl).collect()
}

fn java() -> Module {
    Module::from_class_path(CLASSES, "com.example.Kernels").unwrap()
}

/// `None` if there is no clang.
fn source(name: &str, text: &str) -> Option<Module> {
    let has_clang = std::process::Command::new("clang-22").arg("--version").output().is_ok();
    require("clang 22", has_clang).then(|| Module::from_source(name, text).unwrap())
}

fn ir() -> Module {
    // SAFETY: each access in the file follows a check of its index.
    unsafe { Module::from_checked_ir(include_str!("kernels.tcir")) }.unwrap()
}

fn kernel(device: &Device, name: &str) -> Kernel {
    device.compile(&ir(), name).unwrap()
}

#[track_caller]
fn assert_refused<T: Debug>(result: tc::Result<T>, code: &str, words: &str) {
    let error = result.unwrap_err();
    assert!(error.code() == code && error.to_string().contains(words), "{error}");
}

#[test]
fn types_cross_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Device, Module, Kernel, tc::Error, tc::Options, tc::Grid, tc::Signature)>();
    shareable::<(tc::Buffer<f32>, tc::View<f32>, tc::ViewMut<f32>, tc::Arg, tc::DeviceInfo)>();
}

#[test]
fn every_listed_device_opens_by_its_name() {
    let list = Device::list();
    assert_eq!(list[0].name(), "cpu");
    for info in list {
        let device = Device::open(info.name()).unwrap();
        assert_eq!(device.info().name(), info.name());
        assert!(info.max_group_size() != Some(0) && !info.description().is_empty());
    }
    assert_refused(Device::open("abacus"), "TC-E5101", "abacus");
    assert_refused(Device::cpu_with(&tc::CpuOptions::new().threads(1 << 20)), "TC-E5005", "1024");
}
