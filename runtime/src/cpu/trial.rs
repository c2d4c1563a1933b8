//! Finds out which tier's code for one function is the faster, since LLVM's is not always.
//!
//! Each thread runs pairs of neighbouring pieces, one in each tier. The median of their ratios is
//! little moved by uneven work, or by a thread that loses its core.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use crate::tier::Tier;

const PAIRS: usize = 63;

#[derive(Default)]
pub struct Trial {
    winner: OnceLock<Tier>,
    samples: Mutex<Samples>,
}

#[derive(Default)]
struct Samples {
    /// By thread: the first of a pair, and its time for each tile.
    unpaired: Vec<Option<(Tier, f64)>>,
    /// The optimised code's time over the baseline's.
    ratios: Vec<f64>,
}

impl Trial {
    /// Has `piece` run its `tiles` in the tier that won, or in the one whose turn it is.
    pub fn run<T>(&self, thread: usize, tiles: u64, piece: impl FnOnce(Tier) -> T) -> T {
        if let Some(&winner) = self.winner.get() {
            return piece(winner);
        }
        let samples = || self.samples.lock().unwrap_or_else(PoisonError::into_inner);
        let (tier, start) = (samples().turn(thread), Instant::now());
        let result = piece(tier);
        let time = start.elapsed().as_secs_f64() / tiles as f64;
        if let Some(winner) = samples().add(thread, tier, time) {
            _ = self.winner.set(winner);
        }
        result
    }
}

impl Samples {
    /// The tiers take turns at going first.
    fn turn(&self, thread: usize) -> Tier {
        match self.unpaired.get(thread) {
            Some(Some((Tier::Baseline, _))) => Tier::Optimized,
            Some(Some(_)) => Tier::Baseline,
            _ => [Tier::Optimized, Tier::Baseline][self.ratios.len() % 2],
        }
    }

    /// Returns the winner, once there is one.
    fn add(&mut self, thread: usize, tier: Tier, time: f64) -> Option<Tier> {
        self.unpaired.resize(self.unpaired.len().max(thread + 1), None);
        match self.unpaired[thread].take() {
            None => self.unpaired[thread] = Some((tier, time)),
            Some((Tier::Baseline, first)) => self.ratios.push(time / first),
            Some((_, first)) => self.ratios.push(first / time),
        }
        let losses = self.ratios.iter().filter(|&&ratio| ratio > 1.0).count();
        let winner = if 2 * losses > self.ratios.len() { Tier::Baseline } else { Tier::Optimized };
        (self.ratios.len() >= PAIRS).then_some(winner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_faster_tier_wins_despite_uneven_threads_and_stalls() {
        for faster in [Tier::Baseline, Tier::Optimized] {
            let mut samples = Samples::default();
            let winner = (0..1000).find_map(|piece| {
                let (thread, stall) = (piece % 3, if piece % 11 == 0 { 50.0 } else { 1.0 });
                let tier = samples.turn(thread);
                let time = stall * (thread + 1) as f64 * if tier == faster { 1.0 } else { 1.1 };
                samples.add(thread, tier, time)
            });
            assert_eq!(winner, Some(faster));
        }
    }
}
