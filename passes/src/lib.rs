//! The IR-to-IR passes of tc.

mod math;
mod pass;

pub use math::expand_math;
pub use pass::Pass;
