//! Compiled code that is not yet tied to an address. The loader and the object writer both read it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, External, Global, Linkage, Module, Platform, Result, Space};

use crate::buffer::{ALIGNMENT, FunctionCode};
use crate::object::hook_sections;
use crate::sections::{Kind, Sections};
use crate::unwind::Frame;

/// Code reaches everything in its module by a signed 32-bit distance.
const MAX_DATA_BYTES: u64 = 3 << 29;

/// That of a huge page.
const MAX_ALIGNMENT: u32 = 2 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Function,
    Data,
    /// A function that returns the address which the symbol stands for.
    Resolver,
}

/// Where a symbol of the module's own is.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// Its position among the [`Sections`].
    pub section: usize,
    pub offset: usize,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Definition {
    Here {
        extent: Extent,
        role: Role,
        linkage: Linkage,
    },
    /// Declared by the module, for the process or the linker to supply.
    External {
        is_weak: bool,
    },
    /// As with the library routines that the legaliser calls.
    Undeclared,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Visibility {
    Default,
    Hidden,
    Protected,
}

pub(crate) struct Symbol {
    pub name: Arc<str>,
    pub definition: Definition,
    pub visibility: Visibility,
    pub is_retained: bool,
}

/// How a field is to refer to a symbol. On x86-64 the field is the instruction's last four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// The distance to the function, or to a jump that leads there.
    Call,
    /// In a load: the distance to a cell that holds the address. AArch64 takes two instructions.
    Cell,
    /// Eight bytes: the address, plus this.
    Address(i64),
}

pub(crate) struct Relocation {
    /// In its section or function.
    pub offset: u32,
    /// Its position among the symbols of the module or the function.
    pub symbol: u32,
    pub reference: Reference,
}

pub(crate) struct Compiled {
    pub symbol: usize,
    pub extent: Extent,
    pub frame: Frame,
    /// In order.
    #[cfg_attr(not(feature = "assembly"), expect(dead_code))]
    pub places: Vec<SourcePlace>,
}

/// Where the code from an offset in a function onwards came from.
#[cfg_attr(not(feature = "assembly"), expect(dead_code))]
pub(crate) struct SourcePlace {
    pub offset: usize,
    /// The file and line in the user's own source.
    pub line: Option<String>,
    pub frames: Vec<tc_ir::Frame>,
}

/// The machine code and data of one module.
pub struct MachineCode {
    pub(crate) platform: Platform,
    pub(crate) register_limit: Option<usize>,
    pub(crate) keeps_places: bool,
    pub(crate) functions: Vec<Compiled>,
    pub(crate) sections: Sections,
    pub(crate) symbols: Vec<Symbol>,
    /// Of the functions that ask for one, by name.
    pub(crate) alignments: FxHashMap<String, u32>,
    positions: FxHashMap<Arc<str>, usize>,
}

impl MachineCode {
    /// Empty. It takes its functions first, and then its data.
    pub fn new(platform: Platform) -> Self {
        MachineCode {
            platform,
            register_limit: None,
            keeps_places: false,
            functions: Vec::new(),
            sections: Sections::new(platform),
            symbols: Vec::new(),
            alignments: FxHashMap::default(),
            positions: FxHashMap::default(),
        }
    }

    /// Like [`new`](Self::new), and it will put each symbol of `module` where that asks to be.
    pub fn for_module(module: &Module, platform: Platform) -> Result<Self> {
        let mut code = MachineCode::new(platform);
        code.sections.note_requests(module);
        let symbols = module.functions.len() + module.globals.len() + module.externals.len();
        code.symbols.reserve(symbols);
        code.positions.reserve(symbols);
        for (name, attributes) in &module.attributes {
            if let Some(align) = attributes.align {
                check_alignment(name, align)?;
                code.alignments.insert(name.clone(), align);
            }
        }
        Ok(code)
    }

    /// From now on it remembers source lines, for its [assembly](Self::assembly).
    pub fn keep_places(&mut self) {
        self.keeps_places = true;
    }

