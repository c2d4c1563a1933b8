//! The names that a piece of syntax uses.

use std::collections::HashSet;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Expr, Ident};

use super::Import;

#[derive(Default)]
pub struct Mentions {
    paths: Vec<Vec<Ident>>,
    /// The variables that patterns bind, and the names that are called, which may be both.
    bound: HashSet<Ident>,
    called: HashSet<Ident>,
    /// What may name a method or an associated item.
    pub members: HashSet<Ident>,
    pub macros: HashSet<Ident>,
    /// Those inside function bodies.
    pub imports: Vec<Import>,
}

impl Mentions {
    pub fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut this = Self::default();
        visit(&mut this);
        this
    }

    /// Without those that are local variables.
    pub fn paths(&self) -> impl Iterator<Item = &[Ident]> {
        let is_variable = |path: &[Ident]| matches!(path, [name] if self.bound.contains(name) && !self.called.contains(name));
        let imported = self.imports.iter().map(|import| &import.path[..]);
        self.paths.iter().map(Vec::as_slice).filter(move |path| !is_variable(path)).chain(imported)
    }

    fn add_path(&mut self, path: Vec<Ident>) {
        self.members.extend(path.iter().skip(1).cloned());
        self.paths.extend(Some(path).filter(|path| !path.is_empty()));
    }

    /// The input of a macro has no known grammar, so every run of names and colons is a path.
    fn scan(&mut self, tokens: TokenStream) {
        let (mut path, mut colons, mut follows_dot) = (Vec::<Ident>::new(), 0, false);
        for token in tokens {
            let mark = if let TokenTree::Punct(it) = &token { it.as_char() } else { ' ' };
            match token {
                TokenTree::Ident(name) => {
                    if colons < 2 {
                        self.add_path(std::mem::take(&mut path));
                    }
                    self.members.extend((follows_dot || colons > 1).then(|| name.clone()));
                    path.push(name);
                }
                TokenTree::Group(group) => self.scan(group.stream()),
                _ if mark == '!' => self.macros.extend(path.last().cloned()),
                _ => {}
            }
            colons = if mark == ':' { colons + 1 } else { 0 };
            follows_dot = mark == '.';
        }
        self.add_path(path);
    }
}

impl Visit<'_> for Mentions {
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.add_path(path.segments.iter().map(|segment| segment.ident.clone()).collect());
        visit::visit_path(self, path);
    }

    fn visit_expr_path(&mut self, expr: &syn::ExprPath) {
        let last = expr.path.segments.last().filter(|_| expr.qself.is_some());
        self.members.extend(last.map(|segment| segment.ident.clone()));
        visit::visit_expr_path(self, expr);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        if let Expr::Path(callee) = &*call.func {
            self.called.extend(callee.path.segments.last().map(|segment| segment.ident.clone()));
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.members.insert(call.method.clone());
        visit::visit_expr_method_call(self, call);
    }

    /// A name alone may also be a constant to match, which would otherwise match everything.
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        match pattern.ident.to_string().starts_with(char::is_uppercase) {
            true => self.add_path(vec![pattern.ident.clone()]),
            false => _ = self.bound.insert(pattern.ident.clone()),
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.imports.extend(Import::all_of(item));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macros.extend(call.path.segments.last().map(|segment| segment.ident.clone()));
        self.scan(call.tokens.clone());
    }
}
