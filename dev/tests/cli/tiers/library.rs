//! Which libLLVM tc accepts, and what loading one does to the process.

use std::os::unix::fs::symlink;

use super::{HOT, assert_falls_back};
use crate::programs::{assert_gives, has, shell, with_programs};
use crate::support::*;

const HELLO: &str = "run programs/hello.tcir --tier optimized -- w";

fn with_llvm(sandbox: &Sandbox, library: &str, line: &str) -> Finished {
    sandbox.command(line).env("TC_LIBLLVM", library).output().unwrap().into()
}

#[test]
fn an_older_llvm_serves_the_tier_the_fallback_and_text() {
    let sandbox = with_programs();
    let Some(library) = tc_testing::older_llvm() else { return };
    assert_eq!(with_llvm(&sandbox, &library, HELLO).status, Some(42));
    let text = "@own = thread_local global i32 40
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
          [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]
        define internal void @start() {
          store volatile i32 41, ptr @own
          ret void
        }
        define i32 @main() {
          %status = load volatile i32, ptr @own
          ret i32 %status
        }";
    sandbox.write("own.ll", text);
    assert_falls_back(with_llvm(&sandbox, &library, "run own.ll"), "thread-local", 41, "");
    if has(&sandbox, "clang-22") {
        // tc reads this by itself, but the older LLVM cannot.
        let line = "clang-22 -w -O2 -c -emit-llvm programs/hot.c programs/beyond.cpp";
        assert_gives(shell(&sandbox, line), 0, "");
        assert_gives(with_llvm(&sandbox, &library, "run hot.bc --tier optimized"), 9, HOT);
        let newer = with_llvm(&sandbox, &library, "run beyond.bc");
        assert_contains(&newer.stderr, &["error[TC-E1505]", "from LLVM 22", "is LLVM 19"]);
    }
}

#[test]
fn a_library_is_judged_by_its_functions_and_not_by_a_ceiling() {
    let sandbox = with_programs();
    let Some(real) = tc_testing::older_llvm().filter(|_| has(&sandbox, "cc")) else { return };
    sandbox.write("version.c", "void LLVMGetVersion(unsigned *major) { *major = MAJOR; }");
    let run = |major: u32, rest: &str| {
        let line = format!("cc -shared -fPIC -DMAJOR={major} version.c -Wl,--no-as-needed {rest}");
        assert_gives(shell(&sandbox, &line), 0, "");
        with_llvm(&sandbox, "./a.out", HELLO)
    };
    assert_eq!(run(99, &real).status, Some(42));
    assert_contains(&run(17, &real).stderr, &["error[TC-E1502]", "is LLVM 17", "18 or later"]);
    assert_contains(&run(99, "").stderr, &["error[TC-E1502]", "is LLVM 99 without LLVM"]);
}

#[test]
fn a_program_for_the_fallback_says_that_it_lacks_llvm() {
    let sandbox = with_programs();
    if has(&sandbox, "clang-22") {
        assert_gives(shell(&sandbox, "clang-22 -c -emit-llvm programs/beyond.cpp"), 0, "");
        let finished = with_llvm(&sandbox, "./none.so", "run beyond.bc");
        assert_contains(&finished.stderr, &["error[TC-E1506]", "through LLVM", "./none.so"]);
    }
}

/// Otherwise the driver would get the system's, and fail to load.
#[test]
fn llvm_gets_the_cpp_library_of_an_opencl_driver_if_that_is_newer() {
    let sandbox = with_programs();
    if !has(&sandbox, "cc") || !tc_testing::require("libLLVM", tc_llvm_tier::load().is_ok()) {
        return;
    }
    let system = shell(&sandbox, "cc -print-file-name=libstdc++.so.6").stdout;
    for (release, is_newer) in [(999, true), (1, false)] {
        let (folder, file) = (format!("lib{release}"), format!("libstdc++.so.6.0.{release}"));
        let folder = sandbox.path(&folder);
        std::fs::create_dir(&folder).unwrap();
        std::fs::copy(system.trim(), folder.join(&file)).unwrap();
        symlink(&file, folder.join("libstdc++.so.6")).unwrap();
        sandbox.write("maker.icd", format!("{}/maker/libdriver.so\n", folder.display()));
        let mut command = sandbox.command(HELLO);
        command.env("OCL_ICD_VENDORS", sandbox.path(".")).env_remove("LD_LIBRARY_PATH");
        let finished = Finished::from(command.env("LD_DEBUG", "files").output().unwrap());
        assert_eq!((finished.status, finished.stderr.contains(&file)), (Some(42), is_newer));
    }
}
