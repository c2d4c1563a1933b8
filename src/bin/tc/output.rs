//! Output files, which appear whole or not at all.
//!
//! A file is written beside its destination and then renamed over it. A link is followed, not
//! replaced. A pipe, a device or an open descriptor cannot be replaced, and is written directly.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tc_ir::{Code, Diagnostic, Result};
use tempfile::NamedTempFile;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A file that is written but not yet in place. Dropping it leaves nothing behind.
pub struct Staged {
    path: PathBuf,
    rename: Option<(NamedTempFile, PathBuf)>,
}

impl Staged {
    pub fn write(path: &Path, fill: impl Fn(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let fill_file = |file: &File| {
            let mut writer = BufWriter::new(file);
            fill(&mut writer).and_then(|()| writer.flush())
        };
        let stage = || match replaceable_target(path)? {
            Some(target) => {
                let temporary = temporary_for(&target)?;
                fill_file(temporary.as_file()).map(|()| Some((temporary, target)))
            }
            None => match fill_file(&File::options().append(true).open(path)?) {
                Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error),
                _ => Ok(None),
            },
        };
        let rename = stage().map_err(|error| unwritable(path, &error))?;
        Ok(Staged { path: path.to_owned(), rename })
    }

    pub fn commit(self) -> Result<()> {
        let Some((temporary, target)) = self.rename else { return Ok(()) };
        temporary.persist(target).map(drop).map_err(|error| unwritable(&self.path, &error.error))
    }
}

pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(Code::UnwritableOutput, format!("cannot write {}: {error}", path.display()))
}

/// Refuses an output that is one of the `inputs` under any name, or a class or jar inside one.
pub fn protect_inputs(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Some(target) = output.canonicalize().ok().filter(|target| target.is_file()) else {
        return Ok(());
    };
    let is_code = target.extension().is_some_and(|kind| kind == "class" || kind == "jar");
    let mut inputs = inputs.iter().filter_map(|input| input.canonicalize().ok());
    if inputs.any(|input| input == target || (is_code && target.starts_with(input))) {
        let message = format!("writing {} would overwrite an input", output.display());
        return Err(Diagnostic::new(Code::OutputIsInput, message));
    }
    Ok(())
}

/// Whether writing the two would replace one file twice.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let [one, other] = [one, other].map(|path| replaceable_target(path).ok().flatten());
    let resolved =
        |path: PathBuf| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    one.and_then(resolved).is_some_and(|one| Some(one) == other.and_then(resolved))
}

/// The regular file, which need not exist, that `path` leads to.
fn replaceable_target(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Some(folder) = path.parent() else { break };
        let folder = folder.canonicalize()?;
        // `/dev/stdout` leads through here, even when it ends at a regular file.
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            break;
        }
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&path)?),
            Ok(found) if !found.is_file() => break,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => return Ok(Some(path)),
        }
    }
    Ok(None)
}

/// An empty file beside `target`, with the permissions that writing in place would leave.
fn temporary_for(target: &Path) -> io::Result<NamedTempFile> {
    let existing = match File::options().write(true).open(target) {
        Ok(file) => Some(file.metadata()?.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let temporary = tempfile::Builder::new()
        .prefix(".tc-")
        .permissions(existing.clone().unwrap_or(Permissions::from_mode(0o666)))
        .tempfile_in(target.parent().unwrap_or(target))?;
    if let Some(permissions) = existing {
        // Creating the file applied the umask.
        temporary.as_file().set_permissions(permissions)?;
    }
    Ok(temporary)
}
