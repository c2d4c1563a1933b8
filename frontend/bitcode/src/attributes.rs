//! The attributes of a function or a call that matter to tc.

use crate::types::TypeId;
use crate::{Module, Type};

/// What in a function or call has an attribute.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Function,
    Result,
    Param(usize),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Attribute: u8 {
        const BY_VALUE = 1;
        const RESULT_POINTER = 1 << 1;
        const ZERO_EXTEND = 1 << 2;
        const SIGN_EXTEND = 1 << 3;
        /// The parameter is a static chain.
        const NEST = 1 << 4;
        const NO_ALIAS = 1 << 5;
        const RETURNS_TWICE = 1 << 6;
        /// Of a function or call. On a parameter it is about that pointer only.
        const WRITES_NOTHING = 1 << 7;
    }
}

/// The attributes of one place.
pub struct Group {
    pub place: Place,
    pub flags: Attribute,
    pub pointee: Option<TypeId>,
    pub alignment: Option<u32>,
    pub stack_alignment: Option<u32>,
    pub texts: Vec<(String, String)>,
    /// An encoding after which the rest could not be read.
    pub unknown: Option<u64>,
}

#[derive(Default)]
pub struct AttributeTable {
    pub groups: Vec<Group>,
    /// The groups of each list. The file's number for a list is one more, and 0 is for none.
    pub lists: Vec<Box<[u32]>>,
    /// Whether any group could not be read to its end.
    pub has_unknown: bool,
}

impl AttributeTable {
    #[inline]
    pub fn list(&self, number: u32) -> impl Iterator<Item = &Group> {
        let list = self.lists.get(number.wrapping_sub(1) as usize).map_or(&[][..], |it| it);
        list.iter().map(|&group| &self.groups[group as usize])
    }
}

#[derive(Clone, Copy)]
pub struct Attributes<'m> {
    pub(crate) module: &'m Module,
    pub(crate) group: Option<&'m Group>,
}

impl<'m> Attributes<'m> {
    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(self, flags: Attribute) -> bool {
        self.group.is_some_and(|group| group.flags.intersects(flags))
    }

    /// The type in `byval(%T)` or `sret(%T)`.
    pub fn pointee(self) -> Option<Type<'m>> {
        Some(self.module.ty(self.group?.pointee?))
    }

    pub fn by_value(self) -> Option<Type<'m>> {
        self.pointee().filter(|_| self.has(Attribute::BY_VALUE))
    }

    pub fn alignment(self) -> Option<u32> {
        self.group?.alignment
    }

    pub fn stack_alignment(self) -> Option<u32> {
        self.group?.stack_alignment
    }

    /// What it has under `key`, as in `"target-features"="+avx"`.
    pub fn text(self, key: &str) -> Option<&'m str> {
        self.group?.texts.iter().find(|(other, _)| other == key).map(|(_, text)| text.as_str())
    }
}
