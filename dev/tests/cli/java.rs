//! `tc java`, with a script in place of the JDK. The C library's tests run real programs.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::*;

#[test]
fn it_starts_the_users_java_with_the_files_beside_it() {
    // A link would lead `tc` back to the folder that it was built in.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let root = folder.path().canonicalize().unwrap();
    for inner in ["bin", "lib", "share/tc", "jdk/bin"] {
        fs::create_dir_all(root.join(inner)).unwrap();
    }
    fs::hard_link(env!("CARGO_BIN_EXE_tc"), root.join("bin/tc")).unwrap();
    let run = || {
        let mut tc = Command::new(root.join("bin/tc"));
        tc.args(["java", "-cp", "app.jar", "Main", "--help", "--", "-h"]);
        Finished::from(tc.env("JAVA_HOME", root.join("jdk")).output().unwrap())
    };
    assert_contains(&run().stderr, &["TC-E1001", "tc_host", "cargo build --release --workspace"]);
    let library = root.join(format!("lib/{DLL_PREFIX}tc_host{DLL_SUFFIX}"));
    fs::write(&library, "").unwrap();
    fs::write(root.join("share/tc/tc.jar"), "").unwrap();
    assert_contains(&run().stderr, &["TC-E5501", "cannot start"]);

    fs::write(root.join("jdk/bin/java"), "#!/bin/sh\necho \"$@\"\nexit 7\n").unwrap();
    fs::set_permissions(root.join("jdk/bin/java"), fs::Permissions::from_mode(0o755)).unwrap();
    let on = |version: &str| {
        fs::write(root.join("jdk/release"), format!("JAVA_VERSION=\"{version}\"\n")).unwrap();
        run()
    };
    assert_contains(&on("17.0.2").stderr, &["TC-E5501", "JDK 17"]);
    assert_contains(&on("1.8.0").stderr, &["JDK 8"]);
    assert_contains(&on("21.0.1").stdout, &["--enable-preview"]);
    let Finished { status, stdout, .. } = on("25");
    let end = format!(
        "-Dtc.library={} -cp app.jar:{}/share/tc/tc.jar Main --help -- -h\n",
        library.display(),
        root.display()
    );
    assert!(status == Some(7) && stdout.ends_with(&end) && !stdout.contains("preview"), "{stdout}");
}
