//! Tells from a file's metadata alone that it has not changed.
//!
//! Every change sets a file's `ctime`, and no program can set that back. But the clock that sets it
//! moves in ticks, so a second change within one tick leaves the same time. A stamp therefore counts
//! only if the file's last change was in an earlier tick than the look at its contents.

use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::cache::encoding::encode_fields;

const SECOND: u64 = 1_000_000_000;

/// A time in nanoseconds, by the clock that dates files.
#[derive(Clone, Copy)]
pub struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        #[cfg(target_os = "linux")]
        const CLOCK: libc::clockid_t = libc::CLOCK_REALTIME_COARSE;
        #[cfg(not(target_os = "linux"))]
        const CLOCK: libc::clockid_t = libc::CLOCK_REALTIME;
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call only writes `time`. If it fails, every file counts as just changed.
        unsafe { libc::clock_gettime(CLOCK, &mut time) };
        Moment(nanoseconds(time.tv_sec, time.tv_nsec))
    }

    /// Whether a file was last changed before this.
    fn follows(self, stamp: &Stamp) -> bool {
        // Some file systems round to 10 ms, to a second or to two.
        let rounding = if stamp.changed.is_multiple_of(SECOND / 100) { 2 * SECOND } else { 0 };
        stamp.changed.saturating_add(rounding) < self.0
    }
}

fn nanoseconds(seconds: i64, rest: i64) -> u64 {
    (seconds as u64).wrapping_mul(SECOND).wrapping_add(rest as u64)
}

/// The default stands for a file that does not exist.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Stamp {
    pub inode: u64,
    size: u64,
    modified: u64,
    changed: u64,
}
encode_fields!(Stamp: inode, size, modified, changed);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        path.metadata().as_ref().map(Self::from).unwrap_or_default()
    }
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        Stamp {
            inode: file.ino(),
            size: file.size(),
            modified: nanoseconds(file.mtime(), file.mtime_nsec()),
            changed: nanoseconds(file.ctime(), file.ctime_nsec()),
        }
    }
}

#[derive(Clone)]
pub struct Stamped {
    pub path: PathBuf,
    /// There is none if the file had only just changed.
    pub stamp: Option<Stamp>,
}
encode_fields!(Stamped: path, stamp);

impl Stamped {
    /// It speaks for what was seen of the file after `since`.
    pub fn new(path: PathBuf, since: Moment) -> Self {
        Stamped { stamp: Some(Stamp::of(&path)).filter(|stamp| since.follows(stamp)), path }
    }

    pub fn is_unchanged(&self) -> bool {
        self.stamp.is_some_and(|stamp| stamp == Stamp::of(&self.path))
    }
}

/// Finds out whether a path has led to the same, unchanged file since some moment.
pub struct Steadiness {
    since: Moment,
    steady: HashSet<PathBuf>,
}

impl Steadiness {
    pub fn since(since: Moment) -> Self {
        Steadiness { since, steady: HashSet::new() }
    }

    /// Renaming a folder, or pointing a link elsewhere, changes none of the files below it. So each
    /// step of the path is looked at.
    pub fn holds_for(&mut self, path: &Path) -> bool {
        if path.as_os_str().is_empty() || !self.steady.insert(path.to_owned()) {
            return true;
        }
        let holds = self.holds_for_last_step(path).unwrap_or(false)
            && path.parent().is_none_or(|parent| self.holds_for(parent));
        if !holds {
            self.steady.remove(path);
        }
        holds
    }

    fn holds_for_last_step(&mut self, path: &Path) -> std::io::Result<bool> {
        let metadata = path.symlink_metadata()?;
        let stamp = Stamp::from(&metadata);
        // A folder that gains or loses an entry gets both times, and one that is moved gets one.
        let is_same =
            self.since.follows(&stamp) || metadata.is_dir() && stamp.modified == stamp.changed;
        if is_same && metadata.is_symlink() {
            return Ok(self.holds_for(&path.with_file_name(path.read_link()?)));
        }
        Ok(is_same)
    }
}
