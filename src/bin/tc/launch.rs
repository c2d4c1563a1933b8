//! The shape of a launch, from `--global`, `--local` and `--offset`.

use clap::Args;
use tc_ir::analysis::Cfg;
use tc_ir::{Code, Compilation, Diagnostic, Function, Launch, Result, Traits};

/// The most items in a group that tc chooses. Every GPU allows as many.
const GROUP_ITEMS: u32 = 256;
/// The width of such a group when there are several rows, which makes it square.
const TILE_WIDTH: u32 = 16;
/// A multiple of this fills whole warps and vectors.
const WARP_ITEMS: u32 = 32;

#[derive(Args)]
#[command(next_help_heading = "Work-items")]
pub struct LaunchArgs {
    /// The number of work-items, for a kernel that takes a KernelContext
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = |text: &str| parse_triple(text, 1))]
    global: Option<[u32; 3]>,
    /// The size of a work-group, which must divide --global [default: chosen to divide it]
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "global")]
    #[arg(value_parser = |text: &str| parse_triple(text, 1))]
    local: Option<[u32; 3]>,
    /// The first work-item's global id
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "global")]
    #[arg(value_parser = |text: &str| parse_triple(text, 0))]
    offset: Option<[u32; 3]>,
}

impl LaunchArgs {
    pub fn is_given(&self) -> bool {
        self.global.is_some()
    }

    pub fn resolve(&self, kernel: &Function, compilation: &mut Compilation) -> Result<Launch> {
        let launch = self.global.map(|global| self.checked(global)).transpose()?;
        let problem = match (launch, asks_about_work_items(kernel)) {
            (Some(launch), true) => return Ok(launch),
            (None, false) => return Ok(Launch::SINGLE),
            (None, true) => "runs as one work-item, since --global is not given",
            (Some(_), false) => "uses no work-item id or barrier, so --global has no effect",
        };
        let message = format!("{} {problem}", kernel.name);
        compilation.warnings.push(Diagnostic::new(Code::LaunchSizeMismatch, message));
        Ok(Launch::SINGLE)
    }

    fn checked(&self, global: [u32; 3]) -> Result<Launch> {
        let local = self.local.unwrap_or_else(|| choose_group(global));
        let offset = self.offset.unwrap_or_default();
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let (global, local, offset) = (global[axis], local[axis], offset[axis]);
            let problem = if local == 0 || !global.is_multiple_of(local) {
                format!("--local {local} does not divide --global {global}")
            } else if u64::from(global) + u64::from(offset) > i32::MAX as u64 {
                format!("{global} work-items from id {offset} go past the largest int")
            } else {
                continue;
            };
            return Err(Diagnostic::new(Code::BadLaunchShape, format!("{problem}, along {name}")));
        }
        Ok(Launch { global, local, offset })
    }
}

fn parse_triple(text: &str, default: u32) -> Result<[u32; 3], String> {
    let mut triple = [default; 3];
    for (axis, part) in text.split(',').enumerate() {
        let slot = triple.get_mut(axis).ok_or("there are only three dimensions")?;
        *slot = part.trim().parse().map_err(|error| format!("{part:?} is no size: {error}"))?;
    }
    Ok(triple)
}

fn asks_about_work_items(kernel: &Function) -> bool {
    let cfg = Cfg::new(kernel);
    let mut insts = cfg.order().iter().flat_map(|&block| &kernel[block].insts);
    kernel.signature.as_ref().is_some_and(tc_ir::Signature::has_raw_pointers)
        || insts.any(|&inst| kernel[inst].op.has(Traits::WORK_ITEM))
}

fn choose_group([x, y, z]: [u32; 3]) -> [u32; 3] {
    let width = best_divisor(x, if y > 1 { TILE_WIDTH } else { GROUP_ITEMS });
    let height = best_divisor(y, GROUP_ITEMS / width);
    [width, height, best_divisor(z, GROUP_ITEMS / (width * height))]
}

fn best_divisor(size: u32, limit: u32) -> u32 {
    let divisors = (1..=limit.min(size)).filter(|&divisor| size.is_multiple_of(divisor));
    divisors.max_by_key(|&divisor| (divisor.is_multiple_of(WARP_ITEMS), divisor)).unwrap_or(1)
}
