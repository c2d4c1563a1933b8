//! Why a file, or one function of it, cannot be read.

use tc_ir::{Code, Diagnostic};

pub type Result<T> = std::result::Result<T, Fault>;

/// Boxed, so that the result of each small step fits in registers.
#[derive(Clone)]
pub struct Fault(Box<(Code, String)>);

impl Fault {
    #[cold]
    fn new(code: Code, text: impl Into<String>) -> Self {
        Fault(Box::new((code, text.into())))
    }

    /// The bits make no sense.
    #[cold]
    pub fn damaged(problem: &str) -> Self {
        Fault::new(Code::MalformedLlvm, problem)
    }

    /// They say something that LLVM's rules forbid.
    #[cold]
    pub fn invalid(problem: impl Into<String>) -> Self {
        Fault::new(Code::InvalidLlvm, problem)
    }

    /// A record that is needed, and may be from a later LLVM.
    #[cold]
    pub fn unknown(what: &str, number: u64) -> Self {
        Fault::new(Code::NewerLlvm, format!("{what} {number}"))
    }

    #[cold]
    pub fn unsupported(what: impl Into<String>) -> Self {
        Fault::new(Code::UnsupportedLlvm, what)
    }

    #[cold]
    pub fn too_large(what: impl Into<String>) -> Self {
        Fault::new(Code::InputTooLarge, what)
    }

    /// `subject` is the file or the function, and `producer` what the file says has written it.
    pub fn explain(&self, subject: &str, producer: &str) -> Diagnostic {
        let (code, text) = &*self.0;
        let message = match code {
            Code::MalformedLlvm => format!("{subject} is damaged: {text}"),
            Code::InvalidLlvm => format!("{subject} is no valid LLVM IR: {text}"),
            Code::NewerLlvm => {
                format!("{subject} is from {producer}, and has {text}, which tc does not know")
            }
            Code::UnsupportedLlvm => format!("tc does not translate {text}"),
            _ => format!("{subject} has {text}"),
        };
        Diagnostic::new(*code, message)
    }
}

/// Fails with `problem` unless `holds`.
#[inline]
pub fn ensure(holds: bool, problem: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Fault::damaged(problem)) }
}

/// The entry of a table that a record refers to by its number.
#[inline]
pub fn entry<'t, T>(table: &'t [T], number: u64, problem: &'static str) -> Result<&'t T> {
    table.get(number as usize).ok_or_else(|| Fault::damaged(problem))
}
