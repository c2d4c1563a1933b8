//! The IR-to-IR passes of tc: `link`, `opt`, `math`, and the lowerings for the `cpu` and the `gpu`,
//! with `launch` for what those two share.
//!
//! This crate is internal to tc: its interface may change in any release.

pub mod cpu;
pub mod gpu;
mod launch;
mod link;
mod math;
pub mod opt;

pub use cpu::legalize::legalize;
pub use launch::access::access;
pub use launch::bounds::{Doubts, check_pointers};
pub use launch::local_memory::{has_sized_arrays, local_array_bytes, size_local_memory};
pub use launch::{overlap, parallel, range};
pub use link::flatten::{Flattener, simplify as flatten_once};
pub use link::nesting::check_loop_depth;
pub use link::pointers::link_raw;
pub use link::{INLINE, inline_calls, link};
pub use opt::pass::Pass;
use opt::pass::{finish_stage, run_stage};
pub use opt::{optimize, optimize_kernel};
