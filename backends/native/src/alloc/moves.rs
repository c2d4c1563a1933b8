//! Turns moves that happen all at once into a sequence.
//!
//! A move is made when nothing still reads its destination. What then remains is cycles, each
//! broken through one temporary. No register is set aside for this: a temporary is any register
//! that happens to be free, or else a slot.

use std::mem::take;

use super::slots::Slots;
use crate::listing::Vreg;
use crate::registers::{Class, Reg, RegSet, Registers};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Reg(Reg),
    /// An offset in the frame's locals.
    Slot(u32),
    /// Nowhere: the value is made from its recipe.
    Recipe(Vreg),
}

/// Once sequenced, at least one side of a move is a register.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub class: Class,
    pub to: Place,
    pub from: Place,
}

#[derive(Clone, Copy)]
struct Node {
    action: Move,
    /// The move that overwrites this one's source.
    overwriter: Option<usize>,
    readers: u32,
    is_done: bool,
}

#[derive(Clone, Copy, Default)]
struct Touched {
    registers: RegSet,
    has_slot: bool,
}

impl Touched {
    fn add(&mut self, place: Place) {
        match place {
            Place::Reg(reg) => self.registers.insert(reg),
            Place::Slot(_) => self.has_slot = true,
            Place::Recipe(_) => {}
        }
    }

    fn may_overlap(self, other: Touched) -> bool {
        self.registers & other.registers != RegSet::EMPTY || self.has_slot && other.has_slot
    }
}

pub struct Sequencer {
    registers: Registers,
    /// By bank, the most bytes that any value has in a register.
    widest: [u8; 3],
    pending: Vec<Move>,
    /// What the pending moves read and write.
    sources: Touched,
    targets: Touched,
    nodes: Vec<Node>,
    /// One slot to break a cycle, and one to save a borrowed register.
    spare_slots: [Option<u32>; 2],
    written: RegSet,
}

impl Sequencer {
    pub fn new(widest: [u8; 3], registers: Registers) -> Self {
        Sequencer {
            registers,
            widest,
            pending: Vec::with_capacity(16),
            sources: Touched::default(),
            targets: Touched::default(),
            nodes: Vec::new(),
            spare_slots: [None; 2],
            written: RegSet::EMPTY,
        }
    }

    /// Every register that a sequence has written.
    pub fn written(&self) -> RegSet {
        self.written
    }

    /// No two moves may have the same destination.
    #[inline]
    pub fn add(&mut self, class: Class, to: Place, from: Place) {
        if to != from {
            self.sources.add(from);
            self.targets.add(to);
            self.pending.push(Move { class, to, from });
        }
    }

    /// Appends the moves added so far to `out`. Registers outside `needed`, which must include
    /// the destinations, may be overwritten.
    #[inline]
    pub fn flush(&mut self, needed: RegSet, slots: &mut Slots, out: &mut Vec<Move>) {
        if !self.pending.is_empty() {
            self.sequence(needed, slots, out);
        }
    }

    fn sequence(&mut self, needed: RegSet, slots: &mut Slots, out: &mut Vec<Move>) {
        let (sources, targets) = (take(&mut self.sources), take(&mut self.targets));
        let busy = needed | sources.registers;
        if !sources.may_overlap(targets) {
            (0..self.pending.len()).for_each(|it| self.emit(self.pending[it], busy, slots, out));
            return self.pending.clear();
        }
        let node = |action| Node { action, overwriter: None, readers: 0, is_done: false };
        self.nodes.extend(self.pending.drain(..).map(node));
        self.nodes.sort_unstable_by_key(|node| node.action.to);
        for number in 0..self.nodes.len() {
            let from = self.nodes[number].action.from;
            if let Ok(overwriter) = self.nodes.binary_search_by_key(&from, |node| node.action.to) {
                self.nodes[number].overwriter = Some(overwriter);
                self.nodes[overwriter].readers += 1;
            }
        }
        for number in 0..self.nodes.len() {
            self.unwind(number, busy, slots, out);
        }
        for number in 0..self.nodes.len() {
            if !self.nodes[number].is_done {
                self.rotate(number, busy, slots, out);
            }
        }
        self.nodes.clear();
    }

    /// Makes a move if nothing reads its destination, and then those that waited only for it.
    fn unwind(&mut self, mut number: usize, busy: RegSet, slots: &mut Slots, out: &mut Vec<Move>) {
        while let Node { action, overwriter, readers: 0, is_done: false } = self.nodes[number] {
            self.nodes[number].is_done = true;
            self.emit(action, busy, slots, out);
            let Some(next) = overwriter else { return };
            self.nodes[next].readers -= 1;
            number = next;
        }
    }

    /// Makes all moves of one cycle.
    fn rotate(&mut self, number: usize, mut busy: RegSet, slots: &mut Slots, out: &mut Vec<Move>) {
        let Node { action, overwriter, .. } = self.nodes[number];
        let temporary = match (self.registers.of(action.class.bank) - busy).first() {
            Some(reg) => {
                busy.insert(reg);
                Place::Reg(reg)
            }
            None => self.spare_slot(0, slots),
        };
        self.emit(Move { to: temporary, ..action }, busy, slots, out);
        let next = overwriter.expect("a move that is left over is in a cycle");
        self.nodes[next].readers -= 1;
        self.nodes[number].action.from = temporary;
        self.nodes[number].overwriter = None;
        self.unwind(next, busy, slots, out);
    }

    #[inline]
    fn emit(&mut self, action: Move, busy: RegSet, slots: &mut Slots, out: &mut Vec<Move>) {
        match (action.to, action.from) {
            (Place::Reg(reg), _) => {
                self.written.insert(reg);
                out.push(action);
            }
            (_, Place::Reg(_)) => out.push(action),
            _ => self.emit_through_register(action, busy, slots, out),
        }
    }

    #[inline(never)]
    fn emit_through_register(
        &mut self,
        action: Move,
        busy: RegSet,
        slots: &mut Slots,
        out: &mut Vec<Move>,
    ) {
        let bank = action.class.bank;
        let reg = self.registers.of(bank).avoiding(busy).first().expect("a bank is not empty");
        let (via, class) = (Place::Reg(reg), Class { bank, bytes: self.widest[bank as usize] });
        let saved = busy.contains(reg).then(|| self.spare_slot(1, slots));
        self.written.insert(reg);
        out.extend(saved.map(|slot| Move { class, to: slot, from: via }));
        out.extend([Move { to: via, ..action }, Move { from: via, ..action }]);
        out.extend(saved.map(|slot| Move { class, to: via, from: slot }));
    }

    fn spare_slot(&mut self, number: usize, slots: &mut Slots) -> Place {
        let bytes = self.widest.into_iter().fold(0, u8::max);
        Place::Slot(*self.spare_slots[number].get_or_insert_with(|| slots.take_new(bytes)))
    }
}
