//! A whole module as a program: its functions and data, and what it tells the linker about them.

use std::collections::BTreeMap;

use tc_bitcode::{self as ll, Hook, ValueKind, Visibility};
use tc_ir::{
    Code, Diagnostic, External, Function, Global, Linkage, Module, Platform, Pointer, Result,
    Scalar, Space,
};

use super::translate::{Mode, Translator, linkage, unsupported};

/// With these a program can reach any compiler's code, even when it runs in tc's process.
const LOADERS: [&str; 3] = ["dlopen", "dlmopen", "dlsym"];

/// A program in pieces that do not depend on each other, so that threads can translate them.
pub struct Program<'m> {
    ir: &'m ll::Module,
    platform: Platform,
    /// Other compilers' code may call what an object exports.
    is_object: bool,
    has_loader: bool,
}

/// One function of a [`Program`].
#[derive(Clone, Copy)]
pub struct FunctionSource<'m>(ll::Value<'m>);

/// The symbols that some pieces use and the program does not define, with their declarations.
#[derive(Default)]
pub struct Externals<'m>(BTreeMap<String, Option<ll::Value<'m>>>);

/// Translates any number of a program's pieces, on one thread.
pub struct ProgramTranslator<'p, 'm> {
    program: &'p Program<'m>,
    translator: Translator<'m>,
}

/// Collects all of a program but its functions' bodies.
struct DataTranslator<'t, 'm> {
    translator: &'t mut Translator<'m>,
    platform: Platform,
    module: Module,
}

impl<'m> Program<'m> {
    pub(super) fn new(ir: &'m ll::Module, platform: Platform, is_object: bool) -> Self {
        let has_loader = LOADERS.iter().any(|name| ir.function(name).is_some());
        Program { ir, platform, is_object, has_loader }
    }

    pub fn translator(&self) -> Result<ProgramTranslator<'_, 'm>> {
        Ok(ProgramTranslator { program: self, translator: translator(self.ir, self.platform)? })
    }

    /// Translates all the pieces on this thread.
    pub fn translate(&self) -> Result<Module> {
        let mut translator = self.translator()?;
        let sources = translator.functions().into_iter();
        let functions = sources.map(|it| translator.function(it)).collect::<Result<_>>()?;
        let mut module = Module { functions, ..translator.data()? };
        translator.declare(Externals::default(), &mut module);
        Ok(module)
    }
}

impl FunctionSource<'_> {
    /// How much of the file it takes.
    pub fn bytes(self) -> usize {
        self.0.body_bytes()
    }

    /// What its address has to be a multiple of.
    pub fn alignment(self) -> Option<u32> {
        Some(self.0.alignment()).filter(|&it| it > 1)
    }
}

impl<'m> Externals<'m> {
    pub fn merge(&mut self, other: Self) {
        for (name, declaration) in other.0 {
            let known = self.0.entry(name).or_default();
            *known = known.or(declaration);
        }
    }
}

impl<'m> ProgramTranslator<'_, 'm> {
    pub fn functions(&self) -> Vec<FunctionSource<'m>> {
        let functions = self.program.ir.functions();
        functions.filter(|&it| is_emitted(&self.translator, it)).map(FunctionSource).collect()
    }

    pub fn function(&mut self, FunctionSource(source): FunctionSource<'m>) -> Result<Function> {
        if self.program.is_object || self.program.has_loader {
            self.translator.check_edges(source, self.program.is_object)?;
        }
        self.translator.function(source, &mut |_, _| Ok(None))
    }

    /// A module that lacks only the functions and the externals.
    pub fn data(&mut self) -> Result<Module> {
        let (&Program { ir, platform, .. }, translator) = (self.program, &mut self.translator);
        let mut data = DataTranslator { translator, platform, module: Module::default() };
        for global in ir.functions().chain(ir.variables()) {
            data.add_definition(global)?;
        }
        for alias in ir.aliases().chain(ir.ifuncs()) {
            data.add_alias(alias)?;
        }
        data.add_hooks(ir.hooks())?;
        ir.retained().for_each(|global| data.retain(global));
        Ok(data.module)
    }

    /// Those of the pieces since it was last asked.
    pub fn take_externals(&mut self) -> Externals<'m> {
        Externals(self.translator.take_externals())
    }

    /// Gives `module` this translator's externals, and those that `others` had.
    pub fn declare(mut self, mut others: Externals<'m>, module: &mut Module) {
        others.merge(self.take_externals());
        for (name, declaration) in others.0 {
            let is_weak = declaration.is_some_and(|it| it.linkage() == ll::Linkage::ExternalWeak);
            declaration.into_iter().for_each(|it| note_visibility(&self.translator, it, module));
            module.externals.push(External { name, is_weak });
        }
    }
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

/// Whether a function or variable is the program's own, and no note to LLVM.
fn is_emitted<'m>(translator: &Translator<'m>, global: ll::Value<'m>) -> bool {
    translator.is_defined(global)
        && global.linkage() != ll::Linkage::Appending
        && global.section().is_none_or(|section| section != "llvm.metadata")
}

fn note_visibility<'m>(translator: &Translator<'m>, global: ll::Value<'m>, module: &mut Module) {
    let visibility = global.visibility();
    if visibility != Visibility::Default {
        let name = translator.symbol(global).into_owned();
        let attributes = module.attributes.entry(name).or_default();
        attributes.is_hidden = visibility == Visibility::Hidden;
        attributes.is_protected = visibility == Visibility::Protected;
    }
}

impl<'m> DataTranslator<'_, 'm> {
    fn is_emitted(&self, global: ll::Value<'m>) -> bool {
        is_emitted(self.translator, global)
    }

    fn add_definition(&mut self, global: ll::Value<'m>) -> Result<()> {
        if !self.is_emitted(global) {
            return Ok(());
        }
        let mut align = None;
        if global.kind() == ValueKind::Function {
            align = FunctionSource(global).alignment();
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
        note_visibility(self.translator, global, &mut self.module);
        Ok(())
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
        note_visibility(self.translator, alias, &mut self.module);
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
