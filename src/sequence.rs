//! Work that is recorded once and run many times.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Pod;
use tc_ir::Code;
use tc_runtime::{Given, HostMemory};

use crate::buffer::Storage;
use crate::{Args, Device, Error, Grid, Kernel, Result, View};

/// Launches and transfers on one device, which are checked and compiled when they are added.
/// Running them then costs little more than the kernels themselves.
///
/// A sequence keeps its kernels and buffers alive, but does not borrow them, so that several of its
/// commands can use one array. That is why adding a command is `unsafe`.
///
/// ```
/// # fn main() -> tc::Result<()> {
/// # let class_path = concat!(env!("CARGO_MANIFEST_DIR"), "/java/classes");
/// # let module = tc::Module::from_class_path(class_path, "com.example.Kernels")?;
/// let device = tc::Device::cpu()?;
/// let saxpy = device.compile(&module, "saxpy")?;
/// let (x, y) = (device.upload(&[1.0f32; 4])?, device.zeros::<f32>(4)?);
/// let mut steps = tc::Sequence::new(&device);
/// // SAFETY: a Java kernel checks its accesses, and no other thread has the buffers.
/// unsafe {
///     steps.launch(&saxpy, (), (2.0f32, &x, &y))?;
///     steps.launch(&saxpy, (), (1.0f32, &y, &x))?;
/// }
/// steps.run()?;
/// steps.run()?;
/// assert_eq!(x.to_vec()?, [11.0; 4]);
/// # Ok(()) }
/// ```
pub struct Sequence {
    /// It refers to `buffers` and `device`, and is dropped before them.
    commands: tc_runtime::Sequence<'static>,
    buffers: Vec<Arc<dyn tc_runtime::Buffer>>,
    device: Device,
}

// SAFETY: its commands stand for buffers, and for memory that its maker has vouched for.
unsafe impl Send for Sequence {}
// SAFETY: nothing is reached through a shared one, since running it borrows it mutably.
unsafe impl Sync for Sequence {}

impl Sequence {
    /// One without commands.
    pub fn new(device: &Device) -> Self {
        let commands = tc_runtime::Sequence::new(device.driver().clone());
        Sequence { commands, buffers: Vec::new(), device: device.clone() }
    }

    /// The number of commands.
    pub fn len(&self) -> usize {
        self.commands.len()
    }

    /// Whether there are no commands.
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// Adds a launch. Its numbers are those given now, and its arrays are read at each run.
    ///
    /// # Safety
    ///
    /// At each run, the promises of [`Kernel::launch_unchecked`] hold. A slice among the arguments
    /// is then still valid, and nothing but this sequence uses it during the run.
    pub unsafe fn launch<'a>(
        &mut self,
        kernel: &Kernel,
        grid: impl Into<Grid>,
        args: impl Args<'a>,
    ) -> Result<()> {
        let args = args.into_list();
        let given = Vec::from_iter(args.as_ref().iter().map(|arg| arg.given));
        // SAFETY: the buffers are kept below, and the caller vouches for the host's memory.
        let given = unsafe { std::mem::transmute::<&[Given<'a>], &[Given<'static>]>(&given) };
        self.commands.launch(kernel.on_device(), grid.into(), given)?;
        self.buffers.extend(args.as_ref().iter().filter_map(|arg| arg.buffer.cloned()));
        Ok(())
    }

    /// Adds a copy from the host's memory at `from` to all of `to`.
    ///
    /// # Safety
    ///
    /// During each run, `from` has as many elements as `to`, and no other thread writes to them or
    /// uses the buffer.
    pub unsafe fn write<T: Pod>(&mut self, to: View<'_, T>, from: *const T) -> Result<()> {
        let buffer = self.keep(to.span.storage)?;
        // SAFETY: the caller's promise.
        let from = unsafe { HostMemory::from_raw(from.cast_mut().cast(), to.span.size, false) };
        Ok(self.commands.write(buffer, to.span.offset, from)?)
    }

    /// Adds a copy of all of `from` to the host's memory at `to`.
    ///
    /// # Safety
    ///
    /// During each run, `to` has room for as many elements as `from`, and no other thread uses it
    /// or writes to the buffer.
    pub unsafe fn read<T: Pod>(&mut self, from: View<'_, T>, to: *mut T) -> Result<()> {
        let buffer = self.keep(from.span.storage)?;
        // SAFETY: the caller's promise.
        let to = unsafe { HostMemory::from_raw(to.cast(), from.span.size, true) };
        Ok(self.commands.read(buffer, from.span.offset, to)?)
    }

    /// Runs the commands in order, and waits for their end. After a failure it can run again.
    pub fn run(&mut self) -> Result<()> {
        // SAFETY: whoever added each command has vouched for it.
        Ok(unsafe { self.commands.run(None) }?)
    }

    /// Like [`run`](Self::run), and gives the time of each command. A GPU then waits after each.
    pub fn run_timed(&mut self) -> Result<Vec<Duration>> {
        let mut times = Vec::with_capacity(self.len());
        // SAFETY: whoever added each command has vouched for it.
        unsafe { self.commands.run(Some(&mut times)) }?;
        Ok(times)
    }

    fn keep(&mut self, storage: &Storage) -> Result<&'static dyn tc_runtime::Buffer> {
        if storage.device != self.device {
            let hint = "allocate it from the sequence's Device, or from a clone of that";
            return Err(Error::new(Code::BadTransfer, "a buffer belongs to another device", hint));
        }
        self.buffers.push(storage.memory.clone());
        // SAFETY: the reference goes only into `commands`, which `buffers` outlives.
        Ok(unsafe { &*Arc::as_ptr(&storage.memory) })
    }
}

impl fmt::Debug for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} commands on {}", self.len(), self.device.info().name())
    }
}
