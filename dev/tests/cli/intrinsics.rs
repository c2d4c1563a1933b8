//! Runs every file under `dev/tests/intrinsics`. docs/intrinsics.md describes the directives.

use std::io::Write;

use crate::programs::assert_gives;
use crate::support::*;

const FEATURES: [(&str, bool); 1] = [("example-intrinsics", cfg!(feature = "example-intrinsics"))];
/// What any function may need for its frame and its result.
const PLUMBING: [&str; 7] = ["mov", "push", "pop", "stp", "ldp", "leave", "ret"];

/// The mnemonics of the first function of a listing, without the plumbing.
fn work(listing: &str) -> Vec<&str> {
    let body = listing.lines().skip_while(|line| !line.starts_with("subject:")).skip(1);
    let lines = body.take_while(|line| !line.starts_with("main:"));
    let instructions = lines.filter(|line| !line.trim_start().starts_with("//"));
    let mnemonics = instructions.filter_map(|line| line.split_whitespace().nth(1));
    mnemonics.filter(|word| !PLUMBING.contains(word)).collect()
}

#[test]
fn every_file_holds() {
    if !tc_testing::require("libLLVM", tc_llvm_tier::load().is_ok()) {
        return;
    }
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(in_repository("dev/tests/intrinsics")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        sandbox.write("in.ll", &text);
        for (word, rest) in text.lines().map_while(|line| line.strip_prefix("; ")?.split_once(": "))
        {
            match word {
                "requires" if FEATURES.contains(&(rest, true)) => {}
                "requires" if FEATURES.contains(&(rest, false)) => {
                    assert_eq!(sandbox.tc("run in.ll").status, Some(1), "{path:?}");
                    writeln!(std::io::stderr(), "SKIPPED: {path:?} needs the feature {rest}")
                        .unwrap();
                    break;
                }
                "x86-64" | "aarch64" => {
                    let level = if word == "x86-64" { "avx2" } else { "neon" };
                    let listing =
                        sandbox.succeeds(&format!("emit in.ll --target {word} --cpu {level}"));
                    assert_eq!(work(&listing).join(" "), rest, "{path:?}\n{listing}");
                }
                "result" => {
                    for way in ["--device interp", "--tier baseline -O0", "--tier baseline"] {
                        assert_gives(
                            sandbox.tc(&format!("run in.ll {way}")),
                            rest.parse().unwrap(),
                            "",
                        );
                    }
                }
                _ => panic!("{path:?}: unknown directive `{word}: {rest}`"),
            }
        }
    }
}
