//! Finds the items that kernels need.
//!
//! An item is needed if needed code names it. Methods are matched by name alone, since types are
//! unknown here. Nothing names a trait's `impl`, so one for needed types is kept on trial: it goes
//! again if it leads to another crate, which no kernel could use.

use std::collections::HashSet;

use syn::visit::Visit;
use syn::{Ident, ImplItem, Item, ItemImpl, TraitItem};

use super::mentions::Mentions;
use super::resolve::{Resolver, Target};
use super::{Crate, Import, ItemId, ModuleId};

#[derive(Clone)]
pub struct Reach<'c> {
    source: &'c Crate,
    items: HashSet<ItemId>,
    /// The members of inherent `impl`s, by position.
    methods: HashSet<(ItemId, usize)>,
    member_names: HashSet<Ident>,
    macro_names: HashSet<Ident>,
    /// The first names of paths. An import of one is kept even if foreign, for rustc to refuse.
    first_names: HashSet<(ModuleId, Ident)>,
    leaves_the_crate: bool,
}

impl<'c> Reach<'c> {
    pub fn of(source: &'c Crate, kernels: impl Iterator<Item = ItemId>) -> Self {
        let (items, methods, member_names, macro_names, first_names) = Default::default();
        let mut this = Reach {
            source,
            items,
            methods,
            member_names,
            macro_names,
            first_names,
            leaves_the_crate: false,
        };
        kernels.for_each(|kernel| this.keep(kernel));
        this.keep_named_members();
        let mut tried = HashSet::new();
        while let Some(id) =
            (0..source.items.len()).find(|id| !tried.contains(id) && this.may_need(*id))
        {
            let mut trial = Reach { leaves_the_crate: false, ..this.clone() };
            trial.keep(id);
            trial.keep_named_members();
            if !trial.leaves_the_crate {
                this = trial;
            }
            tried.insert(id);
        }
        this
    }

    /// The item, with only the methods that are needed.
    pub fn item(&self, id: ItemId) -> Option<Item> {
        let mut item = self.items.contains(&id).then(|| self.source.items[id].1.clone())?;
        if let Item::Impl(ItemImpl { trait_: None, items, .. }) = &mut item {
            let mut positions = 0..;
            items.retain(|_| positions.next().is_some_and(|at| self.methods.contains(&(id, at))));
        }
        Some(item)
    }

    pub(super) fn keeps_import(&self, module: ModuleId, import: &Import) -> bool {
        let is_named = |name: &Ident| self.first_names.contains(&(module, name.clone()));
        import.name.as_ref().is_some_and(is_named)
            || Resolver::new(self.source).import(module, import).iter().any(|target| match target {
                Target::Item(id) => self.items.contains(id),
                Target::Module(_) | Target::Provided => true,
                Target::Tc => import.name.is_none(),
                Target::Foreign => false,
            })
    }

    fn keep(&mut self, id: ItemId) {
        if self.items.insert(id) {
            let (module, item) = &self.source.items[id];
            self.follow(
                *module,
                &match item {
                    Item::Impl(block) if block.trait_.is_none() => header(block),
                    _ => Mentions::of(|it| it.visit_item(item)),
                },
            );
        }
    }

    fn follow(&mut self, module: ModuleId, mentions: &Mentions) {
        self.member_names.extend(mentions.members.iter().cloned());
        self.macro_names.extend(mentions.macros.iter().cloned());
        self.first_names
            .extend(mentions.paths().filter_map(|it| Some((module, it.first()?.clone()))));
        for target in self.targets(module, mentions) {
            match target {
                Target::Item(id) => self.keep(id),
                Target::Foreign => self.leaves_the_crate = true,
                _ => {}
            }
        }
    }

    fn targets(&self, module: ModuleId, mentions: &Mentions) -> Vec<Target> {
        let mut resolver = Resolver::new(self.source);
        mentions.paths().flat_map(|path| resolver.path(module, &mentions.imports, path)).collect()
    }

