//! The code that no IR instruction asks for: moves, constants, jumps, padding and the frame.
//!
//! From the top, a frame holds the return address, `rbp`, the saved registers, padding to a cache
//! line, the spill slots, the `alloc`s and the outgoing arguments. `stack_alloc` opens a gap above
//! the last of these.

use tc_ir::{CpuLevel, Symbol};

use super::encode::{Fields, Form, Memory, Operand, encode, encode_fields, encode_legacy};
use super::inst::{ABOVE, CallSite, Inst, NOT_EQUAL};
use super::table::Opcode::*;
use super::{GENERAL_ARGUMENTS, R11, RAX, RBP, RSP, VECTOR_ARGUMENTS};
use crate::alloc::{Allocator, Move, Place};
use crate::buffer::{ALIGNMENT, Buffer, Label, Referent, Region};
use crate::code::Reference;
use crate::emit::{Assembler as _, PROBE_BYTES};
use crate::function::Body;
use crate::listing::{Condition, Listing, Recipe, Use};
use crate::registers::{Bank, Class, Reg, RegSet};

/// The one-instruction paddings that Intel and AMD recommend.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0],
    &[0x0F, 0x1F, 0x40, 0],
    &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
    &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];

pub struct Assembler<'a> {
    buffer: &'a mut Buffer,
    pub listing: &'a Listing,
    insts: &'a [Inst],
    pub level: CpuLevel,
    locals: Option<Reg>,
    has_wide_vectors: bool,
    returns_wide_vector: bool,
}

impl<'a> Assembler<'a> {
    pub fn new(body: &'a Body, insts: &'a [Inst], buffer: &'a mut Buffer) -> Self {
        let &Body { func, level, listing, locals, .. } = body;
        let has_wide_vectors = listing.widest[Bank::Vector as usize] > 16;
        let returns_wide_vector =
            func.results.iter().any(|&ty| super::select::held(ty, level).bytes > 16);
        Assembler { buffer, listing, insts, level, locals, has_wide_vectors, returns_wide_vector }
    }

    fn put(&mut self, form: Form, operands: &[Operand]) {
        encode(self.buffer, form.level_in(self.level), form, operands, None);
    }

    /// An instruction whose operands are in the reg and r/m fields, in either order.
    fn put_pair(&mut self, form: Form, reg: Reg, rm: Operand) {
        encode_fields(self.buffer, form.level_in(self.level), form, &Fields::of(reg, rm));
    }

    /// An instruction with `reg` as each of its operands.
    pub fn put_on(&mut self, form: Form, reg: Reg) {
        let row = form.opcode.row();
        let mut fields = Fields::new(row);
        row.operands.iter().for_each(|&(field, _)| fields.set(field, Operand::Reg(reg)));
        encode_fields(self.buffer, form.level_in(self.level), form, &fields);
    }

    /// What holds the stack pointer as the prologue left it.
    pub fn locals_base(&self) -> Reg {
        self.locals.unwrap_or(RSP)
    }

    pub fn local(&self, offset: u32) -> Operand {
        Operand::at(self.locals_base(), (self.listing.locals_start() + offset) as i32)
    }

    pub fn pooled(&mut self, recipe: Recipe, bytes: u8, broadcast: bool) -> Operand {
        let displacement = self.buffer.pooled(recipe, bytes) as i32;
        Operand::Memory(Memory { base: None, index: None, displacement, broadcast })
    }

    fn make(&mut self, reg: Reg, class: Class, recipe: Recipe) {
        let (form, bytes) = match (class.bank, recipe) {
            (_, Recipe::Local(offset)) => {
                let fields = Fields::of(reg, self.local(offset));
                return encode_legacy(self.buffer, Lea.sized(8), &fields);
            }
            (Bank::General, Recipe::Splat { bits, .. }) if u32::try_from(bits).is_ok() => {
                let fields = Fields::of(RAX, Operand::Reg(reg));
                return encode_legacy(self.buffer, MovImm32.sized(4).with(bits as i64), &fields);
            }
            (Bank::General, Recipe::Splat { bits, .. }) => {
                let opcode = if i32::try_from(bits as i64).is_ok() { MovImm } else { MovImm64 };
                return self.put_on(opcode.sized(8).with(bits as i64), reg);
            }
            (_, Recipe::Address(symbol)) => {
                // mov reg, [rip + distance]
                let opcode = [0x48 | reg.0 >> 3 << 2, 0x8B, (reg.0 & 7) << 3 | 5];
                return self.put_with_symbol(opcode, symbol, Reference::Cell);
            }
            (Bank::General, _) => (Mov.sized(8), 8),
            (Bank::Mask, Recipe::Splat { bits: 0, .. }) => return self.put_on(Kxor.sized(32), reg),
            (Bank::Mask, Recipe::Splat { bits: 0xFFFF, .. }) => {
                return self.put_on(Kxnor.sized(32), reg);
            }
            (Bank::Mask, _) => (Kmov.sized(16), 2),
            (Bank::Vector, Recipe::Splat { bits: 0, .. }) => {
                return self.put_on(Pxord.sized(16), reg);
            }
            (Bank::Vector, Recipe::Splat { lane_bytes, .. }) if class.bytes > 16 => {
                let opcode = if lane_bytes == 4 { Broadcastss } else { Broadcastsd };
                (opcode.sized(class.bytes), lane_bytes)
            }
            (Bank::Vector, _) => (Movups.sized(class.bytes), class.bytes),
        };
        let constant = self.pooled(recipe, bytes, false);
        self.put_pair(form, reg, constant);
    }

