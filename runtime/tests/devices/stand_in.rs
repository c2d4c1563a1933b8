//! The other tests here, on a stand-in for the CUDA driver.

use std::process::Command;

use tc_testing::cuda::StandInCuda;

#[test]
fn the_cuda_device_keeps_the_driver_s_rules() {
    let Some(cuda) = StandInCuda::build() else { return };
    let mut tests = Command::new(std::env::current_exe().unwrap());
    tests.args(["--skip", "stand_in", "--skip", "random::"]).env("TC_TEST_DEVICES", "cuda");
    let output = cuda.serve(&mut tests, "").output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{stdout}{stderr}");
    assert!(cuda.folder().join("cache").exists(), "nothing was built:\n{stdout}");
}
