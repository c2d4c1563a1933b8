//! Compares what the reader sees with what `llvm-dis` prints, token by token.
//!
//! `TC_BITCODE=FOLDER` compares the `.bc` files in that folder too.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use tc_bitcode::{Linkage, Module, Value, Visibility};

/// What `llvm-dis` may print beyond ours, each with the brackets or the number that follow it.
const UNREAD: &str = "align allocalign allocptr builtin byval captures cc coldcc comdat cold \
    dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null dso_local elementtype \
    fastcc immarg initializes inrange inreg inteldialect alignstack local_unnamed_addr musttail nest \
    noalias nofpclass nofree nonnull notail noundef preserve_mostcc ptx_kernel range readnone readonly \
    returned sideeffect signext spir_func spir_kernel sret tail unnamed_addr weak writable writeonly \
    zeroext addrspace";

fn tokens(line: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), line.trim());
    while !rest.is_empty() && !rest.starts_with(';') {
        let is_word = |it: char| it.is_alphanumeric() || "%@!#._$-+".contains(it);
        let mut length = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
        if rest[length..].starts_with('"') {
            length += rest[length + 1..].find('"').unwrap() + 2;
        }
        let (token, after) = rest.split_at(length.max(1));
        tokens.push(match token {
            "private" => "internal",
            "linkonce" | "linkonce_odr" | "weak_odr" => "weak",
            _ => token,
        });
        rest = after.trim_start();
    }
    tokens
}

/// Whether `ours` is `theirs` without what the reader leaves out.
fn agrees(ours: &str, theirs: &str) -> bool {
    let (ours, theirs) = (tokens(ours), tokens(theirs));
    let (mut ours, mut theirs) = (&ours[..], &theirs[..]);
    loop {
        let skipped = match (ours, theirs) {
            ([], []) => return true,
            (_, [",", "comdat", ..]) => 1,
            ([one, rest @ ..], [other, ..]) if one == other || is_same_float(one, other) => {
                ours = rest;
                1
            }
            // Metadata, bundles, what a landing pad catches, and a function's other properties.
            ([], ["[" | "cleanup" | "catch" | "filter", ..]) | (["{"], [.., "{"]) => return true,
            (_, [",", kind, _, ..]) if kind.starts_with('!') => 3,
            (_, [group, ..]) if group.starts_with('#') => 1,
            (["(", ..], [",", constraints, ..]) if constraints.starts_with('"') => 2,
            (_, ["align" | "cc", _, ..]) => 2,
            (_, [word, rest @ ..]) if UNREAD.split(' ').any(|it| it == *word) => {
                1 + bracketed(rest)
            }
            (["!", rest @ ..], [node, ..]) if node.starts_with('!') => {
                ours = rest;
                1
            }
            (["block", _, rest @ ..], [_, ..]) => {
                ours = rest;
                1
            }
            _ => return false,
        };
        theirs = &theirs[skipped..];
    }
}

/// LLVM has a few floats in hexadecimal that six digits would give exactly.
fn is_same_float(decimal: &str, hexadecimal: &str) -> bool {
    decimal.parse().is_ok_and(|number: f64| format!("0x{:X}", number.to_bits()) == hexadecimal)
}

/// How many tokens the brackets at the start take.
fn bracketed(tokens: &[&str]) -> usize {
    let mut depth = 0;
    let closes = |token: &&str| {
        depth += i32::from(*token == "(") - i32::from(*token == ")");
        depth == 0
    };
    if tokens.starts_with(&["("]) { tokens.iter().position(closes).unwrap() + 1 } else { 0 }
}

fn linking(global: Value) -> String {
    let linkage = match global.linkage() {
        Linkage::External if global.is_declaration() => "external",
        Linkage::External => "",
        Linkage::Internal => "internal",
        Linkage::Weak => "weak",
        Linkage::Common => "common",
        Linkage::ExternalWeak => "extern_weak",
        Linkage::AvailableExternally => "available_externally",
        Linkage::Appending => "appending",
    };
    let visibility = match global.visibility() {
        Visibility::Default => "",
        Visibility::Hidden => "hidden",
        Visibility::Protected => "protected",
    };
    format!("{linkage} {visibility}")
}

fn variable_line(variable: Value) -> String {
    let when = |holds: bool, word: &'static str| if holds { word } else { "" };
    let contents = variable.initializer().map(|it| format!("{it:.*}", u16::MAX.into()));
    let words = [
        tokens(&variable.to_string()).last().unwrap().to_string() + " =",
        linking(variable),
        when(variable.is_thread_local(), "thread_local").into(),
        when(variable.is_externally_initialized(), "externally_initialized").into(),
        (if variable.is_read_only() { "constant" } else { "global" }).into(),
        contents.unwrap_or(variable.value_type().to_string()),
        variable.section().map(|name| format!(", section \"{name}\"")).unwrap_or_default(),
        Some(variable.alignment())
            .filter(|&it| it > 0)
            .map(|it| format!(", align {it}"))
            .unwrap_or_default(),
    ];
    words.join(" ")
}

