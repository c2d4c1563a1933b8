//! From bits to tables. The numbers of blocks and records are those of LLVM's "Bitcode File Format".

mod attributes;
mod bits;
mod builder;
mod check;
mod constants;
mod function;
mod globals;
mod instructions;
mod metadata;
mod stream;
mod types;

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::fault::{Fault, Result, ensure};
use crate::layout::DataLayout;
use crate::module::LazyBody;
use crate::nodes::Nodes;
use crate::types::Types;
use crate::{Module, Opcode, ValueKind};
use builder::Builder;
pub use function::body;
pub use metadata::Names;
pub use stream::{BlockInfo, Extent};
use stream::{Entry, text};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
/// Positions in the tables have 32 bits.
const MAX_BYTES: usize = 256 << 20;

/// The kinds of blocks.
mod kind {
    pub const BLOCK_INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
    pub const SCOPES: u64 = 26;
}

/// Whether `bytes` start as bitcode does, and so are no text.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

pub fn module(bytes: Vec<u8>, name: &str) -> tc_ir::Result<Module> {
    let mut module = Module {
        bytes: Vec::new(),
        stream: 0..0,
        name: name.to_owned(),
        producer: "an unknown producer".to_owned(),
        triple: String::new(),
        source_file: name.to_owned(),
        assembly: String::new(),
        layout: DataLayout::parse("").unwrap_or_else(|_| unreachable!("the defaults are sound")),
        block_info: BlockInfo::default(),
        types: Types::new(),
        attributes: Default::default(),
        nodes: Nodes::default(),
        globals: Vec::new(),
        bodies: Vec::new(),
        by_name: FxHashMap::default(),
        sections: Vec::new(),
        comdats: Vec::new(),
        scopes: Vec::new(),
        metadata_kinds: FxHashMap::default(),
        placeholder: 0,
    };
    match file(&mut module, &bytes) {
        Ok(()) => Ok(Module { bytes, ..module }),
        Err(fault) => Err(fault.explain(name, &module.producer)),
    }
}

fn file(module: &mut Module, file: &[u8]) -> Result<()> {
    if file.len() > MAX_BYTES {
        return Err(Fault::too_large(format!("over {} MiB of bitcode", MAX_BYTES >> 20)));
    }
    module.stream = unwrapped(file).ok_or_else(|| Fault::damaged("it is no LLVM bitcode"))?;
    let bytes = &file[module.stream.clone()];
    let (mut contents, mut strings, mut start) = (None, &[][..], MAGIC.len());
    // Some tools pad the file.
    while bytes.len() - start > 8 && bytes[start..].iter().any(|&byte| byte != 0) {
        ensure(!is_bitcode(&bytes[start..]), "it is several files in one")?;
        let extent = Extent::at(bytes, start)?;
        match extent.kind {
            kind::IDENTIFICATION => identify(module, bytes, extent)?,
            kind::MODULE => ensure(contents.replace(extent).is_none(), "it has several modules")?,
            kind::STRINGS => {
                let mut block = extent.open(bytes);
                while block.next_record()?.is_some() {}
                strings = block.blob;
            }
            _ => {}
        }
        start = extent.end / 8;
    }
    let contents = contents.ok_or_else(|| Fault::damaged("it has no module"))?;
    let (blocks, globals) = records(module, bytes, contents, strings)?;
    inner_blocks(module, bytes, &blocks, globals)
}

fn unwrapped(file: &[u8]) -> Option<Range<usize>> {
    let mut range = 0..file.len();
    if file.starts_with(WRAPPER_MAGIC) {
        let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
        range = word(8)?..word(8)? + word(12)?;
    }
    file.get(range.clone())?.starts_with(MAGIC).then_some(range)
}

fn identify(module: &mut Module, bytes: &[u8], extent: Extent) -> Result<()> {
    const MAX_PRODUCER_CHARS: usize = 80;
    let mut block = extent.open(bytes);
    while let Some(code) = block.next_record()? {
        match (code, block.fields().0) {
            (1, name) => {
                module.producer = text(name).escape_debug().take(MAX_PRODUCER_CHARS).collect()
            }
            // LLVM will change it when it gives up reading older files.
            (2, &[epoch]) if epoch > 0 => return Err(Fault::unknown("the epoch", epoch)),
            _ => {}
        }
    }
    Ok(())
}

