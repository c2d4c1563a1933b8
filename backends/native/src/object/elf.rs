//! ELF objects: the types of sections, COMDAT groups, visibility and unwind tables.
//!
//! The file is written in one pass, from the `object` crate's records. That crate's own writer
//! copies and hashes each name and sorts them all, which took a tenth of the back end's time.

use std::collections::BTreeMap;

use gimli::write::{Address, EhFrame, EndianVec, RelocateWriter, RelocationTarget};
use object::elf::{self, Rela64, Sym64};
use object::{LittleEndian as LE, bytes_of, bytes_of_slice};
use tc_ir::{External, Linkage, Processor, Result};

use super::elf_file::{File, Header, Strings};
use super::{bug, checked_name, words};
use crate::MachineCode;
use crate::code::{Definition, Reference, Role, Symbol, Visibility};
use crate::sections::{Kind, Section};

pub const HOOK_SECTIONS: [&str; 2] = [".init_array", ".fini_array"];

/// In the order of [`Kind`].
const STANDARD_SECTIONS: [&str; 5] = [".text", ".rodata", ".data.rel.ro", ".data", ".bss"];

/// As in assemblers, a section's name gives its type.
const TYPES: [(&str, u32); 4] = [
    (".init_array", elf::SHT_INIT_ARRAY),
    (".fini_array", elf::SHT_FINI_ARRAY),
    (".preinit_array", elf::SHT_PREINIT_ARRAY),
    (".note", elf::SHT_NOTE),
];

/// Whether `name` is `family`, or that and more after a dot.
fn is_of(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn holds_only_zeros(name: &str) -> bool {
    [".bss", ".sbss", ".lbss", ".noinit"].iter().any(|family| is_of(name, family))
}

/// The type of the relocation of each word of a reference.
fn relocation_types(processor: Processor, reference: Reference) -> &'static [u32] {
    use elf::*;
    match (processor, reference) {
        (Processor::X86_64, Reference::Call) => &[R_X86_64_PLT32],
        (Processor::X86_64, Reference::Cell) => &[R_X86_64_REX_GOTPCRELX],
        (Processor::X86_64, Reference::Address(_)) => &[R_X86_64_64],
        (Processor::Aarch64, Reference::Call) => &[R_AARCH64_CALL26],
        (Processor::Aarch64, Reference::Cell) => {
            &[R_AARCH64_ADR_GOT_PAGE, R_AARCH64_LD64_GOT_LO12_NC]
        }
        (Processor::Aarch64, Reference::Address(_)) => &[R_AARCH64_ABS64],
    }
}

/// The numbers of the sections that others refer to, which therefore come first.
const SYMBOLS: u32 = 1;
const SYMBOL_NAMES: u32 = 2;
const FIRST_GROUP: u32 = 3;

/// The positions of each COMDAT group's sections, by its name.
type Groups<'a> = BTreeMap<&'a str, Vec<usize>>;

struct Writer<'a> {
    code: &'a MachineCode,
    file: File,
    /// For each section of the code, its number in the file. Its relocations have the next.
    sections: Vec<u32>,
    symbols: Vec<Sym64<LE>>,
    /// The number of each symbol's section, for which its own field has only 16 bits.
    symbol_sections: Vec<u32>,
    names: Strings,
}

pub fn write(code: &MachineCode) -> Result<Vec<u8>> {
    let mut groups = Groups::new();
    for (position, section) in code.sections.all.iter().enumerate() {
        section.comdat.iter().for_each(|name| groups.entry(name).or_default().push(position));
    }
    let mut writer = Writer::new(code, FIRST_GROUP + groups.len() as u32);
    // A file's local symbols come before the others.
    let starts = writer.add_section_symbols();
    let labels = writer.add_group_labels(&groups)?;
    let is_internal = |&position: &usize| code.symbols[position].is_internal();
    let (internal, exported): (Vec<_>, Vec<_>) = (0..code.symbols.len()).partition(is_internal);
    let first_exported = (writer.symbols.len() + internal.len()) as u32;
    let order = internal.into_iter().chain(exported);
    let symbols = code.number_symbols(order, |symbol| writer.add_symbol(symbol))?;

    writer.write_symbols(first_exported);
    for ((name, members), label) in groups.iter().zip(labels) {
        let own = named_symbol(code, name).map(|position| symbols[position]);
        writer.write_group(own.unwrap_or(label), members);
    }
    for section in code.sections.all.iter().filter(|section| !section.is_common) {
        writer.write_section(section, &symbols)?;
    }
    writer.write_frames(&starts)?;
    Ok(writer.finish())
}

