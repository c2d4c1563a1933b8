//! Adds nodes to a table, and turns the file's numbers for values into those of nodes.

use crate::fault::{Fault, Result, ensure};
use crate::nodes::{Detail, NONE, Node, Nodes};
use crate::types::{TypeId, Types};
use crate::{Module, Opcode, ValueKind};

pub struct Builder<'m> {
    pub module: &'m Module,
    pub nodes: Nodes,
    pub function: u32,
    /// The file's number for the first of `nodes.of_values`.
    first_value: u32,
    /// The words that still hold the file's number, since that value came later.
    waiting: Vec<u32>,
    /// Where the words of the next node start.
    first_word: u32,
}

impl<'m> Builder<'m> {
    /// `nodes` has the globals, whose operands are all still to come.
    pub fn of_module(module: &'m Module, nodes: Nodes) -> Self {
        let first_word = nodes.words.len() as u32;
        let waiting = (0..first_word).collect();
        Builder { module, nodes, function: NONE, first_value: 0, waiting, first_word }
    }

    /// There is room for about `size` nodes.
    pub fn of_function(module: &'m Module, function: u32, size: usize) -> Self {
        let nodes = Nodes {
            first: module.nodes.all.len() as u32,
            all: Vec::with_capacity(size),
            words: Vec::with_capacity(2 * size),
            of_values: Vec::with_capacity(size),
            ..Nodes::default()
        };
        let first_value = module.nodes.of_values.len() as u32;
        Builder { module, nodes, function, first_value, waiting: Vec::new(), first_word: 0 }
    }

    /// The file's number for the next value.
    #[inline]
    pub fn next_value(&self) -> u32 {
        self.first_value + self.nodes.of_values.len() as u32
    }

    /// The number of the node for the file's `value`, unless that is still to come.
    #[inline]
    pub fn node_of(&self, value: u32) -> Option<u32> {
        match value.checked_sub(self.first_value) {
            Some(own) => self.nodes.of_values.get(own as usize).copied(),
            None => Some(self.module.nodes.of_values[value as usize]),
        }
    }

    #[inline]
    pub fn node(&self, number: u32) -> &Node {
        match number.checked_sub(self.nodes.first) {
            Some(own) => &self.nodes.all[own as usize],
            None => &self.module.nodes.all[number as usize],
        }
    }

    /// Makes the file's `value` the next operand, and gives its node's number if it has one yet.
    #[inline(always)]
    pub fn operand(&mut self, value: u32) -> Option<u32> {
        let number = self.node_of(value);
        if number.is_none() {
            self.waiting.push(self.nodes.words.len() as u32);
        }
        self.nodes.words.push(number.unwrap_or(value));
        number
    }

    /// The next node, with the words since the last one as its operands.
    #[inline]
    pub fn draft(&self, kind: ValueKind, opcode: Opcode, ty: TypeId) -> Node {
        Node {
            kind,
            opcode,
            flags: 0,
            ty,
            function: self.function,
            number: self.nodes.first + self.nodes.all.len() as u32,
            first_word: self.first_word,
            operand_count: self.nodes.words.len() as u32 - self.first_word,
            extra_count: 0,
            block: NONE,
            place: NONE,
            detail: Detail::None,
        }
    }

    /// Adds a node that the file has no number for. The words since its draft are its extras.
    #[inline]
    pub fn push_hidden(&mut self, mut node: Node) -> u32 {
        self.first_word = self.nodes.words.len() as u32;
        node.extra_count = self.first_word - node.first_word - node.operand_count;
        self.nodes.all.push(node);
        node.number
    }

    #[inline]
    pub fn push(&mut self, node: Node) {
        let number = self.push_hidden(node);
        if node.ty != Types::VOID {
            self.nodes.of_values.push(number);
        }
    }

    /// Keeps `bytes`, and says where.
    pub fn bytes(&mut self, bytes: impl IntoIterator<Item = u8>) -> Result<Detail> {
        let start = self.nodes.bytes.len();
        self.nodes.bytes.extend(bytes);
        if self.nodes.bytes.len() > 1 << 30 {
            return Err(Fault::too_large("over 1 GiB of constants"));
        }
        Ok(Detail::Bytes { start: start as u32, length: (self.nodes.bytes.len() - start) as u32 })
    }

    /// Gives the operands that came later their nodes.
    pub fn resolve(&mut self) -> Result<()> {
        for word in std::mem::take(&mut self.waiting) {
            let number = self.node_of(self.nodes.words[word as usize]);
            ensure(number.is_some(), "an operand is no value")?;
            self.nodes.words[word as usize] = number.unwrap_or_default();
        }
        Ok(())
    }
}
