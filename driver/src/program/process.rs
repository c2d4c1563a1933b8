//! Loading a program in one of the tiers, and becoming it.

use std::ffi::{CString, c_char, c_int};

use tc_frontend::llvm::LlvmModule;
use tc_ir::{Code, Compilation, CpuLevel, Diagnostic, Linkage, Module, Platform, Result};
use tc_llvm_tier::{Loaded, Wanted, Whole};
use tc_native::Executable;

use super::hot::Watcher;
use super::link::link;
use super::{entry_point, exit, interposing, optimize};
use crate::Input;
use crate::tier::{self, Tier};

unsafe extern "C" {
    static environ: *const *const c_char;
}

/// A loaded program that has not started.
pub struct Process {
    code: Memory,
    /// The entry point, then the constructors, then the destructors.
    functions: Vec<usize>,
    constructors: usize,
    has_status: bool,
    fallback: Option<Diagnostic>,
}

/// What holds the code.
enum Memory {
    Baseline { _code: Executable },
    Watched(Box<Watcher>),
    Optimized { _code: Loaded, _data: Option<Executable> },
}

impl Process {
    /// Compiles and loads the program `input`. What tc cannot compile goes whole to LLVM, unless
    /// the tier is the baseline. LLVM's code generator ends the process on some modules, so it runs
    /// while the result of `guard` lives.
    pub fn new<Guard>(
        input: &mut Input,
        entry: &str,
        level: Option<CpuLevel>,
        tier: Tier,
        guard: impl FnOnce() -> Guard,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        let level = tier::usable_level(level)?;
        let module = input.take_program(Platform::HOST, compilation);
        let own = module.and_then(|module| Self::of_ir(module, entry, level, tier, compilation));
        match (own, input.as_llvm()) {
            (Err(reason), Some(llvm))
                if matches!(
                    reason.code,
                    Code::UnsupportedLlvm | Code::NewerLlvm | Code::NoMachineCode
                ) && tier != Tier::Baseline
                    && llvm.ir().is_for(Platform::HOST) =>
            {
                if let Err(absent) = compilation.timed("load LLVM", |_| tc_llvm_tier::load()) {
                    let (why, remedy) = (&absent.message, absent.hint());
                    let hint = format!("such a program runs through LLVM ({why}): {remedy}");
                    return Err(reason.with_hint(hint));
                }
                let _guard = guard();
                Self::of_llvm(llvm, input.name(), entry, reason, compilation)
            }
            (own, _) => own,
        }
    }

    fn of_ir(
        mut module: Module,
        entry: &str,
        level: CpuLevel,
        tier: Tier,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        let exports = |name: &str| {
            let linkage = module.function(name).map(|it| it.linkage);
            linkage
                .or(module.global(name).map(|it| it.linkage))
                .is_some_and(|it| it != Linkage::Internal)
        };
        interposing::check(exports, |name| module.externals.iter().any(|it| it.name == name))?;
        let entry = &link(&mut module, entry)?;
        let has_status = !entry_point(&module, entry)?.results.is_empty();
        let constructors = module.constructors.len();
        let names = [&[entry.to_owned()], &module.constructors[..], &module.destructors].concat();
        optimize(&mut module, compilation);
        let (functions, code) = if tier == Tier::Optimized {
            let names = Vec::from_iter(names.iter().map(String::as_str));
            let data = load_aligned_data(&module, level)?;
            let locate = |name: &str, wanted| match data.as_ref().and_then(|it| it.address(name)) {
                Some(address) if wanted == Wanted::Address => Some(address.addr()),
                _ => outside(name, wanted),
            };
            let code = tier::optimized(&module, &names, level, &locate, compilation)?;
            (code.addresses().to_vec(), Memory::Optimized { _code: code, _data: data })
        } else {
            let kept = (tier.adapts() && Watcher::suits(&module)).then(|| module.clone());
            let (levels, platform) = (std::iter::repeat(level), tier::platform_of(level));
            let mut code = tier::add_functions(&mut module, levels, platform, compilation)?;
            compilation.timed("machine code", |_| code.add_data(&module))?;
            let executable =
                compilation.timed("load", |_| code.load_with(exit::external, kept.is_some()))?;
            let address = |name: &String| executable.address(name).expect("it is defined").addr();
            let functions = names.iter().map(address).collect();
            match kept {
                Some(module) => {
                    (functions, Memory::Watched(Box::new(Watcher { executable, module, level })))
                }
                None => (functions, Memory::Baseline { _code: executable }),
            }
        };
        Ok(Process { code, functions, constructors, has_status, fallback: None })
    }

    fn of_llvm(
        llvm: &LlvmModule,
        name: &str,
        entry: &str,
        reason: Diagnostic,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        let imports = |name: &str| llvm.ir().function(name).is_some_and(|it| it.is_declaration());
        interposing::check(|name| llvm.exports(name), imports)?;
        let Whole { code, constructors, has_status } =
            tc_llvm_tier::compile_whole(llvm.bytes(), name, entry, &outside, compilation)?;
        let functions = code.addresses().to_vec();
        let code = Memory::Optimized { _code: code, _data: None };
        Ok(Process { code, functions, constructors, has_status, fallback: Some(reason) })
    }

    /// Why the program's own module went to LLVM, if it did.
    pub fn fallback(&self) -> Option<&Diagnostic> {
        self.fallback.as_ref()
    }

    /// Becomes the program. It ends as with C's `exit`, which runs what the program gave to
    /// `atexit`, then its destructors, and then flushes its streams. `remark` hears, on another
    /// thread, of the functions that are compiled again.
    ///
    /// # Safety
    ///
    /// The program can do anything that C can.
    pub unsafe fn run(self, arguments: Vec<CString>, remark: impl Fn(&str) + Send + 'static) -> ! {
        type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *const *const c_char) -> c_int;
        let (constructors, destructors) = self.functions[1..].split_at(self.constructors);
        let argc = arguments.len() as c_int;
        let mut argv: Vec<_> = arguments.into_iter().map(CString::into_raw).collect();
        argv.push(std::ptr::null_mut());
        if let Memory::Watched(watcher) = Box::leak(Box::new(self.code)) {
            watcher.start(remark);
        }
        // SAFETY: the caller's promise. A C function may ignore arguments in registers, and as
        // `exit` does not return, the code and `argv` are never freed.
        unsafe {
            // Rust ignores this signal, but a C program expects to end when its reader has gone.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            destructors.iter().rev().for_each(|&destructor| _ = exit::at_exit(destructor));
            let mut call = |function: usize| {
                std::mem::transmute::<usize, Main>(function)(argc, argv.as_mut_ptr(), environ)
            };
            constructors.iter().for_each(|&constructor| _ = call(constructor));
            let status = call(self.functions[0]);
            exit::exit(if self.has_status { status } else { 0 })
        }
    }
}

/// LLVM's loader aligns nothing to more than a page, so tc's own takes such buffers.
fn load_aligned_data(module: &Module, level: CpuLevel) -> Result<Option<Executable>> {
    const PAGE_BYTES: u32 = 4096;
    let buffers =
        module.globals.iter().filter(|it| it.align > PAGE_BYTES && it.pointers.is_empty());
    let data = Module::new(Vec::new(), buffers.cloned().collect());
    (!data.globals.is_empty()).then(|| tc_native::compile(&data, level)?.load()).transpose()
}

/// Like [`tier::outside`], for a program.
pub fn outside(name: &str, wanted: Wanted) -> Option<usize> {
    if wanted == Wanted::External { exit::external(name) } else { tier::outside(name, wanted) }
}
