//! What a compilation found in the file system, and whether it would still find that.
//!
//! The files that clang read are not enough. A header that appears earlier on the search path, or
//! beside the file that includes it, changes the result too. So for each name that clang may have
//! looked for, and each folder in which it may have looked, we keep whether there is such a file.
//! Most of that is checked by the stamps of the folders alone.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use super::lookups::{Author, names_asked_for};
use super::stamp::{Moment, Stamp, Stamped, Steadiness};
use crate::cache::Key;
use crate::cache::encoding::encode_fields;

/// Why a result cannot be cached.
pub type Doubt = String;

/// What clang tells of one run.
pub struct Trace {
    /// It had read no source or header by then.
    pub start: Moment,
    pub files: Vec<PathBuf>,
    /// Names that it may have looked for, besides those that the files tell of.
    pub names: Vec<PathBuf>,
    /// With the folders that it left out, since they do not exist or came twice.
    pub search_path: Vec<PathBuf>,
    /// Files and folders that decide what clang's driver does.
    pub installation: Vec<PathBuf>,
}

#[derive(Clone, Default)]
pub struct Dependencies {
    /// Any change of these counts.
    installation: Vec<Stamped>,
    files: Vec<ReadFile>,
    searches: Vec<Search>,
}
encode_fields!(Dependencies: installation, files, searches);

#[derive(Clone)]
struct ReadFile {
    path: PathBuf,
    stamp: Stamp,
    contents: Key,
}
encode_fields!(ReadFile: path, stamp, contents);

/// Each of the names in each of the folders.
#[derive(Clone)]
struct Search {
    names: Vec<PathBuf>,
    folders: Vec<Folder>,
}
encode_fields!(Search: names, folders);

#[derive(Clone)]
struct Folder {
    path: PathBuf,
    /// clang searches a folder only once, whatever it is called.
    inode: u64,
    /// Which of the names it has a file of.
    found: Vec<PathBuf>,
    /// `found` is right while none of these changes.
    guards: Vec<Stamped>,
}
encode_fields!(Folder: path, inode, found, guards);

impl Dependencies {
    pub fn on_installation(installation: Vec<Stamped>) -> Self {
        Dependencies { installation, ..Self::default() }
    }

    /// Adds what a run depended on. The folders `own` hold tc's files, which the key covers.
    pub fn add(&mut self, trace: Trace, own: &[&Path]) -> Result<(), Doubt> {
        let is_own = |path: &Path| {
            own.iter().any(|own| path.strip_prefix(own).is_ok_and(|rest| !leads_up(rest)))
        };
        let known: HashSet<_> = self.files.iter().map(|file| file.path.clone()).collect();
        let mut steadiness = Steadiness::since(trace.start);
        let mut names = BTreeSet::from_iter(trace.names);
        let mut folders: BTreeSet<_> = trace.search_path.iter().map(|it| bare(it)).collect();
        let search_path = folders.clone();
        for path in trace.files.iter().map(|it| bare(it)).filter(|it| !known.contains(*it)) {
            // A file that was found beside its includer was looked for nowhere else.
            let spellings = search_path.iter().filter_map(|folder| path.strip_prefix(folder).ok());
            names.extend(spellings.filter(|name| name.is_relative()).map(Path::to_owned));
            if !is_own(path) {
                let (file, text) = ReadFile::new(path, &mut steadiness)?;
                let asked = names_asked_for(&text, Author::of(path));
                names.extend(asked.map_err(|doubt| format!("{} {doubt}", path.display()))?);
                folders.extend(path.parent());
                self.files.push(file);
            }
        }
        // `-include` and `#embed` look in the working directory.
        folders.insert(Path::new(""));
        folders.retain(|folder| !is_own(folder));

        let (old_names, old_folders) = (self.names().cloned().collect(), self.folders());
        let new_folders = folders.iter().copied().filter(|it| !old_folders.contains(*it));
        let for_old_names = Search::new(old_names, new_folders, &mut steadiness)?;
        self.names().for_each(|name| _ = names.remove(name));
        let for_new_names = Search::new(Vec::from_iter(names), folders, &mut steadiness)?;
        self.searches.extend([for_old_names, for_new_names]);

        for path in trace.installation {
            if self.installation.iter().all(|known| known.path != path) {
                self.installation.push(Stamped::new(path, trace.start));
            }
        }
        Ok(())
    }

    /// Those that clang may have looked for.
    pub fn names(&self) -> impl Iterator<Item = &PathBuf> {
        self.searches.iter().flat_map(|search| &search.names)
    }

