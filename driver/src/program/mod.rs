//! Whole programs: modules without kernels, which run as a C program does.

mod exit;
mod hot;
mod interposing;
mod interpret;
mod link;
mod process;

use tc_ir::{Code, Compilation, Diagnostic, Function, Module, Result, Type};

pub use self::interpret::interpret;
pub use self::process::Process;

/// What C's `main` may take: `argc`, `argv` and `envp`.
const MAIN_PARAMS: [Type; 3] = [Type::I32, Type::PTR, Type::PTR];

pub(crate) fn optimize(module: &mut Module, compilation: &mut Compilation) {
    module.functions.iter_mut().for_each(|func| optimize_function(func, compilation));
}

pub(crate) fn optimize_function(func: &mut Function, compilation: &mut Compilation) {
    // The compiler that made the program has taken whatever liberties its user allowed.
    compilation.options.strict_fp = true;
    if compilation.options.optimize {
        tc_passes::optimize(func, compilation);
    }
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
