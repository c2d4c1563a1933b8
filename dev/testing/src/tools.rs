//! Tests that need a tool from outside.

use std::io::Write;

/// Returns `present`, so that a test can leave early without the tool `what`.
///
/// # Panics
///
/// If the tool is absent and `TC_REQUIRE_TOOLS` is set.
#[must_use]
pub fn require(what: &str, present: bool) -> bool {
    if !present {
        assert!(
            std::env::var_os("TC_REQUIRE_TOOLS").is_none(),
            "this test needs {what}, and TC_REQUIRE_TOOLS is set"
        );
        let thread = std::thread::current();
        let line = format!("SKIPPED: {} needs {what}\n", thread.name().unwrap_or("a test"));
        // The test harness hides what `eprintln!` writes, but not this.
        std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
    }
    present
}

/// The devices that `TC_TEST_DEVICES` lists between commas, if it is set.
pub fn chosen_devices() -> Option<Vec<String>> {
    Some(std::env::var("TC_TEST_DEVICES").ok()?.split(',').map(str::to_owned).collect())
}

/// Debian's oldest libLLVM that tc accepts, for `TC_LIBLLVM`.
pub fn older_llvm() -> Option<String> {
    let path = format!("/usr/lib/{}-linux-gnu/libLLVM.so.19.1", std::env::consts::ARCH);
    require("libllvm19", std::path::Path::new(&path).exists()).then_some(path)
}
