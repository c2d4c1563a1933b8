//! The devices that tc runs kernels on.
//!
//! This crate is internal to tc: its interface may change in any release.

mod cpu;
mod device;
mod interp;
mod opencl;
pub mod pipeline;
pub mod program;
mod tier;

pub use cpu::Cpu;
pub use device::{Argument, Buffer, Device, Program, check_arguments};
pub use interp::Interpreter;
pub use opencl::{OpenCl, OpenClInfo};
pub use tier::{Tier, abandon_background_work};
