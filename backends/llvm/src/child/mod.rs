//! Runs code that may crash, loop or exhaust memory in a forked copy of this process.
//!
//! The host may have threads, signal handlers and its own ways with children, so:
//!
//! - Only the child installs handlers, and it runs none of the host's.
//! - The reply comes through shared memory. A pipe could be kept open by another fork.
//! - The child's status is not used, as a host that reaps all its children may take it first.
//! - Another thread may hold a lock at the moment of the fork, which the child then waits for in
//!   vain. `fork` sees to `malloc`'s. For any other, the child notices that it has stalled, and a new
//!   one is started.

mod inside;

use std::ffi::c_int;
use std::time::Duration;
use std::{fmt, io, thread};

pub use inside::reply;

/// That of a main thread, which LLVM expects. The caller's may be far smaller.
const STACK_BYTES: usize = 8 << 20;
const MAX_ATTEMPTS: usize = 5;

#[derive(Clone, Copy)]
pub struct Limits {
    pub processor_time: Duration,
    /// Beyond what the child starts with.
    pub memory_bytes: usize,
    pub reply_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// With the signal, or 0 if the child ended in another way.
    Crashed(c_int),
    TooSlow,
    TooLarge,
    Stalled,
    NoProcess(io::ErrorKind),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Crashed(0) => f.write_str("its process ended"),
            Failure::Crashed(signal) => write!(f, "it crashed with signal {signal}"),
            Failure::TooSlow => f.write_str("it took too long"),
            Failure::TooLarge => f.write_str("it needed too much memory"),
            Failure::Stalled => f.write_str("its process stalled"),
            Failure::NoProcess(reason) => write!(f, "no process could be started ({reason})"),
        }
    }
}

/// The start of the shared memory, which the reply follows. A child that has crashed may have
/// written anything here, so these are plain numbers.
#[derive(Clone, Copy)]
#[repr(C)]
struct Header {
    outcome: u8,
    /// The kind of reply, or the signal.
    detail: u8,
    length: usize,
}

/// The outcomes. The memory starts as the first, with no signal.
const CRASHED: u8 = 0;
const REPLIED: u8 = 1;
const TOO_SLOW: u8 = 2;
const TOO_LARGE: u8 = 3;
const STALLED: u8 = 4;

/// Runs `work` in a child, and gives what it passed to [`reply`]. It should not allocate with
/// Rust's allocator, which a host may have replaced with one that `fork` knows nothing of.
pub fn run(limits: Limits, work: impl Fn() + Sync) -> Result<(u8, Vec<u8>), Failure> {
    let attempts = || {
        let mut results = (0..MAX_ATTEMPTS).map(|_| attempt(limits, &work));
        results.find(|result| *result != Err(Failure::Stalled)).unwrap_or(Err(Failure::Stalled))
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, attempts);
        thread.map_err(no_process)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn no_process(error: io::Error) -> Failure {
    Failure::NoProcess(error.kind())
}

/// This takes the thread's signals away for good, so that the child starts without any.
fn attempt(limits: Limits, work: &dyn Fn()) -> Result<(u8, Vec<u8>), Failure> {
    let shared = Shared::new(limits.reply_bytes).map_err(no_process)?;
    // SAFETY: the set is plain data. The child never returns from `live`, and the notes at the top
    // say why it can run there.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
        let child = match libc::fork() {
            -1 => return Err(no_process(io::Error::last_os_error())),
            0 => inside::live(shared.header, limits, work),
            child => child,
        };
        // Any other error means that the child has ended, and that the host has reaped it.
        while libc::waitpid(child, std::ptr::null_mut(), 0) == -1
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }
    shared.result()
}

/// Memory that a child can write for its parent. Only the pages that it touches cost anything.
struct Shared {
    header: *mut Header,
    capacity: usize,
}

impl Shared {
    fn new(capacity: usize) -> io::Result<Self> {
        let (access, bytes) = (libc::PROT_READ | libc::PROT_WRITE, size_of::<Header>() + capacity);
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: this only makes new memory.
        match unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Shared { header: start.cast(), capacity }),
        }
    }

    fn result(&self) -> Result<(u8, Vec<u8>), Failure> {
        // SAFETY: the child has ended, and any bytes are a header.
        let Header { outcome, detail, length } = unsafe { self.header.read_volatile() };
        match outcome {
            REPLIED if length <= self.capacity => {
                // SAFETY: the memory has this many bytes after the header.
                let bytes =
                    unsafe { std::slice::from_raw_parts(self.header.add(1).cast(), length) };
                Ok((detail, bytes.to_vec()))
            }
            TOO_SLOW => Err(Failure::TooSlow),
            TOO_LARGE => Err(Failure::TooLarge),
            STALLED => Err(Failure::Stalled),
            _ => Err(Failure::Crashed(detail.into())),
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing refers to it.
        unsafe { libc::munmap(self.header.cast(), size_of::<Header>() + self.capacity) };
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::sync::Mutex;

    use super::*;

    const LIMITS: Limits =
        Limits { processor_time: Duration::from_secs(5), memory_bytes: 32 << 20, reply_bytes: 8 };

    #[test]
    fn a_reply_arrives_if_it_fits() {
        assert_eq!(run(LIMITS, || reply(7, b"8 bytes.")), Ok((7, b"8 bytes.".to_vec())));
        assert_eq!(run(LIMITS, || reply(7, b"nine bytes")), Err(Failure::TooLarge));
    }

    #[test]
    fn each_bad_end_is_reported() {
        fn descend(depth: usize) -> usize {
            if black_box(true) { black_box(descend(depth + 1)) + 1 } else { depth }
        }
        let overflow = run(LIMITS, || _ = descend(0));
        assert!(matches!(overflow, Err(Failure::Crashed(libc::SIGSEGV | libc::SIGBUS))));
        assert_eq!(run(LIMITS, || std::process::abort()), Err(Failure::Crashed(libc::SIGABRT)));
        // SAFETY: this ends only the child.
        assert_eq!(run(LIMITS, || unsafe { libc::exit(0) }), Err(Failure::Crashed(0)));
    }

    #[test]
    fn time_and_memory_are_limited() {
        let short = Limits { processor_time: Duration::from_millis(50), ..LIMITS };
        assert_eq!(run(short, || while black_box(true) {}), Err(Failure::TooSlow));
        let hoard = || (0..1024).for_each(|_| _ = black_box(vec![1u8; 1 << 20]).leak());
        assert_eq!(run(LIMITS, hoard), Err(Failure::TooLarge));
    }

    #[test]
    fn a_lock_that_is_held_at_the_fork_only_delays_the_reply() {
        let lock = Mutex::new(());
        let held = lock.lock().unwrap();
        let result = thread::scope(|scope| {
            let waiting = scope.spawn(|| run(LIMITS, || _ = lock.lock().map(|_| reply(1, b""))));
            thread::sleep(Duration::from_millis(300));
            drop(held);
            waiting.join().unwrap()
        });
        assert_eq!(result, Ok((1, Vec::new())));
    }
}
