//! A whole module as a program: its functions, data, externals and constructors.

use tc_ir::{External, Module, Platform, Result};
use tc_libllvm::{self as ll, Linkage};

use super::translate::{Mode, Translator, check_c_convention, unsupported};

pub fn translate(ir: &ll::Module, platform: Platform) -> Result<Module> {
    if !ir.is_for(platform) {
        let error = unsupported(format_args!(
            "a program for {} as one for {}",
            ir.triple(),
            platform.triple()
        ));
        let hint = format!(
            "compile it with --target={}, or mark a function as a kernel",
            platform.triple()
        );
        return Err(error.with_hint(hint));
    }
    if !ir.assembly().trim().is_empty() {
        return Err(unsupported("assembly outside a function"));
    }
    let mut translator = Translator::new(ir, Mode::Program(platform))?;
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
    module.constructors = hooks(&translator, ir.constructors())?;
    module.destructors = hooks(&translator, ir.destructors())?;
    module.externals.extend(translator.into_externals().into_iter().map(|name| {
        let declaration = ir.function(&name).or_else(|| ir.variable(&name));
        let is_weak = declaration.is_some_and(|it| it.linkage() == Linkage::ExternalWeak);
        External { name, is_weak }
    }));
    Ok(module)
}

pub fn check_exports(ir: &ll::Module, platform: Platform) -> Result<()> {
    let defined = ir.functions().filter(|function| !function.is_declaration());
    defined.filter(|function| function.linkage() != Linkage::Internal).try_for_each(|function| {
        let result = function.value_type().result();
        check_c_convention(
            Mode::Program(platform),
            function,
            &function.name(),
            function.params(),
            result,
        )
    })
}

fn runs_at_start_or_exit(section: &str) -> bool {
    [".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"]
        .iter()
        .any(|prefix| section.starts_with(prefix))
}

fn hooks<'m>(translator: &Translator<'m>, functions: Vec<ll::Value<'m>>) -> Result<Vec<String>> {
    let name = |function: ll::Value<'m>| {
        if function.kind() != ll::ValueKind::Function || !translator.is_defined(function) {
            return Err(unsupported("a constructor or destructor that is not defined"));
        }
        Ok(translator.symbol(function).into_owned())
    };
    functions.into_iter().map(name).collect()
}
