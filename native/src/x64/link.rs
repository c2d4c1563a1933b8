//! The bytes that the loader writes. Every place is an offset in `memory`.

pub const STUB_BYTES: usize = 16;

/// Makes the four bytes at `field`, which end an instruction, lead to `target`.
pub fn write_distance(memory: &mut [u8], field: usize, target: usize) {
    let distance =
        i32::try_from(target as i64 - field as i64 - 4).expect("a module is below 2 GiB");
    memory[field..][..4].copy_from_slice(&distance.to_le_bytes());
}

/// Turns a `mov` from a cell into a `lea` of what the cell would hold, as a linker does.
pub fn load_address_directly(memory: &mut [u8], field: usize, target: usize) {
    const LEA: u8 = 0x8D;
    memory[field - 2] = LEA;
    write_distance(memory, field, target);
}

/// `inc qword [counter]`, if there is one, and `jmp [cell]`.
pub fn write_stub(memory: &mut [u8], mut at: usize, cell: usize, counter: Option<usize>) {
    let increment = counter.map(|counter| (&[0x48, 0xFF, 0x05][..], counter));
    for (opcode, operand) in increment.into_iter().chain([(&[0xFF, 0x25][..], cell)]) {
        memory[at..][..opcode.len()].copy_from_slice(opcode);
        write_distance(memory, at + opcode.len(), operand);
        at += opcode.len() + 4;
    }
}
