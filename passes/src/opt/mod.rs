//! The optimisations that every target shares, and their order.

mod dce;
mod flow;
mod fold;
mod gvn;
mod memory;
mod rewrite;
mod simplify_cfg;

use tc_ir::{Compilation, Function, Op};

use crate::Pass;
pub(crate) use flow::speculate;

macro_rules! passes {
    ($($id:ident $name:literal $transform:path, $summary:literal;)*) => {
        $(#[doc = $summary]
        pub const $id: Pass = Pass { name: $name, summary: $summary, transform: $transform };)*

        /// Every pass that users can name.
        pub const ALL: &[Pass] = &[$($id),*];
    };
}

passes! {
    FOLD "fold" fold::fold, "Folds constants and combines instructions";
    GVN "gvn" gvn::number_values, "Removes repeated computations, checks and loads";
    SIMPLIFY_CFG "simplify-cfg" simplify_cfg::simplify_cfg, "Merges blocks and removes branches";
    DCE "dce" dce::eliminate_dead_code, "Removes what nothing uses";
}

/// How often a group of passes repeats at most, which keeps the time linear.
const MAX_ROUNDS: usize = 4;

/// Optimises a function for any target, and drops its checks unless they are wanted.
pub fn optimize(func: &mut Function, compilation: &mut Compilation) {
    if !compilation.options.checked {
        drop_checks(func);
    }
    clean_up(func, compilation);
}

/// Runs the passes that only ever shrink a function, and returns whether any did.
pub fn clean_up(func: &mut Function, compilation: &mut Compilation) -> bool {
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        changed |= FOLD.run(func, compilation);
        let merged = GVN.run(func, compilation);
        changed |= DCE.run(func, compilation);
        if !(SIMPLIFY_CFG.run(func, compilation) | merged) {
            break;
        }
        changed = true;
    }
    changed
}

/// Removes every check, which is what `--unchecked` means.
pub fn drop_checks(func: &mut Function) {
    let Function { blocks, values, .. } = func;
    for block in blocks.values_mut() {
        block.insts.retain(|&inst| {
            !matches!(values[inst].op, Op::CheckBounds | Op::CheckDivisor | Op::Check)
        });
    }
}
