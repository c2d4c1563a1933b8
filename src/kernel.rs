//! A kernel on one device, and its launches.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Pod;
use smallvec::SmallVec;
use tc_driver::contained;
use tc_ir::{Code, Compilation, DeviceVariable};
use tc_runtime::{Completion, DeviceKernel, Given, Provenance};

use crate::number::type_of;
use crate::{Args, Device, Error, Grid, Module, Options, Param, Result, Signature, Type};

/// A kernel that is compiled for one device. [`Device::compile`] makes it.
///
/// The last step of compiling needs the shape of a launch, so it happens at the first launch, or
/// at [`prepare`](Self::prepare). Its result is kept. Any number of threads may launch a kernel at
/// once, and a clone shares the original's code.
#[derive(Clone)]
pub struct Kernel(Arc<Compiled>);

struct Compiled {
    kernel: DeviceKernel,
    device: Device,
    signature: Signature,
    /// Those of the signature, with one for each variable among them.
    params: Vec<Param>,
}

/// What compiling a kernel has had to say so far.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Such as that a `@Parallel` loop runs serially.
    pub warnings: Vec<Error>,
    /// Decisions worth knowing, such as what stayed scalar and why.
    pub remarks: Vec<String>,
    /// The time in each stage. The stages and their names may change between releases.
    pub timings: Vec<(&'static str, Duration)>,
}

impl Kernel {
    pub(crate) fn compile(
        device: &Device,
        module: &Module,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        let kernel = contained(|| {
            let passes = tc_ir::Options { stats: true, ..options.passes.clone() };
            let mut compilation = Compilation::new(passes);
            let input = module.input();
            let declared = compilation.timed("read", |_| input.select(Some(name)))?;
            declared.signature.refuse_handles()?;
            let mut constants = options.constants_of(&declared.signature)?;
            let live = |position| Ok(input.live_argument(&declared, position));
            let linked =
                input.compile_with_sizes(&declared, &mut constants, &mut compilation, live)?;
            // IR text can say anything, such as that an index is in range.
            let is_followed = input.as_ir().is_none();
            drop(input);
            let provenance = Provenance {
                name,
                constants: &constants,
                checks_accesses: module.checks_accesses()
                    || is_followed && compilation.options.checks_pointers_of(&declared.signature),
                allows_partial_groups: options.allows_partial_groups,
                variables: (!declared.signature.variables.is_empty())
                    .then(|| module.variables_on(device)),
            };
            Ok(DeviceKernel::new(device.driver().clone(), linked, provenance, compilation))
        })?;
        let signature = Signature::new(name, kernel.signature());
        let params = Param::all_of(kernel.signature()).map(|(_, param)| param).collect();
        Ok(Kernel(Arc::new(Compiled { kernel, device: device.clone(), signature, params })))
    }

