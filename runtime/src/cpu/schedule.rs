//! Spreads the tiles of one job over threads.
//!
//! Each thread starts on the same contiguous share at every launch, which keeps its cache warm, and
//! then helps with the others'. After a failure only earlier tiles still run, so the failure that
//! is reported does not depend on timing.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use super::pool::Pool;
use crate::lock;

/// Into how many pieces a share is cut at most: enough to even out uneven work.
const PIECES_PER_SHARE: u64 = 64;

/// On a cache line of its own, and not in the pair that a prefetcher fetches together.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

/// Calls `run(thread, begin, end)` on pieces of `0..tiles`, which start at multiples of the positive
/// `grain`, and returns the error of the earliest piece that fails.
pub fn spread<E: Send>(
    pool: &Pool,
    tiles: u64,
    grain: u64,
    run: impl Fn(usize, u64, u64) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let count = (tiles / grain).min(pool.threads() as u64);
    if count < 2 {
        return if tiles == 0 { Ok(()) } else { run(0, 0, tiles) };
    }
    let size = tiles.div_ceil(count).next_multiple_of(grain);
    let piece = size.div_ceil(PIECES_PER_SHARE).next_multiple_of(grain);
    let shares: Vec<Share> = (0..count)
        .map(|n| Share { next: AtomicU64::new(n * size), end: tiles.min((n + 1) * size) })
        .collect();
    let first_failed = AtomicU64::new(u64::MAX);
    let failure = Mutex::new(None);
    pool.share(&|thread| {
        let (before, from_own) = shares.split_at(thread % shares.len());
        for share in from_own.iter().chain(before) {
            loop {
                let begin = share.next.fetch_add(piece, Ordering::Relaxed);
                if begin >= share.end.min(first_failed.load(Ordering::Relaxed)) {
                    break;
                }
                if let Err(error) = run(thread, begin, share.end.min(begin + piece)) {
                    let mut failure = lock(&failure);
                    if begin < first_failed.fetch_min(begin, Ordering::Relaxed) {
                        *failure = Some(error);
                    }
                }
            }
        }
    });
    failure.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tile_runs_once() {
        let pool = Pool::new(5).unwrap();
        for (tiles, grain) in
            [(0, 1), (1, 1), (2, 1), (7, 1), (7, 3), (1000, 1), (1001, 16), (5, 9)]
        {
            let runs: Vec<_> = (0..tiles).map(|_| AtomicU64::new(0)).collect();
            let result: Result<(), ()> = spread(&pool, tiles, grain, |_, begin, end| {
                assert!(begin < end && begin % grain == 0);
                (begin..end)
                    .for_each(|tile| _ = runs[tile as usize].fetch_add(1, Ordering::Relaxed));
                Ok(())
            });
            assert_eq!(result, Ok(()));
            assert!(runs.iter().all(|count| count.load(Ordering::Relaxed) == 1), "{tiles} tiles");
        }
    }

    #[test]
    fn the_earliest_failure_is_reported() {
        let pool = Pool::new(4).unwrap();
        for first in (0..1000).step_by(37) {
            let fail =
                |_, begin: u64, end| if end > first { Err(begin.max(first)) } else { Ok(()) };
            assert_eq!(spread(&pool, 1000, 1, fail), Err(first));
        }
    }
}
