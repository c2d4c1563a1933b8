//! Launches and transfers that are checked and compiled once, and then run as often as wanted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tc_driver::with_default_floats;
use tc_ir::{Code, Diagnostic, Result};

use super::bind::{Bound, Guarantor};
use super::{DeviceKernel, Variables};
use crate::device::check_range;
use crate::{Argument, Buffer, Device, Given, Grid, HostMemory, Variant, View};

/// Commands for one device, in order. All that they name lasts for `'a`.
pub struct Sequence<'a> {
    device: Arc<dyn Device>,
    commands: Vec<Command<'a>>,
}

enum Command<'a> {
    Write { to: View<'a>, from: HostMemory<'a> },
    Read { from: View<'a>, to: HostMemory<'a> },
    Launch { parts: Vec<BoundVariant<'a>>, variables: Option<Arc<Variables>> },
}

/// An empty grid has none of these, and one with smaller last groups has several.
struct BoundVariant<'a> {
    variant: Arc<dyn Variant>,
    arguments: Box<[Argument<'a>]>,
}

impl<'a> Sequence<'a> {
    pub fn new(device: Arc<dyn Device>) -> Self {
        Sequence { device, commands: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.commands.len()
    }

    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// Adds a copy of `from` to `offset` of `buffer`, which is one of this device's.
    pub fn write(
        &mut self,
        buffer: &'a dyn Buffer,
        offset: usize,
        from: HostMemory<'a>,
    ) -> Result<()> {
        let to = part_for(buffer, offset, from)?;
        self.commands.push(Command::Write { to, from });
        Ok(())
    }

    /// Adds a copy the other way.
    pub fn read(
        &mut self,
        buffer: &'a dyn Buffer,
        offset: usize,
        to: HostMemory<'a>,
    ) -> Result<()> {
        assert!(to.is_writable(), "a door gives writable memory to read into");
        let from = part_for(buffer, offset, to)?;
        self.commands.push(Command::Read { from, to });
        Ok(())
    }

    /// Checks and compiles a launch, and adds it. After an error the sequence is as it was.
    pub fn launch(&mut self, kernel: &DeviceKernel, grid: Grid, args: &[Given<'a>]) -> Result<()> {
        if !Arc::ptr_eq(&kernel.device, &self.device) {
            let message = format!("{} was compiled for another device", kernel.demands.name);
            return Err(Diagnostic::new(Code::ArgumentMismatch, message)
                .with_hint("record one sequence for each device"));
        }
        let mut parts = Vec::new();
        kernel.with_variables(args, |args| {
            // SAFETY: what is not among the caller's arguments is a variable's buffer, or its
            // device. The command keeps the variables, which never drop a buffer.
            let args = unsafe { std::mem::transmute::<&[Given], &[Given<'a>]>(args) };
            kernel.for_each_part(grid, |grid| {
                let mut bound = Bound::default();
                let variant = kernel.variant(grid, args, Guarantor::Caller, &mut bound)?;
                let arguments = bound.arguments.into_boxed_slice();
                parts.extend(variant.map(|variant| BoundVariant { variant, arguments }));
                Ok(())
            })
        })?;
        let variables =
            (!kernel.signature().variables.is_empty()).then(|| kernel.variables.clone());
        self.commands.push(Command::Launch { parts, variables });
        Ok(())
    }

    /// Runs the commands to their end, or to the first failure. If `times` is given, it gets the
    /// time of each command, and the device then does not start one before the last has ended.
    ///
    /// # Safety
    ///
    /// Each launch keeps the promises of [`DeviceKernel::launch_unchecked`], and nothing else uses
    /// the host memory that a command writes.
    pub unsafe fn run(&self, mut times: Option<&mut Vec<Duration>>) -> Result<()> {
        let ran = with_default_floats(|| {
            self.commands.iter().try_for_each(|command| {
                let start = times.is_some().then(Instant::now);
                // SAFETY: the caller's promise.
                unsafe { command.start() }?;
                if let Some((times, start)) = times.as_mut().zip(start) {
                    self.device.wait()?;
                    times.push(start.elapsed());
                }
                Ok(())
            })
        });
        // Earlier launches may still be running after a failure, and must not report theirs later.
        ran.and(self.device.wait())
    }
}

fn part_for<'a>(buffer: &'a dyn Buffer, offset: usize, host: HostMemory) -> Result<View<'a>> {
    let size = host.addresses().len();
    check_range(buffer, offset, size).map(|()| View { buffer, offset, size })
}

impl Command<'_> {
    /// # Safety
    ///
    /// As for [`Sequence::run`].
    unsafe fn start(&self) -> Result<()> {
        let bytes = |host: &HostMemory| {
            let start = std::ptr::with_exposed_provenance_mut::<u8>(host.addresses().start);
            std::ptr::slice_from_raw_parts_mut(start, host.addresses().len())
        };
        match self {
            // SAFETY: the memory can be read, and nothing writes to it meanwhile.
            Command::Write { to, from } => to.buffer.write(to.offset, unsafe { &*bytes(from) }),
            // SAFETY: the memory is writable, and nothing else uses it meanwhile.
            Command::Read { from, to } => from.buffer.read(from.offset, unsafe { &mut *bytes(to) }),
            Command::Launch { parts, variables } => {
                let _held = variables.as_ref().map(|variables| variables.lock());
                // SAFETY: the arguments were bound for this variant. The rest is the caller's promise.
                parts.iter().try_for_each(|part| unsafe { part.variant.enqueue(&part.arguments) })
            }
        }
    }
}
