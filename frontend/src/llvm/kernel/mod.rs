//! The kernels of a module, and the functions that they call, translated on demand.

mod debug_types;
mod entry;
mod execution;
mod layouts;
mod pointee;
pub(super) mod variables;

use tc_bitcode::{Module, Value};
use tc_ir::{Code, Diagnostic, Function, Library, RawKernel, Result};

use super::builtins::{self, split_name};
use super::translate::{Mode, Translator};
use entry::Entry;
pub(super) use execution::kernels;

pub struct Kernels<'m> {
    module: &'m Module,
    translator: Translator<'m>,
    /// With their names in the source.
    marked: Vec<(String, Value<'m>)>,
}

impl<'m> Kernels<'m> {
    pub(super) fn new(module: &'m Module) -> Result<Self> {
        let mut marked: Vec<_> = kernels(module).map(|it| (source_name(it), it)).collect();
        let mut names: Vec<_> = marked.iter().map(|(name, _)| name.clone()).collect();
        names.sort_unstable();
        for (name, function) in &mut marked {
            // Only their symbols tell overloads apart.
            if names.get(names.partition_point(|other| other < name) + 1) == Some(name) {
                *name = function.name().to_owned();
            }
        }
        Ok(Kernels { module, translator: Translator::new(module, Mode::Kernel)?, marked })
    }

    /// From now on, each place has the number of its LLVM instruction for a bytecode index.
    pub fn trace(&mut self) {
        self.translator.numbers = Some(super::listing::Numbers::new(self.module));
    }

    /// The functions that are marked as kernels.
    pub fn names(&self) -> Vec<String> {
        self.marked.iter().map(|(name, _)| name.clone()).collect()
    }

    /// A marked kernel by its name in the source, or any function by its symbol.
    fn find(&self, name: &str) -> Option<Value<'m>> {
        let is_same =
            |other: &str| other.split_whitespace().collect::<String>() == name.replace(' ', "");
        let marked = self.marked.iter().find(|(other, _)| is_same(other)).map(|&(_, it)| it);
        marked.or_else(|| self.module.function(name)).filter(|it| !it.is_declaration())
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// An entry that calls the function `name`, ready for linking with this library.
    pub fn kernel(&mut self, name: &str) -> Result<RawKernel> {
        let function = self.find(name).ok_or_else(|| {
            Diagnostic::new(Code::NoSuchKernel, format!("there is no kernel called {name}"))
        })?;
        Entry::build(self.module, &mut self.translator, name, function)
    }
}

impl Library for Kernels<'_> {
    fn body(&mut self, callee: &str) -> Result<Function> {
        let defined = self.translator.lookup(callee).filter(|it| !it.is_declaration());
        let function = defined.ok_or_else(|| undefined(callee))?;
        self.translator.function(function, &mut |b, call| Ok(builtins::build(b, call)))
    }

    fn function_number(&mut self, symbol: &str) -> Option<u64> {
        self.translator.function_number(self.translator.lookup(symbol)?)
    }

    fn addressed_functions(&mut self) -> Vec<String> {
        let functions = variables::addressed_functions(self.module);
        functions.map(|function| self.translator.symbol(function).into_owned()).collect()
    }
}

/// Without debug information, the instance of a template keeps its symbol.
fn source_name(function: Value) -> String {
    let symbol = function.name();
    // Debug information is in the body, which need not be read for a name that is not mangled.
    let described = symbol.starts_with("_Z").then(|| function.source_name()).flatten();
    match (described, split_name(symbol)) {
        (Some(name), _) => name.into_owned(),
        (_, (_, rest)) if rest.starts_with('I') => symbol.to_owned(),
        (_, (name, _)) => name.to_owned(),
    }
}

fn undefined(symbol: &str) -> Diagnostic {
    let name = split_name(symbol).0;
    let is_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let (problem, hint) = match () {
        () if is_any(&["_image", "tex1D", "tex2D", "tex3D", "sampler"]) => {
            ("uses an image", "pass an array")
        }
        () => ("is not defined in this file, and is no built-in", Code::UnsupportedInKernel.hint()),
    };
    let message = format!("the kernel calls `{name}`, which {problem}");
    Diagnostic::new(Code::UnsupportedInKernel, message).with_hint(hint)
}
