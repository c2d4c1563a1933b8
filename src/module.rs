//! Kernels as they are read, before any device is involved.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tc_driver::{Input, Jvm, SourceFlags, contained};
use tc_ir::Compilation;
use tc_runtime::Variables;

use crate::{Device, Error, Result, Signature};

/// The kernels of one class or file, which any device can [compile](crate::Device::compile).
///
/// Java kernels check every access, so [`Kernel::launch`](crate::Kernel::launch) runs them. What
/// comes from the C family or LLVM IR needs [`Options::check_pointers`](crate::Options::check_pointers)
/// for that. IR text always needs [`launch_unchecked`](crate::Kernel::launch_unchecked).
///
/// A clone shares the original's contents.
#[derive(Clone)]
pub struct Module(Arc<Contents>);

struct Contents {
    input: Mutex<Input>,
    checks_accesses: bool,
    warnings: Vec<Error>,
    variables: Mutex<Vec<(Device, Arc<Variables>)>>,
}

/// What the compiler of a source file is given.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SourceOptions {
    flags: SourceFlags,
    strict_fp: bool,
}

impl SourceOptions {
    /// No macros, folders or flags.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a macro, as `NAME` or `NAME=VALUE`. For Rust it becomes a `--cfg`.
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.flags.defines.push(definition.into());
        self
    }

    /// Adds a folder of headers, of crates, or of Java sources and classes.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.flags.includes.push(folder.into());
        self
    }

    /// Gives the compiler any other argument.
    pub fn flag(mut self, flag: impl Into<OsString>) -> Self {
        self.flags.others.push(flag.into());
        self
    }

    /// Keeps OpenCL C and CUDA from fusing `a * b + c`, which they otherwise do whatever
    /// [`Options::strict_fp`](crate::Options::strict_fp) says.
    pub fn strict_fp(mut self, is_strict: bool) -> Self {
        self.strict_fp = is_strict;
        self
    }
}

impl Module {
    /// Reads a `.class`, `.ll`, `.bc` or `.tcir` file. A `.java`, `.c`, `.cl`, `.cu` or `.rs` file
    /// goes through `javac`, `clang` or `rustc` first.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file_with(path, &SourceOptions::new())
    }

    /// Like [`from_file`](Self::from_file), with options for a source file's compiler.
    pub fn from_file_with(path: impl AsRef<Path>, options: &SourceOptions) -> Result<Self> {
        Self::read(|compilation| {
            compilation.options.strict_fp = options.strict_fp;
            Input::file(path.as_ref(), &options.flags, compilation)
        })
    }

    /// Reads `text` as if it were a file called `name`, such as `blur.cl` or `Kernels.java`.
    pub fn from_source(name: &str, text: &str) -> Result<Self> {
        Self::from_source_with(name, text, &SourceOptions::new())
    }

    /// Like [`from_source`](Self::from_source), with options for the source's compiler.
    pub fn from_source_with(name: &str, text: &str, options: &SourceOptions) -> Result<Self> {
        Self::read(|compilation| {
            compilation.options.strict_fp = options.strict_fp;
            Input::of_source(name, text, &options.flags, compilation)
        })
    }

    /// A class such as `com.example.Kernels`, on a class path as `java` takes it. Classes are read
    /// when they are first needed, so a missing one is reported only then. No JVM is involved.
    pub fn from_class_path(class_path: impl AsRef<OsStr>, class: &str) -> Result<Self> {
        Self::read(|_| Ok(Input::class(class_path, class)))
    }

    /// Class files in memory. The first has the kernels, and the others are what it uses.
    pub fn from_classes(files: &[&[u8]]) -> Result<Self> {
        Self::read(|_| Input::of_class_files(files))
    }

    /// A class of a running Java program. A kernel is compiled for the arguments that `jvm` has at
    /// that time: for their objects' own classes, and for any number that sizes a private array.
    /// [`Param::path`](crate::Param::path) says what to pass.
    pub fn from_jvm(jvm: impl Jvm + 'static, class: &str) -> Result<Self> {
        Self::read(|_| Ok(Input::of_jvm(Box::new(jvm), class)))
    }

    /// LLVM bitcode, or LLVM's text, which needs libLLVM.
    pub fn from_llvm(bytes: &[u8]) -> Result<Self> {
        Self::read(|compilation| Input::of_llvm(bytes.to_vec(), "<llvm>".to_owned(), compilation))
    }

    /// The text form of tc's IR, as `tc emit --target ir` prints it.
    pub fn from_ir(text: &str) -> Result<Self> {
        Self::read(|_| Input::of_ir(text, "<ir>".to_owned()))
    }

    /// Like [`from_ir`](Self::from_ir), for IR whose kernels the safe launch may run.
    ///
    /// # Safety
    ///
    /// Whatever arguments and grid its kernels get, they must access no memory outside their
    /// arrays. That holds for what `tc emit --target ir --checked` prints for Java.
    #[doc(hidden)]
    pub unsafe fn from_checked_ir(text: &str) -> Result<Self> {
        let input = contained(|| Input::of_ir(text, "<ir>".to_owned()))?;
        Ok(Self::new(input, true, Vec::new()))
    }

    /// The kernels in it.
    pub fn kernels(&self) -> Result<Vec<Signature>> {
        let kernels = contained(|| self.input().kernels())?;
        kernels.iter().try_for_each(|kernel| kernel.signature.refuse_handles())?;
        Ok(kernels.iter().map(|kernel| Signature::new(&kernel.name, &kernel.signature)).collect())
    }

    /// The kernel that [`Device::compile`] knows as `name`.
    pub fn kernel(&self, name: &str) -> Result<Signature> {
        let kernel = contained(|| self.input().select(Some(name)))?;
        kernel.signature.refuse_handles()?;
        Ok(Signature::new(name, &kernel.signature))
    }

    /// What the source's compiler warned of.
    pub fn warnings(&self) -> &[Error] {
        &self.0.warnings
    }

    fn read(read: impl FnOnce(&mut Compilation) -> tc_ir::Result<Input>) -> Result<Self> {
        let mut compilation = Compilation::default();
        let input = contained(|| read(&mut compilation))?;
        let warnings = compilation.warnings.into_iter().map(Error::from).collect();
        let checks_accesses = input.is_java();
        Ok(Self::new(input, checks_accesses, warnings))
    }

    fn new(input: Input, checks_accesses: bool, warnings: Vec<Error>) -> Self {
        let variables = Mutex::default();
        Module(Arc::new(Contents { input: input.into(), checks_accesses, warnings, variables }))
    }

    pub(crate) fn variables_on(&self, device: &Device) -> Arc<Variables> {
        let mut all = self.0.variables.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.iter().position(|(known, _)| known == device).unwrap_or(all.len());
        if known == all.len() {
            all.push((device.clone(), Arc::default()));
        }
        all[known].1.clone()
    }

    pub(crate) fn input(&self) -> MutexGuard<'_, Input> {
        self.0.input.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn checks_accesses(&self) -> bool {
        self.0.checks_accesses
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.input().name()).finish()
    }
}
