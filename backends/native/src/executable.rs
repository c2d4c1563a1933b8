//! Loading code into memory.
//!
//! The text, the stubs and the constants are on pages that can run, and the variables, the zeros
//! and the cells on pages that stay writable. A symbol outside the module may be out of an
//! instruction's reach, so it gets a cell with its address and a stub that jumps through it. A
//! function that can be swapped gets the same, and its stub also counts the calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, External, Processor, Result};

use crate::code::{Definition, Reference, Role, Symbol};
use crate::pages::Pages;
use crate::sections::Kind;
use crate::symbols::Registration;
use crate::{MachineCode, a64, library, x64};

/// An address, and then a count of calls.
const CELL_BYTES: usize = 16;

/// What a mapping is sure to be aligned to.
const PAGE_BYTES: usize = 4096;

type Externals = fn(&str) -> Option<usize>;

/// How a target's code is tied to addresses. Each function writes at the start of a slice that is
/// at its final address, and fails if the target is out of reach.
pub struct Linker {
    pub stub_bytes: usize,
    /// Takes the address of the cell, and that of the count if the stub keeps one.
    pub write_stub: fn(&mut [u8], usize, Option<usize>) -> Option<()>,
    pub call: fn(&mut [u8], usize) -> Option<()>,
    pub load_from_cell: fn(&mut [u8], usize) -> Option<()>,
    /// Turns a load from a cell into the computation of what the cell would hold.
    pub load_address: fn(&mut [u8], usize) -> Option<()>,
    /// How many bytes of its instruction lie before a [`Reference::Cell`].
    pub cell_prefix: usize,
}

/// Loaded code. Its functions follow the C calling convention, and may be called from any thread
/// for as long as this lives.
pub struct Executable {
    places: FxHashMap<Arc<str>, Place>,
    _registration: Option<Registration>,
    _pages: Pages,
}

#[derive(Clone, Copy)]
struct Place {
    /// For a function that can be swapped, that of its stub.
    address: usize,
    /// The addresses of the stub and of the cell.
    detour: Option<(usize, usize)>,
    is_own: bool,
}

impl Executable {
    /// Where a function or global of the module is. Swapping a function does not change this.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.places.get(name).map(|place| place.address as *const u8)
    }

    /// Roughly how often a function that can be swapped has been called: threads may lose counts.
    pub fn calls(&self, name: &str) -> Option<u64> {
        self.cell(name).map(|[_, calls]| calls.load(Ordering::Relaxed))
    }

    /// Makes all later calls of `name` go to `target`, and returns whether it can be swapped.
    ///
    /// # Safety
    ///
    /// `target` is a function that can stand for this one, for as long as this code may run.
    pub unsafe fn redirect(&self, name: &str, target: *const u8) -> bool {
        self.cell(name)
            .map(|[address, _]| address.store(target as u64, Ordering::Release))
            .is_some()
    }

    fn cell(&self, name: &str) -> Option<&[AtomicU64; 2]> {
        let (_, cell) = self.places.get(name)?.detour?;
        // SAFETY: a cell is two aligned words on the writable pages.
        Some(unsafe { &*(cell as *const [AtomicU64; 2]) })
    }
}

/// The pages that can run, and those that stay writable.
const CODE: usize = 0;
const DATA: usize = 1;

/// Offsets in those pages.
struct Plan {
    sections: Vec<(usize, usize)>,
    stubs: usize,
    cells: usize,
    sizes: [usize; 2],
    /// What they count from is a multiple of this.
    align: usize,
}

/// The memory while it is being filled.
struct Image<'a> {
    parts: [&'a mut [u8]; 2],
    plan: &'a Plan,
    linker: &'static Linker,
}

impl MachineCode {
    /// Each call gives a new copy of the module's globals.
    pub fn load(&self) -> Result<Executable> {
        self.load_with(library::process_symbol, false)
    }

    /// Like [`load`](Self::load), with the addresses that `externals` gives. If the result
    /// `is_swappable`, a function counts its calls and can be redirected, unless it has to be
    /// more aligned than a stub is.
    pub fn load_with(&self, externals: Externals, is_swappable: bool) -> Result<Executable> {
        let linker = match self.platform.processor {
            Processor::X86_64 => &x64::LINKER,
            Processor::Aarch64 => &a64::LINKER,
        };
        let suits_stub = |symbol: &Symbol| {
            self.alignments.get(&*symbol.name).is_none_or(|&it| it as usize <= linker.stub_bytes)
        };
        let has_detour = |symbol: &Symbol| match symbol.definition {
            Definition::Here { role, .. } => {
                is_swappable && role == Role::Function && suits_stub(symbol)
            }
            _ => true,
        };
        let plan = &self.plan(self.symbols.iter().filter(|it| has_detour(it)).count(), linker);
        let [code_bytes, data_bytes] = plan.sizes.map(|size| size + plan.align - PAGE_BYTES);
        let loaded = Pages::new(code_bytes, data_bytes, |code, data| {
            let parts = [code, data].map(|part| {
                let skipped = address_of(part).wrapping_neg() % plan.align;
                &mut part[skipped..]
            });
            let (mut image, mut starts) = (Image { parts, plan, linker }, Vec::new());
            for (position, section) in self.sections.all.iter().enumerate() {
                image.section(position)[..section.bytes.len()].copy_from_slice(&section.bytes);
                starts.push(address_of(image.section(position)));
            }
            let places = image.place(&self.symbols, externals, has_detour)?;
            self.relocate(&mut image, &places).ok_or_else(out_of_reach)?;
            Ok((places, starts))
        });
        let (_pages, filled) = loaded.map_err(|error| {
            Diagnostic::new(
                Code::NoExecutableMemory,
                format!("cannot map memory for code: {error}"),
            )
        })?;
        let (places, starts) = filled?;
        let own = self.symbols.iter().zip(places).filter(|(_, place)| place.is_own);
        let places = own.map(|(symbol, place)| (symbol.name.clone(), place)).collect();
        Ok(Executable { places, _registration: self.announce(&starts), _pages })
    }

