//! Which section a function or global goes to.
//!
//! Every module has a standard section of each [`Kind`]. A symbol gets another if it names one, is
//! in a COMDAT group or is retained, since a linker keeps or drops only whole sections.

use rustc_hash::FxHashMap;
use tc_ir::{Module, Platform};

use crate::code::{Reference, Relocation};
use crate::object::{holds_only_zeros, standard_kind};

/// In the order in which they are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// Each function's instructions, followed by its constants.
    Text,
    Constants,
    /// Constants that hold addresses, which a dynamic linker has to write.
    Tables,
    Variables,
    Zeros,
}

impl Kind {
    pub const ALL: [Kind; 5] = {
        use Kind::*;
        [Text, Constants, Tables, Variables, Zeros]
    };

    /// Data of the three middle kinds can share a section, which then has the latest kind.
    fn family(self) -> Kind {
        if matches!(self, Kind::Text | Kind::Zeros) { self } else { Kind::Variables }
    }
}

pub struct Section {
    pub kind: Kind,
    /// Without one, it has the name of the standard section of its kind.
    pub name: Option<String>,
    pub comdat: Option<String>,
    pub is_retained: bool,
    /// It holds one common variable, and an object file leaves it to the linker to make.
    pub is_common: bool,
    /// Empty for [`Kind::Zeros`].
    pub bytes: Vec<u8>,
    pub zeros: usize,
    pub align: usize,
    pub relocations: Vec<Relocation>,
}

impl Section {
    fn new(kind: Kind) -> Self {
        Section {
            kind,
            name: None,
            comdat: None,
            is_retained: false,
            is_common: false,
            bytes: Vec::new(),
            zeros: 0,
            align: 1,
            relocations: Vec::new(),
        }
    }

    /// Notes that the field at `offset` refers to the symbol at position `symbol`.
    pub fn relocate(&mut self, offset: usize, symbol: usize, reference: Reference) {
        self.relocations.push(Relocation {
            offset: offset as u32,
            symbol: symbol as u32,
            reference,
        });
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + self.zeros
    }

    /// Adds `size` bytes, of which `start` are the first and the rest zero. Returns their offset.
    pub fn append(&mut self, start: &[u8], size: usize, align: usize) -> usize {
        let offset = self.size().next_multiple_of(align);
        self.align = self.align.max(align);
        if self.kind == Kind::Zeros {
            self.zeros = offset + size;
        } else {
            self.bytes.resize(offset, 0);
            self.bytes.extend_from_slice(start);
            self.bytes.resize(offset + size, 0);
        }
        offset
    }
}

/// What a symbol asks for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Request {
    name: Option<String>,
    comdat: Option<String>,
    is_retained: bool,
}

pub struct Sections {
    /// The standard ones come first, in the order of their kinds.
    pub all: Vec<Section>,
    platform: Platform,
    /// By the name of the symbol.
    requests: FxHashMap<String, Request>,
    positions: FxHashMap<(Kind, Request), usize>,
}

impl Sections {
    pub fn new(platform: Platform) -> Self {
        let all = Kind::ALL.map(Section::new).into();
        Sections { all, platform, requests: FxHashMap::default(), positions: FxHashMap::default() }
    }

    /// Mach-O has no groups, and retains single symbols.
    pub fn note_requests(&mut self, module: &Module) {
        let is_elf = !self.platform.is_apple;
        for (symbol, attributes) in &module.attributes {
            let request = Request {
                name: attributes.section.clone(),
                comdat: attributes.comdat.clone().filter(|_| is_elf),
                is_retained: attributes.is_retained && is_elf,
            };
            if request.name.is_some() || request.comdat.is_some() || request.is_retained {
                self.requests.insert(symbol.clone(), request);
            }
        }
    }

    /// The position of the section for `symbol`, whose contents are of this `kind`.
    pub fn of_symbol(&mut self, symbol: &str, kind: Kind) -> usize {
        self.requests.get(symbol).cloned().map_or(kind as usize, |it| self.serve(it, kind))
    }

    pub fn named(&mut self, name: &str, kind: Kind) -> usize {
        self.serve(Request { name: Some(name.to_owned()), comdat: None, is_retained: false }, kind)
    }

    pub fn add_common(&mut self) -> usize {
        self.all.push(Section { is_common: true, ..Section::new(Kind::Zeros) });
        self.all.len() - 1
    }

    fn serve(&mut self, mut request: Request, mut kind: Kind) -> usize {
        let (is_retained, mut family) = (request.is_retained, kind);
        if let Some(name) = &request.name {
            if kind == Kind::Zeros && !holds_only_zeros(name, self.platform) {
                kind = Kind::Variables;
            }
            family = kind.family();
            if let Some(standard) = standard_kind(name, self.platform)
                && standard.family() == family
            {
                return standard as usize;
            }
            // Programs walk such a section as an array, so its symbols stay together and in order.
            request.is_retained = false;
        }
        let position = *self.positions.entry((family, request.clone())).or_insert_with(|| {
            let Request { name, comdat, .. } = request;
            self.all.push(Section { name, comdat, ..Section::new(kind) });
            self.all.len() - 1
        });
        let section = &mut self.all[position];
        section.kind = section.kind.max(kind);
        section.is_retained |= is_retained;
        position
    }
}