    /// Those in which all the names have been looked for.
    fn folders(&self) -> HashSet<PathBuf> {
        let folders = self.searches.last().into_iter().flat_map(|search| &search.folders);
        folders.map(|folder| folder.path.clone()).collect()
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.path)
    }

    /// Whether the file at `path` had this text.
    pub fn has_read(&self, path: &Path, text: &[u8]) -> bool {
        self.files.iter().any(|file| file.path == bare(path) && file.contents == Key::of(&[text]))
    }

    pub fn are_unchanged(&self) -> bool {
        self.installation.iter().all(Stamped::is_unchanged)
            && self.files_are_unchanged()
            && self.searches.iter().all(Search::is_unchanged)
    }

    fn files_are_unchanged(&self) -> bool {
        let stamps = Vec::from_iter(self.files.iter().map(|file| Stamp::of(&file.path)));
        let pairs = || self.files.iter().zip(&stamps);
        let mut touched = pairs().filter(|(file, now)| file.stamp != **now).peekable();
        // To `#pragma once`, a link to a file differs from a copy of it.
        let has_same_links = || {
            let links: HashSet<_> = pairs().map(|(it, now)| (it.stamp.inode, now.inode)).collect();
            let (before, after): (HashSet<_>, HashSet<_>) = links.iter().copied().unzip();
            before.len() == links.len() && after.len() == links.len()
        };
        touched.peek().is_none()
            || touched.all(|(file, _)| {
                read_regular(&file.path).is_some_and(|text| Key::of(&[text]) == file.contents)
            }) && has_same_links()
    }
}

impl ReadFile {
    fn new(path: &Path, steadiness: &mut Steadiness) -> Result<(Self, Vec<u8>), Doubt> {
        let stamp = Stamp::of(path);
        let text = read_regular(path).ok_or(format!("{} is no plain file", path.display()))?;
        require_steady(path, steadiness)?;
        Ok((ReadFile { path: path.to_owned(), stamp, contents: Key::of(&[&text]) }, text))
    }
}

impl Search {
    fn new<'p>(
        names: Vec<PathBuf>,
        folders: impl IntoIterator<Item = &'p Path>,
        steadiness: &mut Steadiness,
    ) -> Result<Self, Doubt> {
        let folders = Vec::from_iter(folders.into_iter().map(|path| Folder::new(path, &names)));
        for folder in &folders {
            for name in &folder.found {
                require_steady(&folder.path.join(name), steadiness)?;
            }
        }
        Ok(Search { names, folders })
    }

    fn is_unchanged(&self) -> bool {
        self.folders.iter().all(|old| {
            old.guards.iter().all(Stamped::is_unchanged) || {
                let new = Folder::new(&old.path, &self.names);
                new.inode == old.inode && new.found == old.found
            }
        })
    }
}

impl Folder {
    fn new(path: &Path, names: &[PathBuf]) -> Self {
        let mut folder =
            Folder { path: path.to_owned(), inode: 0, found: Vec::new(), guards: Vec::new() };
        if names.is_empty() {
            return folder;
        }
        let (now, root) = (Moment::now(), path.join("."));
        folder.inode = Stamp::of(&root).inode;
        folder.guards.push(Stamped::new(root.clone(), now));
        let mut dead_ends = HashSet::new();
        for name in names {
            let mut place = root.clone();
            for step in name {
                place.push(step);
                if dead_ends.contains(&place) {
                    break;
                }
                if folder.guards.iter().any(|guard| guard.path == place) {
                    continue;
                }
                let Ok(entry) = place.symlink_metadata() else {
                    dead_ends.insert(place.clone());
                    break;
                };
                // What a link leads to can come and go without any change of the link's folder.
                if !entry.is_file() {
                    folder.guards.push(Stamped::new(place.clone(), now));
                }
            }
            if !dead_ends.contains(&place) && place.metadata().is_ok_and(|it| !it.is_dir()) {
                folder.found.push(name.clone());
            }
        }
        folder
    }
}

fn require_steady(path: &Path, steadiness: &mut Steadiness) -> Result<(), Doubt> {
    let doubt = || format!("{} may have changed while clang ran", path.display());
    steadiness.holds_for(path).then_some(()).ok_or_else(doubt)
}

/// A pipe or a device gives something else each time, and so do the files that claim to be empty
/// and are not, as under `/proc`.
pub fn read_regular(path: &Path) -> Option<Vec<u8>> {
    let size = path.metadata().ok().filter(|it| it.is_file())?.len();
    std::fs::read(path).ok().filter(|text| text.len() as u64 == size)
}

pub fn leads_up(path: &Path) -> bool {
    path.components().any(|step| step == Component::ParentDir)
}

/// Without `./` in front, as clang lists files.
fn bare(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}
