//! Reads LLVM IR in a child process, because damaged bitcode can crash LLVM's parser.
//!
//! The child goes on to do all of the command, so the file is parsed only once. The parent waits,
//! and ends as the child did, unless that was in the middle of reading.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, exit};

use tc_ir::{Code, Diagnostic, Result};

/// LLVM may take this much memory, and [`BYTES_PER_BYTE`] more for each byte of the file.
const BASE_BYTES: u64 = 2 << 30;
const BYTES_PER_BYTE: u64 = 100;

/// Runs `read` on `path`. The process must have no other thread.
pub fn reading<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let failed =
        |error| Diagnostic::new(Code::Internal, format!("cannot start a process: {error}"));
    let (mut from_child, mut to_parent) = std::io::pipe().map_err(failed)?;
    // SAFETY: with one thread, the child is a complete copy.
    let child = unsafe { libc::fork() };
    if child < 0 {
        return Err(failed(std::io::Error::last_os_error()));
    }
    if child == 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: this only asks to be ended when the parent is.
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)
        };
        let size = path.metadata().map_or(0, |file| file.len());
        let result = with_memory_limit(BASE_BYTES + size.saturating_mul(BYTES_PER_BYTE), read);
        std::io::Write::write_all(&mut to_parent, b"read").map_err(failed)?;
        return result;
    }
    drop(to_parent);
    let has_read = from_child.read_exact(&mut [0]).is_ok();
    let status = wait_for(child);
    if !has_read {
        let message = format!("LLVM gave up on {} ({status})", path.display());
        return Err(Diagnostic::new(Code::MalformedLlvm, message));
    }
    if let Some(signal) = status.signal() {
        // SAFETY: these only end this process, as the child's program was ended.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    exit(status.code().unwrap_or(1))
}

/// An interrupt from the terminal reaches the child too, which decides what it means.
fn wait_for(child: libc::pid_t) -> ExitStatus {
    let mut status = 0;
    // SAFETY: this process has no handlers to lose, and `status` is writable.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_IGN);
        libc::waitpid(child, &mut status, 0);
    }
    ExitStatus::from_raw(status)
}

/// A damaged count may ask for any amount.
fn with_memory_limit<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    let mut before = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls take a valid `rlimit`, and the second only lowers the soft limit.
    unsafe {
        libc::getrlimit(libc::RLIMIT_DATA, &mut before);
        let lowered = libc::rlimit { rlim_cur: before.rlim_cur.min(bytes), ..before };
        libc::setrlimit(libc::RLIMIT_DATA, &lowered);
    }
    let result = work();
    // SAFETY: this restores what was there.
    unsafe { libc::setrlimit(libc::RLIMIT_DATA, &before) };
    result
}
