//! Carrying registers from block to block.
//!
//! The first edge into a block decides what the registers hold there: whatever they hold now that
//! is still live. Every later edge conforms by one parallel move.

use cranelift_entity::EntityRef;

use super::{Allocator, Entry, Move, Place};
use crate::layout::Position;
use crate::listing::{Edge, Run, Vreg};
use crate::registers::{Reg, RegSet};

impl Allocator<'_> {
    /// Starts a block. The moves queued for a loop's header belong before the loop.
    pub fn enter(&mut self, position: Position) {
        (self.position, self.is_hot) = (position, !self.layout.is_cold(position));
        self.now = self.listing.block(position).steps.start;
        self.restore();
        if let Some(range) = self.layout.loop_headed_by(position) {
            self.enter_loop(range);
            self.restore();
        }
        let header = self.layout.loop_at(position).map(|range| self.entry(range.first));
        self.reserved = header.map_or(RegSet::EMPTY, |entry| entry.params);
    }

    /// Replaces `moves` with those to make on `edge`. The registers are left as they are for
    /// the block's other edge.
    pub fn follow(&mut self, edge: &Edge, moves: &mut Vec<Move>) {
        let target = edge.target;
        let known = self.entries[target as usize];
        let entry = known.unwrap_or_else(|| self.first_entry(edge));
        self.entries[target as usize] = Some(entry);
        moves.clear();
        if known.is_none() && edge.args.is_empty() {
            return;
        }
        let args = self.listing.uses_in(edge.args);
        for (&param, arg) in self.listing.params_of(target).iter().zip(args) {
            if self.liveness.of(param).is_used() {
                let home = self.states[param.index()].home;
                let to = home.map_or_else(|| self.slot(param), Place::Reg);
                let from = self.place(arg.vreg);
                self.sequencer.add(self.listing.class(param), to, from);
            }
        }
        // The first edge leaves all but the parameters where they are.
        if known.is_some() {
            let liveness = self.liveness;
            self.conform(&entry, |vreg| liveness.is_live_in(vreg, target));
        }
        self.sequencer.flush(entry.occupied, &mut self.slots, moves);
    }

    /// Ends a block, after its edges.
    pub fn leave(&mut self) {
        let block = self.listing.block(self.position);
        self.now = block.steps.end;
        for edge in block.exit.edges().iter().rev().filter(|edge| !edge.args.is_empty()) {
            let args = self.listing.uses_in(edge.args);
            for arg in args {
                self.states[arg.vreg.index()].pass(arg, self.is_hot.then_some(self.now));
            }
            self.release_slots(args);
        }
        for &vreg in self.liveness.ending_at(self.position) {
            self.release_slot(vreg);
        }
    }

    /// Adds the moves that give `entry` all but its parameters.
    pub(super) fn conform(&mut self, entry: &Entry, is_live: impl Fn(Vreg) -> bool) {
        let mut unsaved = self.file.dirty;
        for number in entry.seats.range() {
            let (reg, vreg) = self.seats[number];
            if entry.params.contains(reg) {
                continue;
            }
            let from = self.place(vreg);
            self.sequencer.add(self.listing.class(vreg), Place::Reg(reg), from);
            if let Place::Reg(source) = from
                && entry.dirty.contains(reg)
            {
                unsaved.remove(source);
            }
        }
        for reg in unsaved.iter() {
            let vreg = self.file.holder(reg);
            if is_live(vreg) {
                let slot = self.slot(vreg);
                self.sequencer.add(self.listing.class(vreg), slot, Place::Reg(reg));
            }
        }
    }

    /// An entry with empty registers. Only the latest can be added to.
    pub(super) fn new_entry(&self) -> Entry {
        Entry { seats: Run::new(self.seats.len(), self.seats.len()), ..Entry::default() }
    }

    pub(super) fn add_seat(&mut self, entry: &mut Entry, reg: Reg, vreg: Vreg, is_dirty: bool) {
        debug_assert_eq!(entry.seats.end as usize, self.seats.len());
        self.seats.push((reg, vreg));
        entry.seats.end += 1;
        entry.occupied.insert(reg);
        if is_dirty {
            entry.dirty.insert(reg);
        }
    }

    fn entry(&self, position: Position) -> &Entry {
        self.entries[position as usize].as_ref().expect("an edge leads to every placed block")
    }

    /// Makes the registers hold what they do at the current block's entry.
    fn restore(&mut self) {
        for reg in self.file.occupied.iter() {
            self.states[self.file.holder(reg).index()].reg = None;
        }
        let Entry { seats, occupied, dirty, .. } = *self.entry(self.position);
        for &(reg, vreg) in &self.seats[seats.range()] {
            self.file.holders[usize::from(reg.0 % 64)] = vreg;
            self.states[vreg.index()].reg = Some(reg);
        }
        (self.file.occupied, self.file.dirty) = (occupied, dirty);
    }

    fn first_entry(&mut self, edge: &Edge) -> Entry {
        let mut entry = self.new_entry();
        for reg in self.file.occupied.iter() {
            let vreg = self.file.holder(reg);
            if self.liveness.is_live_in(vreg, edge.target)
                || self.states[vreg.index()].held_until > edge.target
            {
                self.add_seat(&mut entry, reg, vreg, self.file.dirty.contains(reg));
            }
        }
        // First the parameters that can take over their argument's register, then the rest.
        if edge.args.is_empty() {
            return entry;
        }
        let params = self.listing.params_of(edge.target);
        for inherit in [true, false] {
            for (&param, arg) in params.iter().zip(self.listing.uses_in(edge.args)) {
                if !self.liveness.of(param).is_used() || self.states[param.index()].home.is_some() {
                    continue;
                }
                let home = if inherit {
                    self.resident(arg).filter(|&reg| !entry.occupied.contains(reg))
                } else {
                    let bank = self.registers.of(self.listing.class(param).bank);
                    self.choose(bank - entry.occupied, self.hint(param))
                };
                self.states[param.index()].home = home;
                if let Some(reg) = home {
                    self.add_seat(&mut entry, reg, param, true);
                    entry.params.insert(reg);
                }
            }
        }
        entry
    }
}
