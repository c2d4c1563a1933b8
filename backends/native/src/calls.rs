//! The C calling conventions, extended to masks and to many results.
//!
//! Result `n` is in register `n` of its bank, so a caller need not know the types of the results
//! that it ignores. C differs in one case: a second result of another bank than the first is in
//! register 0. A function puts that one in both.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tc_ir::{Block, Function, Loc, Op, Result, Symbol, Type, Value, ValueData};

use crate::listing::{Base, Location, Vreg};
use crate::registers::{Class, Reg, RegSet};
use crate::select::{Lower, class_of};

/// Keeps the arguments of a call within a 32-bit displacement, together with the locals.
const MAX_STACK_ARGUMENT_BYTES: u32 = 1 << 28;

/// A larger struct is copied by a loop, which is slow to start.
const MAX_UNROLLED_BYTES: u32 = 128;

pub struct Convention {
    /// By bank.
    pub arguments: [&'static [Reg]; 3],
    pub results: [&'static [Reg]; 3],
    /// What a call leaves whole.
    pub preserved: RegSet,
    /// Holds the address for an indirect call.
    pub callee: Reg,
    /// Where a `result_pointer` goes, unless it is an argument like any other.
    pub result_pointer: Option<Reg>,
    /// Apple's AArch64: named arguments are packed on the stack, and all the others go there.
    pub is_packed: bool,
}

pub enum Passed {
    In(Reg),
    OnStack(u32),
    /// A pointer stands for a struct, which itself is on the stack.
    Copied(u32),
}

/// The operands of `by_value` and `by_value_param`.
#[derive(Clone, Copy)]
pub struct ByValue {
    pointer: Value,
    bytes: u32,
    align: u32,
}

impl ByValue {
    #[inline]
    fn of(func: &Function, inst: Value, op: Op) -> Option<Self> {
        let args = (func[inst].op == op).then(|| &func[inst].args)?;
        let (bytes, align) = (func.as_bits(args[1])? as u32, func.as_bits(args[2])? as u32);
        Some(ByValue { pointer: args[0], bytes, align })
    }
}

/// Hands out the places of arguments, in order.
#[derive(Default)]
pub struct Places {
    /// How many registers of each bank are taken.
    pub taken: [usize; 3],
    pub stack_bytes: u32,
    is_variadic: bool,
}

impl Places {
    #[inline]
    fn next(&mut self, convention: &Convention, ty: Type, class: Class) -> Passed {
        let taken = &mut self.taken[class.bank as usize];
        if let Some(&reg) = convention.arguments[class.bank as usize].get(*taken)
            && !(convention.is_packed && self.is_variadic)
        {
            *taken += 1;
            return Passed::In(reg);
        }
        let bytes = match ty.is_vector() {
            true => class.bytes.into(),
            false if self.packs(convention) => ty.bytes(),
            false => 8,
        };
        Passed::OnStack(self.push(bytes, bytes))
    }

    #[inline]
    fn packs(&self, convention: &Convention) -> bool {
        convention.is_packed && !self.is_variadic
    }

    fn push(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align).min(MAX_STACK_ARGUMENT_BYTES);
        self.stack_bytes = offset + bytes;
        offset
    }

    fn push_struct(&mut self, convention: &Convention, copy: ByValue) -> u32 {
        if self.packs(convention) {
            return self.push(copy.bytes, copy.align);
        }
        self.push(copy.bytes.next_multiple_of(8), copy.align.max(8))
    }
}

/// Calls, parameters and results, over the few things that each target does in its own way.
pub trait Calls<'f>: Lower<'f> + Sized {
    fn convention(&self) -> &'static Convention;

    /// Reads a value as it is held in its register.
    fn load_from(&mut self, ty: Type, from: Location) -> Vreg;

    fn store_to(&mut self, ty: Type, to: Location, value: Vreg);

    fn address_of(&mut self, location: Location) -> Vreg;

    /// Extends a narrow scalar to 32 bits.
    fn widen(&mut self, value: Value, is_signed: bool) -> Vreg;

    /// `count` is not zero.
    fn copy_bytes(&mut self, to: Vreg, from: Vreg, count: Vreg);

    /// Calls `callee`, or the address in the convention's register. The arguments are in place.
    fn call_instruction(&mut self, callee: Option<Symbol>, args: &[Value], places: &Places);

