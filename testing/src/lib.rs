//! What the tests of several tc crates share.

mod rng;
mod tools;

pub use rng::Rng;
pub use tools::require;
