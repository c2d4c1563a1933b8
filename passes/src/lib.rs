//! The IR-to-IR passes of tc.

mod pass;

pub use pass::Pass;
