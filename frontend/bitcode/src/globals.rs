//! Functions, variables and aliases, and what a module tells a linker about them.

use std::sync::Arc;

use crate::attributes::{Attributes, Place};
use crate::nodes::{Body, Detail, NONE};
use crate::types::TypeId;
use crate::{BasicBlock, Module, Type, Value, ValueKind};

/// That of a constructor or destructor which asks for none.
const USUAL_PRIORITY: u64 = 65535;

pub struct Global {
    pub name: Arc<str>,
    pub value_type: TypeId,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// 0 for the usual one.
    pub alignment: u32,
    /// These three are one more than a position in the module's table, or 0.
    pub section: u32,
    pub comdat: u32,
    pub attributes: u32,
    pub convention: u16,
    /// A position among the module's bodies, or `NONE`.
    pub body: u32,
    pub is_read_only: bool,
    pub is_thread_local: bool,
    pub is_externally_initialized: bool,
}

pub struct Comdat {
    pub name: String,
    /// Whether a linker keeps every group of this name, and not just one.
    pub keeps_all: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    /// Defined, but another definition may take its place.
    Weak,
    /// Zeros, which are merged with others of the name.
    Common,
    /// Declared, and null if nothing defines it.
    ExternalWeak,
    /// A copy of a definition that is elsewhere.
    AvailableExternally,
    Appending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

/// A constructor or destructor.
#[derive(Clone, Copy)]
pub struct Hook<'m> {
    pub function: Value<'m>,
    pub is_constructor: bool,
    /// Constructors with a low one run first, and such destructors last.
    pub priority: Option<u64>,
    /// It runs only if the linker keeps this global.
    pub key: Option<Value<'m>>,
}

impl Hook<'_> {
    /// The ELF section that lists it.
    pub fn section(&self) -> String {
        let list = if self.is_constructor { ".init_array" } else { ".fini_array" };
        self.priority.map_or(list.to_owned(), |priority| format!("{list}.{priority:05}"))
    }
}

