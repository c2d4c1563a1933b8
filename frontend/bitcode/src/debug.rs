//! The places, names and types in debug information.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::iter::successors;

use crate::nodes::{Holder, SourcePlace};
use crate::{Metadata, Module, Value};

/// Codes of records.
const LOCATION: u32 = 7;
const SUBRANGE: u32 = 13;
const BASIC_TYPE: u32 = 15;
const FILE: u32 = 16;
const DERIVED_TYPE: u32 = 17;
const COMPOSITE_TYPE: u32 = 18;
const FUNCTION_TYPE: u32 = 19;
const FUNCTION: u32 = 21;
const BLOCK: u32 = 22;
const BLOCK_IN_FILE: u32 = 23;
const GLOBAL_VARIABLE: u32 = 27;
const LOCAL_VARIABLE: u32 = 28;
const GLOBAL_EXPRESSION: u32 = 37;

/// Damaged metadata may lead in a circle, so no chain is followed further than this.
const MAX_CHAIN: usize = 1024;

/// A place in the source.
#[derive(Clone, Copy)]
pub struct Location<'m> {
    module: &'m Module,
    function: u32,
    place: SourcePlace,
}

impl PartialEq for Location<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.function, self.place) == (other.function, other.place)
    }
}

impl Eq for Location<'_> {}

impl Hash for Location<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.place.hash(state);
    }
}

impl<'m> Location<'m> {
    /// 0 for code that belongs to no line.
    pub fn line(self) -> u32 {
        self.place.line
    }

    fn metadata(self, field: u32) -> Option<Metadata<'m>> {
        self.module.metadata(self.function, field.checked_sub(1)?.into())
    }

    pub fn file(self) -> Cow<'m, str> {
        let scope = self.metadata(self.place.scope);
        file_name(scope.and_then(|it| it.child(if it.code() == FUNCTION { 4 } else { 2 })))
    }

    /// The name of the function whose source this is in.
    pub fn function(self) -> Option<Cow<'m, str>> {
        let is_block = |scope: &Metadata| matches!(scope.code(), BLOCK | BLOCK_IN_FILE);
        let scopes = successors(self.metadata(self.place.scope), |it| it.child(1));
        scopes.take(MAX_CHAIN).find(|scope| !is_block(scope))?.of(FUNCTION)?.child(2)?.as_text()
    }

    pub fn inlined_at(self) -> Option<Location<'m>> {
        let call = self.metadata(self.place.inlined_at)?.of(LOCATION)?;
        let [line, column, scope, inlined_at] = [1, 2, 3, 4].map(|it| call.field(it) as u32);
        let place = SourcePlace { line, column, scope: scope.wrapping_add(1), inlined_at };
        Some(Location { place, ..self })
    }

    /// This place, and then the calls that it was inlined through.
    pub fn with_callers(self) -> impl Iterator<Item = Location<'m>> {
        successors(Some(self), |it| it.inlined_at()).take(MAX_CHAIN)
    }
}

fn file_name(file: Option<Metadata<'_>>) -> Cow<'_, str> {
    file.and_then(|file| file.of(FILE)?.child(1)?.as_text()).unwrap_or_default()
}

/// A variable of the source, and what has its value or its address.
pub struct SourceVariable<'m> {
    pub holder: Value<'m>,
    pub name: Cow<'m, str>,
    pub file: Cow<'m, str>,
}

impl<'m> Value<'m> {
    /// Of an instruction.
    #[inline]
    pub fn location(self) -> Option<Location<'m>> {
        let (module, function) = (self.module, self.node.function);
        let &place = module.body_around(function).places.get(self.node.place as usize)?;
        Some(Location { module, function, place })
    }

    /// A function's name as debug information has it, which is not mangled.
    pub fn source_name(self) -> Option<Cow<'m, str>> {
        self.metadata("dbg")?.of(FUNCTION)?.child(2)?.as_text()
    }

    /// Those of a function, in the order of its instructions.
    pub fn source_variables(self) -> impl Iterator<Item = SourceVariable<'m>> {
        let (module, function) = (self.module, self.global().body);
        let variables = self.body().map_or(&[][..], |body| &body.variables);
        variables.iter().filter_map(move |&(holder, variable)| {
            let holder = match holder {
                Holder::Value(it) => module.numbered(module.nodes_of(function), it.into())?,
                Holder::Metadata(it) => module.metadata(function, it.into())?.as_value()?,
            };
            let variable = module.metadata(function, variable.into())?.of(LOCAL_VARIABLE)?;
            let name = variable.child(2)?.as_text()?;
            Some(SourceVariable { holder, name, file: file_name(variable.child(3)) })
        })
    }

    /// The type that the source gives a module's variable.
    pub fn source_type(self) -> Option<DebugType<'m>> {
        let described = self.metadata("dbg")?.of(GLOBAL_EXPRESSION)?.child(1)?;
        DebugType::new(described.of(GLOBAL_VARIABLE)?.child(6))
    }

    /// The types that the source gives a function's result and then its parameters.
    pub fn source_signature(self) -> Vec<Option<DebugType<'m>>> {
        let list = || self.metadata("dbg")?.of(FUNCTION)?.child(6)?.of(FUNCTION_TYPE)?.child(2);
        list().into_iter().flat_map(Metadata::members).map(DebugType::new).collect()
    }
}

