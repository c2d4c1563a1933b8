//! The optimisations that every target shares, and their order.

mod cheapen;
mod checks;
mod dce;
mod flow;
mod fold;
mod fuse;
mod gvn;
mod licm;
mod math;
mod memory;
pub(crate) mod pass;
mod promote;
mod reassociate;
mod rewrite;
mod rotate;
mod simplify_cfg;
mod trace;
mod unroll;

use tc_ir::{Compilation, Function, LinkedKernel};

use crate::link::functions::{reached, summarize};
use crate::{Pass, run_stage};
pub(crate) use flow::{edge_taken, is_header, speculate, use_counts};
pub(crate) use promote::promote_or_forward;
pub(crate) use rewrite::with_constant;
pub(crate) use simplify_cfg::join_blocks;
use tc_ir::inspect::is_check;
pub(crate) use trace::Trace;

macro_rules! passes {
    ($($id:ident $name:literal $transform:path, $summary:literal;)*) => {
        $(#[doc = $summary]
        pub const $id: Pass = Pass { name: $name, summary: $summary, transform: $transform };)*

        /// Every pass that users can name.
        pub const ALL: &[Pass] = &[$($id),*];
    };
}

pub(crate) use checks::{Certainty, certain_in_launch};

passes! {
    FOLD "fold" fold::fold, "Folds constants and combines instructions";
    REASSOCIATE "reassociate" reassociate::reassociate, "Groups constants and loop invariants";
    GVN "gvn" gvn::number_values, "Removes repeated computations, checks and loads";
    SIMPLIFY_CFG "simplify-cfg" simplify_cfg::simplify_cfg, "Merges blocks and removes branches";
    DCE "dce" dce::eliminate_dead_code, "Removes what nothing uses";
    LICM "licm" licm::hoist_invariants, "Moves invariant work out of loops";
    UNROLL "unroll" unroll::unroll_loops, "Unrolls small loops with a constant number of trips";
    MATH "math" math::simplify_math, "Picks cheaper forms of float arithmetic and math functions";
    PROMOTE "promote" promote::promote_arrays, "Turns small private arrays into variables";
    CHECKS "checks" checks::remove_checks, "Removes the checks that cannot fail, and sets flags";
    FUSE "fuse" fuse::fuse_products, "Fuses products into sums";
}

/// How often a group of passes repeats at most, which keeps the time linear.
const MAX_ROUNDS: usize = 4;

/// Does [`optimize`] for each of a kernel's functions.
pub fn optimize_kernel(kernel: &mut LinkedKernel, compilation: &mut Compilation) {
    let LinkedKernel { entry, module } = kernel;
    module.functions.iter_mut().for_each(|func| optimize(func, compilation));
    summarize(entry, &mut module.functions);
    optimize(entry, compilation);
    module.functions = reached(entry, &module.functions).cloned().collect();
}

/// Optimises a function for any target, and drops its checks unless they are wanted.
pub fn optimize(func: &mut Function, compilation: &mut Compilation) {
    if !compilation.options.checked {
        drop_checks(func);
    }
    clean_up(func, compilation);
    for _ in 0..MAX_ROUNDS {
        if !run_all(&[PROMOTE, UNROLL], func, compilation) {
            break;
        }
        clean_up(func, compilation);
    }
    if run_all(&[MATH, REASSOCIATE, LICM], func, compilation) {
        clean_up(func, compilation);
    }
    // With checks gone more can move, and what moves needs its flags proved again.
    if CHECKS.run(func, compilation) && clean_up(func, compilation) | LICM.run(func, compilation) {
        CHECKS.run(func, compilation);
    }
}

/// What only CPU code gains from.
pub(crate) fn tune_for_cpu(func: &mut Function, compilation: &mut Compilation) {
    if compilation.options.enables(LICM.name)
        && run_stage("rotate", func, compilation, |func, _| rotate::rotate_loops(func))
    {
        LICM.run(func, compilation);
    }
    if compilation.options.enables(MATH.name)
        && run_stage("cheapen", func, compilation, |func, _| cheapen::cheapen(func))
    {
        DCE.run(func, compilation);
    }
}

/// Runs [`CHECKS`] on a kernel whose work-groups all have the size `local`. This bounds `local_id`,
/// and turns `local_size` into constants.
pub fn remove_checks_in_group(
    func: &mut Function,
    local: [u32; 3],
    compilation: &mut Compilation,
) -> bool {
    compilation.options.enables(CHECKS.name)
        && run_stage(CHECKS.name, func, compilation, |func, compilation| {
            checks::remove_checks_given(func, Some(local), &compilation.options)
        })
}

fn run_all(passes: &[Pass], func: &mut Function, compilation: &mut Compilation) -> bool {
    passes.iter().fold(false, |changed, pass| pass.run(func, compilation) | changed)
}

/// Runs the passes that only ever shrink a function, and returns whether any did.
pub(crate) fn clean_up(func: &mut Function, compilation: &mut Compilation) -> bool {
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
        block.insts.retain(|&inst| !is_check(values[inst].op));
    }
}
