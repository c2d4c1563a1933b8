//! Chooses a clang, and tells it from every other, without starting it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tc_ir::{Code, Diagnostic, Result};

use super::dependencies::Dependencies;
use super::stamp::{Moment, Stamped};
use super::store::Store;
use crate::cache::Key;
use crate::cache::encoding::{Encode, encode_fields};

const OLDEST: u64 = 15;
/// What the system searches if there is no `PATH`.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

pub struct Clang {
    /// As messages call it.
    pub name: PathBuf,
    /// Where it was found.
    pub path: PathBuf,
    /// The same, with links followed.
    pub program: PathBuf,
    major: Option<u64>,
    /// It changes with the program, its libraries and its configuration. A wrapper has none, since
    /// that may do something else each time.
    pub identity: Option<Key>,
}
encode_fields!(Clang: name, path, program, major, identity);

impl Clang {
    /// `$CLANG`, or else the newest on the path. `source` is the file that needs it.
    pub fn find(source: &Path, store: Option<&Store>) -> Result<Self> {
        let variable = |name| std::env::var_os(name).unwrap_or_default();
        let (named, libraries) = (variable("CLANG"), variable("LD_LIBRARY_PATH"));
        let path = std::env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        // Listing the folders of the path takes as long as compiling a small kernel's bitcode.
        let key = Store::key("choice", [&named, &path, &libraries].map(|it| it.as_bytes()));
        if let Some(entry) = store.and_then(|store| store.recall(key)) {
            return Ok(entry.value);
        }
        let mut survey = Survey { now: Moment::now(), seen: Vec::new() };
        let Some(mut clang) = survey.choose(&named, &path) else {
            let wanted = if named.is_empty() { "clang".as_ref() } else { &*named };
            return Err(missing(source, &format!("{}, which was not found", wanted.display())));
        };
        clang.require_recent(clang.major, source)?;
        if let Some(store) = store {
            clang.identity = survey.identify(&clang, &libraries);
            if clang.identity.is_some() {
                clang.major = clang.major();
                clang.require_recent(clang.major, source)?;
            }
            // A failure only costs the next process the same search.
            let _ = store.remember(key, &Dependencies::on_installation(survey.seen), &clang);
        }
        Ok(clang)
    }

    /// Its version. If its name and place do not show that, it is started and asked.
    pub fn major(&self) -> Option<u64> {
        self.major.or_else(|| {
            let answer = Command::new(&self.path).arg("--version").stdin(Stdio::null()).output();
            major_of(str::from_utf8(&answer.ok()?.stdout).ok()?.split_once("clang version ")?.1)
        })
    }

    pub fn require_recent(&self, major: Option<u64>, source: &Path) -> Result<()> {
        let Some(old @ ..OLDEST) = major else { return Ok(()) };
        let path = self.path.display();
        Err(missing(source, &format!("clang {OLDEST} or later, and {path} is clang {old}")))
    }
}

fn missing(source: &Path, what: &str) -> Diagnostic {
    Diagnostic::new(Code::CompilerMissing, format!("{} needs {what}", source.display())).with_hint(
        format!("install clang {OLDEST} or later (Debian, Ubuntu: clang-19), or name one in CLANG"),
    )
}

/// The number that `version` starts with.
fn major_of(version: &str) -> Option<u64> {
    version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// Looks at files, and keeps their stamps.
struct Survey {
    now: Moment,
    seen: Vec<Stamped>,
}

impl Survey {
    fn note(&mut self, path: &Path) {
        self.seen.push(Stamped::new(path.to_owned(), self.now));
    }

    /// The entries of `folder` whose names are `wanted`, sorted.
    fn list(&mut self, folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        self.note(folder);
        let names = folder.read_dir().into_iter().flatten().flatten().map(|it| it.file_name());
        let names = names.filter(|name| name.to_str().is_some_and(&wanted));
        let mut paths = Vec::from_iter(names.map(|name| folder.join(name)));
        paths.sort();
        paths
    }

    fn choose(&mut self, named: &OsStr, path: &OsStr) -> Option<Clang> {
        let mut folders = std::env::split_paths(path);
        if named.as_bytes().contains(&b'/') {
            return self.examine(named, named.into());
        } else if !named.is_empty() {
            return folders.find_map(|it| self.examine(named, Path::new(".").join(it).join(named)));
        }
        let is_clang = |name: &str| name == "clang" || number_in(name).is_some();
        let mut best: Option<Clang> = None;
        let mut listed = Vec::new();
        for folder in folders {
            // `/bin` is often a link to `/usr/bin`.
            let real = folder.canonicalize().unwrap_or(folder.clone());
            if listed.contains(&real) {
                self.note(&folder);
                continue;
            }
            listed.push(real);
            for path in self.list(&folder, is_clang) {
                let found = self.examine(&OsString::from(path.file_name()?), path);
                // One whose version is unknown may still do, unlike one that is too old.
                let rank = |it: &Option<Clang>| {
                    it.as_ref().map(|it| it.major.map_or(2 * OLDEST - 1, |major| 2 * major))
                };
                if rank(&found) > rank(&best) {
                    best = found;
                }
            }
        }
        best
    }

    fn examine(&mut self, name: &OsStr, path: PathBuf) -> Option<Clang> {
        self.note(&path);
        path.metadata().ok().filter(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)?;
        let program = path.canonicalize().ok()?;
        let number = |path: &Path| number_in(path.file_name()?.to_str()?);
        let major = number(&path).or(number(&program)).or_else(|| {
            // Its own headers are in `lib/clang/VERSION`. If there are several, any may be its.
            let folder =
                Some(&program).filter(|it| is_compiler(it))?.with_file_name("../lib/clang");
            let versions = self.list(&folder, |_| true);
            let majors = versions.iter().filter_map(|it| major_of(it.file_name()?.to_str()?));
            Some((majors.clone().min()?, majors.max()?)).filter(|(a, b)| a == b).map(|it| it.0)
        });
        Some(Clang { name: name.into(), path, program, major, identity: None })
    }

    fn identify(&mut self, clang: &Clang, library_path: &OsStr) -> Option<Key> {
        let program = Some(&clang.program).filter(|it| is_compiler(it))?;
        let mut parts = vec![clang.path.clone(), program.clone()];
        parts.extend(self.list(program.parent()?, |name| name.ends_with(".cfg")));
        let is_library = |name: &str| {
            (name.starts_with("libclang") || name.starts_with("libLLVM")) && !name.ends_with(".a")
        };
        let beside = ["../lib", "../lib64"].map(|folder| program.with_file_name(folder));
        let named = std::env::split_paths(library_path).filter(|_| !library_path.is_empty());
        for folder in named.chain(beside) {
            parts.extend(self.list(&folder, is_library));
        }
        let parts = Vec::from_iter(parts.into_iter().map(|path| Stamped::new(path, self.now)));
        let is_settled = parts.iter().all(|part| part.stamp.is_some());
        let identity = is_settled.then(|| Key::of(&[parts.encoded()]));
        self.seen.extend(parts);
        identity
    }
}

/// The 19 of `clang-19`.
fn number_in(name: &str) -> Option<u64> {
    name.strip_prefix("clang-")?.parse().ok()
}

/// Whether this is neither a script nor a program such as ccache.
fn is_compiler(program: &Path) -> bool {
    let mut start = [0; 2];
    program.file_name().is_some_and(|name| name.as_bytes().starts_with(b"clang"))
        && File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start != *b"#!"
}
