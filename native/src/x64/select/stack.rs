//! What C does with the stack: variable arguments, structs by value, and dynamic allocation.

use tc_ir::{Op, Type, Value, ValueData};

use super::call::ByValue;
use super::{Address, Input, Select};
use crate::listing::Vreg;
use crate::registers::RegSet;
use crate::select::Lower;
use crate::x64::inst::{Base, Inst};
use crate::x64::table::Opcode::*;
use crate::x64::*;

/// A larger struct is copied by `rep movsb`, which is slow to start.
const MAX_UNROLLED_BYTES: u32 = 128;

impl Select<'_> {
    /// An operation of the IR's group for whole programs that is no memory access.
    pub(super) fn stack_operation(&mut self, data: &ValueData) -> Option<Vreg> {
        match data.op {
            // The call does the copying.
            Op::ByValue => return Some(self.value(data.args[0])),
            Op::StackAlloc => {
                self.move_stack(Inst::GrowStack, data.args[0]);
                return Some(self.arrival(Type::PTR, RAX));
            }
            Op::StackRelease => self.move_stack(Inst::ShrinkStack, data.args[0]),
            Op::VaStart => self.start_variable_arguments(data.args[0]),
            Op::Trap => self.add(Inst::Trap, None, &[]),
            _ => debug_assert_eq!(data.op, Op::ByValueParam),
        }
        None
    }

    fn move_stack(&mut self, inst: Inst, operand: Value) {
        self.selection.has_dynamic_stack = true;
        let operand = self.value(operand);
        self.selector.pin(&[(operand, RAX)], RegSet::of(&[R11]));
        self.add(inst, None, &[]);
    }

    /// The fields of a `va_list` are two offsets into the saved registers, where the arguments on
    /// the stack go on, and where the registers are saved.
    fn start_variable_arguments(&mut self, list: Value) {
        let bytes = 8 * GENERAL_ARGUMENTS.len() as u64 + 16 * u64::from(VECTOR_ARGUMENTS);
        let saved =
            *self.selection.saved_arguments.get_or_insert_with(|| self.selector.reserve(bytes));
        let (_, named) = self.place_parameters();
        let general = 8 * named.general as u64;
        let vectors = 8 * GENERAL_ARGUMENTS.len() as u64 + 16 * u64::from(named.vectors);
        let fields = [
            self.constant(Type::I64, vectors << 32 | general),
            self.address_of(Address::new(Base::Incoming, named.stack_bytes as i32)),
            self.address_of(Address::new(Base::Locals, saved as i32)),
        ];
        let list = self.based_on(list);
        for (field, offset) in fields.into_iter().zip([0, 8, 16]) {
            self.perform(Store.sized(8), &[Input::Memory(list.plus(offset)), field.into()]);
        }
    }

    pub(super) fn address_of(&mut self, address: Address) -> Vreg {
        self.compute(Lea.sized(8), &[Input::Memory(address)])
    }

    /// Copies a struct to `offset` among the outgoing arguments.
    pub(super) fn copy_argument(&mut self, ByValue { pointer, bytes, .. }: ByValue, offset: u32) {
        let to = Address::new(Base::Outgoing, offset as i32);
        if bytes > MAX_UNROLLED_BYTES {
            let count = self.constant(Type::I64, bytes.into());
            let pins = [(self.address_of(to), RDI), (self.value(pointer), RSI), (count, RCX)];
            self.selector.pin(&pins, RegSet::EMPTY);
            return self.add(Inst::CopyBytes, None, &[]);
        }
        let (from, mut done) = (self.based_on(pointer), 0);
        for ty in [Type::I64, Type::I32, Type::I16, Type::I8] {
            let [load, store] = self.moves(ty);
            while bytes - done >= ty.bytes() {
                let piece = self.compute(load, &[Input::Memory(from.plus(done as i32))]);
                self.perform(store, &[Input::Memory(to.plus(done as i32)), piece.into()]);
                done += ty.bytes();
            }
        }
    }
}
