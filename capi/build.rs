//! Leaves `tc.jar` beside the library, where `tc java` looks for both.
//!
//! The jar is committed, so that building needs no JDK. Cargo has no place for a file that is not
//! Rust, so this finds the profile's folder from `OUT_DIR`, which is `PROFILE/build/PACKAGE/out`.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=tc.jar");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    let build = out.ancestors().find(|folder| folder.ends_with("build"));
    let Some(profile) = build.and_then(|build| build.parent()) else { return Ok(()) };
    let (jar, place) = (std::fs::read("tc.jar")?, profile.join("tc.jar"));
    // A JVM refuses its AOT cache once a jar has another date, and a running one has the jar open.
    if std::fs::read(&place).ok().as_ref() != Some(&jar) {
        std::fs::write(out.join("tc.jar"), jar)?;
        std::fs::rename(out.join("tc.jar"), place)?;
    }
    Ok(())
}
