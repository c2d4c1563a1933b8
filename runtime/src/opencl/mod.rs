//! OpenCL devices. The library is loaded when a device is first asked for.

mod info;
mod program;
mod shape;

use std::ptr;
use std::rc::Rc;
use std::sync::LazyLock;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::memory::{self, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;
use tc_ir::{Code, Compilation, Diagnostic, Launch, Module, Result};

use crate::{Buffer, Device, Program};
pub use info::OpenClInfo;
use program::Built;

/// One device of an installed OpenCL runtime.
pub struct OpenCl(Rc<Connection>);

/// Buffers and programs keep this alive. It stays on one thread, as `clSetKernelArg` requires.
struct Connection {
    queue: CommandQueue,
    context: Context,
    info: &'static OpenClInfo,
}

impl OpenCl {
    /// The devices of all platforms; none if there is no OpenCL library or no platform.
    pub fn devices() -> &'static [OpenClInfo] {
        // Asked once: PoCL 3.1 crashes if a thread asks while another's first call sets it up.
        static DEVICES: LazyLock<Vec<OpenClInfo>> = LazyLock::new(info::list);
        &DEVICES
    }

    /// Opens the device at position `index` of [`devices`](Self::devices).
    pub fn new(index: usize) -> Result<Self> {
        let devices = Self::devices();
        if devices.is_empty() {
            return Err(Diagnostic::new(Code::NoOpenClDevice, "no OpenCL device is installed"));
        } else if index >= devices.len() {
            let message =
                format!("there is no opencl:{index}; the last is opencl:{}", devices.len() - 1);
            return Err(
                Diagnostic::new(Code::NoOpenClDevice, message).with_hint("`tc devices` lists them")
            );
        }
        let info = &devices[index];
        let context = Context::from_device(&info.device).map_err(failed("creating a context"))?;
        let queue =
            CommandQueue::create_default(&context, 0).map_err(failed("creating a queue"))?;
        Ok(OpenCl(Rc::new(Connection { queue, context, info })))
    }

    pub fn info(&self) -> &OpenClInfo {
        self.0.info
    }
}

impl Device for OpenCl {
    fn upload(&self, bytes: &[u8]) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(Memory::new(&self.0, bytes)?))
    }

    fn compile(
        &self,
        module: &Module,
        launch: Launch,
        compilation: &mut Compilation,
    ) -> Result<Box<dyn Program>> {
        Ok(Box::new(Built::new(&self.0, module, launch, compilation)?))
    }
}

struct Memory {
    /// OpenCL has no empty buffers; a kernel gets a null pointer instead.
    buffer: Option<memory::Buffer<u8>>,
    size: usize,
    connection: Rc<Connection>,
}

impl Memory {
    fn new(connection: &Rc<Connection>, bytes: &[u8]) -> Result<Self> {
        let (size, limit) = (bytes.len(), connection.info.max_buffer_bytes);
        if size as u64 > limit {
            let message = format!("an array has {size} bytes, and the device's limit is {limit}");
            return Err(Diagnostic::new(Code::BeyondDeviceLimit, message));
        }
        let (flags, data) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut());
        // SAFETY: the driver only reads `size` bytes at `data`, and does so before it returns.
        let create =
            || unsafe { memory::Buffer::create(&connection.context, flags, size, data.cast()) };
        let buffer = (size > 0).then(create).transpose().map_err(failed("creating a buffer"))?;
        Ok(Memory { buffer, size, connection: connection.clone() })
    }

    fn handle(&self) -> u64 {
        self.buffer.as_ref().map_or(ptr::null_mut(), ClMem::get).expose_provenance() as u64
    }
}

impl Buffer for Memory {
    fn size(&self) -> usize {
        self.size
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        let Some(buffer) = &self.buffer else { return Ok(()) };
        // SAFETY: the read blocks, so `bytes` outlives it, and the driver checks its size.
        let read = unsafe {
            self.connection.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, bytes, &[])
        };
        read.map(drop).map_err(failed("reading a buffer"))
    }
}

fn failed(action: impl std::fmt::Display) -> impl FnOnce(ClError) -> Diagnostic {
    move |error| Diagnostic::new(Code::DriverFailed, format!("OpenCL failed {action}: {error}"))
}
