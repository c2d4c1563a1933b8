//! What a path may stand for. This ignores namespaces, privacy and shadowing, so it errs on the
//! side of too much.

use syn::{Ident, Item};

use super::{Crate, Import, ItemId, Member, ModuleId, ROOT};

#[derive(Clone, PartialEq)]
pub enum Target {
    Item(ItemId),
    Module(ModuleId),
    /// `tc` itself, of which a device has only a part.
    Tc,
    /// Something of `std` or `tc::gpu`.
    Provided,
    /// Something of another crate.
    Foreign,
}

pub struct Resolver<'c> {
    source: &'c Crate,
    /// The lookups under way. Globs and imports may form cycles.
    open: Vec<(ModuleId, Ident)>,
}

impl<'c> Resolver<'c> {
    pub fn new(source: &'c Crate) -> Self {
        Resolver { source, open: Vec::new() }
    }

    /// A path that goes on past an item, as `Point::new` does, stands for that item. `inner` are
    /// the imports of the function that has the path.
    pub fn path(&mut self, module: ModuleId, inner: &[Import], path: &[Ident]) -> Vec<Target> {
        let Some((first, rest)) = path.split_first() else { return Vec::new() };
        let mut targets = self.member(module, first);
        targets.extend(inner.iter().flat_map(|import| self.through(module, import, first)));
        if targets.is_empty() {
            targets.extend(outside(&first.to_string(), !rest.is_empty()));
        }
        rest.iter().fold(targets, |targets, name| self.inside(targets, name))
    }

    /// `use rand;` and `use rand::*;` name a crate with one word.
    pub fn import(&mut self, module: ModuleId, import: &Import) -> Vec<Target> {
        let targets = self.path(module, &[], &import.path);
        if targets.is_empty() { vec![Target::Foreign] } else { targets }
    }

    fn inside(&mut self, targets: Vec<Target>, name: &Ident) -> Vec<Target> {
        let step = |target| match target {
            Target::Module(module) => self.member(module, name),
            Target::Tc if name == "gpu" || name == "Pod" => vec![Target::Provided],
            Target::Tc => vec![Target::Foreign],
            other => vec![other],
        };
        targets.into_iter().flat_map(step).collect()
    }

    fn member(&mut self, module: ModuleId, name: &Ident) -> Vec<Target> {
        let (source, key) = (self.source, (module, name.clone()));
        match () {
            () if name == "crate" => return vec![Target::Module(ROOT)],
            () if name == "self" => return vec![Target::Module(module)],
            () if name == "super" => return vec![Target::Module(source.modules[module].parent)],
            () if self.open.contains(&key) => return Vec::new(),
            () => self.open.push(key),
        }
        let (mut targets, mut globs) = (Vec::new(), Vec::new());
        for member in &source.modules[module].members {
            match member {
                Member::Item(id) if name_of(&source.items[*id].1) == Some(name) => {
                    targets.push(Target::Item(*id));
                }
                Member::Module { name: own, id, .. } if own == name => {
                    targets.push(Target::Module(*id))
                }
                Member::Import(import) if import.name.is_none() => globs.push(import),
                Member::Import(import) => targets.extend(self.through(module, import, name)),
                _ => {}
            }
        }
        // A module and a function of one name do not shadow each other.
        if !targets.iter().any(|target| matches!(target, Target::Item(_))) {
            targets.extend(globs.into_iter().flat_map(|glob| self.through(module, glob, name)));
        }
        self.open.pop();
        targets
    }

    /// What `import` makes `name` stand for.
    fn through(&mut self, module: ModuleId, import: &Import, name: &Ident) -> Vec<Target> {
        match &import.name {
            Some(own) if own == name => self.import(module, import),
            Some(_) => Vec::new(),
            None => {
                let mut targets = self.glob_base(module, import);
                targets.retain(|target| matches!(target, Target::Module(_)));
                self.inside(targets, name)
            }
        }
    }

    /// Without asking the module's other globs, as that would take time exponential in their number.
    fn glob_base(&mut self, module: ModuleId, glob: &Import) -> Vec<Target> {
        let is_declared = |first: &Ident| {
            ["crate", "self", "super"].iter().any(|keyword| first == keyword)
                || self.source.modules[module].members.iter().any(|member| match member {
                    Member::Module { name, .. } => name == first,
                    Member::Import(import) => import.name.as_ref() == Some(first),
                    Member::Item(_) => false,
                })
        };
        match glob.path.first().is_some_and(is_declared) {
            true => self.path(module, &[], &glob.path),
            false => Vec::new(),
        }
    }
}

/// What a name stands for that the crate does not declare: nothing, if it is a variable, a generic
/// parameter or in the prelude.
fn outside(name: &str, has_members: bool) -> Option<Target> {
    let is_number = name
        .strip_prefix(['i', 'u', 'f'])
        .is_some_and(|it| it == "size" || it.parse::<u8>().is_ok());
    match name {
        "tc" => Some(Target::Tc),
        "std" | "core" | "alloc" | "gpu" | "warp" | "bool" | "char" | "str" => {
            Some(Target::Provided)
        }
        _ if is_number => Some(Target::Provided),
        _ => (has_members && name.starts_with(char::is_lowercase)).then_some(Target::Foreign),
    }
}

pub fn name_of(item: &Item) -> Option<&Ident> {
    Some(match item {
        Item::Const(it) => &it.ident,
        Item::Enum(it) => &it.ident,
        Item::Fn(it) => &it.sig.ident,
        Item::Macro(it) => it.ident.as_ref()?,
        Item::Static(it) => &it.ident,
        Item::Struct(it) => &it.ident,
        Item::Trait(it) => &it.ident,
        Item::Type(it) => &it.ident,
        Item::Union(it) => &it.ident,
        _ => return None,
    })
}
