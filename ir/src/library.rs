//! What passes between a frontend and the linker: code on demand, and refusals that wait to see
//! whether the code they are about survives.

use rustc_hash::FxHashSet;

use crate::{
    Builder, Code, Diagnostic, Function, Global, Imm, Module, Op, Result, Signature, Type, Value,
    ValueData,
};

/// The code that a kernel may call. Names are the symbols of the operations that use them.
pub trait Library {
    /// The function that a `call` names.
    fn body(&mut self, callee: &str) -> Result<Function>;

    /// In a kernel, the number that stands for the address of `symbol`, if that is a function. It
    /// is the same for all kernels of a file.
    fn function_number(&mut self, _symbol: &str) -> Option<u64> {
        None
    }

    /// The functions whose addresses are taken.
    fn addressed_functions(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// For a function whose calls have been inlined: settles what that has made plain, and returns
    /// whether there was anything.
    fn revise(&mut self, _func: &mut Function) -> bool {
        false
    }

    /// Settles the rest, since the function now goes to the linker.
    fn finish(&mut self, _func: &mut Function) {}

    /// The callee of a `call_virtual` of `method` on an object of exactly `class`.
    fn dispatch(&mut self, class: &str, _method: &str) -> Result<String> {
        Err(no_classes(class))
    }

    /// Whether an object of exactly `class` is an instance of `ancestor`.
    fn is_subclass(&mut self, class: &str, _ancestor: &str) -> Result<bool> {
        Err(no_classes(class))
    }

    /// The callees that load and store an element, if `class` is an array of references that holds
    /// the values of its elements in place of the objects.
    fn element_accessors(&self, _class: &str) -> Option<[String; 2]> {
        None
    }

    /// The callee that holds the `init_static` of `field`.
    fn initializer(&mut self, field: &str) -> Result<String> {
        Err(no_classes(field))
    }
}

/// A kernel of the C family before linking. All its pointers have the one type `ptr`.
pub struct RawKernel {
    /// Has an entry parameter for each parameter of `signature`.
    pub function: Function,
    pub signature: Signature,
    /// The constant tables and local arrays that it may use, each with the symbol that it uses.
    pub globals: Vec<(String, Global)>,
    pub passed: Vec<PassedVariable>,
    /// The symbols that any initialiser points to, in one order for all the kernels of an input.
    pub addressed: Vec<String>,
}

/// A variable whose memory the launch supplies.
pub struct PassedVariable {
    pub symbol: String,
    /// That of its parameter.
    pub position: usize,
    /// The alignment in bytes that the source asks for.
    pub align: u32,
}

/// The [number](Library::function_number) of the function at `position` in its file. C++ takes an odd
/// one for a place in a table of virtual methods.
pub fn number_of_function(position: usize) -> u64 {
    16 * (position as u64 + 1)
}

fn no_classes(name: &str) -> Diagnostic {
    Diagnostic::new(Code::ClassNotFound, format!("`{name}` needs a class path"))
}

impl Library for &Module {
    fn body(&mut self, callee: &str) -> Result<Function> {
        self.function(callee).cloned().ok_or_else(|| {
            Diagnostic::new(Code::NativeCall, format!("`{callee}` is not defined in this file"))
                .with_hint("define the function beside the kernel")
        })
    }

    fn function_number(&mut self, symbol: &str) -> Option<u64> {
        self.functions.iter().position(|func| func.name == symbol).map(number_of_function)
    }

    fn addressed_functions(&mut self) -> Vec<String> {
        let mut addressed = FxHashSet::default();
        for func in &self.functions {
            let addresses = func.values.values().filter(|data| data.op == Op::GlobalAddr);
            addressed.extend(addresses.map(|data| func.text(data.symbol())));
        }
        let names = self.functions.iter().map(|func| &func.name);
        names.filter(|name| addressed.contains(name.as_str())).cloned().collect()
    }
}

impl Diagnostic {
    /// The symbol of an `unsupported` or `opaque`: the code, the message and the hint, a line each.
    fn to_symbol(&self) -> String {
        format!("{}\n{}\n{}", self.code.id(), self.message.replace('\n', " "), self.hint())
    }
}

impl Builder<'_> {
    /// An `unsupported` instruction, which raises `error` if it is ever reached by linked code.
    pub fn unsupported(&mut self, ty: Type, args: &[Value], error: &Diagnostic) -> Value {
        self.named(Op::Unsupported, ty, args, &error.to_symbol())
    }

    /// An `opaque` value, which raises `error` if linked code uses it.
    pub fn opaque(&mut self, ty: Type, error: &Diagnostic) -> Value {
        self.named(Op::Opaque, ty, &[], &error.to_symbol())
    }
}

impl Function {
    /// Turns `inst` into an `unsupported` with the same operands.
    pub fn make_unsupported(&mut self, inst: Value, error: &Diagnostic) {
        let imm = Imm::Symbol(self.intern(&error.to_symbol()));
        self[inst] = ValueData { op: Op::Unsupported, imm, ..self[inst].clone() };
    }

    /// The error that an `unsupported` or `opaque` stands for, at its place.
    pub fn refusal(&self, inst: Value) -> Diagnostic {
        let text = self.text(self[inst].symbol());
        let mut lines = text.splitn(3, '\n');
        let code = lines.next().and_then(|id| Code::ALL.iter().find(|code| code.id() == id));
        let error = match (code, lines.next(), lines.next()) {
            (Some(&code), Some(message), Some(hint)) => {
                Diagnostic::new(code, message).with_hint(hint)
            }
            _ => Diagnostic::new(Code::UnsupportedJava, text),
        };
        error.at(self, self[inst].loc)
    }
}
