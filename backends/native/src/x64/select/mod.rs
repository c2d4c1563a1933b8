//! Chooses the instructions for legalised IR.
//!
//! Most operations are one row of the table. The rest, and the patterns that cover several IR
//! instructions, are written out by subject in the modules below.

mod arithmetic;
mod call;
mod compare;
mod convert;
mod float;
mod lanes;
mod memory;
mod passed;
mod permute;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use tc_ir::{CpuLevel, Function, Op, Result, Scalar, Type, Value, ValueData};

use super::encode::Form;
use super::inst::{Addressing, Inst, Masking, Operation};
use super::pseudos::PSEUDOS;
use super::row::{Flags, Kind};
use crate::layout::Layout;
use crate::listing::{Action, Condition, Recipe, Vreg};
use crate::registers::{Bank, Class};
use crate::select::{Lower, Selector, by_pseudo};

const MASK: Class = Class { bank: Bank::Mask, bytes: 8 };

#[derive(Clone, Copy)]
struct Address {
    addressing: Addressing,
    base: Option<Vreg>,
    index: Option<Vreg>,
}

#[derive(Clone, Copy)]
enum Input {
    Reg(Vreg),
    Memory(Address),
}

impl From<Vreg> for Input {
    fn from(vreg: Vreg) -> Input {
        Input::Reg(vreg)
    }
}

/// The mask of an instruction, with what [`Masking`] needs.
#[derive(Clone, Copy)]
enum Under {
    Nothing,
    Zeroing(Vreg),
    Merging { mask: Vreg, otherwise: Vreg },
    Mask(Vreg),
}

impl Under {
    fn mask(self) -> Option<(Vreg, Masking)> {
        match self {
            Under::Nothing => None,
            Under::Zeroing(mask) => Some((mask, Masking::Zero)),
            Under::Merging { mask, .. } => Some((mask, Masking::Merge)),
            Under::Mask(mask) => Some((mask, Masking::Inherent)),
        }
    }
}

struct Select<'f, 'i> {
    func: &'f Function,
    level: CpuLevel,
    selector: Selector<'f>,
    insts: &'i mut Vec<Inst>,
    /// The scalar loads whose only use is a later `splat`, with its type.
    broadcasts: FxHashMap<Value, Type>,
    widest_passed_bytes: OnceCell<u32>,
}

pub fn select(selector: Selector, layout: &Layout, insts: &mut Vec<Inst>) -> Result<()> {
    let (func, level, broadcasts) = (selector.func, selector.level, FxHashMap::default());
    let widest_passed_bytes = OnceCell::new();
    let mut target = Select { func, level, selector, insts, broadcasts, widest_passed_bytes };
    crate::select::select(&mut target, layout)
}

