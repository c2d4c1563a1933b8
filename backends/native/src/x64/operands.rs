//! Gives a selected instruction its registers.
//!
//! The row says which operand may stay in memory and which one the result overwrites. Where it
//! leaves a choice, the operands are arranged so that a dying one is overwritten, and one that is
//! in no register is read where it lies.

use super::assembler::Assembler;
use super::encode::{Fields, Form, Memory, Operand, WriteMask, encode_fields, encode_legacy};
use super::inst::{Addressing, Masking, Operation};
use super::row::{Field, Flags, Kind};
use super::table::Opcode;
use super::{RBP, RSP};
use crate::alloc::{Allocator, Place};
use crate::emit::Assembler as _;
use crate::listing::{Base, Recipe, Use};
use crate::registers::Reg;

/// What an instruction reads. It is absent for the memory operand that selection chose.
type Source<'a> = Option<&'a Use>;

/// How much is gained if the result overwrites it.
fn merit_as_result(source: Source, allocator: &Allocator) -> Option<u8> {
    source.map(|operand| allocator.merit_as_result(operand))
}

/// How much is gained if it is the r/m operand.
fn merit_as_memory(source: Source, allocator: &Allocator) -> u8 {
    source.map_or(2, |operand| allocator.resident(operand).is_none().into())
}

impl Assembler<'_> {
    #[inline]
    pub fn operation(&mut self, operation: &Operation, uses: &[Use], allocator: &mut Allocator) {
        // Without these flags, a row has a legacy encoding alone, and no mask or tied operand.
        if operation.form.opcode.row().has(Flags::AVX | Flags::VVVV | Flags::COMMUTES) {
            self.arranged(operation, uses, allocator);
        } else {
            self.as_selected(operation, uses, allocator);
        }
    }

    /// An instruction that leaves no choice: a load, a store, an extension or a comparison.
    #[inline]
    fn as_selected(&mut self, operation: &Operation, uses: &[Use], allocator: &mut Allocator) {
        let (form, row) = (operation.form, operation.form.opcode.row());
        let mut fields = Fields::new(row);
        if let Some((_, addressing)) = operation.memory {
            let (stored, address) = uses.split_at(usize::from(operation.source_count) - 1);
            let mut address = address.iter();
            let next = || allocator.register(address.next().expect("the address has its uses"));
            fields.set(Field::Rm, self.memory(addressing, next));
            if let [value] = stored {
                fields.set(Field::Reg, Operand::Reg(allocator.register(value)));
            }
        } else {
            for (value, &(field, kind)) in
                uses.iter().zip(&row.operands[row.operands.len() - uses.len()..])
            {
                match field {
                    Field::Rm => fields.set(Field::Rm, self.rm(form, kind, value, allocator)),
                    _ => fields.set(Field::Reg, Operand::Reg(allocator.register(value))),
                }
            }
        }
        match (allocator.finish(None), row.operands) {
            (Some(reg), [(Field::Reg, _), ..]) => fields.set(Field::Reg, Operand::Reg(reg)),
            (Some(reg), _) => fields.set(Field::Rm, Operand::Reg(reg)),
            (None, _) => {}
        }
        self.flush(allocator);
        encode_legacy(self.buffer(), form, &fields);
    }

    #[inline(never)]
    fn arranged(&mut self, operation: &Operation, uses: &[Use], allocator: &mut Allocator) {
        let (mut form, row) = (operation.form, operation.form.opcode.row());
        let mut fields = Fields::new(row);
        let mut uses = uses.iter();
        let mut next = || uses.next().expect("the step has the uses that its operation names");
        let mut overwritten = (operation.masking == Some(Masking::Merge)).then(&mut next);
        let mut sources: [Source; 3] = [None; 3];
        let count = usize::from(operation.source_count);
        for (number, source) in sources[..count].iter_mut().enumerate() {
            if operation.memory.is_none_or(|(position, _)| usize::from(position) != number) {
                *source = Some(next());
            }
        }
        if let Some(masking) = operation.masking {
            let reg = register_or_copy(allocator, next(), row.has(Flags::VSIB));
            fields.mask = Some(WriteMask { reg, zeroes: masking == Masking::Zero });
        }
        if let Some((_, addressing)) = operation.memory {
            fields.set(Field::Rm, self.memory(addressing, || allocator.register(next())));
        }

        let level = form.level_in(self.level);
        let is_two_address = row.has(Flags::VVVV) && row.is_legacy_at(level);
        if row.has(Flags::FMA) {
            form.opcode = arrange_fma(form.opcode, &mut sources, allocator);
        } else if row.has(Flags::COMMUTES) {
            commute(&mut sources, is_two_address, allocator);
        }
        // The result comes first, and in the two-address form the first source as well.
        let first_source = row.operands.len() - count;
        let mut results = first_source;
        if (is_two_address || row.has(Flags::FMA)) && sources[0].is_some() {
            overwritten = sources[0].take();
            results += 1;
        }
        for (source, &(field, kind)) in sources.iter().zip(&row.operands[first_source..]) {
            let Some(value) = source else { continue };
            if field == Field::Rm {
                fields.set(field, self.rm(form, kind, value, allocator));
            } else {
                let is_gather_mask = row.has(Flags::VSIB) && field == Field::Vvvv;
                fields.set(field, Operand::Reg(register_or_copy(allocator, value, is_gather_mask)));
            }
        }

        let chosen = match overwritten {
            _ if row.has(Flags::VSIB) && results > 0 => Some(self.cleared(allocator)),
            Some(value) => Some(allocator.overwrite(value)),
            None => None,
        };
        if let Some(reg) = allocator.finish(chosen) {
            for &(field, _) in row.operands.iter().take(results.min(2)) {
                fields.set(field, Operand::Reg(reg));
            }
        }
        self.flush(allocator);
        encode_fields(self.buffer(), level, form, &fields);
    }

    /// A gather's result: zero for the lanes that are off, and distinct from its operands.
    fn cleared(&mut self, allocator: &mut Allocator) -> Reg {
        let reg = allocator.early_result();
        self.flush(allocator);
        self.put_on(Opcode::Pxord.sized(16), reg);
        reg
    }

    #[inline(always)]
    fn memory(&self, addressing: Addressing, mut next_register: impl FnMut() -> Reg) -> Operand {
        let Addressing { base, scale, displacement, broadcast } = addressing;
        let (base, offset) = match base {
            Base::Register => (next_register(), 0),
            Base::Locals => (self.locals_base(), self.listing.locals_start() as i32),
            // Above the saved frame pointer and the return address.
            Base::Incoming => (RBP, 16),
            Base::Outgoing => (RSP, 0),
        };
        let index = scale.map(|scale| (next_register(), scale));
        let displacement = displacement.wrapping_add(offset);
        Operand::Memory(Memory { base: Some(base), index, displacement, broadcast })
    }

    /// An r/m operand: a register, the value's slot, or a constant in the pool.
    #[inline]
    fn rm(&mut self, form: Form, kind: Kind, value: &Use, allocator: &mut Allocator) -> Operand {
        match allocator.resident(value) {
            Some(reg) => Operand::Reg(reg),
            None => self.rm_from_elsewhere(form, kind, value, allocator),
        }
    }

    #[inline(never)]
    fn rm_from_elsewhere(
        &mut self,
        form: Form,
        kind: Kind,
        value: &Use,
        allocator: &mut Allocator,
    ) -> Operand {
        let (row, data) = (form.opcode.row(), &self.listing.vregs[value.vreg]);
        let bytes = row.memory_bytes(form.size);
        let Some(bytes) = bytes.filter(|_| data.recipe.is_none() || kind == Kind::Vector) else {
            return Operand::Reg(allocator.register(value));
        };
        match (allocator.anywhere(value), data.recipe) {
            (Place::Reg(reg), _) => Operand::Reg(reg),
            (Place::Slot(offset), _) => self.local(offset),
            (_, Some(recipe @ Recipe::Splat { lane_bytes, .. }))
                if row.broadcasts(lane_bytes, self.level) =>
            {
                self.pooled(recipe, lane_bytes, true)
            }
            (_, recipe) => self.pooled(recipe.expect("the place says so"), bytes.max(8), false),
        }
    }
}

