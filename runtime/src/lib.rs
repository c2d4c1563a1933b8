//! The devices that tc runs kernels on.

mod device;

pub use device::{Argument, Buffer, Device, Program};
