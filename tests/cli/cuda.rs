//! The command on a stand-in for the CUDA driver.

use std::fs;

use tc_testing::cuda::StandInCuda;

use crate::support::{Finished, SAXPY, Sandbox, assert_contains};

fn tc(cuda: &StandInCuda, fault: &str, line: &str) -> Finished {
    let sandbox = Sandbox::new();
    sandbox.write_floats("x.npy", &[1.0, 2.0]);
    let mut command = sandbox.command(line);
    cuda.serve(command.env_remove("TC_DEVICE").env("OCL_ICD_VENDORS", "/nonexistent"), fault);
    command.output().unwrap().into()
}

fn saxpy(cuda: &StandInCuda, fault: &str, options: &str) -> Finished {
    tc(cuda, fault, &format!("run {SAXPY} {options} -- 2.0 x.npy x.npy"))
}

/// One test, since the stand-in takes seconds to build.
#[test]
fn a_cuda_device_is_listed_preferred_cached_and_survived() {
    let Some(cuda) = StandInCuda::build() else { return };
    let listing = tc(&cuda, "", "devices").stdout;
    assert_contains(&listing, &["cuda:0    Stand-in (CUDA 13.0)", "compute capability 8.6, fp64"]);
    a_refused_build_shows_its_log_or_passes_to_the_cpu(&cuda);
    assert_contains(&saxpy(&cuda, "", "--json").stdout, &[r#""device":"cuda:0""#]);
    the_cache_saves_a_build_and_may_be_damaged(&cuda);
    let fault = saxpy(&cuda, "illegal", "--device cuda");
    assert_eq!(fault.status, Some(1));
    assert_contains(&fault.stderr, &["E5102", "ILLEGAL_ADDRESS", "after launching `saxpy`"]);
    a_faulty_driver_fails_its_own_self_test_only(&cuda);
}

fn a_refused_build_shows_its_log_or_passes_to_the_cpu(cuda: &StandInCuda) {
    let refusal = saxpy(cuda, "build", "--device cuda").stderr;
    assert_contains(&refusal, &["E5104", "kernel.cu(7): error", "\n    7 ", "// Kernels.java:"]);
    assert_contains(&saxpy(cuda, "build", "--json").stdout, &[r#""device":"cpu""#]);
}

fn the_cache_saves_a_build_and_may_be_damaged(cuda: &StandInCuda) {
    let assert_right = |fault| {
        let finished = saxpy(cuda, fault, "--device cuda");
        assert_contains(&(finished.stdout + &finished.stderr), &["[3.0, 6.0]"]);
    };
    assert_right("build");
    assert_eq!(saxpy(cuda, "build", "--device cuda --strict-fp").status, Some(1));
    let children = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let cache = cuda.folder().join("cache");
    for entry in children(cache.clone()).flat_map(children) {
        fs::write(&entry, &fs::read(&entry).unwrap()[..1000]).unwrap();
    }
    assert_right("");
    assert_right("build");
    // Root can write to any folder, but not into a file.
    fs::remove_dir_all(&cache).unwrap();
    fs::write(&cache, "").unwrap();
    assert_right("");
    fs::remove_file(cache).unwrap();
}

fn a_faulty_driver_fails_its_own_self_test_only(cuda: &StandInCuda) {
    let crash = tc(cuda, "crash", "selftest");
    assert_contains(&crash.stdout, &[" 0 failed, 0 unsupported\ncuda:0: Stand-in", "SIGABRT"]);
    let hang = tc(cuda, "hang", "selftest --device cuda --timeout 1");
    assert_contains(&hang.stdout, &["the device hung"]);
    let lost = tc(cuda, "lost", "selftest --device cuda");
    assert_contains(&lost.stdout, &["FAIL         saxpy                 element "]);
    for Finished { status, stderr, .. } in [crash, hang, lost] {
        assert_eq!(status, Some(1));
        assert_contains(&stderr, &["the self-test failed on cuda:0\n"]);
    }
}
