//! From `@Parallel` on a variable to a `parallel` marker in the header of the loop that it counts.
//!
//! Compilers lay loops out differently, so the header is found in the finished graph: it is the
//! first loop header in the variable's scope that has the variable as a parameter.

use tc_ir::analysis::Cfg;
use tc_ir::{Block, Function, Loc, Op, Type, Value, ValueData};

/// The value of a marked variable on entry to a block in its scope.
pub struct Candidate {
    /// Which of the method's marked scopes.
    pub scope: usize,
    pub block: Block,
    pub counter: Value,
    pub loc: Loc,
}

pub fn place_markers(func: &mut Function, cfg: &Cfg, mut candidates: Vec<Candidate>) {
    candidates.retain(|&Candidate { block, counter, .. }| {
        let is_header = cfg.preds(block).iter().any(|pred| cfg.rank(pred.block) >= cfg.rank(block));
        is_header && func[block].params.contains(&counter)
    });
    candidates.sort_by_key(|candidate| (candidate.scope, cfg.rank(candidate.block)));
    candidates.dedup_by_key(|candidate| candidate.scope);
    // `for (@Parallel int i = 0, k = 5; ...)` marks both: take the one that the header tests.
    candidates.sort_by_key(|&Candidate { block, counter, .. }| {
        let is_read = func[block].insts.iter().any(|&inst| func[inst].args.contains(&counter));
        (block, !is_read)
    });
    candidates.dedup_by_key(|candidate| candidate.block);
    for Candidate { block, counter, loc, .. } in candidates {
        let marker = ValueData { loc, ..ValueData::new(Op::Parallel, Type::VOID, &[counter]) };
        let marker = func.values.push(marker);
        func[block].insts.insert(0, marker);
    }
}
