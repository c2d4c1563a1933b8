//! Machine code as text for people: each function disassembled, under its source lines.

use std::collections::BTreeMap;
use std::fmt::Write;

use iced_x86::Formatter;
use tc_ir::{External, Processor, Traced};
use yaxpeax_arch::{Decoder, U8Reader};

use crate::code::{Compiled, MachineCode};

impl MachineCode {
    /// Source lines appear for functions that were added while it [kept](Self::keep_places) them.
    pub fn assembly(&self) -> Traced {
        let (mut text, mut places) = (String::new(), Vec::new());
        let references = (self.relocations())
            .map(|(section, it)| ((section, it.offset as usize), it.symbol as usize));
        let references = BTreeMap::from_iter(references);
        for function in &self.functions {
            _ = writeln!(text, "{}:", self.symbols[function.symbol].name.escape_debug());
            let mut upcoming = function.places.iter().peekable();
            let (mut current, mut last_line) = (None, None);
            for (offset, length, instruction) in self.disassemble(function) {
                while let Some(place) = upcoming.next_if(|it| it.offset <= offset) {
                    current = Some(place);
                }
                if let Some(place) = current {
                    if let Some(line) = place.line.as_ref().filter(|&it| last_line != Some(it)) {
                        _ = writeln!(text, "        // {}", line.escape_debug());
                        last_line = Some(line);
                    }
                    places.push((text.len(), place.frames.clone()));
                }
                _ = write!(text, "{offset:6x}  {instruction}");
                let (section, start) = (function.extent.section, function.extent.offset + offset);
                let within = (section, start)..(section, start + length);
                if let Some((_, &symbol)) = references.range(within).next() {
                    let name = External::linker_name(&self.symbols[symbol].name);
                    _ = write!(text, "  // {}", name.escape_debug());
                }
                text.push('\n');
            }
            text.push('\n');
        }
        Traced { text, places }
    }

    /// The offset, the length and the text of each instruction.
    fn disassemble(&self, function: &Compiled) -> Vec<(usize, usize, String)> {
        let bytes = self.bytes(function.extent);
        match self.platform.processor {
            Processor::X86_64 => disassemble_x64(bytes),
            Processor::Aarch64 => {
                let words = (0..).step_by(4).zip(bytes.chunks(4));
                words.map(|(offset, word)| (offset, 4, disassemble_a64(word, offset))).collect()
            }
        }
    }
}

fn disassemble_x64(bytes: &[u8]) -> Vec<(usize, usize, String)> {
    let mut formatter = iced_x86::IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    let decoder = iced_x86::Decoder::new(64, bytes, iced_x86::DecoderOptions::NONE);
    let instructions = decoder.into_iter().map(|instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip() as usize, instruction.len(), text)
    });
    instructions.collect()
}

pub fn disassemble_a64(word: &[u8], offset: usize) -> String {
    use yaxpeax_arm::armv8::a64::{InstDecoder, Operand};
    let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
        return format!(".byte {word:02x?}");
    };
    // A distance becomes the offset that it leads to, as on x86-64.
    let text = instruction.to_string();
    match (
        instruction.operands.iter().find(|it| matches!(it, Operand::PCOffset(_))),
        text.split_once('$'),
    ) {
        (Some(&Operand::PCOffset(distance)), Some((before, _))) => {
            format!("{before}{:#x}", offset as i64 + distance)
        }
        _ => text,
    }
}