    fn plan(&self, detours: usize, linker: &Linker) -> Plan {
        let (all, mut sizes) = (&self.sections.all, [0usize; 2]);
        let mut take = |part: usize, size: usize, align: usize| {
            sizes[part] = sizes[part].next_multiple_of(align) + size;
            (part, sizes[part] - size)
        };
        let (_, cells) = take(DATA, detours * CELL_BYTES, CELL_BYTES);
        let (mut sections, mut stubs) = (vec![(CODE, 0); all.len()], 0);
        for kind in Kind::ALL {
            let part = if kind < Kind::Variables { CODE } else { DATA };
            for (section, place) in all.iter().zip(&mut sections).filter(|it| it.0.kind == kind) {
                *place = take(part, section.size(), section.align);
            }
            // A call has a shorter reach than a load.
            if kind == Kind::Text {
                (_, stubs) = take(CODE, detours * linker.stub_bytes, linker.stub_bytes);
            }
        }
        let align = all.iter().map(|section| section.align).fold(PAGE_BYTES, usize::max);
        Plan { sections, stubs, cells, sizes, align }
    }

    fn relocate(&self, image: &mut Image, places: &[Place]) -> Option<()> {
        let linker = image.linker;
        for (section, relocation) in self.relocations() {
            let (section, at) = (image.section(section), relocation.offset as usize);
            let Place { address, detour, is_own } = places[relocation.symbol as usize];
            match (relocation.reference, detour.filter(|_| !is_own)) {
                (Reference::Address(addend), _) => {
                    let address = (address as u64).wrapping_add_signed(addend);
                    section[at..][..8].copy_from_slice(&address.to_le_bytes());
                }
                (Reference::Call, Some((stub, _))) => (linker.call)(&mut section[at..], stub)?,
                (Reference::Call, None) => (linker.call)(&mut section[at..], address)?,
                (Reference::Cell, Some((_, cell))) => {
                    (linker.load_from_cell)(&mut section[at..], cell)?;
                }
                (Reference::Cell, None) => {
                    (linker.load_address)(&mut section[at - linker.cell_prefix..], address)?;
                }
            }
        }
        Some(())
    }
}

impl Image<'_> {
    /// From the section's start on.
    fn section(&mut self, position: usize) -> &mut [u8] {
        let (part, offset) = self.plan.sections[position];
        &mut self.parts[part][offset..]
    }

    /// Finds each symbol, and writes the stubs and the cells.
    fn place(
        &mut self,
        symbols: &[Symbol],
        externals: Externals,
        has_detour: impl Fn(&Symbol) -> bool,
    ) -> Result<Vec<Place>> {
        let (mut places, mut detours) = (Vec::with_capacity(symbols.len()), 0);
        for symbol in symbols {
            let mut place = self.locate(symbol, externals)?;
            if has_detour(symbol) {
                let [code, data] = &mut self.parts;
                let stub = &mut code[self.plan.stubs + detours * self.linker.stub_bytes..];
                let cell = &mut data[self.plan.cells + detours * CELL_BYTES..];
                detours += 1;
                cell[..8].copy_from_slice(&place.address.to_le_bytes());
                let cell = address_of(cell);
                (self.linker.write_stub)(stub, cell, place.is_own.then_some(cell + 8))
                    .ok_or_else(out_of_reach)?;
                place.detour = Some((address_of(stub), cell));
                if place.is_own {
                    place.address = address_of(stub);
                }
            }
            places.push(place);
        }
        Ok(places)
    }

    fn locate(
        &mut self,
        Symbol { name: symbol, definition, .. }: &Symbol,
        externals: Externals,
    ) -> Result<Place> {
        let name = External::linker_name(symbol);
        let address = match *definition {
            // Only a dynamic linker calls resolvers.
            Definition::Here { role: Role::Resolver, .. } => None,
            Definition::Here { extent, .. } => {
                Some(address_of(self.section(extent.section)).wrapping_add(extent.offset))
            }
            Definition::External { is_weak } => externals(name).or(is_weak.then_some(0)),
            Definition::Undeclared => {
                External::library_routine(symbol).and_then(library::library_symbol)
            }
        };
        let address = address.ok_or_else(|| {
            Diagnostic::new(Code::UndefinedSymbol, format!("`{name}` is not defined"))
        })?;
        Ok(Place { address, detour: None, is_own: matches!(definition, Definition::Here { .. }) })
    }
}

pub fn address_of(bytes: &mut [u8]) -> usize {
    bytes.as_mut_ptr().expose_provenance()
}

fn out_of_reach() -> Diagnostic {
    Diagnostic::new(Code::DataTooLarge, "the code is too far from what it refers to")
}
