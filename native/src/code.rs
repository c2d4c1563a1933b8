//! Compiled code that is not yet tied to an address. The loader and the object writer both read it.

use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, Global, Linkage, Module, Platform, Result, Space};

use crate::unwind::Frame;

/// Code reaches everything in its module by a signed 32-bit distance.
const MAX_DATA_BYTES: u64 = 3 << 29;

/// What a mapping is sure to be aligned to.
const MAX_ALIGNMENT: u32 = 4096;

/// In the order in which they are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Segment {
    /// Each function's instructions, followed by its constants.
    Text,
    Constants,
    /// Constants that hold addresses, which a dynamic linker has to write.
    Tables,
    Variables,
    Zeros,
}

impl Segment {
    pub const ALL: [Segment; 5] = {
        use Segment::*;
        [Text, Constants, Tables, Variables, Zeros]
    };
}

#[derive(Default)]
pub(crate) struct Contents {
    /// Empty for [`Segment::Zeros`].
    pub bytes: Vec<u8>,
    pub zeros: usize,
    pub align: usize,
}

impl Contents {
    pub fn size(&self) -> usize {
        self.bytes.len() + self.zeros
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Definition {
    Here {
        segment: Segment,
        offset: usize,
        size: usize,
        linkage: Linkage,
    },
    /// Declared by the module, for the process or the linker to supply.
    External {
        is_weak: bool,
    },
    /// Not declared, as with the functions that the legaliser calls.
    Library,
}

pub(crate) struct Symbol {
    pub name: String,
    pub definition: Definition,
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
    pub segment: Segment,
    pub offset: usize,
    /// Its position in [`MachineCode::symbols`].
    pub symbol: usize,
    pub reference: Reference,
}

/// A function in the text segment.
pub(crate) struct Compiled {
    pub symbol: usize,
    pub offset: usize,
    pub size: usize,
    pub frame: Frame,
    /// In order.
    pub places: Vec<SourcePlace>,
}

/// Where the code from an offset in a function onwards came from.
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
    pub(crate) segments: [Contents; Segment::ALL.len()],
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) relocations: Vec<Relocation>,
    pub(crate) constructors: Vec<usize>,
    pub(crate) destructors: Vec<usize>,
    positions: FxHashMap<String, usize>,
}

impl MachineCode {
    /// Empty. It takes its functions first, and then its data.
    pub fn new(platform: Platform) -> Self {
        MachineCode {
            platform,
            register_limit: None,
            keeps_places: false,
            functions: Vec::new(),
            segments: Default::default(),
            symbols: Vec::new(),
            relocations: Vec::new(),
            constructors: Vec::new(),
            destructors: Vec::new(),
            positions: FxHashMap::default(),
        }
    }

    /// From now on it remembers source lines, for its [assembly](Self::assembly).
    pub fn keep_places(&mut self) {
        self.keeps_places = true;
    }

    /// The functions that the code calls and that nothing defines or declares.
    pub fn library_calls(&self) -> impl Iterator<Item = &str> {
        let unknown = self.symbols.iter().filter(|it| matches!(it.definition, Definition::Library));
        unknown.map(|symbol| symbol.name.as_str())
    }

    /// One function's instructions, without its constants, for a disassembler.
    pub fn instructions(&self, function: &str) -> Option<&[u8]> {
        match self.symbols[*self.positions.get(function)?].definition {
            Definition::Here { segment: Segment::Text, offset, size, .. } => {
                Some(&self.segments[Segment::Text as usize].bytes[offset..][..size])
            }
            _ => None,
        }
    }

    pub(crate) fn text(&mut self) -> &mut Vec<u8> {
        &mut self.segments[Segment::Text as usize].bytes
    }

    /// The position of the symbol `name`, which is added if it is new.
    pub(crate) fn symbol(&mut self, name: &str) -> usize {
        self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.to_owned(), self.symbols.len());
            self.symbols.push(Symbol { name: name.to_owned(), definition: Definition::Library });
            self.symbols.len() - 1
        })
    }

    pub(crate) fn define(&mut self, name: &str, definition: Definition) -> usize {
        let symbol = self.symbol(name);
        self.symbols[symbol].definition = definition;
        symbol
    }

    /// Adds all but the functions, which come first.
    pub fn add_data(&mut self, module: &Module) -> Result<()> {
        check_data_limits(&module.globals)?;
        self.segments[Segment::Text as usize].align = crate::buffer::ALIGNMENT;
        module.globals.iter().for_each(|global| self.add_global(global));
        // What nothing refers to need not exist.
        for external in &module.externals {
            if let Some(&symbol) = self.positions.get(&external.name) {
                self.symbols[symbol].definition =
                    Definition::External { is_weak: external.is_weak };
            }
        }
        self.constructors = module.constructors.iter().map(|name| self.symbol(name)).collect();
        self.destructors = module.destructors.iter().map(|name| self.symbol(name)).collect();
        Ok(())
    }

    fn add_global(&mut self, global: &Global) {
        let segment = match (global.space == Space::Constant, global.pointers.is_empty()) {
            (true, true) => Segment::Constants,
            (true, false) => Segment::Tables,
            (false, true) if global.bytes.iter().all(|&byte| byte == 0) => Segment::Zeros,
            (false, _) => Segment::Variables,
        };
        let contents = &mut self.segments[segment as usize];
        let (size, align) = (global.size() as usize, global.align as usize);
        let offset = contents.size().next_multiple_of(align);
        contents.align = contents.align.max(align);
        // Even empty globals have distinct addresses.
        let end = offset + size.max(1);
        if segment == Segment::Zeros {
            contents.zeros = end;
        } else {
            contents.bytes.resize(offset, 0);
            contents.bytes.extend_from_slice(&global.bytes);
            contents.bytes.resize(end, 0);
        }
        self.define(
            &global.name,
            Definition::Here { segment, offset, size, linkage: global.linkage },
        );
        for pointer in &global.pointers {
            let (symbol, offset) = (self.symbol(&pointer.symbol), offset + pointer.offset as usize);
            let reference = Reference::Address(pointer.addend);
            self.relocations.push(Relocation { segment, offset, symbol, reference });
        }
    }
}

/// Refuses globals that code could not reach, or a mapping not align.
pub fn check_data_limits(globals: &[Global]) -> Result<()> {
    let mut total = 0u64;
    for global in globals {
        total = total.saturating_add(global.size()).saturating_add(global.align.into());
        let problem = if global.align > MAX_ALIGNMENT {
            format!("is aligned to more than {MAX_ALIGNMENT} bytes")
        } else if total > MAX_DATA_BYTES {
            format!("brings the globals to more than {} MiB", MAX_DATA_BYTES >> 20)
        } else {
            continue;
        };
        return Err(Diagnostic::new(Code::DataTooLarge, format!("`{}` {problem}", global.name)));
    }
    Ok(())
}
