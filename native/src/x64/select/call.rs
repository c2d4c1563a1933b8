//! The System V calling convention, extended to masks and to many results.
//!
//! Result `n` is in register `n` of its bank, so a caller need not know the types of the results
//! that it ignores. System V differs in one case: a second result of another bank than the first
//! is in register 0. A function puts that one in both.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tc_ir::{Block, Function, Loc, Op, Result, Type, Value, ValueData};

use super::{Address, Input, Select};
use crate::listing::Vreg;
use crate::registers::{Bank, Reg, RegSet};
use crate::select::class_of;
use crate::x64::inst::{Base, Inst};
use crate::x64::table::Opcode;
use crate::x64::*;

const GENERAL_RESULTS: [Reg; 7] = [RAX, RDX, RCX, RSI, RDI, R8, R10];

/// Keeps the arguments of a call within a 32-bit displacement, together with the locals.
const MAX_STACK_ARGUMENT_BYTES: u32 = 1 << 28;

pub enum Passed {
    In(Reg),
    OnStack(u32),
    /// A pointer stands for a struct, which itself is on the stack.
    Copied(u32),
}

/// The operands of `by_value` and `by_value_param`.
#[derive(Clone, Copy)]
pub struct ByValue {
    pub pointer: Value,
    pub bytes: u32,
    align: u32,
}

impl ByValue {
    fn of(func: &Function, inst: Value, op: Op) -> Option<Self> {
        let args = (func[inst].op == op).then(|| &func[inst].args)?;
        let (bytes, align) = (func.as_bits(args[1])? as u32, func.as_bits(args[2])? as u32);
        Some(ByValue { pointer: args[0], bytes, align })
    }
}

/// Hands out the places of arguments, in order.
#[derive(Default)]
pub struct Convention {
    pub general: usize,
    pub vectors: u8,
    pub stack_bytes: u32,
}

impl Convention {
    fn next(&mut self, select: &Select, ty: Type) -> Passed {
        let class = select.class_of(ty);
        match class.bank {
            Bank::General if self.general < GENERAL_ARGUMENTS.len() => {
                self.general += 1;
                Passed::In(GENERAL_ARGUMENTS[self.general - 1])
            }
            Bank::Vector if self.vectors < VECTOR_ARGUMENTS => {
                self.vectors += 1;
                Passed::In(vector_register(self.vectors - 1))
            }
            _ => {
                let bytes = if ty.is_vector() { class.bytes.into() } else { 8 };
                Passed::OnStack(self.push(bytes, bytes))
            }
        }
    }

    fn push(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align).min(MAX_STACK_ARGUMENT_BYTES);
        self.stack_bytes = offset + bytes.next_multiple_of(8);
        offset
    }
}

