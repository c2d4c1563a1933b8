//! Machine code as a relocatable ELF or Mach-O object. All of it is position-independent.

use gimli::write::{Address, EhFrame, EndianVec, RelocateWriter, RelocationTarget};
use object::write::{self, MachOBuildVersion, Object, SectionId, StandardSection, SymbolId};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionFlags, SectionKind,
    SymbolFlags, SymbolKind, SymbolScope, elf, macho,
};
use tc_ir::{Code, Diagnostic, Linkage, Platform, Processor, Result};

use crate::MachineCode;
use crate::code::{Definition, Reference, Segment, Symbol};

/// 11.0, the first release for both processors.
const OLDEST_MACOS: u32 = 11 << 16;

struct Writer<'a> {
    file: Object<'a>,
    platform: Platform,
}

impl MachineCode {
    /// The bytes of a `.o` file for its platform.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        let platform = self.platform;
        let format = if platform.is_apple { BinaryFormat::MachO } else { BinaryFormat::Elf };
        let file = Object::new(format, architecture(platform), Endianness::Little);
        let mut writer = Writer { file, platform };
        let sections = Segment::ALL.map(|segment| self.add_section(&mut writer.file, segment));
        let symbols = self.symbols.iter().map(|symbol| {
            let mut entry = object_symbol(symbol, |it| sections[it as usize])?;
            // Such as `.str.7`. Sorting these names would be half the work of writing the file.
            if entry.is_local() && entry.name.starts_with(b".") && !platform.is_apple {
                entry.name.clear();
            }
            Ok(writer.file.add_symbol(entry))
        });
        let symbols = symbols.collect::<Result<Vec<_>>>()?;
        for it in &self.relocations {
            let section = sections[it.segment as usize];
            writer.relocate(section, it.offset, symbols[it.symbol], it.reference)?;
        }
        let constructors = self.constructors.iter().map(|&symbol| symbols[symbol]);
        let kinds = (elf::SHT_INIT_ARRAY, macho::S_MOD_INIT_FUNC_POINTERS);
        writer.add_hooks([".init_array", "__mod_init_func"], kinds, constructors)?;
        // The C library goes through this one backwards.
        let destructors = self.destructors.iter().rev().map(|&symbol| symbols[symbol]);
        let kinds = (elf::SHT_FINI_ARRAY, macho::S_MOD_TERM_FUNC_POINTERS);
        writer.add_hooks([".fini_array", "__mod_term_func"], kinds, destructors)?;
        if platform.is_apple {
            let mut version = MachOBuildVersion::default();
            (version.platform, version.minos) = (macho::PLATFORM_MACOS, OLDEST_MACOS);
            writer.file.set_macho_build_version(version);
        } else {
            writer.add_frames(self, sections[Segment::Text as usize])?;
            // Without this, the linker would make the stack executable.
            writer.file.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
        }
        writer.file.write().map_err(bug)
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

pub fn architecture(platform: Platform) -> Architecture {
    match platform.processor {
        Processor::X86_64 => Architecture::X86_64,
        Processor::Aarch64 => Architecture::Aarch64,
    }
}

pub fn object_symbol(
    symbol: &Symbol,
    section_of: impl Fn(Segment) -> SectionId,
) -> Result<write::Symbol> {
    if symbol.name.contains('\0') {
        let message = format!("an object file cannot hold the name {:?}", symbol.name);
        return Err(Diagnostic::new(Code::NoMachineCode, message));
    }
    let mut entry = write::Symbol {
        name: symbol.name.clone().into_bytes(),
        value: 0,
        size: 0,
        // Only this and `Text` get Mach-O's underscore. ELF gives an undefined symbol no kind.
        kind: SymbolKind::Data,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: write::SymbolSection::Undefined,
        flags: SymbolFlags::None,
    };
    match symbol.definition {
        Definition::Here { segment, offset, size, linkage } => {
            (entry.value, entry.size) = (offset as u64, size as u64);
            entry.kind = if segment == Segment::Text { SymbolKind::Text } else { SymbolKind::Data };
            entry.section = write::SymbolSection::Section(section_of(segment));
            entry.weak = linkage == Linkage::Weak;
            if linkage == Linkage::Internal {
                entry.scope = SymbolScope::Compilation;
            }
        }
        Definition::External { is_weak } => entry.weak = is_weak,
        Definition::Library => {}
    }
    Ok(entry)
}

impl Writer<'_> {
    /// The relocation of each word of a reference, and its addend.
    fn relocations(&self, reference: Reference) -> ([Option<RelocationFlags>; 2], i64) {
        use Processor::*;
        use elf::*;
        use macho::*;
        let kind = |r_type, macho_type, r_pcrel, r_length| {
            Some(match self.platform.is_apple {
                true => RelocationFlags::MachO { r_type: macho_type, r_pcrel, r_length },
                false => RelocationFlags::Elf { r_type },
            })
        };
        let near = |elf_type, macho_type| kind(elf_type, macho_type, true, 2);
        match (self.platform.processor, reference) {
            (X86_64, Reference::Call) => ([near(R_X86_64_PLT32, X86_64_RELOC_BRANCH), None], -4),
            (X86_64, Reference::Cell) => {
                ([near(R_X86_64_REX_GOTPCRELX, X86_64_RELOC_GOT_LOAD), None], -4)
            }
            (X86_64, Reference::Address(addend)) => {
                ([kind(R_X86_64_64, X86_64_RELOC_UNSIGNED, false, 3), None], addend)
            }
            (Aarch64, Reference::Call) => ([near(R_AARCH64_CALL26, ARM64_RELOC_BRANCH26), None], 0),
            (Aarch64, Reference::Cell) => {
                let page = near(R_AARCH64_ADR_GOT_PAGE, ARM64_RELOC_GOT_LOAD_PAGE21);
                let rest =
                    kind(R_AARCH64_LD64_GOT_LO12_NC, ARM64_RELOC_GOT_LOAD_PAGEOFF12, false, 2);
                ([page, rest], 0)
            }
            (Aarch64, Reference::Address(addend)) => {
                ([kind(R_AARCH64_ABS64, ARM64_RELOC_UNSIGNED, false, 3), None], addend)
            }
        }
    }