#[inline]
fn register_or_copy(allocator: &mut Allocator, value: &Use, is_destroyed: bool) -> Reg {
    if is_destroyed { allocator.copy(value, None) } else { allocator.register(value) }
}

fn commute(sources: &mut [Source; 3], is_two_address: bool, allocator: &Allocator) {
    let [first, second] = [sources[0], sources[1]];
    let swaps = if is_two_address {
        merit_as_result(second, allocator) > merit_as_result(first, allocator)
    } else {
        merit_as_memory(first, allocator) > merit_as_memory(second, allocator)
    };
    if swaps {
        sources.swap(0, 1);
    }
}

/// Reorders `c, a, b` into the overwritten, the register and the r/m operand, and returns the form
/// that then computes `a * b + c`.
fn arrange_fma(form_132: Opcode, sources: &mut [Source; 3], allocator: &Allocator) -> Opcode {
    const ADDEND: usize = 0;
    let best = (0..3).rev().max_by_key(|&number| merit_as_result(sources[number], allocator));
    let overwritten = best.unwrap_or(ADDEND);
    let (mut middle, mut last) = ((overwritten + 1) % 3, (overwritten + 2) % 3);
    if merit_as_memory(sources[middle], allocator) > merit_as_memory(sources[last], allocator) {
        std::mem::swap(&mut middle, &mut last);
    }
    *sources = [overwritten, middle, last].map(|number| sources[number]);
    let later = if middle == ADDEND {
        0
    } else if last == ADDEND {
        1
    } else {
        2
    };
    Opcode::ALL[form_132 as usize + later]
}
