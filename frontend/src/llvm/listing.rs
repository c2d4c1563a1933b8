//! The LLVM IR of the functions that were translated, as text for people.

use rustc_hash::FxHashSet;
use tc_bitcode::{Module, Value};
use tc_ir::{Frame, Traced};

use super::translate::file_name;

/// A number for each instruction of a module. It stands where a Java instruction has its bytecode
/// index.
pub struct Numbers {
    /// By a function's number: what is added to the numbers of its values.
    shifts: Vec<u32>,
}

impl Numbers {
    pub fn new(module: &Module) -> Self {
        let (mut shifts, mut next) = (vec![0; module.globals().len()], 0u32);
        for function in module.functions() {
            let Some(first) = function.instructions().next() else { continue };
            shifts[function.number()] = next.wrapping_sub(first.number() as u32);
            next += (function.value_count() - first.number()) as u32;
        }
        Numbers { shifts }
    }

    pub fn of(&self, inst: Value) -> u32 {
        self.shifts[inst.block().function().number()].wrapping_add(inst.number() as u32)
    }
}

/// The functions that have an instruction with one of the numbers in `wanted`.
pub fn list(module: &Module, wanted: &FxHashSet<u32>) -> Traced {
    let (numbers, mut listing) = (Numbers::new(module), Traced::default());
    let is_wanted = |it: &Value| it.instructions().any(|inst| wanted.contains(&numbers.of(inst)));
    for function in module.functions().filter(is_wanted) {
        for line in function.lines() {
            if let Some(inst) = line.instruction {
                listing.places.push((listing.text.len(), vec![frame(inst, numbers.of(inst))]));
            }
            listing.text.extend([&line.text, "\n"]);
        }
        listing.text.push('\n');
    }
    listing
}

fn frame(inst: Value, number: u32) -> Frame {
    let path = inst.location().map(|it| it.file()).unwrap_or_default();
    Frame {
        file: file_name(&path).to_owned(),
        method: String::new(),
        line: inst.location().map(|it| it.line()),
        bytecode_index: Some(number),
    }
}
