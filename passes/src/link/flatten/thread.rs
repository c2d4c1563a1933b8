//! Sends an edge straight to where its own constants would lead it.
//!
//! An iterator's `next` passes `Some` or `None` to a join, after which the caller tests which it was.
//! With a copy of that block for each such edge, the test is gone, and a `for` is a plain loop.
//! Unlike the optimiser's threading, this serves a block whose values are used beyond it.

use cranelift_entity::{EntitySet, SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;
use tc_ir::analysis::{Cfg, Pred};
use tc_ir::{Block, Edge, Exit, Function, SsaBuilder, Value, Variable};

use crate::opt::{Trace, is_header};

const MAX_INSTS: usize = 16;
/// How many blocks may lie between an edge and the test that it decides.
const MAX_BLOCKS: usize = 4;
const MAX_EDGES: usize = 64;

pub fn thread_jumps(func: &mut Function) -> bool {
    let cfg = func.cfg();
    let (mut shortcuts, mut copied) = (Vec::new(), EntitySet::new());
    for &block in cfg.order().iter().filter(|&&block| cfg.preds(block).len() > 1) {
        // The edges of a block that is being copied have to wait for the next round.
        for &pred in cfg.preds(block) {
            if !copied.contains(pred.block) && decides_a_test(func, &cfg, pred.of(func)) {
                shortcuts.push((pred, block));
            }
        }
        if shortcuts.last().is_some_and(|&(_, last)| last == block) {
            copied.insert(block);
        }
    }
    if shortcuts.is_empty() {
        return false;
    }
    let mut values = Escaping::find(func, &cfg, &copied);
    shortcuts.into_iter().for_each(|(pred, block)| copy_for(func, &mut values, pred, block));
    let cfg = func.empty_unreachable_blocks();
    values.ssa.finish(func, &cfg);
    true
}

fn decides_a_test<'f>(func: &'f Function, cfg: &Cfg, mut edge: &'f Edge) -> bool {
    let mut trace = Trace::default();
    for _ in 0..MAX_BLOCKS {
        let data = &func[edge.target];
        if data.insts.len() > MAX_INSTS
            || data.exit.edges().len() > MAX_EDGES
            || !data.insts.iter().all(|&inst| func[inst].op.is_pure())
            || is_header(cfg, edge.target)
        {
            return false;
        }
        trace.follow(func, edge);
        match &data.exit {
            Exit::Jump(onward) => edge = onward,
            _ => return trace.exit(func, edge.target).is_some(),
        }
    }
    false
}

/// The values of the copied blocks that other blocks use. Each becomes a variable.
struct Escaping {
    ssa: SsaBuilder,
    variables: FxHashMap<Value, Variable>,
    /// What stands for each where a block starts. A copy of that block has to read it afresh.
    reads: FxHashMap<Value, Variable>,
}

impl Escaping {
    /// Also makes those uses read the variables.
    fn find(func: &mut Function, cfg: &Cfg, copied: &EntitySet<Block>) -> Self {
        let mut homes: SecondaryMap<Value, PackedOption<Block>> = SecondaryMap::new();
        for &block in cfg.order().iter().filter(|&&block| copied.contains(block)) {
            let data = &func[block];
            data.params.iter().chain(&data.insts).for_each(|&value| homes[value] = block.into());
        }
        let (mut ssa, mut variables) = (SsaBuilder::default(), FxHashMap::default());
        let mut reads = FxHashMap::default();
        for &block in cfg.order() {
            func.map_block_uses(block, |func, value| {
                let Some(home) = homes[value].expand().filter(|&home| home != block) else {
                    return value;
                };
                let variable = *variables.entry(value).or_insert_with(|| {
                    let variable = ssa.declare(func.ty(value), func[value].name);
                    ssa.write(variable, home, value);
                    variable
                });
                let read = ssa.read(func, variable, block);
                reads.insert(read, variable);
                read
            });
        }
        Escaping { ssa, variables, reads }
    }
}

/// Leads `pred` to a copy of `block`, whose test the folder will then decide.
fn copy_for(func: &mut Function, values: &mut Escaping, pred: Pred, block: Block) {
    let (copy, mut data) = (func.add_block(), func[block].clone());
    let edge = &mut func[pred.block].exit.edges_mut()[pred.edge as usize];
    let args = std::mem::replace(edge, copy.into()).args;
    let mut copies = FxHashMap::from_iter(std::mem::take(&mut data.params).into_iter().zip(args));
    let mut in_copy = |func: &mut Function, copies: &FxHashMap<Value, Value>, value| match values
        .reads
        .get(&value)
    {
        Some(&variable) => values.ssa.read(func, variable, copy),
        None => *copies.get(&value).unwrap_or(&value),
    };
    for inst in &mut data.insts {
        let mut new = func[*inst].clone();
        new.args.iter_mut().for_each(|arg| *arg = in_copy(func, &copies, *arg));
        let original = std::mem::replace(inst, func.values.push(new));
        copies.insert(original, *inst);
    }
    data.exit.map_uses(|value| in_copy(func, &copies, value));
    func[copy] = data;
    for (original, value) in copies {
        values
            .variables
            .get(&original)
            .into_iter()
            .for_each(|&it| values.ssa.write(it, copy, value));
    }
}
