//! One function's bytes while they are being written: regions, labels and the constant pool.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use tc_ir::{Function, Linkage, Loc, Symbol};

use crate::code::{Reference, Relocation, SourcePlace};
use crate::listing::Recipe;
use crate::unwind::Frame;

/// The hot region and the pool start on a cache line.
pub const ALIGNMENT: usize = 64;

/// In the order in which they end up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Region {
    /// The prologue, which is written last.
    Entry,
    #[default]
    Hot,
    Cold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug)]
pub enum Referent {
    Label(Label),
    /// An offset in the pool.
    Pool(u32),
    /// Left for the loader or linker.
    Symbol(Symbol, Reference),
}

/// One function's code, before it has a place in a module. Offsets count from its start.
pub struct FunctionCode {
    pub(crate) name: Arc<str>,
    pub(crate) linkage: Linkage,
    /// The instructions, and then the pool.
    pub(crate) bytes: Vec<u8>,
    /// The sizes of the prologue, which has to end on a cache line, and of all instructions.
    pub(crate) prologue_bytes: usize,
    pub(crate) size: usize,
    pub(crate) align: usize,
    /// The names that it refers to. A relocation has a position in these.
    pub(crate) symbols: Vec<Arc<str>>,
    pub(crate) relocations: Vec<Relocation>,
    pub(crate) frame: Frame,
    pub(crate) places: Vec<SourcePlace>,
}

#[derive(Default)]
pub struct Buffer {
    /// The current region, whose entry in `regions` is empty meanwhile.
    pub bytes: Vec<u8>,
    region: Region,
    regions: [Vec<u8>; 3],
    labels: Vec<Option<(Region, u32)>>,
    references: Vec<(Region, u32, Referent)>,
    pool: Vec<u8>,
    pooled: FxHashMap<(Recipe, u8), u32>,
    /// Its return is counted from the start of the hot region.
    pub frame: Frame,
    pub keeps_places: bool,
    places: Vec<(Region, u32, Loc)>,
    /// Where each name is among the symbols of the finished code.
    positions: SecondaryMap<Symbol, Option<u32>>,
}

impl Buffer {
    /// Empties it, and keeps the memory of its vectors.
    pub fn clear(&mut self) {
        self.switch(Region::Hot);
        let bytes = self.regions.iter_mut().chain([&mut self.bytes, &mut self.pool]);
        bytes.for_each(Vec::clear);
        self.labels.clear();
        self.references.clear();
        self.places.clear();
        self.pooled = FxHashMap::default();
    }

    /// At least the size of the function and its pool.
    pub fn size(&self) -> usize {
        let parts = self.regions.iter().chain([&self.bytes, &self.pool]);
        parts.map(Vec::len).sum::<usize>() + ALIGNMENT
    }

    /// Notes that what is written next comes from `loc`.
    pub fn mark(&mut self, loc: Loc) {
        if self.keeps_places {
            self.places.push((self.region, self.bytes.len() as u32, loc));
        }
    }

    #[inline]
    pub fn switch(&mut self, region: Region) {
        if region == self.region {
            return;
        }
        std::mem::swap(&mut self.bytes, &mut self.regions[self.region as usize]);
        self.region = region;
        std::mem::swap(&mut self.bytes, &mut self.regions[region as usize]);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some((self.region, self.bytes.len() as u32));
    }

    /// How far back a label is, if it is bound in the current region.
    pub fn distance_back(&self, label: Label) -> Option<usize> {
        let (region, offset) = self.labels[label.0 as usize]?;
        (region == self.region).then(|| self.bytes.len() - offset as usize)
    }

    /// Asks for what is written next to be patched with the place of `referent`.
    pub fn refer(&mut self, referent: Referent) {
        self.refer_at(self.bytes.len(), referent);
    }

    /// Likewise for what is at `offset` in the current region.
    pub fn refer_at(&mut self, offset: usize, referent: Referent) {
        self.references.push((self.region, offset as u32, referent));
    }

