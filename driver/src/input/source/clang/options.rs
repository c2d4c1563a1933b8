//! clang's arguments and environment, and which of the user's can be cached.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tc_frontend::llvm::CUDA_PRELUDE;

use super::dependencies::Doubt;
use super::find::Clang;
use super::lookups::{Author, is_in_word, names_asked_for};
use crate::input::source::{SourceFlags, words};

/// Without `optnone`, but unoptimised: LLVM's passes may duplicate a barrier.
const CLANG: &str = "-O1 -Xclang -disable-llvm-passes -g -fno-discard-value-names -emit-llvm -c";
const C: &str = "-x c -ffp-contract=off -Xclang -fconvergent-functions";
/// These two allow what drivers and nvcc do, though clang makes it an error.
const OPENCL: &str = "-x cl --target=spir64 -cl-std=CL1.2 -cl-kernel-arg-info \
                      -Wno-error=incompatible-pointer-types -Wno-error=int-conversion";
/// By default clang claims every extension that it has heard of. Those with `__opencl_c_` in front
/// matter only if the user asks for OpenCL C 3.0.
const OPENCL_EXTENSIONS: &str = "-cl-ext=-all,+cl_khr_fp16,+cl_khr_fp64,\
    +cl_khr_byte_addressable_store,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,\
    +cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,\
    +cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,\
    +cl_clang_storage_class_specifiers,+__cl_clang_bitfields,\
    +__cl_clang_non_portable_kernel_param_types,+__opencl_c_fp64,+__opencl_c_int64,\
    +__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables";
/// Otherwise clang itself folds `(int)1e10f` to an undefined value. It goes with `tc_casts.h`.
const DEFINED_CASTS: &str = "-fno-strict-float-cast-overflow";
/// An SDK that clang found by itself would change how a file is compiled.
const CUDA: &str = "-x cuda -std=gnu++17 --cuda-device-only --cuda-gpu-arch=sm_75 \
                    --cuda-feature=+ptx75 --cuda-noopt-device-debug -nocudainc -nocudalib \
                    --cuda-path=/dev/null -fno-math-errno -Wno-unknown-cuda-version \
                    -Wno-c++11-narrowing -Wno-register -Wno-reserved-user-defined-literal";
/// An older clang has no `_Float16` for this target, but can make its type for storage act as one.
const OLD_CUDA_HALVES: &str = "-D_Float16=__fp16 -Xclang -fnative-half-type \
                               -Xclang -fnative-half-arguments-and-returns";
/// For SPIR, clang 15 and 16 would write typed pointers, whose casts hide what a variable is.
const OLD_OPENCL_POINTERS: &str = "-Xclang -opaque-pointers";

/// Options that read and write no file, and mean the same on every machine.
const SETTINGS: &str = "-w -g -g0 -g1 -g2 -g3 -ansi -pedantic -pedantic-errors -pthread -nostdinc \
    -nostdinc++ -fapprox-func -fassociative-math -fblocks -fbuiltin -fcommon -fexceptions \
    -ffast-math -ffinite-math-only -ffreestanding -fgnu89-inline -fmath-errno -fms-extensions \
    -fPIC -fPIE -fpic -fpie -freciprocal-math -frounding-math -fshort-enums -fsigned-char \
    -fstrict-aliasing -ftrapv -funroll-loops -funsafe-math-optimizations -funsigned-char -fwrapv";
/// The starts of more such options.
const FAMILIES: &str = "-O -W -cl- -fno- -std= --std= --target= --cuda-gpu-arch=sm_ \
    --offload-arch=sm_ --gcc-triple= -march= -mcpu= -mtune= -mno- -mavx -msse -mfma -mf16c -mbmi \
    -fconstexpr- -fdenormal-fp-math -ferror-limit= -ffp- -ftemplate-depth -fvisibility=";

/// The starts or the ends of the names of the variables that clang or its loader reads.
const VARIABLES: &str = "CLANG_ CPATH COMPILER_PATH DEVELOPER_DIR DYLD_ LD_ SDKROOT \
                         SOURCE_DATE_EPOCH _DEPLOYMENT_TARGET _INCLUDE_PATH";