impl Metadata<'_> {
    fn of(self, code: u32) -> Option<Self> {
        (self.code() == code).then_some(self)
    }
}

/// A type of the source, or a member of one.
#[derive(Clone, Copy)]
pub struct DebugType<'m>(Metadata<'m>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    Number(Encoding),
    /// Or a reference.
    Pointer,
    Const,
    /// A typedef, another qualifier, or an enumeration of its base.
    Transparent,
    Array,
    /// Or a class.
    Struct,
    /// A field or a base class.
    Member,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Boolean,
    Signed,
    Unsigned,
    Float,
    Complex,
    Other,
}

impl<'m> DebugType<'m> {
    fn new(node: Option<Metadata<'m>>) -> Option<Self> {
        node.map(DebugType)
    }

    fn is_compound(self) -> bool {
        matches!(self.0.code(), DERIVED_TYPE | COMPOSITE_TYPE)
    }

    /// The numbers are DWARF's.
    pub fn tag(self) -> Tag {
        match self.0.field(1) {
            0x24 if self.0.code() == BASIC_TYPE => Tag::Number(match self.0.field(5) {
                2 => Encoding::Boolean,
                3 => Encoding::Complex,
                4 => Encoding::Float,
                5 | 6 => Encoding::Signed,
                7 | 8 | 0x10 => Encoding::Unsigned,
                _ => Encoding::Other,
            }),
            _ if !self.is_compound() => Tag::Other,
            0x0f | 0x10 | 0x42 => Tag::Pointer,
            0x26 => Tag::Const,
            0x04 | 0x16 | 0x35 | 0x37 | 0x47 => Tag::Transparent,
            0x01 => Tag::Array,
            0x02 | 0x13 => Tag::Struct,
            0x0d | 0x1c => Tag::Member,
            _ => Tag::Other,
        }
    }

    pub fn name(self) -> Cow<'m, str> {
        let has_name = self.is_compound() || self.0.code() == BASIC_TYPE;
        self.0.child(2).filter(|_| has_name).and_then(Metadata::as_text).unwrap_or_default()
    }

    /// What a pointer, qualifier, array or member is of.
    pub fn base(self) -> Option<DebugType<'m>> {
        DebugType::new(self.0.child(6).filter(|_| self.is_compound()))
    }

    pub fn bits(self) -> u64 {
        self.measure(if self.is_compound() { 7 } else { 3 })
    }

    /// Of a member.
    pub fn first_bit(self) -> u64 {
        self.measure(9)
    }

    /// Since LLVM 21 a size or an offset is metadata, so that it can vary. A flag says so.
    fn measure(self, position: usize) -> u64 {
        let flag = match self.0.code() {
            BASIC_TYPE | DERIVED_TYPE => 2,
            COMPOSITE_TYPE => 4,
            _ => return 0,
        };
        match self.0.field(0) & flag {
            0 => self.0.field(position),
            _ => self.0.child(position).and_then(Metadata::as_u64).unwrap_or(0),
        }
    }

    fn has_flag(self, bit: u32) -> bool {
        self.is_compound() && self.0.field(10) & 1 << bit != 0
    }

    pub fn is_only_declared(self) -> bool {
        self.has_flag(2)
    }

    pub fn is_static_member(self) -> bool {
        self.has_flag(12)
    }

    pub fn is_bit_field(self) -> bool {
        self.has_flag(19)
    }

    fn elements(self) -> impl Iterator<Item = Metadata<'m>> {
        let list = self.0.of(COMPOSITE_TYPE).and_then(|it| it.child(11));
        list.into_iter().flat_map(Metadata::members).flatten()
    }

    /// Of a struct.
    pub fn members(self) -> impl Iterator<Item = DebugType<'m>> {
        self.elements().map(DebugType).filter(|member| member.tag() == Tag::Member)
    }

    /// Of an array, the outermost first. One that is not known is 0.
    pub fn lengths(self) -> impl Iterator<Item = u64> {
        let length = |extent: Metadata| extent.of(SUBRANGE)?.child(1)?.as_u64();
        self.elements().map(move |extent| length(extent).filter(|&it| it < 1 << 63).unwrap_or(0))
    }
}
