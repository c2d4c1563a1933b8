//! The two levels of machine code, and what kernels and programs share in moving between them.

pub mod background;
#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod halt;
/// Elsewhere a compilation cannot be stopped, and is waited for.
#[cfg(not(all(
    target_os = "linux",
    target_env = "gnu",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
mod halt {
    pub fn prepare(_: &std::path::Path) {}

    pub fn stoppable<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    pub fn request() {}
}

use std::str::FromStr;

use tc_ir::{Code, Compilation, CpuLevel, Diagnostic, Function, Module, Platform, Result};
use tc_llvm_tier::{Loaded, Locate, Wanted};
use tc_native::MachineCode;

pub use background::abandon_background_work;
pub use tc_native::host_level;

/// Which compiler makes the machine code. The results are the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tier {
    /// tc's own single pass, and never LLVM.
    Baseline,
    /// LLVM at full optimisation, before anything runs.
    Optimized,
    /// The baseline first. What runs long is compiled again in the background, if there is LLVM.
    #[default]
    Auto,
}

impl Tier {
    pub const ALL: [Tier; 3] = [Tier::Baseline, Tier::Optimized, Tier::Auto];

    pub fn name(self) -> &'static str {
        ["baseline", "optimized", "auto"][self as usize]
    }

    /// Whether baseline code is to be watched, and compiled again.
    pub fn adapts(self) -> bool {
        self == Tier::Auto && tc_llvm_tier::IS_AVAILABLE
    }
}

impl FromStr for Tier {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Tier::ALL.into_iter().find(|tier| tier.name() == text);
        named.ok_or("expected baseline, optimized or auto")
    }
}

/// `level` if this processor has it, or by default its best.
pub fn usable_level(level: Option<CpuLevel>) -> Result<CpuLevel> {
    let unsupported = |message: String| Diagnostic::new(Code::UnsupportedOnTarget, message);
    let best = host_level().ok_or_else(|| {
        unsupported("the cpu device needs an x86-64 or AArch64 processor".into())
            .with_hint("use --device interp")
    })?;
    let level = level.map_or(best, |level| level.on(best.processor()));
    if !best.includes(level) {
        let error = unsupported(format!("this processor lacks {}", level.name()));
        return Err(error.with_hint(format!("its best level is {}", best.name())));
    }
    Ok(level)
}

/// This operating system, on the processor that `level` is of.
pub fn platform_of(level: CpuLevel) -> Platform {
    Platform { processor: level.processor(), ..Platform::HOST }
}

/// Bitcode as it is, or else LLVM's text as verified bitcode, which needs libLLVM. Messages call it
/// `name`. No text can harm this process.
pub fn to_bitcode(bytes: Vec<u8>, name: &str, compilation: &mut Compilation) -> Result<Vec<u8>> {
    if tc_frontend::llvm::is_bitcode(&bytes) {
        return Ok(bytes);
    }
    compilation.timed("load LLVM", |_| tc_llvm_tier::load())?;
    tc_llvm_tier::verified_bitcode(&bytes, name)
}

/// Compiles `roots`, and what they need of `module`, with LLVM.
pub fn optimized(
    module: &Module,
    roots: &[&str],
    level: CpuLevel,
    locate: Locate,
    compilation: &mut Compilation,
) -> Result<Loaded> {
    tc_native::check_data_limits(&module.globals)?;
    tc_llvm_tier::compile(module, roots, level, locate, compilation)
}

/// Legalises `module`, and compiles it with tc's own back end.
pub fn baseline(
    module: &mut Module,
    level: CpuLevel,
    compilation: &mut Compilation,
) -> Result<MachineCode> {
    let mut code = MachineCode::new(platform_of(level));
    module
        .functions
        .iter_mut()
        .try_for_each(|func| add_function(&mut code, func, level, compilation))?;
    compilation.timed("machine code", |_| code.add_data(module))?;
    Ok(code)
}

/// Legalises and compiles each function of `module` for the level at its position.
pub fn add_functions(
    module: &mut Module,
    levels: impl Iterator<Item = CpuLevel>,
    platform: Platform,
    compilation: &mut Compilation,
) -> Result<MachineCode> {
    let mut code = MachineCode::for_module(module, platform)?;
    for (func, level) in module.functions.iter_mut().zip(levels) {
        add_function(&mut code, func, level, compilation)?;
    }
    Ok(code)
}

pub(crate) fn add_function(
    code: &mut MachineCode,
    func: &mut Function,
    level: CpuLevel,
    compilation: &mut Compilation,
) -> Result<()> {
    tc_passes::legalize(func, level, tc_native::selects, compilation);
    compilation.timed("machine code", |_| code.add_function(func, level))
}

/// Where optimised code finds what is not its module's own. tc's math library comes before the
/// system's, as in the baseline tier.
pub fn outside(name: &str, wanted: Wanted) -> Option<usize> {
    match wanted {
        Wanted::Address | Wanted::Callee => None,
        Wanted::External => tc_native::process_symbol(name),
        Wanted::Library => {
            tc_native::library_symbol(name).or_else(|| tc_native::process_symbol(name))
        }
    }
}
