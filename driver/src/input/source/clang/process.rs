//! Runs clang, and watches it.

use std::io::{self, ErrorKind, Read};
use std::os::fd::AsRawFd;
use std::process::{Child, Command, ExitStatus, Stdio};

use super::stamp::Moment;

/// Less than a tick of the clock that dates files.
const POLL_MS: i32 = 3;

pub struct Ended {
    pub status: ExitStatus,
    pub stderr: Vec<u8>,
    /// It had said nothing by then. With `-v`, clang speaks before it reads any source, so a file
    /// that was written just before the start need not count as changed during the run.
    pub silent_until: Moment,
    /// Whether it was stopped for the memory that it took.
    pub is_too_large: bool,
}

pub fn run(command: &mut Command, max_bytes: Option<u64>) -> io::Result<Ended> {
    let silent_until = Moment::now();
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let status = ExitStatus::default();
    let mut ended = Ended { status, stderr: Vec::new(), silent_until, is_too_large: false };
    let watched = watch(&mut child, max_bytes, &mut ended);
    if watched.is_err() || ended.is_too_large {
        let _ = child.kill();
    }
    ended.status = child.wait()?;
    watched.map(|()| ended)
}

fn watch(child: &mut Child, max_bytes: Option<u64>, ended: &mut Ended) -> io::Result<()> {
    let mut pipe = child.stderr.take().ok_or(ErrorKind::BrokenPipe)?;
    let mut buffer = [0; 4096];
    while !ended.is_too_large {
        let now = Moment::now();
        let mut wanted = libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the call writes only to `wanted`, whose pipe is open.
        let count = match unsafe { libc::poll(&mut wanted, 1, POLL_MS) } {
            0 => {
                if ended.stderr.is_empty() {
                    ended.silent_until = now;
                }
                ended.is_too_large = max_bytes.is_some_and(|max| own_memory(child) > Some(max));
                continue;
            }
            1.. => pipe.read(&mut buffer),
            _ => Err(io::Error::last_os_error()),
        };
        match count {
            Ok(0) => break,
            Ok(count) => ended.stderr.extend(&buffer[..count]),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The bytes that a process holds, without its libraries.
#[cfg(not(target_os = "macos"))]
fn own_memory(child: &Child) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let kilobytes = status.split_once("RssAnon:")?.1.split_whitespace().next()?;
    kilobytes.parse().ok().map(|count: u64| count << 10)
}

#[cfg(target_os = "macos")]
fn own_memory(child: &Child) -> Option<u64> {
    // SAFETY: the struct is plain numbers, and the call writes one of the kind that it is told.
    unsafe {
        let mut usage: libc::rusage_info_v0 = std::mem::zeroed();
        let place = (&raw mut usage).cast();
        (libc::proc_pid_rusage(child.id() as i32, libc::RUSAGE_INFO_V0, place) == 0)
            .then_some(usage.ri_phys_footprint)
    }
}
