//! The functions of a library, each loaded once.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;
use tc_ir::analysis::{Cfg, Dominators, Loops};
use tc_ir::{Function, Library, Result, Symbol};

use crate::opt::is_header;

pub struct Body {
    pub func: Function,
    pub cfg: Cfg,
    is_reducible: OnceCell<bool>,
    /// What each symbol is in the function being linked.
    symbols: RefCell<SecondaryMap<Symbol, PackedOption<Symbol>>>,
}

impl Body {
    pub(super) fn new(func: Function) -> Self {
        let (is_reducible, symbols) = Default::default();
        Body { cfg: Cfg::new(&func), func, is_reducible, symbols }
    }

    pub(super) fn is_reducible(&self) -> bool {
        *self.is_reducible.get_or_init(|| {
            !self.cfg.order().iter().any(|&block| is_header(&self.cfg, block))
                || Loops::new(&self.cfg, &Dominators::new(&self.cfg)).is_reducible()
        })
    }

    pub(super) fn symbol_in(&self, out: &mut Function, symbol: Symbol) -> Symbol {
        let known = &mut self.symbols.borrow_mut()[symbol];
        let copy = known.expand().unwrap_or_else(|| out.intern(self.func.text(symbol)));
        *known = copy.into();
        copy
    }
}

pub struct Bodies<'l> {
    pub library: &'l mut dyn Library,
    loaded: FxHashMap<String, Result<Rc<Body>>>,
}

impl<'l> Bodies<'l> {
    pub(super) fn new(library: &'l mut dyn Library) -> Self {
        Bodies { library, loaded: FxHashMap::default() }
    }

    pub fn get(&mut self, callee: &str) -> Result<Rc<Body>> {
        if let Some(known) = self.loaded.get(callee) {
            return known.clone();
        }
        let body = self.library.body(callee).map(|func| Rc::new(Body::new(func)));
        self.loaded.insert(callee.to_owned(), body.clone());
        body
    }
}
