//! Printed code that remembers where each part of it came from.

use crate::Frame;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Traced {
    pub text: String,
    /// Offsets in `text`, each with a place that the code there came from.
    pub places: Vec<(usize, Vec<Frame>)>,
}

impl Traced {
    pub fn append(&mut self, other: Traced) {
        let start = self.text.len();
        self.places.extend(other.places.into_iter().map(|(at, frames)| (start + at, frames)));
        self.text += &other.text;
    }
}