impl<'f> Lower<'f> for Select<'f, '_> {
    fn selector(&mut self) -> &mut Selector<'f> {
        &mut self.selector
    }

    fn holds_vector(&self, ty: Type) -> bool {
        self.computes_with(ty) || self.only_passes(ty)
    }

    #[inline]
    fn held(&self, ty: Type) -> Class {
        held(ty, self.level)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Vreg {
        let class = self.held(ty);
        let (bits, lane_bytes) = match class.bank {
            Bank::Mask => (bits * lane_bits(ty), 2),
            Bank::Vector if ty.is_bool() => (bits * u64::from(u32::MAX), 4),
            _ => (bits, self.lane_bytes(ty)),
        };
        self.selector.recipe(class, Recipe::Splat { bits, lane_bytes })
    }

    fn instruction(&mut self, inst: Value, data: &ValueData) -> Result<Option<Vreg>> {
        use Op::*;
        let result = match data.op {
            _ if self.has_passed_vector(data) => self.passed_vector(data),
            Store | VolatileStore | MaskedStore | Scatter if self.store(data).is_some() => {
                return Ok(None);
            }
            Load | MaskedLoad | Gather => self.early_broadcast(inst).or_else(|| self.load(data)),
            VolatileLoad => self.load(data),
            StackAlloc | StackRelease => return Ok(self.move_stack(data)),
            VaStart => {
                self.start_variable_arguments(data.args[0]);
                return Ok(None);
            }
            AtomicLoad => Some(self.atomic_load(data)),
            AtomicAdd => self.exchange_add(data),
            AtomicCas => Some(self.compare_exchange(data)),
            Prefetch => {
                self.prefetch(data);
                return Ok(None);
            }
            Fence | Trap => {
                self.add(if data.op == Fence { Inst::Fence } else { Inst::Trap }, None, &[]);
                return Ok(None);
            }
            PtrAdd => Some(self.add_to_pointer(data)),
            Ieq | Ine | Slt | Sle | Ult | Ule | Feq | Fne | Flt | Fle | AnyLane => {
                Some(self.boolean(inst))
            }
            Select => self.choose(data),
            Sext | Zext | Trunc | Fconvert | IntToFloat | FloatToInt | Bitcast => {
                self.convert(data)
            }
            Permute => Some(self.permute(data)),
            Join => Some(self.join(data)),
            Slice => Some(self.slice(data)),
            Insert => self.insert(data),
            Splat | Iota | Extract | MaskBits => self.across_lanes(data),
            _ if data.ty.is_float() => self.float(data),
            _ => self.integer(data),
        };
        let result = result.or_else(|| by_pseudo(self, PSEUDOS, data));
        result.map(Some).ok_or_else(|| self.selector.refuse_instruction(data))
    }

    fn condition(&mut self, test: Value) -> Condition {
        self.flags(test)
    }
}

/// The width of a lane in a register.
fn lane_bytes(ty: Type, level: CpuLevel) -> u8 {
    match ty.scalar {
        Scalar::I64 | Scalar::F64 | Scalar::Ptr(_) => 8,
        Scalar::Bool if ty.lanes == 4 && level != CpuLevel::Avx512 => 8,
        _ => 4,
    }
}

/// The size of an instruction that works on `ty`.
#[inline]
fn size(ty: Type, level: CpuLevel) -> u8 {
    match (ty.is_vector(), ty.scalar) {
        (false, Scalar::F32 | Scalar::F64) => 16,
        (false, Scalar::I64 | Scalar::Ptr(_)) => 8,
        (false, _) => 4,
        (true, Scalar::Bool) => 32,
        (true, _) => lane_bytes(ty, level).saturating_mul(ty.lanes),
    }
}

#[inline]
pub fn held(ty: Type, level: CpuLevel) -> Class {
    match size(ty, level) {
        ..16 => Class::GENERAL,
        _ if ty.is_bool() && level == CpuLevel::Avx512 => MASK,
        bytes => Class { bank: Bank::Vector, bytes },
    }
}

/// A bit for each lane.
fn lane_bits(ty: Type) -> u64 {
    (1 << ty.lanes) - 1
}

impl Select<'_, '_> {
    fn has_mask_registers(&self) -> bool {
        self.level == CpuLevel::Avx512
    }

    /// Whether the level has arithmetic for the vector `ty`.
    fn computes_with(&self, ty: Type) -> bool {
        let bytes = u32::from(self.lane_bytes(ty)) * u32::from(ty.lanes);
        matches!(ty.lanes, 4 | 8 | 16) && Some(bytes) <= self.level.vector_bytes()
    }

    fn lane_bytes(&self, ty: Type) -> u8 {
        lane_bytes(ty, self.level)
    }

    #[inline]
    fn size(&self, ty: Type) -> u8 {
        size(ty, self.level)
    }

    /// The one of `choices` for lanes of 32 bits, or else that for 64.
    fn by_width<T>(&self, ty: Type, choices: [T; 2]) -> T {
        let [narrow, wide] = choices;
        if self.lane_bytes(ty) == 4 { narrow } else { wide }
    }

    #[inline]
    fn value(&mut self, value: Value) -> Vreg {
        self.selector.value(value)
    }

