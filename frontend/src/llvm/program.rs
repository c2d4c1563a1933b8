//! A whole module as a program: its functions and data, and what it tells the linker about them.

use tc_bitcode::{self as ll, Hook, ValueKind, Visibility};
use tc_ir::{
    Code, Diagnostic, External, Global, Linkage, Module, Platform, Pointer, Result, Scalar, Space,
};

use super::translate::{Mode, Translator, linkage, unsupported};

/// With these a program can reach any compiler's code, even when it runs in tc's process.
const LOADERS: [&str; 3] = ["dlopen", "dlmopen", "dlsym"];

struct ProgramTranslator<'m> {
    translator: Translator<'m>,
    platform: Platform,
    module: Module,
}

pub fn translate(ir: &ll::Module, platform: Platform) -> Result<Module> {
    let mut translator = translator(ir, platform)?;
    if LOADERS.iter().any(|name| ir.function(name).is_some()) {
        translator.check_edges(false)?;
    }
    let mut program = ProgramTranslator { translator, platform, module: Module::default() };
    for global in ir.functions().chain(ir.variables()) {
        program.add_definition(global)?;
    }
    for alias in ir.aliases().chain(ir.ifuncs()) {
        program.add_alias(alias)?;
    }
    program.add_hooks(ir.hooks())?;
    ir.retained().for_each(|global| program.retain(global));
    for (name, declaration) in program.translator.take_externals() {
        let is_weak = declaration.is_some_and(|it| it.linkage() == ll::Linkage::ExternalWeak);
        declaration.into_iter().for_each(|it| program.note_visibility(it));
        program.module.externals.push(External { name, is_weak });
    }
    Ok(program.module)
}

pub fn check_exports(ir: &ll::Module, platform: Platform) -> Result<()> {
    translator(ir, platform)?.check_edges(true)
}

fn translator(ir: &ll::Module, platform: Platform) -> Result<Translator<'_>> {
    let (triple, wanted) = (ir.triple(), platform.triple());
    if ["spir", "nvptx", "amdgcn"].iter().any(|gpu| triple.starts_with(gpu)) {
        let message = format!("{} has no kernels", ir.source_file());
        let hint = "mark a function as `kernel` in OpenCL C, or as `__global__` in CUDA";
        return Err(Diagnostic::new(Code::NoSuchKernel, message).with_hint(hint));
    }
    if !ir.is_for(platform) {
        let error = unsupported(format_args!("a program for {triple} as one for {wanted}"));
        let hint = format!("compile it with --target={wanted}, or mark a function as a kernel");
        return Err(error.with_hint(hint));
    }
    if !ir.assembly().trim().is_empty() {
        return Err(unsupported("assembly outside a function"));
    }
    Translator::new(ir, Mode::Program(platform))
}

impl<'m> ProgramTranslator<'m> {
    /// Whether a function or variable is the program's own, and no note to LLVM.
    fn is_emitted(&self, global: ll::Value<'m>) -> bool {
        self.translator.is_defined(global)
            && global.linkage() != ll::Linkage::Appending
            && global.section().is_none_or(|section| section != "llvm.metadata")
    }

    fn add_definition(&mut self, global: ll::Value<'m>) -> Result<()> {
        if !self.is_emitted(global) {
            return Ok(());
        }
        let mut align = None;
        if global.kind() == ValueKind::Function {
            self.module.functions.push(self.translator.function(global, &mut |_, _| Ok(None))?);
            align = Some(global.alignment()).filter(|&it| it > 1);
        } else {
            self.module.globals.push(self.translator.global(global)?);
        }
        let section = global.section().filter(|_| linkage(global) != Linkage::Common);
        let comdat = global.comdat();
        if section.is_some() || comdat.is_some() || align.is_some() {
            let name = self.translator.symbol(global).into_owned();
            let attributes = self.module.attributes.entry(name).or_default();
            attributes.section = section.map(String::from);
            (attributes.comdat, attributes.align) = (comdat.map(String::from), align);
        }
        self.note_visibility(global);
        Ok(())
    }

    fn note_visibility(&mut self, global: ll::Value<'m>) {
        let visibility = global.visibility();
        if visibility != Visibility::Default {
            let name = self.translator.symbol(global).into_owned();
            let attributes = self.module.attributes.entry(name).or_default();
            attributes.is_hidden = visibility == Visibility::Hidden;
            attributes.is_protected = visibility == Visibility::Protected;
        }
    }

