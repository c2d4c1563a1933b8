//! `getelementptr`.
//!
//! An address stays a base, a scaled index and a constant until something uses it, so that an
//! access to an array can become `load base, index`, which the printers and the vectoriser want.

use tc_bitcode::{self as ll, Opcode, TypeKind, ValueKind};
use tc_ir::{Flags, Op, Result, Type, Value};

use super::Parts;
use super::body::Body;
use super::data::signed;
use super::integer::{Lane, emit_int};
use super::locals::Local;

#[derive(Clone, Copy)]
pub struct Address {
    base: Value,
    /// An `i32` or `i64`, and the bytes that it counts.
    index: Option<(Value, i64)>,
    offset: i64,
}

impl Address {
    pub fn at(base: Value) -> Self {
        Address { base, index: None, offset: 0 }
    }

    pub fn plus(self, bytes: i64) -> Self {
        Address { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// What one index of a `getelementptr` adds: `bytes`, times `index` if it is not a field's.
pub struct Step<'m> {
    pub index: Option<ll::Value<'m>>,
    pub bytes: i64,
    /// The type that it leads to.
    pub ty: ll::Type<'m>,
}

impl Step<'_> {
    pub fn constant_bytes(&self) -> Option<i64> {
        Some(self.index.map_or(Some(1), signed)?.wrapping_mul(self.bytes))
    }
}

pub fn steps(gep: ll::Value<'_>) -> impl Iterator<Item = Step<'_>> {
    let mut ty = gep.element_type();
    gep.operands().skip(1).enumerate().map(move |(position, index)| {
        let outer = ty;
        if position > 0 && matches!(outer.kind(), TypeKind::Struct(_)) {
            // In a vector of addresses, each lane names the same field.
            let field = index.lane_as_u64(0).unwrap_or(0);
            ty = outer.member(field);
            return Step { index: None, bytes: outer.offset(field) as i64, ty };
        }
        ty = if position > 0 { outer.member(0) } else { outer };
        Step { index: Some(index), bytes: ty.size() as i64, ty }
    })
}

impl<'m> Body<'_, 'm> {
    pub fn define_address(&mut self, gep: ll::Value<'m>) -> Result<()> {
        let address = self.follow(gep)?;
        let takes_address = |user: ll::Value<'m>| match user.opcode() {
            Opcode::Load | Opcode::GetElementPtr => true,
            Opcode::Store => user.operand(0) != gep,
            _ => false,
        };
        let pointer = (!gep.users().all(takes_address)).then(|| self.pointer(address));
        self.locals.set_address(gep, address, pointer);
        Ok(())
    }

    pub fn address(&mut self, pointer: ll::Value<'m>) -> Result<Address> {
        match self.locals.get(pointer) {
            Local::Address(number) => Ok(self.locals.address(number).0),
            Local::Unset
                if (pointer.kind(), pointer.opcode())
                    == (ValueKind::Expression, Opcode::GetElementPtr) =>
            {
                self.follow(pointer)
            }
            _ => self.scalar(pointer).map(Address::at),
        }
    }

    fn follow(&mut self, gep: ll::Value<'m>) -> Result<Address> {
        let mut address = self.address(gep.operand(0))?;
        for step in steps(gep) {
            if let Some(bytes) = step.constant_bytes() {
                address = address.plus(bytes);
            } else if let Some(index) = step.index {
                let index = self.lane(index)?;
                address = self.advance(address, &index, step.bytes);
            }
        }
        Ok(address)
    }

    /// A `getelementptr` as plain pointers, one for each lane.
    pub fn pointers(&mut self, gep: ll::Value<'m>) -> Result<Parts> {
        let bases = self.parts(gep.operand(0))?;
        let lanes = 0..gep.ty().lanes().1;
        let mut all: Vec<_> = lanes.map(|lane| Address::at(bases[lane % bases.len()])).collect();
        for step in steps(gep) {
            let indices = step.index.map(|index| self.lanes(index)).transpose()?;
            for (lane, address) in all.iter_mut().enumerate() {
                *address = match &indices {
                    Some(all) => self.advance(*address, &all[lane % all.len()], step.bytes),
                    None => address.plus(step.bytes),
                };
            }
        }
        Ok(all.into_iter().map(|address| self.pointer(address)).collect())
    }

