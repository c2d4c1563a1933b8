//! An input, the kernels in it, and their linked IR.

mod constants;
mod files;
mod java;
mod source;

use std::cell::{Ref, RefCell};
use std::ffi::OsStr;

use tc_frontend::jvm::{ClassPath, Jvm, KernelInfo};
use tc_frontend::llvm::{Kernels, LlvmModule};
use tc_ir::{
    Code, Compilation, Diagnostic, Frame, Function, Library, LinkedKernel, Module, Platform,
    Result, Signature, Stage,
};

pub use self::constants::Constant;
use self::constants::specialise;
pub use self::source::SourceFlags;

/// A Java class, tc's own IR or LLVM IR.
pub struct Input {
    /// As messages call it.
    name: String,
    code: Source,
}

enum Source {
    /// The class path remembers the classes that it has read.
    Class(RefCell<ClassPath>),
    Ir(Module),
    Llvm(LlvmModule),
}

/// A kernel as its input lists it, before it is linked.
#[derive(Clone, Debug)]
pub struct DeclaredKernel {
    /// What selects it. An overload's name ends in its descriptor.
    pub name: String,
    pub signature: Signature,
}

impl Input {
    /// A class on a class path, both as `java` takes them.
    pub fn class(path: impl AsRef<OsStr>, class: &str) -> Self {
        Self::of_class(ClassPath::new(path), class)
    }

    /// A class of `classes`, which may be in memory.
    pub fn of_class(classes: ClassPath, class: &str) -> Self {
        Input { name: class.replace('/', "."), code: Source::Class(classes.into()) }
    }

    /// Class files in memory, of which the first has the kernels.
    pub fn of_class_files(files: &[&[u8]]) -> Result<Self> {
        let mut classes = ClassPath::default();
        let names = files.iter().map(|bytes| classes.add_class(bytes.to_vec()));
        match names.collect::<Result<Vec<_>>>()?.first() {
            Some(class) => Ok(Self::of_class(classes, class)),
            None => Err(Diagnostic::new(Code::ClassNotFound, "no class file was given")),
        }
    }

    /// A class of a running Java program.
    pub fn of_jvm(jvm: Box<dyn Jvm>, class: &str) -> Self {
        Self::of_class(ClassPath::of_jvm(jvm), class)
    }

    /// IR text, which messages call `name`.
    pub fn of_ir(text: &str, name: String) -> Result<Self> {
        let mut module = tc_ir::parse(text, &name)?;
        module.functions.iter_mut().try_for_each(|func| func.enter(Stage::Input))?;
        module.functions.iter().try_for_each(tc_passes::check_loop_depth)?;
        Ok(Self::of_module(module, name))
    }

    /// Verified IR, which messages call `name`.
    pub fn of_module(module: Module, name: String) -> Self {
        Input { name, code: Source::Ir(module) }
    }

    /// LLVM bitcode or text, which messages call `name`.
    pub fn of_llvm(bytes: Vec<u8>, name: String, compilation: &mut Compilation) -> Result<Self> {
        let bytes = crate::tier::to_bitcode(bytes, &name, compilation)?;
        Ok(Input { code: Source::Llvm(LlvmModule::parse(bytes, &name)?), name })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_java(&self) -> bool {
        matches!(self.code, Source::Class(_))
    }

    /// All that a `.tcir` file holds, as written.
    pub fn as_ir(&self) -> Option<&Module> {
        if let Source::Ir(module) = &self.code { Some(module) } else { None }
    }

    pub fn as_classes(&self) -> Option<Ref<'_, ClassPath>> {
        if let Source::Class(classes) = &self.code { Some(classes.borrow()) } else { None }
    }

    pub fn as_llvm(&self) -> Option<&LlvmModule> {
        if let Source::Llvm(llvm) = &self.code { Some(llvm) } else { None }
    }

    /// Whether this is a file without kernels.
    pub fn is_program(&self) -> bool {
        match &self.code {
            Source::Class(_) => false,
            Source::Ir(module) => module.functions.iter().all(|func| func.signature.is_none()),
            Source::Llvm(llvm) => !llvm.has_kernels(),
        }
    }

    /// All the functions and data of a program, not yet optimised. IR text gives them only once.
    pub fn take_program(
        &mut self,
        platform: Platform,
        compilation: &mut Compilation,
    ) -> Result<Module> {
        match &mut self.code {
            Source::Class(_) => unreachable!("a class is no program"),
            Source::Ir(module) => {
                module.functions.iter_mut().try_for_each(|func| func.enter(Stage::Cpu))?;
                module.functions.iter().try_for_each(tc_ir::Function::refuse_handles)?;
                Ok(std::mem::take(module))
            }
            Source::Llvm(llvm) => compilation.timed("translate", |_| {
                let module = llvm.program(platform)?;
                module.functions.iter().try_for_each(tc_passes::check_loop_depth).map(|()| module)
            }),
        }
    }

    pub fn kernels(&self) -> Result<Vec<DeclaredKernel>> {
        let module = match &self.code {
            Source::Class(classes) => {
                return classes.borrow_mut().kernels(&self.name).map(named_apart);
            }
            Source::Ir(module) => module,
            Source::Llvm(llvm) if !llvm.has_kernels() => return Ok(Vec::new()),
            Source::Llvm(llvm) => {
                let mut kernels = llvm.kernels()?;
                return kernels.names().iter().map(|name| describe(&mut kernels, name)).collect();
            }
        };
        let kernel = |func: &Function| {
            Some(DeclaredKernel { name: func.name.clone(), signature: func.signature.clone()? })
        };
        Ok(module.functions.iter().filter_map(kernel).collect())
    }

