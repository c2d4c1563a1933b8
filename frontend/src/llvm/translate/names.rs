//! The names of source variables, and the places of instructions.

use rustc_hash::FxHashMap;
use tc_bitcode::{self as ll, Opcode};
use tc_ir::{Function, Loc, Op, Origin, Symbol, Value};

use super::Mode;
use crate::llvm::headers;

/// What clang calls values that are no variable.
const TEMPORARIES: [&str; 6] = ["", "agg", "coerce", "cond", "ref", "retval"];

/// What rustc calls the iterator of a `for`.
const RUST_LOOP_STATE: &str = "iter";

/// A Rust kernel is called from a function that the user did not write.
pub const RUST_ENTRY_PREFIX: &str = "__tc_entry_";

pub struct Names<'m> {
    function: Option<Symbol>,
    is_hidden: bool,
    variables: FxHashMap<ll::Value<'m>, Symbol>,
    places: FxHashMap<ll::Location<'m>, Loc>,
}

impl<'m> Names<'m> {
    /// A program's variables get no names, as nothing prints them.
    pub fn new(source: ll::Value<'m>, mode: Mode, func: &mut Function) -> Self {
        let insts = || source.instructions();
        let file =
            || insts().find_map(|inst| inst.location().filter(|it| it.inlined_at().is_none()));
        // Without places of its own, a function that is inlined takes that of its call.
        let is_hidden = mode == Mode::Kernel && file().is_some_and(|it| is_library(&it.file()));
        let function = source.source_name().filter(|_| !is_hidden).map(|name| func.intern(&name));
        let mut variables = FxHashMap::default();
        if mode == Mode::Kernel && !is_hidden {
            let is_rust = file().is_some_and(|it| it.file().ends_with(".rs"));
            // clang names these after variables, and all else after operations. rustc numbers them.
            let own = insts().filter(|inst| matches!(inst.opcode(), Opcode::Alloca | Opcode::Phi));
            let own = source
                .params()
                .chain(own)
                .filter(|_| !is_rust)
                .map(|value| (value, value.name().into()));
            let described = source.source_variables().filter(|it| !is_library(&it.file));
            let described = described.filter(|it| !(is_rust && it.name == RUST_LOOP_STATE));
            for (value, name) in own.chain(described.map(|it| (it.holder, it.name))) {
                if let Some(stem) =
                    name.split('.').next().filter(|stem| !TEMPORARIES.contains(stem))
                {
                    variables.insert(value, func.intern(stem));
                }
            }
        }
        Names { function, is_hidden, variables, places: FxHashMap::default() }
    }

    pub fn of(&self, source: ll::Value<'m>) -> Option<Symbol> {
        self.variables.get(&source).copied()
    }

    /// Names those of `parts` that have no name after `source`.
    #[inline]
    pub fn apply(&self, source: ll::Value<'m>, parts: &[Value], func: &mut Function) {
        let Some(name) = self.of(source) else { return };
        for &part in parts {
            if func[part].op != Op::Const {
                func[part].name.get_or_insert(name);
            }
        }
    }

    /// `loc`, for the one instruction with this number.
    pub fn numbered(&self, loc: Loc, number: u32, func: &mut Function) -> Loc {
        if self.is_hidden {
            return loc;
        }
        let (file, method) = (func.intern(""), func.intern(""));
        let (line, bytecode_index, caller) = (None, Some(number), Loc::UNKNOWN);
        let unknown = Origin { file, method, line, bytecode_index, caller, is_library: false };
        func.add_origin(Origin { bytecode_index, ..func.origin(loc).unwrap_or(unknown) })
    }

    #[inline]
    pub fn place(&mut self, inst: ll::Value<'m>, func: &mut Function) -> Loc {
        self.function.map_or(Loc::UNKNOWN, |function| self.place_in(function, inst, func))
    }

    fn place_in(&mut self, function: Symbol, inst: ll::Value<'m>, func: &mut Function) -> Loc {
        let (mut unseen, mut caller) = (Vec::new(), Loc::UNKNOWN);
        for location in inst.location().into_iter().flat_map(ll::Location::with_callers) {
            if let Some(&known) = self.places.get(&location) {
                caller = known;
                break;
            }
            unseen.push(location);
        }
        for location in unseen.into_iter().rev() {
            let method = match location.inlined_at() {
                None => function,
                Some(_) => func.intern(&location.function().unwrap_or_default()),
            };
            let (path, line) = (location.file(), Some(location.line()).filter(|&line| line > 0));
            let is_inlined = location.inlined_at().is_some();
            if is_inlined && is_library(&path) || func.text(method).starts_with(RUST_ENTRY_PREFIX) {
                self.places.insert(location, caller);
                continue;
            }
            let file = func.intern(file_name(&path));
            caller = func.add_origin(Origin {
                file,
                method,
                line,
                bytecode_index: None,
                caller,
                is_library: false,
            });
            self.places.insert(location, caller);
        }
        caller
    }
}

/// What places call the file at `path`.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Whether a file comes with the language, so that its lines and names would hide the user's own.
fn is_library(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("__clang_")
        || path.contains("/include/c++/")
        || headers().any(|(header, _)| header == name)
        || is_rust_library(path)
}

/// `std` or `tc::gpu`.
fn is_rust_library(path: &str) -> bool {
    let inside = path.split_once("library/").map(|(_, inside)| inside.split('/'));
    inside.is_some_and(|mut folders| folders.nth(1) == Some("src")) && path.ends_with(".rs")
}
