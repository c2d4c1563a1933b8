//! Modules, from files, from memory and from a running JVM.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::null;
use std::sync::OnceLock;

use crate::boundary::{Error, Out, Result, Status, c_string, create, memory, object, status, text};
use crate::launch::STRICT_FP;

pub struct Module {
    pub module: tc::Module,
    names: OnceLock<tc::Result<Vec<CString>>>,
    warnings: Vec<Error>,
}

#[repr(C)]
pub struct Bytes {
    pub address: *const u8,
    pub size: usize,
}

type Answer<T> = Option<unsafe extern "C" fn(*mut c_void, *const c_char) -> T>;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Jvm {
    pub context: *mut c_void,
    pub class_file: Answer<Bytes>,
    pub class_at: Answer<*const c_char>,
    pub number_at: Answer<u64>,
}

// SAFETY: the header says that the functions are called on whichever thread uses the module.
unsafe impl Send for Jvm {}
// SAFETY: the module's lock lets one thread at a time call them.
unsafe impl Sync for Jvm {}

impl tc::Jvm for Jvm {
    fn class_file(&self, class: &str) -> Option<Vec<u8>> {
        // SAFETY: the caller's function gives this many bytes, which last until it is next called.
        unsafe {
            let Bytes { address, size } = self.class_file?(self.context, c_string(class).as_ptr());
            let bytes = memory(address, size, "address").ok().filter(|_| !address.is_null())?;
            Some(bytes.as_ref().to_vec())
        }
    }

    fn class_at(&self, path: &str) -> Option<String> {
        // SAFETY: the caller's function gives null or a string, which lasts likewise.
        unsafe {
            let name = self.class_at?(self.context, c_string(path).as_ptr());
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }

    fn number_at(&self, path: &str) -> u64 {
        // SAFETY: the caller's function takes its own context and a string.
        self.number_at.map_or(0, |answer| unsafe { answer(self.context, c_string(path).as_ptr()) })
    }
}

impl From<tc::Module> for Module {
    fn from(module: tc::Module) -> Self {
        let warnings = module.warnings().iter().cloned().map(Error::from).collect();
        Module { module, names: OnceLock::new(), warnings }
    }
}

/// # Safety
///
/// `options` leads to `count` strings.
unsafe fn source_options(
    flags: u32,
    options: *const *const c_char,
    count: usize,
) -> Result<tc::SourceOptions> {
    if flags & !STRICT_FP != 0 {
        return Err(Error::misuse(format!("the flags {flags:#x} are not those of a source")));
    }
    let mut all = tc::SourceOptions::new().strict_fp(flags == STRICT_FP);
    // SAFETY: the caller's promise.
    for &option in unsafe { memory(options, count, "options")?.as_ref() } {
        // SAFETY: likewise.
        let option = unsafe { text(option, "options") }?;
        all = match option.split_at_checked(2) {
            Some(("-D" | "-I", "")) => {
                return Err(Error::misuse(format!("the value of {option} must be joined to it")));
            }
            Some(("-D", definition)) => all.define(definition),
            Some(("-I", folder)) => all.include(folder),
            _ => all.flag(option),
        };
    }
    Ok(all)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_module_from_file(path: *const c_char, out: Out<Module>) -> Status {
    // SAFETY: the caller passes a string.
    unsafe { tc_module_from_file_with(path, 0, null(), 0, out) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_module_from_file_with(
    path: *const c_char,
    flags: u32,
    options: *const *const c_char,
    count: usize,
    out: Out<Module>,
) -> Status {
    create(out, || {
        // SAFETY: the caller passes strings.
        let (path, options) =
            unsafe { (text(path, "path")?, source_options(flags, options, count)?) };
        Ok(tc::Module::from_file_with(path, &options)?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_module_from_source(
    name: *const c_char,
    source: *const c_char,
    out: Out<Module>,
) -> Status {
    // SAFETY: the caller passes strings.
    unsafe { tc_module_from_source_with(name, source, 0, null(), 0, out) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_module_from_source_with(
    name: *const c_char,
    source: *const c_char,
    flags: u32,
    options: *const *const c_char,
    count: usize,
    out: Out<Module>,
) -> Status {
    create(out, || {
        // SAFETY: the caller passes strings.
        let (name, source, options) = unsafe {
            (text(name, "name")?, text(source, "text")?, source_options(flags, options, count)?)
        };
        Ok(tc::Module::from_source_with(name, source, &options)?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_module_from_class(
    class_path: *const c_char,
    class: *const c_char,
    out: Out<Module>,
) -> Status {
    create(out, || {
        // SAFETY: the caller passes strings.
        let (path, class) =
            unsafe { (text(class_path, "class_path")?, text(class, "class_name")?) };
        Ok(tc::Module::from_class_path(path, class)?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_module_from_classes(
    files: *const Bytes,
    count: usize,
    out: Out<Module>,
) -> Status {
    create(out, || {
        // SAFETY: the caller passes this many files, each with as many bytes as it says.
        let files = unsafe {
            let files = memory(files, count, "files")?.as_ref().iter();
            files.map(|file| Ok(memory(file.address, file.size, "address")?.as_ref()))
        };
        Ok(tc::Module::from_classes(&files.collect::<Result<Vec<_>>>()?)?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tc_module_from_jvm(
    jvm: Option<&Jvm>,
    class: *const c_char,
    out: Out<Module>,
) -> Status {
    create(out, || {
        let jvm = *object(jvm, "jvm")?;
        object(jvm.class_file, "class_file")?;
        object(jvm.class_at, "class_at")?;
        object(jvm.number_at, "number_at")?;
        // SAFETY: the caller passes a string.
        Ok(tc::Module::from_jvm(jvm, unsafe { text(class, "class_name") }?)?.into())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_module_warning(module: Option<&Module>, index: usize) -> Option<&Error> {
    module?.warnings.get(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn tc_module_kernel_name(
    module: Option<&Module>,
    index: usize,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> Status {
    status(|| {
        let out = object(out, "out")?.write(null());
        let Module { module, names, .. } = object(module, "module")?;
        let list = || Ok(module.kernels()?.iter().map(|kernel| c_string(kernel.name())).collect());
        let names = names.get_or_init(list).as_ref().map_err(tc::Error::clone)?;
        *out = names.get(index).map_or(null(), |name| name.as_ptr());
        Ok(())
    })
}
