//! Chooses the C++ library that libLLVM gets.
//!
//! A process has one `libstdc++.so.6`, the first that anything asks for, and libLLVM asks for the
//! system's. An OpenCL driver that brings a newer one, as Intel's does in a conda environment, then
//! fails to load, and its device is silently missing. The newer library serves both, so it is loaded
//! first, as it would be if the driver had been.

use std::env::{split_paths, var_os};
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};

const NAME: &str = "libstdc++.so.6";

/// Loads a driver's copy if it is newer than any that libLLVM might get. `llvm` is its path, if
/// that is known.
pub fn load_newest(llvm: Option<&Path>) {
    // SAFETY: this opens only what is open already.
    if unsafe { Library::open(Some(NAME), RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok() {
        return;
    }
    let drivers = opencl_drivers();
    // A driver keeps its copy beside itself, or one folder up.
    let folders = drivers.iter().flat_map(|driver| driver.ancestors().skip(1).take(2));
    let Some((version, path)) = folders.filter_map(copy_in).max() else { return };
    let mut usual = Vec::from_iter(split_paths(&var_os("LD_LIBRARY_PATH").unwrap_or_default()));
    usual.extend(llvm.and_then(Path::parent).map(Path::to_owned));
    usual.push(format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH).into());
    usual.extend(["/usr/lib64", "/usr/lib"].map(PathBuf::from));
    if usual.iter().filter_map(|folder| copy_in(folder)).max().is_some_and(|it| it.0 < version) {
        // SAFETY: the C++ library only initialises itself. Without it, libLLVM gets the usual one.
        std::mem::forget(unsafe { Library::open(Some(&path), RTLD_LAZY | RTLD_LOCAL) });
    }
}

/// The release and the path of the library in `folder`. Its file is called `libstdc++.so.6.0.N`.
fn copy_in(folder: &Path) -> Option<(u32, PathBuf)> {
    let path = Some(folder).filter(|it| it.is_absolute())?.join(NAME).canonicalize().ok()?;
    let release = path.file_name()?.to_str()?.strip_prefix(NAME)?.strip_prefix(".0.")?;
    Some((release.parse().ok()?, path))
}

/// The libraries that OpenCL's loader would open.
fn opencl_drivers() -> Vec<PathBuf> {
    let vendors = var_os("OCL_ICD_VENDORS").filter(|it| !it.is_empty());
    let vendors = PathBuf::from(vendors.unwrap_or_else(|| "/etc/OpenCL/vendors".into()));
    let files = match vendors.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![vendors],
    };
    let lists = files.iter().filter(|file| file.extension().is_some_and(|it| it == "icd"));
    let listed = lists.flat_map(std::fs::read_to_string).map(|text| text.trim().into());
    listed.chain(split_paths(&var_os("OCL_ICD_FILENAMES").unwrap_or_default())).collect()
}
