//! A kernel on one device. The launches of every door come through here.
//!
//! A launch checks its arguments (`bind`), decides on its groups, and then finds or builds the
//! variant of the code that suits both (`variants`).

mod bind;
mod overlap;
mod proofs;
mod sequence;
mod variables;
mod variants;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, MutexGuard};

use tc_driver::{Constant, with_default_floats};
use tc_ir::{Code, Compilation, Diagnostic, Execution, Launch, LinkedKernel, Result, Signature};
use tc_passes::range::{self, Awareness};

pub use self::bind::Demand;
use self::bind::{Bound, Demands, Guarantor};
use self::proofs::{Premises, Proofs};
pub use self::sequence::Sequence;
pub use self::variables::Variables;
use self::variants::{Built, Key, Variants};
use crate::{Argument, Device, DeviceName, Given, Grid, Passing, Variant};

/// The last step of compiling needs the shape of a launch, so it happens at the first one.
pub struct DeviceKernel {
    device: Arc<dyn Device>,
    demands: Demands,
    variables: Arc<Variables>,
    execution: Execution,
    awareness: Awareness,
    /// Whether a range that its group does not divide is run in [parts](Grid::parts).
    has_partial_groups: bool,
    /// Whether the size of a local array follows from the arguments or the group.
    has_sized_arrays: bool,
    /// Whether it gains from a variant for arrays that do not overlap.
    tests_overlap: bool,
    /// Why the safe launch is not for it.
    unchecked: Option<&'static str>,
    /// The most items in a group that tc chooses. Only a build shows what the kernel allows.
    group_room: AtomicUsize,
    /// Present if its pointers are checked.
    proofs: Option<Proofs>,
    variants: Variants,
}

/// What a kernel's IR does not say about it.
#[derive(Default)]
pub struct Provenance<'a> {
    /// As messages call it.
    pub name: &'a str,
    /// What it was specialised on, and launches must therefore pass.
    pub constants: &'a [Constant],
    /// Whether it keeps within its arrays, once it has the checks that its options ask for.
    pub checks_accesses: bool,
    /// Whether the last group along an axis may be smaller, where the group does not divide a range.
    pub allows_partial_groups: bool,
    /// Those that it shares with the other kernels of its module.
    pub variables: Option<Arc<Variables>>,
}

/// When a launch returns.
#[derive(Clone, Copy)]
pub enum Completion {
    /// Once the kernel has ended.
    Wait,
    /// Maybe earlier, on a GPU whose arguments are all buffers.
    Background,
}

impl DeviceKernel {
    /// `linked` is optimised. What later steps have to say is added to `compilation`.
    pub fn new(
        device: Arc<dyn Device>,
        linked: LinkedKernel,
        provenance: Provenance,
        mut compilation: Compilation,
    ) -> Self {
        let Provenance { name, constants, checks_accesses, allows_partial_groups, variables } =
            provenance;
        let declared = linked.signature();
        let checks_pointers = compilation.options.checks_pointers_of(declared);
        // The interpreter checks each access itself, and can say more about a stray one.
        compilation.options.checks_pointers =
            checks_pointers && device.info().name != DeviceName::Interp;
        let demands = Demands::new(name, &linked, constants, compilation.options.checks_pointers);
        let mut passings = demands.params.iter().map(|demand| demand.param.passing);
        let is_raw = passings.any(|passing| matches!(passing, Passing::Pointer | Passing::Local));
        let unchecked = if !compilation.options.checked {
            Some("it was compiled without checks")
        } else if is_raw && !checks_pointers {
            Some("it takes raw pointers")
        } else {
            (!checks_accesses).then_some("its language does not check accesses")
        };
        // The interpreter is to run what was written.
        let tests_overlap = compilation.options.optimize
            && device.info().name != DeviceName::Interp
            && tc_passes::overlap::matters(&linked.entry);
        let execution = declared.execution;
        let declared_room = execution.max_group_items.map_or(usize::MAX, |items| items as usize);
        let group_room = device.info().max_group_size.unwrap_or(usize::MAX).min(declared_room);
        let awareness = range::awareness(&linked.entry);
        DeviceKernel {
            device,
            demands,
            variables: variables.unwrap_or_default(),
            execution,
            awareness,
            has_partial_groups: allows_partial_groups
                && awareness == Awareness::Groups
                && !declared.needs_whole_groups,
            has_sized_arrays: tc_passes::has_sized_arrays(&linked.entry),
            tests_overlap,
            unchecked,
            group_room: group_room.into(),
            proofs: compilation.options.checks_pointers.then(Proofs::default),
            variants: Variants::new(linked, compilation),
        }
    }

