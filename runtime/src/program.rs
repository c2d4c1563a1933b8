//! Whole programs: modules without kernels, which run as a C program does.

mod exit;
mod hot;
mod process;

use std::ffi::CString;

use tc_ir::{
    Block, Builder, Code, Compilation, Diagnostic, Function, Global, Module, Op, Pointer, Result,
    Scalar, Space, Type,
};
pub use tc_native::host_level;

pub use self::process::Process;

/// What C's `main` may take: `argc`, `argv` and `envp`.
const MAIN_PARAMS: [Type; 3] = [Type::I32, Type::PTR, Type::PTR];

pub(crate) fn optimize(module: &mut Module, compilation: &mut Compilation) {
    // The compiler that made the program has taken whatever liberties its user allowed.
    compilation.options.strict_fp = true;
    if compilation.options.optimize {
        module.functions.iter_mut().for_each(|func| tc_passes::optimize(func, compilation));
    }
}

/// Runs a program on the interpreter, with an empty environment, and returns its exit status.
pub fn interpret(mut module: Module, entry: &str, arguments: &[CString]) -> Result<u8> {
    const START: &str = "<start>";
    let main = entry_point(&module, entry)?;
    let (arity, result) = (main.params().len(), main.results.first().copied());
    let argv = add_arguments(&mut module, arguments);
    let mut start = Function::new(START);
    start.results.extend(result);
    let mut b = Builder::new(&mut start, Block::ENTRY);
    let argc = b.int(Type::I32, arguments.len() as i64);
    let argv = b.named(Op::GlobalAddr, Type::PTR, &[], argv);
    let length = b.int(Type::I64, 8 * arguments.len() as i64);
    let envp = b.typed(Op::PtrAdd, Type::PTR, &[argv, length]);
    module.constructors.iter().for_each(|name| _ = b.named(Op::Call, Type::VOID, &[], name));
    let status =
        b.named(Op::Call, result.unwrap_or(Type::VOID), &[argc, argv, envp][..arity], entry);
    module.destructors.iter().for_each(|name| _ = b.named(Op::Call, Type::VOID, &[], name));
    b.ret(result.map(|_| status).as_slice());
    module.functions.push(start);
    // C copies the padding of its structs, which nothing has written.
    let settings = tc_interp::Settings { sanitize: false, step_limit: None, finds_all: false };
    let results = tc_interp::call(&module, START, &[], &mut [], settings)?;
    Ok(results.first().map_or(0, |&status| status as u8))
}

/// Adds a global with the pointers of `argv` and then its strings, and returns its name.
fn add_arguments(module: &mut Module, arguments: &[CString]) -> &'static str {
    const NAME: &str = "<argv>";
    let pointers = vec![0; 8 * (arguments.len() + 1)];
    let mut argv = Global::new(NAME.to_owned(), Space::Global, Scalar::I8, pointers);
    for (offset, argument) in (0..).step_by(8).zip(arguments) {
        argv.pointers.push(Pointer { offset, symbol: NAME.to_owned(), addend: argv.size() as i64 });
        argv.bytes.extend(argument.as_bytes_with_nul());
    }
    module.globals.push(argv);
    NAME
}

fn entry_point<'m>(module: &'m Module, name: &str) -> Result<&'m Function> {
    let refuse = |message| Diagnostic::new(Code::BadEntryPoint, message);
    let missing = || refuse(format!("there is no kernel, and no function called `{name}`"));
    let func = module.function(name).ok_or_else(missing)?;
    let params: Vec<Type> = func.params().iter().map(|&param| func.ty(param)).collect();
    if !MAIN_PARAMS.starts_with(&params) {
        return Err(refuse(format!("`{name}` takes {params:?}, which `main` could not")));
    }
    match func.results[..] {
        [] => Ok(func),
        [status] if status.is_int() && !status.is_vector() => Ok(func),
        _ => Err(refuse(format!("`{name}` returns {:?}, which is no exit status", func.results))),
    }
}
