//! The pattern of a `permute`.

use std::fmt;

const BITS: usize = 5;
const RADIX: u32 = 1 << BITS;

/// For each lane of a result, a lane of two vectors that lie end to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Picks([u8; Picks::MAX_LANES * BITS / 8]);

impl Picks {
    pub const MAX_LANES: usize = 16;

    /// Takes up to [`MAX_LANES`](Self::MAX_LANES) numbers, each below twice that.
    pub fn new(picks: impl IntoIterator<Item = usize>) -> Self {
        let shifted = picks.into_iter().enumerate().map(|(lane, it)| (it as u128) << (lane * BITS));
        let bytes = shifted.sum::<u128>().to_le_bytes();
        Picks(std::array::from_fn(|at| bytes[at]))
    }

    /// Those of the first `lanes`.
    pub fn iter(self, lanes: u8) -> impl Iterator<Item = usize> + Clone {
        let all = self.0.iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte));
        let lanes = 0..usize::from(lanes).min(Self::MAX_LANES);
        lanes.map(move |lane| (all >> (lane * BITS)) as usize % RADIX as usize)
    }

    /// Reads one digit in base 32 for each lane.
    pub(crate) fn parse(word: &str, lanes: u8) -> Option<Self> {
        let digits = word.chars().map(|digit| Some(digit.to_digit(RADIX)? as usize));
        let digits: Vec<usize> = digits.collect::<Option<_>>()?;
        (digits.len() == lanes.into() && digits.len() <= Self::MAX_LANES).then(|| Self::new(digits))
    }

    pub(crate) fn print(self, f: &mut fmt::Formatter<'_>, lanes: u8) -> fmt::Result {
        let digits = self.iter(lanes).filter_map(|pick| char::from_digit(pick as u32, RADIX));
        write!(f, " {}", String::from_iter(digits))
    }
}
