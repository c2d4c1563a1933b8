//! What every device offers.

use std::any::Any;

use tc_ir::{Code, Compilation, Diagnostic, Element, Launch, Module, ParamKind, Result, Signature};

/// Memory on one device.
pub trait Buffer: Any {
    fn size(&self) -> usize;

    /// Copies the whole buffer into `bytes`, which has its size.
    fn read(&self, bytes: &mut [u8]) -> Result<()>;
}

/// What a kernel's parameter receives. One buffer may be passed several times.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// The number's bits, zero above its width.
    Scalar(u64),
    Array(&'a dyn Buffer),
}

pub trait Device {
    /// A new buffer with a copy of `bytes`, which may be empty.
    fn upload(&self, bytes: &[u8]) -> Result<Box<dyn Buffer>>;

    /// Compiles the kernel that is the first function of `module`, linked and optimised, for
    /// launches of the shape `launch`.
    fn compile(
        &self,
        module: &Module,
        launch: Launch,
        compilation: &mut Compilation,
    ) -> Result<Box<dyn Program>>;
}

/// A kernel that is ready to run.
pub trait Program {
    /// Runs the kernel to its end. A failed check is an error, and so are arguments that do not
    /// match the signature or belong to another device.
    fn launch(&self, arguments: &[Argument]) -> Result<()>;

    /// On the CPU, the tier in which the next launch would start.
    fn tier(&self) -> Option<crate::Tier> {
        None
    }
}

/// Checks that `arguments` are what `signature` asks for. Every device does so before a launch.
pub fn check_arguments(signature: &Signature, arguments: &[Argument]) -> Result<()> {
    let (wanted, given) = (signature.arguments().count(), arguments.len());
    if wanted != given {
        let message = format!("the kernel takes {wanted} arguments, but got {given}");
        return Err(Diagnostic::new(Code::ArgumentMismatch, message));
    }
    signature.arguments().zip(arguments).try_for_each(|(param, &argument)| {
        let Some(problem) = mismatch(param.kind, argument) else { return Ok(()) };
        Err(Diagnostic::new(Code::ArgumentMismatch, format!("`{}` {problem}", param.name)))
    })
}

fn mismatch(kind: ParamKind, argument: Argument) -> Option<String> {
    match (kind, argument) {
        _ if kind.is_local() => {
            Some("is local memory that was given no size before compiling".to_owned())
        }
        (ParamKind::Scalar(element), Argument::Scalar(bits)) => {
            let largest =
                if element == Element::Bool { 1 } else { element.ty().scalar.truncate(!0) };
            (bits > largest)
                .then(|| format!("has type {}, but got the bits {bits:#x}", element.name()))
        }
        (ParamKind::Array(element) | ParamKind::Pointer(element, _), Argument::Array(buffer)) => {
            let (size, length) = (buffer.size(), buffer.size() / element.bytes());
            if !size.is_multiple_of(element.bytes()) {
                return Some(format!("is an array of {}, but got {size} bytes", element.name()));
            }
            (length > i32::MAX as usize)
                .then(|| format!("holds at most {} elements, but got {length}", i32::MAX))
        }
        (_, Argument::Scalar(_)) => Some("is an array, but got a number".to_owned()),
        (_, Argument::Array(_)) => Some("is a number, but got an array".to_owned()),
    }
}

/// `buffer` as the type that one device uses, or an error if it belongs to another device.
pub(crate) fn own_buffer<B: Buffer>(buffer: &dyn Buffer) -> Result<&B> {
    (buffer as &dyn Any).downcast_ref().ok_or_else(|| {
        Diagnostic::new(Code::ArgumentMismatch, "a buffer belongs to another device")
    })
}
