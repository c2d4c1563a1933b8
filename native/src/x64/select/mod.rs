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
mod stack;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tc_ir::{CpuLevel, Function, Op, Result, Scalar, Type, Value};

use super::encode::Form;
use super::inst::{Addressing, Inst, Masking, Operation, Selection};
use super::row::{Flags, Kind};
use crate::layout::Layout;
use crate::listing::{Condition, Listing, Recipe, Vreg};
use crate::registers::{Bank, Class};
use crate::select::{Lower, Selector};

const GENERAL: Class = Class { bank: Bank::General, bytes: 8 };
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

struct Select<'f> {
    func: &'f Function,
    level: CpuLevel,
    selector: Selector<'f>,
    selection: Selection,
    /// For each call, the results that are read: their number, type and register.
    call_results: FxHashMap<Value, Vec<(usize, Type, Vreg)>>,
    /// The scalar loads whose only use is a later `splat`, with its type.
    broadcasts: FxHashMap<Value, Type>,
}

/// Fills an empty `listing`, and empty `insts`.
pub fn select(
    func: &Function,
    layout: &Layout,
    level: CpuLevel,
    listing: Listing,
    insts: Vec<Inst>,
) -> Result<(Listing, Selection)> {
    let mut select = Select {
        func,
        level,
        selector: Selector::new(func, listing),
        selection: Selection { insts, ..Selection::default() },
        call_results: FxHashMap::default(),
        broadcasts: FxHashMap::default(),
    };
    let listing = crate::select::select(&mut select, layout)?;
    Ok((listing, select.selection))
}

impl<'f> Lower<'f> for Select<'f> {
    fn selector(&mut self) -> &mut Selector<'f> {
        &mut self.selector
    }

    fn class(&self, ty: Type) -> Option<Class> {
        let fits = || {
            let bytes = u32::from(self.lane_bytes(ty)) * u32::from(ty.lanes);
            matches!(ty.lanes, 4 | 8 | 16) && Some(bytes) <= self.level.vector_bytes()
        };
        match (ty.scalar, ty.is_vector()) {
            (Scalar::Void | Scalar::Ref, _) | (Scalar::Ptr(_), true) => None,
            (_, true) if !fits() => None,
            _ => Some(self.class_of(ty)),
        }
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Vreg {
        let class = self.class_of(ty);
        let (bits, lane_bytes) = match class.bank {
            Bank::Mask => (bits * lane_bits(ty), 2),
            Bank::Vector if ty.is_bool() => (bits * u64::from(u32::MAX), 4),
            _ => (bits, self.lane_bytes(ty)),
        };
        self.selector.recipe(class, Recipe::Splat { bits, lane_bytes })
    }

    fn instruction(&mut self, inst: Value) -> Result<Option<Vreg>> {
        use Op::*;
        let data = &self.func[inst];
        // Each operand's type is checked where it is defined, but that comes later.
        for &arg in &data.args {
            if self.func.ty(arg).is_vector() && self.func.ty(arg) != data.ty {
                crate::select::class_of(self, arg)?;
            }
        }
        let result = match data.op {
            Call | CallIndirect => return self.call(inst),
            Store | VolatileStore | MaskedStore | Scatter if self.store(data).is_some() => {
                return Ok(None);
            }
            Load | MaskedLoad | Gather => self.early_broadcast(inst).or_else(|| self.load(data)),
            VolatileLoad => self.load(data),
            StackAlloc | StackRelease | VaStart | ByValue | ByValueParam | Trap => {
                return Ok(self.stack_operation(data));
            }
            AtomicLoad => Some(self.atomic_load(data)),
            AtomicCas => Some(self.compare_exchange(data)),
            Fence => {
                self.add(Inst::Fence, None, &[]);
                return Ok(None);
            }
            CallResult => Some(self.call_result(data)),
            Alloc | GlobalAddr | PtrAdd => Some(self.pointer(inst)),
            Ieq | Ine | Slt | Sle | Ult | Ule | Feq | Fne | Flt | Fle | AnyLane => {
                Some(self.boolean(inst))
            }
            Select => self.choose(data),
            Sext | Zext | Trunc | Fconvert | IntToFloat | FloatToInt | Bitcast => {
                self.convert(data)
            }
            Splat | Iota | Extract | MaskBits => self.across_lanes(data),
            _ if data.ty.is_float() => self.float(data),
            _ => self.integer(data),
        };
        result.map(Some).ok_or_else(|| {
            self.selector.refuse(format_args!("`{}.{}`", data.op.name(), data.ty), data.loc)
        })
    }

    fn condition(&mut self, test: Value) -> Condition {
        self.flags(test)
    }

    fn receive(&mut self) -> Vec<Vreg> {
        self.parameters()
    }

    fn deliver(&mut self, results: &[Value]) -> Result<()> {
        self.results(results)
    }
}

