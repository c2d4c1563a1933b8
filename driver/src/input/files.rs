//! Reads an input from a file, as the ending of its name says.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use tc_frontend::jvm::ClassPath;
use tc_ir::{Code, Compilation, Diagnostic, Result};

use super::source::clang::{self, Language, Source};
use super::source::{self, SourceFlags};
use super::{Input, java};

const MAX_IR_BYTES: u64 = 256 << 20;

impl Input {
    /// A file of any kind that tc reads.
    pub fn file(path: &Path, flags: &SourceFlags, compilation: &mut Compilation) -> Result<Self> {
        if let Some(language) = Language::of(path) {
            File::open(path).map_err(|error| unreadable(path, error))?;
            return Self::through_clang(Source { language, path, text: None }, flags, compilation);
        }
        let name = path.display().to_string();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("class") => ClassPath::of_class_file(path)
                .map(|(classes, class)| Self::of_class(classes, &class)),
            Some("tcir") => Self::of_ir(&read_ir_text(path)?, name),
            Some("java") => {
                File::open(path).map_err(|error| unreadable(path, error))?;
                let (classes, class) =
                    compilation.timed("compile source", |c| java::compile(path, flags, c))?;
                Ok(Self::of_class(classes, &class))
            }
            Some("ll" | "bc") => Self::of_llvm(read_bytes(path)?, name, compilation),
            Some("rs") => {
                File::open(path).map_err(|error| unreadable(path, error))?;
                let kernels =
                    compilation.timed("compile source", |_| source::rust_kernels(path, flags))?;
                if !kernels.is_empty() {
                    return Ok(Self::of_module(crate::merge(kernels), name));
                }
                let bitcode = compilation
                    .timed("compile source", |c| source::rust_bitcode(path, flags, c))?;
                Self::of_llvm(bitcode, name, compilation)
            }
            _ => Err(Diagnostic::new(
                Code::UnknownInputKind,
                format!("{name} is no kind of file that tc reads, and there is no --cp"),
            )),
        }
    }

    /// `text` as if it were the file `name`, which has no folder.
    pub fn of_source(
        name: &str,
        text: &str,
        flags: &SourceFlags,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        if Path::new(name).file_name() != Some(name.as_ref()) {
            let error =
                Diagnostic::new(Code::UnknownInputKind, format!("{name:?} is no file name"));
            return Err(error.with_hint("give a name without a folder, such as blur.cl"));
        }
        let path = Path::new(name);
        if let Some(language) = Language::of(path) {
            let source = Source { language, path, text: Some(text) };
            return Self::through_clang(source, flags, compilation);
        }
        let folder = source::scratch_folder()?;
        let path = source::write_scratch(folder.path().join(name), text)?;
        let mut input = Self::file(&path, flags, compilation).map_err(|mut error| {
            error.message = error.message.replace(&*path.to_string_lossy(), name);
            error
        })?;
        input.name = name.to_owned();
        Ok(input)
    }

    fn through_clang(
        source: Source,
        flags: &SourceFlags,
        compilation: &mut Compilation,
    ) -> Result<Self> {
        let bitcode =
            compilation.timed("compile source", |c| clang::to_bitcode(source, flags, c))?;
        Self::of_llvm(bitcode, source.path.display().to_string(), compilation)
    }
}

fn unreadable(path: &Path, error: impl Display) -> Diagnostic {
    Diagnostic::new(Code::UnreadableFile, format!("cannot read {}: {error}", path.display()))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            // Otherwise it is read in many pieces, starting with 32 bytes.
            bytes.reserve(file.metadata()?.len().min(MAX_IR_BYTES) as usize + 1);
            file.take(MAX_IR_BYTES + 1).read_to_end(&mut bytes)
        })
        .map_err(|error| unreadable(path, error))?;
    if bytes.len() as u64 > MAX_IR_BYTES {
        let message = format!("{} is larger than {} MiB", path.display(), MAX_IR_BYTES >> 20);
        return Err(Diagnostic::new(Code::InputTooLarge, message));
    }
    Ok(bytes)
}

fn read_ir_text(path: &Path) -> Result<String> {
    String::from_utf8(read_bytes(path)?).map_err(|error| unreadable(path, error))
}
