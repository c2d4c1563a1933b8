//! Device memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tc_ir::{Code, Diagnostic, Result};

use super::queue::Concern;
use super::{Connection, Driver};
use crate::Buffer;
use crate::device::{check_range, foreign_buffer, own_buffer};

/// Memory of any size. No driver has empty memory, so a kernel gets a null pointer for that.
pub(super) struct Allocation<D: Driver> {
    memory: Option<D::Memory>,
    size: usize,
}

impl<D: Driver> Allocation<D> {
    pub fn new(driver: &D, size: usize) -> Result<Self> {
        if let Some(limit) = driver.traits().info.max_buffer_bytes.filter(|&it| size as u64 > it) {
            let message = format!("an array has {size} bytes, and the device's limit is {limit}");
            return Err(Diagnostic::new(Code::BeyondDeviceLimit, message));
        }
        Ok(Allocation { memory: (size > 0).then(|| driver.allocate(size)).transpose()?, size })
    }

    /// See [`Driver::handle`].
    pub fn handle(&self, offset: usize) -> Option<u64> {
        self.memory.as_ref().map_or(Some(0), |memory| D::handle(memory, offset))
    }

    pub fn base(&self) -> u64 {
        self.handle(0).expect("every driver has a handle for the whole")
    }

    /// The memory, if `size` bytes of it are anything to transfer.
    fn unless_idle(&self, size: usize) -> Option<&D::Memory> {
        self.memory.as_ref().filter(|_| size > 0)
    }
}

/// Never used twice, unlike an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BufferId(u64);

pub(super) struct GpuBuffer<D: Driver> {
    pub id: BufferId,
    pub allocation: Allocation<D>,
    connection: Arc<Connection<D>>,
}

impl<D: Driver> GpuBuffer<D> {
    pub fn new(allocation: Allocation<D>, connection: Arc<Connection<D>>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        GpuBuffer { id: BufferId(NEXT.fetch_add(1, Ordering::Relaxed)), allocation, connection }
    }

    /// `buffer`, if it is of `connection`.
    pub fn of<'a>(connection: &Arc<Connection<D>>, buffer: &'a dyn Buffer) -> Result<&'a Self> {
        let own = own_buffer::<Self>(buffer)?;
        Arc::ptr_eq(&own.connection, connection).then_some(own).ok_or_else(foreign_buffer)
    }
}

impl<D: Driver> Buffer for GpuBuffer<D> {
    fn size(&self) -> usize {
        self.allocation.size
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        check_range(self, offset, bytes.len())?;
        let Connection { queue, driver, .. } = &*self.connection;
        queue.lock().wait(driver, Concern::Buffer(self.id))?;
        let memory = self.allocation.unless_idle(bytes.len());
        memory.map_or(Ok(()), |memory| driver.read(memory, offset, bytes))
    }

    fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        check_range(self, offset, bytes.len())?;
        let memory = self.allocation.unless_idle(bytes.len());
        memory.map_or(Ok(()), |memory| self.connection.driver.write(memory, offset, bytes))
    }

    fn copy_from(&self, offset: usize, source: &dyn Buffer, range: Range<usize>) -> Result<()> {
        let (source, size) = (Self::of(&self.connection, source)?, range.len());
        check_range(self, offset, size)?;
        check_range(source, range.start, size)?;
        let [Some(to), Some(from)] = [self, source].map(|it| it.allocation.unless_idle(size))
        else {
            return Ok(());
        };
        let driver = &self.connection.driver;
        if self.id == source.id && offset.abs_diff(range.start) < size {
            let between = driver.allocate(size)?;
            driver.copy((&between, 0), (from, range.start), size)?;
            return driver.copy((to, offset), (&between, 0), size);
        }
        driver.copy((to, offset), (from, range.start), size)
    }
}
