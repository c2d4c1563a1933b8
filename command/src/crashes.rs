//! Turns a crash in code that tc cannot check into an error with a code, and the status 1.
//!
//! Such code is LLVM's code generator, a driver, or an unchecked kernel. It may have overwritten
//! the heap before it crashed, so the report is written beforehand, into static memory.

use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering::SeqCst};

use tc_ir::Diagnostic;

use crate::signals::Handlers;

const SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, " (signal SIGSEGV)"),
    (libc::SIGBUS, " (signal SIGBUS)"),
    (libc::SIGILL, " (signal SIGILL)"),
    (libc::SIGFPE, " (signal SIGFPE)"),
    (libc::SIGTRAP, " (signal SIGTRAP)"),
    (libc::SIGABRT, " (signal SIGABRT)"),
];
const MAX_REPORT_BYTES: usize = 2048;

static REPORT: [AtomicU8; MAX_REPORT_BYTES] = [const { AtomicU8::new(0) }; MAX_REPORT_BYTES];
/// 0 while no crash is expected.
static REPORT_BYTES: AtomicUsize = AtomicUsize::new(0);

/// While this lives, a crash of any thread is reported as `error`. There is one at a time.
pub struct Blame {
    _handlers: Handlers,
}

impl Blame {
    pub fn on(error: &Diagnostic) -> Self {
        static EXIT_HOOK: Once = Once::new();
        let text = error.to_string();
        let text = &text[..text.floor_char_boundary(MAX_REPORT_BYTES)];
        REPORT.iter().zip(text.bytes()).for_each(|(slot, byte)| slot.store(byte, SeqCst));
        REPORT_BYTES.store(text.len(), SeqCst);
        let signals = SIGNALS.map(|(signal, _)| signal);
        // SAFETY: both hooks end the process with calls that a handler may make. Rust gives each
        // of its threads a stack for handlers, which is what an overflow leaves.
        unsafe {
            EXIT_HOOK.call_once(|| _ = libc::atexit(on_exit));
            Blame {
                _handlers: Handlers::install(
                    &signals,
                    on_signal,
                    libc::SA_ONSTACK | libc::SA_NODEFER,
                ),
            }
        }
    }
}

impl Drop for Blame {
    fn drop(&mut self) {
        withdraw();
    }
}

/// For a failure that has been reported in another way.
pub fn withdraw() {
    REPORT_BYTES.store(0, SeqCst);
}

extern "C" fn on_signal(signal: c_int) {
    report(SIGNALS.iter().find(|it| it.0 == signal).map_or("", |it| it.1))
}

/// LLVM calls `exit` on some errors.
extern "C" fn on_exit() {
    if REPORT_BYTES.load(SeqCst) > 0 {
        report("")
    }
}

/// `cause` goes at the end of the report's first line.
fn report(cause: &str) -> ! {
    static IS_REPORTING: AtomicBool = AtomicBool::new(false);
    // SAFETY: nothing changes the report now, and each write is of bytes that exist.
    unsafe {
        // Other threads of the kernel crash too, and flushing may.
        if IS_REPORTING.swap(true, SeqCst) {
            libc::sleep(1);
            libc::_exit(1);
        }
        let text =
            std::slice::from_raw_parts(REPORT.as_ptr().cast::<u8>(), REPORT_BYTES.load(SeqCst));
        let (first, rest) =
            text.split_at(text.iter().position(|&it| it == b'\n').unwrap_or(text.len()));
        for part in [first, cause.as_bytes(), rest, b"\n"] {
            libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len());
        }
        // What a kernel printed before it crashed is what explains the crash.
        tc_runtime::flush_output_unless_busy();
        libc::_exit(1)
    }
}
