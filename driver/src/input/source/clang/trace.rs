//! Reads what clang says of itself with `-v`, and its list of the files that it read.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::dependencies::{Doubt, Trace};
use super::options::KnownArgs;
use super::stamp::Moment;

const LAST_LINE: &str = "End of search list.\n";
/// clang's driver looks in these for a C and a C++ library, and tells only of what it finds.
const LIBRARY_PLACES: [&str; 4] =
    ["/usr/include", "/usr/include/c++", "/usr/lib/gcc", "/usr/lib/gcc-cross"];

/// Splits standard error into what `-v` added, and what the user is to see.
pub fn split(stderr: &str) -> (&str, String) {
    let (verbose, rest) = stderr.split_once(LAST_LINE).unwrap_or((stderr, ""));
    let is_message = |line: &&str| {
        !line.starts_with(' ')
            && ["warning: ", "error: ", "note: "].iter().any(|it| line.contains(it))
    };
    let messages: String = verbose.split_inclusive('\n').filter(is_message).chain([rest]).collect();
    // It did not even start, and the reason may have any form.
    let is_unexplained = messages.is_empty() && verbose.len() == stderr.len();
    (verbose, if is_unexplained { stderr.to_owned() } else { messages })
}

/// `rule` is what `-MD` wrote, and `program` the file that was started.
pub fn read(verbose: &str, rule: &[u8], program: &Path, start: Moment) -> Result<Trace, Doubt> {
    if verbose.contains(char::REPLACEMENT_CHARACTER) {
        return Err("the name of a folder is not UTF-8".to_owned());
    }
    let (before, searched) =
        verbose.split_once("search starts here:\n").ok_or("clang did not list its folders")?;
    let mut trace = Trace {
        start,
        files: prerequisites(rule).ok_or("clang did not list its files")?,
        names: Vec::new(),
        search_path: Vec::new(),
        installation: LIBRARY_PLACES.map(PathBuf::from).into(),
    };
    let mut is_direct = false;
    for line in before.lines() {
        let value = line.split_once(": ").map_or("", |(_, value)| value);
        if line.starts_with("ignoring ") {
            let quoted = line.split_once('"').and_then(|(_, rest)| rest.strip_suffix('"'));
            trace.search_path.push(quoted.ok_or("clang names an odd folder")?.into());
        } else if line.starts_with("Found candidate GCC installation: ") {
            trace.installation.extend(Path::new(value).ancestors().take(2).map(Path::to_owned));
        } else if line.contains(" configuration file directory: ") {
            trace.installation.push(value.into());
        } else if line.starts_with("Configuration file: ") {
            trace.names.extend(configuration(value)?.tested);
            trace.installation.push(value.into());
        } else if let Some((started, _)) = line.split_once("\" -cc1 ") {
            let started = Path::new(started.trim_start_matches([' ', '"']));
            is_direct = started.canonicalize().is_ok_and(|it| it == program);
        }
    }
    for folder in searched.lines().filter_map(|line| line.strip_prefix(' ')) {
        if let Some(frameworks) = folder.strip_suffix(" (framework directory)") {
            trace.installation.push(frameworks.into());
        } else if folder.ends_with(" (headermap)") {
            return Err(format!("{folder} is no folder"));
        } else {
            trace.search_path.push(folder.into());
        }
    }
    is_direct.then_some(trace).ok_or(format!("{} runs another compiler", program.display()))
}

fn configuration(path: &str) -> Result<KnownArgs, Doubt> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let args = lines.flat_map(str::split_whitespace).map(|it| OsStr::new(it).to_owned());
    KnownArgs::of(&Vec::from_iter(args))
}

/// The files after the colon of a rule for `make`.
fn prerequisites(rule: &[u8]) -> Option<Vec<PathBuf>> {
    let mut rest = &rule[rule.iter().position(|&byte| byte == b':')? + 1..];
    let (mut files, mut name) = (Vec::new(), Vec::new());
    loop {
        rest = match rest {
            [b'\\', byte @ (b' ' | b'#'), rest @ ..] | [b'$', byte @ b'$', rest @ ..] => {
                name.push(*byte);
                rest
            }
            [b'\\', b'\n', rest @ ..] | [b' ' | b'\n', rest @ ..] => {
                if !name.is_empty() {
                    files.push(OsString::from_vec(std::mem::take(&mut name)).into());
                }
                rest
            }
            [byte, rest @ ..] => {
                name.push(*byte);
                rest
            }
            [] => return (name.is_empty() && !files.is_empty()).then_some(files),
        };
    }
}