impl<'m> Value<'m> {
    #[inline]
    pub(crate) fn global(self) -> &'m Global {
        &self.module.globals[self.number()]
    }

    /// Whether it is a function, variable, alias or ifunc.
    #[inline]
    pub fn is_global(self) -> bool {
        self.number() < self.module.globals.len()
    }

    /// The type of a function, or of what a variable holds.
    #[inline]
    pub fn value_type(self) -> Type<'m> {
        self.module.ty(self.global().value_type)
    }

    #[inline]
    pub fn is_declaration(self) -> bool {
        self.global().body == NONE && self.operand_count() == 0
    }

    #[inline]
    pub fn linkage(self) -> Linkage {
        self.global().linkage
    }

    pub fn visibility(self) -> Visibility {
        self.global().visibility
    }

    /// The section that a global asks for, if any.
    pub fn section(self) -> Option<&'m str> {
        let name = self.module.sections.get(self.global().section.checked_sub(1)? as usize)?;
        Some(name.as_str()).filter(|name| !name.is_empty())
    }

    /// The name of a global's group, if a linker keeps only one of those.
    pub fn comdat(self) -> Option<&'m str> {
        let comdat = self.module.comdats.get(self.global().comdat.checked_sub(1)? as usize)?;
        (!comdat.keeps_all).then_some(&comdat.name)
    }

    /// Of a variable.
    pub fn initializer(self) -> Option<Value<'m>> {
        self.operands().next()
    }

    pub fn is_read_only(self) -> bool {
        self.global().is_read_only
    }

    /// Whether something outside the module may replace its initialiser.
    pub fn is_externally_initialized(self) -> bool {
        self.global().is_externally_initialized
    }

    #[inline]
    pub fn is_thread_local(self) -> bool {
        self.global().is_thread_local
    }

    /// What an alias finally stands for. Any other value stands for itself.
    pub fn without_aliases(mut self) -> Value<'m> {
        while self.kind() == ValueKind::Alias {
            self = self.operand(0);
        }
        self
    }

    /// Of a function or a call: 0 is C, 71 `ptx_kernel` and 76 `spir_kernel`.
    #[inline]
    pub fn calling_convention(self) -> u32 {
        match self.node.detail {
            Detail::Call { convention, .. } => convention.into(),
            _ => self.global().convention.into(),
        }
    }

    /// Of a function or a call.
    #[inline]
    pub fn attributes(self, place: Place) -> Attributes<'m> {
        let list = match self.node.detail {
            Detail::Call { attributes, .. } => attributes,
            _ => self.global().attributes,
        };
        let group = self.module.attributes.list(list).find(|group| group.place == place);
        Attributes { module: self.module, group }
    }

    /// Reads a function's body, unless that has been done. To the methods below, one that cannot be
    /// read is like a declaration.
    pub fn read(self) -> tc_ir::Result<()> {
        let (module, position) = (self.module, self.global().body);
        match (position != NONE).then(|| module.body(position)) {
            Some(Err(fault)) => {
                let subject = format!("`{}` in {}", self.name().escape_debug(), module.name);
                Err(fault.explain(&subject, &module.producer))
            }
            _ => Ok(()),
        }
    }

    /// How much of the file a function's body takes. This does not read it.
    pub fn body_bytes(self) -> usize {
        let lazy = self.module.bodies.get(self.global().body as usize);
        lazy.map_or(0, |lazy| lazy.extent.bits() / 8)
    }

    #[inline]
    pub(crate) fn body(self) -> Option<&'m Body> {
        let position = self.global().body;
        (position != NONE).then(|| self.module.body(position).as_deref().ok())?
    }

    /// How many values a function can use, the module's included.
    pub fn value_count(self) -> usize {
        self.module.value_count() + self.body().map_or(0, |body| body.nodes.all.len())
    }

    pub fn params(self) -> impl Iterator<Item = Value<'m>> {
        let nodes = self.body().map_or(&[][..], |body| &body.nodes.all).iter();
        let params = nodes.take_while(|node| node.kind == ValueKind::Argument);
        params.map(move |node| Value { node, ..self })
    }

    /// A function's blocks, the entry first.
    pub fn blocks(self) -> impl ExactSizeIterator<Item = BasicBlock<'m>> {
        let count = self.body().map_or(0, |body| body.block_starts.len() as u32 - 1);
        let (module, function) = (self.module, self.global().body);
        (0..count).map(move |number| BasicBlock { module, function, number })
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        let nodes = self.body().map(|body| &body.nodes.all[body.block_starts[0] as usize..]);
        nodes.unwrap_or_default().iter().map(move |node| Value { node, ..self })
    }

    /// Pairs of the numbers of two blocks of a function, of which the second uses a value of the
    /// first. It is valid only if the first dominates the second, or nothing reaches the second.
    pub fn far_uses(self) -> &'m [[u32; 2]] {
        self.body().map_or(&[], |body| &body.far_uses)
    }
}

impl Module {
    /// The constructors and then the destructors, each in the order of their list.
    pub fn hooks(&self) -> Vec<Hook<'_>> {
        let mut hooks = Vec::new();
        for (list, is_constructor) in [("llvm.global_ctors", true), ("llvm.global_dtors", false)] {
            for row in self.list_of(list) {
                let [priority, function, key] =
                    [0, 1, 2].map(|it| row.element(it).filter(|it| it.kind() != ValueKind::Zero));
                let Some(function) = function else { break };
                let priority = priority.and_then(Value::as_u64).unwrap_or(0);
                let priority = (priority < USUAL_PRIORITY).then_some(priority);
                hooks.push(Hook { function, is_constructor, priority, key });
            }
        }
        hooks
    }

    /// The globals that a linker has to keep even if nothing refers to them.
    pub fn retained(&self) -> impl Iterator<Item = Value<'_>> {
        self.list_of("llvm.used")
    }

    /// The elements of the array that the variable `name` holds.
    fn list_of(&self, name: &str) -> impl Iterator<Item = Value<'_>> {
        self.variable(name).and_then(Value::initializer).into_iter().flat_map(Value::operands)
    }
}
