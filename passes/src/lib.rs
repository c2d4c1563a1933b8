//! The IR-to-IR passes of tc.

mod math;
pub mod opt;
mod pass;

pub use math::expand_math;
pub use opt::optimize;
pub use pass::{Pass, finish_stage, run_stage};
