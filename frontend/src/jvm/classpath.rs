//! Where classes come from. Nothing is opened until a class is looked for in it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, Frame, Result};

use super::class::{Class, Member, source_name};
use super::index::{Index, Listed};
use super::jar::Jar;
use super::live::Live;
use super::statics::Verdicts;

pub(super) const MAX_CLASS_BYTES: u64 = 64 << 20;

/// How many files and folders are looked at for names near a missing one.
const MAX_FILES_SURVEYED: usize = 20_000;

enum Root {
    Unopened(PathBuf),
    Absent(PathBuf),
    Folder(PathBuf),
    Jar(Box<Jar>),
}

/// The classes that a kernel may use.
#[derive(Default)]
pub struct ClassPath {
    roots: Vec<Root>,
    /// `None` records that no root has the class.
    loaded: FxHashMap<String, Option<Arc<Class>>>,
    /// For the [listing](Self::listing), once [asked for](Self::keep_listing).
    pub(super) translated: Option<Vec<(Arc<Class>, Member)>>,
    /// By package; `None` is for all of them.
    indices: FxHashMap<Option<String>, Index>,
    pub(super) verdicts: Verdicts,
    /// The texts of source files that belong to the program, but that could not be compiled.
    pub(super) unread_sources: Vec<String>,
    /// What stands in place of the roots.
    pub(super) live: Option<Live>,
    /// Where the bits of a half float were taken as its value. `None` keeps them as bits.
    pub widened_halves: Option<Vec<Frame>>,
}

impl ClassPath {
    /// A class path as `java` takes it: folders, jars and `folder/*`.
    pub fn new(path: impl AsRef<OsStr>) -> Self {
        let mut roots = Vec::new();
        for entry in std::env::split_paths(&path) {
            match entry.parent().filter(|_| entry.ends_with("*")) {
                Some(folder) => roots.extend(jars_in(or_current(folder)).map(Root::Unopened)),
                None => roots.push(Root::Unopened(or_current(&entry).into())),
            }
        }
        ClassPath { roots, ..ClassPath::default() }
    }

    /// The class in one `.class` file, with its name. Other classes are looked for where its
    /// package puts the root, or else beside it.
    pub fn of_class_file(path: &Path) -> Result<(Self, String)> {
        let bytes = read_class_file(path).map_err(|error| unreadable(path, &error))?;
        let mut classes = ClassPath::default();
        let name = classes.define(bytes, &path.display().to_string())?;
        let whole = std::path::absolute(path).map_err(|error| unreadable(path, &error))?;
        let is_in_package = whole.ends_with(format!("{name}.class"));
        let depth = if is_in_package { name.split('/').count() } else { 1 };
        classes.roots.extend(whole.ancestors().nth(depth).map(|root| Root::Folder(root.into())));
        Ok((classes, name))
    }

    /// Adds a class from memory, ahead of every folder and jar, and returns its name.
    pub fn add_class(&mut self, bytes: Vec<u8>) -> Result<String> {
        self.define(bytes, "the class")
    }

    fn define(&mut self, bytes: Vec<u8>, origin: &str) -> Result<String> {
        let class = parse(bytes, origin)?;
        let name = class.name.clone();
        self.loaded.insert(name.clone(), Some(Arc::new(class)));
        self.verdicts.clear();
        Ok(name)
    }

    /// The class with the internal name `name`, which must exist.
    pub(super) fn class(&mut self, name: &str) -> Result<Arc<Class>> {
        self.find(name)?.ok_or_else(|| not_found(name))
    }

    pub(super) fn find(&mut self, name: &str) -> Result<Option<Arc<Class>>> {
        if let Some(known) = self.loaded.get(name) {
            return Ok(known.clone());
        }
        // A name comes from untrusted bytecode, and must not lead out of a folder.
        let is_plain = |part: &str| !part.is_empty() && !part.contains(['.', '\\', ':', '\0']);
        if is_jdk(name) || !name.split('/').all(is_plain) {
            return Ok(None);
        }
        let file = format!("{name}.class");
        let mut bytes = self.live.as_ref().and_then(|live| live.jvm.class_file(name));
        for root in &mut self.roots {
            bytes = root.read(&file)?;
            if bytes.is_some() {
                break;
            }
        }
        // On a file system that ignores case, this may be another class.
        let found = bytes.map(|bytes| parse(bytes, &file)).transpose()?;
        let found = found.filter(|class| class.name == name).map(Arc::new);
        self.loaded.insert(name.to_owned(), found.clone());
        Ok(found)
    }

    /// The classes that have been read or added so far.
    pub(super) fn loaded(&self) -> impl Iterator<Item = &Arc<Class>> {
        self.loaded.values().flatten()
    }

