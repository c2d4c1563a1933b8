//! Keeps clang's memory small on OpenCL C with very many calls of built-in functions.
//!
//! clang starts quickly because it declares a built-in only when it meets the name. But it declares
//! every overload again at each call, and frees none: 30,000 calls take over a gigabyte. Its header
//! `opencl-c.h` declares them all once, which takes 75 ms. So a run that grows too large is stopped,
//! and done again with that header.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::process::Stdio;

use super::job::Job;
use super::lookups::words;

pub const MAX_BYTES: u64 = 128 << 20;

/// The arguments that have clang read the header.
///
/// Without the header, a file's own `uint rotate(uint, int)` hides the built-ins of that name. With
/// it, the function would be one more overload, and calls could quietly go elsewhere. C allows only
/// one function of a name that is not marked `overloadable`, so by declaring that one ourselves we
/// make such a file fail, and it is then compiled the first way.
pub fn declared_once(job: &Job) -> Option<Vec<OsString>> {
    let mut command = job.command();
    command.arg("-print-file-name=include/opencl-c.h").stdin(Stdio::null());
    let path = String::from_utf8(command.output().ok()?.stdout).ok()?;
    let header = std::fs::read_to_string(path.trim_end_matches('\n')).ok()?;
    let mut names = BTreeSet::new();
    for line in header.lines().filter(|line| line.contains("__ovld")) {
        let called =
            words(line.as_bytes()).filter(|it| line[it.end..].trim_start().starts_with('('));
        names.extend(called.map(|it| &line[it]).filter(|name| !name.starts_with('_')));
    }
    let mut text = "#pragma clang system_header\nstruct __tc_reserved { int none; };\n".to_owned();
    for name in names {
        let _ = writeln!(text, "#ifndef {name}\nvoid {name}(struct __tc_reserved);\n#endif");
    }
    let reserved = job.scratch.join("reserved.h");
    std::fs::write(&reserved, text).ok()?;
    let args = ["-cl-no-stdinc", "-Xclang", "-finclude-default-header", "-include"];
    Some(args.into_iter().map(OsString::from).chain([reserved.into()]).collect())
}
