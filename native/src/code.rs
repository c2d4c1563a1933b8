//! Compiled code that is not yet tied to an address.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tc_ir::Global;

/// Eight bytes of the text that are to hold a symbol's address.
pub(crate) struct Relocation {
    pub offset: usize,
    pub symbol: String,
}

/// The machine code and data of one module.
#[derive(Default)]
pub struct MachineCode {
    /// Each function's instructions, followed by its constants.
    pub(crate) text: Vec<u8>,
    pub(crate) functions: FxHashMap<String, Range<usize>>,
    pub(crate) data: Vec<u8>,
    pub(crate) globals: FxHashMap<String, usize>,
    pub(crate) relocations: Vec<Relocation>,
}

impl MachineCode {
    /// One function's instructions, without its constants, for a disassembler.
    pub fn instructions(&self, function: &str) -> Option<&[u8]> {
        self.functions.get(function).map(|range| &self.text[range.clone()])
    }

    pub(crate) fn add_global(&mut self, global: &Global) {
        let offset = self.data.len().next_multiple_of(crate::buffer::ALIGNMENT);
        self.data.resize(offset, 0);
        self.data.extend_from_slice(&global.bytes);
        self.globals.insert(global.name.clone(), offset);
    }
}