    /// The relocations of all sections, each with the position of its section.
    pub(crate) fn relocations(&self) -> impl Iterator<Item = (usize, &Relocation)> {
        let sections = self.sections.all.iter().enumerate();
        sections.flat_map(|(position, it)| it.relocations.iter().map(move |it| (position, it)))
    }

    /// The library routines that the code calls and that nothing defines or declares.
    pub fn library_calls(&self) -> impl Iterator<Item = &str> {
        let unknown =
            self.symbols.iter().filter(|it| matches!(it.definition, Definition::Undeclared));
        unknown.filter_map(|symbol| External::library_routine(&symbol.name))
    }

    /// One function's instructions, without its constants, for a disassembler.
    pub fn instructions(&self, function: &str) -> Option<&[u8]> {
        match self.find(function)?.definition {
            Definition::Here { extent, role: Role::Function, .. } => Some(self.bytes(extent)),
            _ => None,
        }
    }

    pub(crate) fn bytes(&self, Extent { section, offset, size }: Extent) -> &[u8] {
        &self.sections.all[section].bytes[offset..][..size]
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    fn find(&self, name: &str) -> Option<&Symbol> {
        self.position(name).map(|position| &self.symbols[position])
    }

    /// The position of the symbol `name`, which is added if it is new.
    fn symbol(&mut self, name: impl AsRef<str> + Into<Arc<str>>) -> usize {
        self.position(name.as_ref()).unwrap_or_else(|| {
            let name = name.into();
            self.positions.insert(name.clone(), self.symbols.len());
            self.symbols.push(Symbol {
                name,
                definition: Definition::Undeclared,
                visibility: Visibility::Default,
                is_retained: false,
            });
            self.symbols.len() - 1
        })
    }

    fn define(&mut self, name: impl AsRef<str> + Into<Arc<str>>, definition: Definition) -> usize {
        let symbol = self.symbol(name);
        self.symbols[symbol].definition = definition;
        symbol
    }

    pub fn append_functions(&mut self, functions: Vec<FunctionCode>) {
        let text = &mut self.sections.all[Kind::Text as usize];
        text.bytes.reserve(functions.iter().map(|code| code.bytes.len() + ALIGNMENT).sum());
        text.relocations.reserve(functions.iter().map(|code| code.relocations.len()).sum());
        self.functions.reserve(functions.len());
        functions.into_iter().for_each(|code| self.append_function(code));
    }

    pub(crate) fn append_function(&mut self, code: FunctionCode) {
        let FunctionCode { name, linkage, prologue_bytes, size, align, frame, places, .. } = code;
        let symbols = Vec::from_iter(code.symbols.into_iter().map(|name| self.symbol(name) as u32));
        let section = self.sections.of_symbol(&name, Kind::Text);
        let text = &mut self.sections.all[section];
        text.align = text.align.max(align).max(ALIGNMENT);
        let earliest = text.bytes.len().next_multiple_of(align);
        let start = (earliest + prologue_bytes).next_multiple_of(ALIGNMENT) - prologue_bytes;
        text.bytes.resize(start, 0);
        text.bytes.extend_from_slice(&code.bytes);
        text.relocations.extend(code.relocations.into_iter().map(|relocation| Relocation {
            offset: start as u32 + relocation.offset,
            symbol: symbols[relocation.symbol as usize],
            ..relocation
        }));
        let extent = Extent { section, offset: start, size };
        let symbol = self.define(name, Definition::Here { extent, role: Role::Function, linkage });
        self.functions.push(Compiled { symbol, extent, frame, places });
    }

    /// Adds all but the functions, which come first.
    pub fn add_data(&mut self, module: &Module) -> Result<()> {
        check_data_limits(&module.globals)?;
        module.globals.iter().for_each(|global| self.add_global(global));
        self.add_aliases(module);
        let [at_start, at_exit] = hook_sections(self.platform);
        self.add_hooks(at_start, module.constructors.iter());
        // The C library goes through this one backwards.
        self.add_hooks(at_exit, module.destructors.iter().rev());
        // What nothing refers to need not exist.
        for &External { ref name, is_weak } in &module.externals {
            if let Some(symbol) = self.position(name) {
                self.symbols[symbol].definition = Definition::External { is_weak };
            }
        }
        for (name, attributes) in &module.attributes {
            let Some(symbol) = self.position(name) else { continue };
            self.symbols[symbol].is_retained = attributes.is_retained;
            self.symbols[symbol].visibility = match attributes {
                _ if attributes.is_hidden => Visibility::Hidden,
                _ if attributes.is_protected => Visibility::Protected,
                _ => Visibility::Default,
            };
        }
        Ok(())
    }

    fn add_global(&mut self, global: &Global) {
        let kind = match (global.space == Space::Constant, global.pointers.is_empty()) {
            (true, true) => Kind::Constants,
            (true, false) => Kind::Tables,
            (false, true) if global.bytes.iter().all(|&byte| byte == 0) => Kind::Zeros,
            (false, _) => Kind::Variables,
        };
        let section = match global.linkage {
            Linkage::Common => self.sections.add_common(),
            _ => self.sections.of_symbol(&global.name, kind),
        };
        let (contents, size) = (&mut self.sections.all[section], global.size() as usize);
        // Even empty globals have distinct addresses, unless they mark places in a named section.
        let room = size.max(contents.name.is_none().into());
        let offset = contents.append(&global.bytes, room, global.align as usize);
        let (extent, linkage) = (Extent { section, offset, size }, global.linkage);
        self.define(&*global.name, Definition::Here { extent, role: Role::Data, linkage });
        for pointer in &global.pointers {
            let (symbol, offset) =
                (self.symbol(&*pointer.symbol), offset + pointer.offset as usize);
            self.sections.all[section].relocate(offset, symbol, Reference::Address(pointer.addend));
        }
    }

    fn add_aliases(&mut self, module: &Module) {
        for alias in &module.aliases {
            let target = self.find(&alias.target).map(|it| it.definition);
            let Some(Definition::Here { mut extent, role, .. }) = target else { continue };
            extent.offset = extent.offset.wrapping_add_signed(alias.offset as isize);
            extent.size = extent.size.saturating_sub(alias.offset as usize);
            let role = if alias.is_ifunc { Role::Resolver } else { role };
            self.define(&*alias.name, Definition::Here { extent, role, linkage: alias.linkage });
        }
    }

    /// Lists `functions` in a section that the C library goes through.
    fn add_hooks<'a>(&mut self, section: &str, functions: impl Iterator<Item = &'a String>) {
        for function in functions {
            let section = self.sections.named(section, Kind::Variables);
            let offset = self.sections.all[section].append(&[], 8, 8);
            let symbol = self.symbol(function.as_str());
            self.sections.all[section].relocate(offset, symbol, Reference::Address(0));
        }
    }
}

/// Refuses globals that code could not reach, or that would need too much padding.
pub fn check_data_limits(globals: &[Global]) -> Result<()> {
    let mut total = 0u64;
    for global @ Global { name, align, .. } in globals {
        check_alignment(name, *align)?;
        total = total.saturating_add(global.size()).saturating_add((*align).into());
        if total > MAX_DATA_BYTES {
            let most = MAX_DATA_BYTES >> 20;
            let message = format!("`{name}` brings the globals to more than {most} MiB");
            return Err(Diagnostic::new(Code::DataTooLarge, message));
        }
    }
    Ok(())
}

fn check_alignment(name: &str, align: u32) -> Result<()> {
    if align <= MAX_ALIGNMENT {
        return Ok(());
    }
    let message = format!("`{name}` is aligned to more than {} MiB", MAX_ALIGNMENT >> 20);
    Err(Diagnostic::new(Code::DataTooLarge, message))
}
