//! The fallback: a program's own LLVM module, compiled as it is.
//!
//! The module may have types and constants of an LLVM that is newer than inkwell. So nothing here
//! has inkwell find out what kind of thing one is: it would read a number that its enumeration lacks.

use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::values::{AsValueRef, FunctionValue, GlobalValue};
use llvm_sys::core::{LLVMConstNull, LLVMGlobalGetValueType, LLVMSetInitializer, LLVMTypeIsSized};
use tc_ir::{Code, Compilation, Diagnostic, Platform, Result};

use self::constants::Constant;
use crate::errors::failed;
use crate::jit::{self, Target};
use crate::machine::Machine;
use crate::{Locate, Wanted, Whole, read};

mod constants;

/// LLVM's lists of constructors and of destructors, and the ELF section for each.
const HOOK_LISTS: [(&str, &str); 2] =
    [("llvm.global_ctors", ".init_array"), ("llvm.global_dtors", ".fini_array")];

/// That of a constructor or destructor which asks for none.
const USUAL_PRIORITY: u64 = 65535;

/// Compiles `bitcode`, which is for this kind of processor and may be damaged. Messages call it
/// `name`. LLVM's code generator may still end the process, on a sound module that it has no
/// instructions for.
pub fn compile_whole(
    bitcode: &[u8],
    name: &str,
    entry: &str,
    locate: Locate,
    compilation: &mut Compilation,
) -> Result<Whole> {
    let llvm = compilation.timed("load LLVM", |_| crate::load())?;
    let machine = Machine::new(llvm, Platform::HOST.processor.levels()[0])?;
    let context = llvm.context();
    let module = compilation.timed("read", |_| read::module(&context, bitcode, name))?;
    machine.adopt(&module);
    lower_ifuncs(&module, &machine)?;
    let (main, has_status) = entry_point(&context, &module, entry)?;
    let [constructors, destructors] = hooks(&module);
    let functions = [&[main], &constructors[..], &destructors].concat();
    let roots =
        functions.into_iter().enumerate().map(export_function).collect::<Result<Vec<_>>>()?;
    keep_named_sections(&module);
    detach_from_loader(&module);
    let passes = if compilation.options.optimize { "default<O2>" } else { "default<O0>" };
    compilation.timed("LLVM passes", |_| machine.optimize(&module, passes))?;
    let find =
        |name: &str| locate(name, Wanted::External).or_else(|| locate(name, Wanted::Library));
    let constructors = constructors.len();
    let code =
        compilation.timed("LLVM code", |_| jit::load(module, Target::Host, &roots, &find))?;
    Ok(Whole { code, constructors, has_status })
}

/// ORC calls no resolver, so this has a constructor do that.
fn lower_ifuncs(module: &Module, machine: &Machine) -> Result<()> {
    if Constant::first_ifunc(module).is_some() {
        machine.optimize(module, "lower-ifunc")?;
    }
    let Some(ifunc) = Constant::first_ifunc(module) else { return Ok(()) };
    Err(failed(&format!("data holds the address of the ifunc {}", ifunc.name())))
}

/// The function, and whether it returns an exit status.
fn entry_point<'c>(
    context: &'c Context,
    module: &Module<'c>,
    name: &str,
) -> Result<(Constant<'c>, bool)> {
    let refuse = |message| Diagnostic::new(Code::BadEntryPoint, message);
    let main = Constant::function_or_alias(module, name).map(Constant::without_aliases);
    let Some((main, function)) = main.and_then(|it| Some((it, it.as_defined_function()?))) else {
        return Err(refuse(format!("there is no function called `{name}`")));
    };
    let (ty, pointer) = (function.get_type(), context.ptr_type(Default::default()).into());
    let params = [context.i32_type().into(), pointer, pointer];
    if let Some(params) = params.get(..ty.count_param_types() as usize) {
        let widths = (8..=64).filter_map(std::num::NonZero::new);
        let mut statuses = widths.flat_map(|bits| context.custom_width_int_type(bits));
        if ty == context.void_type().fn_type(params, ty.is_var_arg()) {
            return Ok((main, false));
        }
        if statuses.any(|status| ty == status.fn_type(params, ty.is_var_arg())) {
            return Ok((main, true));
        }
    }
    let ty = ty.print_to_string().to_string();
    Err(refuse(format!("`{name}` has the type {ty}, which `main` could not")))
}