impl<'a> Writer<'a> {
    /// The code's sections are numbered from `first_section` on.
    fn new(code: &'a MachineCode, first_section: u32) -> Self {
        let (mut next, mut bytes) = (first_section, 0);
        let sections = Vec::from_iter(code.sections.all.iter().map(|section| {
            let number = next;
            next += u32::from(!section.is_common) + u32::from(!section.relocations.is_empty());
            bytes += section.bytes.len() + 2 * size_of::<Rela64<LE>>() * section.relocations.len();
            number
        }));
        let count = code.symbols.len() + sections.len();
        let mut writer = Writer {
            code,
            // An estimate that is too high costs nothing, as its pages are never touched.
            file: File::with_capacity(bytes + 256 * count),
            sections,
            symbols: Vec::with_capacity(count),
            symbol_sections: Vec::with_capacity(count),
            names: Strings::with_capacity(16 * count),
        };
        writer.push_symbol(Sym64::default(), None);
        writer
    }

    /// Returns its number. `section` is a position among the code's.
    fn push_symbol(&mut self, mut symbol: Sym64<LE>, section: Option<usize>) -> u32 {
        let number = section.map_or(0, |section| self.sections[section]);
        let is_large = number >= elf::SHN_LORESERVE.into();
        if section.is_some() {
            symbol.st_shndx.set(LE, if is_large { elf::SHN_XINDEX } else { number as u16 });
        }
        self.symbol_sections.push(if is_large { number } else { 0 });
        self.symbols.push(symbol);
        self.symbols.len() as u32 - 1
    }

    /// For each section of code, a symbol that stands for its start.
    fn add_section_symbols(&mut self) -> Vec<Option<u32>> {
        let start = Sym64 { st_info: elf::STT_SECTION, ..Sym64::default() };
        let sections = self.code.sections.all.iter().enumerate();
        let add = |(position, section): (usize, &Section)| {
            (section.kind == Kind::Text).then(|| self.push_symbol(start, Some(position)))
        };
        sections.map(add).collect()
    }

    /// A group has the name of a symbol. For each group, this is a new one, or 0 if the code has one.
    fn add_group_labels(&mut self, groups: &Groups) -> Result<Vec<u32>> {
        let add = |(&name, members): (&&str, &Vec<usize>)| {
            if named_symbol(self.code, name).is_some() {
                return Ok(0);
            }
            let mut label = Sym64::default();
            label.st_name.set(LE, self.names.add(&[checked_name(name)?]));
            Ok(self.push_symbol(label, Some(members[0])))
        };
        groups.iter().map(add).collect()
    }

    fn add_symbol(&mut self, symbol: &Symbol) -> Result<u32> {
        let (mut entry, mut section) = (Sym64::default(), None);
        if keeps_name(symbol) {
            let name = checked_name(External::linker_name(&symbol.name))?;
            entry.st_name.set(LE, self.names.add(&[name]));
        }
        let (binding, ty) = match symbol.definition {
            Definition::Here { extent, role, linkage } => {
                let room = &self.code.sections.all[extent.section];
                let (value, size) = if room.is_common {
                    entry.st_shndx.set(LE, elf::SHN_COMMON);
                    (room.align, room.zeros)
                } else {
                    section = Some(extent.section);
                    (extent.offset, extent.size)
                };
                entry.st_value.set(LE, value as u64);
                entry.st_size.set(LE, size as u64);
                self.file.has_gnu_extensions |= role == Role::Resolver;
                (binding(linkage), symbol_type(role))
            }
            Definition::External { is_weak: true } => (elf::STB_WEAK, elf::STT_NOTYPE),
            Definition::External { .. } | Definition::Undeclared => {
                (elf::STB_GLOBAL, elf::STT_NOTYPE)
            }
        };
        entry.set_st_info(binding, ty);
        entry.st_other = match symbol.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        Ok(self.push_symbol(entry, section))
    }

    fn write_symbols(&mut self, first_exported: u32) {
        let table = Header::of_table::<Sym64<LE>>(elf::SHT_SYMTAB, SYMBOL_NAMES, first_exported);
        self.file.add(&[".symtab"], table, bytes_of_slice(&self.symbols));
        self.file.add(&[".strtab"], Header::new(elf::SHT_STRTAB, 0, 1), self.names.bytes());
    }

    fn write_group(&mut self, signature: u32, members: &[usize]) {
        let mut words = vec![elf::GRP_COMDAT];
        for &member in members {
            let has_relocations = !self.code.sections.all[member].relocations.is_empty();
            words.push(self.sections[member]);
            words.extend(has_relocations.then_some(self.sections[member] + 1));
        }
        self.write_words(
            ".group",
            Header::of_table::<u32>(elf::SHT_GROUP, SYMBOLS, signature),
            &words,
        );
    }

    fn write_words(&mut self, name: &str, header: Header, words: &[u32]) {
        let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
        self.file.add(&[name], header, &bytes);
    }

