//! Cuts a method's instructions into basic blocks, and finds those that can only throw.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::jvm::class::{Inst, Malformed, Parsed};

pub struct BasicBlock {
    pub pc: u32,
    /// Positions in the list of instructions.
    pub insts: Range<usize>,
    /// If every path from here ends in a throw: the number of a block that does.
    pub throws_in: Option<usize>,
    /// Whether it is reached by a jump, as the header of a loop must be.
    pub is_target: bool,
}

pub struct Blocks {
    pub list: Vec<BasicBlock>,
}

impl Blocks {
    pub fn new(insts: &[(u32, Inst)]) -> Parsed<Self> {
        let mut is_target = vec![false; insts.len()];
        for target in insts.iter().flat_map(|(_, inst)| inst.targets()) {
            let position = insts.binary_search_by_key(target, |&(pc, _)| pc);
            is_target[position.map_err(|_| Malformed("a jump leads to no instruction"))?] = true;
        }
        let (mut list, mut start) = (Vec::new(), 0);
        for (position, (_, inst)) in insts.iter().enumerate() {
            let next_is_target = is_target.get(position + 1);
            if next_is_target.is_none() && inst.falls_through() {
                return Err(Malformed("a method's code runs off its end"));
            }
            if !inst.falls_through() || !inst.targets().is_empty() || next_is_target == Some(&true)
            {
                let throws_in = matches!(inst, Inst::Throw).then_some(list.len());
                let (pc, is_target) = (insts[start].0, is_target[start]);
                list.push(BasicBlock { pc, insts: start..position + 1, throws_in, is_target });
                start = position + 1;
            }
        }
        let mut blocks = Blocks { list };
        blocks.spread_throws(insts);
        Ok(blocks)
    }

    /// The number of the block that starts at `pc`.
    pub fn at(&self, pc: u32) -> usize {
        self.list.partition_point(|block| block.pc < pc)
    }

    /// One backward sweep, since the code that builds an exception comes before its `athrow`.
    fn spread_throws(&mut self, insts: &[(u32, Inst)]) {
        for number in (0..self.list.len()).rev() {
            let (_, last) = &insts[self.list[number].insts.end - 1];
            let next = last.falls_through().then_some(number + 1);
            let successors = last.targets().iter().map(|&pc| self.at(pc)).chain(next);
            // Two different throws stay apart, so that each reports its own line.
            let throws = successors.map(|successor| self.list[successor].throws_in);
            if let Some(common) = throws.reduce(|a, b| a.filter(|_| a == b)) {
                self.list[number].throws_in = common;
            }
        }
    }
}

/// Whether a path from one of the bytecode indices `starts` leads to a return.
pub fn reaches_return(insts: &[(u32, Inst)], starts: impl Iterator<Item = u32>) -> bool {
    let position = |pc: u32| insts.partition_point(|&(at, _)| at < pc);
    let mut pending: Vec<usize> = starts.map(position).collect();
    let mut seen = FxHashSet::default();
    while let Some(at) = pending.pop() {
        let Some((_, inst)) = insts.get(at).filter(|_| seen.insert(at)) else { continue };
        if matches!(inst, Inst::Return(_)) {
            return true;
        }
        pending.extend(inst.targets().iter().map(|&pc| position(pc)));
        pending.extend(inst.falls_through().then_some(at + 1));
    }
    false
}
