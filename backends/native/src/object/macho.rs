//! Mach-O objects: sections within segments, the underscore before names, and a version.

use object::write::{
    self, MachOBuildVersion, Mangling, Object, SectionId, SymbolId, SymbolSection,
};
use object::{
    BinaryFormat, Endianness, RelocationFlags, SectionFlags, SectionKind, SymbolFlags, macho,
};
use tc_ir::{Code, Diagnostic, Processor, Result};

use super::{architecture, bug, checked_name, object_symbol, words};
use crate::MachineCode;
use crate::code::{Definition, Reference, Relocation, Role, Symbol};
use crate::sections::{Kind, Section};

pub const HOOK_SECTIONS: [&str; 2] =
    ["__DATA,__mod_init_func,mod_init_funcs", "__DATA,__mod_term_func,mod_term_funcs"];

/// In the order of [`Kind`].
const STANDARD_SECTIONS: [&str; 5] =
    ["__TEXT,__text", "__TEXT,__const", "__DATA,__const", "__DATA,__data", "__DATA,__bss"];

/// 11.0, the first release for both processors.
const OLDEST_MACOS: u32 = 11 << 16;

const MAX_NAME_BYTES: usize = 16;
const MAX_SECTIONS: usize = 255;
const MAX_ALIGNMENT: usize = 1 << 15;

/// A name that starts with this gets no underscore, as in LLVM.
const VERBATIM: u8 = 1;

/// The words that an assembler takes after a section's name: its type, and its attributes.
const FLAGS: [(&str, u32); 17] = [
    ("regular", macho::S_REGULAR),
    ("zerofill", macho::S_ZEROFILL),
    ("cstring_literals", macho::S_CSTRING_LITERALS),
    ("4byte_literals", macho::S_4BYTE_LITERALS),
    ("8byte_literals", macho::S_8BYTE_LITERALS),
    ("16byte_literals", macho::S_16BYTE_LITERALS),
    ("literal_pointers", macho::S_LITERAL_POINTERS),
    ("mod_init_funcs", macho::S_MOD_INIT_FUNC_POINTERS),
    ("mod_term_funcs", macho::S_MOD_TERM_FUNC_POINTERS),
    ("coalesced", macho::S_COALESCED),
    ("interposing", macho::S_INTERPOSING),
    ("pure_instructions", macho::S_ATTR_PURE_INSTRUCTIONS),
    ("no_toc", macho::S_ATTR_NO_TOC),
    ("strip_static_syms", macho::S_ATTR_STRIP_STATIC_SYMS),
    ("no_dead_strip", macho::S_ATTR_NO_DEAD_STRIP),
    ("live_support", macho::S_ATTR_LIVE_SUPPORT),
    ("debug", macho::S_ATTR_DEBUG),
];

/// What `SEGMENT,SECTION[,TYPE[,ATTRIBUTE+...]]` says.
struct Specifier<'a> {
    names: [&'a str; 2],
    flags: u32,
}

impl<'a> Specifier<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut fields = text.split(',').map(str::trim);
        let (names, mut flags) = ([fields.next()?, fields.next()?], 0);
        for word in fields.flat_map(|field| field.split('+')).map(str::trim) {
            flags |= FLAGS.iter().find(|(name, _)| *name == word)?.1;
        }
        let fits = names.iter().all(|name| (1..=MAX_NAME_BYTES).contains(&name.len()));
        fits.then_some(Specifier { names, flags })
    }

    /// An assembler knows the types of some sections from their names.
    fn with_usual_type(self) -> Self {
        let usual = HOOK_SECTIONS.into_iter().filter_map(Specifier::parse);
        let flags =
            usual.filter(|it| it.names == self.names).fold(self.flags, |all, it| all | it.flags);
        Specifier { flags, ..self }
    }
}

pub fn holds_only_zeros(name: &str) -> bool {
    let is_zerofill = |it: Specifier| it.flags & macho::SECTION_TYPE == macho::S_ZEROFILL;
    standard_kind(name) == Some(Kind::Zeros) || Specifier::parse(name).is_some_and(is_zerofill)
}

pub fn standard_kind(name: &str) -> Option<Kind> {
    let names = Specifier::parse(name)?.names.join(",");
    Kind::ALL.into_iter().find(|&kind| STANDARD_SECTIONS[kind as usize] == names)
}

fn cannot_hold(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::NoMachineCode, format!("a Mach-O file cannot hold {what}"))
}

fn check_alignment(section: &Section) -> Result<()> {
    if section.align <= MAX_ALIGNMENT {
        return Ok(());
    }
    let error = cannot_hold(format_args!("a symbol that is aligned to {} bytes", section.align));
    Err(error.with_hint(format!("align it to at most {MAX_ALIGNMENT}")))
}

/// The type of the relocation of each word of a reference, and whether it is relative.
fn relocation_types(processor: Processor, reference: Reference) -> &'static [(u8, bool)] {
    use macho::*;
    match (processor, reference) {
        (Processor::X86_64, Reference::Call) => &[(X86_64_RELOC_BRANCH, true)],
        (Processor::X86_64, Reference::Cell) => &[(X86_64_RELOC_GOT_LOAD, true)],
        (Processor::X86_64, Reference::Address(_)) => &[(X86_64_RELOC_UNSIGNED, false)],
        (Processor::Aarch64, Reference::Call) => &[(ARM64_RELOC_BRANCH26, true)],
        (Processor::Aarch64, Reference::Cell) => {
            &[(ARM64_RELOC_GOT_LOAD_PAGE21, true), (ARM64_RELOC_GOT_LOAD_PAGEOFF12, false)]
        }
        (Processor::Aarch64, Reference::Address(_)) => &[(ARM64_RELOC_UNSIGNED, false)],
    }
}

