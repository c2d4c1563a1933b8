//! Machine code as a relocatable ELF or Mach-O object. All of it is position-independent.

mod elf;
mod elf_file;
mod macho;

use object::write::{self, SymbolSection};
use object::{Architecture, SymbolFlags, SymbolKind, SymbolScope};
use tc_ir::{Code, Diagnostic, External, Linkage, Platform, Processor, Result};

use crate::MachineCode;
use crate::code::{Definition, Reference, Relocation, Role, Symbol, Visibility};
use crate::sections::Kind;

impl MachineCode {
    /// The bytes of a `.o` file for its platform.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        if self.platform.is_apple { macho::write(self) } else { elf::write(self) }
    }

    /// Has `add` put each symbol in the file, in the `order` of their positions. Returns what the
    /// file calls them, by position.
    fn number_symbols<T: Copy>(
        &self,
        order: impl Iterator<Item = usize>,
        mut add: impl FnMut(&Symbol) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut numbers = vec![None; self.symbols.len()];
        for position in order.filter(|&it| self.twin(&self.symbols[it]).is_none()) {
            numbers[position] = Some(add(&self.symbols[position])?);
        }
        let number =
            |(symbol, own): (&Symbol, &Option<T>)| own.or_else(|| numbers[self.twin(symbol)?]);
        Ok(self.symbols.iter().zip(&numbers).filter_map(number).collect())
    }

    /// A library routine and a symbol of its name that other objects see are one to a linker.
    fn twin(&self, routine: &Symbol) -> Option<usize> {
        let position = self.position(External::library_routine(&routine.name)?)?;
        (!routine.is_internal() && !self.symbols[position].is_internal()).then_some(position)
    }
}

impl Symbol {
    fn is_internal(&self) -> bool {
        matches!(self.definition, Definition::Here { linkage: Linkage::Internal, .. })
    }
}

impl Reference {
    fn addend(self, processor: Processor) -> i64 {
        match (self, processor) {
            (Reference::Address(addend), _) => addend,
            // The distance counts from the end of the field.
            (_, Processor::X86_64) => -4,
            (_, Processor::Aarch64) => 0,
        }
    }
}

/// The offset of each word of a reference, with the type of that word's relocation.
fn words<T: Copy>(relocation: &Relocation, types: &[T]) -> impl Iterator<Item = (u64, T)> {
    let start = u64::from(relocation.offset);
    types.iter().enumerate().map(move |(word, &it)| (start + 4 * word as u64, it))
}

/// The sections that list the constructors and the destructors.
pub fn hook_sections(platform: Platform) -> [&'static str; 2] {
    if platform.is_apple { macho::HOOK_SECTIONS } else { elf::HOOK_SECTIONS }
}

/// Whether the section `name` takes no room in the file.
pub fn holds_only_zeros(name: &str, platform: Platform) -> bool {
    if platform.is_apple { macho::holds_only_zeros(name) } else { elf::holds_only_zeros(name) }
}

/// The standard section that has this name, where a file may not have two of one name.
pub fn standard_kind(name: &str, platform: Platform) -> Option<Kind> {
    macho::standard_kind(name).filter(|_| platform.is_apple)
}

pub fn architecture(platform: Platform) -> Architecture {
    match platform.processor {
        Processor::X86_64 => Architecture::X86_64,
        Processor::Aarch64 => Architecture::Aarch64,
    }
}

/// A symbol as the `object` crate takes it, but for its section.
pub fn object_symbol(symbol: &Symbol) -> Result<write::Symbol> {
    let mut entry = write::Symbol {
        name: checked_name(External::linker_name(&symbol.name))?.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Data,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    };
    match symbol.definition {
        Definition::Here { extent, role, linkage } => {
            (entry.value, entry.size) = (extent.offset as u64, extent.size as u64);
            entry.kind = if role == Role::Data { SymbolKind::Data } else { SymbolKind::Text };
            entry.weak = linkage == Linkage::Weak;
            if linkage == Linkage::Internal {
                entry.scope = SymbolScope::Compilation;
            } else if symbol.visibility == Visibility::Hidden {
                entry.scope = SymbolScope::Linkage;
            }
        }
        Definition::External { is_weak } => entry.weak = is_weak,
        Definition::Undeclared => {}
    }
    Ok(entry)
}

fn checked_name(name: &str) -> Result<&str> {
    if name.as_bytes().contains(&0) {
        let message = format!("an object file cannot hold the name {name:?}");
        return Err(Diagnostic::new(Code::NoMachineCode, message));
    }
    Ok(name)
}

fn bug(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::Internal, format!("cannot lay out the object file: {error}"))
}