    #[inline]
    fn add(&mut self, inst: Inst, result: Option<Vreg>, uses: &[Vreg]) {
        self.selector.machine(self.insts.len(), result, uses);
        self.insts.push(inst);
    }

    /// Inlined, so that each of the wrappers below keeps only the part that it needs.
    #[inline(always)]
    fn operation(&mut self, form: Form, sources: &[Input], under: Under) -> Option<Vreg> {
        let first_use = self.selector.listing.uses.len();
        if let Under::Merging { otherwise, .. } = under {
            self.selector.add_use(otherwise);
        }
        let mut address = None;
        for (position, source) in sources.iter().enumerate() {
            match source {
                Input::Reg(vreg) => self.selector.add_use(*vreg),
                Input::Memory(memory) => address = Some((position as u8, memory)),
            }
        }
        let masking = under.mask().map(|(mask, masking)| {
            self.selector.add_use(mask);
            masking
        });
        if let Some((_, address)) = address {
            address.base.into_iter().for_each(|base| self.selector.add_use(base));
            address.index.into_iter().for_each(|index| self.selector.add_use(index));
        }
        let row = form.opcode.row();
        let result = (sources.len() < row.operands.len() || row.has(Flags::FMA)).then(|| {
            self.selector.temporary(match row.operands[0].1 {
                Kind::General | Kind::Byte => Class::GENERAL,
                Kind::Vector => Class { bank: Bank::Vector, bytes: form.size.max(16) },
                Kind::Mask => MASK,
            })
        });
        let memory = address.map(|(position, address)| (position, address.addressing));
        let operation = Operation { form, source_count: sources.len() as u8, memory, masking };
        self.selector.add_step(Action::Machine(self.insts.len() as u32), result, first_use);
        self.insts.push(Inst::Operation(operation));
        result
    }

    /// Adds an instruction whose first operand is its result, and `sources` the others.
    #[inline(never)]
    fn masked(&mut self, form: Form, sources: &[Input], under: Under) -> Vreg {
        self.operation(form, sources, under).expect("the sources leave room for a result")
    }

    /// Like [`masked`](Self::masked), in all lanes.
    #[inline(never)]
    fn compute<const N: usize>(&mut self, form: Form, sources: &[Input; N]) -> Vreg {
        self.operation(form, sources, Under::Nothing).expect("the sources leave room for a result")
    }

    /// Like [`compute`](Self::compute), on registers alone.
    fn apply<const N: usize>(&mut self, form: Form, sources: [Vreg; N]) -> Vreg {
        self.compute(form, &sources.map(Input::Reg))
    }

    /// Adds an instruction that writes only memory or the flags.
    #[inline(never)]
    fn perform<const N: usize>(&mut self, form: Form, operands: &[Input; N]) {
        self.operation(form, operands, Under::Nothing);
    }

    /// Like [`perform`](Self::perform), under a mask if there is one.
    fn perform_under(&mut self, form: Form, operands: &[Input; 2], mask: Option<Vreg>) {
        match mask {
            Some(mask) => _ = self.operation(form, operands, Under::Mask(mask)),
            None => self.perform(form, operands),
        }
    }

    /// `value` as the r/m operand of `form`.
    #[inline]
    fn operand(&mut self, value: Value, form: Form) -> Input {
        self.absorb_load(value, form).unwrap_or_else(|| self.value(value).into())
    }

    #[inline]
    fn unary(&mut self, form: Form, value: Value) -> Vreg {
        let source = self.operand(value, form);
        self.compute(form, &[source])
    }

    fn binary(&mut self, form: Form, left: Value, right: Value, under: Under) -> Vreg {
        let swaps = form.opcode.row().has(Flags::COMMUTES)
            && self.absorbable_load(right, form).is_none()
            && self.absorbable_load(left, form).is_some();
        let (left, right) = if swaps { (right, left) } else { (left, right) };
        let sources = [self.value(left).into(), self.operand(right, form)];
        self.masked(form, &sources, under)
    }
}
