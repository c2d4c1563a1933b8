//! Blocks, phis and terminators.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tc_bitcode::{self as ll, BasicBlock, Opcode};
use tc_ir::{Args, Block, Edge, Exit, Function, Op, Result, Type};

use super::body::Body;
use super::integer::{Lane, emit};
use super::{invalid, unsupported};

pub const UNDOMINATED: &str = "a definition does not dominate its use";

/// The blocks that the entry reaches, with a parameter for each part of each phi.
pub struct Graph<'m> {
    /// Reverse postorder.
    pub order: Vec<(BasicBlock<'m>, Block)>,
    /// By the blocks' numbers: what each starts as, and how many phis it has.
    blocks: Vec<Option<(Block, usize)>>,
    /// What each phi of the second block takes from the first.
    incoming: FxHashMap<[usize; 2], SmallVec<[ll::Value<'m>; 2]>>,
}

impl<'m> Graph<'m> {
    pub fn new(body: &mut Body<'_, 'm>) -> Result<Self> {
        let mut sources = body.source.blocks();
        let (order, blocks) = (Vec::with_capacity(sources.len()), vec![None; sources.len()]);
        let mut graph = Graph { order, blocks, incoming: FxHashMap::default() };
        let entry = sources.next().expect("the function has a body");
        graph.blocks[0] = Some((body.b.block, 0));
        let mut stack =
            vec![(entry.terminator(), body.b.block, successor_count(entry.terminator()))];
        while let Some((exit, block, remaining)) = stack.last_mut() {
            let Some(index) = remaining.checked_sub(1) else {
                graph.order.push((exit.block(), *block));
                stack.pop();
                continue;
            };
            *remaining = index;
            let next = exit.successor(index);
            graph.blocks[next.number()].get_or_insert_with(|| {
                let (exit, block) = (next.terminator(), body.b.add_block());
                stack.push((exit, block, successor_count(exit)));
                (block, 0)
            });
        }
        graph.order.reverse();
        for position in 1..graph.order.len() {
            graph.add_phis(body, graph.order[position])?;
        }
        Ok(graph)
    }

    fn add_phis(
        &mut self,
        body: &mut Body<'_, 'm>,
        (source, block): (BasicBlock<'m>, Block),
    ) -> Result<()> {
        let phis = source.instructions().take_while(|inst| inst.opcode() == Opcode::Phi);
        for (position, phi) in phis.enumerate() {
            let types = body.unit.parts(phi.ty())?;
            let params: Args = types.iter().map(|part| body.b.add_param(block, part.ty)).collect();
            body.define(phi, &params);
            for (pred, value) in phi.incoming() {
                let values = self.incoming.entry([pred.number(), source.number()]).or_default();
                // A block with several edges here is listed once for each.
                if values.len() == position {
                    values.push(value);
                }
            }
            self.blocks[source.number()] = Some((block, position + 1));
        }
        Ok(())
    }

    /// Within a block, a use before its definition has been refused already.
    pub fn check_dominance(&self, source: ll::Value<'m>, func: &Function) -> Result<()> {
        if source.far_uses().is_empty() {
            return Ok(());
        }
        let cfg = func.cfg();
        let dominators = cfg.dominators();
        let is_sound = |pair: &[u32; 2]| match pair.map(|number| self.blocks[number as usize]) {
            [_, None] => true,
            [None, _] => false,
            [Some((home, _)), Some((user, _))] => dominators.dominates(home, user),
        };
        if source.far_uses().iter().all(is_sound) { Ok(()) } else { Err(invalid(UNDOMINATED)) }
    }
}

/// Nothing unwinds, so an `invoke` goes only to its first successor.
fn successor_count(terminator: ll::Value) -> usize {
    if terminator.opcode() == Opcode::Invoke { 1 } else { terminator.successor_count() }
}

impl<'m> Body<'_, 'm> {
    pub fn terminator(
        &mut self,
        graph: &Graph<'m>,
        block: BasicBlock<'m>,
        inst: ll::Value<'m>,
    ) -> Result<()> {
        let edge = |body: &mut Self, index| body.edge(graph, block, inst.successor(index));
        let count = inst.successor_count();
        let exit = match inst.opcode() {
            Opcode::Ret => Exit::Return(self.give_result(inst)?),
            Opcode::Br if count == 1 => Exit::Jump(edge(self, 0)?),
            Opcode::Br => {
                let test = self.scalar(inst.operand(0))?;
                Exit::Branch { test, edges: [edge(self, 0)?, edge(self, 1)?] }
            }
            Opcode::Switch => {
                let (value, cases) = self.cases(inst)?;
                let edges = (1..count).chain([0]).map(|index| edge(self, index));
                Exit::Switch { value, cases, edges: edges.collect::<Result<_>>()? }
            }
            Opcode::IndirectBr if count > 0 => self.indirect_branch(graph, block, inst)?,
            Opcode::IndirectBr | Opcode::Unreachable => Exit::Unreachable,
            Opcode::Invoke if self.is_kernel() => {
                let result = self.call(inst)?;
                self.define(inst, &result);
                Exit::Jump(edge(self, 0)?)
            }
            Opcode::Invoke => return Err(unsupported("exceptions")),
            _ => return Err(unsupported(format_args!("the instruction `{inst:.200}`"))),
        };
        self.b.exit(exit);
        Ok(())
    }

    fn edge(
        &mut self,
        graph: &Graph<'m>,
        from: BasicBlock<'m>,
        to: BasicBlock<'m>,
    ) -> Result<Edge> {
        let (target, phi_count) = graph.blocks[to.number()].expect("an edge reaches it");
        let mut args = Args::new();
        if phi_count > 0 {
            let values = graph.incoming.get(&[from.number(), to.number()]);
            let values = values.filter(|values| values.len() == phi_count);
            for &value in values.ok_or_else(|| invalid("a phi has no value for an edge"))? {
                args.extend_from_slice(&self.parts(value)?);
            }
        }
        Ok(Edge { target, args })
    }

    /// What a `switch` tests, and its cases. Over 64 bits, it tests the position of the match.
    fn cases(&mut self, switch: ll::Value<'m>) -> Result<(tc_ir::Value, Vec<i64>)> {
        let (value, positions) = (self.lane(switch.operand(0))?, 1..switch.successor_count());
        if value.bits <= 64 {
            let word = value.resize(&mut self.b, value.bits.max(8), false).word();
            let scalar = self.b.ty(word).scalar;
            let cases = positions.filter_map(|position| switch.case(position).as_u64());
            return Ok((word, cases.map(|bits| scalar.signed(bits)).collect()));
        }
        let mut chosen = self.b.int(Type::I32, 0);
        for position in positions.clone() {
            let case = self.lane(switch.case(position))?;
            let matches = value.compare(&mut self.b, Op::Ieq, &case);
            let number = self.b.int(Type::I32, position as i64);
            chosen = emit(&mut self.b, Op::Select, &[matches, number, chosen]);
        }
        Ok((chosen, positions.map(|position| position as i64).collect()))
    }

    fn indirect_branch(
        &mut self,
        graph: &Graph<'m>,
        block: BasicBlock<'m>,
        inst: ll::Value<'m>,
    ) -> Result<Exit> {
        let address = self.scalar(inst.operand(0))?;
        let value = Lane::of(&self.b, address).to_int(&mut self.b).word();
        let targets = (0..inst.successor_count()).map(|index| inst.successor(index));
        let mut targets: Vec<_> =
            targets.map(|target| (super::data::label(target.number()), target)).collect();
        targets.sort_by_key(|&(label, _)| label);
        targets.dedup();
        let cases = targets[..targets.len() - 1].iter().map(|&(label, _)| label).collect();
        let edges = targets.iter().map(|&(_, target)| self.edge(graph, block, target));
        Ok(Exit::Switch { value, cases, edges: edges.collect::<Result<_>>()? })
    }
}
