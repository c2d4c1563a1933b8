//! The devices that tc runs kernels on.

mod device;
mod interp;
pub mod pipeline;

pub use device::{Argument, Buffer, Device, Program, check_arguments};
pub use interp::Interpreter;