    /// Where each parameter is, and where any further argument would be.
    fn place_parameters(&mut self) -> (Vec<Passed>, Places) {
        let func = self.selector().func;
        let markers = func[Block::ENTRY].insts.iter();
        let structs = markers.clone().filter_map(|&inst| ByValue::of(func, inst, Op::ByValueParam));
        let structs: FxHashMap<_, _> = structs.map(|marker| (marker.pointer, marker)).collect();
        let mut result_pointer = (self.convention().result_pointer)
            .filter(|_| markers.clone().any(|&inst| func[inst].op == Op::ResultParam));
        let mut places = Places::default();
        let passed = func.params().iter().map(|param| match structs.get(param) {
            Some(&copy) => Passed::Copied(places.push_struct(self.convention(), copy)),
            None => match result_pointer.take() {
                Some(reg) => Passed::In(reg),
                None => places.next(self.convention(), func.ty(*param), self.held(func.ty(*param))),
            },
        });
        (passed.collect(), places)
    }

    /// Takes the function's parameters from its caller.
    fn receive(&mut self) -> Vec<Vreg> {
        let func = self.selector().func;
        let mut places: Vec<_> = self.place_parameters().0.into_iter().enumerate().collect();
        // Loading those on the stack takes registers, so the others must be claimed first.
        places.sort_by_key(|(_, place)| !matches!(place, Passed::In(_)));
        let mut vregs = vec![Vreg::from_u32(0); places.len()];
        for (number, place) in places {
            let ty = func.ty(func.params()[number]);
            vregs[number] = match place {
                Passed::In(reg) => self.arrival(ty, reg),
                Passed::OnStack(offset) => self.load_from(ty, Base::Incoming.at(offset)),
                Passed::Copied(offset) => self.address_of(Base::Incoming.at(offset)),
            };
        }
        vregs
    }

    /// Puts the function's results where its caller looks for them.
    fn deliver(&mut self, results: &[Value]) -> Result<()> {
        let first = results.first().map(|&value| self.selector().func.ty(value));
        let mut pins = Vec::new();
        for (number, &value) in results.iter().enumerate() {
            let (vreg, ty) = widened(self, value);
            pins.push((vreg, result_register(self, ty, number)?));
            if is_first_in_bank(self, ty, number, first) {
                pins.push((vreg, result_register(self, ty, 0)?));
            }
        }
        self.selector().pin(&pins, RegSet::EMPTY);
        Ok(())
    }

    fn arrival(&mut self, ty: Type, reg: Reg) -> Vreg {
        let class = self.held(ty);
        let vreg = self.selector().temporary(class);
        self.selector().arrive(vreg, reg);
        vreg
    }

    fn call_result(&mut self, data: &ValueData) -> Vreg {
        let (class, selector) = (self.held(data.ty), self.selector());
        let mut known = selector.call_results.get(&data.args[0]).into_iter().flatten();
        if let Some(&(_, _, vreg)) = known.find(|&&(n, ty, _)| (n, ty) == (data.index(), data.ty)) {
            return vreg;
        }
        let vreg = selector.temporary(class);
        selector.call_results.entry(data.args[0]).or_default().push((data.index(), data.ty, vreg));
        vreg
    }

