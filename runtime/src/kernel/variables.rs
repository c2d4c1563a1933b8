//! The memory of a kernel's variables, and how a launch comes by it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use tc_ir::{Code, DeviceVariable, Diagnostic, Result};

use super::DeviceKernel;
use crate::{Buffer, Given, lock};

type Buffers = HashMap<String, Arc<dyn Buffer>>;

/// A module's variables on one device, which all its kernels there share. A launch holds the lock,
/// so that no other thread writes a variable meanwhile.
#[derive(Default)]
pub struct Variables(Mutex<Buffers>);

impl Variables {
    pub(super) fn lock(&self) -> MutexGuard<'_, Buffers> {
        lock(&self.0)
    }
}

impl DeviceKernel {
    /// What `variable` holds once all earlier launches have finished.
    pub fn read_variable(&self, variable: &DeviceVariable) -> Result<Vec<u8>> {
        let buffers = self.hold(std::slice::from_ref(variable))?;
        let mut bytes = bytemuck::try_zeroed_vec(variable.size() as usize).map_err(|()| {
            let message = format!("cannot allocate {} bytes", variable.size());
            Diagnostic::new(Code::OutOfResources, message)
        })?;
        buffers[&variable.contents.name].read(0, &mut bytes).map(|()| bytes)
    }

    /// Overwrites the start of `variable`.
    pub fn write_variable(&self, variable: &DeviceVariable, bytes: &[u8]) -> Result<()> {
        if bytes.len() as u64 > variable.size() {
            let (name, size) = (&variable.name, variable.size());
            let message = format!("`{name}` has {size} bytes, but got {}", bytes.len());
            let error = Diagnostic::new(Code::BadTransfer, message);
            return Err(error.with_hint("give at most its own length"));
        }
        self.hold(std::slice::from_ref(variable))?[&variable.contents.name].write(0, bytes)
    }

    /// Calls `work` with an argument for every parameter. Those of `args` beyond the declared ones
    /// stand in for the first variables.
    pub(super) fn with_variables<T>(
        &self,
        args: &[Given],
        work: impl FnOnce(&[Given]) -> Result<T>,
    ) -> Result<T> {
        let variables = &self.signature().variables;
        let replaced = self.demands.count_replaced(args.len(), variables.len())?;
        if replaced == variables.len() {
            return work(args);
        }
        let buffers = self.hold(&variables[replaced..])?;
        let (mut args, mut all) = (args.iter().copied(), Vec::new());
        for demand in self.demands() {
            match demand.variable {
                Some(number) if !demand.takes_argument(replaced) => {
                    let buffer = &*buffers[&variables[number].contents.name];
                    all.push(Given::buffer(&*self.device, buffer, demand.param.element));
                }
                _ => all.extend(args.next()),
            }
        }
        work(&all)
    }

    /// Allocates those of `wanted` that have not been used yet.
    fn hold(&self, wanted: &[DeviceVariable]) -> Result<MutexGuard<'_, Buffers>> {
        let mut buffers = self.variables.lock();
        for variable @ DeviceVariable { contents, .. } in wanted {
            if !buffers.contains_key(&contents.name) {
                let buffer = self.device.allocate(variable.size() as usize)?;
                buffer.write(0, &contents.bytes)?;
                buffers.insert(contents.name.clone(), buffer);
            }
        }
        Ok(buffers)
    }
}