/// Reads the module's own records and its types, and gives the blocks that are left.
fn records(
    module: &mut Module,
    bytes: &[u8],
    contents: Extent,
    strings: &[u8],
) -> Result<(Vec<Extent>, globals::Pending)> {
    const VERSION: u64 = 2;
    let (mut block, mut blocks) = (contents.open(bytes), Vec::new());
    let (mut pending, mut has_version) = (globals::Pending::new(bytes.len()), false);
    while let Some(entry) = block.next_entry()? {
        let mut fields = block.fields();
        match entry {
            Entry::Block(extent) => match extent.kind {
                kind::BLOCK_INFO => module.block_info = BlockInfo::read(bytes, extent)?,
                kind::TYPES => {
                    let block = module.block_info.open(bytes, extent);
                    types::read(block, &mut module.types, &module.producer)?;
                }
                _ => blocks.push(extent),
            },
            Entry::Record(1) => match fields.number()? {
                VERSION => has_version = true,
                other => return Err(Fault::unknown("the format version", other)),
            },
            Entry::Record(2) => module.triple = text(fields.0),
            Entry::Record(3) => module.layout = DataLayout::parse(&text(fields.0))?,
            Entry::Record(4) => module.assembly += &text(fields.0),
            Entry::Record(5) => module.sections.push(text(fields.0)),
            Entry::Record(16) => module.source_file = text(fields.0),
            Entry::Record(code) => pending.add(module, code, fields, strings)?,
        }
    }
    ensure(has_version, "its module has no version")?;
    module.types.measure(&module.layout);
    Ok((blocks, pending))
}

fn inner_blocks(
    module: &mut Module,
    bytes: &[u8],
    blocks: &[Extent],
    globals: globals::Pending,
) -> Result<()> {
    let of_kind = |kind| blocks.iter().copied().filter(move |extent| extent.kind == kind);
    let open = |kind| of_kind(kind).map(|extent| module.block_info.open(bytes, extent));
    if let Some((groups, lists)) =
        open(kind::ATTRIBUTE_GROUPS).zip(open(kind::ATTRIBUTE_LISTS)).next()
    {
        module.attributes = attributes::read(groups, lists, &module.types)?;
    }
    for mut block in open(kind::SCOPES) {
        while block.next_record()?.is_some() {
            module.scopes.push(text(block.fields().0));
        }
    }
    for block in open(kind::METADATA_KINDS) {
        module.metadata_kinds = metadata::kinds(block)?;
    }
    let mut nodes = std::mem::take(&mut module.nodes);
    for block in open(kind::METADATA) {
        metadata::read(block, &mut nodes.metadata)?;
    }
    let mut builder = Builder::of_module(module, nodes);
    builder.constants(open(kind::CONSTANTS))?;
    let placeholder =
        builder.push_hidden(builder.draft(ValueKind::Other, Opcode::Other, Types::METADATA));
    (module.nodes, module.placeholder) = (builder.nodes, placeholder);

    let mut bodies = of_kind(kind::FUNCTION);
    for function in globals.finish(module)? {
        let extent = bodies.next().ok_or_else(|| Fault::damaged("a function's body is missing"))?;
        module.globals[function as usize].body = module.bodies.len() as u32;
        module.bodies.push(LazyBody { function, extent, body: Default::default() });
    }
    ensure(bodies.next().is_none(), "a body belongs to no function")?;
    check::constants(module, &module.nodes)
}

/// Reads an alignment, which is written as one more than its logarithm. 0 leaves it open.
fn alignment_log2(field: u64) -> Result<u8> {
    match field {
        ..=31 => Ok(field.saturating_sub(1) as u8),
        32 | 33 => Err(Fault::too_large("an alignment of over 1 GiB")),
        _ => Err(Fault::damaged("an alignment is impossible")),
    }
}
