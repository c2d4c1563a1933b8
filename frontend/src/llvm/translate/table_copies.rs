//! Finds the `alloca`s that only hold a copy of a table.
//!
//! For each `TABLE[i]` on a `const` array, unoptimised rustc first copies all of it to the stack.

use tc_bitcode::{self as ll, Opcode, ValueKind};

use super::memory::is_lifetime_marker;

/// The constant that can stand in for `alloca`, since that is only filled from it and then read.
pub fn original(alloca: ll::Value<'_>) -> Option<ll::Value<'_>> {
    let (mut table, mut pointers) = (None, vec![alloca]);
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Opcode::Load if !user.is_atomic() => {}
                Opcode::GetElementPtr => pointers.push(user),
                Opcode::Call if is_lifetime_marker(user) => {}
                Opcode::Call if is_copy(user) && user.operand(0) != pointer => {}
                Opcode::Call if is_copy(user) && pointer == alloca && table.is_none() => {
                    let is_whole = user.operand(2).as_u64() == Some(alloca.element_type().size());
                    table = Some(is_whole.then(|| user.operand(1))?);
                }
                _ => return None,
            }
        }
    }
    table.filter(|table| {
        table.kind() == ValueKind::Variable
            && table.is_read_only()
            && !table.is_declaration()
            && table.alignment() >= alloca.alignment()
    })
}

fn is_copy(call: ll::Value) -> bool {
    call.callee().name().starts_with("llvm.memcpy.") && call.arguments().len() == 4
}