    fn relocate(
        &mut self,
        section: SectionId,
        offset: usize,
        symbol: SymbolId,
        reference: Reference,
    ) -> Result<()> {
        let (kinds, addend) = self.relocations(reference);
        let words = (offset as u64..).step_by(4).zip(kinds.into_iter().flatten());
        for (offset, flags) in words {
            let relocation = write::Relocation { offset, symbol, addend, flags };
            self.file.add_relocation(section, relocation).map_err(bug)?;
        }
        Ok(())
    }

    /// Adds a section that lists functions for the C library to call. Its names and its kinds are
    /// those of ELF and of Mach-O.
    fn add_hooks(
        &mut self,
        names: [&str; 2],
        (elf_kind, macho_kind): (u32, u32),
        functions: impl ExactSizeIterator<Item = SymbolId>,
    ) -> Result<()> {
        if functions.len() == 0 {
            return Ok(());
        }
        let sh_flags = (elf::SHF_ALLOC | elf::SHF_WRITE).into();
        let (segment, name, kind, flags) = match self.platform.is_apple {
            true => {
                ("__DATA", names[1], SectionKind::Data, SectionFlags::MachO { flags: macho_kind })
            }
            false => ("", names[0], SectionKind::Elf(elf_kind), SectionFlags::Elf { sh_flags }),
        };
        let section = self.file.add_section(segment.into(), name.into(), kind);
        self.file.section_mut(section).flags = flags;
        self.file.set_section_data(section, vec![0; 8 * functions.len()], 8);
        functions.enumerate().try_for_each(|(position, function)| {
            self.relocate(section, 8 * position, function, Reference::Address(0))
        })
    }

    fn add_frames(&mut self, code: &MachineCode, text: SectionId) -> Result<()> {
        let encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
        let mut frames =
            EhFrame(Frames { bytes: EndianVec::new(gimli::LittleEndian), uses: vec![] });
        code.frame_table(encoding, |it| Address::Symbol { symbol: 0, addend: it.offset as i64 })
            .write_eh_frame(&mut frames)
            .map_err(bug)?;
        let section =
            self.file.add_section(Vec::new(), b".eh_frame".into(), SectionKind::ReadOnlyData);
        self.file.set_section_data(section, frames.0.bytes.into_vec(), 8);
        let r_type = match self.platform.processor {
            Processor::X86_64 => elf::R_X86_64_PC32,
            Processor::Aarch64 => elf::R_AARCH64_PREL32,
        };
        let (symbol, flags) = (self.file.section_symbol(text), RelocationFlags::Elf { r_type });
        frames.0.uses.into_iter().try_for_each(|(offset, addend)| {
            let relocation = write::Relocation { offset, symbol, addend, flags };
            self.file.add_relocation(section, relocation).map_err(bug)
        })
    }
}

/// `.eh_frame` while it is written.
struct Frames {
    bytes: EndianVec<gimli::LittleEndian>,
    /// Where it refers to the text, and to which offset there.
    uses: Vec<(u64, i64)>,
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
        debug_assert_eq!(relocation.target, RelocationTarget::Symbol(0));
        self.uses.push((relocation.offset as u64, relocation.addend));
    }
}

fn bug(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::Internal, format!("cannot lay out the object file: {error}"))
}
