//! A kernel's accesses to bit-fields touch only the bytes that the field has bits in.
//!
//! clang reads and writes a whole run of fields as one integer, which would undo another thread's
//! write to a field beside it. Only the name that clang gives the load tells such an access from
//! the source's own masking, which is quicker left whole.

use std::ops::Range;

use tc_bitcode::{self as ll, Opcode, TypeKind};
use tc_ir::Result;

use super::super::bits::regroup;
use super::super::body::Body;
use super::super::memory::words;
use super::super::{Part, Parts};
use super::undisturbed::is_private;

fn is_bit_field(load: ll::Value) -> bool {
    load.opcode() == Opcode::Load
        && matches!(load.ty().kind(), TypeKind::Int(16..=64))
        && load.name().starts_with("bf.load")
        && !is_private(load.operand(0))
}

fn only_user(value: ll::Value) -> Option<ll::Value> {
    let mut users = value.users();
    users.next().filter(|_| users.next().is_none())
}

/// The constant of `value` if that is `opcode` with a constant.
fn constant_of(value: ll::Value, opcode: Opcode) -> Option<u64> {
    (value.opcode() == opcode).then(|| value.operand(1).as_u64())?
}

/// The bits of a load's integer that are the field's.
struct Field<'m> {
    mask: u64,
    /// Set if the load is the first step of an assignment.
    store: Option<ll::Value<'m>>,
}

impl<'m> Field<'m> {
    fn of(load: ll::Value<'m>, bits: u32) -> Option<Self> {
        let all = u64::MAX >> (64 - bits);
        let first = only_user(load)?;
        let shift = |it, opcode| constant_of(it, opcode).filter(|&by| by < 64);
        let second = only_user(first);
        let then = |opcode: Opcode, name: &str| {
            second.filter(|it| it.opcode() == opcode && it.name().starts_with(name))
        };
        let mask = if let Some(kept) = constant_of(first, Opcode::And) {
            if let Some(set) = then(Opcode::Or, "bf.set") {
                let is_store = |it: &ll::Value| {
                    it.opcode() == Opcode::Store && it.operand(1) == load.operand(0)
                };
                let store = only_user(set).filter(|it| is_store(it) && set.operand(0) == first)?;
                return Some(Field { mask: all & !kept, store: Some(store) });
            }
            kept
        } else if let Some(left) = shift(first, Opcode::Shl) {
            let right = then(Opcode::AShr, "bf.").and_then(|it| shift(it, Opcode::AShr));
            (all << right.unwrap_or(0) & all) >> left
        } else {
            let right = shift(first, Opcode::LShr).or_else(|| shift(first, Opcode::AShr))?;
            then(Opcode::And, "bf.").and_then(|it| constant_of(it, Opcode::And)).unwrap_or(all)
                << right
        };
        Some(Field { mask: mask & all, store: None })
    }

    fn bytes(&self) -> Range<u64> {
        u64::from(self.mask.trailing_zeros() / 8)..u64::from(8 - self.mask.leading_zeros() / 8)
    }
}

/// An integer of `size` bytes, cut before and after `bytes`, and the parts that cover those.
fn cut(size: u64, bytes: Range<u64>, align: u32) -> (Vec<Part>, Range<usize>) {
    let align = u64::from(align);
    let mut parts: Vec<_> = words(0..bytes.start, align).collect();
    let first = parts.len();
    parts.extend(words(bytes.clone(), align));
    let inside = first..parts.len();
    parts.extend(words(bytes.end..size, align));
    (parts, inside)
}

impl<'m> Body<'_, 'm> {
    fn field(&self, load: ll::Value<'m>) -> Option<Field<'m>> {
        let field = (self.is_kernel() && is_bit_field(load))
            .then(|| Field::of(load, self.lane_bits(load.ty())))?;
        field.filter(|it| it.mask != 0 && self.lane_bits(load.ty()).is_multiple_of(8))
    }

    pub(super) fn load_bit_field(&mut self, load: ll::Value<'m>) -> Result<Option<Parts>> {
        let Some(field) = self.field(load) else { return Ok(None) };
        let (whole, access) = (self.unit.parts(load.ty())?, self.access(load, load.operand(0))?);
        let (parts, inside) = cut(whole[0].bytes(), field.bytes(), access.align);
        let mut values: Parts = parts.iter().map(|part| self.b.constant(part.ty, 0)).collect();
        let fills_its_bytes =
            u64::from(field.mask.count_ones()) == 8 * field.bytes().count() as u64;
        if field.store.is_none() || !fills_its_bytes {
            values[inside.clone()].copy_from_slice(&self.load_parts(access, &parts[inside]));
        }
        Ok(Some(regroup(&mut self.b, &values, &parts, &whole)))
    }

    /// Translates a store, and is true, if it ends an assignment to a bit-field.
    pub(super) fn store_bit_field(&mut self, store: ll::Value<'m>) -> Result<bool> {
        let first_operand =
            |it: ll::Value<'m>, opcode| (it.opcode() == opcode).then(|| it.operand(0));
        let load = first_operand(store.operand(0), Opcode::Or)
            .and_then(|it| first_operand(it, Opcode::And));
        let Some(field) = load.and_then(|it| self.field(it)).filter(|it| it.store == Some(store))
        else {
            return Ok(false);
        };
        let (value, access) = (store.operand(0), self.access(store, store.operand(1))?);
        let (whole, words) = (self.unit.parts(value.ty())?, self.parts(value)?);
        let (parts, inside) = cut(whole[0].bytes(), field.bytes(), access.align);
        let values = regroup(&mut self.b, &words, &whole, &parts);
        self.store_parts(access, &parts[inside.clone()], &values[inside]);
        Ok(true)
    }
}
