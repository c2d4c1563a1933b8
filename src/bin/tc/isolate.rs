//! Reads LLVM IR in a child process, because damaged bitcode can crash LLVM's parser.
//!
//! The child goes on to do all of the command, so the file is parsed only once. The parent waits,
//! and ends as the child did, unless that was while LLVM was at work on the input.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, exit};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tc_ir::{Code, Diagnostic, Result};

/// LLVM may take this much memory, and [`BYTES_PER_BYTE`] more for each byte of the file.
const BASE_BYTES: u64 = 2 << 30;
const BYTES_PER_BYTE: u64 = 100;

/// Whether the child is inside LLVM, in memory that it shares with the parent.
static IS_IN_LLVM: OnceLock<&AtomicBool> = OnceLock::new();

/// Runs `read` on `path`. The process must have no other thread.
pub fn reading<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    let failed = || {
        let message = format!("cannot start a process: {}", std::io::Error::last_os_error());
        Diagnostic::new(Code::OutOfResources, message)
    };
    let flag = shared_flag().ok_or_else(failed)?;
    // SAFETY: with one thread, the child is a complete copy. Ignoring its end would lose its status.
    let child = unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::fork()
    };
    if child < 0 {
        return Err(failed());
    }
    if child == 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: this only asks to be ended when the parent is.
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)
        };
        _ = IS_IN_LLVM.set(flag);
        let size = path.metadata().map_or(0, |file| file.len());
        let limit = BASE_BYTES + size.saturating_mul(BYTES_PER_BYTE);
        return in_llvm(|| with_memory_limit(limit, read));
    }
    let status = wait_for(child);
    if flag.load(Relaxed) && status.signal() != Some(libc::SIGINT) {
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

/// Does `work`, which gives the input to LLVM, so that the parent takes an end meanwhile for LLVM's.
pub fn in_llvm<T>(work: impl FnOnce() -> T) -> T {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            IS_IN_LLVM.get().inspect(|flag| flag.store(false, Relaxed));
        }
    }
    IS_IN_LLVM.get().inspect(|flag| flag.store(true, Relaxed));
    let _leave = Leave;
    work()
}

fn shared_flag() -> Option<&'static AtomicBool> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANON);
    // SAFETY: a new mapping holds zeros, and this one is never unmapped.
    unsafe {
        let page = libc::mmap(std::ptr::null_mut(), 1, access, kind, -1, 0);
        (page != libc::MAP_FAILED).then(|| &*page.cast())
    }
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
