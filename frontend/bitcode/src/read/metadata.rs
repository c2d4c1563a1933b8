//! Blocks of metadata, and of the names of values.

use rustc_hash::FxHashMap;

use super::bits::Bits;
use super::stream::{Block, Fields, text};
use crate::Module;
use crate::fault::{Fault, Result, ensure};
use crate::metadata::{MetadataTable, Record, STRING};

const NAME: u64 = 4;
const KIND: u64 = 6;
const NAMED_LIST: u64 = 10;
const ATTACHMENT: u64 = 11;
const STRINGS: u64 = 35;
const GLOBAL_ATTACHMENT: u64 = 36;
const INDEX_OFFSET: u64 = 38;
const INDEX: u64 = 39;

/// No field that is used comes later in a node of debug information.
const MAX_FIELDS: usize = 12;

pub fn read(mut block: Block, table: &mut MetadataTable) -> Result<()> {
    let mut name = String::new();
    while let Some(code) = block.next_record()? {
        let mut fields = block.fields();
        match code {
            NAME => name = text(fields.0),
            NAMED_LIST => table.named.push((std::mem::take(&mut name), fields.0.to_vec())),
            STRINGS => strings(fields, block.blob, table)?,
            GLOBAL_ATTACHMENT => {
                let global = fields.number()?;
                let pairs = fields.0.as_chunks().0.iter();
                table.attachments.extend(pairs.map(|&[kind, number]| [global, kind, number]));
            }
            KIND | ATTACHMENT | INDEX_OFFSET | INDEX => {}
            _ => {
                let kept =
                    if code > KIND { fields.0.len().min(MAX_FIELDS) } else { fields.0.len() };
                let start = table.fields.len() as u32;
                table.fields.extend_from_slice(&fields.0[..kept]);
                // LLVM has not written a string as a record of its own since release 3.8.
                let code = if code == STRING.into() { 0 } else { code as u32 };
                table.records.push(Record { code, range: start..table.fields.len() as u32 });
            }
        }
    }
    table.attachments.sort_by_key(|&[global, kind, _]| [global, kind]);
    Ok(())
}

/// The blob has the lengths, and from `offset` on the texts.
fn strings(mut fields: Fields, blob: &[u8], table: &mut MetadataTable) -> Result<()> {
    let ([count, offset], problem) = (fields.numbers()?, "its strings are malformed");
    let (lengths, all) =
        blob.split_at_checked(offset as usize).ok_or_else(|| Fault::damaged(problem))?;
    ensure(count <= 8 * offset / 6, problem)?;
    let (mut lengths, mut start) = (Bits { bytes: lengths, position: 0 }, table.text.len() as u64);
    table.text.extend_from_slice(all);
    for _ in 0..count {
        let end = start.saturating_add(lengths.variable(6));
        ensure(end <= table.text.len() as u64, problem)?;
        table.records.push(Record { code: STRING, range: start as u32..end as u32 });
        start = end;
    }
    Ok(())
}

/// The number of each kind of attachment, by its name.
pub fn kinds(mut block: Block) -> Result<FxHashMap<String, u64>> {
    let mut kinds = FxHashMap::default();
    while let Some(code) = block.next_record()? {
        if let (KIND, [number, name @ ..]) = (code, block.fields().0) {
            kinds.insert(text(name), *number);
        }
    }
    Ok(kinds)
}

/// What is attached to a function itself. An instruction's record has its number in front.
pub fn attachments(mut block: Block) -> Result<Vec<(u64, u32)>> {
    // The function's record is the first.
    match (block.next_record()?, block.fields().0.as_chunks()) {
        (Some(ATTACHMENT), (pairs, [])) => {
            Ok(pairs.iter().map(|&[kind, number]| (kind, number as u32)).collect())
        }
        _ => Ok(Vec::new()),
    }
}

/// The names of a function's values and blocks.
#[derive(Default)]
pub struct Names {
    values: FxHashMap<u32, String>,
    blocks: FxHashMap<u32, String>,
}

impl Names {
    pub fn of_value(&self, node: u32) -> &str {
        self.values.get(&node).map_or("", String::as_str)
    }

    pub fn of_block(&self, block: u32) -> &str {
        self.blocks.get(&block).map_or("", String::as_str)
    }
}

impl Module {
    /// Code means the same under any names, so they end where their block is damaged.
    pub(crate) fn names(&self, function: u32) -> &Names {
        let body = self.body_around(function);
        body.names.get_or_init(|| {
            let mut names = Names::default();
            let Some(extent) = body.unread_names else { return names };
            let mut block = self.block_info.open(self.stream(), extent);
            while let (Ok(Some(code)), [number, name @ ..]) =
                (block.next_record(), block.fields().0)
            {
                match (code, self.numbered(&body.nodes, *number)) {
                    (1, Some(value)) => {
                        names.values.entry(value.node.number).or_insert_with(|| text(name));
                    }
                    (2, _) => _ = names.blocks.insert(*number as u32, text(name)),
                    _ => {}
                }
            }
            names
        })
    }
}
