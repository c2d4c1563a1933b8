//! Threads that run LLVM while the rest of the process goes on.
//!
//! C's `exit` destroys LLVM's static data, which would crash such a thread. So whoever owns the
//! process asks [`abandon_background_work`], and skips `exit` if a compilation is under way. For
//! any other way out there are hooks, which stop the thread where it is ([`halt`]).

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use super::halt;
use crate::with_default_floats;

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
    static PINNED: Once = Once::new();
    PINNED.call_once(stay_loaded);
    guard_exit();
    let builder = thread::Builder::new().name("tc-optimizer".into()).stack_size(STACK_BYTES);
    // SAFETY: the sets are plain data, and this thread gets its own mask back.
    unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        _ = builder.spawn(|| with_default_floats(work));
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
    }
}

/// A host may close tc's shared library while a thread still runs its code.
fn stay_loaded() {
    // SAFETY: the loader fills in `info`, and opens nothing that is not open already.
    unsafe {
        let mut info = std::mem::zeroed();
        if libc::dladdr(stay_loaded as *const _, &mut info) != 0 {
            libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}

/// Does `work` with libLLVM loaded, unless there is none or the process is ending.
pub fn with_llvm<T>(work: impl FnOnce() -> T) -> Option<T> {
    struct Inside;
    impl Drop for Inside {
        fn drop(&mut self) {
            IS_COMPILING.set(false);
            count_as_ended();
        }
    }
    static BEFORE_LOADING: Once = Once::new();
    static AFTER_LOADING: Once = Once::new();
    OWNER.store(std::process::id(), SeqCst);
    GATE.fetch_update(SeqCst, SeqCst, |gate| (gate & CLOSED == 0).then_some(gate + 1)).ok()?;
    let _inside = Inside;
    IS_COMPILING.set(true);
    // One hook covers the loading. The other runs before the destructors that loading registers.
    BEFORE_LOADING.call_once(hook_exit);
    let llvm = tc_llvm_tier::load().ok()?;
    AFTER_LOADING.call_once(|| {
        halt::prepare(&llvm.path);
        hook_exit();
    });
    (GATE.load(SeqCst) & CLOSED == 0).then(|| halt::stoppable(work))
}

pub(super) fn is_compiling() -> bool {
    IS_COMPILING.get()
}

/// A signal handler may call this.
pub(super) fn count_as_ended() {
    GATE.fetch_sub(1, SeqCst);
}

/// Has `exit` end the background work before it runs any hook that was registered earlier.
pub(super) fn hook_exit() {
    // SAFETY: the hook takes and returns nothing.
    unsafe { libc::atexit(end_background_work) };
}

/// Lets no more compilations start, and says whether one is still under way. If so, ending the
/// process with `_exit` saves stopping it.
pub fn abandon_background_work() -> bool {
    GATE.fetch_or(CLOSED, SeqCst) & !CLOSED != 0 && OWNER.load(SeqCst) == std::process::id()
}

extern "C" fn end_background_work() {
    // The host's own hooks may still free kernels, when LLVM is no longer in a state for that.
    tc_llvm_tier::stop_freeing_code();
    // A compilation that panics may itself end the process.
    while abandon_background_work() && !is_compiling() {
        halt::request();
        thread::sleep(Duration::from_millis(1));
    }
}

/// On the main thread, makes `exit` end the background work first of all. The destructors that
/// libLLVM registers while it is being loaded would run before the hooks.
pub fn guard_exit() {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            end_background_work();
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