struct Writer<'a> {
    code: &'a MachineCode,
    file: Object<'a>,
    /// For each section of the code. One that is common has none.
    sections: Vec<Option<SectionId>>,
}

pub fn write(code: &MachineCode) -> Result<Vec<u8>> {
    let mut file =
        Object::new(BinaryFormat::MachO, architecture(code.platform), Endianness::Little);
    file.set_mangling(Mangling::None);
    let mut writer = Writer { code, file, sections: Vec::new() };
    for section in &code.sections.all {
        let id = (!section.is_common).then(|| writer.add_section(section)).transpose()?;
        writer.sections.push(id);
    }
    let symbols = code.number_symbols(0..code.symbols.len(), |it| writer.add_symbol(it))?;
    for (section, id) in code.sections.all.iter().zip(writer.sections.clone()) {
        for relocation in &section.relocations {
            let id = id.ok_or_else(|| bug("a common variable has data"))?;
            writer.relocate(id, relocation, symbols[relocation.symbol as usize])?;
        }
    }
    writer.finish()
}

impl<'a> Writer<'a> {
    fn add_section(&mut self, section: &'a Section) -> Result<SectionId> {
        check_alignment(section)?;
        let name = section.name.as_deref().unwrap_or(STANDARD_SECTIONS[section.kind as usize]);
        let is_blank = section.kind == Kind::Zeros;
        let specifier = Specifier::parse(name).filter(|_| is_blank || !holds_only_zeros(name));
        let Some(Specifier { names, flags }) = specifier.map(Specifier::with_usual_type) else {
            let hint = "name it as in `__DATA,__mine`, and put only zeros where it is `zerofill`";
            return Err(cannot_hold(format_args!("the section `{name}`")).with_hint(hint));
        };
        let (kind, implied) = match section.kind {
            Kind::Text => (
                SectionKind::Text,
                macho::S_ATTR_PURE_INSTRUCTIONS | macho::S_ATTR_SOME_INSTRUCTIONS,
            ),
            Kind::Zeros => (SectionKind::UninitializedData, macho::S_ZEROFILL),
            _ => (SectionKind::Data, 0),
        };
        let (segment, name) = (checked_name(names[0])?, checked_name(names[1])?);
        let id = self.file.add_section(segment.into(), name.into(), kind);
        self.file.section_mut(id).flags = SectionFlags::MachO { flags: flags | implied };
        let align = section.align as u64;
        match section.kind {
            Kind::Zeros => _ = self.file.append_section_bss(id, section.zeros as u64, align),
            _ => self.file.set_section_data(id, &section.bytes[..], align),
        }
        Ok(id)
    }

    fn add_symbol(&mut self, symbol: &Symbol) -> Result<SymbolId> {
        let (mut entry, mut common) = (object_symbol(symbol)?, None);
        if let Definition::Here { extent, .. } = symbol.definition {
            match self.sections[extent.section] {
                Some(section) => entry.section = SymbolSection::Section(section),
                None => common = Some(&self.code.sections.all[extent.section]),
            }
        }
        if let Definition::Here { role: Role::Resolver, .. } = symbol.definition {
            let error = cannot_hold(format_args!("the ifunc `{}`", symbol.name));
            return Err(error.with_hint("call through a function pointer in its place"));
        }
        match entry.name.first() {
            Some(&VERBATIM) => _ = entry.name.remove(0),
            _ => entry.name.insert(0, b'_'),
        }
        let mut n_desc = match (entry.weak, entry.is_undefined()) {
            (false, _) => 0,
            (true, true) => macho::N_WEAK_REF,
            (true, false) => macho::N_WEAK_DEF,
        };
        if symbol.is_retained && !entry.is_undefined() {
            n_desc |= macho::N_NO_DEAD_STRIP;
        }
        // It is written as an undefined symbol that has a size and an alignment.
        if let Some(room) = common {
            check_alignment(room)?;
            entry.value = room.zeros as u64;
            n_desc |= (room.align.ilog2() as u16) << 8;
        }
        entry.flags = SymbolFlags::MachO { n_desc };
        Ok(self.file.add_symbol(entry))
    }

    fn relocate(&mut self, id: SectionId, relocation: &Relocation, symbol: SymbolId) -> Result<()> {
        let (processor, reference) = (self.code.platform.processor, relocation.reference);
        let addend = reference.addend(processor);
        let r_length = if matches!(reference, Reference::Address(_)) { 3 } else { 2 };
        for (offset, (r_type, r_pcrel)) in words(relocation, relocation_types(processor, reference))
        {
            let flags = RelocationFlags::MachO { r_type, r_pcrel, r_length };
            let relocation = write::Relocation { offset, symbol, addend, flags };
            self.file.add_relocation(id, relocation).map_err(bug)?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<u8>> {
        if self.sections.iter().flatten().count() > MAX_SECTIONS {
            let error = cannot_hold(format_args!("more than {MAX_SECTIONS} sections"));
            return Err(error.with_hint("split the program into several objects"));
        }
        let mut version = MachOBuildVersion::default();
        (version.platform, version.minos) = (macho::PLATFORM_MACOS, OLDEST_MACOS);
        self.file.set_macho_build_version(version);
        self.file.write().map_err(bug)
    }
}
