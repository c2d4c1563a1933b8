//! Compiles and links one module with ORC, for which inkwell has no binding.
//!
//! The module goes into a bare library, which sees nothing of the process by itself: every name
//! that it lacks is put to the caller. ORC's own `atexit` and constructors are thereby left out,
//! which its C interface has no way to run.

use std::ffi::{CStr, CString, c_void};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{OnceLock, mpsc};

use inkwell::module::Module;
use llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
use llvm_sys::core::{
    LLVMContextSetDiagnosticHandler, LLVMDisposeMessage, LLVMGetDiagInfoDescription,
    LLVMGetDiagInfoSeverity,
};
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::orc2::LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as EXPORTED;
use llvm_sys::orc2::LLVMOrcJITDylibLookupFlags::LLVMOrcJITDylibLookupFlagsMatchAllSymbols as HIDDEN_TOO;
use llvm_sys::orc2::LLVMOrcSymbolLookupFlags::LLVMOrcSymbolLookupFlagsRequiredSymbol as REQUIRED;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use rustc_hash::FxHashMap;
use tc_ir::{Diagnostic, Result};

use crate::errors::{failed, undefined};
use crate::library::silence;
use crate::machine::Machine;

pub enum Target {
    Own(Machine),
    /// ORC's settings for this process, which alone let code have thread-local variables.
    Host,
}

/// Loaded code, which is freed when this is dropped.
pub struct Loaded {
    jit: LLVMOrcLLJITRef,
    addresses: Vec<usize>,
    /// ORC holds its address.
    problem: Box<Problem>,
}

// SAFETY: an ORC session may be used, and ended, on any thread.
unsafe impl Send for Loaded {}
// SAFETY: a shared reference only reads the addresses.
unsafe impl Sync for Loaded {}

/// The first thing to go wrong. What follows it says only that linking failed.
type Problem = OnceLock<Diagnostic>;

type Find<'a> = &'a (dyn Fn(&str) -> Option<usize> + Sync);

struct Linker<'a> {
    find: Find<'a>,
    problem: &'a Problem,
}

/// The address of each interned name.
type Answer = Result<FxHashMap<usize, usize>>;

/// Loads `module`, which defines `roots`. `find` gives the address of what it does not define.
pub fn load(module: Module, target: Target, roots: &[String], find: Find) -> Result<Loaded> {
    assert!(!roots.is_empty(), "only a lookup makes ORC compile and free the module");
    let (mut loaded, context) = (Loaded::empty(target)?, module.get_context());
    let linker = Linker { find, problem: &loaded.problem };
    // SAFETY: each handle is used as ORC's headers say. `linker` is needed only during a lookup,
    // and this is the only one; the problem lives until the session has ended. The module is gone
    // before its context: ORC frees it once it is compiled, and an error ends the session here.
    let addresses = unsafe {
        let problem = std::ptr::from_ref(linker.problem).cast_mut().cast();
        let session = LLVMOrcLLJITGetExecutionSession(loaded.jit);
        LLVMOrcExecutionSessionSetErrorReporter(session, note_error, problem);
        let library = LLVMOrcExecutionSessionCreateBareJITDylib(session, c"tc".as_ptr());
        let data = (&raw const linker).cast_mut().cast();
        let generator = LLVMOrcCreateCustomCAPIDefinitionGenerator(define, data, keep);
        LLVMOrcJITDylibAddGenerator(library, generator);

        // No one call gives ORC the module's own context in both LLVM 20 and 21. It wants a context
        // only to lock it and to keep it alive, so it gets an empty one.
        let lock = LLVMOrcCreateNewThreadSafeContext();
        let module = LLVMOrcCreateNewThreadSafeModule(give_away(module), lock);
        LLVMOrcDisposeThreadSafeContext(lock);
        LLVMContextSetDiagnosticHandler(context.raw(), Some(note_diagnostic), problem);
        let added = check(LLVMOrcLLJITAddLLVMIRModule(loaded.jit, library, module));
        added.and_then(|()| look_up(loaded.jit, library, roots))
    };
    silence(context);
    loaded.addresses = loaded.problem.get().cloned().map_or(addresses, Err)?;
    Ok(loaded)
}

fn give_away(module: Module) -> llvm_sys::prelude::LLVMModuleRef {
    ManuallyDrop::new(module).as_mut_ptr()
}

impl Loaded {
    fn empty(target: Target) -> Result<Self> {
        let (mut machine, mut jit) = (null_mut(), null_mut());
        // SAFETY: each builder is taken by the next.
        unsafe {
            match target {
                Target::Own(own) => machine = own.into_builder(),
                Target::Host => check(LLVMOrcJITTargetMachineBuilderDetectHost(&mut machine))?,
            }
            let builder = LLVMOrcCreateLLJITBuilder();
            LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, machine);
            check(LLVMOrcCreateLLJIT(&mut jit, builder))?;
        }
        Ok(Loaded { jit, addresses: Vec::new(), problem: Box::default() })
    }

    /// Where the functions that were asked for are, in that order. They follow the C convention.
    pub fn addresses(&self) -> &[usize] {
        &self.addresses
    }
}

static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// For a process that is ending: from now on, dropping code does not call LLVM.
pub fn stop_freeing_code() {
    IS_ENDING.store(true, SeqCst);
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if IS_ENDING.load(SeqCst) {
            return;
        }
        // SAFETY: nothing else refers to the session. A failure would only leak its memory.
        _ = unsafe { check(LLVMOrcDisposeLLJIT(self.jit)) };
    }
}

