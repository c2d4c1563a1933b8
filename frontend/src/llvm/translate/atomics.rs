//! Atomic instructions. What tc's IR has no operation for is a loop over `atomic_cas`.
use smallvec::smallvec;
use tc_bitcode as ll;
use tc_ir::{Builder, Op, Order, Ordering, Result, Scope, Type, Value};

use super::address::Address;
use super::body::Body;
use super::integer::{Lane, emit_int, reinterpret, resize_word};
use super::parts::word_type;
use super::{Parts, float, unsupported};

/// Where an atomic value is: all of a word, or some of its bytes.
struct Cell {
    place: [Value; 2],
    word: Type,
    ty: Type,
    /// How many bits of the word lie below the value, if it is narrower.
    shift: Option<Value>,
}

impl Cell {
    fn load(&self, b: &mut Builder) -> Value {
        b.typed(Op::AtomicLoad, self.word, &self.place)
    }

    fn extract(&self, b: &mut Builder, word: Value) -> Value {
        let lowered = self.shift.map_or(word, |shift| b.op(Op::Ushr, &[word, shift]));
        let int = resize_word(b, lowered, word_type(self.ty.scalar.bits()));
        reinterpret(b, int, self.ty)
    }

    fn insert(&self, b: &mut Builder, word: Value, value: Value) -> Value {
        let int = Lane::of(b, value).to_int(b).word();
        let Some(shift) = self.shift else { return int };
        let ones = b.constant(self.word, self.ty.scalar.truncate(u64::MAX));
        let new = resize_word(b, int, self.word);
        let [mask, new] = [ones, new].map(|bits| b.op(Op::Shl, &[bits, shift]));
        let others = b.not(mask);
        let kept = b.op(Op::And, &[word, others]);
        b.op(Op::Or, &[kept, new])
    }

    /// Replaces the value with what `change` makes of it, and gives the old one.
    fn update(&self, b: &mut Builder, change: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
        let word = b.update_atomically(self.place, self.word, |b, word| {
            let old = self.extract(b, word);
            let new = change(b, old);
            self.insert(b, word, new)
        });
        self.extract(b, word)
    }
}

impl<'m> Body<'_, 'm> {
    fn cell(&mut self, pointer: ll::Value<'m>, value: ll::Type<'m>) -> Result<Cell> {
        let ty = match self.unit.parts(value)?[..] {
            [part] if part.bits >= 32 || !self.is_kernel() => part.ty,
            _ => return Err(unsupported(format_args!("an atomic {value}"))),
        };
        let (address, word) = (self.address(pointer)?, word_type(ty.scalar.bits().max(32)));
        if ty.bytes() >= 4 {
            return Ok(Cell { place: self.element(address, word), word, ty, shift: None });
        }
        let (pointer, b) = (self.pointer(address), &mut self.b);
        let number = reinterpret(b, pointer, Type::I64);
        let skipped = emit_int(b, Op::And, number, 3);
        let (back, bits) = (emit_int(b, Op::Imul, skipped, -1), emit_int(b, Op::Shl, skipped, 3));
        let (start, shift) = (b.op(Op::PtrAdd, &[pointer, back]), resize_word(b, bits, word));
        Ok(Cell { place: self.element(Address::at(start), word), word, ty, shift: Some(shift) })
    }

    /// Translates `inst` with `build`, and gives what that makes the order and the scope of `inst`.
    pub fn ordered<T>(
        &mut self,
        inst: ll::Value<'m>,
        build: impl FnOnce(&mut Self, ll::Value<'m>) -> Result<T>,
    ) -> Result<T> {
        use ll::Ordering::*;
        let order = match (inst.ordering(), inst.ordering().max(inst.failure_ordering())) {
            (_, Sequential) => Order::Sequential,
            (Release, _) if inst.failure_ordering() == Acquire => Order::AcquireRelease,
            (_, AcquireRelease) => Order::AcquireRelease,
            (_, Release) => Order::Release,
            (_, Acquire) => Order::Acquire,
            _ => Order::Relaxed,
        };
        let first = self.b.values.len();
        let result = build(self, inst)?;
        let is_in_group = self.is_kernel() && GROUP_SCOPES.contains(&inst.scope());
        let scope = if is_in_group { Scope::Group } else { Scope::Device };
        self.b.order_since(first, Ordering { order, scope });
        Ok(result)
    }

    pub fn fence(&mut self, _: ll::Value<'m>) -> Result<()> {
        self.b.op(Op::Fence, &[]);
        Ok(())
    }

    pub fn atomic_load(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        let cell = self.cell(inst.operand(0), inst.ty())?;
        let word = cell.load(&mut self.b);
        Ok(smallvec![cell.extract(&mut self.b, word)])
    }

    pub fn atomic_store(&mut self, inst: ll::Value<'m>) -> Result<()> {
        let cell = self.cell(inst.operand(1), inst.operand(0).ty())?;
        let value = self.scalar(inst.operand(0))?;
        cell.update(&mut self.b, |_, _| value);
        Ok(())
    }

    pub fn atomic_update(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        self.ordered(inst, |body, inst| body.update_in_any_order(inst, inst.atomic_operation()))
    }

    pub fn compare_exchange(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        self.ordered(inst, Self::exchange_in_any_order)
    }

    /// `inst` has a pointer and a value as its first operands.
    pub fn update_in_any_order(&mut self, inst: ll::Value<'m>, operation: u32) -> Result<Parts> {
        let (cell, operand) = (self.cell(inst.operand(0), inst.ty())?, self.lane(inst.operand(1))?);
        if operation > LAST_OPERATION {
            return Err(unsupported(format_args!("the instruction `{inst:.200}`")));
        }
        if let Some(op) = own_operation(operation, cell.ty).filter(|_| self.is_kernel()) {
            let b = &mut self.b;
            let negates = b.bool(operation == SUBTRACT);
            let operand = if op == Op::AtomicAdd { operand.negate_if(b, negates) } else { operand };
            return Ok(smallvec![b.typed(
                op,
                cell.ty,
                &[cell.place[0], cell.place[1], operand.word()]
            )]);
        }
        Ok(smallvec![cell.update(&mut self.b, |b, old| {
            let old = Lane::of(b, old);
            updated(b, operation, &old, &operand)
        })])
    }

    fn exchange_in_any_order(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        let cell = self.cell(inst.operand(0), inst.operand(1).ty())?;
        let (expected, new) = (self.lane(inst.operand(1))?, self.lane(inst.operand(2))?);
        let b = &mut self.b;
        let [expected, new] = [expected, new].map(|lane| lane.to_int(b).word());
        let old = match cell.shift {
            None => {
                b.typed(Op::AtomicCas, cell.word, &[cell.place[0], cell.place[1], expected, new])
            }
            Some(_) => cell.update(b, |b, old| {
                let matches = b.op(Op::Ieq, &[old, expected]);
                b.op(Op::Select, &[matches, new, old])
            }),
        };
        Ok(smallvec![reinterpret(b, old, cell.ty), b.op(Op::Ieq, &[old, expected])])
    }
}

