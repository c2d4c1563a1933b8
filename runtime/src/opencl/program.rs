//! Builds a launch plan with the driver's compiler, and launches it through its host glue.

use std::cell::Cell;
use std::ops;
use std::rc::Rc;

use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::program::Program as ClProgram;
use tc_ir::{
    Code, Compilation, CpuLevel, Diagnostic, FaultRecord, Function, Hidden, Launch, LaunchPlan,
    Module, Phase, Range, Result, Space,
};
use tc_native::Executable;
use tc_passes::gpu::{self, Glue};

use super::shape::{GroupLimit, Shape};
use super::{Connection, Memory, failed};
use crate::device::own_buffer;
use crate::{Argument, Buffer, Program, check_arguments};

/// PoCL keeps the private arrays of a whole group on one thread's stack, and crashes if they do not
/// fit. This is half of Linux's usual stack.
const CPU_STACK_BYTES: u64 = 4 << 20;

/// See [`Glue::function`].
type GlueFn = unsafe extern "C" fn(arguments: *const u64, block: *mut u64, sizes: *mut [i64; 3]);

pub(super) struct Built {
    plan: LaunchPlan,
    /// One for each phase.
    entries: Vec<Entry>,
    glue: HostGlue,
    scratch: Memory,
    /// All zero between launches; a launch that fails leaves `None`.
    fault: Cell<Option<Memory>>,
    connection: Rc<Connection>,
}

struct Entry {
    name: String,
    kernel: Kernel,
    limit: GroupLimit,
    /// `None` for a parallel range, whose shape follows from the arguments.
    shape: Option<Shape>,
}

struct HostGlue {
    function: GlueFn,
    params: Vec<ops::Range<usize>>,
    /// Holds the code of `function`.
    _code: Executable,
}

impl Built {
    pub fn new(
        connection: &Rc<Connection>,
        module: &Module,
        launch: Launch,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        let info = connection.info;
        let plan = gpu::lower(module, &info.target, compilation)?;
        let source =
            compilation.timed("print", |c| tc_dialects::print(&plan, &info.target, &c.options))?;
        let glue = compilation.timed("host glue", |c| HostGlue::new(&plan, c))?;
        let (bytes, limit) = (glue.block_bytes(), info.max_parameter_bytes);
        if bytes > limit {
            let message =
                format!("the arguments take {bytes} bytes, and the device's limit is {limit}");
            return Err(
                Diagnostic::new(Code::BeyondDeviceLimit, message).with_hint("pass fewer arguments")
            );
        }
        let program = compilation.timed("opencl build", |c| build(connection, &source.text, c))?;
        let entries = (source.entries.into_iter().zip(plan.entries()))
            .map(|(name, (func, phase))| {
                Entry::new(connection, &program, name, (&plan, func, phase), launch)
            })
            .collect::<Result<_>>()?;
        let scratch = Memory::new(connection, &vec![0; plan.hidden_bytes(Hidden::Scratch)])?;
        let (fault, connection) = (None.into(), connection.clone());
        Ok(Built { plan, entries, glue, scratch, fault, connection })
    }

    /// The words that the glue unpacks.
    fn words(&self, arguments: &[Argument], fault: &Memory) -> Result<Vec<u64>> {
        let mut words = Vec::with_capacity(self.glue.params.len());
        for (param, &argument) in self.plan.signature.arguments().zip(arguments) {
            match argument {
                Argument::Scalar(bits) => words.push(bits),
                Argument::Array(buffer) => {
                    let memory = own_buffer::<Memory>(buffer)?;
                    if !Rc::ptr_eq(&memory.connection, &self.connection) {
                        let message = "a buffer belongs to another OpenCL device";
                        return Err(Diagnostic::new(Code::ArgumentMismatch, message));
                    }
                    let both = [memory.handle(), memory.size as u64];
                    words.extend(&both[..param.kind.types().count()]);
                }
            }
        }
        let hidden = |buffer| if buffer == Hidden::Fault { fault } else { &self.scratch };
        words.extend(self.plan.hidden().map(|buffer| hidden(buffer).handle()));
        Ok(words)
    }

    /// Enqueues the phases that have anything to do, and waits for them.
    fn run(&self, block: &[u64], sizes: &[[i64; 3]]) -> Result<()> {
        let mut events = Vec::with_capacity(self.entries.len());
        for ((entry, phase), sizes) in self.entries.iter().zip(&self.plan.phases).zip(sizes) {
            let shape = match (phase.range, entry.shape) {
                // Even an empty range may have checks ahead of its loops.
                (Range::Parallel { dimensions }, _)
                    if !sizes.contains(&0) || !self.plan.checks.is_empty() =>
                {
                    Shape::covering(&sizes[..dimensions], entry.limit)
                }
                (_, Some(shape)) if !shape.global.contains(&0) => shape,
                _ => continue,
            };
            let event = self.enqueue(entry, block, &shape);
            events
                .push((event.map_err(failed(format_args!("launching `{}`", entry.name)))?, entry));
        }
        events.iter().try_for_each(|(event, entry)| {
            event.wait().map_err(failed(format_args!("running `{}`", entry.name)))
        })
    }