impl Select<'_> {
    /// Where each parameter is, and where any further argument would be.
    pub(super) fn place_parameters(&self) -> (Vec<Passed>, Convention) {
        let markers = self.func[Block::ENTRY].insts.iter();
        let markers = markers.filter_map(|&inst| ByValue::of(self.func, inst, Op::ByValueParam));
        let structs: FxHashMap<_, _> = markers.map(|marker| (marker.pointer, marker)).collect();
        let mut convention = Convention::default();
        let places = self.func.params().iter().map(|param| match structs.get(param) {
            Some(copy) => Passed::Copied(convention.push(copy.bytes, copy.align)),
            None => convention.next(self, self.func.ty(*param)),
        });
        (places.collect(), convention)
    }

    pub(super) fn parameters(&mut self) -> Vec<Vreg> {
        let params = self.func.params();
        let mut places: Vec<_> = self.place_parameters().0.into_iter().enumerate().collect();
        // Loading those on the stack takes registers, so the others must be claimed first.
        places.sort_by_key(|(_, place)| !matches!(place, Passed::In(_)));
        let mut vregs = vec![Vreg::from_u32(0); params.len()];
        for (number, place) in places {
            let ty = self.func.ty(params[number]);
            vregs[number] = match place {
                Passed::In(reg) => self.arrival(ty, reg),
                Passed::OnStack(offset) => {
                    let address = Address::new(Base::Incoming, offset as i32);
                    self.compute(self.moves(ty)[0], &[Input::Memory(address)])
                }
                Passed::Copied(offset) => {
                    self.address_of(Address::new(Base::Incoming, offset as i32))
                }
            };
        }
        vregs
    }

    pub(super) fn arrival(&mut self, ty: Type, reg: Reg) -> Vreg {
        let vreg = self.selector.temporary(self.class_of(ty));
        self.selector.arrive(vreg, reg);
        vreg
    }

    fn result_register(&self, ty: Type, number: usize) -> Result<Reg> {
        let Some(&general) = GENERAL_RESULTS.get(number) else {
            let what = format!("a call or return with over {} results", GENERAL_RESULTS.len());
            return Err(self.selector.refuse(what, Loc::UNKNOWN));
        };
        Ok(match self.class_of(ty).bank {
            Bank::General => general,
            Bank::Vector => vector_register(number as u8),
            Bank::Mask => mask_register(number as u8 + 1),
        })
    }

    /// Whether System V has result `number` in register 0 of its bank, after the `first` result.
    fn is_first_in_bank(&self, ty: Type, number: usize, first: Option<Type>) -> bool {
        number == 1
            && first.is_some_and(|first| self.class_of(first).bank != self.class_of(ty).bank)
    }

    /// A value as C passes it: at least 32 bits wide.
    fn widened(&mut self, value: Value) -> (Vreg, Type) {
        let ty = self.func.ty(value);
        if ty.is_vector() || ty.bytes() >= 4 {
            return (self.value(value), ty);
        }
        (self.extend(value, ty.is_int(), 4), Type::I32)
    }

    pub(super) fn results(&mut self, results: &[Value]) -> Result<()> {
        let first = results.first().map(|&value| self.func.ty(value));
        let mut pins = Vec::new();
        for (number, &value) in results.iter().enumerate() {
            let (vreg, ty) = self.widened(value);
            pins.push((vreg, self.result_register(ty, number)?));
            if self.is_first_in_bank(ty, number, first) {
                pins.push((vreg, self.result_register(ty, 0)?));
            }
            self.selection.returns_wide_vector |= self.class_of(ty).bytes > 16;
        }
        self.selector.pin(&pins, RegSet::EMPTY);
        Ok(())
    }

    pub(super) fn call_result(&mut self, data: &ValueData) -> Vreg {
        let class = self.class_of(data.ty);
        let results = self.call_results.entry(data.args[0]).or_default();
        if let Some(&(_, _, vreg)) =
            results.iter().find(|&&(n, ty, _)| (n, ty) == (data.index(), data.ty))
        {
            return vreg;
        }
        let vreg = self.selector.temporary(class);
        results.push((data.index(), data.ty, vreg));
        vreg
    }

    pub(super) fn call(&mut self, inst: Value) -> Result<Option<Vreg>> {
        let data = &self.func[inst];
        let (callee, args) = match data.op {
            Op::Call => (data, &data.args[..]),
            _ => (&self.func[data.args[0]], &data.args[1..]),
        };
        let mut pins = SmallVec::<[(Vreg, Reg); 8]>::new();
        let transfer = if data.op == Op::Call || callee.op == Op::GlobalAddr {
            self.selector.note_call(callee.symbol());
            Inst::Call(callee.symbol())
        } else {
            pins.push((self.value(data.args[0]), R11));
            Inst::Pinned(Opcode::Call.sized(8), R11)
        };
        let (mut convention, mut passes_wide_vector) = (Convention::default(), false);
        for &arg in args {
            if let Some(copy) = ByValue::of(self.func, arg, Op::ByValue) {
                self.copy_argument(copy, convention.push(copy.bytes, copy.align));
                continue;
            }
            passes_wide_vector |= class_of(self, arg)?.bytes > 16;
            let (vreg, ty) = self.widened(arg);
            match convention.next(self, ty) {
                Passed::In(reg) => pins.push((vreg, reg)),
                Passed::OnStack(offset) | Passed::Copied(offset) => {
                    let address = Address::new(Base::Outgoing, offset as i32);
                    self.perform(self.moves(ty)[1], &[Input::Memory(address), vreg.into()]);
                }
            }
        }
        if convention.stack_bytes > MAX_STACK_ARGUMENT_BYTES {
            return Err(self.selector.refuse("a call with over 256 MiB of arguments", data.loc));
        }
        self.selection.calls = true;
        self.selection.outgoing_bytes = self.selection.outgoing_bytes.max(convention.stack_bytes);
        self.selector.pin(&pins, RegSet(u64::MAX) - PRESERVED);
        if !passes_wide_vector {
            self.add(Inst::LeaveAvx, None, &[]);
        }
        // A variadic callee wants the number of vector arguments, and no other minds it.
        self.add(Inst::Pinned(Opcode::MovImm32.sized(4).with(convention.vectors), RAX), None, &[]);
        self.add(transfer, None, &[]);
        if data.ty != Type::VOID {
            return Ok(Some(self.arrival(data.ty, self.result_register(data.ty, 0)?)));
        }
        self.collect_results(inst).map(|()| None)
    }

    fn collect_results(&mut self, call: Value) -> Result<()> {
        let results = self.call_results.remove(&call).unwrap_or_default();
        let first = results.iter().find(|(number, ..)| *number == 0).map(|&(_, ty, _)| ty);
        let mut taken = RegSet::EMPTY;
        for (number, ty, vreg) in results {
            let number = if self.is_first_in_bank(ty, number, first) { 0 } else { number };
            let reg = self.result_register(ty, number)?;
            if taken.contains(reg) {
                return Err(self
                    .selector
                    .refuse("a result read as two types", self.func[call].loc));
            }
            taken.insert(reg);
            self.selector.arrive(vreg, reg);
        }
        Ok(())
    }
}
