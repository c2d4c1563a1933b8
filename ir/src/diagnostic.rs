//! Errors and warnings, as the user sees them.

use std::fmt;

use crate::{Code, Function, Loc};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A place in the user's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub file: String,
    /// Empty where the place is in no method.
    pub method: String,
    pub line: Option<u32>,
    pub bytecode_index: Option<u32>,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if !self.method.is_empty() {
            write!(f, " in {}", self.method)?;
        }
        self.bytecode_index.map_or(Ok(()), |index| write!(f, ", bytecode index {index}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    /// The place, then the calls that it was inlined through.
    pub frames: Vec<Frame>,
    hint: Option<String>,
    /// What else the sanitizer found in the same launch.
    pub others: Vec<Diagnostic>,
    /// The positions of the kernel's parameters that would have to be constants.
    pub needs_constants: Box<[usize]>,
}

impl Diagnostic {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Diagnostic {
            code,
            message: message.into(),
            frames: Vec::new(),
            hint: None,
            others: Vec::new(),
            needs_constants: Box::default(),
        }
    }

    pub fn at(self, func: &Function, loc: Loc) -> Self {
        self.with_frames(func.frames(loc))
    }

    pub fn with_frames(self, frames: Vec<Frame>) -> Self {
        Diagnostic { frames, ..self }
    }

    /// Says which kernel failed, where the caller may have launched others since.
    pub fn in_kernel(self, name: &str) -> Self {
        Diagnostic { message: format!("{}, in kernel `{name}`", self.message), ..self }
    }

    /// Replaces the code's general hint with one for this case.
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Diagnostic { hint: Some(hint.into()), ..self }
    }

    pub fn hint(&self) -> &str {
        self.hint.as_deref().unwrap_or(self.code.hint())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = if self.code.is_warning() { "warning" } else { "error" };
        writeln!(f, "{severity}[{}]: {}", self.code.id(), self.message)?;
        for (depth, frame) in self.frames.iter().enumerate() {
            writeln!(f, "  {} {frame}", if depth == 0 { "at" } else { "inlined at" })?;
        }
        write!(f, "  hint: {}", self.hint())?;
        self.others.iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}

impl std::error::Error for Diagnostic {}