/// What NVIDIA's, AMD's and SPIR-V's targets call a work-group, and the scopes within one.
const GROUP_SCOPES: [&str; 5] = ["block", "workgroup", "wavefront", "subgroup", "singlethread"];

const SUBTRACT: u32 = 2;
/// Counting up to the operand and down from it, over and over.
pub const COUNT_UP: u32 = 15;
pub const COUNT_DOWN: u32 = 16;
const LAST_OPERATION: u32 = 20;

/// The operation that a kernel has for an `LLVMAtomicRMWBinOp`.
fn own_operation(operation: u32, ty: Type) -> Option<Op> {
    Some(match (operation, ty) {
        (0, Type::I32) => Op::AtomicSwap,
        (1 | SUBTRACT, Type::I32) => Op::AtomicAdd,
        (3, Type::I32) => Op::AtomicAnd,
        (5, Type::I32) => Op::AtomicOr,
        (6, Type::I32) => Op::AtomicXor,
        (7, Type::I32) => Op::AtomicSmax,
        (8, Type::I32) => Op::AtomicSmin,
        (11, Type::F32) => Op::AtomicFadd,
        _ => return None,
    })
}

/// What an `LLVMAtomicRMWBinOp` stores.
fn updated(b: &mut Builder, operation: u32, old: &Lane, operand: &Lane) -> Value {
    let pair = [old.word(), operand.word()];
    let lane = match operation {
        0 => operand.clone(),
        1 => old.binary(b, Op::Iadd, operand),
        2 => old.binary(b, Op::Isub, operand),
        3 => old.binary(b, Op::And, operand),
        4 => old.binary(b, Op::And, operand).with(b, Op::Xor, -1),
        5 => old.binary(b, Op::Or, operand),
        6 => old.binary(b, Op::Xor, operand),
        7 | 8 => old.extreme(b, Op::Slt, operation == 7, operand),
        9 | 10 => old.extreme(b, Op::Ult, operation == 9, operand),
        11 => return b.op(Op::Fadd, &pair),
        12 => return b.op(Op::Fsub, &pair),
        13 => return float::extreme_number(b, Op::Fmax, &pair),
        14 => return float::extreme_number(b, Op::Fmin, &pair),
        COUNT_UP => {
            let is_below = old.compare(b, Op::Ult, operand);
            let zero = Lane::constant(b, old.bits, 0);
            old.with(b, Op::Iadd, 1).or_else(b, is_below, &zero)
        }
        COUNT_DOWN => old.with(b, Op::Isub, 1).extreme(b, Op::Ult, false, operand),
        17 => {
            let is_enough = operand.compare(b, Op::Ule, old);
            old.binary(b, Op::Isub, operand).or_else(b, is_enough, old)
        }
        18 => old.saturating(b, Op::Isub, false, operand),
        19 => return b.op(Op::Fmax, &pair),
        _ => return b.op(Op::Fmin, &pair),
    };
    lane.word()
}