    fn write_section(&mut self, section: &Section, symbols: &[u32]) -> Result<()> {
        let name = section.name.as_deref().unwrap_or(STANDARD_SECTIONS[section.kind as usize]);
        let (usual, mut flags) = match section.kind {
            Kind::Text => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
            Kind::Constants => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
            Kind::Tables | Kind::Variables => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
            Kind::Zeros => (elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
        };
        let special = TYPES.iter().find(|(family, _)| is_of(name, family));
        let group = if section.comdat.is_some() { elf::SHF_GROUP } else { 0 };
        if section.is_retained {
            flags |= elf::SHF_GNU_RETAIN;
            self.file.has_gnu_extensions = true;
        }
        let header =
            Header::new(special.map_or(usual, |&(_, ty)| ty), flags | group, section.align);
        let header = Header { zeros: section.zeros, ..header };
        let number = self.file.add(&[checked_name(name)?], header, &section.bytes);
        if section.relocations.is_empty() {
            return Ok(());
        }
        let processor = self.code.platform.processor;
        self.file.add_with(&[".rela", name], relocations_of(number, group), |bytes| {
            for relocation in &section.relocations {
                let (symbol, reference) =
                    (symbols[relocation.symbol as usize], relocation.reference);
                for (offset, ty) in words(relocation, relocation_types(processor, reference)) {
                    let entry = rela(offset, symbol, ty, reference.addend(processor));
                    bytes.extend_from_slice(bytes_of(&entry));
                }
            }
        });
        Ok(())
    }

    /// `starts` has the symbol of each section of code.
    fn write_frames(&mut self, starts: &[Option<u32>]) -> Result<()> {
        let encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        let mut frames =
            EhFrame(Frames { bytes: EndianVec::new(gimli::LittleEndian), uses: vec![] });
        let table = self.code.frame_table(encoding, |function| Address::Symbol {
            symbol: function.extent.section,
            addend: function.extent.offset as i64,
        });
        table.write_eh_frame(&mut frames).map_err(bug)?;
        let header = Header::new(elf::SHT_PROGBITS, elf::SHF_ALLOC, 8);
        let number = self.file.add(&[".eh_frame"], header, frames.0.bytes.slice());
        let ty = match self.code.platform.processor {
            Processor::X86_64 => elf::R_X86_64_PC32,
            Processor::Aarch64 => elf::R_AARCH64_PREL32,
        };
        let mut entries = Vec::with_capacity(frames.0.uses.len());
        for gimli::write::Relocation { offset, target, addend, .. } in frames.0.uses {
            let start = match target {
                RelocationTarget::Symbol(position) => starts[position],
                RelocationTarget::Section(_) => None,
            };
            let symbol = start.ok_or_else(|| bug("a frame has no code"))?;
            entries.push(rela(offset as u64, symbol, ty, addend));
        }
        self.file.add(&[".rela.eh_frame"], relocations_of(number, 0), bytes_of_slice(&entries));
        Ok(())
    }

    fn finish(mut self) -> Vec<u8> {
        // Without this, the linker would make the stack executable.
        self.file.add(&[".note.GNU-stack"], Header::new(elf::SHT_PROGBITS, 0, 1), &[]);
        let numbers = std::mem::take(&mut self.symbol_sections);
        if numbers.iter().any(|&number| number != 0) {
            let table = Header::of_table::<u32>(elf::SHT_SYMTAB_SHNDX, SYMBOLS, 0);
            self.write_words(".symtab_shndx", table, &numbers);
        }
        self.file.finish(self.code.platform.processor)
    }
}

/// A name such as `.str.7` is a compiler's own, and of no use in a file.
fn keeps_name(symbol: &Symbol) -> bool {
    !(symbol.is_internal() && symbol.name.starts_with('.'))
}

/// The position of the symbol that has this name in the file.
fn named_symbol(code: &MachineCode, name: &str) -> Option<usize> {
    code.position(name).filter(|&position| keeps_name(&code.symbols[position]))
}

fn binding(linkage: Linkage) -> u8 {
    match linkage {
        Linkage::Internal => elf::STB_LOCAL,
        Linkage::Weak => elf::STB_WEAK,
        Linkage::Exported | Linkage::Common => elf::STB_GLOBAL,
    }
}

fn symbol_type(role: Role) -> u8 {
    match role {
        Role::Function => elf::STT_FUNC,
        Role::Data => elf::STT_OBJECT,
        Role::Resolver => elf::STT_GNU_IFUNC,
    }
}

/// The header for the relocations of the section that has this `number`.
fn relocations_of(number: u32, flags: u32) -> Header {
    let table = Header::of_table::<Rela64<LE>>(elf::SHT_RELA, SYMBOLS, number);
    Header { flags: elf::SHF_INFO_LINK | flags, ..table }
}

fn rela(offset: u64, symbol: u32, ty: u32, addend: i64) -> Rela64<LE> {
    Rela64 {
        r_offset: object::U64::new(LE, offset),
        r_info: Rela64::r_info(LE, false, symbol, ty),
        r_addend: object::I64::new(LE, addend),
    }
}

/// `.eh_frame` while it is written.
struct Frames {
    bytes: EndianVec<gimli::LittleEndian>,
    /// Where it refers to functions. A target is the position of a section.
    uses: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for Frames {
    type Writer = EndianVec<gimli::LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.uses.push(relocation);
    }
}
