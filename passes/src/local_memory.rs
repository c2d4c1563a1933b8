//! Gives a size to the local memory that a kernel leaves to its launch.

use tc_ir::{Block, Code, Diagnostic, Function, Imm, Op, Result, Type, ValueData};

/// Turns each local pointer parameter into an array of the next of `sizes`, in bytes, and drops it
/// from the signature. A device takes a kernel only after this.
pub fn size_local_memory(
    kernel: &mut Function,
    sizes: impl IntoIterator<Item = u32>,
) -> Result<()> {
    let (mut sizes, mut position) = (sizes.into_iter(), 0);
    let Some(mut signature) = kernel.signature.clone() else { return Ok(()) };
    for param in &signature.params {
        let Some(element) = param.kind.element().filter(|_| param.kind.is_local()) else {
            position += param.kind.types().count();
            continue;
        };
        let bytes = sizes.next().ok_or_else(|| {
            let message = format!("the local memory `{}` has no size", param.name);
            Diagnostic::new(Code::ArgumentMismatch, message).with_hint("pass --shared BYTES")
        })?;
        let count = kernel.int(Type::I64, i64::from(bytes.div_ceil(element.bytes() as u32)));
        let value = kernel[Block::ENTRY].params.remove(position);
        let alloc = ValueData::new(Op::Alloc, kernel.ty(value), &[count]);
        let name = Some(kernel.intern(&param.name));
        kernel[value] = ValueData { name, ..alloc.with_imm(Imm::Element(element.ty().scalar)) };
        kernel[Block::ENTRY].insts.insert(0, value);
    }
    signature.params.retain(|param| !param.kind.is_local());
    kernel.signature = Some(signature);
    Ok(())
}
