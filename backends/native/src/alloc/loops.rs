//! Choosing what the registers hold at a loop's header.
//!
//! In an innermost loop the parameters come first. What the loop's own values leave at their peak
//! goes to the invariants and constants that it reads most, and then to values that only pass
//! through. An outer loop just stores everything, so that its inner loops can evict for free.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Allocator, Entry};
use crate::layout::LoopRange;
use crate::listing::{Action, Run, Vreg};
use crate::registers::RegSet;

/// Registers left for temporaries when a loop's parameters alone would fill a bank.
const TEMPORARIES: u32 = 2;

/// What the hot blocks of a loop need.
#[derive(Default)]
struct Demand {
    /// By bank, the most values defined in the loop that are live at once.
    peak: [u32; 3],
    /// The values read but not defined in the loop, the most often read first.
    invariants: SmallVec<[Vreg; 32]>,
    clobbers: RegSet,
}

impl Allocator<'_> {
    /// Replaces the header's entry state, which is the current one, with that of the loop.
    pub(super) fn enter_loop(&mut self, range: &LoopRange) {
        let mut entry =
            if range.is_innermost { self.inner_entry(range) } else { self.outer_entry(range) };
        self.conform(&entry, |_| true);
        self.sequencer.flush(entry.occupied, &mut self.slots, &mut self.moves);
        let params = self.listing.params_of(range.first);
        params.iter().for_each(|param| self.states[param.index()].home = None);
        for &(reg, vreg) in &self.seats[entry.seats.range()] {
            if self.is_carried(vreg) {
                self.states[vreg.index()].home = Some(reg);
                entry.params.insert(reg);
                entry.dirty.insert(reg);
            }
        }
        self.entries[range.first as usize] = Some(entry);
    }

    /// Whether a value that is live at the current header is one of its parameters.
    fn is_carried(&self, vreg: Vreg) -> bool {
        self.liveness.of(vreg).first == self.position
    }

    fn outer_entry(&mut self, range: &LoopRange) -> Entry {
        let end = self.listing.block(range.last).steps.end;
        let mut entry = self.new_entry();
        for reg in self.file.occupied.iter() {
            let vreg = self.file.holder(reg);
            if self.is_carried(vreg) || self.states[vreg.index()].next_use <= end {
                self.add_seat(&mut entry, reg, vreg, self.is_carried(vreg));
            }
        }
        entry
    }

    fn inner_entry(&mut self, range: &LoopRange) -> Entry {
        let demand = self.measure(range);
        let bank_of = |vreg| self.listing.class(vreg).bank as usize;
        let sizes = self.registers.banks.map(RegSet::len);
        let mut wanted = demand.peak;
        demand.invariants.iter().for_each(|&vreg| wanted[bank_of(vreg)] += 1);
        let is_tight = [0, 1, 2].map(|bank| wanted[bank] > sizes[bank]);

        let mut chosen = SmallVec::<[Vreg; 32]>::new();
        let mut admit = |vreg: Vreg, room: &mut [u32; 3]| {
            if let Some(left) = room[bank_of(vreg)].checked_sub(1) {
                room[bank_of(vreg)] = left;
                chosen.push(vreg);
            }
        };
        let mut room = sizes.map(|size| size.saturating_sub(TEMPORARIES));
        let params = self.listing.params_of(range.first).iter();
        params
            .filter(|&&param| self.liveness.of(param).is_used())
            .for_each(|&p| admit(p, &mut room));
        // Where some invariants stay in memory, one register is needed to load them into.
        room = [0, 1, 2].map(|b| sizes[b].saturating_sub(demand.peak[b] + u32::from(is_tight[b])));
        demand.invariants.iter().for_each(|&vreg| admit(vreg, &mut room));
        for vreg in (self.file.occupied - demand.clobbers).iter().map(|reg| self.file.holder(reg)) {
            if !self.is_carried(vreg) && self.states[vreg.index()].tally == 0 {
                admit(vreg, &mut room);
            }
        }
        demand.invariants.iter().for_each(|vreg| self.states[vreg.index()].tally = 0);
        self.seat(&chosen, range, demand.clobbers, is_tight)
    }

    /// Gives registers to the `chosen` values, moving as few as possible.
    fn seat(
        &mut self,
        chosen: &[Vreg],
        range: &LoopRange,
        clobbers: RegSet,
        is_tight: [bool; 3],
    ) -> Entry {
        let mut entry = self.new_entry();
        for keeps_seat in [true, false] {
            for &vreg in chosen {
                let (bank, now) = (self.listing.class(vreg).bank, self.states[vreg.index()].reg);
                let seat = now.filter(|&reg| !clobbers.contains(reg));
                if seat.is_some() != keeps_seat {
                    continue;
                }
                let free = self.registers.of(bank) - entry.occupied;
                let free =
                    if self.is_carried(vreg) { free.avoiding(clobbers) } else { free - clobbers };
                let Some(reg) = seat.or_else(|| self.choose(free, None)) else { continue };
                // Storing an invariant now makes it free to evict inside the loop.
                let dirty = now.is_some_and(|reg| self.file.dirty.contains(reg))
                    && (self.is_carried(vreg) || !is_tight[bank as usize]);
                self.add_seat(&mut entry, reg, vreg, dirty);
                if self.listing.has_recipe(vreg) {
                    self.states[vreg.index()].held_until = range.last + 1;
                }
            }
        }
        entry
    }

    /// Walks the loop backwards as if it were straight code. Leaves each invariant's count of
    /// uses in its tally.
    fn measure(&mut self, range: &LoopRange) -> Demand {
        let listing = self.listing;
        let (mut demand, mut live) = (Demand::default(), [0; 3]);
        for position in (range.first..=range.last).rev() {
            let (block, is_hot) = (listing.block(position), !self.layout.is_cold(position));
            for edge in block.exit.edges() {
                let stays =
                    is_hot && range.contains(edge.target) && !self.layout.is_cold(edge.target);
                self.count_uses(edge.args, stays, range, &mut demand, &mut live);
            }
            for step in listing.steps_of(position).iter().rev() {
                if let Some(result) = step.result {
                    self.count_definition(result, is_hot, &mut demand, &mut live);
                }
                self.count_uses(step.uses, is_hot, range, &mut demand, &mut live);
                if let (Action::Pin { clobbers }, true) = (step.action, is_hot) {
                    demand.clobbers |= clobbers;
                }
            }
            for &param in listing.params_of(position) {
                self.count_definition(param, is_hot, &mut demand, &mut live);
            }
        }
        demand.invariants.sort_by_key(|&vreg| {
            (std::cmp::Reverse(self.states[vreg.index()].tally), listing.has_recipe(vreg))
        });
        demand
    }

    fn count_uses(
        &mut self,
        uses: Run,
        is_hot: bool,
        range: &LoopRange,
        demand: &mut Demand,
        live: &mut [u32; 3],
    ) {
        for vreg in self.listing.uses_in(uses).iter().filter(|_| is_hot).map(|operand| operand.vreg)
        {
            let tally = &mut self.states[vreg.index()].tally;
            *tally += 1;
            if *tally > 1 {
                continue;
            }
            if self.liveness.of(vreg).first < range.first {
                demand.invariants.push(vreg);
            } else {
                let bank = self.listing.class(vreg).bank as usize;
                live[bank] += 1;
                demand.peak[bank] = demand.peak[bank].max(live[bank]);
            }
        }
    }

    fn count_definition(
        &mut self,
        vreg: Vreg,
        is_hot: bool,
        demand: &mut Demand,
        live: &mut [u32; 3],
    ) {
        let bank = self.listing.class(vreg).bank as usize;
        if std::mem::take(&mut self.states[vreg.index()].tally) > 0 {
            live[bank] -= 1;
        } else if is_hot && self.liveness.of(vreg).is_used() {
            // Only an exit reads it, and that may be anywhere.
            demand.peak[bank] += 1;
        }
    }
}
