//! The work-items of a launch, and how they are grouped.

use tc_ir::{Code, Diagnostic, Execution, Launch, Result};

/// The most items in a group that tc chooses.
const GROUP_ITEMS: u32 = 256;
/// The width of such a group when there are several rows, which makes it square.
const TILE_WIDTH: u32 = 16;
/// A multiple of this fills whole warps and vectors.
const WARP_ITEMS: u32 = 32;
/// Kernels hold ids in an `int`.
const MAX_ID: u32 = i32::MAX as u32;

/// How many groups NVIDIA's hardware allows along y and z.
const MAX_OUTER_GROUPS: u32 = 65_535;

const AXES: [&str; 3] = ["x", "y", "z"];

/// The work-items of one launch, in one to three dimensions.
///
/// A launch also takes a `usize` or an array of them in place of a grid, and `()` for a kernel that
/// runs once or finds its range itself, as one with `@Parallel` loops does.
///
/// ```
/// let (width, height) = (640, 480);
/// let tiles = tc::Grid::new([width, height]).group([16, 16]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Grid {
    /// How many numbers the size was given as, which OpenCL's `get_work_dim` tells.
    pub(crate) dimensions: usize,
    size: Option<[usize; 3]>,
    group: Option<[usize; 3]>,
    offset: [usize; 3],
    /// Present if it is one of the [parts](Self::parts) of another grid.
    pub(crate) whole: Option<Whole>,
}

/// Where a part lies in its grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Whole {
    pub size: [u32; 3],
    /// The ids of the part's first group.
    pub first_group: [u32; 3],
}

/// A number for each of one to three dimensions: a `usize`, or an array of them with x first.
pub trait Dimensions: sealed::Padded {}

mod sealed {
    pub trait Padded {
        const COUNT: usize;

        fn padded(self, rest: usize) -> [usize; 3];
    }
}

impl Dimensions for usize {}
impl Dimensions for [usize; 1] {}
impl Dimensions for [usize; 2] {}
impl Dimensions for [usize; 3] {}

impl sealed::Padded for usize {
    const COUNT: usize = 1;

    fn padded(self, rest: usize) -> [usize; 3] {
        [self, rest, rest]
    }
}

impl<const N: usize> sealed::Padded for [usize; N] {
    const COUNT: usize = N;

    fn padded(self, rest: usize) -> [usize; 3] {
        std::array::from_fn(|axis| self.get(axis).copied().unwrap_or(rest))
    }
}

impl<D: Dimensions> From<D> for Grid {
    fn from(size: D) -> Self {
        Grid::new(size)
    }
}

impl From<()> for Grid {
    fn from((): ()) -> Self {
        Grid { dimensions: 1, size: None, group: None, offset: [0; 3], whole: None }
    }
}

impl Grid {
    /// Exactly this many work-items, in groups that tc chooses. If there are none, nothing runs.
    pub fn new<D: Dimensions>(size: D) -> Self {
        Grid { dimensions: D::COUNT, size: Some(size.padded(1)), ..Grid::from(()) }
    }

    /// Like [`new`](Self::new), for a number of dimensions that is known only at run time. `None`
    /// unless there are one to three.
    pub fn from_slice(size: &[usize]) -> Option<Self> {
        match *size {
            [x] => Some(Self::new(x)),
            [x, y] => Some(Self::new([x, y])),
            [x, y, z] => Some(Self::new([x, y, z])),
            _ => None,
        }
    }

    /// Sets the size of a work-group. It must divide the grid's, if the kernel can tell: if it has
    /// a barrier, local memory or a warp operation, or asks about its group.
    pub fn group(self, size: impl Dimensions) -> Self {
        Grid { group: Some(size.padded(1)), ..self }
    }

    /// Sets the global id of the first work-item.
    pub fn offset(self, first: impl Dimensions) -> Self {
        Grid { offset: first.padded(0), ..self }
    }

    pub(crate) fn has_group(&self) -> bool {
        self.group.is_some()
    }

    /// If the group does not divide the range: grids that make it up, and that their own groups
    /// divide. Along each axis those are the whole groups, and a smaller one for what is left.
    pub(crate) fn parts(self) -> Result<Option<Vec<Grid>>> {
        let Some(Range { size, group: Some(group), offset }) = self.checked()? else {
            return Ok(None);
        };
        let rest = [0, 1, 2].map(|axis| size[axis] % group[axis]);
        if rest == [0; 3] {
            return Ok(None);
        }
        let part = |corner: usize| {
            // Along each axis, `pick` takes one number for the whole groups and one for the rest.
            let pick = |whole: [u32; 3], last: [u32; 3]| {
                [0, 1, 2].map(|axis| if corner >> axis & 1 == 0 { whole[axis] } else { last[axis] })
            };
            let covered = [0, 1, 2].map(|axis| size[axis] - rest[axis]);
            let (own, start) = (pick(covered, rest), pick([0; 3], covered));
            let first_group = [0, 1, 2].map(|axis| start[axis] / group[axis]);
            (!own.contains(&0)).then(|| Grid {
                dimensions: self.dimensions,
                size: Some(own.map(|items| items as usize)),
                group: Some(pick(group, rest).map(|items| items as usize)),
                offset: [0, 1, 2].map(|axis| (offset[axis] + start[axis]) as usize),
                whole: Some(Whole { size, first_group }),
            })
        };
        Ok(Some((0..8).filter_map(part).collect()))
    }

