//! Defines the functions of LLVM's C interface, so that inkwell links without LLVM.
//!
//! Each function that tc needs is a jump through a slot, which [`bind`] fills. The symbols are
//! hidden, so a shared library exports none, and another LLVM in the process never meets them.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

use self::functions::{NAMES, SLOTS};

#[cfg(target_os = "macos")]
macro_rules! symbol {
    ($name:ident) => {
        concat!(
            ".globl _",
            stringify!($name),
            "\n.private_extern _",
            stringify!($name),
            "\n_",
            stringify!($name),
            ":\n"
        )
    };
}
#[cfg(not(target_os = "macos"))]
macro_rules! symbol {
    ($name:ident) => {
        concat!(
            ".globl ",
            stringify!($name),
            "\n.hidden ",
            stringify!($name),
            "\n",
            stringify!($name),
            ":\n"
        )
    };
}

/// Jumps to the address that is `at` bytes into `slots`. x16 is free at the start of any function.
#[cfg(target_arch = "x86_64")]
macro_rules! jump {
    () => {
        "jmp qword ptr [rip + {slots} + {at}]"
    };
}
#[cfg(all(target_arch = "aarch64", not(target_os = "macos")))]
macro_rules! jump {
    () => {
        "adrp x16, {slots} + {at}\nldr x16, [x16, :lo12:{slots} + {at}]\nbr x16"
    };
}
#[cfg(all(target_arch = "aarch64", target_os = "macos"))]
macro_rules! jump {
    () => {
        "adrp x16, {slots}@PAGE\nadd x16, x16, {slots}@PAGEOFF\nldr x16, [x16, {at}]\nbr x16"
    };
}
/// Elsewhere no library is ever loaded.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
macro_rules! jump {
    () => {
        "/* {slots} {at} */"
    };
}

/// The stubs are in one module with their slots, and so in one object file. A linker that takes that
/// file for `bind` then has the stubs too, by the time that it comes to inkwell.
macro_rules! needed {
    ($($name:ident)*) => {
        #[allow(clippy::enum_variant_names, reason = "these are LLVM's names")]
        enum Slot { $($name),* }

        /// One string, as an array of them would need a relocation each at start-up.
        pub const NAMES: &str = concat!($(stringify!($name), " "),*);
        const COUNT: usize = [$(Slot::$name),*].len();
        pub static SLOTS: [AtomicPtr<c_void>; COUNT] = [const { AtomicPtr::new(null_mut()) }; COUNT];

        $(global_asm!(
            ".p2align 2",
            symbol!($name),
            jump!(),
            slots = sym SLOTS,
            at = const Slot::$name as usize * size_of::<usize>(),
        );)*
    };
}

/// inkwell names other functions too, and a linker that keeps unused code wants them defined. This
/// crate's tests leave them out, and so fail to link if tc can reach one.
macro_rules! unneeded {
    ($($name:ident)*) => {
        #[cfg(not(test))]
        static NOWHERE: unsafe extern "C" fn() -> ! = libc::abort;

        #[cfg(not(test))]
        global_asm!(".p2align 2", $(symbol!($name),)* jump!(), slots = sym NOWHERE, at = const 0);
    };
}

mod functions;

/// Fills the slots. The error is the name of a function that `find` lacks.
pub fn bind(find: impl Fn(&str) -> Option<*mut c_void>) -> Result<(), &'static str> {
    for (name, slot) in NAMES.split(' ').zip(&SLOTS) {
        slot.store(find(name).ok_or(name)?, Relaxed);
    }
    Ok(())
}

#[test]
fn each_function_that_tc_can_reach_is_among_the_needed() {
    let entries = [
        crate::compile as *const (),
        crate::compile_whole as *const (),
        crate::verified_bitcode as *const (),
        std::ptr::drop_in_place::<crate::Loaded> as *const (),
    ];
    // The linker has made the check, since it had to keep all of these.
    std::hint::black_box(entries);
    assert_eq!(bind(|_| None), Err(NAMES.split(' ').next().unwrap()));
}
