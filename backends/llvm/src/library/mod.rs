//! Finds libLLVM, binds its functions, and keeps it open until the process ends.
//!
//! inkwell is built for LLVM 18, so it calls nothing that a later release added. Any release that
//! still has all the functions which tc needs is accepted.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod cpp_library;
mod stubs;

use std::ffi::{OsString, c_void};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use inkwell::context::{AsContextRef, Context};
use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};
use llvm_sys::core::LLVMContextSetDiagnosticHandler;
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use tc_ir::{Code, Diagnostic, Result};

use crate::Llvm;

const OLDEST: u32 = 18;
/// That of the oldest Rust which tc supports. A toolchain's library beats one that is older still.
const OLDEST_IN_RUST: u32 = 21;
/// The loader finds a library only by its full name, so each is tried. `TC_LIBLLVM` can name any.
const HIGHEST_SOUGHT: u32 = 63;

/// Without this, LLVM's calls to itself may bind to another LLVM that an OpenCL driver loaded.
#[cfg(target_env = "gnu")]
const OWN_SYMBOLS_FIRST: i32 = libc::RTLD_DEEPBIND;
#[cfg(not(target_env = "gnu"))]
const OWN_SYMBOLS_FIRST: i32 = 0;

static LOADED: OnceLock<(Result<Llvm>, Duration)> = OnceLock::new();

/// Loads libLLVM the first time that it is called. Nothing of inkwell's may be called before.
pub fn load() -> Result<&'static Llvm> {
    let (loaded, _) = LOADED.get_or_init(|| {
        let start = Instant::now();
        (find(), start.elapsed())
    });
    loaded.as_ref().map_err(Clone::clone)
}

/// How long this process has taken to find and load the library.
pub fn loading_time() -> Duration {
    LOADED.get().map_or(Duration::ZERO, |&(_, time)| time)
}

impl Llvm {
    pub(crate) fn context(&self) -> Context {
        let context = Context::create();
        silence(&context);
        context
    }
}

/// Replaces LLVM's handler of diagnostics, which prints them, and exits on an error.
pub fn silence<'c>(context: impl AsContextRef<'c>) {
    extern "C" fn ignore(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}
    let context = context.as_ctx_ref();
    // SAFETY: the handler needs no data.
    unsafe { LLVMContextSetDiagnosticHandler(context, Some(ignore), std::ptr::null_mut()) }
}

fn find() -> Result<Llvm> {
    if !crate::IS_AVAILABLE {
        let error = Diagnostic::new(Code::LlvmMissing, "tc uses LLVM only on x86-64 and AArch64");
        return Err(error.with_hint("give it bitcode, and use --device interp"));
    }
    let named = std::env::var_os("TC_LIBLLVM").filter(|path| !path.is_empty()).map(PathBuf::from);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    cpp_library::load_newest(named.as_deref());
    if let Some(path) = named {
        return open(path);
    }
    let mut unsuitable = None;
    let candidates = installed(OLDEST_IN_RUST..=HIGHEST_SOUGHT)
        .chain(std::iter::once_with(in_rust_toolchain).flatten())
        .chain(installed(OLDEST..=OLDEST_IN_RUST - 1));
    for path in candidates {
        match open(path) {
            Ok(llvm) => return Ok(llvm),
            Err(error) if error.code == Code::LlvmVersion => unsuitable = Some(error),
            Err(_) => {}
        }
    }
    Err(unsuitable.unwrap_or_else(|| Diagnostic::new(Code::LlvmMissing, "found no libLLVM")))
}

/// The newest first, as it reads what the others write.
fn installed(versions: RangeInclusive<u32>) -> impl Iterator<Item = PathBuf> {
    let homebrew = if cfg!(target_arch = "aarch64") { "/opt/homebrew" } else { "/usr/local" };
    versions.rev().map(move |major| match cfg!(target_os = "macos") {
        true => format!("{homebrew}/opt/llvm@{major}/lib/libLLVM.dylib").into(),
        false => format!("libLLVM.so.{major}.1").into(),
    })
}

fn in_rust_toolchain() -> Option<PathBuf> {
    let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| OsString::from("rustc"));
    let output = Command::new(rustc).args(["--print", "sysroot"]).output().ok()?;
    let sysroot = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    let folder = Path::new(sysroot.trim_end()).join("lib");
    let library = folder.read_dir().ok()?.flatten().find(|entry| {
        let name = entry.file_name();
        name.as_encoded_bytes().starts_with(b"libLLVM.so.") || name == "libLLVM.dylib"
    });
    library.map(|entry| entry.path())
}

fn open(path: PathBuf) -> Result<Llvm> {
    // SAFETY: LLVM's initialisers only fill its own tables.
    let library = unsafe { Library::open(Some(&path), RTLD_LAZY | RTLD_LOCAL | OWN_SYMBOLS_FIRST) };
    let library = library.map_err(|error| {
        let reason = std::error::Error::source(&error).unwrap_or(&error).to_string();
        Diagnostic::new(Code::LlvmMissing, format!("cannot load libLLVM: {reason}"))
    })?;
    let unsuitable = |problem: String| {
        Diagnostic::new(Code::LlvmVersion, format!("{} {problem}", path.display()))
    };
    let major = match major_version(&library) {
        Some(major @ OLDEST..) => major,
        Some(major) => {
            return Err(unsuitable(format!("is LLVM {major}, and tc needs {OLDEST} or later")));
        }
        None => return Err(unsuitable(format!("is no LLVM, or is older than {OLDEST}"))),
    };
    // SAFETY: only the address is taken here, and the library is never closed once it is in use.
    stubs::bind(|name| unsafe { library.get::<*mut c_void>(name) }.ok().map(|it| it.into_raw()))
        .map_err(|name| unsuitable(format!("is LLVM {major} without {name}, which tc needs")))?;
    std::mem::forget(library);
    Ok(Llvm { path, major })
}

fn major_version(library: &Library) -> Option<u32> {
    type GetVersion = unsafe extern "C" fn(&mut u32, &mut u32, &mut u32);
    let mut major = 0;
    // SAFETY: the function has had this type since it appeared, in LLVM 16.
    unsafe { library.get::<GetVersion>("LLVMGetVersion").ok()?(&mut major, &mut 0, &mut 0) };
    Some(major)
}