    /// `None` if there is no range.
    pub(crate) fn checked(&self) -> Result<Option<Range>> {
        let Some(size) = self.size else { return Ok(None) };
        for (axis, name) in AXES.into_iter().enumerate() {
            let (size, offset) = (size[axis], self.offset[axis]);
            let group = self.group.map_or(1, |group| group[axis]);
            if size.saturating_add(offset) > MAX_ID as usize {
                let message = format!(
                    "{size} work-items from id {offset} go past the largest int, along {name}"
                );
                let hint = "spread the range over two dimensions, or over several launches";
                return Err(Diagnostic::new(Code::BadLaunchShape, message).with_hint(hint));
            } else if !(1..=MAX_ID as usize).contains(&group) {
                let message = format!("a group cannot have {group} work-items along {name}");
                return Err(Diagnostic::new(Code::BadLaunchShape, message)
                    .with_hint("leave the group to tc"));
            }
        }
        let narrow = |numbers: [usize; 3]| numbers.map(|number| number as u32);
        let (group, offset) = (self.group.map(narrow), narrow(self.offset));
        Ok(Some(Range { size: narrow(size), group, offset }))
    }
}

/// The groups that a device without a limit gives `grid`, unless that has no range.
pub fn launch_of(grid: Grid, execution: Execution) -> Result<Option<Launch>> {
    let Some(range) = grid.checked()? else { return Ok(None) };
    let range = range.as_declared(execution)?;
    range.check_group(None)?;
    range.exact(execution.max_group_items.map(|items| items as usize)).map(Some)
}

/// A grid whose ids all fit an `int`.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub size: [u32; 3],
    pub group: Option<[u32; 3]>,
    pub offset: [u32; 3],
}

impl Range {
    /// Takes the group that the kernel requires, and refuses one that it rules out.
    pub fn as_declared(self, execution: Execution) -> Result<Range> {
        let group = self.group.or(execution.group_size);
        match group.and_then(|group| Some((group, execution.objection(group)?))) {
            Some((group, objection)) => {
                let message = format!("{objection}, but the launch has {group:?}");
                Err(Diagnostic::new(Code::CheckFailed, message)
                    .with_hint("leave the size of a group to tc"))
            }
            None => Ok(Range { group, ..self }),
        }
    }

    /// Refuses a group of more than `most` items, even for a kernel that could not tell.
    pub fn check_group(self, most: Option<usize>) -> Result<()> {
        let (group, most) = (self.group.unwrap_or([1; 3]), most.unwrap_or(MAX_ID as usize));
        if group.iter().map(|&size| u128::from(size)).product::<u128>() <= most as u128 {
            return Ok(());
        }
        let message =
            format!("work-groups of {group:?} are too large: the device allows {most} items");
        Err(Diagnostic::new(Code::BeyondDeviceLimit, message)
            .with_hint("choose smaller work-groups, or leave their size to tc"))
    }

    /// Whole groups that make up exactly the range. One that tc chooses has at most `most` items.
    pub fn exact(self, most: Option<usize>) -> Result<Launch> {
        let local = self.group.unwrap_or_else(|| fill_group(self.size, most, best_divisor));
        if let Some(axis) = (0..3).find(|&axis| !self.size[axis].is_multiple_of(local[axis])) {
            let message = format!(
                "groups of {} do not divide {} work-items, along {}",
                local[axis], self.size[axis], AXES[axis]
            );
            let hint = "round the range up to whole groups and guard the kernel, or give no group";
            return Err(Diagnostic::new(Code::BadLaunchShape, message).with_hint(hint));
        }
        Ok(Launch { global: self.size, local, offset: self.offset })
    }

    /// Whole groups of a good size, which may reach past the range.
    pub fn covering(self, most: Option<usize>) -> Result<Launch> {
        let local = self.group.unwrap_or_else(|| {
            fill_group(self.size, most, |size, limit| size.next_power_of_two().min(limit))
        });
        let global = [0, 1, 2].map(|axis| self.size[axis].next_multiple_of(local[axis]));
        match (0..3).all(|axis| global[axis] <= MAX_ID - self.offset[axis]) {
            true => Ok(Launch { global, local, offset: self.offset }),
            false => Range { group: None, ..self }.exact(most),
        }
    }

    /// For a device on which groups mean nothing to a kernel that does not ask about them.
    pub fn ungrouped(self) -> Launch {
        Launch { global: self.size, local: [1; 3], offset: self.offset }
    }
}

fn best_divisor(size: u32, limit: u32) -> u32 {
    let limit = limit.min(size);
    let warps = (1..=limit / WARP_ITEMS).rev().map(|count| count * WARP_ITEMS);
    warps.chain((1..=limit).rev()).find(|&divisor| size.is_multiple_of(divisor)).unwrap_or(1)
}

/// `pick` takes a dimension's size, and the most items that the group has room for along it.
fn fill_group([x, y, z]: [u32; 3], most: Option<usize>, pick: fn(u32, u32) -> u32) -> [u32; 3] {
    let room = most.map_or(GROUP_ITEMS, |most| most.clamp(1, GROUP_ITEMS as usize) as u32);
    // A very long y or z keeps the room that it needs for few enough groups.
    let [rows, layers] = [y, z].map(|size| size.div_ceil(MAX_OUTER_GROUPS).next_power_of_two());
    let widest = (room / rows.saturating_mul(layers)).max(1);
    let width = pick(x, if y > 1 { TILE_WIDTH.min(widest) } else { widest });
    let height = pick(y, (room / width / layers).max(1));
    // NVIDIA's limit along z.
    [width, height, pick(z, (room / (width * height)).min(64))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_outer_axis_gets_few_enough_groups() {
        for size in [[1024, 2_000_000, 1], [64, 1, 4_000_000], [8, 300_000, 300_000]] {
            let Launch { global, local, .. } =
                Range { size, group: None, offset: [0; 3] }.covering(None).unwrap();
            assert!(local.iter().product::<u32>() <= 256, "{local:?}");
            assert!((1..3).all(|axis| global[axis] / local[axis] <= 65_535), "{local:?}");
        }
    }
}
