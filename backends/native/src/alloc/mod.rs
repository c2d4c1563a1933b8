//! Register allocation, done in the same forward pass that writes the bytes.
//!
//! The one invariant: a live value that is in no register, or is in one but not dirty, is in its
//! stack slot or has a recipe. For each step the target asks for its operands and then for its
//! result; whatever has to move first is queued as [`Move`]s for the target to encode. When
//! registers run out, the value whose next use is farthest goes.

mod edges;
mod loops;
mod moves;
mod slots;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::layout::{Layout, Position};
use crate::listing::{Listing, Run, Step, Use, Vreg};
use crate::liveness::{Hint, Life, Liveness};
use crate::pseudo::Constraints;
use crate::registers::{Class, Reg, RegSet, Registers};
use moves::Sequencer;
pub use moves::{Move, Place};
use slots::Slots;

/// What the registers hold now.
struct RegisterFile {
    holders: [Vreg; 64],
    occupied: RegSet,
    /// Those whose value is not also in its slot.
    dirty: RegSet,
}

impl RegisterFile {
    fn holder(&self, reg: Reg) -> Vreg {
        self.holders[usize::from(reg.0 % 64)]
    }

    fn put(&mut self, reg: Reg, vreg: Vreg, dirty: bool) {
        self.holders[usize::from(reg.0 % 64)] = vreg;
        self.occupied.insert(reg);
        if dirty {
            self.dirty.insert(reg);
        }
    }

    fn clear(&mut self, reg: Reg) {
        self.occupied.remove(reg);
        self.dirty.remove(reg);
    }
}

/// What the registers hold at a block's entry.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// In [`Allocator::seats`].
    seats: Run,
    occupied: RegSet,
    dirty: RegSet,
    /// Those that hold the block's parameters.
    params: RegSet,
}

#[derive(Clone, Copy, Default)]
struct State {
    reg: Option<Reg>,
    /// For a block parameter, its register at the block's entry, once that is decided.
    home: Option<Reg>,
    slot: Option<u32>,
    next_use: u32,
    previous_use: u32,
    /// A value with a recipe is kept in the blocks before this one: it was hoisted from a loop.
    held_until: Position,
    /// Scratch for measuring a loop; zero at other times.
    tally: u32,
}

impl State {
    /// Notes that a use is now behind. In hot code, it comes with its step's number.
    fn pass(&mut self, operand: &Use, at: Option<u32>) {
        self.next_use = operand.next;
        if let Some(at) = at {
            self.previous_use = at;
        }
    }
}

/// An allocator's vectors. They are kept from one function to the next for their memory.
#[derive(Default)]
pub struct Tables {
    states: Vec<State>,
    entries: Vec<Option<Entry>>,
    seats: Vec<(Reg, Vreg)>,
}

pub struct Allocator<'a> {
    listing: &'a Listing,
    layout: &'a Layout,
    liveness: &'a Liveness,
    registers: Registers,
    states: &'a mut [State],
    file: RegisterFile,
    /// By position, fixed by the first edge that leads there.
    entries: &'a mut [Option<Entry>],
    /// The occupied registers of all entries, with their values.
    seats: &'a mut Vec<(Reg, Vreg)>,
    slots: Slots,
    sequencer: Sequencer,
    /// To be encoded, in this order, before anything else.
    pub moves: Vec<Move>,
    touched: RegSet,
    position: Position,
    is_hot: bool,
    /// The current step: its number, its uses and result, and the copies of operands that it has.
    now: u32,
    uses: &'a [Use],
    result: Option<Vreg>,
    copies: RegSet,
    /// The registers of the current loop's parameters, which other values stay out of.
    reserved: RegSet,
}