/// The lines of the variables and definitions, with each instruction on one.
fn statements(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("#dbg_")) {
        let is_alias = line.starts_with('@')
            && [" alias ", " ifunc "].iter().any(|it| {
                line.find(it).is_some_and(|at| {
                    !line[..at].contains(" global ") && !line[..at].contains(" constant ")
                })
            });
        match tokens(line).as_slice() {
            _ if line.starts_with("    ") || line.starts_with("  ]") => {
                *lines.last_mut().unwrap() += line
            }
            ["define" | "}", ..] | [_, ":"] => lines.push(line.to_owned()),
            _ if line.starts_with("  ") || line.starts_with('@') && !is_alias => {
                lines.push(line.to_owned())
            }
            _ => {}
        }
    }
    lines
}

/// Returns how many instructions the file has.
fn compare(path: &Path) -> usize {
    let module = Module::parse(std::fs::read(path).unwrap(), "file")
        .unwrap_or_else(|it| panic!("{path:?}: {it}"));
    let output = Command::new("llvm-dis-22").arg(path).args(["-o", "-"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let places = text.lines().filter_map(|line| {
        let (name, node) = line.split_once(" = ")?;
        Some((
            name,
            node.split_once("!DILocation(line: ")?.1.split(',').next()?.parse::<u32>().ok()?,
        ))
    });
    let (places, mut theirs) = (HashMap::<_, _>::from_iter(places), statements(&text).into_iter());
    let mut expect = |ours: &str| {
        let line = theirs.next().unwrap_or_default();
        // The text of a very long type or constant is cut short.
        assert!(
            agrees(ours, &line) || ours.contains("... ") || ours.ends_with("..."),
            "{path:?}\n{ours}\n{line}"
        );
        line
    };
    module.variables().for_each(|variable| _ = expect(&variable_line(variable)));
    let mut count = 0;
    for function in module.functions().filter(|function| !function.is_declaration()) {
        function.read().unwrap_or_else(|error| panic!("{path:?}: {error}"));
        for line in function.lines().into_iter().filter(|line| !line.text.is_empty()) {
            let text = line
                .text
                .strip_prefix("define ")
                .map(|it| format!("define {} {it}", linking(function)));
            let found = expect(&text.unwrap_or(line.text));
            let Some(inst) = line.instruction else { continue };
            let place =
                found.split_once("!dbg ").map(|(_, it)| places[it.split(',').next().unwrap()]);
            assert_eq!(inst.location().map(|it| it.line()), place, "{path:?}: {found}");
            count += 1;
        }
    }
    assert_eq!(theirs.next(), None, "{path:?}");
    count
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[test]
fn the_reader_agrees_with_llvm_dis() {
    if !tc_testing::require(
        "llvm-dis-22",
        Command::new("llvm-dis-22").arg("--version").output().is_ok(),
    ) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.bc");
    let clang = "clang-22 -w -c -emit-llvm";
    let rustc = "rustc --edition=2024 --crate-type=lib --emit=llvm-bc";
    for (compiler, options, source) in [
        (clang, "-O0 -g -fno-discard-value-names", "dev/tests/llvm/features.c"),
        (
            clang,
            "-O3 -ffast-math -march=x86-64-v4 --target=x86_64-linux-gnu",
            "dev/tests/llvm/features.c",
        ),
        (clang, "-O2 -g", "dev/tests/programs/features.c"),
        (clang, "-O2 -g", "frontend/bitcode/tests/library.cpp"),
        (clang, "-O2 -g --target=spir64", "dev/bench/opencl/scan.cl"),
        (rustc, "-Copt-level=0 -Cdebuginfo=2", "dev/tests/llvm/features.rs"),
        (rustc, "-Copt-level=3", "dev/tests/llvm/features.rs"),
    ] {
        let mut words = compiler.split(' ').chain(options.split(' '));
        let mut command = Command::new(words.next().unwrap());
        assert!(
            command
                .args(words)
                .arg(repository(source))
                .arg("-o")
                .arg(&output)
                .status()
                .unwrap()
                .success()
        );
        assert!(compare(&output) > 20, "{source} {options}");
    }
    let more = std::env::var_os("TC_BITCODE").map(|folder| std::fs::read_dir(folder).unwrap());
    let counts =
        Vec::from_iter(more.into_iter().flatten().map(|entry| compare(&entry.unwrap().path())));
    println!("{} more files, {} instructions", counts.len(), counts.iter().sum::<usize>());
}

#[test]
fn a_difference_is_seen() {
    assert!(agrees(
        "%1 = call i32 @f(ptr %0)",
        "%1 = tail call i32 @f(ptr align 4 %0) #2, !dbg !7"
    ));
    assert!(!agrees("%1 = add i32 %0, 1", "%1 = add nsw i32 %0, 1"));
    assert!(!agrees("%1 = load i8, ptr %0, align 1", "%1 = load i8, ptr %0, align 2"));
    assert!(!agrees("store i8 0, ptr %0", "store i8 0, ptr %1"));
}
