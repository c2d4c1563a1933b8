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
        self.walk(module, inner, path, true)
    }

    /// `use rand;` and `use rand::*;` name a crate with one word.
    pub fn import(&mut self, module: ModuleId, import: &Import) -> Vec<Target> {
        let targets = self.walk(module, &[], &import.path, import.name.is_some());
        if targets.is_empty() { vec![Target::Foreign] } else { targets }
    }

    fn walk(
        &mut self,
        module: ModuleId,
        inner: &[Import],
        path: &[Ident],
        may_end_in_value: bool,
    ) -> Vec<Target> {
        let mut targets = Vec::from_iter(path.first().map(|_| Target::Module(module)));
        for (position, name) in path.iter().enumerate() {
            let (is_first, is_last) = (position == 0, position + 1 == path.len());
            let inner = if is_first { inner } else { &[] };
            let step = |target| match target {
                Target::Module(module) => {
                    self.member(module, inner, name, is_last && may_end_in_value)
                }
                Target::Tc if name == "gpu" || name == "Pod" => vec![Target::Provided],
                Target::Tc => vec![Target::Foreign],
                other => vec![other],
            };
            targets = targets.into_iter().flat_map(step).collect();
            if is_first && targets.is_empty() {
                targets.extend(outside(&name.to_string(), !is_last));
            }
        }
        targets
    }

    /// Looks in `module`, and then in each module that its globs lead to.
    fn member(
        &mut self,
        module: ModuleId,
        inner: &[Import],
        name: &Ident,
        may_be_value: bool,
    ) -> Vec<Target> {
        let (source, key) = (self.source, (module, name.clone()));
        match () {
            () if name == "crate" => return vec![Target::Module(ROOT)],
            () if name == "self" => return vec![Target::Module(module)],
            () if name == "super" => return vec![Target::Module(source.modules[module].parent)],
            () if self.open.contains(&key) => return source.declared(module, name),
            () => self.open.push(key),
        }
        let (mut targets, mut scopes, mut visited) = (Vec::new(), vec![module], 0);
        while let Some(&scope) = scopes.get(visited) {
            let members = source.modules[scope].members.iter();
            let own = members
                .filter_map(|it| if let Member::Import(import) = it { Some(import) } else { None });
            let imports = own.chain(if visited == 0 { inner } else { &[] });
            let mut found = source.declared(scope, name);
            for import in imports.clone().filter(|import| import.name.as_ref() == Some(name)) {
                found.extend(self.import(scope, import));
            }
            // A module does not shadow a function.
            let shadows = |target: &Target| !may_be_value || !matches!(target, Target::Module(_));
            if !found.iter().any(shadows) || visited == 0 && !inner.is_empty() {
                let globs =
                    imports.filter(|it| it.name.is_none() && source.declares_start(scope, it));
                for target in globs.flat_map(|glob| self.import(scope, glob)) {
                    match target {
                        Target::Module(other) if !scopes.contains(&other) => scopes.push(other),
                        _ => {}
                    }
                }
            }
            targets.append(&mut found);
            visited += 1;
        }
        self.open.pop();
        targets
    }
}

impl Crate {
    fn declared(&self, module: ModuleId, name: &Ident) -> Vec<Target> {
        let target = |member: &Member| match *member {
            Member::Item(id) if name_of(&self.items[id].1) == Some(name) => Some(Target::Item(id)),
            Member::Module { name: ref own, id, .. } if own == name => Some(Target::Module(id)),
            _ => None,
        };
        self.modules[module].members.iter().filter_map(target).collect()
    }

    /// Whether a glob's path starts at a name that needs no other glob. To ask those too would take
    /// time exponential in their number.
    fn declares_start(&self, module: ModuleId, glob: &Import) -> bool {
        let Some(first) = glob.path.first() else { return false };
        let imports_it = |member: &Member| matches!(member, Member::Import(it) if it.name.as_ref() == Some(first));
        ["crate", "self", "super"].iter().any(|keyword| first == keyword)
            || !self.declared(module, first).is_empty()
            || self.modules[module].members.iter().any(imports_it)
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

fn name_of(item: &Item) -> Option<&Ident> {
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