    fn call(&mut self, inst: Value) -> Result<Option<Vreg>> {
        let (func, convention) = (self.selector().func, self.convention());
        let data = &func[inst];
        let (callee, args) = match data.op {
            Op::Call => (data, &data.args[..]),
            _ => (&func[data.args[0]], &data.args[1..]),
        };
        let mut pins = SmallVec::<[(Vreg, Reg); 8]>::new();
        let symbol = (data.op == Op::Call || callee.op == Op::GlobalAddr).then(|| callee.symbol());
        match symbol {
            Some(symbol) => self.selector().note_call(symbol),
            None => pins.push((self.selector().value(data.args[0]), convention.callee)),
        }
        let places = pass_arguments(self, args, &mut pins)?;
        let selector = self.selector();
        if places.stack_bytes > MAX_STACK_ARGUMENT_BYTES {
            return Err(selector.refuse("a call with over 256 MiB of arguments", data.loc));
        }
        selector.listing.calls = true;
        selector.listing.outgoing_bytes = selector.listing.outgoing_bytes.max(places.stack_bytes);
        selector.pin(&pins, RegSet(u64::MAX) - convention.preserved);
        self.call_instruction(symbol, args, &places);
        if data.ty != Type::VOID {
            let reg = result_register(self, data.ty, 0)?;
            return Ok(Some(self.arrival(data.ty, reg)));
        }
        collect_results(self, inst).map(|()| None)
    }
}

/// Stores the arguments that go on the stack, and adds the others to `pins`.
fn pass_arguments<'f>(
    target: &mut impl Calls<'f>,
    args: &[Value],
    pins: &mut SmallVec<[(Vreg, Reg); 8]>,
) -> Result<Places> {
    let (func, convention) = (target.selector().func, target.convention());
    let mut places = Places::default();
    for (position, &arg) in args.iter().enumerate() {
        let ValueData { op, ty, .. } = func[arg];
        if op == Op::ByValue
            && let Some(copy) = ByValue::of(func, arg, op)
        {
            copy_argument(target, copy, Base::Outgoing.at(places.push_struct(convention, copy)));
            continue;
        }
        let class = class_of(target, arg)?;
        places.is_variadic |= op == Op::Variadic;
        let is_result = position == 0 && op == Op::ResultPointer;
        let place = match convention.result_pointer.filter(|_| is_result) {
            Some(reg) => Passed::In(reg),
            None => places.next(convention, ty, class),
        };
        match place {
            Passed::In(reg) => pins.push((widened(target, arg).0, reg)),
            Passed::OnStack(offset) | Passed::Copied(offset) => {
                let (vreg, ty) = match ty {
                    _ if !places.packs(convention) => widened(target, arg),
                    ty if ty.is_bool() => (widened(target, arg).0, ty),
                    ty => (target.selector().value(arg), ty),
                };
                target.store_to(ty, Base::Outgoing.at(offset), vreg);
            }
        }
    }
    Ok(places)
}

fn copy_argument<'f>(target: &mut impl Calls<'f>, copy: ByValue, to: Location) {
    let ByValue { pointer, bytes, .. } = copy;
    if bytes > MAX_UNROLLED_BYTES {
        let (to, count) = (target.address_of(to), target.constant(Type::I64, bytes.into()));
        let from = target.selector().value(pointer);
        return target.copy_bytes(to, from, count);
    }
    let (from, mut done) = (target.selector().location(pointer), 0);
    for ty in [Type::I64, Type::I32, Type::I16, Type::I8] {
        while bytes - done >= ty.bytes() {
            let piece = target.load_from(ty, from.plus(done as i32));
            target.store_to(ty, to.plus(done as i32), piece);
            done += ty.bytes();
        }
    }
}

/// A value as C passes it: at least 32 bits wide.
#[inline]
fn widened<'f>(target: &mut impl Calls<'f>, value: Value) -> (Vreg, Type) {
    let ty = target.selector().func.ty(value);
    if ty.is_vector() || ty.bytes() >= 4 {
        return (target.selector().value(value), ty);
    }
    (target.widen(value, ty.is_int()), Type::I32)
}

fn result_register<'f>(target: &mut impl Calls<'f>, ty: Type, number: usize) -> Result<Reg> {
    let registers = target.convention().results[target.held(ty).bank as usize];
    registers.get(number).copied().ok_or_else(|| {
        let what = format!("a call or return with over {} results", registers.len());
        target.selector().refuse(what, Loc::UNKNOWN)
    })
}

/// Whether C has result `number` in register 0 of its bank, after the `first` result.
fn is_first_in_bank<'f>(
    target: &impl Calls<'f>,
    ty: Type,
    number: usize,
    first: Option<Type>,
) -> bool {
    number == 1 && first.is_some_and(|first| target.held(first).bank != target.held(ty).bank)
}

fn collect_results<'f>(target: &mut impl Calls<'f>, call: Value) -> Result<()> {
    let results = target.selector().call_results.remove(&call).unwrap_or_default();
    let first = results.iter().find(|(number, ..)| *number == 0).map(|&(_, ty, _)| ty);
    let mut taken = RegSet::EMPTY;
    for (number, ty, vreg) in results {
        let number = if is_first_in_bank(target, ty, number, first) { 0 } else { number };
        let (reg, selector) = (result_register(target, ty, number)?, target.selector());
        if taken.contains(reg) {
            return Err(selector.refuse("a result read as two types", selector.func[call].loc));
        }
        taken.insert(reg);
        selector.arrive(vreg, reg);
    }
    Ok(())
}
