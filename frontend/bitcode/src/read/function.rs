//! A function's block: its constants, its metadata, and its instructions with their places.

use super::builder::Builder;
use super::stream::{Entry, Extent, Fields};
use super::{check, kind, metadata};
use crate::fault::{Fault, Result, ensure};
use crate::nodes::{Body, Holder, NONE, Node, SourcePlace};
use crate::{Module, Opcode, ValueKind};

const BLOCK_COUNT: u64 = 1;
const PLACE_AGAIN: u64 = 33;
const PLACE: u64 = 35;
const OPERAND_BUNDLE: u64 = 55;
const LABEL_USERS: u64 = 60;
const DEBUG_VALUE: u64 = 61;
const DEBUG_DECLARE: u64 = 62;
const DEBUG_ASSIGN: u64 = 63;
const DEBUG_PLAIN_VALUE: u64 = 64;
const DEBUG_LABEL: u64 = 65;
const DEBUG_DECLARE_VALUE: u64 = 66;

/// About what an instruction or a constant takes in a file.
const BITS_FOR_A_NODE: usize = 48;
/// Each body has a node for each, so without a limit, small bodies could fill the memory.
const MAX_PARAMS: usize = 1 << 12;

pub struct FunctionReader<'m> {
    pub b: Builder<'m>,
    pub body: Body,
    pub block_count: u32,
    /// The position of the instruction that the next place is for, unless that was left out.
    pub last: Option<usize>,
}

/// Reads the body at `position` among the module's.
pub fn body(module: &Module, position: u32) -> Result<Body> {
    let lazy = &module.bodies[position as usize];
    let function = module.value(&module.nodes, lazy.function);
    let mut b = Builder::of_function(module, position, lazy.extent.bits() / BITS_FOR_A_NODE);
    if function.value_type().params().len() > MAX_PARAMS {
        return Err(Fault::too_large(format!("over {MAX_PARAMS} parameters")));
    }
    for param in function.value_type().params() {
        b.push(b.draft(ValueKind::Argument, Opcode::Other, param.data.id));
    }
    let mut reader = FunctionReader { b, body: Body::default(), block_count: 0, last: None };
    let mut block = module.block_info.open(module.stream(), lazy.extent);
    while let Some(entry) = block.next_entry()? {
        match entry {
            Entry::Block(extent) => reader.inner_block(extent)?,
            Entry::Record(code) => reader.record(code, block.fields())?,
        }
    }
    let FunctionReader { mut b, mut body, block_count, .. } = reader;
    let ends = body.block_starts.last().is_some_and(|&end| end as usize == b.nodes.all.len());
    ensure(ends && body.block_starts.len() == block_count as usize + 1, "a block is unfinished")?;
    b.resolve()?;
    body.nodes = b.nodes;
    body.far_uses = check::body(function, &body)?;
    Ok(body)
}

impl FunctionReader<'_> {
    fn inner_block(&mut self, extent: Extent) -> Result<()> {
        let module = self.b.module;
        let open = || module.block_info.open(module.stream(), extent);
        match extent.kind {
            kind::CONSTANTS => {
                ensure(self.body.block_starts.is_empty(), "constants follow instructions")?;
                self.b.constants([open()])?;
            }
            kind::METADATA => metadata::read(open(), &mut self.b.nodes.metadata)?,
            kind::ATTACHMENTS => self.body.attachments = metadata::attachments(open())?,
            kind::NAMES => self.body.unread_names = Some(extent),
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, code: u64, mut fields: Fields) -> Result<()> {
        match code {
            BLOCK_COUNT => {
                ensure(self.block_count == 0, "a function counts its blocks twice")?;
                self.block_count = fields.number()?.min(u32::MAX.into()) as u32;
            }
            PLACE | PLACE_AGAIN => {
                if code == PLACE {
                    let [line, column, scope, inlined_at] = fields.numbers()?.map(|it| it as u32);
                    self.body.places.push(SourcePlace { line, column, scope, inlined_at });
                }
                if let Some(last) = self.last {
                    self.b.nodes.all[last].place = (self.body.places.len() as u32).wrapping_sub(1);
                }
            }
            DEBUG_VALUE | DEBUG_DECLARE | DEBUG_ASSIGN | DEBUG_DECLARE_VALUE
            | DEBUG_PLAIN_VALUE => {
                let [_, variable, _, holder] = fields.numbers()?.map(|it| it as u32);
                let holder = match code {
                    DEBUG_PLAIN_VALUE => Holder::Value(self.relative(holder.into())),
                    _ => Holder::Metadata(holder),
                };
                self.body.variables.push((holder, variable));
            }
            OPERAND_BUNDLE | LABEL_USERS | DEBUG_LABEL => {}
            _ => {
                self.last = None;
                if let Some(node) = self.instruction(code, fields)? {
                    self.append(node);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn append(&mut self, node: Node) {
        let (starts, position) = (&mut self.body.block_starts, self.b.nodes.all.len());
        if starts.is_empty() {
            starts.push(position as u32);
        }
        self.b.push(Node { block: starts.len() as u32 - 1, place: NONE, ..node });
        if node.opcode.is_terminator() {
            starts.push(position as u32 + 1);
        }
        self.last = Some(position);
    }

    /// An instruction names a value by how many have been defined since.
    #[inline]
    pub fn relative(&self, field: u64) -> u32 {
        self.b.next_value().wrapping_sub(field as u32)
    }
}