    /// Runs the kernel once for each work-item of `grid`.
    ///
    /// On the CPU, and wherever an argument is a slice, the kernel has finished when this returns.
    /// With only buffers, a GPU goes on in the background, and a failed check is reported by the
    /// next [`wait`](Device::wait) or read.
    ///
    /// This is sound. Arguments are checked against the signature, an array that the kernel writes
    /// must be borrowed mutably, and an index out of bounds ends the launch with an error. A kernel
    /// whose accesses cannot be checked is refused. A data race between work-items gives
    /// unspecified values, and nothing worse.
    pub fn launch<'a>(&self, grid: impl Into<Grid>, args: impl Args<'a>) -> Result<()> {
        Ok(self.0.kernel.launch(grid.into(), &given(args))?)
    }

    /// Like [`launch`](Self::launch), for any kernel. A buffer that it writes may be a shared
    /// borrow, so that one buffer can be passed twice. Checks that the kernel has stay in force.
    ///
    /// # Safety
    ///
    /// With these arguments and this grid, the kernel must access no memory outside its arrays.
    /// No other thread may use a buffer that it writes until this returns.
    pub unsafe fn launch_unchecked<'a>(
        &self,
        grid: impl Into<Grid>,
        args: impl Args<'a>,
    ) -> Result<()> {
        let (grid, args) = (grid.into(), given(args));
        // SAFETY: the caller's promise.
        Ok(unsafe { self.0.kernel.launch_unchecked(grid, &args, Completion::Background) }?)
    }

    /// Checks and compiles all that such a launch needs, and runs nothing.
    pub fn prepare<'a>(&self, grid: impl Into<Grid>, args: impl Args<'a>) -> Result<()> {
        Ok(self.0.kernel.prepare(grid.into(), &given(args))?)
    }

    /// Its name and parameters.
    pub fn signature(&self) -> &Signature {
        &self.0.signature
    }

    /// Whether it runs once per work-item. Any other kernel takes `()` as its grid.
    pub fn takes_grid(&self) -> bool {
        self.0.kernel.takes_grid()
    }

    /// Whether it may write the array that is its argument at `position`.
    pub fn writes(&self, position: usize) -> bool {
        let mut declared = self.0.kernel.demands().iter().filter(|it| it.variable.is_none());
        declared.nth(position).is_some_and(|demand| demand.is_written)
    }

    /// The parameter that each argument is for, in a launch with `count` of them. That is the
    /// signature's own list, unless the launch also passes arrays in place of variables.
    pub fn params_for(&self, count: usize) -> impl Iterator<Item = &Param> {
        let replaced = count.saturating_sub(self.signature().params().len());
        let params = self.0.params.iter().zip(self.0.kernel.demands());
        params.filter(move |(_, demand)| demand.takes_argument(replaced)).map(|(param, _)| param)
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The CUDA, OpenCL or Metal source that was last built for it. There is none before a launch
    /// or [`prepare`](Self::prepare), nor on a device that needs no source.
    pub fn source(&self) -> Option<String> {
        self.0.kernel.source()
    }

    /// Warnings, remarks and compile times.
    pub fn report(&self) -> Report {
        let compilation = self.0.kernel.compilation();
        Report {
            warnings: compilation.warnings.iter().cloned().map(Error::from).collect(),
            remarks: compilation.remarks.clone(),
            timings: compilation.timings.clone(),
        }
    }

    /// What the [variable](crate::Signature::variables) `name` holds once all earlier launches have
    /// finished. `T` is its own type of number, `u8` for its bytes, or a struct with its layout.
    pub fn variable<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        let variable = self.find_variable::<T>(name)?;
        Ok(bytemuck::pod_collect_to_vec(&self.0.kernel.read_variable(variable)?))
    }

    /// Overwrites the start of the variable `name`, for this and the module's other kernels on the
    /// same device.
    pub fn set_variable<T: Pod>(&self, name: &str, elements: &[T]) -> Result<()> {
        let variable = self.find_variable::<T>(name)?;
        Ok(self.0.kernel.write_variable(variable, bytemuck::cast_slice(elements))?)
    }

    pub(crate) fn on_device(&self) -> &DeviceKernel {
        &self.0.kernel
    }

    fn find_variable<T: Pod>(&self, name: &str) -> Result<&DeviceVariable> {
        let (listed, variables) =
            (self.signature().variables(), &self.0.kernel.signature().variables);
        let Some(position) = listed.iter().position(|variable| variable.name() == name) else {
            return Err(tc_ir::no_such_variable(self.signature().name(), name, variables).into());
        };
        let (variable, own) = (&variables[position], listed[position].ty());
        let fits = match type_of::<T>() {
            Some(given) if tc_runtime::is_same_but_for_sign(given.element(), own.element()) => true,
            Some(given) => given == own || given == Type::U8,
            None => size_of::<T>() > 0 && variable.size().is_multiple_of(size_of::<T>() as u64),
        };
        fits.then_some(variable).ok_or_else(|| {
            let given = std::any::type_name::<T>();
            let message = format!("`{}` cannot be taken as elements of {given}", listed[position]);
            Error::new(Code::BadTransfer, message, "use its own type, or u8 for its bytes")
        })
    }
}

/// The arrays stay borrowed for `'a`.
fn given<'a>(args: impl Args<'a>) -> SmallVec<[Given<'a>; 12]> {
    args.into_list().as_ref().iter().map(|arg| arg.given).collect()
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.signature(), self.device().info().name())
    }
}
