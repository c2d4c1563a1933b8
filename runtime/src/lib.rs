//! The devices that tc runs kernels on, and all that the doors share in using them: [choosing a
//! device](first_able), and [launching a kernel](DeviceKernel) on it.
//!
//! This crate is internal to tc: its interface may change in any release.

mod arguments;
mod choice;
mod cpu;
mod cuda;
mod device;
mod given;
mod gpu;
mod grid;
mod interp;
mod kernel;
mod metal;
mod names;
mod opencl;
mod printing;

pub use arguments::{Argument, HostMemory, Interface, View};
pub use choice::{Candidate, PassedOver, candidates, driver_failures, first_able};
pub use cpu::Cpu;
pub use device::{Buffer, Device, DeviceInfo, Variant};
pub use given::{
    Elements, Given, GivenArray, Location, Number, Parameter, Passing, is_same_but_for_sign,
};
pub use grid::{Dimensions, Grid, launch_of};
pub use interp::Interpreter;
pub use kernel::{Completion, Demand, DeviceKernel, Provenance, Sequence, Variables};
pub use names::{CpuSettings, DRIVERS, DeviceName, devices, devices_beside};
pub use printing::flush_output_unless_busy;
use tc_driver::lock;
pub use tc_driver::{Tier, with_default_floats};
