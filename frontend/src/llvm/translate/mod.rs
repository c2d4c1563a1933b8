//! Translates the functions and variables of an LLVM module, each on demand.
//!
//! An LLVM value becomes a list of scalars, its [`Parts`]: one for each lane of a vector and each
//! member of an aggregate, and one for each 64 bits of a wide integer. Every pointer is a plain
//! `ptr`; a kernel's address spaces are inferred once it is linked. `undef` and `poison` are zero.

mod address;
mod atomics;
mod bits;
mod body;
mod calls;
mod control;
mod convention;
mod convert;
mod copies;
mod data;
mod edges;
mod float;
mod instructions;
mod integer;
mod intrinsics;
mod locals;
mod math;
mod memory;
mod names;
mod parts;
mod places;
mod printf;
mod signatures;
mod table_copies;
mod wide;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tc_bitcode::{self as ll, Attribute, Place};
use tc_ir::{Builder, Code, Diagnostic, Function, Linkage, Platform, Result, Scalar};

pub use names::{RUST_ENTRY_PREFIX, file_name};
pub use parts::{Part, Parts, is_event};

/// What the symbol of a global without a name starts with. Its number follows.
const UNNAMED: &str = ".unnamed.";

/// Starts a name that is to get no prefix of the platform's.
const VERBATIM: char = '\x01';

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Calls follow the C convention, and the C library does math and large copies.
    Program(Platform),
    /// Every call will be inlined, and there is no library.
    Kernel,
}

/// A call of a function that has no body.
pub struct Call<'a, 'm> {
    pub name: &'a str,
    pub inst: ll::Value<'m>,
    pub args: Vec<Parts>,
}

/// Builds what a call in a kernel stands for and gives its result, or declines.
pub type Hook<'h, 'm> = dyn FnMut(&mut Builder, &Call<'_, 'm>) -> Result<Option<Parts>> + 'h;

pub struct Translator<'m> {
    module: &'m ll::Module,
    mode: Mode,
    /// By the types' numbers.
    parts: Vec<Option<Rc<[Part]>>>,
    elements: FxHashMap<ll::Type<'m>, Option<Scalar>>,
    unnamed: FxHashMap<ll::Value<'m>, usize>,
    /// The last function's, for its memory.
    locals: locals::Locals,
    /// Empty until one is needed.
    function_numbers: FxHashMap<ll::Value<'m>, u64>,
    /// The definitions that the module cannot look up by their symbols.
    renamed: FxHashMap<Cow<'m, str>, ll::Value<'m>>,
    /// The symbols used so far that the module does not define, with their declarations.
    externals: BTreeMap<String, Option<ll::Value<'m>>>,
    /// Whether the module has `setjmp` or its like.
    has_setjmp: bool,
    /// Whether to read a table itself in place of [a copy](table_copies) of it.
    pub skips_table_copies: bool,
    /// Only while [tracing](super::Kernels::trace).
    pub numbers: Option<super::listing::Numbers>,
}

impl<'m> Translator<'m> {
    pub fn new(module: &'m ll::Module, mode: Mode) -> Result<Self> {
        if !module.is_little_endian() || module.pointer_bits() != 64 {
            let error = unsupported(format_args!("code for {}", module.triple()));
            return Err(error.with_hint("compile it for a little-endian 64-bit target"));
        }
        let mut unit = Self {
            module,
            mode,
            parts: vec![None; module.type_count()],
            elements: FxHashMap::default(),
            unnamed: FxHashMap::default(),
            locals: locals::Locals::default(),
            function_numbers: FxHashMap::default(),
            renamed: FxHashMap::default(),
            externals: BTreeMap::new(),
            has_setjmp: module.functions().any(returns_twice),
            skips_table_copies: false,
            numbers: None,
        };
        unit.note_names(module.functions().chain(module.variables()), false);
        unit.note_names(module.aliases().chain(module.ifuncs()), true);
        Ok(unit)
    }

    fn note_names(&mut self, globals: impl Iterator<Item = ll::Value<'m>>, are_aliases: bool) {
        for global in globals {
            let name = global.name();
            if name.is_empty() {
                self.unnamed.insert(global, self.unnamed.len());
            } else if (are_aliases || name.starts_with(VERBATIM)) && self.is_defined(global) {
                self.renamed.insert(self.symbol(global), global);
            }
        }
    }

    /// Translates a function that has a body.
    pub fn function(&mut self, source: ll::Value<'m>, hook: &mut Hook<'_, 'm>) -> Result<Function> {
        source.read()?;
        let mut func = Function::new(self.symbol(source));
        (func.linkage, func.exact_floats) = (linkage(source), true);
        if self.mode != Mode::Kernel {
            func.stage = tc_ir::Stage::Cpu;
        }
        body::translate(self, source, &mut func, hook)?;
        Ok(func)
    }