    /// The bytes since `label`, if they would do the same in another place.
    pub fn movable_since(&self, label: Label) -> Option<Range<usize>> {
        let start = self.bytes.len() - self.distance_back(label)?;
        let refers = |&(region, at, _): &_| region == self.region && at as usize >= start;
        (!self.references.last().is_some_and(refers)).then_some(start..self.bytes.len())
    }

    /// The offset in the pool of the first `bytes` of a constant.
    pub fn pooled(&mut self, recipe: Recipe, bytes: u8) -> u32 {
        *self.pooled.entry((recipe, bytes)).or_insert_with(|| {
            let offset = self.pool.len().next_multiple_of(bytes.into());
            self.pool.resize(offset, 0);
            while self.pool.len() < offset + usize::from(bytes) {
                let filled = (self.pool.len() - offset) as u64;
                let (bits, lane_bytes) = match recipe {
                    Recipe::Splat { bits, lane_bytes } => (bits, lane_bytes),
                    Recipe::Iota { lane_bytes } => (filled / u64::from(lane_bytes), lane_bytes),
                    Recipe::Words { nibbles } => (nibbles >> filled & 15, 4),
                    Recipe::Local(_) | Recipe::Address(_) => unreachable!("it is not pooled"),
                };
                self.pool.extend(&bits.to_le_bytes()[..lane_bytes.into()]);
            }
            offset as u32
        })
    }

    /// Joins the regions of a function whose address will be a multiple of `align`. Up to a cache
    /// line, the prologue's size is such a multiple too. `patch` gets the bytes at each reference,
    /// and the distance from there to its referent.
    pub fn finish(
        &mut self,
        func: &Function,
        align: usize,
        patch: impl Fn(&mut [u8], i64),
    ) -> FunctionCode {
        let mut regions = self.regions.each_ref();
        regions[self.region as usize] = &self.bytes;
        let [entry, hot, cold] = regions.map(Vec::len);
        let starts = [0, entry, entry + hot];
        let pool_start = entry + (hot + cold).next_multiple_of(ALIGNMENT);
        let mut bytes = Vec::with_capacity(pool_start + self.pool.len());
        regions.into_iter().for_each(|region| bytes.extend_from_slice(region));
        bytes.resize(pool_start, 0);
        bytes.extend_from_slice(&self.pool);

        let locate = |(region, offset): (Region, u32)| starts[region as usize] + offset as usize;
        let (mut symbols, mut relocations) =
            (Vec::new(), Vec::with_capacity(self.references.len()));
        self.positions.clear();
        for &(region, offset, referent) in &self.references {
            let at = locate((region, offset));
            let to = match referent {
                Referent::Label(label) => {
                    locate(self.labels[label.0 as usize].expect("it is bound"))
                }
                Referent::Pool(offset) => pool_start + offset as usize,
                Referent::Symbol(name, reference) => {
                    let symbol = *self.positions[name].get_or_insert_with(|| {
                        symbols.push(func.shared_text(name));
                        symbols.len() as u32 - 1
                    });
                    relocations.push(Relocation { offset: at as u32, symbol, reference });
                    continue;
                }
            };
            patch(&mut bytes[at..], to as i64 - at as i64);
        }
        let frame = Frame { returns_at: entry as u32 + self.frame.returns_at, ..self.frame };
        let mut places = Vec::from_iter(self.places.iter().map(|&(region, at, loc)| {
            let (line, frames) = (func.user_line(loc), func.frames(loc));
            SourcePlace { offset: locate((region, at)), line, frames }
        }));
        places.sort_by_key(|place| place.offset);
        FunctionCode {
            name: func.name.as_str().into(),
            linkage: func.linkage,
            bytes,
            prologue_bytes: entry,
            size: entry + hot + cold,
            align,
            symbols,
            relocations,
            frame,
            places,
        }
    }
}
