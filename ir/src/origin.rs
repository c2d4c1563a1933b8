//! Names and source places, interned per function.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Frame, Function};

/// An interned string: a name, a file, a callee or a message.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

/// An interned [`Origin`], or [`Loc::UNKNOWN`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc(u32);

impl Loc {
    pub const UNKNOWN: Loc = Loc(u32::MAX);
}

/// The place in the source that an instruction came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub file: Symbol,
    pub method: Symbol,
    pub line: Option<u32>,
    pub bytecode_index: Option<u32>,
    /// The call that this code was inlined at.
    pub caller: Loc,
    /// Whether it is in an API whose source the user does not read. The text form omits this.
    pub is_library: bool,
}

/// Shared between a function and those derived from it, and copied on the first change.
#[derive(Clone, Default)]
pub(crate) struct Tables {
    texts: PrimaryMap<Symbol, Arc<str>>,
    symbols: FxHashMap<Arc<str>, Symbol>,
    origins: Vec<Origin>,
}

impl Function {
    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(&symbol) = self.tables.symbols.get(text) {
            return symbol;
        }
        let tables = Arc::make_mut(&mut self.tables);
        let text: Arc<str> = text.into();
        let symbol = tables.texts.push(text.clone());
        tables.symbols.insert(text, symbol);
        symbol
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.tables.texts[symbol]
    }

    /// Like [`text`](Self::text), for a user that outlives the function.
    pub fn shared_text(&self, symbol: Symbol) -> Arc<str> {
        self.tables.texts[symbol].clone()
    }

    pub fn add_origin(&mut self, origin: Origin) -> Loc {
        let origins = &mut Arc::make_mut(&mut self.tables).origins;
        origins.push(origin);
        Loc(origins.len() as u32 - 1)
    }

    pub fn origin(&self, loc: Loc) -> Option<Origin> {
        self.tables.origins.get(loc.0 as usize).copied()
    }

    /// The innermost place of `loc` that is in the user's own code, or else the outermost.
    pub fn user_origin(&self, loc: Loc) -> Option<Origin> {
        let mut origin = self.origin(loc)?;
        while let Some(caller) = self.origin(origin.caller).filter(|_| origin.is_library) {
            origin = caller;
        }
        Some(origin)
    }

    /// The [user's place](Self::user_origin) as `File.java:35`, if it has a line.
    pub fn user_line(&self, loc: Loc) -> Option<String> {
        let origin = self.user_origin(loc)?;
        Some(format!("{}:{}", self.text(origin.file), origin.line?))
    }

    /// The place `loc`, followed by the calls that it was inlined through.
    pub fn frames(&self, loc: Loc) -> Vec<Frame> {
        let origins = std::iter::successors(self.origin(loc), |origin| self.origin(origin.caller));
        let mut origins = Vec::from_iter(origins);
        // clang calls an OpenCL kernel's body from a stub of the same name.
        if let [.., body, stub] = origins[..]
            && (body.method, body.file) == (stub.method, stub.file)
            && stub.bytecode_index.is_none()
        {
            origins.pop();
        }
        origins
            .into_iter()
            .map(|origin| Frame {
                file: self.text(origin.file).to_owned(),
                method: self.text(origin.method).to_owned(),
                line: origin.line,
                bytecode_index: origin.bytecode_index,
            })
            .collect()
    }
}
