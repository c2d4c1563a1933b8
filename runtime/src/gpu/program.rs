//! A kernel on a GPU: its arguments, its hidden buffers and its builds.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use tc_ir::{Compilation, Hidden, Launch, LaunchPlan, Module, Options, Result};

use super::build::Build;
use super::memory::{Allocation, GpuBuffer};
use super::queue::{Concern, Label};
use super::{Connection, Driver, Gpu};
use crate::arguments::has_host_memory;
use crate::{Argument, Interface, Program};

pub(super) struct GpuProgram<D: Driver> {
    kernel: Arc<Kernel<D>>,
    launch: Launch,
}

/// What launches of all shapes share.
struct Kernel<D: Driver> {
    interface: Interface,
    label: Arc<Label>,
    plan: LaunchPlan,
    options: Options,
    plain: OnceLock<Build<D>>,
    /// Takes offsets for the arrays and the ids, which not every driver has of its own.
    shifted: OnceLock<Build<D>>,
    scratch: Allocation<D>,
    connection: Arc<Connection<D>>,
}

impl<D: Driver> GpuProgram<D> {
    pub fn new(
        connection: Arc<Connection<D>>,
        module: &Module,
        launch: Launch,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        let plan = tc_passes::gpu::lower(module, &connection.driver.traits().target, compilation)?;
        let kernel = Kernel {
            interface: Interface::of(module)?,
            label: Arc::new(Label { name: plan.name.clone(), checks: plan.checks.clone() }),
            scratch: Allocation::new(&connection.driver, plan.hidden_bytes(Hidden::Scratch))?,
            plan,
            options: compilation.options.clone(),
            plain: OnceLock::new(),
            shifted: OnceLock::new(),
            connection,
        };
        Self::shaped(Arc::new(kernel), launch, Some(compilation))
    }

    fn shaped(
        kernel: Arc<Kernel<D>>,
        launch: Launch,
        compilation: Option<&mut Compilation>,
    ) -> Result<Self> {
        kernel.build(launch.offset != [0; 3], compilation)?.check(launch)?;
        Ok(GpuProgram { kernel, launch })
    }

    fn submit(&self, arguments: &[Argument], waits: bool) -> Result<()> {
        let Kernel { interface, label, plan, scratch, connection, .. } = &*self.kernel;
        interface.check(arguments)?;
        if has_host_memory(arguments) {
            let device = Gpu(connection.clone());
            return interface.with_host_copies(&device, arguments, |it| self.submit(it, true));
        }
        let [mut words, mut offsets]: [SmallVec<[u64; 16]>; 2] = Default::default();
        let mut written = SmallVec::<[_; 8]>::new();
        let params = interface.signature.arguments().zip(&interface.writes);
        for ((param, &is_written), &argument) in params.zip(arguments) {
            match argument {
                Argument::Scalar(bits) => words.push(bits),
                Argument::Array(view) => {
                    let GpuBuffer { id, allocation, .. } = GpuBuffer::of(connection, view.buffer)?;
                    let handle = allocation.handle(view.offset);
                    let both = [handle.unwrap_or_else(|| allocation.base()), view.size as u64];
                    words.extend_from_slice(&both[..param.kind.types().count()]);
                    offsets.push(if handle.is_some() { 0 } else { view.offset as u64 });
                    written.extend(is_written.then_some(*id));
                }
                Argument::Host(_) => unreachable!("it has been copied"),
            }
        }
        offsets.extend(self.launch.offset.map(u64::from));
        let is_shifted = offsets.iter().any(|&offset| offset != 0);
        let build = self.kernel.build(is_shifted, None)?;
        if is_shifted {
            build.check(self.launch)?;
            words.extend(offsets);
        }

        let (driver, mut queue) = (&connection.driver, connection.queue.lock());
        let record = queue.begin(driver, label, &written)?;
        let hidden = |buffer| if buffer == Hidden::Fault { record } else { scratch.base() };
        words.extend(plan.hidden().map(hidden));
        // SAFETY: each handle is that of a buffer of this connection, which is borrowed or owned.
        unsafe { build.enqueue(driver, self.launch, &build.glue.call(&words)?) }?;
        if waits { queue.wait(driver, Concern::Launch(label)) } else { Ok(()) }
    }
}

impl<D: Driver> Kernel<D> {
    /// Builds on first use. Threads that race to do so each build, and one result is kept.
    fn build(&self, is_shifted: bool, compilation: Option<&mut Compilation>) -> Result<&Build<D>> {
        let slot = if is_shifted { &self.shifted } else { &self.plain };
        if let Some(build) = slot.get() {
            return Ok(build);
        }
        let unreported = &mut Compilation::new(self.options.clone());
        let shifted = is_shifted.then(|| tc_passes::gpu::with_offsets(&self.plan));
        let plan = shifted.as_ref().unwrap_or(&self.plan);
        let build = Build::new(&self.connection, plan, compilation.unwrap_or(unreported))?;
        Ok(slot.get_or_init(|| build))
    }
}

impl<D: Driver> Program for GpuProgram<D> {
    fn launch(&self, arguments: &[Argument]) -> Result<()> {
        self.submit(arguments, true)
    }

    fn enqueue(&self, arguments: &[Argument]) -> Result<()> {
        self.submit(arguments, false)
    }

    fn reshaped(&self, launch: Launch) -> Option<Result<Box<dyn Program>>> {
        Some(Self::shaped(self.kernel.clone(), launch, None).map(|it| Box::new(it) as _))
    }

    fn source(&self) -> Option<&str> {
        self.kernel.plain.get().or(self.kernel.shifted.get()).map(|build| &*build.source)
    }
}