    /// Adds the signed `index` times `scale`.
    pub fn advance(&mut self, address: Address, index: &Lane, scale: i64) -> Address {
        let bits = if index.bits <= 32 && self.is_kernel() { 32 } else { 64 };
        let mut index = index.resize(&mut self.b, bits, true).word();
        if let Some(count) = self.b.as_int(index).or((scale == 0).then_some(0)) {
            return address.plus(count.wrapping_mul(scale));
        }
        let data = &self.b[index];
        if self.is_kernel() && data.op == Op::Sext && self.b.ty(data.args[0]) == Type::I32 {
            index = data.args[0];
        }
        let Some((outer, outer_scale)) = address.index else {
            return Address { index: Some((index, scale)), ..address };
        };
        let unit = greatest_common_divisor(outer_scale, scale);
        let ty = self.index_type(address.base, &[outer, index]);
        let terms =
            [self.scaled(outer, outer_scale / unit, ty), self.scaled(index, scale / unit, ty)];
        Address { index: Some((self.exact(Op::Iadd, terms), unit)), ..address }
    }

    /// An `i32` reaches all of a kernel's own arrays, but not all of a buffer.
    fn index_type(&self, base: Value, indices: &[Value]) -> Type {
        let is_small = self.is_kernel() && matches!(self.b[base].op, Op::Alloc | Op::GlobalAddr);
        let are_narrow = indices.iter().all(|&index| self.b.ty(index) == Type::I32);
        if is_small && are_narrow { Type::I32 } else { Type::I64 }
    }

    fn scaled(&mut self, index: Value, factor: i64, ty: Type) -> Value {
        let index = self.b.resize(index, ty);
        match factor {
            1 => index,
            2.. if !self.is_kernel() && factor.count_ones() == 1 => {
                emit_int(&mut self.b, Op::Shl, index, factor.trailing_zeros().into())
            }
            _ => {
                let factor = self.b.int(ty, factor);
                self.exact(Op::Imul, [index, factor])
            }
        }
    }

    /// Arithmetic that stays inside one array, if it is a kernel's.
    fn exact(&mut self, op: Op, args: [Value; 2]) -> Value {
        let (value, is_kernel) = (self.b.op(op, &args), self.is_kernel());
        self.b[value].flags.set(Flags::NO_SIGNED_WRAP, is_kernel);
        value
    }

    pub fn pointer(&mut self, address: Address) -> Value {
        let mut pointer = address.base;
        if let Some((index, scale)) = address.index {
            let bytes = self.scaled(index, scale, self.index_type(pointer, &[index]));
            pointer = self.b.op(Op::PtrAdd, &[pointer, bytes]);
        }
        if address.offset != 0 {
            let bytes = self.b.int(Type::I64, address.offset);
            pointer = self.b.op(Op::PtrAdd, &[pointer, bytes]);
        }
        pointer
    }

    /// The pointer and the index with which an element of type `ty` at `address` is accessed.
    pub fn element(&mut self, address: Address, ty: Type) -> [Value; 2] {
        let size = i64::from(ty.bytes());
        let (whole, rest) = (address.offset.div_euclid(size), address.offset.rem_euclid(size));
        match address.index {
            Some((index, scale)) if scale == size && address.offset == 0 => [address.base, index],
            Some((index, scale)) if self.is_kernel() && scale % size == 0 && rest == 0 => {
                let ty = self.index_type(address.base, &[index]);
                let terms = [self.scaled(index, scale / size, ty), self.b.int(ty, whole)];
                [address.base, if whole == 0 { terms[0] } else { self.exact(Op::Iadd, terms) }]
            }
            _ => {
                let ty = if i32::try_from(whole).is_ok() { Type::I32 } else { Type::I64 };
                [self.pointer(Address { offset: rest, ..address }), self.b.int(ty, whole)]
            }
        }
    }

    /// The same place, in a form that several accesses can share.
    pub fn shared(&mut self, address: Address) -> Address {
        match self.is_kernel() {
            true => address,
            false => {
                Address::at(self.pointer(Address { offset: 0, ..address })).plus(address.offset)
            }
        }
    }
}

fn greatest_common_divisor(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a.wrapping_rem(b));
    }
    a.checked_abs().unwrap_or(1)
}
