//! Reads a crate's files. One that cannot be read or parsed counts as empty: `cfg` may leave it
//! out, and if not, rustc says what is wrong.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, Ident, Item, ItemFn, ItemMod, ItemUse, Lit, Stmt, UseTree};
use tc_ir::{Code, Diagnostic, Result};

use super::{Crate, Import, ItemId, Member, Module, ModuleId, ROOT};
use crate::Site;

/// `#[path]` can make a module contain itself.
const MAX_MODULES: usize = 1 << 14;
const MAX_BRACKET_DEPTH: usize = 256;

impl Crate {
    /// The items in the body of the function around `site` count as those of its module.
    pub fn load(root: &Path, site: Option<&Site>) -> Self {
        let mut this = Crate::default();
        this.add_file(ROOT, root, root.parent().unwrap_or(root), site);
        this
    }

    /// The crate that has the kernel at `site`, and that kernel.
    pub fn around(site: &Site) -> Result<(Self, ItemId)> {
        let padded = format!("{}{}", "\n".repeat(site.line.saturating_sub(1)), site.text);
        let function: ItemFn = syn::parse_str(&padded).map_err(|_| {
            Diagnostic::new(Code::BadRustKernel, "`#[tc::kernel]` is not on a function")
                .with_hint("put it on a free function with a body")
        })?;
        let mut crates = site.root.iter().chain(&site.file).map(|it| Self::load(it, Some(site)));
        let (mut this, module) = crates
            .find_map(|this| this.module_at(site).map(|module| (this, module)))
            .filter(|_| !is_in_documentation(site))
            .unwrap_or_else(|| (Self::without_files(), ROOT));
        let written = this.items.iter().position(|(home, item)| {
            matches!(item, Item::Fn(it) if *home == module
                && it.sig.ident == function.sig.ident
                && lines_of(it).contains(&site.line))
        });
        let id = written.unwrap_or_else(|| this.add_item(module, Item::Fn(function)));
        Ok((this, id))
    }

    /// For source that is in no file, as a documentation test may be.
    fn without_files() -> Self {
        let mut this = Crate::default();
        this.add_module(ROOT, Path::new("kernel.rs"), None);
        let import = syn::parse_quote!(
            use tc::gpu::{self, *};
        );
        this.modules[ROOT].members.extend(Import::all_of(&import).into_iter().map(Member::Import));
        this
    }

    /// The innermost.
    fn module_at(&self, site: &Site) -> Option<ModuleId> {
        self.modules.iter().rposition(|it| is_at(site, &it.file, &it.lines))
    }

    fn add_module(
        &mut self,
        parent: ModuleId,
        file: &Path,
        lines: Option<RangeInclusive<usize>>,
    ) -> ModuleId {
        let (file, is_inline) = (file.to_owned(), lines.is_some());
        let lines = lines.unwrap_or(0..=usize::MAX);
        self.modules.push(Module { parent, file, is_inline, lines, members: Vec::new() });
        self.modules.len() - 1
    }

    /// `folder` has the files of its modules.
    fn add_file(
        &mut self,
        parent: ModuleId,
        file: &Path,
        folder: &Path,
        site: Option<&Site>,
    ) -> ModuleId {
        let id = self.add_module(parent, file, None);
        let mut outer =
            std::iter::successors(Some(id), |&it| (it != ROOT).then(|| self.modules[it].parent));
        let is_cycle = outer.any(|it| it != id && is_same_file(&self.modules[it].file, file));
        if !is_cycle && id < MAX_MODULES {
            self.add_items(id, parse(file).unwrap_or_default(), folder, site);
        }
        id
    }

    fn add_items(
        &mut self,
        module: ModuleId,
        items: Vec<Item>,
        folder: &Path,
        site: Option<&Site>,
    ) {
        for item in items {
            match item {
                Item::Mod(declared) => self.add_submodule(module, declared, folder, site),
                Item::Use(tree) => {
                    let imports = Import::all_of(&tree).into_iter().map(Member::Import);
                    self.modules[module].members.extend(imports);
                }
                Item::Fn(outer) if site.is_some_and(|it| self.encloses(module, &outer, it)) => {
                    let inner = outer.block.stmts.into_iter().filter_map(|stmt| match stmt {
                        Stmt::Item(item) => Some(item),
                        _ => None,
                    });
                    self.add_items(module, inner.collect(), folder, site);
                }
                _ => _ = self.add_item(module, item),
            }
        }
    }

    fn encloses(&self, module: ModuleId, function: &ItemFn, site: &Site) -> bool {
        let braces = function.block.brace_token.span;
        let inside = braces.open().start().line + 1..=braces.close().start().line;
        is_at(site, &self.modules[module].file, &inside)
    }

