//! Links a kernel: inlines what it calls, and replaces Java's references with plain values.
//!
//! The two feed each other, since a virtual call needs its receiver's class, and an object can be
//! taken apart only when no call holds it. So they alternate until no reference is left. When
//! neither gets further, the optimiser may still find a constant size or index, or a dead path;
//! only after that is the kernel refused.

mod arrays;
mod copies;
mod dispatch;
pub(crate) mod flatten;
pub(crate) mod functions;
mod indices;
mod indirect;
mod initializer;
mod inline;
mod markers;
mod mixed;
pub(crate) mod nesting;
mod objects;
pub(crate) mod pointers;
mod refusals;
mod rewrite;
mod sharing;
mod statics;
mod unused;
mod webs;

use std::rc::Rc;

use tc_ir::{
    Compilation, Function, Global, Library, LinkedKernel, Module, Op, Options, Result, Stage,
};

use crate::{Pass, finish_stage, opt};
use inline::{Bodies, Inliner, Mode};
use webs::Webs;

/// Each round uncovers one more level of objects inside objects, or of loops to unroll.
const MAX_ROUNDS: usize = 64;

/// The name by which users ask for [`inline_calls`].
pub const INLINE: &str = "inline";

/// A linked kernel, and the constant tables that it takes from static fields.
pub fn link(
    kernel: Function,
    library: &mut dyn Library,
    compilation: &mut Compilation,
) -> Result<LinkedKernel> {
    link_joined(kernel, library, compilation, |graph, tables, compilation| {
        let linked = compilation.timed("link", |compilation| {
            let mut linked = separate(graph, tables)?;
            crate::launch::local_memory::hoist_sized_arrays(&mut linked.entry)?;
            markers::settle(&mut linked.entry);
            crate::launch::parallel::divide_among_items(&mut linked.entry, compilation)?;
            Ok(linked)
        })?;
        linked.functions().for_each(|func| finish_stage("link", func, compilation));
        Ok(linked)
    })
}

/// Makes a [joined graph](functions) without references, and has `finish` go on with that and its
/// tables.
fn link_joined(
    mut kernel: Function,
    library: &mut dyn Library,
    compilation: &mut Compilation,
    finish: impl Fn(Function, Vec<Global>, &mut Compilation) -> Result<LinkedKernel>,
) -> Result<LinkedKernel> {
    // Until linking ends, an `unsupported` stands for each call that cannot be linked.
    kernel.stage = Stage::Unlinked;
    let kernel = Rc::new(Bodies::new(library, true).prepare(kernel));
    let mut attempt = |mode: Mode, compilation: &mut Compilation| {
        let mut inliner = Inliner::new(library, mode);
        let graph = compilation.timed("link", |compilation| {
            let graph = inliner.run_on(&kernel)?;
            finish_stage(INLINE, &graph, compilation);
            let mut graph = remove_references(graph, &mut inliner, compilation)?;
            graph.enter(Stage::Kernel).map(|()| graph)
        });
        let keeps_functions = inliner.keeps_functions();
        let linked = graph.and_then(|graph| {
            let tables = inliner.into_tables(&graph);
            finish(graph, tables, compilation)
        });
        (linked, keeps_functions)
    };
    match attempt(Mode::KeepLarge, compilation) {
        // Each copy of a function has its own constants, which may give an array its size.
        (Err(first), true) => attempt(Mode::InlineLarge, compilation).0.map_err(|_| first),
        (linked, _) => linked,
    }
}

/// Makes a kernel of a joined graph.
fn separate(mut graph: Function, tables: Vec<Global>) -> Result<LinkedKernel> {
    let functions = functions::cut(&mut graph);
    functions::check_functions(&functions)?;
    Ok(LinkedKernel { entry: graph, module: Module::new(functions, tables) })
}

/// Inlines the calls between the functions of a module, except those that recurse.
pub fn inline_calls(module: &mut Module, compilation: &mut Compilation) -> Result<()> {
    let original = module.clone();
    for func in module.functions.iter_mut().filter(|func| has_op(func, Op::Call)) {
        let inline = |_: &mut _| Inliner::new(&mut &original, Mode::LeaveCalls).run(func.clone());
        *func = compilation.timed(INLINE, inline)?;
        finish_stage(INLINE, func, compilation);
    }
    Ok(())
}

fn has_op(func: &Function, op: Op) -> bool {
    func.blocks.values().flat_map(|block| &block.insts).any(|&inst| func[inst].op == op)
}

fn remove_references(
    mut func: Function,
    inliner: &mut Inliner,
    compilation: &mut Compilation,
) -> Result<Function> {
    // Whether the last round did nothing but fold once more.
    let mut is_stuck = false;
    for _ in 0..MAX_ROUNDS {
        if inliner.passes_references {
            functions::check_objects(&func)?;
        }
        rewrite::branch_for_selects(&mut func);
        let cfg = func.cfg();
        unused::remove_unused_references(&mut func, &cfg);
        let webs = Webs::new(&func, &cfg);
        if webs.is_empty() && !refusals::is_refused(&func, &cfg) {
            return Ok(func);
        }
        let was_stuck = std::mem::take(&mut is_stuck);
        let replaced = dispatch::resolve_calls(&mut func, &webs, inliner.library())
            || dispatch::resolve_element_accesses(&mut func, &webs, inliner.library())
            || objects::replace_objects(&mut func, &cfg, &webs, inliner.library());
        if !replaced {
            if arrays::lower_arrays(&mut func, &cfg, &webs) {
                continue;
            }
            is_stuck = !mixed::separate_kinds(&mut func, &cfg, &webs)
                && !simplify(&mut func, !inliner.passes_references, &compilation.options);
            if is_stuck && was_stuck && !indices::switch_on_indices(&mut func) {
                break;
            }
        }
        func = inliner.run(func)?;
    }
    Err(refusals::explain(func))
}

/// Runs the passes that correctness needs here, whether or not they are switched on. A Java array
/// that a function takes cannot become variables, since the function's stores would be lost.
fn simplify(func: &mut Function, may_promote: bool, options: &Options) -> bool {
    let mut run = |pass: &Pass| (pass.transform)(func, options);
    let cleaned = run(&opt::FOLD) | run(&opt::GVN) | run(&opt::DCE);
    let cleaned = (may_promote && run(&opt::PROMOTE)) | cleaned;
    cleaned || run(&opt::UNROLL)
}
