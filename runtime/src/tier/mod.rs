//! The two levels of machine code, and what kernels and programs share in moving between them.

pub mod background;

use std::str::FromStr;

use tc_ir::{Compilation, CpuLevel, Module, Result};
use tc_llvm_tier::Wanted;
use tc_native::MachineCode;

pub use background::abandon_background_work;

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
}

impl FromStr for Tier {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Tier::ALL.into_iter().find(|tier| tier.name() == text);
        named.ok_or("expected baseline, optimized or auto")
    }
}

/// Legalises `module`, and compiles it with tc's own back end.
pub fn baseline(
    module: &mut Module,
    level: CpuLevel,
    compilation: &mut Compilation,
) -> Result<MachineCode> {
    module.functions.iter_mut().for_each(|func| tc_passes::legalize(func, level, compilation));
    compilation.timed("machine code", |_| tc_native::compile(module, level))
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