    fn retain(&mut self, global: ll::Value<'m>) {
        let global = global.without_aliases();
        if matches!(global.kind(), ValueKind::Function | ValueKind::Variable)
            && self.is_emitted(global)
        {
            let name = self.translator.symbol(global).into_owned();
            self.module.attributes.entry(name).or_default().is_retained = true;
        }
    }

    /// Follows an alias or ifunc to the function or variable at the end of its chain.
    fn add_alias(&mut self, alias: ll::Value<'m>) -> Result<()> {
        let name = self.translator.symbol(alias).into_owned();
        let refusal = || unsupported(format_args!("the alias {name}, which is in no definition"));
        let (mut target, mut offset, mut is_ifunc) = (alias, 0i64, false);
        while matches!(target.kind(), ValueKind::Alias | ValueKind::Ifunc) {
            if target.kind() == ValueKind::Ifunc && std::mem::replace(&mut is_ifunc, true) {
                return Err(refusal());
            }
            let place = self.translator.evaluate(target.operand(0))?;
            (target, offset) = (place.base.ok_or_else(refusal)?, offset.wrapping_add(place.number));
        }
        if !self.is_emitted(target) || offset < 0 || (is_ifunc && offset != 0) {
            return Err(refusal());
        }
        let target = self.translator.symbol(target).into_owned();
        let added = self.module.add_alias(name, linkage(alias), target);
        (added.offset, added.is_ifunc) = (offset, is_ifunc);
        self.note_visibility(alias);
        Ok(())
    }

    /// The module's own lists have no priorities or keys, so hooks that need those become what an
    /// object file has: pointers in a section that the C library goes through.
    fn add_hooks(&mut self, mut hooks: Vec<Hook<'m>>) -> Result<()> {
        hooks.sort_by_key(|hook| hook.priority.unwrap_or(u64::MAX));
        // It belongs to the object that defines its key.
        hooks.retain(|hook| hook.key.is_none_or(|key| !self.is_elsewhere(key)));
        let is_plain = |hook: &Hook<'m>| {
            let is_own =
                hook.function.kind() == ValueKind::Function && self.is_emitted(hook.function);
            is_own && (self.platform.is_apple || (hook.priority.is_none() && hook.key.is_none()))
        };
        let are_plain = hooks.iter().all(is_plain);
        for (number, hook) in hooks.into_iter().enumerate() {
            let place = self.translator.evaluate(hook.function)?;
            let function = place.base.filter(|_| place.number == 0);
            let function =
                function.ok_or_else(|| unsupported("a constructor that is no function"))?;
            let symbol = self.translator.refer_to(function)?.into_owned();
            match hook.is_constructor {
                _ if !are_plain => self.add_listed_hook(number, hook, symbol),
                true => self.module.constructors.push(symbol),
                false => self.module.destructors.push(symbol),
            }
        }
        self.module.destructors.reverse();
        Ok(())
    }

    fn is_elsewhere(&self, key: ll::Value<'m>) -> bool {
        matches!(key.kind(), ValueKind::Function | ValueKind::Variable) && !self.is_emitted(key)
    }

    fn add_listed_hook(&mut self, number: usize, hook: Hook<'m>, symbol: String) {
        // Only LLVM's own names start like this.
        let name = format!("llvm.hook.{number}");
        let attributes = self.module.attributes.entry(name.clone()).or_default();
        attributes.section = Some(match (self.platform.is_apple, hook.is_constructor) {
            (false, _) => hook.section(),
            (true, true) => "__DATA,__mod_init_func".to_owned(),
            (true, false) => "__DATA,__mod_term_func".to_owned(),
        });
        let key = hook.key.map(ll::Value::without_aliases).filter(|key| key.is_global());
        attributes.comdat = key.and_then(ll::Value::comdat).map(String::from);
        self.module.globals.push(Global {
            pointers: vec![Pointer { offset: 0, symbol, addend: 0 }],
            linkage: Linkage::Internal,
            ..Global::new(name, Space::Global, Scalar::I64, vec![0; 8])
        });
    }
}
