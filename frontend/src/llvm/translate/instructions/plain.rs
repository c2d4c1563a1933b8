//! A short way for a program's commonest instructions, on scalars that tc has a type for.
//!
//! Nine in ten of an unoptimised program's are such. The general way would split each into lanes and
//! words, only to find that there is one. A kernel's take that way, which also notes their flags.

use tc_bitcode::{self as ll, Opcode, TypeKind};
use tc_ir::{Op, Result, Type, Value};

use super::super::body::Body;
use super::super::integer::{emit, resize_word};
use super::super::locals::Local;
use super::{comparison, integer_operation};

#[inline]
fn plain_integer(ty: ll::Type) -> Option<Type> {
    match ty.kind() {
        TypeKind::Int(8) => Some(Type::I8),
        TypeKind::Int(16) => Some(Type::I16),
        TypeKind::Int(32) => Some(Type::I32),
        TypeKind::Int(64) => Some(Type::I64),
        _ => None,
    }
}

#[inline]
fn plain_scalar(ty: ll::Type) -> Option<Type> {
    match ty.kind() {
        TypeKind::Pointer(0) => Some(Type::PTR),
        TypeKind::Float => Some(Type::F32),
        TypeKind::Double => Some(Type::F64),
        _ => plain_integer(ty),
    }
}

impl<'m> Body<'_, 'm> {
    /// Translates `inst`, and is true, if it is one of those.
    #[inline]
    pub(super) fn plain_instruction(&mut self, inst: ll::Value<'m>) -> Result<bool> {
        let result = match inst.opcode() {
            Opcode::Load => self.plain_load(inst)?,
            Opcode::Store => return self.plain_store(inst),
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => self.plain_resize(inst)?,
            Opcode::ICmp => {
                let (op, is_swapped) = comparison(inst);
                self.plain_binary(inst, op, is_swapped)?
            }
            opcode => match integer_operation(opcode) {
                Some(op) => self.plain_binary(inst, op, false)?,
                None => None,
            },
        };
        Ok(result.map(|result| self.locals.set(inst, Local::One(result))).is_some())
    }

    fn plain_load(&mut self, load: ll::Value<'m>) -> Result<Option<Value>> {
        let Some(ty) = plain_scalar(load.ty()).filter(|_| !load.is_atomic()) else {
            return Ok(None);
        };
        let pointer = load.operand(0);
        if let (Local::Variables(all), Some(ssa)) = (self.locals.get(pointer), &mut self.ssa) {
            return Ok(all.variables().next().map(|it| ssa.read(self.b.func, it, self.b.block)));
        }
        let place = self.address(pointer).map(|address| self.element(address, ty))?;
        let op = if load.is_volatile() { Op::VolatileLoad } else { Op::Load };
        Ok(Some(self.b.typed(op, ty, &place)))
    }

    fn plain_store(&mut self, store: ll::Value<'m>) -> Result<bool> {
        let [value, pointer] = store.first_operands();
        let Some(ty) = plain_scalar(value.ty()).filter(|_| !store.is_atomic()) else {
            return Ok(false);
        };
        let value = self.scalar(value)?;
        if let (Local::Variables(all), Some(ssa)) = (self.locals.get(pointer), &mut self.ssa) {
            all.variables().for_each(|variable| ssa.write(variable, self.b.block, value));
            return Ok(true);
        }
        let [base, index] = self.address(pointer).map(|address| self.element(address, ty))?;
        let op = if store.is_volatile() { Op::VolatileStore } else { Op::Store };
        self.b.typed(op, Type::VOID, &[base, index, value]);
        Ok(true)
    }

    fn plain_resize(&mut self, inst: ll::Value<'m>) -> Result<Option<Value>> {
        let operand = inst.operand(0);
        let is_test = inst.opcode() == Opcode::ZExt && operand.ty().kind() == TypeKind::Int(1);
        let ty =
            plain_integer(inst.ty()).filter(|_| is_test || plain_integer(operand.ty()).is_some());
        let Some(ty) = ty else { return Ok(None) };
        let word = self.scalar(operand)?;
        Ok(Some(match inst.opcode() {
            Opcode::SExt => self.b.resize(word, ty),
            _ => resize_word(&mut self.b, word, ty),
        }))
    }

    fn plain_binary(
        &mut self,
        inst: ll::Value<'m>,
        op: Op,
        is_swapped: bool,
    ) -> Result<Option<Value>> {
        let [left, right] = inst.first_operands();
        if plain_integer(left.ty()).is_none() {
            return Ok(None);
        }
        let [left, right] = [self.scalar(left)?, self.scalar(right)?];
        Ok(Some(emit(&mut self.b, op, &if is_swapped { [right, left] } else { [left, right] })))
    }
}
