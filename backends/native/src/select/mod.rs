//! The target-independent half of instruction selection: what a target's patterns may ask about
//! the IR, and how they add steps. [`walk`] calls those patterns.

mod walk;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use tc_ir::{
    Code, CpuLevel, Diagnostic, Function, Imm, Loc, Op, Platform, Result, Scalar, Symbol, Traits,
    Type, Value, ValueData,
};

use crate::calls::Convention;
use crate::listing::{
    Action, Base, Condition, Listing, Location, Recipe, Run, Step, Use, Vreg, VregData,
};
use crate::pseudo::{Constraints, Pseudo};
use crate::registers::{Bank, Class, Reg, RegSet};
pub use walk::select;

/// Marks a [`Vreg`] that stands for the IR value numbered by its other bits.
const PLACEHOLDER: u32 = 1 << 31;

/// Keeps every offset in a frame within a 32-bit displacement.
const MAX_LOCAL_BYTES: u64 = 1 << 30;

/// Constants are folded into an address only up to this size, so that the few that one address
/// collects, and a place in the frame, still fit 32 bits.
const MAX_FOLDED_OFFSET: i64 = 1 << 27;

/// The target's half of selection.
pub trait Lower<'f> {
    fn selector(&mut self) -> &mut Selector<'f>;

    /// Whether a register can hold a vector of this type.
    fn holds_vector(&self, ty: Type) -> bool;

    /// Where a value is held, if it can be.
    fn held(&self, ty: Type) -> Class;

    fn constant(&mut self, ty: Type, bits: u64) -> Vreg;

    /// Adds the steps for an instruction, and returns where its result is.
    fn instruction(&mut self, inst: Value, data: &ValueData) -> Result<Option<Vreg>>;

    /// Sets the flags from a scalar boolean.
    fn condition(&mut self, test: Value) -> Condition;
}

#[derive(Clone, Copy, Default)]
struct Facts {
    uses: u32,
    /// Counts the block starts and memory writes up to the definition; 0 for a constant.
    epoch: u32,
    is_needed: bool,
    vreg: Option<Vreg>,
}

/// What a selector looks up. It is kept from one function to the next for its memory.
#[derive(Default)]
pub struct Tables {
    facts: Vec<Facts>,
    constants: FxHashMap<(Class, Recipe), Vreg>,
    addresses: SecondaryMap<Symbol, Option<Vreg>>,
}

pub struct Selector<'f> {
    pub func: &'f Function,
    pub level: CpuLevel,
    pub platform: Platform,
    pub listing: &'f mut Listing,
    /// Without any, the checks of each operand's type are skipped.
    pub has_vectors: bool,
    /// For each call, the results that are read: their number, type and register.
    pub call_results: FxHashMap<Value, Vec<(usize, Type, Vreg)>>,
    /// Given to the steps that are added.
    loc: Loc,
    facts: &'f mut [Facts],
    constants: &'f mut FxHashMap<(Class, Recipe), Vreg>,
    addresses: &'f mut SecondaryMap<Symbol, Option<Vreg>>,
    local_bytes: u64,
    /// The epochs of the current block's start, and of the place where steps are being added.
    block_epoch: u32,
    epoch: u32,
}

impl<'f> Selector<'f> {
    pub fn new(
        func: &'f Function,
        level: CpuLevel,
        platform: Platform,
        listing: &'f mut Listing,
        Tables { facts, constants, addresses }: &'f mut Tables,
    ) -> Self {
        listing.clear();
        facts.clear();
        facts.resize(func.values.len(), Facts::default());
        constants.clear();
        // Clearing takes as long as the table is large.
        constants.shrink_to(1024);
        addresses.clear();
        Selector {
            func,
            level,
            platform,
            listing,
            has_vectors: func.values.values().any(|data| data.ty.is_vector()),
            call_results: FxHashMap::default(),
            loc: Loc::UNKNOWN,
            facts,
            constants,
            addresses,
            local_bytes: 0,
            block_epoch: 0,
            epoch: 0,
        }
    }

    /// Asks for `value` to be computed.
    #[inline]
    pub fn value(&mut self, value: Value) -> Vreg {
        self.facts[value.index()].is_needed = true;
        Vreg::from_u32(value.as_u32() | PLACEHOLDER)
    }

    #[inline]
    pub fn temporary(&mut self, class: Class) -> Vreg {
        self.listing.vregs.push(VregData { class, recipe: None })
    }

    /// A constant. Equal ones share their virtual register.
    pub fn recipe(&mut self, class: Class, recipe: Recipe) -> Vreg {
        let data = VregData { class, recipe: Some(recipe) };
        *self.constants.entry((class, recipe)).or_insert_with(|| self.listing.vregs.push(data))
    }

    fn address_of_symbol(&mut self, symbol: Symbol) -> Vreg {
        let data = VregData { class: Class::GENERAL, recipe: Some(Recipe::Address(symbol)) };
        *self.addresses[symbol].get_or_insert_with(|| self.listing.vregs.push(data))
    }

