//! What clang and GPU drivers have built, in a folder that processes share.
//!
//! An entry is a file named by its key: a version line, a checksum and the binary. It is renamed
//! into place, so it is whole or absent; one that is damaged all the same is a miss. Entries are
//! spread over shelves, so that keeping to the size limit reads only a small folder.
//!
//! An entry is code, and anybody can compute a checksum. So only what nobody but the user or root
//! could have written is used.

pub(crate) mod encoding;

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crc32fast::Hasher as Crc;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

const HEADER: &[u8] = b"tc driver binary 1\n";
/// Starts the name of an entry, and of one that is being written. No other file is ever deleted.
const PREFIX: &str = "tc-binary-";
const SHELVES: u8 = 16;
const MAX_BYTES: u64 = 256 << 20;
/// Each write looks at every entry of its shelf.
const MAX_ON_SHELF: usize = 512;
/// An entry's last use is noted no more exactly than this, so that most reads write nothing.
const USE_PRECISION: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key([u8; 32]);

impl Key {
    pub fn of(parts: &[impl AsRef<[u8]>]) -> Self {
        let mut hash = Sha256::new();
        for part in parts.iter().map(AsRef::as_ref) {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        Key(hash.finalize().into())
    }

    fn checksum(self, binary: &[u8]) -> [u8; 32] {
        Key::of(&[&self.0[..], binary]).0
    }
}

pub struct DiskCache {
    folder: PathBuf,
    shelf_bytes: u64,
}

impl DiskCache {
    /// In `$TC_CACHE_DIR`, or else in the user's cache folder. An empty variable turns it off.
    pub fn of_user() -> Option<Self> {
        let folder = match std::env::var_os("TC_CACHE_DIR") {
            Some(folder) if folder.is_empty() => return None,
            Some(folder) => std::path::absolute(folder).ok()?,
            None => etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("tc"),
        };
        Some(DiskCache { folder, shelf_bytes: MAX_BYTES / u64::from(SHELVES) })
    }

    pub(crate) fn place(&self) -> &Path {
        &self.folder
    }

    fn shelf(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{:x}", key.0[0] % SHELVES))
    }

    fn path(&self, key: Key) -> PathBuf {
        let halves = key.0.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let digits = halves.filter_map(|half| char::from_digit(half.into(), 16));
        self.shelf(key).join(String::from_iter(PREFIX.chars().chain(digits)))
    }

    /// Why the folders that would hold `key` are not to be used, if so.
    pub fn objection(&self, key: Key) -> Option<String> {
        [self.folder.clone(), self.shelf(key)].into_iter().find_map(|folder| {
            let problem = exposure(&folder.metadata().ok().filter(Metadata::is_dir)?)?;
            Some(format!("the disk cache is not used: {} {problem}", folder.display()))
        })
    }

    pub fn read(&self, key: Key) -> Option<Vec<u8>> {
        let bytes = self.read_bytes(key)?;
        let (checksum, binary) = bytes.strip_prefix(HEADER)?.split_first_chunk()?;
        (*checksum == key.checksum(binary)).then(|| binary.to_vec())
    }

    pub fn write(&self, key: Key, binary: &[u8]) -> io::Result<()> {
        self.write_bytes(key, &[HEADER, &key.checksum(binary), binary].concat())
    }

    /// Keeps `bytes` as they are, for another program to open. The result finds them again.
    pub(crate) fn write_file(&self, owner: Key, bytes: &[u8]) -> io::Result<Key> {
        let key = file_key(owner, bytes);
        self.write_bytes(key, bytes).map(|()| key)
    }

    /// The file that [`write_file`](Self::write_file) made, if it is undamaged.
    pub(crate) fn file(&self, owner: Key, key: Key) -> Option<PathBuf> {
        let (file, _) = self.open(key).filter(|_| self.objection(key).is_none())?;
        // Such a file has megabytes, and a buffer for all of them costs more than the checksum.
        let (mut reader, mut sum) = (BufReader::with_capacity(1 << 16, file), Crc::new());
        while let piece @ [_, ..] = reader.fill_buf().ok()? {
            sum.update(piece);
            let length = piece.len();
            reader.consume(length);
        }
        (key == file_key_of(owner, sum)).then(|| self.path(key))
    }