    fn put_with_symbol<const N: usize>(
        &mut self,
        opcode: [u8; N],
        symbol: Symbol,
        reference: Reference,
    ) {
        self.buffer.bytes.extend(opcode);
        self.buffer.refer(Referent::Symbol(symbol, reference));
        self.buffer.bytes.extend([0; 4]);
    }

    fn call(&mut self, CallSite { callee, vectors, passes_wide_vector }: CallSite) {
        if !passes_wide_vector {
            self.leave_avx();
        }
        // mov eax, vectors
        self.buffer.bytes.extend([0xB8, vectors, 0, 0, 0]);
        match callee {
            Some(callee) => self.put_with_symbol([0xE8], callee, Reference::Call),
            None => self.put_on(Call.sized(8), R11),
        }
    }

    /// Clears the vectors' upper halves for code that may use legacy SSE, if any are in use.
    fn leave_avx(&mut self) {
        if self.has_wide_vectors {
            encode(self.buffer, CpuLevel::Avx2, Vzeroupper.sized(16), &[], None);
        }
    }

    fn save_arguments(&mut self, mut offset: u32) {
        let general = GENERAL_ARGUMENTS.map(|reg| (Store.sized(8), reg));
        let vectors = VECTOR_ARGUMENTS.map(|reg| (MovupsTo.sized(16), reg));
        for (store, reg) in general.into_iter().chain(vectors) {
            self.put(store, &[self.local(offset), Operand::Reg(reg)]);
            offset += u32::from(store.size);
        }
    }

    fn grow_stack_by_rax(&mut self) {
        let [rax, r11, rsp] = [RAX, R11, RSP].map(Operand::Reg);
        let probe = [rax, Operand::at(RSP, 0)];
        self.put(Mov.sized(8), &[r11, rsp]);
        self.put(Sub.sized(8), &[r11, r11, rax]);
        self.put_on(AndImm.sized(8).with(-(ALIGNMENT as i64)), R11);
        let again = self.buffer.label();
        self.buffer.bind(again);
        self.put(Mov.sized(8), &probe);
        self.put_on(SubImm.sized(8).with(PROBE_BYTES), RSP);
        self.put(Cmp.sized(8), &[rsp, r11]);
        self.jump(Some(ABOVE), again);
        self.put(Mov.sized(8), &[rsp, r11]);
        self.put(Mov.sized(8), &probe);
        self.put(Lea.sized(8), &[rax, Operand::at(RSP, self.listing.locals_start() as i32)]);
    }

    fn grow_stack(&mut self, bytes: u32) {
        if bytes >= PROBE_BYTES {
            let again = self.buffer.label();
            self.put_on(MovImm32.sized(4).with(bytes / PROBE_BYTES), R11);
            self.buffer.bind(again);
            self.put_on(SubImm.sized(8).with(PROBE_BYTES), RSP);
            self.put(Store.sized(8), &[Operand::at(RSP, 0), Operand::Reg(R11)]);
            self.put_on(SubImm.sized(4).with(1), R11);
            self.jump(Some(NOT_EQUAL), again);
        }
        if !bytes.is_multiple_of(PROBE_BYTES) {
            self.put_on(SubImm.sized(8).with(bytes % PROBE_BYTES), RSP);
        }
    }
}

