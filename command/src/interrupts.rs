//! Holds back Ctrl-C and its kin while there are temporary files.
//!
//! The handler only notes the signal. The work then fails at its next step, which removes its files
//! as any error does, and the process ends by that signal before the error is shown.

use std::ffi::c_int;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use tc_driver::lock;

use crate::signals::{Handlers, is_ignored};

const SIGNALS: [c_int; 5] =
    [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGXFSZ];
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The signal that has been held back, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);
static IS_DEFERRING: AtomicBool = AtomicBool::new(false);
static WATCHER: Mutex<Option<Watcher>> = Mutex::new(None);

struct Watcher {
    /// Dropping it ends the thread.
    working: mpsc::Sender<()>,
    thread: JoinHandle<()>,
}

/// Does `work`, which calls [`check`] often and has removed its temporary files when it returns.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    extern "C" fn note(signal: c_int) {
        PENDING.store(signal, SeqCst);
    }
    let signals = Vec::from_iter(SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)));
    // SAFETY: the handler only stores a number. Without flags, a call that is blocked returns.
    let handlers = unsafe { Handlers::install(&signals, note, 0) };
    let was_deferring = IS_DEFERRING.swap(true, SeqCst);
    let result = work();
    IS_DEFERRING.store(was_deferring, SeqCst);
    drop(handlers);
    if let signal @ 1.. = PENDING.load(SeqCst) {
        // SAFETY: these only end the process, as the signal would have.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
            libc::_exit(128 + signal);
        }
    }
    result
}

pub fn check() -> io::Result<()> {
    if PENDING.load(SeqCst) == 0 { Ok(()) } else { Err(io::Error::other("interrupted")) }
}

/// Like [`deferred`], for `work` that may wait for a compiler, and calls [`watch_compiler`] first.
pub fn deferred_for_compiler<T>(work: impl FnOnce() -> T) -> T {
    deferred(|| {
        let result = work();
        if let Some(Watcher { working, thread }) = lock(&WATCHER).take() {
            drop(working);
            _ = thread.join();
        }
        result
    })
}

/// Has a signal that was sent to tc alone end the compiler too. The thread for that starts only
/// now, because it would add a tenth to the compile time of a file whose bitcode is cached.
pub fn watch_compiler() {
    let mut watcher = lock(&WATCHER);
    if watcher.is_none() && IS_DEFERRING.load(SeqCst) {
        let (working, ended) = mpsc::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            while ended.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if check().is_err() {
                    end_descendants();
                }
            }
        });
        // Without this thread, the compiler just runs to its end.
        *watcher = thread.ok().map(|thread| Watcher { working, thread });
    }
}

/// Each is stopped before its children are listed. Otherwise a script could start one more, which
/// would outlive it and keep tc waiting for the end of its output.
fn end_descendants() {
    // SAFETY: this only signals processes that tc has started.
    let send = |process, signal| _ = unsafe { libc::kill(process, signal) };
    let (mut family, mut visited) = (children_of(std::process::id() as libc::pid_t), 0);
    while let Some(&process) = family.get(visited) {
        send(process, libc::SIGSTOP);
        family.extend(children_of(process));
        visited += 1;
    }
    for signal in [libc::SIGTERM, libc::SIGCONT] {
        family.iter().for_each(|&process| send(process, signal));
    }
}

#[cfg(not(target_os = "macos"))]
fn children_of(parent: libc::pid_t) -> Vec<libc::pid_t> {
    let child = |entry: std::fs::DirEntry| {
        let process = entry.file_name().to_str()?.parse().ok()?;
        // It reads `ID (NAME) STATE PARENT ...`, and the name may hold anything.
        let status = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let own_parent = status.rsplit_once(") ")?.1.split(' ').nth(1)?.parse();
        (own_parent == Ok(parent)).then_some(process)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}

#[cfg(target_os = "macos")]
fn children_of(parent: libc::pid_t) -> Vec<libc::pid_t> {
    let mut children: [libc::pid_t; 64] = [0; 64];
    // SAFETY: the call writes at most that many bytes.
    unsafe {
        libc::proc_listchildpids(
            parent,
            children.as_mut_ptr().cast(),
            size_of_val(&children) as c_int,
        )
    };
    children.into_iter().filter(|&child| child > 0).collect()
}
