//! A kernel's `printf`, and the `vprintf` that clang makes of it for CUDA.

use tc_bitcode::{self as ll, Opcode, ValueKind};
use tc_ir::Result;
use tc_ir::format::{Printed, bad_format};

use super::Parts;
use super::body::Body;

impl<'m> Body<'_, 'm> {
    /// `is_packed` says that the second argument is a struct of all the others.
    pub fn printf(&mut self, call: ll::Value<'m>, is_packed: bool) -> Result<Parts> {
        let mut given = call.arguments();
        let format = given.next().and_then(literal);
        let format = format.ok_or_else(|| bad_format("the format is no string literal"));
        let given: Vec<_> = match is_packed {
            true => given.flat_map(|buffer| stored_in(buffer, call)).collect(),
            false => given.collect(),
        };
        let mut arguments = Vec::new();
        for argument in given {
            arguments.push(match literal(argument) {
                Some(text) => Printed::Text(text),
                None => Printed::Numbers(self.parts(argument)?.to_vec()),
            });
        }
        if let Err(error) = format.and_then(|format| self.b.print(&format, arguments)) {
            self.b.unsupported(tc_ir::Type::VOID, &[], &error);
        }
        self.zeros(call.ty())
    }
}

/// The text of a constant C string.
fn literal(mut pointer: ll::Value) -> Option<String> {
    while pointer.kind() == ValueKind::Expression && pointer.operand_count() == 1 {
        pointer = pointer.operand(0);
    }
    let is_constant = pointer.kind() == ValueKind::Variable && pointer.is_read_only();
    let array = is_constant.then(|| pointer.initializer())??;
    let bytes = if array.kind() == ValueKind::Zero { &[] } else { array.raw_data()? };
    Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
}

/// What the instructions since the previous call have stored in `buffer`, in order.
fn stored_in<'m>(buffer: ll::Value<'m>, call: ll::Value<'m>) -> Vec<ll::Value<'m>> {
    let is_field = |pointer: ll::Value<'m>| {
        pointer == buffer
            || pointer.kind() == ValueKind::Instruction
                && pointer.opcode() == Opcode::GetElementPtr
                && pointer.operand(0) == buffer
    };
    let mut values = Vec::new();
    for inst in call.block().instructions().take_while(|&inst| inst != call) {
        match inst.opcode() {
            Opcode::Store if is_field(inst.operand(1)) => values.push(inst.operand(0)),
            Opcode::Call if inst.arguments().any(|argument| argument == buffer) => values.clear(),
            _ => {}
        }
    }
    values
}
