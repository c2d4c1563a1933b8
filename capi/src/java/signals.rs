//! Puts the JVM's signal handlers back after a driver has replaced them.
//!
//! The JVM learns of null references and of divisions by zero through signals. PoCL installs its own
//! handler for `SIGFPE` when it is loaded, which skips the division, and the LLVM in it takes a
//! dozen more at its first build. tc's kernels need none of them.

use std::ffi::c_int;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use tc_driver::lock;

/// The standard signals, which are all that those two take.
const SIGNALS: std::ops::Range<c_int> = 1..32;

/// Only the first thread to call a driver saves the handlers. A second might save the driver's.
struct Saved {
    threads: usize,
    handlers: Vec<(c_int, libc::sigaction)>,
}

static SAVED: Mutex<Saved> = Mutex::new(Saved { threads: 0, handlers: Vec::new() });

pub fn keeping_handlers<T>(call_driver: impl FnOnce() -> T) -> T {
    {
        let mut saved = lock(&SAVED);
        if saved.threads == 0 {
            saved.handlers = SIGNALS.map(|signal| (signal, handler_of(signal))).collect();
        }
        saved.threads += 1;
    }
    let result = call_driver();
    let mut saved = lock(&SAVED);
    for (signal, before) in &saved.handlers {
        if handler_of(*signal).sa_sigaction != before.sa_sigaction {
            // SAFETY: the handler was installed a moment ago, and the JVM is never unloaded.
            unsafe { libc::sigaction(*signal, before, null_mut()) };
        }
    }
    saved.threads -= 1;
    result
}

fn handler_of(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and without a new one the call only reads.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, null(), &mut action);
        action
    }
}
