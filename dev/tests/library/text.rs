//! Damaged LLVM text, which LLVM's own parser does not survive.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tc::{CpuOptions, Device, Module, Tier};
use tc_testing::require;

use crate::assert_refused;

const SOUND: &str = include_str!("../llvm/traps.ll");

fn has_llvm() -> bool {
    require("libLLVM", tc_llvm_tier::load().is_ok())
}

fn read(text: impl AsRef<[u8]>) -> tc::Result<usize> {
    Module::from_llvm(text.as_ref())?.kernels().map(|kernels| kernels.len())
}

fn fault_handler() -> usize {
    // SAFETY: the structure is plain data, and the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGSEGV, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

#[test]
fn what_would_end_the_process_is_an_error() {
    if !has_llvm() {
        return;
    }
    let handler = fault_handler();
    let deep = format!("@x = global {}", "{".repeat(4_000_000));
    assert_refused(read(deep), "TC-E1503", "crashed");
    let huge = "@x = global <4000000000 x i64> splat (i64 1)";
    assert_refused(read(huge), "TC-E1503", "gave up");
    // With this flag the parser verifies the module by itself, and may take a fault as fatal.
    let broken = "define i32 @f() { %x = add i32 %x, 1\n ret i32 %x }
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !\"Debug Info Version\", i32 3}";
    assert_refused(read(broken), "TC-E1504", "verifier");
    assert_eq!(fault_handler(), handler);
}

#[test]
fn a_byte_order_mark_is_skipped_and_a_fault_has_its_line() {
    if has_llvm() {
        assert_eq!(read(format!("\u{feff}{SOUND}")).unwrap(), 1);
        assert_refused(read("\u{feff}\n\nfrobnicate"), "TC-E1503", "<llvm>:3");
    }
}

/// Replaces, repeats or drops a few words.
fn mutated(rng: &mut fastrand::Rng) -> String {
    const ODD: [&str; 12] = [
        "0",
        "-1",
        "4294967295",
        "99999999999999999999",
        "i8388607",
        "void",
        "label",
        "poison",
        "\0",
        "[4294967296 x i8]",
        "<0 x i1>",
        "!{}",
    ];
    let mut words = Vec::from_iter(SOUND.split(' ').map(str::to_owned));
    for _ in 0..rng.usize(1..3) {
        let (place, other) = (rng.usize(..words.len()), rng.usize(..words.len()));
        words[place] = match rng.u8(..4) {
            0 => String::new(),
            1 => words[other].clone(),
            2 => words[place].repeat(1 << rng.u8(..16)),
            _ => ODD[rng.usize(..ODD.len())].to_owned(),
        };
    }
    words.join(" ")
}

#[test]
fn mutated_text_is_read_or_refused() {
    if !has_llvm() {
        return;
    }
    let mut refused = 0;
    for seed in tc_testing::seeds(150) {
        if let Err(error) = read(mutated(&mut fastrand::Rng::with_seed(seed))) {
            assert_ne!(error.code(), "TC-E9001", "seed {seed}: {error}");
            refused += 1;
        }
    }
    assert!(refused > 0);
}

#[test]
fn text_is_read_on_a_small_stack_while_other_threads_are_in_llvm() {
    if !has_llvm() {
        return;
    }
    let is_done = AtomicBool::new(false);
    let counts = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                let cpu = Device::cpu_with(&CpuOptions::new().tier(Tier::Optimized)).unwrap();
                let module = Module::from_llvm(SOUND.as_bytes()).unwrap();
                let (kernel, mut out) = (cpu.compile(&module, "traps").unwrap(), [0_i32; 64]);
                // SAFETY: the kernel writes fewer elements than there are.
                unsafe { kernel.launch_unchecked(1, (&mut out, 7, 0)) }.unwrap();
                assert_eq!(out[..2], [0, 5]);
            }
        });
        let reader = std::thread::Builder::new().stack_size(256 << 10);
        let reader = reader.spawn_scoped(scope, || [(); 30].map(|()| read(SOUND).ok()));
        let counts = reader.unwrap().join();
        is_done.store(true, Relaxed);
        counts
    });
    assert_eq!(counts.unwrap(), [Some(1); 30]);
}
