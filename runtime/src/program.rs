//! Whole programs: modules without kernels, which run as a C program does.

use std::ffi::{CString, c_char, c_int};

use tc_ir::{
    Block, Builder, Code, Compilation, CpuLevel, Diagnostic, Function, Global, Module, Op, Pointer,
    Result, Scalar, Space, Type,
};
pub use tc_native::host_level;
use tc_native::{Executable, MachineCode};

/// What C's `main` may take: `argc`, `argv` and `envp`.
const MAIN_PARAMS: [Type; 3] = [Type::I32, Type::PTR, Type::PTR];

unsafe extern "C" {
    static environ: *const *const c_char;
}

/// Optimises and compiles every function. This shares nothing between threads.
pub fn compile(
    module: &mut Module,
    level: CpuLevel,
    compilation: &mut Compilation,
) -> Result<MachineCode> {
    // The compiler that made the program has taken whatever liberties its user allowed.
    compilation.options.strict_fp = true;
    for func in &mut module.functions {
        if compilation.options.optimize {
            tc_passes::optimize(func, compilation);
        }
        tc_passes::legalize(func, level, compilation);
    }
    compilation.timed("machine code", |_| tc_native::compile(module, level))
}

/// A loaded program that has not started.
pub struct Process {
    executable: Executable,
    entry: String,
    has_status: bool,
    constructors: Vec<String>,
    destructors: Vec<String>,
}

impl Process {
    /// Compiles and loads `module` for `level`, or for the best that this processor has.
    pub fn new(
        mut module: Module,
        entry: &str,
        level: Option<CpuLevel>,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        let has_status = !entry_point(&module, entry)?.results.is_empty();
        let code = compile(&mut module, crate::cpu::usable_level(level)?, compilation)?;
        let executable = compilation.timed("load", |_| code.load())?;
        let Module { constructors, destructors, .. } = module;
        Ok(Process { executable, entry: entry.to_owned(), has_status, constructors, destructors })
    }

    /// Becomes the program. It ends through C's `exit`, which runs what the program gave to
    /// `atexit`, then its destructors, and then flushes its streams.
    ///
    /// # Safety
    ///
    /// The program can do anything that C can.
    pub unsafe fn run(self, arguments: Vec<CString>) -> ! {
        type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *const *const c_char) -> c_int;
        let address = |name: &String| self.executable.address(name).expect("it was verified");
        let argc = arguments.len() as c_int;
        let mut argv: Vec<_> = arguments.into_iter().map(CString::into_raw).collect();
        argv.push(std::ptr::null_mut());
        // SAFETY: the caller's promise. A C function may ignore arguments in registers, and as
        // `exit` does not return, the code and `argv` are never freed.
        unsafe {
            // Rust ignores this signal, but a C program expects to end when its reader has gone.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            for destructor in self.destructors.iter().rev() {
                libc::atexit(std::mem::transmute::<*const u8, extern "C" fn()>(address(
                    destructor,
                )));
            }
            let mut call = |name| {
                std::mem::transmute::<*const u8, Main>(address(name))(
                    argc,
                    argv.as_mut_ptr(),
                    environ,
                )
            };
            self.constructors.iter().for_each(|constructor| _ = call(constructor));
            let status = call(&self.entry);
            libc::exit(if self.has_status { status } else { 0 })
        }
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
    let settings = tc_interp::Settings { sanitize: false, step_limit: None };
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
