//! Chooses the instructions for legalised IR.
//!
//! Most operations are one row of the table. The rest, and the patterns that cover several IR
//! instructions, are written out by subject in the modules below.

mod arithmetic;
mod call;
mod compare;
mod convert;
mod lanes;
mod memory;

use smallvec::SmallVec;
use tc_ir::{Function, Op, Result, Type, Value, ValueData};

use super::encode::Form;
use super::inst::Inst;
use super::pseudos::PSEUDOS;
use super::table::Opcode::{self, Dmb, Udf};
use crate::layout::Layout;
use crate::listing::{Condition, Recipe, Vreg};
use crate::registers::{Bank, Class};
use crate::select::{Lower, Selector, by_pseudo};

const VECTOR: Class = Class { bank: Bank::Vector, bytes: 16 };
const FLOAT: Class = Class { bank: Bank::Vector, bytes: 8 };

struct Select<'f, 'i> {
    func: &'f Function,
    selector: Selector<'f>,
    insts: &'i mut Vec<Inst>,
}

pub fn select(selector: Selector, layout: &Layout, insts: &mut Vec<Inst>) -> Result<()> {
    crate::select::select(&mut Select { func: selector.func, selector, insts }, layout)
}

impl<'f> Lower<'f> for Select<'f, '_> {
    fn selector(&mut self) -> &mut Selector<'f> {
        &mut self.selector
    }

    fn holds_vector(&self, ty: Type) -> bool {
        ty.lanes == 2 || ty.lanes == 4 && !is_wide(ty)
    }

    fn held(&self, ty: Type) -> Class {
        match ty.is_vector() {
            true => VECTOR,
            false if ty == Type::F32 || ty == Type::F64 => FLOAT,
            false => Class::GENERAL,
        }
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Vreg {
        let recipe = match ty.is_bool() && ty.is_vector() {
            true => Recipe::Splat { bits: bits * u64::MAX, lane_bytes: 8 },
            false => Recipe::Splat { bits, lane_bytes: lane_bytes(ty) },
        };
        self.selector.recipe(self.held(ty), recipe)
    }

    fn instruction(&mut self, _: Value, data: &ValueData) -> Result<Option<Vreg>> {
        use Op::*;
        let result = match data.op {
            Load | VolatileLoad | MaskedLoad if self.is_unmasked(data) => Some(self.load(data)),
            Store | VolatileStore | MaskedStore if self.is_unmasked(data) => {
                self.store(data);
                return Ok(None);
            }
            AtomicLoad | AtomicCas => self.atomic(data),
            StackAlloc | StackRelease | VaStart => return Ok(self.stack_operation(data)),
            Prefetch => return Ok(None),
            Fence | Trap => {
                self.perform(if data.op == Fence { Dmb } else { Udf }.wide(), &[]);
                return Ok(None);
            }
            PtrAdd => Some(self.add_to_pointer(data.args[0], data.args[1], 0)),
            Ieq | Ine | Slt | Sle | Ult | Ule | Feq | Fne | Flt | Fle | AnyLane => {
                Some(self.boolean(data))
            }
            Select => self.choose(data),
            Sext | Zext | Trunc | Fconvert | IntToFloat | FloatToInt | Bitcast => {
                self.convert(data)
            }
            Splat | Iota | Extract | Insert | MaskBits => self.across_lanes(data),
            _ => self.arithmetic(data).or_else(|| by_pseudo(self, PSEUDOS, data)),
        };
        result.map(Some).ok_or_else(|| self.selector.refuse_instruction(data))
    }

    fn condition(&mut self, test: Value) -> Condition {
        self.flags(test)
    }
}

/// Whether a value, or each of its lanes, takes 64 bits in its register.
fn is_wide(ty: Type) -> bool {
    ty.scalar.bits() == 64 || ty.is_bool() && ty.lanes == 2
}

fn lane_bytes(ty: Type) -> u8 {
    if is_wide(ty) { 8 } else { 4 }
}

impl Opcode {
    /// At the width of `ty`.
    fn on(self, ty: Type) -> Form {
        self.wide_if(is_wide(ty))
    }
}

impl Select<'_, '_> {
    fn value(&mut self, value: Value) -> Vreg {
        self.selector.value(value)
    }

    fn add(&mut self, inst: Inst, result: Option<Vreg>, uses: &[Vreg]) {
        self.selector.machine(self.insts.len(), result, uses);
        self.insts.push(inst);
    }

    /// Adds an instruction that has a result.
    fn compute(&mut self, inst: Inst, class: Class, uses: &[Vreg]) -> Vreg {
        let result = self.selector.temporary(class);
        self.add(inst, Some(result), uses);
        result
    }

    /// Adds a row whose first operand is its result.
    fn apply(&mut self, form: Form, sources: &[Vreg]) -> Vreg {
        let is_general = form.opcode.row().result == Some(Bank::General);
        self.compute(Inst::Plain(form), if is_general { Class::GENERAL } else { VECTOR }, sources)
    }

    /// Like [`apply`](Self::apply), on IR values.
    fn apply_to(&mut self, form: Form, sources: &[Value]) -> Vreg {
        let sources: SmallVec<[Vreg; 4]> = sources.iter().map(|&it| self.value(it)).collect();
        self.apply(form, &sources)
    }

    /// Applies rows of one width and one operand, each to the result of the one before.
    fn chain(&mut self, first: Vreg, opcodes: &[Opcode]) -> Vreg {
        opcodes.iter().fold(first, |vreg, opcode| self.apply(opcode.narrow(), &[vreg]))
    }

    /// Adds a row that has no result.
    fn perform(&mut self, form: Form, sources: &[Vreg]) {
        self.add(Inst::Plain(form), None, sources);
    }
}
