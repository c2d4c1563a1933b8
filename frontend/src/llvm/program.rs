//! A whole module as a program: its functions, data, externals and constructors.

use tc_ir::{External, Module, Result};
use tc_libllvm::{self as ll, Linkage, TypeKind};

use super::translate::{Mode, Translator, unsupported};

pub fn translate(ir: &ll::Module) -> Result<Module> {
    let triple = ir.triple();
    if !triple.is_empty() && (!triple.starts_with("x86_64") || triple.contains("windows")) {
        let error = unsupported(format_args!("a program for {triple}"));
        return Err(error.with_hint("compile it for x86-64, or mark a function as a kernel"));
    }
    if !ir.assembly().trim().is_empty() {
        return Err(unsupported("assembly outside a function"));
    }
    let mut translator = Translator::new(ir, Mode::Program)?;
    let mut module = Module::default();
    for function in ir.functions() {
        if translator.is_defined(function) {
            module.functions.push(translator.function(function, &mut |_, _| Ok(None))?);
        }
    }
    for variable in ir.variables() {
        match variable.section().as_deref() {
            Some(name) if runs_at_start_or_exit(name) => {
                return Err(unsupported(format_args!("data in the section {name}")));
            }
            Some("llvm.metadata") => {}
            _ if variable.linkage() == Linkage::Appending || !translator.is_defined(variable) => {}
            _ => module.globals.push(translator.global(variable)?),
        }
    }
    module.constructors = by_priority(&mut translator, ir, "llvm.global_ctors")?;
    module.destructors = by_priority(&mut translator, ir, "llvm.global_dtors")?;
    module.destructors.reverse();
    module.externals.extend(translator.into_externals().into_iter().map(|name| {
        let declaration = ir.function(&name).or_else(|| ir.variable(&name));
        let is_weak = declaration.is_some_and(|it| it.linkage() == Linkage::ExternalWeak);
        External { name, is_weak }
    }));
    Ok(module)
}

fn runs_at_start_or_exit(section: &str) -> bool {
    [".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"]
        .iter()
        .any(|prefix| section.starts_with(prefix))
}

/// The functions in `list`, an array of `{ priority, function, data }`.
fn by_priority<'m>(
    translator: &mut Translator<'m>,
    ir: &'m ll::Module,
    list: &str,
) -> Result<Vec<String>> {
    let Some(rows) = ir.variable(list).and_then(ll::Value::initializer) else { return Ok(vec![]) };
    let TypeKind::Array(_, count) = rows.ty().kind() else { return Ok(vec![]) };
    let mut functions = Vec::new();
    for row in (0..count).map_while(|index| rows.element(index)) {
        let (Some(priority), Some(function)) = (row.element(0), row.element(1)) else { break };
        let Some(function) = translator.evaluate(function, 0)?.base else { break };
        if function.kind() != ll::ValueKind::Function || !translator.is_defined(function) {
            return Err(unsupported(format_args!("{list} with a function that is not defined")));
        }
        functions.push((priority.as_u64(), translator.symbol(function).into_owned()));
    }
    functions.sort_by_key(|&(priority, _)| priority);
    Ok(functions.into_iter().map(|(_, name)| name).collect())
}
