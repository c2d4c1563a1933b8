//! System V's calling convention, and what else C does with the stack.

use tc_ir::{Op, Symbol, Type, Value, ValueData};

use super::{Input, Select};
use crate::calls::{Calls, Convention, Places};
use crate::listing::{Base, Location, Vreg};
use crate::registers::{Bank, RegSet};
use crate::select::Lower;
use crate::x64::inst::{CallSite, Inst};
use crate::x64::table::Opcode::*;
use crate::x64::*;

static SYSTEM_V: Convention = Convention {
    arguments: [&GENERAL_ARGUMENTS, &VECTOR_ARGUMENTS, &[]],
    results: [
        &[RAX, RDX, RCX, RSI, RDI, R8, R10],
        &vector_register(0).and_next::<7>(),
        &mask_register(1).and_next::<7>(),
    ],
    preserved: PRESERVED,
    callee: R11,
    result_pointer: None,
    is_packed: false,
};

impl<'f> Calls<'f> for Select<'f, '_> {
    #[inline]
    fn convention(&self) -> &'static Convention {
        &SYSTEM_V
    }

    fn load_from(&mut self, ty: Type, from: Location) -> Vreg {
        self.compute(self.moves(ty)[0], &[Input::Memory(from.into())])
    }

    fn store_to(&mut self, ty: Type, to: Location, value: Vreg) {
        self.perform(self.moves(ty)[1], &[Input::Memory(to.into()), value.into()]);
    }

    fn address_of(&mut self, location: Location) -> Vreg {
        self.compute(Lea.sized(8), &[Input::Memory(location.into())])
    }

    fn widen(&mut self, value: Value, is_signed: bool) -> Vreg {
        self.extend(value, is_signed, 4)
    }

    fn copy_bytes(&mut self, to: Vreg, from: Vreg, count: Vreg) {
        self.selector.pin(&[(to, RDI), (from, RSI), (count, RCX)], RegSet::EMPTY);
        self.add(Inst::CopyBytes, None, &[]);
    }

    fn call_instruction(&mut self, callee: Option<Symbol>, args: &[Value], places: &Places) {
        let vectors = places.taken[Bank::Vector as usize] as u8;
        let passes_wide_vector = self.selector.has_vectors
            && args.iter().any(|&arg| self.held(self.func.ty(arg)).bytes > 16);
        self.add(Inst::Call(CallSite { callee, vectors, passes_wide_vector }), None, &[]);
    }
}

impl Select<'_, '_> {
    /// `stack_alloc` or `stack_release`.
    pub(super) fn move_stack(&mut self, data: &ValueData) -> Option<Vreg> {
        let operand = self.value(data.args[0]);
        self.selector.pin(&[(operand, RAX)], RegSet::of(&[R11]));
        let grows = data.op == Op::StackAlloc;
        self.add(if grows { Inst::GrowStack } else { Inst::ShrinkStack }, None, &[]);
        grows.then(|| self.arrival(Type::PTR, RAX))
    }

    /// The fields of a `va_list` are two offsets into the saved registers, where the arguments on
    /// the stack go on, and where the registers are saved.
    pub(super) fn start_variable_arguments(&mut self, list: Value) {
        let saved = self.selector.save_arguments(&SYSTEM_V);
        let (_, named) = self.place_parameters();
        let [general, vectors, _] = named.taken.map(|count| count as u64);
        let vectors = 8 * GENERAL_ARGUMENTS.len() as u64 + 16 * vectors;
        let fields = [
            self.constant(Type::I64, vectors << 32 | (8 * general)),
            self.address_of(Base::Incoming.at(named.stack_bytes)),
            self.address_of(saved),
        ];
        let list = self.selector.location(list);
        for (field, offset) in fields.into_iter().zip([0, 8, 16]) {
            self.store_to(Type::I64, list.plus(offset), field);
        }
    }
}