impl<'a> Allocator<'a> {
    pub fn new(
        listing: &'a Listing,
        layout: &'a Layout,
        liveness: &'a Liveness,
        registers: Registers,
        Tables { states, entries, seats }: &'a mut Tables,
    ) -> Self {
        states.clear();
        let state = |life: &Life| State { next_use: life.first_use, ..State::default() };
        states.extend(liveness.lives().iter().map(state));
        entries.clear();
        entries.resize(listing.blocks.len(), None);
        entries[0] = Some(Entry::default());
        seats.clear();
        let none = RegSet::EMPTY;
        Allocator {
            listing,
            layout,
            liveness,
            registers,
            states,
            file: RegisterFile { holders: [Vreg::new(0); 64], occupied: none, dirty: none },
            entries,
            seats,
            slots: Slots::after(listing.local_bytes),
            sequencer: Sequencer::new(listing.widest, registers),
            moves: Vec::with_capacity(16),
            touched: none,
            position: 0,
            is_hot: true,
            now: 0,
            uses: &[],
            result: None,
            copies: none,
            reserved: none,
        }
    }

    /// The size of the `alloc`s and the slots together.
    pub fn local_bytes(&self) -> u32 {
        self.slots.end()
    }

    /// The preserved registers that the function has to save.
    pub fn saved(&self) -> RegSet {
        (self.touched | self.sequencer.written()) & self.registers.preserved
    }

