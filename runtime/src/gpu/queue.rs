//! The launches that a device may still be running, and who must hear of their failures.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, ThreadId};

use tc_ir::{CheckSite, Diagnostic, FaultRecord, Result};

use super::Driver;
use super::memory::BufferId;

/// Past this many batches, a launch first waits for them. It bounds the memory of a program that
/// compiles and launches but never waits.
const MAX_BATCHES: usize = 256;

type RecordBytes = [[u8; 4]; FaultRecord::WORDS];
const NO_FAULT: RecordBytes = [[0; 4]; FaultRecord::WORDS];

/// What a report needs of a kernel, which may have been dropped by then.
pub(super) struct Label {
    pub name: String,
    pub checks: Vec<CheckSite>,
}

/// Whose failures a wait reports, besides those of the calling thread.
#[derive(Clone, Copy)]
pub(super) enum Concern<'a> {
    /// None. The caller has just launched this kernel, so its failure need not name it.
    Launch(&'a Arc<Label>),
    /// Those of launches that wrote to it.
    Buffer(BufferId),
    Everything,
}

pub(super) struct Queue<D: Driver>(Mutex<State<D>>);

pub(super) struct State<D: Driver> {
    running: Vec<Batch<D>>,
    /// Until the thread that launched them has been told.
    failures: Vec<Failure>,
    /// Fault records that are all zero.
    spare_records: Vec<D::Memory>,
}

/// The launches of one kernel by one thread since the last wait. They share a fault record.
struct Batch<D: Driver> {
    label: Arc<Label>,
    thread: ThreadId,
    written: HashSet<BufferId>,
    record: Option<D::Memory>,
}

struct Failure {
    error: Diagnostic,
    label: Arc<Label>,
    thread: ThreadId,
    written: HashSet<BufferId>,
    is_reported: bool,
}

impl<D: Driver> Queue<D> {
    pub fn new() -> Self {
        let (running, failures, spare_records) = Default::default();
        Queue(Mutex::new(State { running, failures, spare_records }))
    }

    /// Held while a launch is enqueued, so that no other comes between its phases.
    pub fn lock(&self) -> MutexGuard<'_, State<D>> {
        crate::lock(&self.0)
    }
}

impl<D: Driver> State<D> {
    /// Notes a launch that is about to be enqueued, and returns the handle of its fault record.
    pub fn begin(&mut self, driver: &D, label: &Arc<Label>, written: &[BufferId]) -> Result<u64> {
        let thread = thread::current().id();
        let is_same = |it: &Batch<D>| Arc::ptr_eq(&it.label, label) && it.thread == thread;
        let position = match self.running.iter().rposition(is_same) {
            Some(position) => position,
            None => {
                if self.running.len() == MAX_BATCHES {
                    self.drain(driver)?;
                }
                let record = (!label.checks.is_empty()).then(|| self.record(driver)).transpose()?;
                let (label, written) = (label.clone(), HashSet::new());
                self.running.push(Batch { label, thread, written, record });
                self.running.len() - 1
            }
        };
        let batch = &mut self.running[position];
        batch.written.extend(written.iter().filter(|_| batch.record.is_some()));
        Ok(batch.record.as_ref().and_then(|record| D::handle(record, 0)).unwrap_or(0))
    }

    fn record(&mut self, driver: &D) -> Result<D::Memory> {
        self.spare_records.pop().map(Ok).unwrap_or_else(|| {
            let record = driver.allocate(size_of::<RecordBytes>())?;
            driver.write(&record, 0, NO_FAULT.as_flattened()).map(|()| record)
        })
    }

    /// Waits for the device, and reports the first failure of concern. The later ones of concern
    /// may only follow from it, and are dropped.
    pub fn wait(&mut self, driver: &D, concern: Concern) -> Result<()> {
        self.drain(driver)?;
        let (thread, mut first) = (thread::current().id(), None);
        self.failures.retain_mut(|failure| {
            let is_of_concern = match concern {
                _ if failure.thread == thread => true,
                Concern::Launch(_) => false,
                Concern::Buffer(id) => failure.written.remove(&id),
                Concern::Everything => !failure.is_reported,
            };
            if is_of_concern {
                failure.is_reported = true;
                first.get_or_insert_with(|| match concern {
                    Concern::Launch(own) if Arc::ptr_eq(own, &failure.label) => {
                        failure.error.clone()
                    }
                    _ => failure.error.clone().in_kernel(&failure.label.name),
                });
            }
            failure.thread != thread
        });
        first.map_or(Ok(()), Err)
    }

    fn drain(&mut self, driver: &D) -> Result<()> {
        let batches = std::mem::take(&mut self.running);
        let mut names: Vec<_> = batches.iter().map(|it| it.label.clone()).collect();
        names.dedup_by(|a, b| a.name == b.name);
        let blame = |error| while_running(error, &names);
        // Reading a record waits as well, and the last batch is the usual one to have it.
        if batches.last().is_none_or(|last| last.record.is_none()) {
            driver.finish().map_err(blame)?;
        }
        for Batch { label, thread, written, record } in batches {
            let Some(record) = record else { continue };
            let mut bytes = NO_FAULT;
            driver.read(&record, 0, bytes.as_flattened_mut()).map_err(blame)?;
            match FaultRecord(bytes.map(u32::from_le_bytes)).failure(&label.checks) {
                Some(error) => {
                    self.failures.push(Failure {
                        error,
                        label,
                        thread,
                        written,
                        is_reported: false,
                    });
                }
                None => self.spare_records.push(record),
            }
        }
        Ok(())
    }
}

/// A driver's error does not say which launch caused it.
fn while_running(mut error: Diagnostic, kernels: &[Arc<Label>]) -> Diagnostic {
    let names: Vec<_> = kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
    if !names.is_empty() {
        error.message += &format!(", after launching {}", names.join(", "));
    }
    error
}
