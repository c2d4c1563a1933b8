//! The legaliser and the back end together, against the IR's evaluator and interpreter. A share of
//! the cases also goes through the optimized tier, which has to give the same bits.

#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), unix))]

mod calls;
mod extremes;
mod kernels;
mod loading;
#[cfg(target_arch = "x86_64")]
mod loops;
mod memory;
mod operations;
mod programs;
mod refusals;

use tc_ir::{Compilation, CpuLevel, Function, Module, Platform, Scalar, Type};
use tc_native::Executable;

const NUMBERS: [Scalar; 8] = {
    use Scalar::*;
    [I8, I16, I32, I64, F16, BF16, F32, F64]
};

/// What every processor of this kind has.
const LOWEST: CpuLevel = Platform::HOST.processor.levels()[0];

/// The levels that this processor can run.
fn levels() -> impl Iterator<Item = CpuLevel> {
    static NOTICE: std::sync::Once = std::sync::Once::new();
    let (host, all) = (tc_native::host_level(), Platform::HOST.processor.levels());
    if host < all.last().copied() {
        // Straight to the stream, past the harness's capture. No install can supply a processor.
        let notice = format!("SKIPPED: running code above {host:?}, which this processor lacks\n");
        NOTICE.call_once(|| {
            std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap()
        });
    }
    all.iter().copied().filter(move |&level| Some(level) <= host)
}

/// The lane counts at which a level holds every one of `scalars`.
fn lane_counts(level: CpuLevel, scalars: &[Scalar]) -> Vec<u8> {
    let widest = scalars.iter().map(|scalar| scalar.bytes()).fold(4, u32::max);
    let fits = |&lanes: &u8| lanes == 1 || Some(widest * u32::from(lanes)) <= level.vector_bytes();
    let counts = if level == CpuLevel::Neon { &[1, 2, 4][..] } else { &[1, 4, 8, 16] };
    counts.iter().copied().filter(fits).collect()
}

fn module_of(func: Function) -> Module {
    Module::new(vec![func], Vec::new())
}

fn parse(text: &str) -> Module {
    tc_ir::parse(text, "test.tcir").unwrap_or_else(|error| panic!("{error}"))
}

fn legalized(module: &Module, level: CpuLevel) -> Module {
    let mut module = module.clone();
    for func in &mut module.functions {
        tc_passes::legalize(func, level, tc_native::selects, &mut Compilation::default());
    }
    module
}

struct Loaded {
    code: Box<dyn std::any::Any>,
    entry: *const u8,
}

/// Compiles a module with `registers` in each bank, or with all.
fn load(module: &Module, level: CpuLevel, registers: Option<usize>) -> Loaded {
    let module = legalized(module, level);
    let code = match registers {
        Some(count) => tc_native::compile_with_few_registers(&module, level, count),
        None => tc_native::compile(&module, level),
    };
    let executable = code.and_then(|code| code.load());
    let executable = executable.unwrap_or_else(|error| panic!("{module}\n{level:?}: {error}"));
    Loaded {
        entry: executable.address(&module.functions[0].name).unwrap(),
        code: Box::new(executable),
    }
}

/// One of the tiers.
type Load = fn(&Module, CpuLevel) -> Loaded;

fn baseline(module: &Module, level: CpuLevel) -> Loaded {
    load(module, level, None)
}

fn optimized(module: &Module, level: CpuLevel) -> Loaded {
    let locate = |name: &str, wanted| {
        tc_native::library_symbol(name).filter(|_| wanted == tc_llvm_tier::Wanted::Library)
    };
    let (roots, compilation) = ([&*module.functions[0].name], &mut Compilation::default());
    let code = tc_llvm_tier::compile(module, &roots, level, &locate, compilation);
    let code = code.unwrap_or_else(|error| panic!("{module}\n{level:?}: {error}"));
    Loaded { entry: code.addresses()[0] as *const u8, code: Box::new(code) }
}

/// LLVM is slow, so it gets one case in `turns`, or all if `TC_EXHAUSTIVE` is set.
fn is_llvms_turn(turns: usize, rng: &mut tc_testing::Rng) -> bool {
    static PRESENT: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| tc_testing::require("libLLVM", tc_llvm_tier::load().is_ok()));
    let is_turn = rng.below(turns) == 0 || std::env::var_os("TC_EXHAUSTIVE").is_some();
    is_turn && tc_llvm_tier::IS_AVAILABLE && *PRESENT
}

impl Loaded {
    /// Where a global of baseline code is.
    fn address(&self, name: &str) -> *const u8 {
        self.code.downcast_ref::<Executable>().unwrap().address(name).unwrap()
    }

    /// Calls the first function.
    ///
    /// # Safety
    ///
    /// It takes at most four pointers, and stays within what `pointers` may reach.
    unsafe fn call(&self, pointers: &[*mut u8]) {
        type Entry = unsafe extern "C" fn(*mut u8, *mut u8, *mut u8, *mut u8);
        let [a, b, c, d] = std::array::from_fn(|n| pointers.get(n).copied().unwrap_or_default());
        // SAFETY: the caller's promise; C lets a callee ignore arguments in registers.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.entry)(a, b, c, d) }
    }
}

fn to_bytes(scalar: Scalar, lanes: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let bytes = |bits: u64| bits.to_le_bytes().into_iter().take(scalar.bytes() as usize);
    lanes.into_iter().flat_map(bytes).collect()
}

fn from_bytes(scalar: Scalar, bytes: &[u8]) -> impl Iterator<Item = u64> {
    let bits = |lane: &[u8]| lane.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(scalar.bytes() as usize).map(bits)
}

fn vector(scalar: Scalar, lanes: u8) -> Type {
    Type::of(scalar).with_lanes(lanes)
}