    /// The address of an `alloc`, which gets its room when it is first asked for.
    #[inline]
    fn address_of_local(&mut self, alloc: Value) -> Vreg {
        self.facts[alloc.index()].vreg.unwrap_or_else(|| self.add_local(alloc))
    }

    #[inline(never)]
    fn add_local(&mut self, alloc: Value) -> Vreg {
        let data = &self.func[alloc];
        let Imm::Element(element) = data.imm else { unreachable!("an alloc has an element") };
        let count = self.func.as_int(data.args[0]).map_or(u64::MAX, |count| count as u64);
        let offset = self.reserve(count.saturating_mul(element.bytes().into()));
        let data = VregData { class: Class::GENERAL, recipe: Some(Recipe::Local(offset)) };
        *self.facts[alloc.index()].vreg.insert(self.listing.vregs.push(data))
    }

    /// The offset of new room in the frame's locals.
    pub fn reserve(&mut self, bytes: u64) -> u32 {
        let bytes = bytes.clamp(1, MAX_LOCAL_BYTES + 1);
        let offset = self.local_bytes.next_multiple_of(bytes.next_power_of_two().min(64));
        self.local_bytes = offset + bytes;
        offset.min(MAX_LOCAL_BYTES) as u32
    }

    /// Has the prologue save the argument registers, the general ones first, and returns where.
    pub fn save_arguments(&mut self, convention: &Convention) -> Location {
        let [general, vectors] = [Bank::General, Bank::Vector]
            .map(|bank| convention.arguments[bank as usize].len() as u64);
        let known = self.listing.saved_arguments;
        let offset = known.unwrap_or_else(|| self.reserve(8 * general + 16 * vectors));
        self.listing.saved_arguments = Some(offset);
        Base::Locals.at(offset)
    }

    /// `value` times `scale`, if it is a small constant.
    #[inline]
    pub fn as_offset(&self, value: Value, scale: u8) -> Option<i32> {
        let offset = self.func.as_int(value)?.checked_mul(scale.into())?;
        (-MAX_FOLDED_OFFSET..MAX_FOLDED_OFFSET).contains(&offset).then_some(offset as i32)
    }

    /// `x` and the count, if `value` is a shift of `x` to the left that its user may absorb.
    pub fn as_shifted(&self, value: Value) -> Option<(Value, u8)> {
        let ValueData { args, ty, .. } = &self.func[value];
        let count = self.can_absorb(value, Op::Shl).then(|| self.func.as_bits(args[1]))??;
        Some((args[0], (count % u64::from(ty.scalar.bits())) as u8))
    }

    /// Where a pointer leads.
    #[inline]
    pub fn location(&mut self, pointer: Value) -> Location {
        let data = &self.func[pointer];
        let offset = (data.op == Op::PtrAdd).then(|| self.as_offset(data.args[1], 1)).flatten();
        let base = if offset.is_some() { data.args[0] } else { pointer };
        let location = if self.func[base].op == Op::Alloc {
            let address = self.address_of_local(base);
            let Some(Recipe::Local(start)) = self.listing.vregs[address].recipe else {
                unreachable!("an alloc is among the locals")
            };
            Base::Locals.at(start)
        } else {
            Location::behind(self.value(base))
        };
        location.plus(offset.unwrap_or(0))
    }

    pub fn note_call(&mut self, callee: Symbol) {
        self.listing.returns_twice |= tc_ir::External::returns_twice(self.func.text(callee));
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.facts[value.index()].uses == 1
    }

    /// Whether `value` is defined in the current block, so that repeating it here moves no work
    /// into a loop.
    pub fn is_near(&self, value: Value) -> bool {
        self.facts[value.index()].epoch >= self.block_epoch
    }

    /// Whether `value` is an `op` that its only user may compute here, as part of itself.
    #[inline]
    pub fn can_absorb(&self, value: Value, op: Op) -> bool {
        self.func[value].op == op && {
            let Facts { uses, epoch, .. } = self.facts[value.index()];
            uses == 1 && epoch >= if op.has(Traits::READS) { self.epoch } else { self.block_epoch }
        }
    }

    /// `x`, if `value` is `xor x, all ones`.
    pub fn as_not(&self, value: Value) -> Option<Value> {
        let data = &self.func[value];
        let ones = Some(data.ty.scalar.truncate(u64::MAX));
        match (data.op, &data.args[..]) {
            (Op::Xor, &[x, y]) if self.func.as_bits(y) == ones => Some(x),
            (Op::Xor, &[x, y]) if self.func.as_bits(x) == ones => Some(y),
            _ => None,
        }
    }

    /// A boolean without its nearby `not`, and whether it had one.
    pub fn without_not(&self, value: Value) -> (Value, bool) {
        let inner = self.as_not(value).filter(|_| self.is_near(value));
        (inner.unwrap_or(value), inner.is_some())
    }

