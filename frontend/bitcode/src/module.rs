//! A module, and what it holds.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tc_ir::Platform;

use crate::attributes::AttributeTable;
use crate::fault::Result;
use crate::globals::{Comdat, Global};
use crate::layout::DataLayout;
use crate::nodes::{Body, NONE, Nodes};
use crate::read::{self, BlockInfo, Extent};
use crate::types::{TypeId, Types};
use crate::{Type, Value, ValueKind};

pub struct Module {
    /// The whole file.
    pub(crate) bytes: Vec<u8>,
    /// Where in that the bitcode is, which Apple's tools put in a wrapper.
    pub(crate) stream: std::ops::Range<usize>,
    /// What messages call the file.
    pub(crate) name: String,
    pub(crate) producer: String,
    pub(crate) triple: String,
    pub(crate) source_file: String,
    pub(crate) assembly: String,
    pub(crate) layout: DataLayout,
    pub(crate) block_info: BlockInfo,
    pub(crate) types: Types,
    pub(crate) attributes: AttributeTable,
    /// The globals come first, in the same order as here.
    pub(crate) nodes: Nodes,
    pub(crate) globals: Vec<Global>,
    pub(crate) bodies: Vec<LazyBody>,
    pub(crate) by_name: FxHashMap<Arc<str>, u32>,
    pub(crate) sections: Vec<String>,
    pub(crate) comdats: Vec<Comdat>,
    pub(crate) scopes: Vec<String>,
    pub(crate) metadata_kinds: FxHashMap<String, u64>,
    /// The node that stands for any metadata that a call passes.
    pub(crate) placeholder: u32,
}

pub struct LazyBody {
    /// The number of its global.
    pub function: u32,
    pub extent: Extent,
    pub body: OnceLock<Result<Box<Body>>>,
}

impl Module {
    /// Reads all but the functions' bodies. Messages call the file `name`.
    pub fn parse(bytes: Vec<u8>, name: &str) -> tc_ir::Result<Module> {
        read::module(bytes, name)
    }

    /// The file as it was given.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether this is code for `platform`, or for no target at all.
    pub fn is_for(&self, platform: Platform) -> bool {
        self.triple.is_empty() || Platform::from_triple(&self.triple) == Some(platform)
    }

    pub fn triple(&self) -> &str {
        &self.triple
    }

    pub fn source_file(&self) -> &str {
        &self.source_file
    }

    /// The assembly outside any function.
    pub fn assembly(&self) -> &str {
        &self.assembly
    }

    pub fn is_little_endian(&self) -> bool {
        self.layout.is_little_endian
    }

    pub fn pointer_bits(&self) -> u64 {
        self.ty(Types::POINTER).bits()
    }

    pub fn type_count(&self) -> usize {
        self.types.all.len()
    }

    /// How many values belong to no function. Those have the lowest [numbers](Value::number).
    pub fn value_count(&self) -> usize {
        self.nodes.all.len()
    }

    /// The variables, functions, aliases and ifuncs.
    pub fn globals(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        self.nodes.all[..self.globals.len()].iter().map(|node| Value { module: self, node })
    }

    fn of_kind(&self, kind: ValueKind) -> impl Iterator<Item = Value<'_>> {
        self.globals().filter(move |global| global.kind() == kind)
    }

    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        self.of_kind(ValueKind::Function)
    }

    pub fn variables(&self) -> impl Iterator<Item = Value<'_>> {
        self.of_kind(ValueKind::Variable)
    }

    pub fn aliases(&self) -> impl Iterator<Item = Value<'_>> {
        self.of_kind(ValueKind::Alias)
    }

    pub fn ifuncs(&self) -> impl Iterator<Item = Value<'_>> {
        self.of_kind(ValueKind::Ifunc)
    }

    pub fn global(&self, name: &str) -> Option<Value<'_>> {
        self.by_name.get(name).map(|&number| self.value(&self.nodes, number))
    }

    pub fn function(&self, name: &str) -> Option<Value<'_>> {
        self.global(name).filter(|global| global.kind() == ValueKind::Function)
    }

    pub fn variable(&self, name: &str) -> Option<Value<'_>> {
        self.global(name).filter(|global| global.kind() == ValueKind::Variable)
    }

    /// How many of the functions' bodies have been read so far.
    pub fn bodies_read(&self) -> usize {
        self.bodies.iter().filter(|lazy| lazy.body.get().is_some()).count()
    }

    pub(crate) fn stream(&self) -> &[u8] {
        &self.bytes[self.stream.clone()]
    }

    #[inline]
    pub(crate) fn ty(&self, id: TypeId) -> Type<'_> {
        Type { module: self, data: &self.types[id] }
    }

    /// The node with this number, which is the module's or else among `locals`.
    #[inline]
    pub(crate) fn value<'m>(&'m self, locals: &'m Nodes, number: u32) -> Value<'m> {
        let node = match self.nodes.all.get(number as usize) {
            Some(node) => node,
            None => &locals.all[(number - locals.first) as usize],
        };
        Value { module: self, node }
    }

    /// The value for one of the file's numbers, if there is one.
    pub(crate) fn numbered<'m>(&'m self, locals: &'m Nodes, number: u64) -> Option<Value<'m>> {
        let shared = &self.nodes.of_values;
        let node = match (number as usize).checked_sub(shared.len()) {
            None => shared[number as usize],
            Some(_) if locals.first == 0 => return None,
            Some(own) => *locals.of_values.get(own)?,
        };
        Some(self.value(locals, node))
    }

    /// Reads the body at this position if need be.
    #[inline]
    pub(crate) fn body(&self, position: u32) -> &Result<Box<Body>> {
        let lazy = &self.bodies[position as usize];
        lazy.body.get_or_init(|| read::body(self, position).map(Box::new))
    }

    /// The body that a node is part of.
    #[inline]
    pub(crate) fn body_around(&self, position: u32) -> &Body {
        match self.bodies[position as usize].body.get() {
            Some(Ok(body)) => body,
            _ => unreachable!("a node's body has been read"),
        }
    }

    #[inline]
    pub(crate) fn nodes_of(&self, function: u32) -> &Nodes {
        if function == NONE { &self.nodes } else { &self.body_around(function).nodes }
    }
}
