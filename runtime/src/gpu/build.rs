//! A launch plan as the driver's kernels.

use tc_ir::{
    Code, Compilation, Diagnostic, Function, Launch, LaunchPlan, Phase, Range, Result, Space,
};

use super::glue::{HostGlue, Prepared};
use super::shape::{Limits, Shape};
use super::{Connection, Driver};

pub(super) struct Build<D: Driver> {
    pub source: String,
    pub glue: HostGlue,
    entries: Vec<Entry<D>>,
    has_checks: bool,
}

/// One phase.
struct Entry<D: Driver> {
    name: String,
    kernel: D::Kernel,
    range: Range,
    limits: Limits,
}

impl<D: Driver> Build<D> {
    pub fn new(
        Connection { driver, cache, .. }: &Connection<D>,
        plan: &LaunchPlan,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        let traits = driver.traits();
        let source =
            compilation.timed("print", |c| tc_dialects::print(plan, &traits.target, &c.options))?;
        let glue = compilation.timed("host glue", |c| HostGlue::new(plan, c))?;
        let (bytes, limit) = (glue.block_bytes(), traits.max_parameter_bytes);
        if bytes > limit {
            let message =
                format!("the arguments take {bytes} bytes, and the device's limit is {limit}");
            return Err(
                Diagnostic::new(Code::BeyondDeviceLimit, message).with_hint("pass fewer arguments")
            );
        }
        let fitting = plan.module.functions.iter().map(|func| items_that_fit(driver, func));
        let fitting = fitting.collect::<Result<Vec<_>>>()?;
        let code = compilation.timed("driver build", |c| cache.code(driver, &source.text, c))?;
        let entry = |((name, phase), fitting): ((String, &Phase), usize)| {
            let (kernel, items) = driver.kernel(&code, &name)?;
            let (shape, groups) = (traits.max_group_shape, traits.max_groups);
            let items = plan.max_group_items.map_or(items, |most| items.min(most as usize));
            let limits = Limits { items: items.min(fitting), shape, groups };
            Ok(Entry { name, kernel, range: phase.range, limits })
        };
        let entries = source.entries.into_iter().zip(&plan.phases).zip(fitting).map(entry);
        let (entries, has_checks) = (entries.collect::<Result<_>>()?, !plan.checks.is_empty());
        Ok(Build { source: source.text, glue, entries, has_checks })
    }

    /// Whether the kernel can run in the user's groups.
    pub fn check(&self, launch: Launch) -> Result<()> {
        let mut users = self.entries.iter().filter(|entry| entry.range == Range::Launch);
        users.try_for_each(|entry| entry.limits.check(launch))
    }

    /// Enqueues the phases that have anything to do.
    ///
    /// # Safety
    ///
    /// The glue made `prepared` from handles that are 0 or those of live memory of this device.
    pub unsafe fn enqueue(&self, driver: &D, launch: Launch, prepared: &Prepared) -> Result<()> {
        for (entry, sizes) in self.entries.iter().zip(&prepared.sizes) {
            let shape = match entry.range {
                Range::Single => Shape::exact(Launch::SINGLE),
                Range::Launch if !launch.global.contains(&0) => Shape::exact(launch),
                // Even an empty range may have checks ahead of its loops.
                Range::Parallel { dimensions } if self.has_checks || !sizes.contains(&0) => {
                    Shape::covering(&sizes[..dimensions], entry.limits)
                }
                _ => continue,
            };
            // SAFETY: the caller's promise.
            unsafe {
                driver.enqueue(&entry.kernel, &self.glue.parameters, prepared.block(), shape)
            }
            .map_err(|error| error.in_kernel(&entry.name))?;
        }
        Ok(())
    }
}

/// How many items of a group have room for their private arrays.
fn items_that_fit(driver: &impl Driver, entry: &Function) -> Result<usize> {
    let (traits, bytes) = (driver.traits(), tc_passes::gpu::allocated_bytes(entry, Space::Private));
    let limit = traits.max_private_bytes;
    if bytes > limit {
        let message =
            format!("the kernel's own arrays take {bytes} bytes, and the limit is {limit}");
        let hint = "pass a large array as a parameter";
        return Err(Diagnostic::new(Code::BeyondDeviceLimit, message).with_hint(hint));
    }
    Ok((traits.max_private_bytes_per_group / bytes.max(1)) as usize)
}