    fn add_item(&mut self, module: ModuleId, item: Item) -> ItemId {
        self.modules[module].members.push(Member::Item(self.items.len()));
        self.items.push((module, item));
        self.items.len() - 1
    }

    fn add_submodule(
        &mut self,
        parent: ModuleId,
        declared: ItemMod,
        folder: &Path,
        site: Option<&Site>,
    ) {
        let ItemMod { attrs, vis: visibility, ident: name, content, .. } = declared;
        let (outer, stated) = (&self.modules[parent], stated_path(&attrs));
        let (file, own_folder) = (outer.file.clone(), folder.join(name.unraw().to_string()));
        let base = if outer.is_inline { folder } else { file.parent().unwrap_or(folder) };
        let id = match (content, stated.map(|path| base.join(path))) {
            (Some((braces, items)), stated) => {
                let lines = name.span().start().line..=braces.span.close().start().line;
                let id = self.add_module(parent, &file, Some(lines));
                self.add_items(id, items, &stated.unwrap_or(own_folder), site);
                id
            }
            (None, Some(path)) => self.add_file(parent, &path, path.parent().unwrap_or(base), site),
            (None, None) => {
                let beside = Some(own_folder.with_extension("rs")).filter(|it| it.is_file());
                let path = beside.unwrap_or_else(|| own_folder.join("mod.rs"));
                self.add_file(parent, &path, &own_folder, site)
            }
        };
        self.modules[parent].members.push(Member::Module { attrs, visibility, name, id });
    }
}

impl Import {
    pub(super) fn all_of(item: &ItemUse) -> Vec<Import> {
        let leaves = leaves(&item.tree, Vec::new()).into_iter();
        let import = |(mut path, name): (Vec<Ident>, Option<Ident>)| {
            if path.len() > 1 {
                path.pop_if(|last| last == "self");
            }
            let name =
                name.and_then(|it| if it == "self" { path.last().cloned() } else { Some(it) });
            Import { attrs: item.attrs.clone(), visibility: item.vis.clone(), path, name }
        };
        leaves.map(import).collect()
    }
}

/// The path and the name of each.
fn leaves(tree: &UseTree, prefix: Vec<Ident>) -> Vec<(Vec<Ident>, Option<Ident>)> {
    let with = |last: &Ident| [&prefix[..], std::slice::from_ref(last)].concat();
    match tree {
        UseTree::Path(path) => leaves(&path.tree, with(&path.ident)),
        UseTree::Name(leaf) => vec![(with(&leaf.ident), Some(leaf.ident.clone()))],
        UseTree::Rename(leaf) => vec![(with(&leaf.ident), Some(leaf.rename.clone()))],
        UseTree::Glob(_) => vec![(prefix, None)],
        UseTree::Group(group) => {
            group.items.iter().flat_map(|it| leaves(it, prefix.clone())).collect()
        }
    }
}

fn parse(file: &Path) -> Option<Vec<Item>> {
    let text = std::fs::read_to_string(file).ok()?;
    let mut level: Vec<TokenStream> = text.parse().into_iter().collect();
    for _ in 0..MAX_BRACKET_DEPTH {
        let groups = level.into_iter().flatten().filter_map(|token| match token {
            TokenTree::Group(group) => Some(group.stream()),
            _ => None,
        });
        level = groups.collect();
    }
    level.is_empty().then(|| syn::parse_file(&text).ok()).flatten().map(|file| file.items)
}

fn stated_path(attrs: &[Attribute]) -> Option<PathBuf> {
    let attr = attrs.iter().find(|attr| attr.path().is_ident("path"))?;
    let Expr::Lit(value) = &attr.meta.require_name_value().ok()?.value else { return None };
    if let Lit::Str(text) = &value.lit { Some(text.value().into()) } else { None }
}

fn lines_of(function: &ItemFn) -> RangeInclusive<usize> {
    let first = function.attrs.first().map_or(function.sig.fn_token.span, |it| it.pound_token.span);
    first.start().line..=function.block.brace_token.span.close().start().line
}

fn is_at(site: &Site, file: &Path, lines: &RangeInclusive<usize>) -> bool {
    lines.contains(&site.line) && site.file.as_ref().is_some_and(|it| is_same_file(it, file))
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// rustdoc gives the code of a test the place of its comment.
fn is_in_documentation(site: &Site) -> bool {
    let text = site.file.as_ref().and_then(|file| std::fs::read_to_string(file).ok());
    let line = text.as_ref().and_then(|text| text.lines().nth(site.line.checked_sub(1)?));
    line.is_some_and(|line| line.trim_start().starts_with("//"))
}