/// The constructors and the destructors, from the sections for them and from LLVM's lists.
fn hooks<'c>(module: &Module<'c>) -> [Vec<Constant<'c>>; 2] {
    let mut listed = Vec::new();
    for variable in module.get_globals() {
        let Some(section) = section_of(variable) else { continue };
        let mut waiting = Vec::from_iter(Constant::initializer(variable));
        while let Some(constant) = waiting.pop() {
            match constant.members() {
                Some(members) => waiting.extend(members.into_iter().rev()),
                None if constant.is_plain_data() => {}
                None => listed.push((section.clone(), constant)),
            }
        }
    }
    for (list, section) in HOOK_LISTS {
        let rows = module.get_global(list).and_then(Constant::initializer);
        for row in rows.and_then(Constant::members).unwrap_or_default() {
            // A row without a function ends the list.
            let Some(&[priority, function, ..]) = row.members().as_deref() else { break };
            if function.is_plain_data() {
                break;
            }
            listed.push(match priority.as_u64().unwrap_or(0) {
                USUAL_PRIORITY.. => (section.to_owned(), function),
                priority => (format!("{section}.{priority:05}"), function),
            });
        }
    }
    let listed = listed.iter().map(|(section, it)| (section.as_str(), it.without_aliases()));
    tc_ir::Module::in_running_order(listed)
}

fn section_of(global: GlobalValue) -> Option<String> {
    let section = global.get_section().filter(|section| !section.is_empty());
    section.map(|section| section.to_string_lossy().into_owned())
}

/// Makes sure that a function keeps its type and can be looked up, and gives its name.
fn export_function((number, function): (usize, Constant)) -> Result<String> {
    let function = function
        .as_defined_function()
        .ok_or_else(|| failed("a constructor or destructor is no function of the program's own"))?;
    Ok(export(function.as_global_value(), &format!("tc.hook{number}")))
}

/// Gives the name of a function or variable that has a definition, which is `spare` if it had none.
fn export(global: GlobalValue, spare: &str) -> String {
    if global.get_name().is_empty() {
        global.set_name(spare);
    }
    global.set_linkage(Linkage::External);
    global.get_name().to_string_lossy().into_owned()
}

/// ORC drops a section that no symbol leads to, even if the program walks it from `__start_NAME`.
fn keep_named_sections(module: &Module) {
    let is_placed = |&it: &GlobalValue| section_of(it).is_some_and(|it| it != "llvm.metadata");
    let is_local =
        |it: &GlobalValue| matches!(it.get_linkage(), Linkage::Internal | Linkage::Private);
    let globals = module.get_functions().map(FunctionValue::as_global_value);
    let placed = globals.chain(module.get_globals()).filter(is_placed);
    for (number, global) in placed.filter(is_local).enumerate() {
        export(global, &format!("tc.placed{number}"));
    }
}

/// Does without what a dynamic loader and the C library's start-up files would provide.
fn detach_from_loader(module: &Module) {
    for list in HOOK_LISTS.into_iter().filter_map(|(list, _)| module.get_global(list)) {
        // SAFETY: the verifier has made sure that nothing uses the list.
        unsafe { list.delete() }
    }
    // It is hidden, so it has to be near the code.
    if let Some(handle) = module.get_global("__dso_handle").filter(|it| it.is_declaration()) {
        // SAFETY: the initialiser has the variable's type, which has a size.
        unsafe {
            let ty = LLVMGlobalGetValueType(handle.as_value_ref());
            if LLVMTypeIsSized(ty) != 0 {
                LLVMSetInitializer(handle.as_value_ref(), LLVMConstNull(ty));
            }
        }
    }
}