    fn enqueue(&self, entry: &Entry, block: &[u64], shape: &Shape) -> opencl3::Result<Event> {
        let kernel = entry.kernel.get();
        for (position, bytes) in (0..).zip(&self.glue.params) {
            let value = block.as_ptr().wrapping_byte_add(bytes.start);
            // SAFETY: the glue put this parameter's value there. A handle is null or a live buffer
            // of this context.
            unsafe { set_kernel_arg(kernel, position, bytes.len(), value.cast()) }
                .map_err(ClError)?;
        }
        let [offset, global, local] =
            [&shape.offset, &shape.global, &shape.local].map(|it| it.as_ptr());
        // SAFETY: each array has three sizes, and all the kernel's arguments are set.
        unsafe {
            self.connection.queue.enqueue_nd_range_kernel(kernel, 3, offset, global, local, &[])
        }
    }
}

impl Program for Built {
    fn launch(&self, arguments: &[Argument]) -> Result<()> {
        check_arguments(&self.plan.signature, arguments)?;
        let mut bytes = [[0; 4]; FaultRecord::WORDS];
        let record = if self.plan.checks.is_empty() { &mut [] } else { bytes.as_flattened_mut() };
        let fault = self.fault.take().map_or_else(|| Memory::new(&self.connection, record), Ok)?;
        let (block, sizes) = self.glue.call(&self.words(arguments, &fault)?, self.entries.len());
        self.run(&block, &sizes)?;
        fault.read(record)?;
        if let Some(failure) = FaultRecord(bytes.map(u32::from_le_bytes)).failure(&self.plan.checks)
        {
            return Err(failure);
        }
        self.fault.set(Some(fault));
        Ok(())
    }
}

fn build(connection: &Connection, text: &str, compilation: &mut Compilation) -> Result<ClProgram> {
    let Connection { context, info, .. } = connection;
    // Warnings about generated code help nobody, and some drivers print them.
    let mut options = "-cl-std=CL1.2 -w".to_owned();
    if info.can_round_correctly {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    let mut program =
        ClProgram::create_from_source(context, text).map_err(failed("creating a program"))?;
    let result = program.build(&[info.device.id()], &options);
    let log = program.get_build_log(info.device.id()).unwrap_or_default();
    let log = log.trim();
    if let Err(error) = result {
        let listing: String =
            (1..).zip(text.lines()).map(|(n, line)| format!("\n{n:5} {line}")).collect();
        let message = format!(
            "{} did not build the kernel ({error}):\n{log}\nsource:{listing}",
            info.platform
        );
        return Err(Diagnostic::new(Code::DriverRefusedSource, message));
    } else if !log.is_empty() {
        compilation.remark(|| format!("OpenCL build log: {log}"));
    }
    Ok(program)
}

impl Entry {
    fn new(
        connection: &Connection,
        program: &ClProgram,
        name: String,
        (plan, func, phase): (&LaunchPlan, &Function, &Phase),
        launch: Launch,
    ) -> Result<Self> {
        let info = connection.info;
        let kernel =
            Kernel::create(program, &name).map_err(failed(format_args!("finding `{name}`")))?;
        let items =
            kernel.get_work_group_size(info.device.id()).map_err(failed("querying a kernel"))?;
        let private = gpu::allocated_bytes(func, Space::Private);
        let fitting = CPU_STACK_BYTES.checked_div(private).filter(|_| !info.is_gpu);
        if fitting == Some(0) {
            let message = format!(
                "the kernel's own arrays take {private} bytes, and the limit is {CPU_STACK_BYTES}"
            );
            let hint = "pass a large array as a parameter";
            return Err(Diagnostic::new(Code::BeyondDeviceLimit, message).with_hint(hint));
        }
        let items = fitting.map_or(items, |fitting| items.min(fitting as usize));
        let items = plan.max_group_items.map_or(items, |most| items.min(most as usize));
        let limit = GroupLimit { items, shape: info.max_group_shape };
        let shape = match phase.range {
            Range::Single => Some(Shape::exact(Launch::SINGLE, limit)?),
            Range::Launch => Some(Shape::exact(launch, limit)?),
            Range::Parallel { .. } => None,
        };
        Ok(Entry { name, kernel, limit, shape })
    }
}

impl HostGlue {
    fn new(plan: &LaunchPlan, compilation: &mut Compilation) -> Result<Self> {
        if tc_native::host_level().is_none() {
            let message = "tc cannot generate the launch code for this processor";
            return Err(
                Diagnostic::new(Code::UnsupportedOnTarget, message).with_hint("use an x86-64 host")
            );
        }
        let Glue { mut function, params } = Glue::new(plan);
        tc_passes::legalize(&mut function, CpuLevel::Generic, compilation);
        let name = function.name.clone();
        let module = Module::new(vec![function], Vec::new());
        let code = tc_native::compile(&module, CpuLevel::Generic)?.load()?;
        let address = code.address(&name).expect("the module has this function");
        // SAFETY: the glue has these parameters and the C calling convention, and `code` stays.
        let function = unsafe { std::mem::transmute::<*const u8, GlueFn>(address) };
        Ok(HostGlue { function, params, _code: code })
    }

    fn block_bytes(&self) -> usize {
        self.params.last().map_or(0, |last| last.end)
    }

    /// The driver's argument block, and the best launch size of each parallel phase.
    fn call(&self, words: &[u64], phases: usize) -> (Vec<u64>, Vec<[i64; 3]>) {
        assert_eq!(words.len(), self.params.len());
        let (mut block, mut sizes) =
            (vec![0; self.block_bytes().div_ceil(8)], vec![[1; 3]; phases]);
        // SAFETY: the glue reads a word and writes a range of the block for each parameter, and
        // writes at most one size for each phase.
        unsafe { (self.function)(words.as_ptr(), block.as_mut_ptr(), sizes.as_mut_ptr()) };
        (block, sizes)
    }
}
