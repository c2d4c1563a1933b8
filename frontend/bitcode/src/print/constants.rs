//! Operands.

use std::fmt::{self, Write};

use super::Printer;
use crate::nodes::Detail;
use crate::types::Form;
use crate::{Type, TypeKind, Value, ValueKind};

impl<'m> Printer<'m> {
    pub(super) fn typed(&mut self, value: Value<'m>) -> fmt::Result {
        self.ty(value.ty())?;
        self.write_char(' ')?;
        self.value(value)
    }

    pub(super) fn value(&mut self, value: Value<'m>) -> fmt::Result {
        let (ty, module) = (value.ty(), value.module);
        match (value.kind(), value.node.detail) {
            (ValueKind::Instruction | ValueKind::Argument, _) => match self.values.get(&value) {
                Some(&number) => write!(self, "%{number}"),
                None => self.name("%", value.name()),
            },
            _ if value.is_global() && value.name().is_empty() => {
                let earlier = module.globals[..value.number()].iter();
                write!(self, "@{}", earlier.filter(|global| global.name.is_empty()).count())
            }
            _ if value.is_global() => self.name("@", value.name()),
            (_, Detail::Undefined { is_poison: true }) => self.write_str("poison"),
            (_, Detail::Undefined { is_poison: false }) => self.write_str("undef"),
            (ValueKind::Zero, _) => match ty.data.form {
                Form::Pointer(_) => self.write_str("null"),
                Form::Struct { .. } | Form::Array(..) | Form::Vector(..) | Form::Target(_) => {
                    self.write_str("zeroinitializer")
                }
                _ => self.number(ty, &|_| 0),
            },
            (ValueKind::Number, _) => self.number(ty, &|index| value.word(index)),
            (ValueKind::Aggregate, _) => self.aggregate(value),
            (ValueKind::Expression, _) => self.expression(value),
            (ValueKind::Assembly, _) => {
                self.write_str("asm ").and_then(|()| self.quoted(value.assembly()))
            }
            (ValueKind::Label, _) => {
                self.write_str("blockaddress(").and_then(|()| self.value(value.operand(0)))?;
                write!(self, ", block {})", value.label())
            }
            (_, Detail::Unread(code)) => {
                write!(self, "with the code {code} in {}", module.producer)
            }
            _ => self.write_str("!"),
        }
    }

    /// `word` gives its bits, the lowest first.
    fn number(&mut self, ty: Type<'m>, word: &dyn Fn(usize) -> u64) -> fmt::Result {
        let both = u128::from(word(1)) << 64 | u128::from(word(0));
        match ty.data.form {
            Form::Int(1) => write!(self, "{}", both != 0),
            Form::Int(bits @ ..=128) => {
                write!(self, "{}", (both << (128 - bits)) as i128 >> (128 - bits))
            }
            Form::Half => write!(self, "0xH{both:04X}"),
            Form::BFloat => write!(self, "0xR{both:04X}"),
            Form::Float => self.float(f32::from_bits(both as u32).into()),
            Form::Double => self.float(f64::from_bits(both as u64)),
            Form::OtherFloat(_, 80) => write!(self, "0xK{both:020X}"),
            Form::OtherFloat(..) => write!(self, "0xL{:016X}{:016X}", word(0), word(1)),
            _ => {
                self.write_str("u0x")?;
                let mut words = (0..ty.bits().div_ceil(64) as usize).rev();
                words.try_for_each(|index| write!(self, "{:016X}", word(index)))
            }
        }
    }

    /// In decimal only if six digits give it exactly.
    fn float(&mut self, number: f64) -> fmt::Result {
        let short = format!("{number:.5e}");
        match short.split_once('e').filter(|_| short.parse() == Ok(number)) {
            Some((digits, exponent)) => {
                write!(self, "{digits}0e{:+03}", exponent.parse::<i32>().unwrap_or(0))
            }
            None => write!(self, "0x{:X}", number.to_bits()),
        }
    }

    fn aggregate(&mut self, value: Value<'m>) -> fmt::Result {
        let ty = value.ty();
        let (count, [open, close]) = match (ty.kind(), value.raw_data()) {
            (TypeKind::Array(element, _), Some(bytes)) if element.size() == 1 => {
                return self.write_char('c').and_then(|()| self.quoted(bytes));
            }
            (TypeKind::Array(_, count), _) => (count, ["[", "]"]),
            (TypeKind::Vector(..), _) if is_splat(value) => (1, ["splat (", ")"]),
            (TypeKind::Vector(_, count), _) => (count.into(), ["<", ">"]),
            _ => return self.braces(ty, value.operands(), Self::typed),
        };
        self.write_str(open)?;
        self.list(0..count, |this, index| match value.element(index) {
            Some(element) => this.typed(element),
            None => {
                let bits = value.raw_element(index as usize).unwrap_or(0);
                this.ty(ty.member(0)).and_then(|()| this.write_char(' '))?;
                this.number(ty.member(0), &|word| if word == 0 { bits } else { 0 })
            }
        })?;
        self.write_str(close)
    }
}

fn is_splat(vector: Value) -> bool {
    match vector.raw_data() {
        Some(bytes) => {
            let size = vector.ty().member(0).size() as usize;
            bytes.chunks(size).all(|lane| *lane == bytes[..size])
        }
        None => {
            vector.operands().all(|it| it == vector.operand(0) && it.kind() == ValueKind::Number)
        }
    }
}
