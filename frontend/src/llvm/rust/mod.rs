//! Kernels that rustc compiled, unoptimised, against `tc::gpu`.
//!
//! The functions here go through `tc_passes::Flattener`, which removes Rust's iterators, closures and
//! options. The calls that are then left describe the [`parameters`], make local arrays, or are
//! [`panics`].

mod idioms;
mod nulls;
mod panics;
mod parameters;
mod tables;

use tc_bitcode::{self as ll, Module};
use tc_ir::inspect::insts;
use tc_ir::{
    Builder, Callee, CalleeKind, Code, Diagnostic, Function, Global, Imm, Library, Op, RawKernel,
    Result, Scalar, Space, Type, Value,
};

use super::builtins;
use super::kernel::variables;
use super::translate::{Call, Mode, Parts, Translator};
use parameters::{Fetch, Parameters};

/// No device has more than a small part of this for a table or for a work-group.
const MAX_ARRAY_BYTES: u64 = 64 << 20;

/// The functions of `tc::gpu` and of a kernel's entry that have a meaning only once they are inlined.
const VALUE: &str = "__tc_value";
const ARRAY: &str = "__tc_array";
const LENGTH: &str = "__tc_length";
const LOCAL: &str = "__tc_local";

pub struct RustKernels<'m> {
    module: &'m Module,
    translator: Translator<'m>,
    tables: tables::Tables<'m>,
}

impl<'m> RustKernels<'m> {
    pub(super) fn new(module: &'m Module) -> Result<Self> {
        let mut translator = Translator::new(module, Mode::Kernel)?;
        translator.skips_table_copies = true;
        Ok(RustKernels { module, translator, tables: tables::Tables::default() })
    }

    /// The symbol of the function that has this name in the source, unless `cfg` left it out.
    pub fn entry(&self, name: &str) -> Option<String> {
        let mut similar = self.module.functions().filter(|function| function.name().contains(name));
        let entry = similar.find(|function| function.source_name().is_some_and(|it| it == name))?;
        Some(self.translator.symbol(entry).into_owned())
    }

    /// The kernel `name`, ready for linking. `function` is an [entry](Self::entry) that has been
    /// flattened. It fetches the parameters, which are called `params`.
    pub fn kernel(
        &mut self,
        mut function: Function,
        name: &str,
        params: &[String],
    ) -> Result<RawKernel> {
        let entry = self.translator.lookup(&function.name).expect("it is of this module");
        let (mut parameters, mut globals) = (Parameters::new(params), Vec::new());
        function.name = name.to_owned();
        for &block in function.cfg().order() {
            let b = &mut Builder::new(&mut function, block);
            for inst in std::mem::take(&mut b[block].insts) {
                b.loc = b[inst].loc;
                let result = match (b[inst].op == Op::Call).then(|| b.text(b[inst].symbol())) {
                    Some(VALUE) => parameters.value(b, &self.fetch(b, inst))?,
                    Some(ARRAY) => parameters.array(b, &self.fetch(b, inst))?,
                    Some(LENGTH) => parameters.length(b),
                    Some(LOCAL) => local_array(b, inst, &mut globals)?,
                    _ => {
                        b.keep(inst);
                        continue;
                    }
                };
                b.replace(inst, result);
            }
        }
        function.resolve_aliases();
        for (variable, _) in variables::used_by(self.module, entry) {
            if is_table(variable) {
                let table = self.translator.global(variable)?;
                check_size(table.size())?;
                let (symbol, name) = (table.name.clone(), format!("{name}.table{}", globals.len()));
                globals.push((symbol, Global { name, space: Space::Constant, ..table }));
            }
        }
        let addressed = variables::addressed(self.module);
        let addressed = addressed.map(|it| self.translator.symbol(it).into_owned()).collect();
        let signature = parameters.finish();
        Ok(RawKernel { function, signature, globals, passed: Vec::new(), addressed })
    }

    fn fetch(&self, func: &Function, call: Value) -> Fetch<'m> {
        let [size, align, is_view] = [1, 2, 3].map(|position| constant(func, call, position));
        let type_name = self.text_at(func, func[call].args[0]).unwrap_or_default();
        Fetch { type_name, size, align, is_view: is_view != 0 }
    }

    /// The variable that `pointer` is the address of.
    fn variable_at(&self, func: &Function, pointer: Value) -> Option<ll::Value<'m>> {
        let symbol = (func[pointer].op == Op::GlobalAddr).then(|| func[pointer].symbol())?;
        self.translator.lookup(func.text(symbol)).filter(|it| it.kind() == ll::ValueKind::Variable)
    }

    /// The text of a string literal.
    fn text_at(&self, func: &Function, pointer: Value) -> Option<&'m str> {
        std::str::from_utf8(self.variable_at(func, pointer)?.initializer()?.raw_data()?).ok()
    }

    /// Makes a direct call of each call through a constant pointer, and returns whether there was any.
    fn name_callees(&self, func: &mut Function) -> bool {
        let indirect = insts(func, &func.cfg())
            .filter(|&it| func[it].op == Op::CallIndirect)
            .collect::<Vec<_>>();
        let mut changed = false;
        for call in indirect {
            let Some(number) = func.as_bits(func[call].args[0]) else { continue };
            let mut numbered = self.module.functions().zip((0..).map(tc_ir::number_of_function));
            if let Some((callee, _)) =
                numbered.find(|&(it, own)| own == number && !it.is_declaration())
            {
                let symbol = func.intern(&self.translator.symbol(callee));
                let data = &mut func[call];
                (data.op, data.imm) =
                    (Op::Call, Imm::Callee(Callee { kind: CalleeKind::Function, symbol }));
                data.args.remove(0);
                changed = true;
            }
        }
        changed
    }

    /// The linker raises the error where the kernel uses the variable.
    fn refuse_statics(&self, func: &mut Function) {
        for value in func.values.keys() {
            if let Some(variable) = self.variable_at(func, value).filter(|&it| !is_table(it)) {
                let name = readable(variable.name());
                let message = format!("the kernel uses `{name}`, a static of the host");
                let error = Diagnostic::new(Code::UnsupportedInKernel, message);
                func.make_unsupported(value, &error.with_hint("pass it as a parameter"));
            }
        }
    }
}

