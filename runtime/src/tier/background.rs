//! Threads that run LLVM while the rest of the process goes on.
//!
//! C's `exit` destroys LLVM's static data, which would crash such a thread. So whoever owns the
//! process asks [`abandon_background_work`], and skips `exit` if a compilation is under way. For
//! any other way out there are hooks that wait for it.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

/// LLVM recurses, and expects the stack of a main thread.
const STACK_BYTES: usize = 16 << 20;

/// Set in [`GATE`] once the process is ending. The other bits count the compilations under way.
const CLOSED: usize = 1 << (usize::BITS - 1);

static GATE: AtomicUsize = AtomicUsize::new(0);

/// The process that has the threads. A forked child inherits only their count.
static OWNER: AtomicU32 = AtomicU32::new(0);

thread_local!(static IS_COMPILING: Cell<bool> = const { Cell::new(false) });

/// Starts a thread that nothing waits for, and that takes none of the process's signals. If the
/// system has none to give, the code stays as it is.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    guard_exit();
    let builder = thread::Builder::new().name("tc-optimizer".into()).stack_size(STACK_BYTES);
    // SAFETY: the sets are plain data, and this thread gets its own mask back.
    unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        _ = builder.spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
    }
}

/// Does `work` with libLLVM loaded, unless there is none or the process is ending.
pub fn with_llvm<T>(work: impl FnOnce() -> T) -> Option<T> {
    struct Inside;
    impl Drop for Inside {
        fn drop(&mut self) {
            IS_COMPILING.set(false);
            GATE.fetch_sub(1, SeqCst);
        }
    }
    static HOOKS: [Once; 2] = [const { Once::new() }; 2];
    // SAFETY: the hook takes and returns nothing.
    let hook = |once: &Once| once.call_once(|| _ = unsafe { libc::atexit(wait) });
    OWNER.store(std::process::id(), SeqCst);
    GATE.fetch_update(SeqCst, SeqCst, |gate| (gate & CLOSED == 0).then_some(gate + 1)).ok()?;
    let _inside = Inside;
    IS_COMPILING.set(true);
    // One hook covers the loading. The other runs before the destructors that loading registers.
    hook(&HOOKS[0]);
    tc_frontend::llvm::load().ok()?;
    hook(&HOOKS[1]);
    Some(work())
}

/// Lets no more compilations start, and says whether one is still under way. If so, ending the
/// process with `_exit` saves waiting for it.
pub fn abandon_background_work() -> bool {
    GATE.fetch_or(CLOSED, SeqCst) & !CLOSED != 0 && OWNER.load(SeqCst) == std::process::id()
}

extern "C" fn wait() {
    // A compilation that panics may itself end the process.
    while abandon_background_work() && !IS_COMPILING.get() {
        thread::sleep(Duration::from_millis(1));
    }
}

/// On the main thread, makes `exit` wait first of all: LLVM registers some destructors only as it
/// goes, and those would run before the hooks.
pub fn guard_exit() {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            wait();
        }
    }
    thread_local!(static GUARD: Guard = const { Guard });
    #[cfg(target_os = "linux")]
    // SAFETY: both only read an id.
    let is_main = unsafe { libc::gettid() == libc::getpid() };
    #[cfg(not(target_os = "linux"))]
    let is_main = thread::current().name() == Some("main");
    if is_main {
        _ = GUARD.try_with(|_| ());
    }
}
