//! The tables that the views look into.

use std::ops::Range;
use std::sync::OnceLock;

use crate::metadata::MetadataTable;
use crate::read::{Extent, Names};
use crate::types::TypeId;
use crate::users::Users;
use crate::{Opcode, Ordering, ValueKind};

/// Stands for no number, and as a node's function for the module.
pub const NONE: u32 = u32::MAX;

/// A global, constant, argument or instruction.
///
/// The module's nodes are numbered from 0, and each function's own go on from there: its arguments,
/// its constants, and then its instructions in order.
#[derive(Clone, Copy)]
pub struct Node {
    pub kind: ValueKind,
    pub opcode: Opcode,
    /// As the file has them, so their meaning depends on the opcode.
    pub flags: u16,
    pub ty: TypeId,
    pub function: u32,
    pub number: u32,
    /// Where its operands start in [`Nodes::words`]. Its extras follow them: the blocks of a
    /// terminator or a phi, or the path to a member.
    pub first_word: u32,
    pub operand_count: u32,
    pub extra_count: u32,
    pub block: u32,
    /// In [`Body::places`].
    pub place: u32,
    pub detail: Detail,
}

#[derive(Clone, Copy)]
pub enum Detail {
    None,
    /// A zero that is only `undef` or `poison`.
    Undefined {
        is_poison: bool,
    },
    /// A number of up to 64 bits, the lower half first. So a node needs less alignment and room.
    Word([u32; 2]),
    /// In [`Nodes::bytes`]: a wider number, an array or vector of plain numbers, or assembly.
    Bytes {
        start: u32,
        length: u32,
    },
    /// A vector that has its one operand in every lane.
    Splat,
    /// The block of a `blockaddress`, whose operand is the function.
    Label(u32),
    /// The code of a constant's record, if nothing more is read of that.
    Unread(u32),
    Predicate(u8),
    /// Of an `alloca` or a `getelementptr`.
    Element {
        ty: TypeId,
        align_log2: u8,
    },
    Access(Access),
    Call {
        ty: TypeId,
        attributes: u32,
        convention: u16,
        is_must_tail: bool,
    },
}

#[derive(Clone, Copy, Default)]
pub struct Access {
    pub align_log2: u8,
    pub is_volatile: bool,
    pub ordering: Ordering,
    /// Of a `cmpxchg`.
    pub on_failure: Ordering,
    pub scope: u8,
    /// Of an `atomicrmw`.
    pub operation: u8,
}

impl Detail {
    pub fn word(bits: u64) -> Self {
        Detail::Word([bits as u32, (bits >> 32) as u32])
    }
}

/// What the module, or one function, defines.
#[derive(Default)]
pub struct Nodes {
    /// The number of the first.
    pub first: u32,
    pub all: Vec<Node>,
    pub words: Vec<u32>,
    pub bytes: Vec<u8>,
    /// The node for each of the file's numbers, which leave out instructions that have no result.
    pub of_values: Vec<u32>,
    pub metadata: MetadataTable,
    pub users: OnceLock<Users>,
}

impl Nodes {
    #[inline]
    pub fn operands(&self, node: &Node) -> &[u32] {
        &self.words[node.first_word as usize..][..node.operand_count as usize]
    }

    #[inline]
    pub fn extras(&self, node: &Node) -> &[u32] {
        &self.words[(node.first_word + node.operand_count) as usize..][..node.extra_count as usize]
    }

    pub fn bytes_of(&self, node: &Node) -> Option<&[u8]> {
        let Detail::Bytes { start, length } = node.detail else { return None };
        Some(&self.bytes[start as usize..][..length as usize])
    }
}

/// A place in the source. The last two are one more than the number of some metadata, or 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourcePlace {
    pub line: u32,
    pub column: u32,
    pub scope: u32,
    pub inlined_at: u32,
}

/// What has the value or the address of a source variable.
#[derive(Clone, Copy)]
pub enum Holder {
    /// By the file's number.
    Value(u32),
    Metadata(u32),
}

#[derive(Default)]
pub struct Body {
    pub nodes: Nodes,
    /// Where each block starts in `nodes`, and where the last one ends.
    pub block_starts: Vec<u32>,
    pub places: Vec<SourcePlace>,
    /// With the number of the metadata that describes each variable.
    pub variables: Vec<(Holder, u32)>,
    /// The function's metadata: a kind and a number.
    pub attachments: Vec<(u64, u32)>,
    pub far_uses: Vec<[u32; 2]>,
    /// Programs do without the names of values, so those are read when they are first asked for.
    pub unread_names: Option<Extent>,
    pub names: OnceLock<Names>,
}

impl Body {
    #[inline]
    pub fn block(&self, number: u32) -> Range<usize> {
        self.block_starts[number as usize] as usize..self.block_starts[number as usize + 1] as usize
    }
}