impl Library for RustKernels<'_> {
    fn body(&mut self, callee: &str) -> Result<Function> {
        let source = self.translator.lookup(callee).filter(|it| !it.is_declaration());
        let hook = &mut |b: &mut Builder, call: &Call| {
            Ok(builtins::build(b, call).or_else(|| panics::build(b, call)))
        };
        let source = source.ok_or_else(|| undefined(callee))?;
        let mut func = self.translator.function(source, hook)?;
        nulls::mark_wrapping(&mut func, source);
        panics::check_operands(&mut func);
        Ok(func)
    }

    fn revise(&mut self, func: &mut Function) -> bool {
        self.read_tables(func)
            | self.name_callees(func)
            | idioms::undo_distances(func)
            | nulls::decide_tests(func)
            | panics::settle(self, func, true)
            | panics::drop_formatting(func)
    }

    fn finish(&mut self, func: &mut Function) {
        panics::settle(self, func, false);
        panics::turn_into_checks(func);
        nulls::drop_marks(func);
        idioms::settle_extensions(func);
        self.refuse_statics(func);
    }

    fn function_number(&mut self, symbol: &str) -> Option<u64> {
        self.translator.function_number(self.translator.lookup(symbol)?)
    }

    fn addressed_functions(&mut self) -> Vec<String> {
        // The crate takes the address of each kernel's entry only to keep it.
        let functions = variables::addressed_functions(self.module);
        let functions = functions.filter(|it| !it.name().contains(super::RUST_ENTRY_PREFIX));
        functions.map(|function| self.translator.symbol(function).into_owned()).collect()
    }
}

/// Rewords an error of the linker, which knows only symbols and C.
pub fn in_rust_terms(mut error: Diagnostic) -> Diagnostic {
    error.message = error.message.split('`').map(readable).collect::<Vec<_>>().join("`");
    match error.hint() == Code::UnsupportedInKernel.hint() {
        true => error.with_hint(Code::BadRustKernel.hint()),
        false => error,
    }
}

/// Any other variable is the host's.
fn is_table(variable: ll::Value) -> bool {
    variable.is_read_only() && !variable.is_declaration()
}

fn calls_of(func: &Function, name: &str) -> Vec<Value> {
    let is_call = |&it: &Value| func[it].op == Op::Call && func.text(func[it].symbol()) == name;
    insts(func, &func.cfg()).filter(is_call).collect()
}

/// Adds a local array to `globals`, and gives its address.
fn local_array(b: &mut Builder, call: Value, globals: &mut Vec<(String, Global)>) -> Result<Value> {
    let [size, align] = [0, 1].map(|position| constant(b, call, position));
    check_size(size)?;
    let symbol = format!("local{}", globals.len());
    let empty = Global::new(symbol.clone(), Space::Local, Scalar::I8, Vec::new());
    let address = b.named(Op::GlobalAddr, Type::PTR, &[], &symbol);
    globals.push((symbol, Global { zeros: size.max(align), align: align as u32, ..empty }));
    Ok(address)
}

/// An argument that `tc::gpu` takes from a type, or 0 if the call has none there.
fn constant(func: &Function, call: Value, position: usize) -> u64 {
    let bits = |&argument| func.as_bits(argument).expect("sizes and alignments are constants");
    func[call].args.get(position).map_or(0, bits)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_ARRAY_BYTES {
        let message = format!("an array is larger than {} MiB", MAX_ARRAY_BYTES >> 20);
        return Err(Diagnostic::new(Code::InputTooLarge, message));
    }
    Ok(())
}

fn undefined(symbol: &str) -> Diagnostic {
    let name = readable(symbol);
    let (problem, hint) = match symbol {
        LOCAL => (
            "allocates local memory in a function that is not inlined".to_owned(),
            "allocate it in the kernel, and pass it",
        ),
        _ if name.contains("alloc") => ("allocates memory".to_owned(), "use an array"),
        _ if name.contains("print") => ("prints".to_owned(), "write the values to a view"),
        _ => (
            format!("calls `{name}`, whose code only the host has"),
            "a kernel can use only the generic and inline functions of `std`",
        ),
    };
    Diagnostic::new(Code::UnsupportedInKernel, format!("the kernel {problem}")).with_hint(hint)
}

/// A symbol as a path in the user's crate or in `std`.
fn readable(symbol: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(symbol))
        .replace("kernel::__crate::", "")
        .replace("kernel::gpu::", "tc::gpu::")
}
