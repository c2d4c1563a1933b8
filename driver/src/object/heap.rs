//! Asks for huge pages under the memory that a thread is about to allocate.
//!
//! A large program takes thousands of fresh pages, and their faults were a fifth of its time.

use std::hint::black_box;

/// With less, clearing a huge page would cost more than it saves.
const MIN_BYTES: usize = 4 << 20;
/// glibc maps anything from 32 MiB on apart from its heap.
const MAX_BYTES: usize = 30 << 20;

/// This is only advice, and touches none of the `bytes`.
pub fn expect(bytes: usize) {
    if bytes < MIN_BYTES || !cfg!(all(target_os = "linux", target_env = "gnu")) {
        return;
    }
    let bytes = bytes.min(MAX_BYTES);
    // Once it has freed a mapping, glibc takes blocks up to that size from the thread's heap, and
    // keeps twice as much there when they are freed. So later blocks reuse the second one's room.
    drop(black_box(Vec::<u8>::with_capacity(bytes)));
    advise(&mut black_box(Vec::with_capacity(bytes - (1 << 20))));
}

#[cfg(target_os = "linux")]
fn advise(room: &mut Vec<u8>) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let skipped = room.as_ptr().align_offset(HUGE_PAGE_BYTES);
    if let Some(pages) = room.spare_capacity_mut().get_mut(skipped..) {
        // SAFETY: the range starts on a page and is the vector's, and this advice changes no byte.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise(_: &mut Vec<u8>) {}