impl crate::emit::Assembler for Assembler<'_> {
    const LOOP_ALIGNMENT: usize = 32;

    fn buffer(&mut self) -> &mut Buffer {
        self.buffer
    }

    fn transfer(&mut self, Move { class, to, from }: Move) {
        if let (Bank::General, Place::Reg(to), Place::Reg(from)) = (class.bank, to, from) {
            return encode_legacy(self.buffer, Mov.sized(8), &Fields::of(to, Operand::Reg(from)));
        }
        let (copy, load, store, size) = match class.bank {
            Bank::General => (Mov, Mov, Store, 8),
            Bank::Vector => (Movaps, Movups, MovupsTo, class.bytes),
            Bank::Mask => (Kmov, Kmov, KmovTo, 16),
        };
        let (opcode, reg, rm) = match (to, from) {
            (Place::Reg(to), Place::Reg(from)) => (copy, to, Operand::Reg(from)),
            (Place::Reg(to), Place::Slot(from)) => (load, to, self.local(from)),
            (Place::Slot(to), Place::Reg(from)) => (store, from, self.local(to)),
            (Place::Reg(to), Place::Recipe(vreg)) => {
                let recipe = self.listing.vregs[vreg].recipe.expect("the place says so");
                return self.make(to, class, recipe);
            }
            _ => unreachable!("a move goes to or from a register"),
        };
        self.put_pair(opcode.sized(size), reg, rm);
    }

    fn instruction(&mut self, number: u32, uses: &[Use], allocator: &mut Allocator) {
        let insts = self.insts;
        match insts[number as usize] {
            Inst::Operation(ref operation) => return self.operation(operation, uses, allocator),
            Inst::Pinned(form, reg) => self.put_on(form, reg),
            Inst::CompareExchange { is_wide } => {
                self.buffer.bytes.extend([0xF0, 0x40 | u8::from(is_wide) << 3, 0x0F, 0xB1, 0x11]);
            }
            Inst::ExchangeAdd => self.buffer.bytes.extend([0xF0, 0x0F, 0xC1, 0x01]),
            Inst::Fence => self.buffer.bytes.extend([0x0F, 0xAE, 0xF0]),
            Inst::Call(call) => self.call(call),
            Inst::CopyBytes => self.buffer.bytes.extend([0xF3, 0xA4]),
            Inst::GrowStack => self.grow_stack_by_rax(),
            Inst::ShrinkStack => {
                let top = Operand::at(RAX, -(self.listing.locals_start() as i32));
                self.put(Lea.sized(8), &[Operand::Reg(RSP), top]);
            }
            Inst::Trap => self.buffer.bytes.extend([0x0F, 0x0B]),
        }
        allocator.finish(None);
    }

    fn jump(&mut self, condition: Option<Condition>, label: Label) {
        let short = self.buffer.distance_back(label).map(|back| i8::try_from(-2 - back as i64));
        if let Some(Ok(distance)) = short {
            let opcode = condition.map_or(0xEB, |condition| 0x70 | condition.0);
            return self.buffer.bytes.extend([opcode, distance as u8]);
        }
        match condition {
            Some(condition) => self.buffer.bytes.extend([0x0F, 0x80 | condition.0]),
            None => self.buffer.bytes.push(0xE9),
        }
        self.buffer.refer(Referent::Label(label));
        self.buffer.bytes.extend((-4i32).to_le_bytes());
    }

    fn pad(&mut self, multiple: usize) {
        let bytes = &mut self.buffer.bytes;
        let end = bytes.len().next_multiple_of(multiple);
        while bytes.len() < end {
            bytes.extend_from_slice(NOPS[(end - bytes.len()).min(NOPS.len()) - 1]);
        }
    }

    fn frame(&mut self, bytes: u32, saved: RegSet) {
        let moves_stack = bytes > 0 || self.listing.calls || self.locals.is_some();
        let saved: Vec<Reg> = saved.iter().collect();
        if !self.returns_wide_vector {
            self.leave_avx();
        }
        if moves_stack {
            self.put(Lea.sized(8), &[Operand::Reg(RSP), Operand::at(RBP, -8 * saved.len() as i32)]);
        }
        saved.iter().rev().chain([&RBP]).for_each(|&reg| self.put_on(Pop.sized(8), reg));
        self.buffer.frame.returns_at = self.buffer.bytes.len() as u32;
        self.put(Ret.sized(8), &[]);

        self.buffer.switch(Region::Entry);
        self.put_on(Push.sized(8), RBP);
        self.put(Mov.sized(8), &[Operand::Reg(RBP), Operand::Reg(RSP)]);
        saved.iter().for_each(|&reg| self.put_on(Push.sized(8), reg));
        self.buffer.frame.saved_at = self.buffer.bytes.len() as u32;
        if moves_stack {
            self.put_on(AndImm.sized(8).with(-(ALIGNMENT as i64)), RSP);
            self.grow_stack(bytes);
        }
        if let Some(locals) = self.locals {
            self.put(Mov.sized(8), &[Operand::Reg(locals), Operand::Reg(RSP)]);
        }
        if let Some(offset) = self.listing.saved_arguments {
            self.save_arguments(offset);
        }
    }
}