    /// Keeps the methods and macros that are named, until that names no more.
    fn keep_named_members(&mut self) {
        loop {
            let before = self.items.len() + self.methods.len();
            for (id, (module, item)) in self.source.items.iter().enumerate() {
                match item {
                    Item::Macro(it)
                        if it.ident.as_ref().is_some_and(|it| self.macro_names.contains(it)) =>
                    {
                        self.keep(id);
                    }
                    Item::Impl(block)
                        if block.trait_.is_none() && self.is_for_kept(*module, block) =>
                    {
                        self.keep_named_methods(id, *module, block);
                    }
                    _ => {}
                }
            }
            if before == self.items.len() + self.methods.len() {
                return;
            }
        }
    }

    fn keep_named_methods(&mut self, id: ItemId, module: ModuleId, block: &ItemImpl) {
        for (position, member) in block.items.iter().enumerate() {
            let is_named = match member {
                ImplItem::Fn(it) => self.member_names.contains(&it.sig.ident),
                ImplItem::Const(it) => self.member_names.contains(&it.ident),
                _ => true,
            };
            if is_named && self.methods.insert((id, position)) {
                self.keep(id);
                self.follow(module, &Mentions::of(|it| it.visit_impl_item(member)));
            }
        }
    }

    /// Whether the types and the trait of an `impl` are some of the crate's own, and all needed.
    /// Bounds do not count, as nothing else need name them.
    fn is_for_kept(&self, module: ModuleId, block: &ItemImpl) -> bool {
        let own = self.own_items(module, &subject(block));
        !own.is_empty()
            && own.iter().all(|&id| {
                self.items.contains(&id) || matches!(self.source.items[id].1, Item::Type(_))
            })
    }

    fn own_items(&self, module: ModuleId, mentions: &Mentions) -> Vec<ItemId> {
        let own = |target| if let Target::Item(id) = target { Some(id) } else { None };
        self.targets(module, mentions).into_iter().filter_map(own).collect()
    }

    /// Whether needed code may rely on an item without naming it.
    fn may_need(&self, id: ItemId) -> bool {
        let (module, item) = &self.source.items[id];
        match item {
            _ if self.items.contains(&id) => false,
            // An unsafe one is `Pod` or its like, which the host's build checks.
            Item::Impl(block) => {
                block.trait_.is_some()
                    && block.unsafety.is_none()
                    && self.is_for_kept(*module, block)
            }
            Item::Trait(declared) => declared.items.iter().any(|member| match member {
                TraitItem::Fn(it) => self.member_names.contains(&it.sig.ident),
                TraitItem::Const(it) => self.member_names.contains(&it.ident),
                _ => false,
            }),
            // A call of one of the crate's own macros, which may write any item.
            Item::Macro(call) if call.ident.is_none() => {
                let is_callee = |other: &Item| matches!(other, Item::Macro(it) if it.ident.as_ref().is_some_and(|name| call.mac.path.is_ident(name)));
                let mut definitions =
                    self.source.items.iter().filter(|(_, other)| is_callee(other));
                definitions.any(|(_, definition)| {
                    let both = Mentions::of(|it| {
                        [item, definition].into_iter().for_each(|item| it.visit_item(item))
                    });
                    self.own_items(*module, &both).iter().any(|id| self.items.contains(id))
                        || Mentions::of(|it| it.visit_item(item))
                            .paths()
                            .any(|path| self.is_missing(&path[0]))
                })
            }
            _ => false,
        }
    }

    /// Whether needed code uses `name`, which the crate does not declare outside a macro.
    fn is_missing(&self, name: &Ident) -> bool {
        let mut users = self.first_names.iter().filter(|(_, used)| used == name);
        users.any(|&(module, _)| {
            Resolver::new(self.source).path(module, &[], std::slice::from_ref(name)).is_empty()
        })
    }
}

fn subject(block: &ItemImpl) -> Mentions {
    Mentions::of(|it| {
        it.visit_type(&block.self_ty);
        block.trait_.iter().for_each(|(path, _)| it.visit_path(path));
    })
}

fn header(block: &ItemImpl) -> Mentions {
    let mut mentions = subject(block);
    mentions.visit_generics(&block.generics);
    mentions
}