/// Compiles and links what `names` need.
///
/// # Safety
///
/// `jit` is live, and `library` is of its session.
unsafe fn look_up(
    jit: LLVMOrcLLJITRef,
    library: LLVMOrcJITDylibRef,
    names: &[String],
) -> Result<Vec<usize>> {
    let mut interned = FxHashMap::default();
    for name in names {
        let text = CString::new(name.as_str()).map_err(|_| undefined(name))?;
        // SAFETY: the caller vouches for the session.
        let intern = || unsafe { LLVMOrcLLJITMangleAndIntern(jit, text.as_ptr()) };
        interned.entry(name).or_insert_with(intern);
    }
    let required = |&name| LLVMOrcCLookupSetElement { Name: name, LookupFlags: REQUIRED };
    let mut symbols = Vec::from_iter(interned.values().map(required));
    let (sender, receiver) = mpsc::channel::<Answer>();
    // SAFETY: the lookup takes the names, and calls `receive` once, which takes the sender.
    unsafe {
        LLVMOrcExecutionSessionLookup(
            LLVMOrcLLJITGetExecutionSession(jit),
            LLVMOrcLookupKind::LLVMOrcLookupKindStatic,
            &mut LLVMOrcCJITDylibSearchOrderElement { JD: library, JDLookupFlags: HIDDEN_TOO },
            1,
            symbols.as_mut_ptr(),
            symbols.len(),
            receive,
            Box::into_raw(Box::new(sender)).cast(),
        );
    }
    let found = receiver.recv().expect("`receive` answers")?;
    Ok(names.iter().map(|name| found[&interned[name].addr()]).collect())
}

extern "C" fn receive(
    error: LLVMErrorRef,
    symbols: LLVMOrcCSymbolMapPairs,
    count: usize,
    sender: *mut c_void,
) {
    // SAFETY: ORC passes an error or `count` symbols, and what `look_up` gave it.
    unsafe {
        let symbols = (0..count).map(|number| &*symbols.add(number));
        let pairs = symbols.map(|symbol| (symbol.Name.addr(), symbol.Sym.Address as usize));
        let answer = check(error).map(|()| pairs.collect());
        _ = Box::from_raw(sender.cast::<mpsc::Sender<Answer>>()).send(answer);
    }
}

/// Defines those of the `wanted` names that the caller knows.
extern "C" fn define(
    _: LLVMOrcDefinitionGeneratorRef,
    linker: *mut c_void,
    _: *mut LLVMOrcLookupStateRef,
    _: LLVMOrcLookupKind,
    library: LLVMOrcJITDylibRef,
    _: LLVMOrcJITDylibLookupFlags,
    wanted: LLVMOrcCLookupSet,
    count: usize,
) -> LLVMErrorRef {
    // SAFETY: ORC passes what `load` gave it, and `count` names that it lends; the definition takes
    // them.
    unsafe {
        let Linker { find, problem } = *linker.cast::<Linker>();
        let mut found = Vec::new();
        for wanted in (0..count).map(|number| &*wanted.add(number)) {
            let text = CStr::from_ptr(LLVMOrcSymbolStringPoolEntryStr(wanted.Name));
            let text = text.to_string_lossy();
            let name = text.strip_prefix(if cfg!(target_os = "macos") { "_" } else { "" });
            if let Some(address) = name.and_then(find) {
                LLVMOrcRetainSymbolStringPoolEntry(wanted.Name);
                let flags = LLVMJITSymbolFlags { GenericFlags: EXPORTED as u8, TargetFlags: 0 };
                let symbol = LLVMJITEvaluatedSymbol { Address: address as u64, Flags: flags };
                found.push(LLVMOrcCSymbolMapPair { Name: wanted.Name, Sym: symbol });
            } else if wanted.LookupFlags == REQUIRED {
                _ = problem.set(undefined(name.unwrap_or_default()));
            }
        }
        LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(found.as_mut_ptr(), found.len()))
    }
}

/// The generator's data is not its own to free.
extern "C" fn keep(_linker: *mut c_void) {}

extern "C" fn note_error(problem: *mut c_void, error: LLVMErrorRef) {
    // SAFETY: ORC passes what `load` gave it, and an error to consume.
    unsafe { _ = check(error).map_err(|error| (*problem.cast::<Problem>()).set(error)) }
}

/// The code generator reports bad inline assembly in this way, and carries on.
extern "C" fn note_diagnostic(diagnostic: LLVMDiagnosticInfoRef, problem: *mut c_void) {
    // SAFETY: LLVM passes a diagnostic, and what `load` gave it. The description is ours.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError {
            let text = LLVMGetDiagInfoDescription(diagnostic);
            _ = (*problem.cast::<Problem>()).set(failed(&CStr::from_ptr(text).to_string_lossy()));
            LLVMDisposeMessage(text);
        }
    }
}

/// Consumes `error`.
///
/// # Safety
///
/// `error` is null, or an error that the caller owns.
unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the caller's promise, and the message is ours.
    unsafe {
        let text = LLVMGetErrorMessage(error);
        let error = failed(&CStr::from_ptr(text).to_string_lossy());
        LLVMDisposeErrorMessage(text);
        Err(error)
    }
}
