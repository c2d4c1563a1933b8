//! The LLVM IR of the functions that were translated, as text for people.

use rustc_hash::{FxHashMap, FxHashSet};
use tc_ir::{Frame, Traced};
use tc_libllvm::{BasicBlock, Module, Value};

use super::translate::file_name;

/// Stands where a Java instruction has its bytecode index.
pub type Numbers<'m> = FxHashMap<Value<'m>, u32>;

pub fn number_instructions(module: &Module) -> Numbers<'_> {
    module.functions().flat_map(instructions).zip(0..).collect()
}

fn instructions(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    function.blocks().flat_map(BasicBlock::instructions)
}

/// The functions that have an instruction with one of the numbers in `wanted`.
pub fn list(module: &Module, wanted: &FxHashSet<u32>) -> Traced {
    let (numbers, mut listing) = (number_instructions(module), Traced::default());
    let is_wanted = |&it: &Value| instructions(it).any(|inst| wanted.contains(&numbers[&inst]));
    for function in module.functions().filter(is_wanted) {
        // Printing each instruction alone would number the function's values again each time.
        let (text, mut insts) = (function.to_string(), instructions(function));
        for line in text.lines().filter(|line| !line.trim_start().starts_with([';', '#'])) {
            let starts_one = line.strip_prefix("  ").is_some_and(|it| !it.starts_with([' ', ']']));
            if let Some(inst) = starts_one.then(|| insts.next()).flatten() {
                listing.places.push((listing.text.len(), vec![frame(inst, numbers[&inst])]));
            }
            listing.text.extend([without_metadata(line), "\n"]);
        }
        listing.text.push('\n');
    }
    listing
}

/// What is quoted may hold anything.
fn without_metadata(line: &str) -> &str {
    let unquoted = line.rfind('"').unwrap_or(0);
    line[unquoted..].find(", !").map_or(line, |end| &line[..unquoted + end])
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
