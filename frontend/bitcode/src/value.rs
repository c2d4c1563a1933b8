//! Values in general, and constants.

use std::hash::{Hash, Hasher};

use crate::nodes::{Detail, NONE, Node, Nodes};
use crate::types::Form;
use crate::{Module, Opcode, Type};

#[derive(Clone, Copy)]
pub struct Value<'m> {
    pub(crate) module: &'m Module,
    pub(crate) node: &'m Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Instruction,
    Argument,
    Function,
    Variable,
    Alias,
    /// A name for the function that its operand returns when the program is loaded.
    Ifunc,
    /// A constant with every bit zero, or `undef` or `poison`.
    Zero,
    /// An integer or float constant that is not zero.
    Number,
    /// A constant struct, array or vector.
    Aggregate,
    Expression,
    Assembly,
    /// The address of a block.
    Label,
    /// Metadata, or a constant that tc has no use for.
    Other,
}

impl PartialEq for Value<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.node, other.node)
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.node.function) << 32 | u64::from(self.node.number));
    }
}

impl<'m> Value<'m> {
    #[inline]
    pub(crate) fn nodes(self) -> &'m Nodes {
        self.module.nodes_of(self.node.function)
    }

    /// Tells apart the values that one function can use, with no gaps.
    #[inline]
    pub fn number(self) -> usize {
        self.node.number as usize
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        self.node.kind
    }

    /// Of an instruction or constant expression, and `Other` for any other value.
    #[inline]
    pub fn opcode(self) -> Opcode {
        self.node.opcode
    }

    #[inline]
    pub fn ty(self) -> Type<'m> {
        self.module.ty(self.node.ty)
    }

    /// Empty if it has none.
    #[inline]
    pub fn name(self) -> &'m str {
        match self.node.function {
            NONE => self.module.globals.get(self.number()).map_or("", |global| &global.name),
            function => self.module.names(function).of_value(self.node.number),
        }
    }

    #[inline]
    pub fn operand_count(self) -> usize {
        self.node.operand_count as usize
    }

    /// A call's are its arguments and then its callee. A variable's is its initialiser.
    #[inline(always)]
    pub fn operand(self, index: usize) -> Value<'m> {
        let nodes = self.nodes();
        self.module.value(nodes, nodes.operands(self.node)[index])
    }

    #[inline]
    pub fn first_operands<const N: usize>(self) -> [Value<'m>; N] {
        let nodes = self.nodes();
        let numbers = nodes.operands(self.node).first_chunk().expect("it has so many operands");
        numbers.map(|number| self.module.value(nodes, number))
    }

    #[inline]
    pub fn operands(
        self,
    ) -> impl ExactSizeIterator<Item = Value<'m>> + DoubleEndedIterator + Clone {
        let nodes = self.nodes();
        nodes.operands(self.node).iter().map(move |&number| self.module.value(nodes, number))
    }

    /// The value of an integer constant of at most 64 bits, zero-extended.
    #[inline]
    pub fn as_u64(self) -> Option<u64> {
        let word = match (self.node.kind, self.node.detail) {
            (ValueKind::Number, Detail::Word([low, high])) => {
                u64::from(high) << 32 | u64::from(low)
            }
            (ValueKind::Zero, Detail::None) => 0,
            _ => return None,
        };
        matches!(self.ty().data.form, Form::Int(..=64)).then_some(word)
    }

    /// Word `index` of a [`ValueKind::Number`]'s bits, from the lowest.
    #[inline]
    pub fn word(self, index: usize) -> u64 {
        match self.node.detail {
            Detail::Word([low, high]) if index == 0 => u64::from(high) << 32 | u64::from(low),
            _ => little_endian(self.nodes().bytes_of(self.node).unwrap_or_default(), index, 8),
        }
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        matches!(self.node.detail, Detail::Undefined { .. })
    }

    /// A member of a [`ValueKind::Aggregate`] that is not [raw data](Self::raw_data).
    #[inline]
    pub fn element(self, index: u64) -> Option<Value<'m>> {
        match (self.node.kind, self.node.detail) {
            (ValueKind::Aggregate, Detail::Splat) => {
                (index < self.ty().lanes().1 as u64).then(|| self.operand(0))
            }
            (ValueKind::Aggregate, _) => {
                (index < self.operand_count() as u64).then(|| self.operand(index as usize))
            }
            _ => None,
        }
    }

    /// The bytes of a constant array or vector of plain numbers.
    #[inline]
    pub fn raw_data(self) -> Option<&'m [u8]> {
        self.nodes().bytes_of(self.node).filter(|_| self.kind() == ValueKind::Aggregate)
    }

    /// The bits of element `index` of [raw data](Self::raw_data).
    pub fn raw_element(self, index: usize) -> Option<u64> {
        self.raw_data().and_then(|_| self.lane_as_u64(index))
    }

    /// One lane of a constant vector of integers. A scalar stands for each lane.
    #[inline]
    pub fn lane_as_u64(self, lane: usize) -> Option<u64> {
        self.as_u64().or_else(|| self.lane_among(self.nodes(), lane))
    }

    /// `nodes` has this one, and may not be the module's yet.
    pub(crate) fn lane_among(self, nodes: &'m Nodes, lane: usize) -> Option<u64> {
        match (self.node.kind, self.node.detail) {
            (ValueKind::Zero, Detail::None) => Some(0),
            (ValueKind::Aggregate, Detail::Bytes { .. }) => {
                let size = self.ty().member(0).size() as usize;
                Some(little_endian(nodes.bytes_of(self.node)?, lane, size))
            }
            (ValueKind::Aggregate, detail) => {
                let position = if let Detail::Splat = detail { 0 } else { lane };
                self.module.value(nodes, *nodes.operands(self.node).get(position)?).as_u64()
            }
            _ => self.as_u64(),
        }
    }

    /// The text of inline assembly.
    pub fn assembly(self) -> &'m [u8] {
        self.nodes().bytes_of(self.node).unwrap_or_default()
    }

    /// The [number](crate::BasicBlock::number) of the block that a `blockaddress` names.
    pub fn label(self) -> usize {
        let Detail::Label(block) = self.node.detail else { panic!("{self} is no block's address") };
        block as usize
    }
}

/// The number at `index` in an array of those with `size` bytes, or 0 past its end.
fn little_endian(bytes: &[u8], index: usize, size: usize) -> u64 {
    let number = bytes.chunks(size).nth(index).unwrap_or_default();
    number.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