/// Those that add options, or have clang write a log.
const MEDDLING_VARIABLES: [&str; 4] = ["CCC_", "CC_LOG_", "CC_PRINT_", "RC_DEBUG_"];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    OpenCl,
    Cuda,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "c" => Some(Language::C),
            "cl" => Some(Language::OpenCl),
            "cu" => Some(Language::Cuda),
            _ => None,
        }
    }

    /// The headers that a file is compiled after.
    pub fn preludes(self) -> &'static [&'static str] {
        match self {
            Language::C => &[],
            Language::OpenCl => &["tc_casts.h", "tc_opencl.h"],
            Language::Cuda => &["tc_casts.h", CUDA_PRELUDE],
        }
    }

    /// tc's own arguments.
    pub fn args(self, clang: &Clang, strict_fp: bool) -> Vec<OsString> {
        let is_before = |major| clang.major().is_some_and(|own| own < major);
        let own: &[&str] = match self {
            Language::C => &[CLANG, C],
            Language::OpenCl => &[CLANG, OPENCL, "-Xclang", OPENCL_EXTENSIONS, DEFINED_CASTS],
            Language::Cuda => &[CLANG, CUDA, DEFINED_CASTS],
        };
        let for_old = match self {
            Language::OpenCl if is_before(17) => OLD_OPENCL_POINTERS,
            Language::Cuda if is_before(18) => OLD_CUDA_HALVES,
            _ => "",
        };
        own.iter()
            .copied()
            .chain([for_old])
            .chain(strict_fp.then_some("-ffp-contract=off"))
            .flat_map(words)
            .collect()
    }
}

pub fn user_args(flags: &SourceFlags) -> Vec<OsString> {
    let defines = flags.defines.iter().flat_map(|define| ["-D".into(), define.into()]);
    let includes = flags.includes.iter().flat_map(|folder| ["-I".into(), folder.into()]);
    defines.chain(includes).chain(flags.others.iter().cloned()).collect()
}

/// Arguments whose whole effect is known, by kind.
#[derive(Default)]
pub struct KnownArgs {
    /// The names that are defined or undefined.
    pub macros: Vec<Vec<u8>>,
    /// The names that the macros test for.
    pub tested: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    /// Those of `-include`.
    pub headers: Vec<PathBuf>,
    pub settings: Vec<OsString>,
}

impl KnownArgs {
    /// clang has thousands of options, and any that is not listed here may use a file.
    pub fn of(args: &[OsString]) -> Result<Self, Doubt> {
        let mut known = KnownArgs::default();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let doubt = || format!("tc does not know all that {} does", arg.display());
            let kinds = ["-D", "-U", "-I", "-isystem", "-iquote", "-idirafter"];
            let attached =
                |kind: &'static str| Some((kind, arg.as_bytes().strip_prefix(kind.as_bytes())?));
            let include = (arg == "-include").then_some(("-include", &[][..]));
            let Some((kind, mut value)) = include.or_else(|| kinds.into_iter().find_map(attached))
            else {
                arg.to_str().filter(|arg| is_setting(arg)).ok_or_else(doubt)?;
                known.settings.push(arg.clone());
                continue;
            };
            if value.is_empty() {
                value = args.next().ok_or_else(doubt)?.as_bytes();
            }
            // These are a file of options, another option, and a folder under the system's root.
            if matches!(value, [] | [b'@' | b'-' | b'=', ..]) || value.contains(&b'\n') {
                return Err(doubt());
            }
            match kind {
                "-D" | "-U" => {
                    let name = value.iter().copied().take_while(|&byte| is_in_word(byte));
                    known.macros.push(name.collect());
                    let definition = [b"#define ", value].concat();
                    let tested = names_asked_for(&definition, Author::User);
                    known.tested.extend(tested.map_err(|doubt| format!("a macro {doubt}"))?);
                }
                "-include" => known.headers.push(OsStr::from_bytes(value).into()),
                _ => known.folders.push(OsStr::from_bytes(value).into()),
            }
        }
        Ok(known)
    }
}

fn is_setting(arg: &str) -> bool {
    // `-Wp,` and its like pass on other options.
    let is_indirect = arg.contains(',') && !arg.starts_with("-cl-") || arg.contains("native");
    SETTINGS.split_whitespace().any(|setting| arg == setting)
        || !is_indirect && FAMILIES.split_whitespace().any(|start| arg.starts_with(start))
}

/// The variables that clang reads, sorted. A run that is cached gets no others, so it cannot depend
/// on one that is missing here.
pub fn environment() -> Result<Vec<(OsString, OsString)>, Doubt> {
    let patterns = Vec::from_iter(VARIABLES.split_whitespace());
    let mut kept = Vec::new();
    for (name, value) in std::env::vars_os() {
        let Some(text) = name.to_str() else { continue };
        let matches =
            |it: &&str| if it.starts_with('_') { text.ends_with(it) } else { text.starts_with(it) };
        let is_read = text == "HOME" || text == "PATH" || patterns.iter().any(matches);
        if MEDDLING_VARIABLES.iter().any(matches) || is_read && value.as_bytes().contains(&b'\n') {
            return Err(format!("{text} is set"));
        }
        if is_read {
            kept.push((name, value));
        }
    }
    kept.sort();
    Ok(kept)
}