/// A bit for each lane.
fn lane_bits(ty: Type) -> u64 {
    (1 << ty.lanes) - 1
}

impl Select<'_> {
    fn has_mask_registers(&self) -> bool {
        self.level == CpuLevel::Avx512
    }

    /// The width of a lane in a register.
    fn lane_bytes(&self, ty: Type) -> u8 {
        match ty.scalar {
            Scalar::I64 | Scalar::F64 | Scalar::Ptr(_) => 8,
            Scalar::Bool if ty.lanes == 4 && !self.has_mask_registers() => 8,
            _ => 4,
        }
    }

    /// The size of an instruction that works on `ty`.
    fn size(&self, ty: Type) -> u8 {
        match ty.scalar {
            Scalar::Bool if ty.is_vector() => 32,
            Scalar::F32 | Scalar::F64 if !ty.is_vector() => 16,
            _ => self.lane_bytes(ty) * ty.lanes,
        }
    }

    fn class_of(&self, ty: Type) -> Class {
        match self.size(ty) {
            ..16 => GENERAL,
            _ if ty.is_bool() && self.has_mask_registers() => MASK,
            bytes => Class { bank: Bank::Vector, bytes },
        }
    }

    /// The one of `choices` for lanes of 32 bits, or else that for 64.
    fn by_width<T>(&self, ty: Type, choices: [T; 2]) -> T {
        let [narrow, wide] = choices;
        if self.lane_bytes(ty) == 4 { narrow } else { wide }
    }

    fn value(&mut self, value: Value) -> Vreg {
        self.selector.value(value)
    }

    fn add(&mut self, inst: Inst, result: Option<Vreg>, uses: &[Vreg]) {
        self.selector.machine(self.selection.insts.len(), result, uses);
        self.selection.insts.push(inst);
    }

    fn operation(&mut self, form: Form, sources: &[Input], under: Under) -> Option<Vreg> {
        let (masking, mask, otherwise) = match under {
            Under::Nothing => (None, None, None),
            Under::Zeroing(mask) => (Some(Masking::Zero), Some(mask), None),
            Under::Merging { mask, otherwise } => {
                (Some(Masking::Merge), Some(mask), Some(otherwise))
            }
            Under::Mask(mask) => (Some(Masking::Inherent), Some(mask), None),
        };
        let mut uses = SmallVec::<[Vreg; 8]>::new();
        let mut add_use = |vreg: Option<Vreg>| vreg.into_iter().for_each(|vreg| uses.push(vreg));
        add_use(otherwise);
        let mut address = None;
        for (position, &source) in sources.iter().enumerate() {
            match source {
                Input::Reg(vreg) => add_use(Some(vreg)),
                Input::Memory(memory) => address = Some((position as u8, memory)),
            }
        }
        add_use(mask);
        if let Some((_, Address { base, index, .. })) = address {
            add_use(base);
            add_use(index);
        }
        let row = form.opcode.row();
        let result = (sources.len() < row.operands.len() || row.has(Flags::FMA)).then(|| {
            self.selector.temporary(match row.operands[0].1 {
                Kind::General | Kind::Byte => GENERAL,
                Kind::Vector => Class { bank: Bank::Vector, bytes: form.size.max(16) },
                Kind::Mask => MASK,
            })
        });
        let memory = address.map(|(position, address)| (position, address.addressing));
        let operation = Operation { form, source_count: sources.len() as u8, memory, masking };
        self.add(Inst::Operation(operation), result, &uses);
        result
    }

    /// Adds an instruction whose first operand is its result, and `sources` the others.
    fn masked(&mut self, form: Form, sources: &[Input], under: Under) -> Vreg {
        self.operation(form, sources, under).expect("the sources leave room for a result")
    }

    fn compute(&mut self, form: Form, sources: &[Input]) -> Vreg {
        self.masked(form, sources, Under::Nothing)
    }

    /// Like [`compute`](Self::compute), on registers alone.
    fn apply<const N: usize>(&mut self, form: Form, sources: [Vreg; N]) -> Vreg {
        self.compute(form, &sources.map(Input::Reg))
    }

    /// Adds an instruction that writes only memory or the flags.
    fn perform(&mut self, form: Form, operands: &[Input]) {
        self.operation(form, operands, Under::Nothing);
    }

    /// `value` as the r/m operand of `form`.
    fn operand(&mut self, value: Value, form: Form) -> Input {
        self.absorb_load(value, form).unwrap_or_else(|| self.value(value).into())
    }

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
