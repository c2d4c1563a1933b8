//! The operand stack. Bytecode is unverified, so every pop checks the depth and the type.

use tc_ir::{Args, Type, Value};

use super::Translator;
use crate::jvm::class::{JavaType, Malformed, Parsed};

pub const WRONG_TYPE: Malformed = Malformed("an instruction gets a value of the wrong type");
const UNDERFLOW: Malformed = Malformed("an instruction pops an empty stack");

impl Translator<'_> {
    /// Pushes `value` unless it is void.
    pub(super) fn push(&mut self, value: Value) {
        if self.b.ty(value) != Type::VOID {
            self.stack.push(value);
        }
    }

    pub(super) fn pop(&mut self, ty: Type) -> Parsed<Value> {
        let value = self.stack.pop().ok_or(UNDERFLOW)?;
        if self.b.ty(value) == ty { Ok(value) } else { Err(WRONG_TYPE) }
    }

    /// Two values, the deeper one first.
    pub(super) fn pop_pair(&mut self, ty: Type) -> Parsed<[Value; 2]> {
        let right = self.pop(ty)?;
        Ok([self.pop(ty)?, right])
    }

    pub(super) fn pop_arguments(&mut self, params: &[JavaType]) -> Parsed<Args> {
        let mut args =
            params.iter().rev().map(|param| self.pop(param.ty())).collect::<Parsed<Args>>()?;
        args.reverse();
        Ok(args)
    }

    /// Where the `words` below position `top` start. A `long` or `double` is two words.
    pub(super) fn below(&self, mut top: usize, mut words: u8) -> Parsed<usize> {
        while words > 0 {
            top = top.checked_sub(1).ok_or(UNDERFLOW)?;
            let is_wide = matches!(self.b.ty(self.stack[top]), Type::I64 | Type::F64);
            words = words.checked_sub(1 + u8::from(is_wide)).ok_or(WRONG_TYPE)?;
        }
        Ok(top)
    }

    pub(super) fn duplicate(&mut self, words: u8, under: u8) -> Parsed<()> {
        let (end, first) = (self.stack.len(), self.below(self.stack.len(), words)?);
        let destination = self.below(first, under)?;
        self.stack.extend_from_within(first..);
        self.stack[destination..].rotate_right(end - first);
        Ok(())
    }
}
