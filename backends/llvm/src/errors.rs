//! LLVM's failures as diagnostics.

use tc_ir::{Code, Diagnostic};

/// How much of a message from LLVM, which may quote any amount of IR, is passed on.
const MAX_MESSAGE_CHARS: usize = 400;

/// As much of a message from LLVM as is passed on, in one line.
pub fn shorten(text: &str) -> String {
    text.chars().filter(|it| !it.is_control()).take(MAX_MESSAGE_CHARS).collect()
}

pub fn failed(reason: &str) -> Diagnostic {
    let reason = shorten(reason.lines().next().unwrap_or_default());
    Diagnostic::new(Code::LlvmFailed, format!("LLVM cannot compile this: {reason}"))
}

pub fn undefined(name: &str) -> Diagnostic {
    Diagnostic::new(Code::UndefinedSymbol, format!("`{name}` is not defined"))
}
