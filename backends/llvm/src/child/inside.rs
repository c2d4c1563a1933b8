//! The child's side: it watches itself, and every way to its end leads through [`end`].

use std::ffi::c_int;
use std::mem::zeroed;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::{CRASHED, Header, Limits, REPLIED, STALLED, TOO_LARGE, TOO_SLOW};

const FAULTS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGABRT];
const HANDLER_STACK_BYTES: usize = 128 << 10;

/// How often the child looks at what it has used.
const TICK: Duration = Duration::from_millis(50);
/// It has stalled if it spends this many ticks without running for [`MIN_PROGRESS`].
const MAX_IDLE_TICKS: u64 = 20;
/// More than those ticks themselves take.
const MIN_PROGRESS: Duration = Duration::from_millis(10);

/// What the handlers know. Only a child sets it.
static WATCH: AtomicPtr<Watch> = AtomicPtr::new(null_mut());

struct Watch {
    header: *mut Header,
    limits: Limits,
    start: Usage,
    /// The processor time at the last sign of progress, in microseconds, and the ticks since.
    progress: AtomicU64,
    idle_ticks: AtomicU64,
}

struct Usage {
    processor_time: Duration,
    memory_bytes: usize,
}

impl Usage {
    fn now() -> Self {
        // SAFETY: the structure is plain data, and the call only fills it.
        let usage = unsafe {
            let mut usage: libc::rusage = zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage
        };
        let time = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
        let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        Usage {
            processor_time: time(usage.ru_utime) + time(usage.ru_stime),
            memory_bytes: usage.ru_maxrss as usize * unit,
        }
    }
}

/// Does `work`, and ends the process.
///
/// # Safety
///
/// This is a new child with all signals blocked, and `header` is followed by room for a reply.
pub(super) unsafe fn live(header: *mut Header, limits: Limits, work: &dyn Fn()) -> ! {
    let (progress, idle_ticks) = (AtomicU64::new(0), AtomicU64::new(0));
    let mut watch = Watch { header, limits, start: Usage::now(), progress, idle_ticks };
    WATCH.store(&mut watch, Relaxed);
    // The handlers need a stack when the work has overflowed its own.
    let mut stack = [0u8; HANDLER_STACK_BYTES];
    // SAFETY: `watch` and `stack` live until the process ends, and the handlers only make system
    // calls.
    unsafe {
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        // LLVM prints some warnings by itself, and aborts if it cannot.
        let nowhere = libc::open(c"/dev/null".as_ptr(), libc::O_WRONLY);
        libc::dup2(nowhere, libc::STDOUT_FILENO);
        libc::dup2(nowhere, libc::STDERR_FILENO);
        let (ss_sp, ss_size) = (stack.as_mut_ptr().cast(), stack.len());
        libc::sigaltstack(&libc::stack_t { ss_sp, ss_size, ss_flags: 0 }, null_mut());
        FAULTS.into_iter().for_each(|signal| handle(signal, on_fault));
        handle(libc::SIGALRM, on_tick);
        let tick = libc::timeval { tv_sec: 0, tv_usec: TICK.as_micros() as _ };
        let timer = libc::itimerval { it_interval: tick, it_value: tick };
        libc::setitimer(libc::ITIMER_REAL, &timer, null_mut());
        // The newest hook runs first, so `exit` reaches none of the host's, and flushes nothing.
        libc::atexit(on_exit);
    }
    _ = catch_unwind(AssertUnwindSafe(work));
    end(CRASHED, 0, &[])
}

/// # Safety
///
/// `handler` may interrupt anything.
unsafe fn handle(signal: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: the structures are plain data, and the caller vouches for the handler.
    unsafe {
        let (mut action, mut only): (libc::sigaction, _) = zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(signal, &action, null_mut());
        libc::sigemptyset(&mut only);
        libc::sigaddset(&mut only, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, null_mut());
    }
}

fn watch() -> &'static Watch {
    // SAFETY: if it is set, it lives until the process ends.
    unsafe { WATCH.load(Relaxed).as_ref() }.expect("this is a child")
}

extern "C" fn on_fault(signal: c_int) {
    end(CRASHED, signal as u8, &[])
}

extern "C" fn on_exit() {
    end(CRASHED, 0, &[])
}

extern "C" fn on_tick(_: c_int) {
    let (watch, now) = (watch(), Usage::now());
    let spent = now.processor_time.saturating_sub(watch.start.processor_time);
    if spent > watch.limits.processor_time {
        end(TOO_SLOW, 0, &[]);
    }
    if now.memory_bytes.saturating_sub(watch.start.memory_bytes) > watch.limits.memory_bytes {
        end(TOO_LARGE, 0, &[]);
    }
    if spent >= Duration::from_micros(watch.progress.load(Relaxed)) + MIN_PROGRESS {
        watch.progress.store(spent.as_micros() as u64, Relaxed);
        watch.idle_ticks.store(0, Relaxed);
    } else if watch.idle_ticks.fetch_add(1, Relaxed) >= MAX_IDLE_TICKS {
        end(STALLED, 0, &[]);
    }
}

/// Ends the child, and has [`run`](super::run) give `kind` and `bytes`.
pub fn reply(kind: u8, bytes: &[u8]) -> ! {
    if bytes.len() > watch().limits.reply_bytes {
        end(TOO_LARGE, 0, &[]);
    }
    end(REPLIED, kind, bytes)
}

fn end(outcome: u8, detail: u8, bytes: &[u8]) -> ! {
    let header = watch().header;
    // SAFETY: the shared memory has room for a header and for as many bytes as `reply` lets through.
    unsafe {
        header.add(1).cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        header.write_volatile(Header { outcome, detail, length: bytes.len() });
        libc::_exit(0)
    }
}
