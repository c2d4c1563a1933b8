//! The user's crate as syntax, and the part of it that kernels need.
//!
//! The rest of the crate is host code, which depends on other crates and need not compile for a
//! device. So [`reach`] follows names from the kernels, and [`print`] writes out what it found, each
//! token on its own line. Keeping too little is an error from rustc.

mod load;
mod mentions;
mod print;
mod reach;
mod resolve;

use std::path::{Path, PathBuf};

use syn::{Attribute, Ident, Item, ItemFn, Visibility};

pub use print::{File, cut_out};

/// The module that the root of the user's crate becomes.
pub const USER_ROOT: &str = "__crate";

pub type ItemId = usize;
type ModuleId = usize;

const ROOT: ModuleId = 0;

#[derive(Default)]
pub struct Crate {
    modules: Vec<Module>,
    /// Those of all modules, in the order of the source.
    items: Vec<(ModuleId, Item)>,
}

struct Module {
    parent: ModuleId,
    file: PathBuf,
    is_inline: bool,
    /// From its `mod` to its closing brace, if it is inline.
    lines: std::ops::RangeInclusive<usize>,
    members: Vec<Member>,
}

enum Member {
    Item(ItemId),
    Module { attrs: Vec<Attribute>, visibility: Visibility, name: Ident, id: ModuleId },
    Import(Import),
}

/// One leaf of a `use`.
#[derive(Clone)]
struct Import {
    attrs: Vec<Attribute>,
    visibility: Visibility,
    path: Vec<Ident>,
    /// `None` for a glob.
    name: Option<Ident>,
}

impl Crate {
    /// The functions with `#[kernel]` or `#[tc::kernel]`.
    pub fn kernels(&self) -> Vec<ItemId> {
        let is_mark =
            |attr: &Attribute| attr.path().segments.last().is_some_and(|it| it.ident == "kernel");
        let is_kernel = |item: &Item| matches!(item, Item::Fn(it) if it.attrs.iter().any(is_mark));
        (0..self.items.len()).filter(|&id| is_kernel(&self.items[id].1)).collect()
    }

    pub fn function(&self, id: ItemId) -> &ItemFn {
        let Item::Fn(function) = &self.items[id].1 else { unreachable!("a kernel is a function") };
        function
    }

    pub fn file_of(&self, id: ItemId) -> &Path {
        &self.modules[self.items[id].0].file
    }
}