    /// The classes that may have all of `texts` in their constant pools: those of one `package`,
    /// or else of all but the `ignored`.
    pub(super) fn classes_with(
        &mut self,
        texts: &[&str],
        package: Option<&str>,
        ignored: fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        if self.is_live() {
            let message = "a class loader does not list its classes";
            return Err(Diagnostic::new(Code::StaticField, message));
        }
        let wanted = |name: &str| match package {
            Some(package) => name.strip_prefix(package).is_some_and(|rest| !rest.contains('/')),
            None => !ignored(name),
        };
        let key = package.map(str::to_owned);
        if !self.indices.contains_key(&key) {
            let mut files = Vec::new();
            // No JVM would run the classes of a root that cannot be opened.
            self.roots.iter_mut().for_each(|root| _ = root.open());
            for root in &self.roots {
                match root {
                    Root::Folder(folder) => {
                        files.extend(Listed::in_folder(folder, package, wanted)?)
                    }
                    Root::Jar(jar) => files.extend(Listed::in_jar(jar, wanted)),
                    Root::Unopened(_) | Root::Absent(_) => {}
                }
            }
            self.indices.insert(key.clone(), Index::new(&files));
        }
        let has_all = |class: &Class| {
            texts.iter().all(|text| class.pool.texts().any(|known| known == text.as_bytes()))
        };
        // Those that were added from memory are in no root.
        let loaded = self.loaded().filter(|it| wanted(&it.name) && has_all(it));
        let names = self.indices[&key].classes_with(texts).chain(loaded.map(|it| it.name.as_str()));
        Ok(names.map(str::to_owned).collect())
    }

    /// The name that the class file at the path `name` gives its own class.
    pub(super) fn declared_name(&mut self, name: &str) -> Option<String> {
        let file = format!("{name}.class");
        let bytes = self.roots.iter_mut().find_map(|root| root.read(&file).ok()?)?;
        Some(parse(bytes, &file).ok()?.name.to_string())
    }

    /// The entries that were looked in and do not exist, and whether that is all of them.
    pub(super) fn absent_roots(&self) -> (Vec<&Path>, bool) {
        let absent = self.roots.iter().filter_map(|root| match root {
            Root::Absent(path) => Some(path.as_path()),
            _ => None,
        });
        let absent: Vec<_> = absent.collect();
        let all = absent.len() == self.roots.len();
        (absent, all)
    }

    /// The internal names of the classes in the roots opened so far.
    pub(super) fn survey(&self) -> Vec<String> {
        let mut files = Vec::new();
        for root in &self.roots {
            match root {
                Root::Folder(folder) => survey_folder(folder, &mut files),
                Root::Jar(jar) => files.extend(jar.files().map(str::to_owned)),
                Root::Unopened(_) | Root::Absent(_) => {}
            }
        }
        let in_roots = files.iter().filter_map(|file| file.strip_suffix(".class"));
        let loaded = self.loaded().map(|class| class.name.as_str());
        in_roots.chain(loaded).map(str::to_owned).collect()
    }
}

impl Root {
    fn open(&mut self) -> Result<()> {
        if let Root::Unopened(path) = self {
            *self = match fs::metadata(&path) {
                Ok(metadata) if metadata.is_dir() => Root::Folder(path.clone()),
                Ok(_) => Root::Jar(Box::new(Jar::open(path)?)),
                Err(error) if is_absent(&error) => Root::Absent(path.clone()),
                Err(error) => return Err(unreadable(path, &error)),
            };
        }
        Ok(())
    }

    fn read(&mut self, file: &str) -> Result<Option<Vec<u8>>> {
        self.open()?;
        match self {
            Root::Unopened(_) | Root::Absent(_) => Ok(None),
            Root::Jar(jar) => jar.read(file),
            Root::Folder(folder) => {
                let path = folder.join(file);
                match read_class_file(&path) {
                    Err(error) if is_absent(&error) => Ok(None),
                    result => result.map(Some).map_err(|error| unreadable(&path, &error)),
                }
            }
        }
    }
}

/// Whether the class can only come from the JDK, which tc never reads.
pub(super) fn is_jdk(class: &str) -> bool {
    class.starts_with("java/") || class.starts_with('[')
}

fn parse(bytes: Vec<u8>, origin: &str) -> Result<Class> {
    if bytes.len() as u64 > MAX_CLASS_BYTES {
        return Err(too_large(origin));
    }
    Class::parse(bytes).map_err(|malformed| malformed.of(origin))
}

/// Stops one byte past the limit.
pub(super) fn read_class_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_CLASS_BYTES) as usize + 1);
    file.take(MAX_CLASS_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn or_current(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

/// Sorted, so that the same input gives the same output.
fn jars_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_jar = |path: &PathBuf| path.extension().is_some_and(|e| e.eq_ignore_ascii_case("jar"));
    let mut jars: Vec<_> = paths.filter(is_jar).collect();
    jars.sort();
    jars.into_iter()
}

fn survey_folder(root: &Path, files: &mut Vec<String>) {
    let (mut folders, mut budget) = (vec![String::new()], 0..MAX_FILES_SURVEYED);
    while let Some(folder) = folders.pop() {
        for (entry, _) in
            fs::read_dir(root.join(&folder)).into_iter().flatten().flatten().zip(&mut budget)
        {
            let name = format!("{folder}{}", entry.file_name().display());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(name + "/");
            } else {
                files.push(name);
            }
        }
    }
}

fn is_absent(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    matches!(error.kind(), NotFound | NotADirectory | InvalidFilename)
}

pub(super) fn not_found(class: &str) -> Diagnostic {
    let message = format!("class `{}` is not on the class path", source_name(class));
    Diagnostic::new(Code::ClassNotFound, message)
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(Code::UnreadableFile, format!("cannot read `{}`: {error}", path.display()))
}

pub(super) fn too_large(file: &str) -> Diagnostic {
    let message = format!("`{file}` is larger than {} MiB", MAX_CLASS_BYTES >> 20);
    Diagnostic::new(Code::InputTooLarge, message).with_hint("check that this is a class file")
}
