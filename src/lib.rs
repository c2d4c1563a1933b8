//! Compiles kernels at run time, and runs them on the best device present: a GPU through CUDA,
//! Metal or OpenCL, or all the cores of the CPU.
//!
//! ```ignore
//! use tc::gpu::{View, global_id};
//!
//! #[tc::kernel]
//! fn saxpy(a: f32, x: &[f32], y: &View<f32>) {
//!     let i = global_id(0);
//!     y[i].set(a * x[i] + y[i].get());
//! }
//!
//! fn main() -> tc::Result<()> {
//!     let (x, mut y) = (vec![1.0; 1000], vec![2.0; 1000]);
//!     let saxpy = saxpy::compile(&tc::Device::best()?)?;
//!     saxpy.launch(x.len(), 3.0, &x, &mut y)?;
//!     assert_eq!(y, [5.0; 1000]);
//!     Ok(())
//! }
//! ```
//!
//! A kernel in Java, OpenCL C, CUDA, C or LLVM IR is loaded, and takes its arguments as a tuple:
//!
//! ```
//! # fn main() -> tc::Result<()> {
//! # let class_path = concat!(env!("CARGO_MANIFEST_DIR"), "/java/classes");
//! # let (x, mut y) = (vec![1.0f32; 1000], vec![2.0f32; 1000]);
//! let module = tc::Module::from_class_path(class_path, "com.example.Kernels")?;
//! let saxpy = tc::Device::best()?.compile(&module, "saxpy")?;
//! saxpy.launch((), (3.0f32, &x, &mut y))?;
//! # assert_eq!(y, [5.0; 1000]);
//! # Ok(()) }
//! ```
//!
//! | Type | What it is |
//! | --- | --- |
//! | [`Device`] | a CPU or GPU, with a queue that runs work in order |
//! | [`Module`] | the kernels of a class or file |
//! | [`Kernel`] | one of them, compiled for a device |
//! | [`Buffer`] | an array that stays on a device; a launch also takes slices |
//! | [`Grid`] | the work-items of a launch |
//! | [`Arg`] | what may be passed to a kernel |
//! | [`Sequence`] | launches and transfers that are checked once and run many times |
//!
//! All are `Send` and `Sync`. Failures are [`Error`]s: the library does not print or panic.

#![warn(missing_docs, missing_debug_implementations)]

mod arg;
mod buffer;
mod cpu;
mod device;
mod error;
mod kernel;
mod module;
mod number;
mod options;
mod sequence;
mod signature;

pub use bytemuck::{self, Pod, Zeroable};
pub use half::{bf16, f16};
#[doc(inline)]
pub use tc_driver::Jvm;
/// ```
/// use tc::gpu::{View, global_id};
///
/// #[tc::kernel]
/// fn squares(out: &View<usize>) {
///     out[global_id(0)].set(global_id(0).pow(2));
/// }
///
/// let mut out = [0; 4];
/// squares::compile(&tc::Device::cpu()?)?.launch(4, &mut out)?;
/// assert_eq!(out, [0, 1, 4, 9]);
/// # Ok::<(), tc::Error>(())
/// ```
pub use tc_macros::kernel;
#[doc(inline)]
pub use tc_runtime::{Dimensions, Grid};
pub use tc_rust::gpu;

pub use arg::{Arg, Args, Readable, Writable};
pub use buffer::{Buffer, View, ViewMut};
pub use cpu::{CpuLevel, CpuOptions, Tier};
pub use device::{Device, DeviceInfo};
pub use error::{Error, Result};
pub use kernel::{Kernel, Report};
pub use module::{Module, SourceOptions};
pub use number::{AnyScalar, Scalar, Type};
pub use options::Options;
pub use sequence::Sequence;
pub use signature::{Param, ParamKind, Signature, Variable};
