//! Blocks of constants. They may refer to each other in any order.

use super::builder::Builder;
use super::instructions::{binary_opcode, cast_opcode, comparison};
use super::stream::{Block, Fields, signed};
use super::types::member;
use crate::fault::{Fault, Result, ensure};
use crate::nodes::{Detail, Node};
use crate::types::{Form, TypeId};
use crate::{Opcode, ValueKind};

const SET_TYPE: u64 = 1;
const NULL: u64 = 2;
const UNDEF: u64 = 3;
const INTEGER: u64 = 4;
const WIDE_INTEGER: u64 = 5;
const FLOAT: u64 = 6;
const AGGREGATE: u64 = 7;
const STRING: u64 = 8;
const C_STRING: u64 = 9;
const LABEL: u64 = 21;
const DATA: u64 = 22;
const POISON: u64 = 26;
const UNTYPED_ASSEMBLY: u64 = 28;
const ASSEMBLY: u64 = 30;
const BYTE: u64 = 35;
const WIDE_BYTE: u64 = 36;

/// Real files have a cast of a `getelementptr` at most.
const MAX_SKIPPED: usize = 8;

impl Builder<'_> {
    pub fn constants<'a>(&mut self, blocks: impl IntoIterator<Item = Block<'a>>) -> Result<()> {
        let types = &self.module.types;
        let first = (self.nodes.all.len(), self.nodes.of_values.len());
        for mut block in blocks {
            let mut ty = types.find(&Form::Int(32));
            while let Some(code) = block.next_record()? {
                let mut fields = block.fields();
                match code {
                    SET_TYPE => ty = Ok(member(types, fields.number()?)?),
                    _ => self.constant(code, fields, *ty.as_ref().map_err(Fault::clone)?)?,
                }
            }
        }
        self.resolve()?;
        if types.has_typed_pointers {
            self.skip_idle_expressions(first);
        }
        Ok(())
    }

    fn constant(&mut self, code: u64, mut fields: Fields, ty: TypeId) -> Result<()> {
        let (kind, detail) = match code {
            NULL => (ValueKind::Zero, Detail::None),
            UNDEF | POISON => (ValueKind::Zero, Detail::Undefined { is_poison: code == POISON }),
            INTEGER | WIDE_INTEGER | BYTE | WIDE_BYTE | FLOAT => {
                match self.module.types.lanes(ty) {
                    (_, 0) => self.number(code, fields, ty)?,
                    (lane, _) => {
                        let (kind, detail) = self.number(code, fields, lane)?;
                        let lane = Node { detail, ..self.draft(kind, Opcode::Other, lane) };
                        let lane = self.push_hidden(lane);
                        self.nodes.words.push(lane);
                        (ValueKind::Aggregate, Detail::Splat)
                    }
                }
            }
            AGGREGATE => {
                fields.0.iter().for_each(|&member| _ = self.operand(member as u32));
                (ValueKind::Aggregate, Detail::None)
            }
            STRING | C_STRING | DATA => (ValueKind::Aggregate, self.data(code, fields.0, ty)?),
            LABEL => {
                let [_, function, block] = fields.numbers()?;
                self.operand(function as u32);
                (ValueKind::Label, Detail::Label(block as u32))
            }
            UNTYPED_ASSEMBLY | ASSEMBLY => {
                fields.several(if code == ASSEMBLY { 2 } else { 1 })?;
                let length = fields.number()?;
                (
                    ValueKind::Assembly,
                    self.bytes(fields.several(length)?.iter().map(|&it| it as u8))?,
                )
            }
            _ => match self.expression(code, fields, ty)? {
                Some(node) => {
                    self.push(node);
                    return Ok(());
                }
                None => (ValueKind::Other, Detail::Unread(code as u32)),
            },
        };
        self.push(Node { detail, ..self.draft(kind, Opcode::Other, ty) });
        Ok(())
    }

    fn number(&mut self, code: u64, mut fields: Fields, ty: TypeId) -> Result<(ValueKind, Detail)> {
        let low_bits = |word: u64, bits: u64| word & u64::MAX >> (64 - bits.clamp(1, 64));
        let data = self.module.ty(ty);
        let word = match (code, &data.data.form) {
            (INTEGER | BYTE, Form::Int(..=64)) => signed(fields.number()?) as u64,
            (FLOAT, Form::Half | Form::BFloat | Form::Float | Form::Double) => fields.number()?,
            (WIDE_INTEGER | WIDE_BYTE, Form::Int(65..)) => {
                let words = fields.0.iter().zip((0..data.bits()).step_by(64));
                let words = words.map(|(&it, low)| low_bits(signed(it) as u64, data.bits() - low));
                return Ok((ValueKind::Number, self.bytes(words.flat_map(u64::to_le_bytes))?));
            }
            (FLOAT, &Form::OtherFloat(_, bits)) => {
                let [first, second] = fields.numbers()?.map(u128::from);
                // The top 64 bits of an `x86_fp80` come first.
                let all =
                    if bits == 80 { first << 16 | second & 0xffff } else { second << 64 | first };
                return Ok((ValueKind::Number, self.bytes(all.to_le_bytes())?));
            }
            (_, Form::Other(_)) => return Ok((ValueKind::Other, Detail::Unread(code as u32))),
            _ => return Err(Fault::invalid("a number has the wrong kind of type")),
        };
        Ok(match low_bits(word, data.bits()) {
            0 => (ValueKind::Zero, Detail::None),
            bits => (ValueKind::Number, Detail::word(bits)),
        })
    }

    fn data(&mut self, code: u64, elements: &[u64], ty: TypeId) -> Result<Detail> {
        let (element, count) = match self.module.types[ty].form {
            Form::Array(element, count) => (element, count),
            Form::Vector(lane, count) => (lane, count.into()),
            _ => return Err(Fault::invalid("data has the wrong kind of type")),
        };
        let element = self.module.ty(element);
        let is_plain = match element.data.form {
            Form::Int(8 | 16 | 32 | 64)
            | Form::Half
            | Form::BFloat
            | Form::Float
            | Form::Double => element.bits() == 8 * element.size(),
            _ => false,
        };
        let end: &[u64] = if code == C_STRING { &[0] } else { &[] };
        ensure(
            is_plain && (elements.len() + end.len()) as u64 == count,
            "data does not fit its type",
        )?;
        let elements = elements.iter().chain(end);
        match element.size() {
            1 => self.bytes(elements.map(|&it| it as u8)),
            2 => self.bytes(elements.flat_map(|&it| (it as u16).to_le_bytes())),
            4 => self.bytes(elements.flat_map(|&it| (it as u32).to_le_bytes())),
            _ => self.bytes(elements.flat_map(|&it| it.to_le_bytes())),
        }
    }

    fn expression(&mut self, code: u64, mut fields: Fields, ty: TypeId) -> Result<Option<Node>> {
        let (types, mut detail, mut flags) = (&self.module.types, Detail::None, 0);
        let (opcode, operands): (Opcode, &[u64]) = match code {
            10 => (binary_opcode(types, fields.number()?, ty)?, fields.several(2)?),
            11 => (cast_opcode(fields.numbers::<2>()?[0])?, fields.several(1)?),
            13 => (Opcode::Select, fields.several(3)?),
            14 => (Opcode::ExtractElement, &fields.numbers().map(|[_, it, _, at]| [it, at])?),
            15 => (Opcode::InsertElement, &fields.numbers().map(|[it, new, _, at]| [it, new, at])?),
            16 => (Opcode::ShuffleVector, fields.several(3)?),
            19 => (Opcode::ShuffleVector, &fields.several(4)?[1..]),
            17 => {
                let [_, left, right, predicate] = fields.numbers()?;
                let opcode;
                (opcode, detail) = comparison(predicate)?;
                (opcode, &[left, right])
            }
            25 => (Opcode::FNeg, &fields.several(2)?[1..]),
            // These are the forms that `getelementptr` has had. Each operand follows its type.
            12 | 20 | 24 | 31 | 32 => {
                detail = Detail::Element { ty: member(types, fields.number()?)?, align_log2: 0 };
                flags = match code {
                    12 | 20 => u64::from(code == 20),
                    24 => fields.number()? & 1,
                    _ => fields.number()?,
                };
                if code == 31 {
                    fields.number().and_then(|width| fields.skip_range(width))?;
                }
                fields.0.iter().skip(1).step_by(2).for_each(|&it| _ = self.operand(it as u32));
                (Opcode::GetElementPtr, &[])
            }
            _ => return Ok(None),
        };
        operands.iter().for_each(|&operand| _ = self.operand(operand as u32));
        let node = self.draft(ValueKind::Expression, opcode, ty);
        Ok(Some(Node { detail, flags: flags as u16, ..node }))
    }

    /// Old files have expressions that change only what a pointer is said to lead to. This makes
    /// their users use the pointer itself, from the node and the value at the positions `first` on.
    fn skip_idle_expressions(&mut self, first: (usize, usize)) {
        // The module's globals have been waiting for these constants.
        let first_node = if self.nodes.first == 0 { 0 } else { first.0 };
        for position in first_node..self.nodes.all.len() {
            let Node { first_word, operand_count, .. } = self.nodes.all[position];
            for word in (first_word..first_word + operand_count).map(|it| it as usize) {
                self.nodes.words[word] = self.behind_idle_expressions(self.nodes.words[word]);
            }
        }
        for position in first.1..self.nodes.of_values.len() {
            self.nodes.of_values[position] =
                self.behind_idle_expressions(self.nodes.of_values[position]);
        }
        // Nothing uses them now, so they are no users either.
        for position in first.0..self.nodes.all.len() {
            let node = self.nodes.all[position];
            if self.behind_idle_expressions(node.number) != node.number {
                let (kind, opcode) = (ValueKind::Other, Opcode::Other);
                self.nodes.all[position] = Node { kind, opcode, operand_count: 0, ..node };
            }
        }
    }

    fn behind_idle_expressions(&self, number: u32) -> u32 {
        let source = |&number: &u32| {
            let node = number.checked_sub(self.nodes.first).map(|_| self.node(number))?;
            let (&pointer, indices) = self.nodes.operands(node).split_first()?;
            let is_idle = matches!(node.opcode, Opcode::BitCast | Opcode::GetElementPtr)
                && self.node(pointer).ty == node.ty
                && indices.len() <= MAX_SKIPPED
                && indices.iter().all(|&index| self.node(index).kind == ValueKind::Zero);
            is_idle.then_some(pointer)
        };
        std::iter::successors(Some(number), source).take(MAX_SKIPPED).last().unwrap_or(number)
    }
}