    /// The kernel called `name`, or without a name, the only one.
    pub fn select(&self, name: Option<&str>) -> Result<DeclaredKernel> {
        if let (Source::Class(classes), Some(name)) = (&self.code, name) {
            let signature = classes.borrow_mut().kernel(&self.name, name)?.signature;
            return Ok(DeclaredKernel {
                name: name.to_owned(),
                signature: signature.unwrap_or_default(),
            });
        }
        if let (Source::Llvm(llvm), Some(name)) = (&self.code, name)
            && let mut kernels = llvm.kernels()?
            && kernels.has(name)
        {
            return describe(&mut kernels, name);
        }
        let kernels = self.kernels()?;
        let problem = match (name, &kernels[..]) {
            (Some(name), _) => match kernels.iter().find(|kernel| kernel.name == name) {
                Some(kernel) => return Ok(kernel.clone()),
                None => format!("has no kernel called {name}"),
            },
            (None, [only]) => return Ok(only.clone()),
            (None, []) => "has no kernel".to_owned(),
            (None, _) => format!("has {} kernels", kernels.len()),
        };
        let error = Diagnostic::new(Code::NoSuchKernel, format!("{} {problem}", self.name));
        let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        Err(match names.len() {
            1..=8 => error.with_hint(format!("name one of these after it: {}", names.join(", "))),
            _ => error,
        })
    }

    /// The kernel called `name`, or without a name, all of them, which is at least one.
    pub fn select_all(&self, name: Option<&str>) -> Result<Vec<DeclaredKernel>> {
        let all = if name.is_none() { self.kernels()? } else { Vec::new() };
        if all.is_empty() { Ok(vec![self.select(name)?]) } else { Ok(all) }
    }

    /// Joins `kernel` with all that it calls.
    pub fn link(
        &self,
        kernel: &DeclaredKernel,
        constants: &[Constant],
        compilation: &mut Compilation,
    ) -> Result<LinkedKernel> {
        match &self.code {
            Source::Class(classes) => {
                let classes = &mut *classes.borrow_mut();
                if compilation.options.traces {
                    classes.keep_listing();
                }
                let mut entry = classes.kernel(&self.name, &kernel.name)?;
                specialise(&mut entry, &kernel.signature, constants);
                classes.widened_halves = (!compilation.options.strict_fp).then(Vec::new);
                let linked = tc_passes::link(entry, classes, compilation);
                remark_on_halves(classes.widened_halves.take().unwrap_or_default(), compilation);
                linked
            }
            Source::Llvm(llvm) => {
                let mut kernels = llvm.kernels()?;
                if compilation.options.traces {
                    kernels.trace();
                }
                let mut entry = kernels.kernel(&kernel.name)?;
                specialise(&mut entry.function, &kernel.signature, constants);
                tc_passes::link_raw(entry, &mut kernels, compilation)
            }
            Source::Ir(module) => {
                let mut entry = { module }.body(&kernel.name)?;
                specialise(&mut entry, &kernel.signature, constants);
                let mut linked = tc_passes::link(entry, &mut { module }, compilation)?;
                linked.module.globals.clone_from(&module.globals);
                Ok(linked)
            }
        }
    }

    /// Has `linked`, which came from `kernel`, printed as TornadoVM would call it.
    pub fn use_tornado_abi(
        &self,
        kernel: &DeclaredKernel,
        linked: &mut LinkedKernel,
    ) -> Result<()> {
        let Source::Class(classes) = &self.code else {
            let message =
                format!("TornadoVM's ABI is for Java kernels, and {} has none", self.name);
            return Err(
                Diagnostic::new(Code::UnsupportedSignature, message).with_hint("use --abi native")
            );
        };
        classes.borrow_mut().use_tornado_abi(&self.name, &kernel.name, &mut linked.entry)
    }

    /// Links and optimises `kernel`, which is then ready for any device or printer.
    pub fn compile(
        &self,
        kernel: &DeclaredKernel,
        constants: &[Constant],
        compilation: &mut Compilation,
    ) -> Result<LinkedKernel> {
        Ok(self.compile_inspecting(kernel, constants, compilation, |_| Ok(()))?.0)
    }

    /// Like [`compile`](Self::compile), and shows `inspect` the kernel before it is optimised.
    pub fn compile_inspecting<T>(
        &self,
        kernel: &DeclaredKernel,
        constants: &[Constant],
        compilation: &mut Compilation,
        inspect: impl FnOnce(&LinkedKernel) -> Result<T>,
    ) -> Result<(LinkedKernel, T)> {
        let mut linked = self.link(kernel, constants, compilation)?;
        let seen = inspect(&linked)?;
        tc_passes::optimize_kernel(&mut linked, compilation);
        Ok((linked, seen))
    }
}

fn remark_on_halves(mut places: Vec<Frame>, compilation: &mut Compilation) {
    places.sort_by_cached_key(Frame::to_string);
    places.dedup();
    for place in places {
        compilation.remark(|| {
            format!(
                "`getHalfFloatValue()` as a float is the half's value, and not its bits as on the \
                 JVM, at {place}; `getFloat32()` means that everywhere"
            )
        });
    }
}

fn describe(kernels: &mut Kernels, name: &str) -> Result<DeclaredKernel> {
    Ok(DeclaredKernel { name: name.to_owned(), signature: kernels.kernel(name)?.signature })
}

/// Gives each overload its descriptor.
fn named_apart(kernels: Vec<KernelInfo>) -> Vec<DeclaredKernel> {
    let kernel = |info: KernelInfo| DeclaredKernel {
        name: if info.is_overloaded { info.name + &info.descriptor } else { info.name },
        signature: info.signature,
    };
    kernels.into_iter().map(kernel).collect()
}