    /// What tc's IR calls a function or variable.
    pub fn symbol(&self, global: ll::Value<'m>) -> Cow<'m, str> {
        match global.name() {
            "" => format!("{UNNAMED}{}", self.unnamed[&global]).into(),
            // Mach-O's writer adds an underscore, unless it finds the mark.
            name if self.is_for_apple() => name
                .strip_prefix(VERBATIM)
                .and_then(|it| it.strip_prefix('_'))
                .unwrap_or(name)
                .into(),
            name => name.strip_prefix(VERBATIM).unwrap_or(name).into(),
        }
    }

    fn is_for_apple(&self) -> bool {
        matches!(self.mode, Mode::Program(Platform { is_apple: true, .. }))
    }

    fn is_for_aarch64(&self) -> bool {
        matches!(self.mode, Mode::Program(Platform { processor: tc_ir::Processor::Aarch64, .. }))
    }

    /// The inverse of [`symbol`](Self::symbol).
    pub fn lookup(&self, symbol: &str) -> Option<ll::Value<'m>> {
        let named = |name: &str| self.module.function(name).or_else(|| self.module.variable(name));
        named(symbol).or_else(|| named(&format!("{VERBATIM}{symbol}"))).or_else(|| {
            let number: usize = symbol.strip_prefix(UNNAMED)?.parse().ok()?;
            self.unnamed.iter().find(|&(_, &it)| it == number).map(|(&global, _)| global)
        })
    }

    /// In a kernel, what stands for the address of `global`, if that is a function.
    pub fn function_number(&mut self, global: ll::Value<'m>) -> Option<u64> {
        let function = global.without_aliases();
        if self.mode != Mode::Kernel || function.kind() != ll::ValueKind::Function {
            return None;
        }
        if self.function_numbers.is_empty() {
            let numbers = (0..).map(tc_ir::number_of_function);
            self.function_numbers.extend(self.module.functions().zip(numbers));
        }
        self.function_numbers.get(&function).copied()
    }

    /// A program links to the original of a copy that is there for inlining.
    pub fn is_defined(&self, global: ll::Value<'m>) -> bool {
        !global.is_declaration()
            && (self.mode == Mode::Kernel || global.linkage() != ll::Linkage::AvailableExternally)
    }

    /// What the module itself defines under `symbol`, perhaps through an `asm` label.
    pub fn definition(&self, symbol: &str) -> Option<ll::Value<'m>> {
        let named = self.module.function(symbol).or_else(|| self.module.variable(symbol));
        named.filter(|&it| self.is_defined(it)).or_else(|| self.renamed.get(symbol).copied())
    }

    pub fn take_externals(&mut self) -> BTreeMap<String, Option<ll::Value<'m>>> {
        std::mem::take(&mut self.externals)
    }

    /// The symbol of a function or variable that the translation uses.
    pub fn refer_to(&mut self, global: ll::Value<'m>) -> Result<Cow<'m, str>> {
        let symbol = self.symbol(global);
        if global.kind() == ll::ValueKind::Variable && global.is_thread_local() {
            return Err(unsupported(format_args!("the thread-local variable {symbol}")));
        }
        if !self.is_defined(global) {
            self.add_external(&symbol, Some(global));
        }
        Ok(symbol)
    }

    fn add_external(&mut self, symbol: &str, declaration: Option<ll::Value<'m>>) {
        if let Some(known) = self.externals.get_mut(symbol) {
            *known = known.or(declaration);
        } else if self.definition(symbol).is_none() {
            self.externals.insert(symbol.to_owned(), declaration);
        }
    }
}

pub fn linkage(global: ll::Value) -> Linkage {
    match global.linkage() {
        ll::Linkage::Common => Linkage::Common,
        ll::Linkage::Internal => Linkage::Internal,
        ll::Linkage::Weak => Linkage::Weak,
        _ => Linkage::Exported,
    }
}

/// The one refusal for valid input that tc's IR cannot express.
pub fn unsupported(what: impl Display) -> Diagnostic {
    Diagnostic::new(Code::UnsupportedLlvm, format!("tc does not translate {what}"))
}

/// The refusal for input past a limit, on which LLVM's own code generator might never finish.
fn too_large(what: impl Display) -> Diagnostic {
    Diagnostic::new(Code::InputTooLarge, format!("the module has {what}"))
}

/// The refusal for a function that breaks a rule of LLVM IR which the reader cannot see.
fn invalid(problem: impl Display) -> Diagnostic {
    Diagnostic::new(Code::InvalidLlvm, format!("the function is no valid LLVM IR: {problem}"))
}

/// Whether `callee` is a function like `setjmp`.
fn returns_twice(callee: ll::Value) -> bool {
    callee.kind() == ll::ValueKind::Function
        && callee.attributes(Place::Function).has(Attribute::RETURNS_TWICE)
}
