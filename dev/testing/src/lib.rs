//! What the tests of several tc crates share: random kernels, and the interpreter's verdict on them.
//!
//! ```text
//! for seed in 0..200 {
//!     let case = Case::serial(seed, &Features::default());
//!     case.assert_agrees(|case| {
//!         let mut module = case.module.clone();
//!         my_pass(&mut module.functions[0]);
//!         case.interpret(&module)
//!     });
//! }
//! ```

mod called;
pub mod callers;
mod case;
#[cfg(feature = "compilers")]
pub mod compilers;
#[cfg(feature = "compilers")]
pub mod cuda;
pub mod jvm;
mod random;
mod reduce;
mod rng;
mod tools;
mod values;

pub use called::Calling;
pub use case::{Case, Outcome, parse_kernel};
pub use random::Features;
pub use reduce::reduce;
pub use rng::{Rng, seeds};
pub use tc_interp::Argument;
pub use tools::{chosen_devices, older_llvm, require};
pub use values::{edge_values, random_bits, same_bits};
