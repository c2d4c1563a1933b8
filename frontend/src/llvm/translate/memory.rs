//! `alloca`, `load` and `store`.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use tc_bitcode::{self as ll, Opcode, TypeKind};
use tc_ir::{Flags, Imm, Op, Result, Scalar, Type, Value, ValueData};

use super::address::Address;
use super::bits::regroup;
use super::body::Body;
use super::integer::{Lane, emit_int, reinterpret};
use super::locals::{Local, Run};
use super::parts::{int_parts, word_type};
use super::{Part, Parts, unsupported};

/// The most that tc aligns storage on the stack to.
const STACK_ALIGN: u64 = 64;
/// A larger variable stays in memory.
const MAX_VARIABLE_BYTES: u64 = 512;

/// How memory is accessed.
#[derive(Clone, Copy)]
pub struct Access {
    pub address: Address,
    pub align: u32,
    pub is_volatile: bool,
    /// Whether it is to a vector, or to some lanes of one.
    pub is_vector: bool,
}

impl<'m> Body<'_, 'm> {
    pub fn alloca(&mut self, inst: ll::Value<'m>) -> Result<()> {
        let (ty, count, align) = (inst.element_type(), inst.operand(0), inst.alignment());
        let runs_once = inst.block().number() == 0;
        if count.as_u64() == Some(1)
            && let Some(ty) = self.variable_type(inst)
        {
            let (types, name) = (self.unit.parts(ty)?, self.names.of(inst));
            let ssa = self.ssa.get_or_insert_default();
            let last = types.iter().map(|part| ssa.declare(part.ty, name)).last();
            let (end, length) = (last.map_or(0, |it| it.index() as u32 + 1), types.len() as u32);
            self.locals.set(inst, Local::Variables(Run { start: end - length, length }));
            return Ok(());
        }
        if self.unit.skips_table_copies
            && count.as_u64() == Some(1)
            && let Some(table) = super::table_copies::original(inst)
        {
            let symbol = self.b.intern(&self.unit.refer_to(table)?);
            self.locals.set(inst, Local::Global(symbol));
            return Ok(());
        }
        let pointer = match count.as_u64() {
            Some(count) if runs_once || self.is_kernel() => self.allocate(ty, count, align)?,
            _ if self.is_kernel() => return Err(unsupported("an array of variable length")),
            _ => {
                let (size, count, b) = (ty.size(), self.lane(count)?, &mut self.b);
                let bytes = count.resize(b, 64, false).with(b, Op::Imul, size as i64);
                let bytes = bytes.with(b, Op::Iadd, slack(align) as i64).word();
                let start = b.typed(Op::StackAlloc, Type::PTR, &[bytes]);
                self.aligned(start, align)
            }
        };
        self.define(inst, &[pointer]);
        Ok(())
    }

    /// The one type as which an `alloca` is loaded and stored, if nothing else uses it. That need not
    /// be its own, since rustc gives each a type of bytes.
    fn variable_type(&self, alloca: ll::Value<'m>) -> Option<ll::Type<'m>> {
        let (own, mut accessed) = (alloca.element_type(), None);
        for user in alloca.users() {
            let ty = match user.opcode() {
                Opcode::Load => user.ty(),
                Opcode::Store if user.operand(0) != alloca => user.operand(0).ty(),
                Opcode::Call if is_lifetime_marker(user) => continue,
                _ => return None,
            };
            // Nothing else can see a kernel's variable.
            if *accessed.get_or_insert(ty) != ty || user.is_volatile() && !self.is_kernel() {
                return None;
            }
        }
        let ty = accessed.unwrap_or(own);
        (!self.returns_twice && ty.size() <= own.size().min(MAX_VARIABLE_BYTES)).then_some(ty)
    }

    /// Storage for `count` values of type `ty`.
    pub fn allocate(&mut self, ty: ll::Type<'m>, count: u64, align: u32) -> Result<Value> {
        let mut bytes = ty.size().saturating_mul(count).max(1);
        if bytes > i32::MAX as u64 {
            return Err(super::too_large("a local variable of over 2 GiB"));
        }
        if !self.is_kernel() {
            // tc aligns storage to its size.
            bytes = bytes.max(align.into()) + slack(align);
            let start = self.alloc(Scalar::I8, bytes);
            return Ok(self.aligned(start, align));
        }
        let word = word_type(8 * ty.alignment().min(8)).scalar;
        let element = self.unit.element(ty).unwrap_or(word);
        let array = self.alloc(element, bytes.div_ceil(element.bytes().into()));
        let align = self.b.int(Type::I32, align.clamp(1, 1 << 30).into());
        self.b[array].args.push(align);
        Ok(array)
    }

    pub fn alloc(&mut self, element: Scalar, count: u64) -> Value {
        let ty = if i32::try_from(count).is_ok() { Type::I32 } else { Type::I64 };
        let count = self.b.constant(ty, count);
        self.b.push(ValueData::new(Op::Alloc, Type::PTR, &[count]).with_imm(Imm::Element(element)))
    }

    fn aligned(&mut self, start: Value, align: u32) -> Value {
        if slack(align) == 0 {
            return start;
        }
        let b = &mut self.b;
        let address = reinterpret(b, start, Type::I64);
        let negated = emit_int(b, Op::Imul, address, -1);
        let gap = emit_int(b, Op::And, negated, i64::from(align) - 1);
        b.op(Op::PtrAdd, &[start, gap])
    }

    pub fn load_instruction(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        let pointer = inst.operand(0);
        if let (Local::Variables(all), Some(ssa)) = (self.locals.get(pointer), &mut self.ssa) {
            return Ok(all.variables().map(|it| ssa.read(self.b.func, it, self.b.block)).collect());
        }
        if inst.is_atomic() {
            return self.ordered(inst, Self::atomic_load);
        }
        let access = self.access(inst, pointer)?;
        self.load(access, inst.ty())
    }

    pub fn store_instruction(&mut self, inst: ll::Value<'m>) -> Result<()> {
        let (value, pointer) = (inst.operand(0), inst.operand(1));
        let parts = self.parts(value)?;
        if let (Local::Variables(all), Some(ssa)) = (self.locals.get(pointer), &mut self.ssa) {
            self.names.apply(pointer, &parts, &mut self.b);
            all.variables().zip(parts).for_each(|(it, part)| ssa.write(it, self.b.block, part));
            return Ok(());
        }
        if inst.is_atomic() {
            return self.ordered(inst, Self::atomic_store);
        }
        let access = self.access(inst, pointer)?;
        match value.ty().kind() {
            TypeKind::Struct(_) | TypeKind::Array(..) => {
                self.as_copy(|this| this.store(access, value.ty(), &parts))
            }
            _ => self.store(access, value.ty(), &parts),
        }
    }

    /// Tells the sanitizer that the stores which `build` makes may move bytes that are undefined.
    pub fn as_copy<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.b.values.len();
        let result = build(self);
        if self.is_kernel() {
            let stores = self.b.values.values_mut().skip(first).filter(|it| it.op == Op::Store);
            stores.for_each(|store| store.flags |= Flags::COPIES);
        }
        result
    }

    pub fn access(&mut self, inst: ll::Value<'m>, pointer: ll::Value<'m>) -> Result<Access> {
        let moved = if inst.opcode() == Opcode::Store { inst.operand(0) } else { inst };
        Ok(Access {
            address: self.address(pointer)?,
            align: inst.alignment(),
            is_volatile: inst.is_volatile(),
            is_vector: matches!(moved.ty().kind(), TypeKind::Vector(..)),
        })
    }

    /// Notes on the load or store of `piece` what the printer needs to make a vector of it again.
    fn mark_lane(&mut self, inst: Value, access: Access, piece: Part) {
        if self.is_kernel() && !access.is_volatile {
            let flags = &mut self.b[inst].flags;
            *flags |= Flags::of_lane(access.align, piece.offset, piece.ty.bytes());
            flags.set(Flags::IN_VECTOR, access.is_vector);
        }
    }

    pub fn load(&mut self, access: Access, ty: ll::Type<'m>) -> Result<Parts> {
        let parts = self.unit.parts(ty)?;
        let Some(packed) = self.packed(ty, &parts)? else {
            return Ok(self.load_parts(access, &parts));
        };
        let words = self.load_parts(access, &packed);
        Ok(regroup(&mut self.b, &words, &packed, &parts))
    }

    pub fn store(&mut self, access: Access, ty: ll::Type<'m>, values: &[Value]) -> Result<()> {
        let parts = self.unit.parts(ty)?;
        match self.packed(ty, &parts)? {
            None => self.store_parts(access, &parts, values),
            Some(packed) => {
                let words = regroup(&mut self.b, values, &parts, &packed);
                self.store_parts(access, &packed, &words);
            }
        }
        Ok(())
    }

    /// The integer that a vector is in memory, if its lanes share bytes.
    fn packed(&self, ty: ll::Type<'m>, parts: &[Part]) -> Result<Option<Vec<Part>>> {
        if parts.windows(2).all(|pair| pair[0].offset + pair[0].bytes() <= pair[1].offset) {
            return Ok(None);
        }
        match ty.kind() {
            TypeKind::Vector(..) => Ok(Some(int_parts(ty.bits() as u32).collect())),
            _ => Err(unsupported(format_args!("a load or store of {ty}"))),
        }
    }

    pub fn load_parts(&mut self, mut access: Access, parts: &[Part]) -> Parts {
        let op = if access.is_volatile { Op::VolatileLoad } else { Op::Load };
        if parts.len() > 1 {
            access.address = self.shared(access.address);
        }
        let mut values = Parts::new();
        for &part in parts {
            let pieces = self.pieces(part, access.align);
            let loaded = pieces.iter().map(|&piece| {
                let place = self.element(access.address.plus(piece.offset as i64), piece.ty);
                let load = self.b.typed(op, piece.ty, &place);
                self.mark_lane(load, access, piece);
                load
            });
            let loaded: Parts = loaded.collect();
            values.extend_from_slice(&regroup(&mut self.b, &loaded, &pieces, &[part]));
        }
        values
    }

    pub fn store_parts(&mut self, mut access: Access, parts: &[Part], values: &[Value]) {
        let op = if access.is_volatile { Op::VolatileStore } else { Op::Store };
        if parts.len() > 1 {
            access.address = self.shared(access.address);
        }
        for (&part, &value) in parts.iter().zip(values) {
            let pieces = self.pieces(part, access.align);
            for (piece, word) in pieces.iter().zip(regroup(&mut self.b, &[value], &[part], &pieces))
            {
                let [base, index] =
                    self.element(access.address.plus(piece.offset as i64), piece.ty);
                let store = self.b.op(op, &[base, index, word]);
                self.mark_lane(store, access, *piece);
            }
        }
    }

    /// The accesses that cover `part`. Only a kernel's must be aligned.
    fn pieces(&self, part: Part, align: u32) -> SmallVec<[Part; 1]> {
        let align = if self.is_kernel() { u64::from(align) } else { 8 };
        let is_aligned = !self.is_kernel() || (align | part.offset).is_multiple_of(part.bytes());
        if part.bits == 8 * part.ty.bytes() && is_aligned {
            return SmallVec::from_buf([part]);
        }
        words(part.offset..part.offset + part.bytes(), align).collect()
    }

    /// An `i64` that a pointer or a length stands for.
    pub fn as_word(&mut self, value: ll::Value<'m>) -> Result<Value> {
        let lane: Lane = self.lane(value)?;
        Ok(lane.to_int(&mut self.b).resize(&mut self.b, 64, false).word())
    }
}

pub fn is_lifetime_marker(call: ll::Value) -> bool {
    let callee = call.callee();
    callee.kind() == ll::ValueKind::Function
        && callee.is_declaration()
        && callee.name().strip_prefix("llvm.").is_some_and(|name| {
            name.starts_with("lifetime.") && super::intrinsics::has_no_effect(name)
        })
}

/// The fewest integers that cover `bytes` and are aligned, given that offset 0 is to `align`.
pub fn words(mut bytes: std::ops::Range<u64>, align: u64) -> impl Iterator<Item = Part> {
    std::iter::from_fn(move || {
        let fits = 1 << bytes.end.checked_sub(bytes.start)?.checked_ilog2()?;
        let size = 1u64 << (fits | align | bytes.start | 8).trailing_zeros();
        bytes.start += size;
        Some(Part::whole(word_type(8 * size as u32), bytes.start - size))
    })
}

/// The extra bytes within which there is an address aligned to `align`.
fn slack(align: u32) -> u64 {
    u64::from(align).saturating_sub(STACK_ALIGN)
}
