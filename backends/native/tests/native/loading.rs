//! What a loaded module owns, and what it shares.

use std::fs::File;
use std::os::unix::fs::FileExt;

use tc_ir::Code;
use tc_native::MachineCode;

use crate::*;

fn compiled(text: &str) -> MachineCode {
    tc_native::compile(&legalized(&parse(text), LOWEST), LOWEST).unwrap()
}

/// Calls a function from nothing to an `i32`.
fn call(executable: &Executable, name: &str) -> i32 {
    let address = executable.address(name).unwrap();
    // SAFETY: the functions of these tests have this type, and touch only their own globals.
    unsafe { std::mem::transmute::<*const u8, extern "C" fn() -> i32>(address)() }
}

fn counter(start: i32) -> String {
    format!(
        "global count: global i32 = [{start}]
        func next() -> i32 {{
        b0:
          %count = global_addr.ptr @count
          %old = load.i32 %count, 0
          %new = iadd.i32 %old, 1
          store %count, 0, %new
          return %new
        }}"
    )
}

#[test]
fn threads_compile_load_and_run_at_once() {
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for start in (0..50).map(|round| 1000 * thread + round) {
                    let executable = compiled(&counter(start)).load().unwrap();
                    assert_eq!([(); 2].map(|()| call(&executable, "next")), [start + 1, start + 2]);
                }
            });
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn dropping_frees_code_and_data() {
    // Another thread may be given the same addresses, but will not put these bytes there.
    const MARK: i32 = 0x5EED_F00D;
    let text = format!("{}\nfunc mark() -> i32 {{\nb0:\nreturn {MARK}\n}}", counter(MARK));
    let executable = compiled(&text).load().unwrap();
    let places = ["mark", "count"].map(|name| executable.address(name).unwrap());
    let before = places.map(|place| bytes_at(place).unwrap());
    drop(executable);
    assert!(places.into_iter().zip(before).all(|(place, bytes)| bytes_at(place) != Some(bytes)));
}

#[test]
fn a_swapped_function_serves_direct_calls_and_old_pointers() {
    extern "C" fn ten() -> i32 {
        10
    }
    let code = compiled(
        "global table: constant i64 = [0] pointers [0: one]
        func one() -> i32 {
        b0:
          return 1
        }
        func sum() -> i32 {
        b0:
          %table = global_addr.ptr @table
          %pointer = load.ptr %table, 0
          %a = call_indirect.i32 %pointer
          %b = call.i32 @one
          %sum = iadd.i32 %a, %b
          return %sum
        }",
    );
    let executable = code.load_with(tc_native::process_symbol, true).unwrap();
    assert_eq!(call(&executable, "sum"), 2);
    assert_eq!(
        ["one", "sum", "table"].map(|name| executable.calls(name)),
        [Some(2), Some(1), None]
    );
    // SAFETY: `ten` has the type of `one`, and is always there.
    let swap = |executable: &Executable| unsafe { executable.redirect("one", ten as *const u8) };
    assert!(swap(&executable));
    assert_eq!(call(&executable, "sum"), 20);
    assert!(!swap(&code.load().unwrap()));
}

#[test]
fn globals_past_a_limit_are_refused() {
    for global in ["[] zeros 18446744073709551615", "[] zeros 2000000000", "[1] align 4194304"] {
        let module = parse(&format!("global g: global i8 = {global}"));
        let error = tc_native::compile(&module, LOWEST).err().unwrap();
        assert_eq!(error.code, Code::DataTooLarge);
    }
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn dropping_frees_optimized_code() {
    // LLVM 18 keeps the pages, as docs/tiers.md says.
    let llvm = tc_llvm_tier::load();
    if !tc_testing::require("libLLVM", llvm.is_ok()) || llvm.is_ok_and(|it| it.major == 18) {
        return;
    }
    let code = optimized(&parse("func mark() -> i32 {\nb0:\nreturn 232718549\n}"), LOWEST);
    let (place, before) = (code.entry, bytes_at(code.entry).unwrap());
    drop(code);
    assert_ne!(bytes_at(place), Some(before));
}

/// A process has one libLLVM, so this runs the tests that use it again in another.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn an_older_llvm_gives_the_same_bits() {
    let Some(library) = tc_testing::older_llvm() else { return };
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    tests.args(["memory::", "operations::", "programs::"]).env("TC_LIBLLVM", library);
    let output = tests.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("operations::"), "{report}");
}

/// `None` if nothing is mapped there.
#[cfg(target_os = "linux")]
fn bytes_at(place: *const u8) -> Option<[u8; 16]> {
    let mut bytes = [0; 16];
    File::open("/proc/self/mem").unwrap().read_exact_at(&mut bytes, place as u64).ok()?;
    Some(bytes)
}
