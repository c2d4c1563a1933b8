//! Has rustc compile kernels to bitcode.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tc_ir::{Code, Diagnostic, Result};

use crate::kernel::KernelFn;
use crate::source::{self, Crate, USER_ROOT};

/// Only at level 0 does rustc leave barriers alone: its own passes copy calls into branches. The two
/// lints catch a pattern that names another crate's constant, and so would match everything.
const FLAGS: &str = "--crate-type=lib --crate-name=kernel --cfg=__tc_device -Copt-level=0 \
                     -Cpanic=abort -Ccodegen-units=1 -Cdebug-assertions=off -Cdebuginfo=2 \
                     -Awarnings -Dunreachable_patterns -Dirrefutable_let_patterns \
                     --error-format=short --emit=llvm-bc";

/// The frontend hides the lines of files in this folder, as it does those of the standard library.
const LIBRARY: &str = "library/tc/src";
const ROOT: &str = include_str!("device_root.rs");
const GPU: &[(&str, &str)] = &[
    ("gpu/mod.rs", include_str!("gpu/mod.rs")),
    ("gpu/builtins.rs", include_str!("gpu/builtins.rs")),
    ("gpu/slot.rs", include_str!("gpu/slot.rs")),
    ("gpu/warp.rs", include_str!("gpu/warp.rs")),
];

pub struct Rustc {
    pub program: PathBuf,
    pub edition: String,
    /// Such as `--cfg`.
    pub args: Vec<OsString>,
}

impl Rustc {
    pub(crate) fn compile(&self, source: &Crate, kernels: &[KernelFn]) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir().map_err(unwritable)?;
        let files = source::cut_out(source, kernels, folder.path());
        let lint = if kernels.iter().any(KernelFn::is_unsafe) { "allow" } else { "forbid" };
        let root =
            format!("{ROOT}#[{lint}(unsafe_code)] #[path = {:?}] mod {USER_ROOT};", files[0].copy);
        let root_path = folder.path().join(LIBRARY).join("lib.rs");
        write(&root_path, &root)?;
        GPU.iter().try_for_each(|(name, text)| write(&root_path.with_file_name(name), text))?;
        files.iter().try_for_each(|file| write(&file.copy, &file.text))?;

        let mut command = Command::new(&self.program);
        command.args(FLAGS.split_whitespace()).arg("--edition").arg(&self.edition).args(&self.args);
        // The folder's name would otherwise be in the bitcode, and change it each time.
        let mut remap = OsString::from("--remap-path-prefix=");
        remap.extend([folder.path().as_os_str(), "=/tc".as_ref()]);
        command.arg(remap).arg("--out-dir").arg(folder.path()).arg(&root_path);
        let output = command.stdin(Stdio::null()).output().map_err(|error| {
            let message = format!("cannot run {}: {error}", self.program.display());
            Diagnostic::new(Code::CompilerMissing, message)
        })?;
        if !output.status.success() {
            return Err(first_error(&String::from_utf8_lossy(&output.stderr), &files));
        }
        std::fs::read(folder.path().join("kernel.bc")).map_err(|error| {
            Diagnostic::new(Code::SourceRefused, format!("rustc gave no bitcode: {error}"))
        })
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, text)).map_err(unwritable)
}

fn unwritable(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::UnwritableOutput, format!("cannot write a temporary file: {error}"))
}

/// The lines of `said` are `FILE:LINE:COLUMN: error[CODE]: MESSAGE`.
fn first_error(said: &str, files: &[source::File]) -> Diagnostic {
    let placed = said.lines().find_map(|text| {
        let (place, message) = text.split_once(": error")?;
        let [_column, line, path] = place.rsplitn(3, ':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let number: usize = Path::new(path).parent()?.file_name()?.to_str()?.parse().ok()?;
        let frame = crate::frame(&files.get(number)?.original, line.parse().ok()?);
        Some((frame, message.split_once(": ")?.1))
    });
    let Some((frame, message)) = placed else {
        let message = format!("rustc cannot compile the kernel:\n{}", said.trim_end());
        return Diagnostic::new(Code::SourceRefused, message);
    };
    let error = if ["of an `unsafe`", "(unsafe_code)"].iter().any(|it| message.contains(it)) {
        let message = "a safe kernel reaches unsafe code, whose accesses tc cannot check";
        Diagnostic::new(Code::BadRustKernel, message)
            .with_hint("declare the kernel as an `unsafe fn`, so that launching it is unsafe too")
    } else {
        Diagnostic::new(Code::SourceRefused, format!("the kernel does not compile: {message}"))
            .with_hint("a kernel can use its own crate, `std` and `tc::gpu`, but no other crate")
    };
    error.with_frames(vec![frame])
}
