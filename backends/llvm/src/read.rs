//! Has LLVM read a file that may be damaged.
//!
//! LLVM's parsers trust their input. Deep nesting overflows their stack, a wrong count may ask for
//! any amount of memory, and some errors end the process. So they run in a [child](crate::child),
//! which verifies the module and hands it back as bitcode that LLVM has written itself.

use std::ffi::{CStr, c_char};
use std::time::Duration;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use tc_ir::{Code, Diagnostic, Frame, Result};

use crate::Llvm;
use crate::child::{self, Failure, Limits};
use crate::errors::shorten;

/// The kinds of reply that the child gives.
const BITCODE: u8 = 0;
const PARSER_ERROR: u8 = 1;
const VERIFIER_ERROR: u8 = 2;

/// No more of a message is looked at. It may quote a line of any length.
const MAX_MESSAGE_BYTES: usize = 4096;

/// Far more than LLVM needs for a sound file of this many bytes.
fn limits(bytes: usize) -> Limits {
    Limits {
        processor_time: Duration::from_secs(5 + (bytes as u64 >> 20)),
        memory_bytes: (1 << 30) + 100 * bytes,
        reply_bytes: (64 << 20) + 4 * bytes,
    }
}

/// Reads and verifies LLVM's text or bitcode, which messages call `name`. No input can harm this
/// process.
pub fn verified_bitcode(bytes: &[u8], name: &str) -> Result<Vec<u8>> {
    let llvm = crate::load()?;
    // LLVM does not skip the mark that some editors put first.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let reply = child::run(limits(bytes.len()), || read_and_reply(llvm, bytes));
    let (kind, contents) = reply.map_err(|failure| gave_up(name, failure))?;
    let message = || String::from_utf8_lossy(&contents);
    match kind {
        BITCODE => Ok(contents),
        VERIFIER_ERROR => Err(verifier_error(&message(), name)),
        _ => Err(parser_error(&message(), bytes, name, llvm)),
    }
}

/// Like [`verified_bitcode`], and gives the module.
pub fn module<'c>(context: &'c Context, bytes: &[u8], name: &str) -> Result<Module<'c>> {
    let bitcode = verified_bitcode(bytes, name)?;
    let module = context.create_module_from_ir(buffer(&bitcode));
    module.map_err(|message| unreadable(name, &message.to_string()))
}

/// The parser for text needs a zero after the end, which a copy has.
fn buffer(bytes: &[u8]) -> MemoryBuffer<'static> {
    // A name that ends in a zero saves inkwell an allocation.
    MemoryBuffer::create_from_memory_range_copy(bytes, "ir\0")
}

fn read_and_reply(llvm: &Llvm, bytes: &[u8]) {
    fn refuse(kind: u8, message: &CStr) -> ! {
        child::reply(kind, &message.to_bytes()[..message.count_bytes().min(MAX_MESSAGE_BYTES)])
    }
    extern "C" fn on_fatal_error(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        let reason = unsafe { CStr::from_ptr(reason) };
        // The parser itself verifies a module that has debug information.
        let is_broken = reason.to_bytes().starts_with(b"Broken module");
        refuse(if is_broken { VERIFIER_ERROR } else { PARSER_ERROR }, reason)
    }
    // SAFETY: the handler does not return, and only the child has it.
    unsafe { LLVMInstallFatalErrorHandler(Some(on_fatal_error)) };
    let context = llvm.context();
    let module = context.create_module_from_ir(buffer(bytes));
    let module = module.unwrap_or_else(|message| refuse(PARSER_ERROR, &message));
    module.verify().unwrap_or_else(|message| refuse(VERIFIER_ERROR, &message));
    child::reply(BITCODE, module.write_bitcode_to_memory().as_slice())
}

fn gave_up(name: &str, failure: Failure) -> Diagnostic {
    let message = format!("LLVM gave up on {name}: {failure}");
    match failure {
        Failure::NoProcess(_) | Failure::Stalled => Diagnostic::new(Code::LlvmFailed, message)
            .with_hint("try again, or give tc bitcode, which it reads by itself"),
        _ => Diagnostic::new(Code::MalformedLlvm, message),
    }
}

fn verifier_error(message: &str, name: &str) -> Diagnostic {
    let reason = shorten(&Vec::from_iter(message.lines().take(2).map(str::trim)).join(": "));
    Diagnostic::new(Code::InvalidLlvm, format!("{name} fails LLVM's verifier: {reason}"))
}

fn unreadable(name: &str, reason: &str) -> Diagnostic {
    Diagnostic::new(Code::MalformedLlvm, format!("LLVM cannot read {name}: {}", shorten(reason)))
}

/// `message` is `ir:[LINE:COLUMN:] error: REASON`, and then the line at fault.
fn parser_error(message: &str, bytes: &[u8], name: &str, llvm: &Llvm) -> Diagnostic {
    let first = message.lines().next().unwrap_or_default();
    let (place, reason) = first.split_once("error: ").unwrap_or(("", first));
    let line = place.split(':').nth(1).and_then(|line| line.parse().ok());
    let producer = number_after(reason, "Producer: 'LLVM")
        .or_else(|| number_after(std::str::from_utf8(bytes).ok()?, "clang version "));
    let error = match producer {
        Some(major) if major > llvm.major => {
            let (path, own, reason) = (llvm.path.display(), llvm.major, shorten(reason));
            let message =
                format!("{name} is from LLVM {major}, but {path} is LLVM {own}: {reason}");
            Diagnostic::new(Code::NewerLlvm, message)
        }
        _ => unreadable(name, reason),
    };
    let frame = Frame { file: name.to_owned(), method: String::new(), line, bytecode_index: None };
    error.with_frames(line.map(|_| frame).into_iter().collect())
}

fn number_after(text: &str, marker: &str) -> Option<u32> {
    text.split_once(marker)?.1.split('.').next()?.parse().ok()
}