    /// A folder with these names and texts, for another program to open. It is one entry.
    pub(crate) fn folder(&self, key: Key, files: &[(&str, &str)]) -> io::Result<PathBuf> {
        let folder = self.path(key);
        make_folder(&folder)?;
        let metadata = folder.metadata()?;
        if let Some(problem) = self.objection(key).or(exposure(&metadata).map(str::to_owned)) {
            return Err(io::Error::other(problem));
        }
        note_use(&File::open(&folder)?, &metadata);
        for (name, text) in files {
            let path = folder.join(name);
            if self.read_trusted(&path).as_deref() != Some(text.as_bytes()) {
                replace(&path, text.as_bytes())?;
            }
        }
        Ok(folder)
    }

    /// Whether it is worth building something only to write it.
    pub(crate) fn is_writable(&self, key: Key) -> bool {
        let shelf = self.shelf(key);
        make_folder(&shelf).is_ok() && tempfile::tempfile_in(shelf).is_ok()
    }

    fn open(&self, key: Key) -> Option<(File, Metadata)> {
        let (file, metadata) = open_trusted(&self.path(key))?;
        note_use(&file, &metadata);
        Some((file, metadata))
    }

    fn read_bytes(&self, key: Key) -> Option<Vec<u8>> {
        self.read_whole(self.open(key)?)
    }

    fn read_trusted(&self, path: &Path) -> Option<Vec<u8>> {
        self.read_whole(open_trusted(path)?)
    }

    fn read_whole(&self, (mut file, metadata): (File, Metadata)) -> Option<Vec<u8>> {
        let mut bytes = vec![0; metadata.len().min(self.shelf_bytes) as usize];
        file.read_exact(&mut bytes).ok().map(|()| bytes)
    }

    fn write_bytes(&self, key: Key, bytes: &[u8]) -> io::Result<()> {
        // It would push out all the others, and then itself.
        if bytes.len() as u64 > self.shelf_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let shelf = self.shelf(key);
        make_folder(&shelf)?;
        replace(&self.path(key), bytes)?;
        self.evict(&shelf)
    }

    /// Keeps the most recently used entries that fit.
    fn evict(&self, shelf: &Path) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            entry.file_name().to_str()?.strip_prefix(PREFIX)?;
            let metadata = entry.metadata().ok()?;
            let size = if metadata.is_dir() { folder_size(&entry.path()) } else { metadata.len() };
            Some((metadata.modified().ok()?, size, entry.path()))
        };
        let mut entries = Vec::from_iter(fs::read_dir(shelf)?.flatten().filter_map(describe));
        entries.sort_unstable();
        let mut total = 0;
        for (newer, (_, size, path)) in entries.into_iter().rev().enumerate() {
            total += size;
            if total > self.shelf_bytes || newer >= MAX_ON_SHELF {
                // Another process may have been quicker.
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
        }
        Ok(())
    }
}

fn file_key(owner: Key, bytes: &[u8]) -> Key {
    let mut sum = Crc::new();
    sum.update(bytes);
    file_key_of(owner, sum)
}

fn file_key_of(owner: Key, sum: Crc) -> Key {
    Key::of(&[&owner.0[..], &sum.finalize().to_le_bytes()])
}

fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn folder_size(path: &Path) -> u64 {
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// A reader sees the old file or the new one, and never a part.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new().prefix(PREFIX).tempfile_in(path.with_file_name(""))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

fn open_trusted(path: &Path) -> Option<(File, Metadata)> {
    let file = File::open(path).ok()?;
    // Asking the open file leaves no moment in which a folder above it could be swapped.
    let metadata = file.metadata().ok()?;
    exposure(&metadata).is_none().then_some((file, metadata))
}

/// This only postpones an eviction, so a read-only folder serves as well.
fn note_use(entry: &File, metadata: &Metadata) {
    let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
    if age.is_none_or(|age| age > USE_PRECISION) {
        let _ = entry.set_modified(SystemTime::now());
    }
}

/// How somebody else could change a file or folder.
fn exposure(metadata: &Metadata) -> Option<&'static str> {
    // SAFETY: this only reads an id.
    if ![0, unsafe { libc::geteuid() }].contains(&metadata.uid()) {
        return Some("belongs to another user");
    }
    (metadata.mode() & 0o022 != 0).then_some("can be written by other users")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache_in(folder: &Path) -> DiskCache {
        DiskCache { folder: folder.join("not yet made"), shelf_bytes: 4000 }
    }

    /// All on one shelf.
    fn key(number: u8) -> Key {
        Key([number * SHELVES; 32])
    }

    #[test]
    fn any_damage_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path());
        cache.write(key(1), b"binary").unwrap();
        assert_eq!(cache.read(key(1)).unwrap(), b"binary");
        let whole = fs::read(cache.path(key(1))).unwrap();
        fs::copy(cache.path(key(1)), cache.path(key(2))).unwrap();
        assert_eq!(cache.read(key(2)), None);
        for position in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[position] ^= 1;
            for damaged in [&flipped, &whole[..position]] {
                fs::write(cache.path(key(1)), damaged).unwrap();
                assert_eq!(cache.read(key(1)), None, "at byte {position}");
            }
        }
    }

    #[test]
    fn the_least_recently_used_entry_goes_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path());
        for number in 0..3 {
            cache.write(key(number), &[number; 1000]).unwrap();
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
            File::open(cache.path(key(number))).unwrap().set_modified(long_ago).unwrap();
        }
        let stranger = cache.shelf(key(0)).join("notes.txt");
        fs::write(&stranger, [0; 9000]).unwrap();
        cache.read(key(0)).unwrap();
        cache.write(key(3), &[3; 1000]).unwrap();
        assert_eq!([0, 1, 2, 3].map(|it| cache.read(key(it)).is_some()), [true, false, true, true]);
        assert!(stranger.exists());
    }

    #[test]
    fn files_and_folders_are_checked_and_evicted_like_other_entries() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path());
        let stored = cache.write_file(key(1), b"bytes").unwrap();
        let path = cache.file(key(1), stored).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"bytes");
        fs::write(&path, b"bites").unwrap();
        assert_eq!(cache.file(key(1), stored), None);

        let files = [("a.h", &*"a".repeat(3000))];
        let headers = cache.folder(key(2), &files).unwrap();
        fs::write(headers.join("a.h"), "damaged").unwrap();
        cache.folder(key(2), &files).unwrap();
        assert_eq!(fs::read_to_string(headers.join("a.h")).unwrap(), files[0].1);
        File::open(&headers).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert!(cache.write(key(3), &[3; 5000]).is_err() && headers.exists());
        cache.write(key(3), &[3; 2000]).unwrap();
        assert!(!headers.exists());
    }

    #[test]
    fn concurrent_writers_never_show_half_an_entry() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for byte in 0..4 {
                let cache = cache_in(folder.path());
                scope.spawn(move || {
                    for _ in 0..50 {
                        cache.write(key(1), &[byte; 500]).unwrap();
                        let binary = cache.read(key(1)).unwrap();
                        assert_eq!(binary, [binary[0]; 500]);
                    }
                });
            }
        });
    }

    #[test]
    fn what_others_could_have_written_is_not_used() {
        use std::os::unix::fs::{PermissionsExt, chown};
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path());
        cache.write(key(1), b"binary").unwrap();
        let is_used = || cache.objection(key(1)).is_none() && cache.read(key(1)).is_some();
        for path in [cache.folder.clone(), cache.shelf(key(1)), cache.path(key(1))] {
            for (mode, is_safe) in [(0o720, false), (0o1707, false), (0o755, true)] {
                fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
                assert_eq!(is_used(), is_safe, "{path:?} with the mode {mode:o}");
            }
            // Only root can give a file away.
            if chown(&path, Some(12_345), None).is_ok() {
                assert!(!is_used(), "{path:?} of another user");
                chown(&path, Some(0), None).unwrap();
            }
        }
    }

    #[test]
    fn the_parts_of_a_key_do_not_run_together() {
        assert!(Key::of(&["ab", "c"]) != Key::of(&["a", "bc"]));
    }
}