    /// Starts `step`, which has this number, and returns its uses.
    #[inline]
    pub fn begin(&mut self, number: u32, step: &Step) -> &'a [Use] {
        let uses = self.listing.uses_in(step.uses);
        (self.now, self.uses, self.result) = (number, uses, step.result);
        uses
    }

    /// The registers that the current step reads.
    fn locked(&self) -> RegSet {
        let mut locked = self.copies;
        self.uses.iter().filter_map(|it| self.resident(it)).for_each(|reg| locked.insert(reg));
        locked
    }

    pub fn resident(&self, operand: &Use) -> Option<Reg> {
        self.states[operand.vreg.index()].reg
    }

    /// How much is gained if the result overwrites this operand; more is better.
    pub fn merit_as_result(&self, operand: &Use) -> u8 {
        match self.resident(operand) {
            Some(_) if !self.dies(operand) => 0,
            None => 1,
            reg if reg != self.result.and_then(|result| self.hint(result)) => 2,
            Some(_) => 3,
        }
    }

    /// A register that holds the operand.
    #[inline]
    pub fn register(&mut self, operand: &Use) -> Reg {
        self.resident(operand).unwrap_or_else(|| self.load(operand))
    }

    #[inline(never)]
    fn load(&mut self, operand: &Use) -> Reg {
        let reg = self.copy(operand, None);
        self.bind(operand.vreg, reg, false);
        reg
    }

    /// Where the operand is, for an instruction that can read memory. It is loaded only if this
    /// block reads it again and that evicts nothing.
    pub fn anywhere(&mut self, operand: &Use) -> Place {
        let bank = self.listing.class(operand.vreg).bank;
        if self.resident(operand).is_none()
            && operand.next < self.listing.block(self.position).steps.end
            && (self.registers.of(bank) - self.file.occupied - self.copies).len() > 1
        {
            self.register(operand);
        }
        self.place(operand.vreg)
    }

    /// A register that holds the operand and may be overwritten with the result.
    pub fn overwrite(&mut self, operand: &Use) -> Reg {
        match self.resident(operand) {
            Some(reg) if self.dies(operand) => reg,
            _ => self.copy(operand, self.result),
        }
    }

    /// A register that holds the operand for this step alone; if possible, the one that suits
    /// the value `becomes`.
    pub fn copy(&mut self, operand: &Use, becomes: Option<Vreg>) -> Reg {
        let class = self.listing.class(operand.vreg);
        let reg = self.vacate(class, becomes.and_then(|vreg| self.hint(vreg)));
        let from = self.place(operand.vreg);
        self.moves.push(Move { class, to: Place::Reg(reg), from });
        self.copies.insert(reg);
        self.touched.insert(reg);
        reg
    }

    /// A register for the result that no operand is in.
    pub fn early_result(&mut self) -> Reg {
        let result = self.result.expect("the step has a result");
        self.vacate(self.listing.class(result), self.hint(result))
    }

    /// Ends the step, and returns its result's register: `chosen`, or else any, which may be one
    /// that an operand is read from.
    #[inline(always)]
    pub fn finish(&mut self, chosen: Option<Reg>) -> Option<Reg> {
        let mut frees_slot = false;
        for operand in self.uses {
            let state = &mut self.states[operand.vreg.index()];
            state.pass(operand, self.is_hot.then_some(self.now));
            if operand.is_last {
                frees_slot |= state.slot.is_some();
                if let Some(reg) = state.reg.take_if(|_| state.held_until <= self.position) {
                    self.file.clear(reg);
                }
            }
        }
        // The result may take the register of any operand.
        let uses = std::mem::take(&mut self.uses);
        self.copies = RegSet::EMPTY;
        let mut reg = None;
        if let Some(result) = self.result {
            reg = Some(self.define(result, chosen));
        }
        // Only now, as a spill for the result must not land on an operand that is yet to be read.
        if frees_slot {
            self.release_slots(uses);
        }
        reg
    }

    /// Puts the step's result in `chosen`, or in a register that it finds.
    #[inline(always)]
    fn define(&mut self, result: Vreg, chosen: Option<Reg>) -> Reg {
        let reg = match chosen {
            Some(reg) => reg,
            None => self.vacate(self.listing.class(result), self.hint(result)),
        };
        self.touched.insert(reg);
        if self.liveness.of(result).is_used() {
            self.bind(result, reg, true);
        }
        reg
    }

    /// Does a whole step whose operands all go in registers. Returns the result's, and theirs.
    pub fn assign(
        &mut self,
        constraints: Constraints,
        uses: &[Use],
    ) -> (Option<Reg>, SmallVec<[Reg; 4]>) {
        let is_in_place = matches!(constraints, Constraints::InPlace);
        let read = uses[usize::from(is_in_place)..].iter();
        let mut operands: SmallVec<_> = read.map(|operand| self.register(operand)).collect();
        let chosen = match constraints {
            Constraints::InPlace => Some(self.overwrite(&uses[0])),
            Constraints::Apart => Some(self.early_result()),
            Constraints::Free | Constraints::Fixed(..) => None,
        };
        if let Some(first) = chosen.filter(|_| is_in_place) {
            operands.insert(0, first);
        }
        (self.finish(chosen), operands)
    }

    /// Carries out [`Action::Pin`](crate::listing::Action::Pin).
    #[inline(never)]
    pub fn pin(&mut self, uses: &[Use], clobbers: RegSet) {
        let (mut pinned, mut dying) = (RegSet::EMPTY, RegSet::EMPTY);
        for operand in uses {
            let reg = operand.pin.expect("the uses of a pinning step are pinned");
            let from = self.place(operand.vreg);
            self.sequencer.add(self.listing.class(operand.vreg), Place::Reg(reg), from);
            pinned.insert(reg);
            if let (Place::Reg(reg), true) = (from, self.dies(operand)) {
                dying.insert(reg);
            }
        }
        let lost = clobbers | pinned;
        dying.iter().for_each(|reg| self.unbind(reg));
        for reg in (self.file.occupied & lost).iter() {
            let (vreg, dirty) = (self.file.holder(reg), self.file.dirty.contains(reg));
            let class = self.listing.class(vreg);
            self.unbind(reg);
            if let Some(safe) = (self.registers.of(class.bank) - lost - self.file.occupied).first()
                && !self.listing.has_recipe(vreg)
            {
                self.sequencer.add(class, Place::Reg(safe), Place::Reg(reg));
                self.bind(vreg, safe, dirty);
            } else if dirty {
                let slot = self.slot(vreg);
                self.sequencer.add(class, slot, Place::Reg(reg));
            }
        }
        self.sequencer.flush(self.file.occupied | pinned, &mut self.slots, &mut self.moves);
        self.finish(None);
    }

    fn dies(&self, operand: &Use) -> bool {
        operand.is_last && self.states[operand.vreg.index()].held_until <= self.position
    }

    /// The register in which `vreg` will be wanted, as a block parameter or by a pinning step.
    #[inline]
    fn hint(&self, vreg: Vreg) -> Option<Reg> {
        match self.liveness.of(vreg).hint? {
            Hint::Pinned(reg) => Some(reg),
            Hint::Param(param) => self.home_of(param),
        }
    }

    /// The register of a parameter, or else of one that it is passed on to.
    #[inline(never)]
    fn home_of(&self, param: Vreg) -> Option<Reg> {
        let passed_to = |&param: &Vreg| self.liveness.of(param).hint.and_then(Hint::param);
        let params = std::iter::successors(Some(param), passed_to);
        params.take(3).find_map(|param| self.states[param.index()].home)
    }

    fn bind(&mut self, vreg: Vreg, reg: Reg, dirty: bool) {
        debug_assert!(!self.file.occupied.contains(reg));
        self.file.put(reg, vreg, dirty);
        self.states[vreg.index()].reg = Some(reg);
    }

    fn unbind(&mut self, reg: Reg) {
        self.states[self.file.holder(reg).index()].reg = None;
        self.file.clear(reg);
    }

    #[inline]
    fn place(&mut self, vreg: Vreg) -> Place {
        match self.states[vreg.index()].reg {
            Some(reg) => Place::Reg(reg),
            None if self.listing.has_recipe(vreg) => Place::Recipe(vreg),
            None => self.slot(vreg),
        }
    }

    #[inline(never)]
    fn slot(&mut self, vreg: Vreg) -> Place {
        let slot = &mut self.states[vreg.index()].slot;
        Place::Slot(*slot.get_or_insert_with(|| self.slots.take(self.listing.class(vreg))))
    }

    #[inline]
    fn release_slot(&mut self, vreg: Vreg) {
        if let Some(slot) = self.states[vreg.index()].slot.take()
            && !self.listing.returns_twice
        {
            self.slots.give_back(self.listing.class(vreg), slot);
        }
    }

    fn release_slots(&mut self, uses: &[Use]) {
        for operand in uses.iter().filter(|operand| operand.is_last) {
            if self.liveness.of(operand.vreg).is_local() {
                self.release_slot(operand.vreg);
            }
        }
    }

    /// The best of the `free` registers.
    fn choose(&self, free: RegSet, hint: Option<Reg>) -> Option<Reg> {
        let costly = self.registers.preserved - self.touched;
        hint.filter(|&reg| free.contains(reg))
            .or_else(|| free.avoiding(self.reserved).avoiding(costly).first())
    }

    /// An empty register, made so if need be.
    #[inline]
    fn vacate(&mut self, class: Class, hint: Option<Reg>) -> Reg {
        let free = self.registers.of(class.bank) - self.copies - self.file.occupied;
        self.choose(free, hint).unwrap_or_else(|| self.evict(class))
    }

    #[inline(never)]
    fn evict(&mut self, class: Class) -> Reg {
        let reg = self.victim(self.registers.of(class.bank) - self.locked());
        if self.file.dirty.contains(reg) {
            let vreg = self.file.holder(reg);
            let (class, to) = (self.listing.class(vreg), self.slot(vreg));
            self.moves.push(Move { class, to, from: Place::Reg(reg) });
        }
        self.unbind(reg);
        reg
    }

    fn victim(&self, candidates: RegSet) -> Reg {
        let around = self.layout.loop_at(self.position).map(|range| {
            let steps = |position| self.listing.block(position).steps;
            (range.first, steps(range.first).start, steps(range.last).end)
        });
        let distance = |reg: Reg| {
            let vreg = self.file.holder(reg);
            let State { next_use, previous_use, .. } = self.states[vreg.index()];
            let next = match around {
                Some((header, start, end)) if next_use > end => {
                    let wraps = previous_use >= start && self.liveness.of(vreg).first < header;
                    let beyond = u64::from(next_use) + (1 << 33);
                    if wraps { u64::from(end + (previous_use - start)) } else { beyond }
                }
                _ => next_use.into(),
            };
            // Evicting a clean value costs a load, but no store.
            next.saturating_sub(self.now.into()) << u8::from(!self.file.dirty.contains(reg))
        };
        let farthest = candidates.iter().max_by_key(|&reg| distance(reg));
        farthest.expect("no step needs every register of a bank")
    }
}