    /// Runs a kernel that checks its accesses, and refuses any other. A GPU whose arguments are all
    /// buffers goes on in the background.
    pub fn launch(&self, grid: Grid, args: &[Given]) -> Result<()> {
        if let Some(reason) = self.unchecked {
            let message = format!("{} cannot be launched safely: {reason}", self.demands.name);
            return Err(Diagnostic::new(Code::UncheckedKernel, message));
        }
        // SAFETY: the kernel checks its accesses, and what it writes has to be given as mutable.
        unsafe { self.run(grid, args, Guarantor::Runtime, Completion::Background) }
    }

    /// # Safety
    ///
    /// With these arguments and this grid, the kernel must access no memory outside its arrays.
    /// No other thread may use a buffer that it writes until this returns.
    pub unsafe fn launch_unchecked(
        &self,
        grid: Grid,
        args: &[Given],
        completion: Completion,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run(grid, args, Guarantor::Caller, completion) }
    }

    /// Checks and compiles all that such a launch needs, and runs nothing.
    pub fn prepare(&self, grid: Grid, args: &[Given]) -> Result<()> {
        self.with_variables(args, |args| {
            self.for_each_part(grid, |grid| {
                self.variant(grid, args, Guarantor::Caller, &mut Bound::default()).map(drop)
            })
        })
    }

    /// Whether it runs once per work-item. Any other kernel takes no grid.
    pub fn takes_grid(&self) -> bool {
        self.awareness != Awareness::Nothing
    }

    pub fn signature(&self) -> &Signature {
        self.variants.kernel().signature()
    }

    /// One for each parameter that takes an argument, and for each variable.
    pub fn demands(&self) -> &[Demand] {
        &self.demands.params
    }

    /// The source that a driver last built for it.
    pub fn source(&self) -> Option<String> {
        self.variants.source()
    }

    /// What compiling has had to say so far. No variant is built while this is held.
    pub fn compilation(&self) -> MutexGuard<'_, Compilation> {
        self.variants.compilation()
    }

    /// # Safety
    ///
    /// As for [`launch_unchecked`](Self::launch_unchecked).
    unsafe fn run(
        &self,
        grid: Grid,
        args: &[Given],
        guarantor: Guarantor,
        completion: Completion,
    ) -> Result<()> {
        self.with_variables(args, |args| {
            self.for_each_part(grid, |grid| {
                let mut bound = Bound::default();
                let Some(variant) = self.variant(grid, args, guarantor, &mut bound)? else {
                    return Ok(());
                };
                // SAFETY: the arguments were bound for this variant. The rest is the caller's promise.
                unsafe {
                    match completion {
                        Completion::Wait => variant.launch(&bound.arguments),
                        Completion::Background => variant.enqueue(&bound.arguments),
                    }
                }
            })
        })
    }

    /// Calls `work` with each grid that has to be launched for `grid`, under the default
    /// floating-point settings.
    fn for_each_part(&self, grid: Grid, mut work: impl FnMut(Grid) -> Result<()>) -> Result<()> {
        let parts = if self.has_partial_groups { grid.parts()? } else { None };
        let parts = parts.as_deref().unwrap_or(std::slice::from_ref(&grid));
        with_default_floats(|| parts.iter().try_for_each(|&part| work(part)))
    }

    /// `None` if the grid is empty.
    fn variant<'a>(
        &self,
        grid: Grid,
        args: &[Given<'a>],
        guarantor: Guarantor,
        bound: &mut Bound<'a>,
    ) -> Result<Option<Arc<dyn Variant>>> {
        let DeviceKernel { device, demands, group_room, .. } = self;
        demands.bind(args, &**device, guarantor, bound)?;
        let Some(mut key) = self.arrange(grid, group_room.load(Relaxed), bound)? else {
            return Ok(None);
        };
        let code = match self.code(grid, &mut key, args) {
            Err(error) if !grid.has_group() && self.execution.group_size.is_none() => {
                self.in_smaller_groups(grid, args, bound, &mut key, error)?
            }
            code => code?,
        };
        if code.takes_dimensions {
            bound.arguments.push(Argument::Scalar(grid.dimensions as u64));
        }
        if key.is_guarded {
            let range = grid.checked()?.expect("a guard is for a range");
            let ends = [0, 1, 2].map(|axis| range.offset[axis] + range.size[axis]);
            let bounds = range.size.into_iter().chain(ends);
            bound.arguments.extend(bounds.map(|bound| Argument::Scalar(bound.into())));
        }
        if let Some(whole) = grid.whole {
            let numbers = whole.size.into_iter().chain(whole.first_group);
            bound.arguments.extend(numbers.map(|number| Argument::Scalar(number.into())));
        }
        if code.takes_range {
            bound.arguments.extend(key.launch.global.map(|size| Argument::Scalar(size.into())));
        }
        Ok(Some(code.variant))
    }

    /// Adds to `key` what follows from the arguments, and finds or builds the code for it.
    fn code(&self, grid: Grid, key: &mut Key, args: &[Given]) -> Result<Built> {
        let DeviceKernel { device, demands, variants, .. } = self;
        key.are_apart = self.tests_overlap && overlap::are_apart(&demands.params, args);
        if self.has_sized_arrays {
            let (kernel, numbers) = (&variants.kernel().entry, demands.numbers(args));
            let global = grid.whole.map_or(key.launch.global, |whole| whole.size);
            let launch = Launch { global, ..key.launch };
            key.local_sizes.extend(tc_passes::local_array_bytes(kernel, launch, &numbers)?);
        }
        key.is_part = grid.whole.is_some();
        // A proof knows nothing of a part's group ids, so a part checks every access.
        if let Some(proofs) = self.proofs.as_ref().filter(|_| !key.is_part) {
            let global = grid.checked()?.map_or(key.launch.global, |range| range.size);
            let premises = Premises {
                launch: Launch { global, ..key.launch },
                local_sizes: key.local_sizes.clone(),
                numbers: demands.integers(args),
            };
            key.doubts = proofs.get(premises, |premises| variants.prove(premises))?;
        }
        variants.get(&**device, key)
    }

    /// Halves tc's own choice of group, for which `key` gave `error`, until the kernel fits.
    fn in_smaller_groups(
        &self,
        grid: Grid,
        args: &[Given],
        bound: &Bound,
        key: &mut Key,
        error: Diagnostic,
    ) -> Result<Built> {
        let may_fit = |error: &Diagnostic| {
            error.code == Code::BeyondDeviceLimit
                || error.code == Code::WorkspaceTooLarge
                || error.code == Code::TooMuchLocalMemory && self.has_sized_arrays
        };
        while may_fit(&error)
            && let room @ 1.. = key.launch.local.iter().product::<u32>() as usize / 2
            && let Some(smaller) = self.arrange(grid, room, bound)?
        {
            *key = smaller;
            match self.code(grid, key, args) {
                Err(other) if may_fit(&other) => {}
                code => {
                    // What local memory allows may differ with the next arguments.
                    if code.is_ok() && key.local_sizes.is_empty() {
                        self.group_room.store(room, Relaxed);
                    }
                    return code;
                }
            }
        }
        Err(error)
    }

    /// Decides on the groups, of which one that tc chooses has at most `room` items.
    fn arrange(&self, grid: Grid, room: usize, bound: &Bound) -> Result<Option<Key>> {
        let refuse = |problem: &str, hint: &str| {
            let message = format!("{} {problem}", self.demands.name);
            Err(Diagnostic::new(Code::BadLaunchShape, message).with_hint(hint))
        };
        let local_sizes = bound.local_sizes.clone();
        let range = match (grid.checked()?, self.awareness) {
            (None, Awareness::Nothing) => return Ok(Some(Key::new(Launch::SINGLE, local_sizes))),
            (Some(_), Awareness::Nothing) => {
                return refuse("runs once, or finds its range itself", "pass `()` as the grid");
            }
            (None, _) => return refuse("runs once per work-item", "give the number of work-items"),
            (Some(range), _) if range.size.contains(&0) => return Ok(None),
            (Some(range), _) => range.as_declared(self.execution)?,
        };
        range.check_group(self.device.info().max_group_size)?;
        let most = Some(room);
        let launch = match self.device.info().name {
            _ if self.awareness == Awareness::Groups => range.exact(most)?,
            DeviceName::Cpu => range.ungrouped(),
            // Its reports name groups.
            DeviceName::Interp => range.exact(most).unwrap_or(range.ungrouped()),
            _ => range.covering(most)?,
        };
        Ok(Some(Key { is_guarded: launch.global != range.size, ..Key::new(launch, local_sizes) }))
    }
}
