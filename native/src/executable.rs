//! Loading code into memory that is never writable and executable at once.
//!
//! One mapping holds, in this order, the text, the constants and the stubs, and then on pages that
//! stay writable the variables, the zeros and the cells. A symbol outside the module may be too far
//! for a 32-bit distance, so it gets a cell with its address and a stub that jumps through it. A
//! function that can be swapped gets the same, and its stub also counts the calls.

use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapMut, MmapRaw};
use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, Result};

use crate::code::{Definition, Reference, Segment, Symbol};
use crate::x64::link::{STUB_BYTES, load_address_directly, write_distance, write_stub};
use crate::{MachineCode, library};

/// An address, and then a count of calls.
const CELL_BYTES: usize = 16;

const PAGE_BYTES: usize = 4096;

type Externals = fn(&str) -> Option<usize>;

/// Loaded code. Its functions follow the C calling convention, and may be called from any thread
/// for as long as this lives.
pub struct Executable {
    memory: MmapRaw,
    places: FxHashMap<String, Place>,
}

#[derive(Clone, Copy)]
struct Place {
    /// For a function that can be swapped, that of its stub.
    address: usize,
    /// The offsets of the stub and of the cell.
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
        // SAFETY: a cell is two aligned words in the writable part of the mapping.
        Some(unsafe { &*self.memory.as_mut_ptr().add(cell).cast() })
    }
}

/// Offsets in the mapping.
struct Plan {
    segments: [usize; Segment::ALL.len()],
    stubs: usize,
    writable: usize,
    cells: usize,
    size: usize,
}

impl MachineCode {
    /// Each call gives a new copy of the module's globals.
    pub fn load(&self) -> Result<Executable> {
        self.load_with(library::process_symbol, false)
    }

    /// Like [`load`](Self::load), with the addresses that `externals` gives. If the result
    /// `is_swappable`, every function counts its calls and can be redirected.
    pub fn load_with(&self, externals: Externals, is_swappable: bool) -> Result<Executable> {
        let has_detour = |symbol: &&Symbol| match symbol.definition {
            Definition::Here { segment, .. } => is_swappable && segment == Segment::Text,
            _ => true,
        };
        let plan = self.plan(self.symbols.iter().filter(has_detour).count());
        let mut memory = MmapMut::map_anon(plan.size).map_err(refused)?;
        let base = memory.as_mut_ptr() as usize;
        for (contents, start) in self.segments.iter().zip(plan.segments) {
            memory[start..][..contents.bytes.len()].copy_from_slice(&contents.bytes);
        }
        let (mut places, mut detours) = (Vec::with_capacity(self.symbols.len()), 0);
        for symbol in &self.symbols {
            let mut place = locate(symbol, base, &plan, externals)?;
            if has_detour(&symbol) {
                let (stub, cell) =
                    (plan.stubs + detours * STUB_BYTES, plan.cells + detours * CELL_BYTES);
                detours += 1;
                memory[cell..][..8].copy_from_slice(&place.address.to_le_bytes());
                write_stub(&mut memory, stub, cell, place.is_own.then_some(cell + 8));
                place.detour = Some((stub, cell));
                if place.is_own {
                    place.address = base + stub;
                }
            }
            places.push(place);
        }
        self.relocate(&mut memory, &plan, &places);
        make_executable(&mut memory[..plan.writable])?;
        let own = self.symbols.iter().zip(places).filter(|(_, place)| place.is_own);
        let places = own.map(|(symbol, place)| (symbol.name.clone(), place)).collect();
        Ok(Executable { memory: memory.into(), places })
    }

    fn plan(&self, detours: usize) -> Plan {
        let mut end = 0usize;
        let mut take = |size: usize, align: usize| {
            end = end.next_multiple_of(align.max(1)) + size;
            end - size
        };
        let [text, constants, tables, variables, zeros] = &self.segments;
        let fixed = [text, constants, tables].map(|it| take(it.size(), it.align));
        let stubs = take(detours * STUB_BYTES, STUB_BYTES);
        let writable = take(0, PAGE_BYTES);
        let [variables, zeros] = [variables, zeros].map(|it| take(it.size(), it.align));
        let cells = take(detours * CELL_BYTES, CELL_BYTES);
        let segments = [fixed[0], fixed[1], fixed[2], variables, zeros];
        Plan { segments, stubs, writable, cells, size: end.max(1) }
    }

    fn relocate(&self, memory: &mut [u8], plan: &Plan, places: &[Place]) {
        let base = memory.as_ptr() as usize;
        for relocation in &self.relocations {
            let at = plan.segments[relocation.segment as usize] + relocation.offset;
            let Place { address, detour, is_own } = places[relocation.symbol];
            match (relocation.reference, detour.filter(|_| !is_own)) {
                (Reference::Address(addend), _) => {
                    let address = (address as u64).wrapping_add_signed(addend);
                    memory[at..][..8].copy_from_slice(&address.to_le_bytes());
                }
                (Reference::Call, Some((stub, _))) => write_distance(memory, at, stub),
                (Reference::Call, None) => write_distance(memory, at, address - base),
                (Reference::Cell, Some((_, cell))) => write_distance(memory, at, cell),
                (Reference::Cell, None) => load_address_directly(memory, at, address - base),
            }
        }
    }
}

fn locate(
    Symbol { name, definition }: &Symbol,
    base: usize,
    plan: &Plan,
    externals: Externals,
) -> Result<Place> {
    let address = match *definition {
        Definition::Here { segment, offset, .. } => {
            Some(base + plan.segments[segment as usize] + offset)
        }
        Definition::External { is_weak } => externals(name).or(is_weak.then_some(0)),
        Definition::Library => library::library_symbol(name),
    };
    let address = address.ok_or_else(|| {
        Diagnostic::new(Code::UndefinedSymbol, format!("`{name}` is not defined"))
    })?;
    Ok(Place { address, detour: None, is_own: matches!(definition, Definition::Here { .. }) })
}

fn make_executable(pages: &mut [u8]) -> Result<()> {
    let protection = libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: these are whole pages of the caller's own mapping, which it writes no more.
    match unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), protection) } {
        0 => Ok(()),
        _ => Err(refused(std::io::Error::last_os_error())),
    }
}

fn refused(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::NoExecutableMemory, format!("cannot map memory for code: {error}"))
}
