//! What every device offers.

use std::any::Any;

use tc_ir::{Compilation, Launch, Module, Result};

/// Memory on one device.
pub trait Buffer: Any {
    fn size(&self) -> usize;

    /// Copies the whole buffer into `bytes`, which has its size.
    fn read(&self, bytes: &mut [u8]) -> Result<()>;
}

/// What a kernel's parameter receives. One buffer may be passed several times.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// The number's bits, zero above its width.
    Scalar(u64),
    Array(&'a dyn Buffer),
}

pub trait Device {
    /// A new buffer with a copy of `bytes`, which may be empty.
    fn upload(&self, bytes: &[u8]) -> Result<Box<dyn Buffer>>;

    /// Compiles the kernel that is the first function of `module`, linked and optimised, for
    /// launches of the shape `launch`.
    fn compile(
        &self,
        module: &Module,
        launch: Launch,
        compilation: &mut Compilation,
    ) -> Result<Box<dyn Program>>;
}

/// A kernel that is ready to run.
pub trait Program {
    /// Runs the kernel to its end. A failed check is an error, and so are arguments that do not
    /// match the signature or belong to another device.
    fn launch(&self, arguments: &[Argument]) -> Result<()>;
}