    /// Whether the user of a boolean should set the flags itself, as its definition would.
    pub fn can_repeat_test(&self, value: Value) -> bool {
        let op = self.func[value].op;
        self.is_near(value) && (is_compare(op) || op == Op::AnyLane)
    }

    /// The operands of an `fma` without their `fneg`s, and whether that negates the product and
    /// the addend.
    pub fn fused_operands(&self, fma: &ValueData) -> ([Value; 3], [bool; 2]) {
        let [a, b, c] = [0, 1, 2].map(|position| match &self.func[fma.args[position]] {
            ValueData { op: Op::Fneg, args, .. } => (args[0], true),
            _ => (fma.args[position], false),
        });
        ([a.0, b.0, c.0], [a.1 != b.1, c.1])
    }

    /// Adds a pseudo-instruction whose result is held in `class`.
    pub fn pseudo(
        &mut self,
        pseudo: &'static Pseudo,
        ty: Type,
        class: Class,
        uses: &[Vreg],
    ) -> Vreg {
        let (action, result) = (Action::Pseudo(pseudo, ty), self.temporary(class));
        if let Constraints::Fixed(registers, clobbers) = pseudo.constraints {
            self.pin(
                &Vec::from_iter(uses.iter().copied().zip(registers.iter().copied())),
                clobbers,
            );
            self.add_step(action, None, self.listing.uses.len());
            self.arrive(result, registers[0]);
        } else {
            let first_use = self.listing.uses.len();
            uses.iter().for_each(|&vreg| self.add_use(vreg));
            self.add_step(action, Some(result), first_use);
        }
        result
    }

    #[inline]
    pub fn add_use(&mut self, vreg: Vreg) {
        self.listing.uses.push(Use::of(vreg, None));
    }

    /// Adds a step that has the uses from `first_use` on.
    #[inline]
    pub fn add_step(&mut self, action: Action, result: Option<Vreg>, first_use: usize) {
        let uses = Run::new(first_use, self.listing.uses.len());
        self.listing.steps.push(Step { action, result, uses, loc: self.loc });
    }

    #[inline]
    pub fn machine(&mut self, number: usize, result: Option<Vreg>, uses: &[Vreg]) {
        let first_use = self.listing.uses.len();
        uses.iter().for_each(|&vreg| self.add_use(vreg));
        self.add_step(Action::Machine(number as u32), result, first_use);
    }

    pub fn pin(&mut self, pins: &[(Vreg, Reg)], clobbers: RegSet) {
        let first_use = self.listing.uses.len();
        self.listing.uses.extend(pins.iter().map(|&(vreg, reg)| Use::of(vreg, Some(reg))));
        self.add_step(Action::Pin { clobbers }, None, first_use);
    }

    pub fn arrive(&mut self, vreg: Vreg, reg: Reg) {
        self.add_step(Action::Arrive(reg), Some(vreg), self.listing.uses.len());
    }

    /// The error for `what`, which the back end cannot compile.
    #[cold]
    pub fn refuse(&self, what: impl std::fmt::Display, loc: Loc) -> Diagnostic {
        let message = format!("`{}` has {what}, which has no machine code", self.func.name);
        Diagnostic::new(Code::NoMachineCode, message).at(self.func, loc)
    }

    #[cold]
    fn refuse_type(&self, data: &ValueData) -> Diagnostic {
        self.refuse(format_args!("the type {}", data.ty), data.loc)
    }

    /// The error for an instruction that the target has no code for.
    #[cold]
    pub fn refuse_instruction(&self, data: &ValueData) -> Diagnostic {
        self.refuse(format_args!("`{}.{}`", data.op.name(), data.ty), data.loc)
    }
}

pub fn is_compare(op: Op) -> bool {
    op.info().result == tc_ir::Class::Bool && op.is_pure() && op.info().operands.len() == 2
}

/// The intrinsic `data` as a pseudo-instruction, if `table` has one for it.
pub fn by_pseudo<'f>(
    target: &mut impl Lower<'f>,
    table: &'static [Pseudo],
    data: &ValueData,
) -> Option<Vreg> {
    let (pseudo, class) = (crate::pseudo::find(table, data.op, data.ty)?, target.held(data.ty));
    let selector = target.selector();
    let uses = Vec::from_iter(data.args.iter().map(|&arg| selector.value(arg)));
    Some(selector.pseudo(pseudo, data.ty, class, &uses))
}

/// Where `value` is held, or the refusal of its type.
#[inline]
pub fn class_of<'f>(target: &mut impl Lower<'f>, value: Value) -> Result<Class> {
    let data = &target.selector().func[value];
    let is_held = match data.ty.scalar {
        Scalar::Void | Scalar::Ref => false,
        _ if data.ty.is_vector() => data.ty.space().is_none() && target.holds_vector(data.ty),
        _ => true,
    };
    if is_held { Ok(target.held(data.ty)) } else { Err(target.selector().refuse_type(data)) }
}
