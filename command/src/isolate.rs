//! Keeps what damaged bitcode can do to LLVM, which trusts its input, from ending in a bare crash.

use std::path::Path;

use tc_ir::{Code, Diagnostic};

use crate::crashes::Blame;

/// LLVM may take this much memory, and [`BYTES_PER_BYTE`] more for each byte of the file.
const BASE_BYTES: u64 = 2 << 30;
const BYTES_PER_BYTE: u64 = 100;

pub fn is_llvm_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("ll") || it.eq_ignore_ascii_case("bc"))
}

/// Does `read`, which has LLVM parse the file at `path`.
pub fn reading<T>(path: &Path, read: impl FnOnce() -> T) -> T {
    let size = path.metadata().map_or(0, |file| file.len());
    let limit = BASE_BYTES + size.saturating_mul(BYTES_PER_BYTE);
    in_llvm(path, || with_memory_limit(limit, read))
}

/// Does `work`, which may give LLVM what came from `path`.
fn in_llvm<T>(path: &Path, work: impl FnOnce() -> T) -> T {
    let error =
        || Diagnostic::new(Code::MalformedLlvm, format!("LLVM gave up on {}", path.display()));
    let _blame = is_llvm_file(path).then(|| Blame::on(&error()));
    work()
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
