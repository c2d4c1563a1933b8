//! Machine code as a relocatable ELF object. All of it is position-independent.

use object::write::{self, Object, SectionId, StandardSection, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};
use tc_ir::{Code, Diagnostic, Linkage, Result};

use crate::MachineCode;
use crate::code::{Definition, Reference, Segment, Symbol};

impl MachineCode {
    /// The bytes of a `.o` file for x86-64 Linux.
    pub fn to_elf(&self) -> Result<Vec<u8>> {
        let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        let sections = Segment::ALL.map(|segment| self.add_section(&mut file, segment));
        let symbols = self.symbols.iter().map(|symbol| add_symbol(&mut file, &sections, symbol));
        let symbols = symbols.collect::<Result<Vec<_>>>()?;
        for it in &self.relocations {
            let section = sections[it.segment as usize];
            relocate(&mut file, section, it.offset, symbols[it.symbol], it.reference)?;
        }
        let constructors = self.constructors.iter().map(|&symbol| symbols[symbol]);
        add_hooks(&mut file, ".init_array", elf::SHT_INIT_ARRAY, constructors)?;
        // The C library goes through this one backwards.
        let destructors = self.destructors.iter().rev().map(|&symbol| symbols[symbol]);
        add_hooks(&mut file, ".fini_array", elf::SHT_FINI_ARRAY, destructors)?;
        // Without this, the linker would make the stack executable.
        file.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
        file.write().map_err(bug)
    }

    fn add_section<'a>(&'a self, file: &mut Object<'a>, segment: Segment) -> SectionId {
        let section = file.section_id(match segment {
            Segment::Text => StandardSection::Text,
            Segment::Constants => StandardSection::ReadOnlyData,
            Segment::Tables => StandardSection::ReadOnlyDataWithRel,
            Segment::Variables => StandardSection::Data,
            Segment::Zeros => StandardSection::UninitializedData,
        });
        let contents = &self.segments[segment as usize];
        let align = contents.align.max(1) as u64;
        match segment {
            Segment::Zeros => _ = file.append_section_bss(section, contents.zeros as u64, align),
            _ => file.set_section_data(section, &contents.bytes[..], align),
        }
        section
    }
}

fn add_symbol(file: &mut Object, sections: &[SectionId], symbol: &Symbol) -> Result<SymbolId> {
    if symbol.name.contains('\0') {
        let message = format!("an object file cannot hold the name {:?}", symbol.name);
        return Err(Diagnostic::new(Code::NoMachineCode, message));
    }
    let mut entry = write::Symbol {
        name: symbol.name.clone().into_bytes(),
        value: 0,
        size: 0,
        kind: SymbolKind::Unknown,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    };
    match symbol.definition {
        Definition::Here { segment, offset, size, linkage } => {
            (entry.value, entry.size) = (offset as u64, size as u64);
            entry.kind = if segment == Segment::Text { SymbolKind::Text } else { SymbolKind::Data };
            entry.section = SymbolSection::Section(sections[segment as usize]);
            entry.weak = linkage == Linkage::Weak;
            if linkage == Linkage::Internal {
                entry.scope = SymbolScope::Compilation;
            }
        }
        Definition::External { is_weak } => entry.weak = is_weak,
        Definition::Library => {}
    }
    Ok(file.add_symbol(entry))
}

fn relocate(
    file: &mut Object,
    section: SectionId,
    offset: usize,
    symbol: SymbolId,
    reference: Reference,
) -> Result<()> {
    let (r_type, addend) = match reference {
        Reference::Call => (elf::R_X86_64_PLT32, -4),
        Reference::Cell => (elf::R_X86_64_REX_GOTPCRELX, -4),
        Reference::Address(addend) => (elf::R_X86_64_64, addend),
    };
    let (offset, flags) = (offset as u64, RelocationFlags::Elf { r_type });
    file.add_relocation(section, write::Relocation { offset, symbol, addend, flags }).map_err(bug)
}

/// Adds a section that lists functions for the C library to call.
fn add_hooks(
    file: &mut Object,
    name: &str,
    kind: u32,
    functions: impl ExactSizeIterator<Item = SymbolId>,
) -> Result<()> {
    if functions.len() == 0 {
        return Ok(());
    }
    let section = file.add_section(Vec::new(), name.into(), SectionKind::Elf(kind));
    let sh_flags = (elf::SHF_ALLOC | elf::SHF_WRITE).into();
    file.section_mut(section).flags = object::SectionFlags::Elf { sh_flags };
    file.set_section_data(section, vec![0; 8 * functions.len()], 8);
    functions.enumerate().try_for_each(|(position, function)| {
        relocate(file, section, 8 * position, function, Reference::Address(0))
    })
}

fn bug(error: write::Error) -> Diagnostic {
    Diagnostic::new(Code::Internal, format!("cannot lay out the object file: {error}"))
}
