//! The fallback: a program's own LLVM module, compiled as it is.

use tc_ir::{Code, Compilation, CpuLevel, Diagnostic, Result};
use tc_libllvm::{Module, TypeKind, Value, ValueKind, sys};

use crate::jit::{self, Loaded, Target};
use crate::machine::Machine;
use crate::{Locate, Wanted, failed};

const EXTERNAL_LINKAGE: u32 = 0;

/// A loaded program. Its addresses are those of the entry point, the constructors and the
/// destructors.
pub struct Whole {
    pub code: Loaded,
    pub constructors: usize,
    pub has_status: bool,
}

/// Compiles bitcode or text that has been verified, and is for this kind of processor.
pub fn compile_whole(
    bytes: &[u8],
    entry: &str,
    locate: Locate,
    compilation: &mut Compilation,
) -> Result<Whole> {
    let machine = Machine::new(CpuLevel::Generic)?;
    let module = compilation.timed("read", |_| Module::parse(bytes, "the program"))?;
    let (main, has_status) = entry_point(&module, entry)?;
    let constructors = module.constructors();
    let functions = [&[main], &constructors[..], &module.destructors()].concat();
    let roots = functions.into_iter().enumerate().map(export).collect::<Result<Vec<_>>>()?;
    let constructors = constructors.len();
    detach_from_loader(&module);
    let passes = if compilation.options.optimize { c"default<O2>" } else { c"default<O0>" };
    compilation.timed("LLVM passes", |_| machine.optimize(&module, passes))?;
    let find =
        |name: &str| locate(name, Wanted::External).or_else(|| locate(name, Wanted::Library));
    let code =
        compilation.timed("LLVM code", |_| jit::load(module, Target::Host, &roots, &find))?;
    Ok(Whole { code, constructors, has_status })
}

/// The function, and whether it returns an exit status.
fn entry_point<'m>(module: &'m Module, name: &str) -> Result<(Value<'m>, bool)> {
    let refuse = |message| Diagnostic::new(Code::BadEntryPoint, message);
    let main = module.function(name).filter(|function| !function.is_declaration());
    let main = main.ok_or_else(|| refuse(format!("there is no function called `{name}`")))?;
    let ty = main.value_type();
    let params = Vec::from_iter(ty.params().into_iter().map(|param| param.kind()));
    let fits = [TypeKind::Int(32), TypeKind::Pointer(0), TypeKind::Pointer(0)].starts_with(&params);
    match ty.result().kind() {
        TypeKind::Void if fits => Ok((main, false)),
        TypeKind::Int(8..=64) if fits => Ok((main, true)),
        _ => Err(refuse(format!("`{name}` has the type {ty}, which `main` could not"))),
    }
}

/// Makes sure that a function keeps its type and can be looked up, and gives its name.
fn export((number, function): (usize, Value)) -> Result<String> {
    if function.kind() != ValueKind::Function {
        return Err(failed("a constructor or destructor is no function"));
    }
    // SAFETY: it is a function, and any name and this linkage keep its module valid.
    unsafe {
        if function.name().is_empty() {
            let name = format!("tc.hook{number}");
            sys::LLVMSetValueName2(function.as_raw(), name.as_ptr().cast(), name.len());
        }
        sys::LLVMSetLinkage(function.as_raw(), EXTERNAL_LINKAGE);
    }
    Ok(function.name().into_owned())
}

/// Does without what a dynamic loader and the C library's start-up files would provide.
fn detach_from_loader(module: &Module) {
    for list in ["llvm.global_ctors", "llvm.global_dtors"] {
        if let Some(list) = module.variable(list) {
            // SAFETY: the verifier has made sure that nothing uses the list.
            unsafe { sys::LLVMDeleteGlobal(list.as_raw()) }
        }
    }
    // It is hidden, so it has to be near the code.
    let handle = module.variable("__dso_handle");
    if let Some(handle) = handle.filter(|it| it.is_declaration() && it.value_type().is_sized()) {
        // SAFETY: the initialiser has the variable's type.
        unsafe {
            let zero = sys::LLVMConstNull(handle.value_type().as_raw());
            sys::LLVMSetInitializer(handle.as_raw(), zero);
        }
    }
}
