//! Finds data races.
//!
//! Groups run one after another. Barriers cut a group into phases, in each of which its items run
//! one after another. So two accesses are unordered if they come from different groups, or from
//! different items in one phase, and it is enough to keep one read and one write of each element
//! for each line: the latest, unless that would replace one that it is not ordered with. A warp
//! barrier starts a phase too, but orders only what its members have seen.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Phases are numbered from 1 through the whole launch.
#[derive(Default)]
pub struct Clock {
    pub phase: u32,
    /// The first phase of the running group.
    pub group_start: u32,
    /// The phase that the last barrier started.
    met: u32,
    /// For each item that has passed a warp barrier since: the phase before which it has seen all
    /// that another item did.
    seen: FxHashMap<u32, Rc<FxHashMap<u32, u32>>>,
}

impl Clock {
    /// Orders all that the group has done before all that it will do.
    pub fn meet(&mut self) {
        self.phase = self.phase.wrapping_add(1);
        self.met = self.phase;
        self.seen.clear();
    }

    /// The same for some of its items.
    pub fn meet_in_warp(&mut self, items: &[u32]) {
        self.phase += 1;
        let mut seen: FxHashMap<_, _> = items.iter().map(|&item| (item, self.phase)).collect();
        let mut views: Vec<_> = items.iter().filter_map(|item| self.seen.get(item)).collect();
        views.dedup_by(|a, b| Rc::ptr_eq(a, b));
        for (&item, &phase) in views.into_iter().flat_map(|view| view.iter()) {
            let latest = seen.entry(item).or_default();
            *latest = phase.max(*latest);
        }
        let seen = Rc::new(seen);
        self.seen.extend(items.iter().map(|&item| (item, seen.clone())));
    }

    fn has_seen(&self, item: u32, access: Access) -> bool {
        let through_warp = || self.seen.get(&item)?.get(&access.item);
        access.phase < self.met
            || access.item == item
            || through_warp().is_some_and(|&phase| access.phase < phase)
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub phase: u32,
    /// The work-item's position in the launch.
    pub item: u32,
    pub site: u32,
    pub writes: bool,
    pub is_atomic: bool,
    /// A write that is harmless after another write, since it stores the same bits.
    pub repeats: bool,
}

impl Access {
    #[inline]
    fn is_unordered_with(self, now: Access, clock: &Clock) -> bool {
        self.phase < clock.group_start || !clock.has_seen(now.item, self)
    }

    #[inline]
    fn conflicts_with(self, now: Access) -> bool {
        let is_harmless = self.is_atomic && now.is_atomic || self.writes && now.repeats;
        (self.writes || now.writes) && !is_harmless
    }

    #[inline]
    fn is_like(self, other: Access) -> bool {
        (self.site, self.writes, self.is_atomic) == (other.site, other.writes, other.is_atomic)
    }
}

const PAGE_BYTES: usize = 4096;

/// The accesses to one region. Only the pages that are used take memory.
#[derive(Default)]
pub struct Shadow {
    pages: Vec<Page>,
}

/// Its cells are as wide as the narrowest access so far.
#[derive(Default)]
struct Page {
    cells: Vec<SmallVec<[Access; 2]>>,
    log_width: u32,
}

impl Shadow {
    /// Records an aligned access to a region of `length` bytes, and passes on each that it races
    /// with.
    pub fn record(
        &mut self,
        length: usize,
        bytes: Range<usize>,
        access: Access,
        clock: &Clock,
        mut race: impl FnMut(Access),
    ) {
        if self.pages.is_empty() {
            self.pages.resize_with(length.div_ceil(PAGE_BYTES), Page::default);
        }
        let (page, size) = (&mut self.pages[bytes.start / PAGE_BYTES], bytes.len());
        if page.cells.is_empty() || size.ilog2() < page.log_width {
            page.narrow(length.min(PAGE_BYTES), size.ilog2());
        }
        let start = bytes.start % PAGE_BYTES;
        for cell in &mut page.cells[start >> page.log_width..(start + size) >> page.log_width] {
            for &earlier in cell.iter() {
                if earlier.conflicts_with(access) && earlier.is_unordered_with(access, clock) {
                    race(earlier);
                }
            }
            match cell.iter_mut().find(|kept| kept.is_like(access)) {
                Some(kept) if kept.is_unordered_with(access, clock) => {}
                Some(kept) => *kept = access,
                None => cell.push(access),
            }
        }
    }
}

impl Page {
    #[cold]
    fn narrow(&mut self, length: usize, log_width: u32) {
        let wider = |cell: usize| self.cells.get(cell << log_width >> self.log_width).cloned();
        self.cells = (0..length >> log_width).map(|cell| wider(cell).unwrap_or_default()).collect();
        self.log_width = log_width;
    }
}
