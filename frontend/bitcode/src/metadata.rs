//! Metadata. Its records are kept as the file has them, and each field is checked when it is used.

use std::borrow::Cow;
use std::ops::Range;

use crate::nodes::{NONE, Nodes};
use crate::{Module, Value};

/// Codes of records. A string has none in the file, where all are in one record.
pub const STRING: u32 = 1;
pub const VALUE: u32 = 2;
const LIST: u32 = 3;
const DISTINCT_LIST: u32 = 5;

pub struct Record {
    pub code: u32,
    /// In the table's fields, or for a string in its text.
    pub range: Range<u32>,
}

/// The metadata of the module, or of one function, whose numbers go on from the module's.
#[derive(Default)]
pub struct MetadataTable {
    pub records: Vec<Record>,
    pub fields: Vec<u64>,
    pub text: Vec<u8>,
    /// The module's lists that have a name.
    pub named: Vec<(String, Vec<u64>)>,
    /// Of the module's variables and declarations, sorted: a value's number, a kind and a number.
    pub attachments: Vec<[u64; 3]>,
}

#[derive(Clone, Copy)]
pub struct Metadata<'m> {
    module: &'m Module,
    /// The function in which numbers are looked up, or `NONE`.
    function: u32,
    table: &'m MetadataTable,
    record: &'m Record,
}

impl Module {
    pub(crate) fn metadata(&self, function: u32, number: u64) -> Option<Metadata<'_>> {
        let shared = &self.nodes.metadata;
        let (table, position) = match (number as usize).checked_sub(shared.records.len()) {
            None => (shared, number as usize),
            Some(_) if function == NONE => return None,
            Some(own) => (&self.nodes_of(function).metadata, own),
        };
        Some(Metadata { module: self, function, table, record: table.records.get(position)? })
    }

    /// The members of a list such as `!nvvm.annotations`.
    pub fn named_metadata(&self, name: &str) -> impl Iterator<Item = Metadata<'_>> {
        let list = self.nodes.metadata.named.iter().find(|(other, _)| other == name);
        list.into_iter().flat_map(|(_, list)| list).filter_map(|&it| self.metadata(NONE, it))
    }
}

impl<'m> Value<'m> {
    /// The node attached to a function or a variable, such as `kernel_arg_type` or `dbg`.
    pub fn metadata(self, kind: &str) -> Option<Metadata<'m>> {
        let (module, kind) = (self.module, *self.module.metadata_kinds.get(kind)?);
        if let Some(body) = self.body() {
            let &(_, number) = body.attachments.iter().find(|attached| attached.0 == kind)?;
            return module.metadata(self.global().body, number.into());
        }
        let (all, key) = (&module.nodes.metadata.attachments, [self.number() as u64, kind]);
        let found = all.get(all.partition_point(|it| it[..2] < key[..]))?;
        module.metadata(NONE, found[2]).filter(|_| found[..2] == key)
    }
}

impl<'m> Metadata<'m> {
    pub(crate) fn code(self) -> u32 {
        self.record.code
    }

    fn range(self) -> Range<usize> {
        self.record.range.start as usize..self.record.range.end as usize
    }

    fn fields(self) -> &'m [u64] {
        if self.code() == STRING { &[] } else { &self.table.fields[self.range()] }
    }

    /// 0 if the record is too short.
    pub(crate) fn field(self, position: usize) -> u64 {
        self.fields().get(position).copied().unwrap_or(0)
    }

    /// What a field refers to that has 0 for nothing.
    pub(crate) fn child(self, position: usize) -> Option<Metadata<'m>> {
        self.module.metadata(self.function, self.field(position).checked_sub(1)?)
    }

    /// The members of a list such as `!{i32 8, null}`. Any other node has none.
    pub fn members(self) -> impl ExactSizeIterator<Item = Option<Metadata<'m>>> {
        let count =
            if matches!(self.code(), LIST | DISTINCT_LIST) { self.fields().len() } else { 0 };
        (0..count).map(move |position| self.child(position))
    }

    pub fn as_text(self) -> Option<Cow<'m, str>> {
        (self.code() == STRING).then(|| String::from_utf8_lossy(&self.table.text[self.range()]))
    }

    pub fn as_value(self) -> Option<Value<'m>> {
        let locals: &Nodes = self.module.nodes_of(self.function);
        self.module.numbered(locals, self.field(1)).filter(|_| self.code() == VALUE)
    }

    pub fn as_u64(self) -> Option<u64> {
        self.as_value()?.as_u64()
    }
}
