//! Divides the marked loops of a kernel that runs per item among its work-items.
//!
//! Each iteration runs in exactly one item, whatever the launch is. A nest that can be counted is
//! dealt out in [`rounds`]. Any other marked loop is run by the launch's first item, while the
//! others [pass it by](idle). A loop that already belongs to one item stays as it is.
//!
//! This is part of linking, since the runtime may later pad a launch and hide its true size.

mod idle;
mod items;
mod rounds;

use cranelift_entity::EntitySet;
use tc_ir::analysis::{Loop, Pred};
use tc_ir::inspect::{has_inst, insts};
use tc_ir::{Builder, Code, Compilation, Diagnostic, Function, Loc, Op, Result, Type, Value};

use super::counted::Reason;
use super::nest::{self, Nest};
use super::range::Range;
use super::structure::Structure;
use super::{Copier, runs_per_item};
use crate::launch::range::{Awareness, awareness};
use crate::opt::{DCE, FOLD, PROMOTE};
use rounds::Grid;

const SKIPPED: &str = "a work-item skips a @Parallel loop, and its share of the iterations";
const WHOLE_LOOP_HINT: &str = "remove @Parallel if each work-item is to run the whole loop";

pub(crate) fn divide_among_items(
    kernel: &mut Function,
    compilation: &mut Compilation,
) -> Result<()> {
    if !runs_per_item(kernel) {
        return check_runs_once(kernel);
    } else if !has_inst(kernel, |data| data.op == Op::Parallel) {
        return Ok(());
    }
    // These run whatever the options are, since they decide which item runs which iteration.
    for pass in [FOLD, PROMOTE, FOLD, DCE] {
        (pass.transform)(kernel, &compilation.options);
    }
    let grid = Grid { has_groups: awareness(kernel) == Awareness::Groups };
    kernel.signature.iter_mut().for_each(|it| it.needs_whole_groups = grid.has_groups);
    loop {
        let cfg = kernel.empty_unreachable_blocks();
        kernel.remove_trivial_params(&cfg);
        let source = kernel.clone();
        let structure = &Structure::new(&source, cfg);
        let headed =
            structure.loops.order().iter().filter_map(|&block| structure.loops.headed_by(block));
        let mut marked = headed.filter_map(|id| Some((id, nest::marker(structure, id)?)));
        let Some((id, marker)) = marked.next() else { return Ok(()) };
        if !structure.loops.is_reducible() {
            return Err(refusal(&source, marker.loc, "the kernel has a loop with several entries"));
        }
        let per_item = items::values_per_item(structure, id);
        let divider =
            Divider { structure, id, counter: marker.args[0], loc: marker.loc, per_item, grid };
        let depth = divider.divide(kernel, compilation)?;
        let inner = marked
            .take_while(|(inner, _)| structure.loops.contains(id, structure.loops[*inner].header));
        for (_, marker) in inner.skip(depth - 1) {
            nest::remark_on_inner_loop(structure, marker.loc, compilation);
        }
        (DCE.transform)(kernel, &compilation.options);
    }
}

/// A kernel that runs once has no work-items to ask about.
fn check_runs_once(kernel: &Function) -> Result<()> {
    // One of the C family gets its signature, with its model, after this.
    let Some(signature) = &kernel.signature else { return Ok(()) };
    let refusal = |what: &str| {
        let message = format!("`{}` runs once, so it cannot use {what}", kernel.name);
        Diagnostic::new(Code::UnsupportedOnTarget, message)
            .with_hint("take a `KernelContext`, or in IR text declare `items` in place of `loops`")
    };
    if signature.has_raw_pointers() || signature.params.iter().any(|it| it.kind.is_local()) {
        return Err(refusal("raw pointers"));
    }
    if has_inst(kernel, |data| data.needs_work_items())
        && let Some(inst) = insts(kernel, &kernel.cfg()).find(|&it| kernel[it].needs_work_items())
    {
        return Err(refusal("work-items or local memory").at(kernel, kernel[inst].loc));
    }
    Ok(())
}

/// One outermost marked loop. `shape` is that of a copy of the kernel as it was.
struct Divider<'a> {
    structure: &'a Structure<'a>,
    id: Loop,
    counter: Value,
    loc: Loc,
    per_item: EntitySet<Value>,
    grid: Grid,
}

impl Divider<'_> {
    /// Leaves no marker in the loop, and returns how many loops were dealt with as one nest.
    fn divide(&self, kernel: &mut Function, compilation: &mut Compilation) -> Result<usize> {
        let (structure, source) = (self.structure, self.structure.func);
        for &block in structure.loops.blocks(self.id) {
            kernel[block].insts.retain(|&inst| source[inst].op != Op::Parallel);
        }
        if let Some(because) = items::owner(structure, self.id, self.counter, &self.per_item) {
            let reason = Reason { hint: Some(WHOLE_LOOP_HINT), ..because.into() };
            let warning = reason.warning("whole in each work-item that reaches it,");
            compilation.warnings.push(warning.at(source, self.loc));
            return Ok(1);
        }
        let bypasses = items::bypasses(structure, self.id, &self.per_item);
        match nest::for_items(structure, self.id, &self.per_item) {
            Ok(nest) => {
                if nest.loops[0].inputs().any(|input| self.per_item.contains(input)) {
                    return Err(self.refuse("its range differs between them"));
                }
                for bypass in bypasses {
                    self.check_bypass(kernel, bypass, &nest)?;
                }
                rounds::deal_out(kernel, structure, &nest, self.grid, compilation.options.checked);
                Ok(nest.loops.len())
            }
            Err(reason) => {
                self.leave_to_first_item(kernel, &bypasses, &reason)?;
                let warning = reason.warning("serially, in the first work-item,");
                compilation.warnings.push(warning.at(source, self.loc));
                Ok(1)
            }
        }
    }

    fn refuse(&self, because: &str) -> Diagnostic {
        refusal(self.structure.func, self.loc, because)
    }

    /// A builder on the edge by which some items get past the loop without reaching it.
    fn on_bypass<'f>(&self, kernel: &'f mut Function, bypass: Pred) -> Builder<'f> {
        let block = kernel.split_edge(bypass.block, bypass.edge as usize);
        Builder { func: kernel, block, loc: self.loc }
    }

    /// `if (id >= n) return;` is harmless as long as those items have no iterations.
    fn check_bypass(&self, kernel: &mut Function, bypass: Pred, nest: &Nest) -> Result<()> {
        let (structure, source) = (self.structure, self.structure.func);
        let is_ready = |value| {
            structure
                .block_of(value)
                .is_none_or(|block| structure.dominators.dominates(block, bypass.block))
        };
        let mut work: Vec<_> = nest.loops.iter().flat_map(|counted| counted.inputs()).collect();
        let mut seen = EntitySet::new();
        while let Some(value) = work.pop() {
            if !is_ready(value) && seen.insert(value) {
                if !source[value].op.is_pure() {
                    return Err(self.refuse("some of them may skip it before its range is known"));
                }
                work.extend(&source[value].args);
            }
        }
        let (b, mut copier) = (&mut self.on_bypass(kernel, bypass), Copier::new(source));
        let range = Range::build(b, nest, false, &mut |b, value| {
            copier.import(b, value, &mut |_, value| is_ready(value).then_some(value))
        });
        let has_share = self.grid.has_share(b, &range.counts);
        let has_none = b.not(has_share);
        b.named(Op::Check, Type::VOID, &[has_none], SKIPPED);
        Ok(())
    }

    fn leave_to_first_item(
        &self,
        kernel: &mut Function,
        bypasses: &[Pred],
        reason: &Reason,
    ) -> Result<()> {
        if self.structure.converges(self.id) {
            let because = format!("it has a barrier or a warp operation, and {}", reason.because);
            return Err(self.refuse(&because));
        }
        let is_first = |b: &mut Builder| {
            let one = b.int(Type::I64, 1);
            self.grid.has_share(b, &[one])
        };
        for &bypass in bypasses {
            let b = &mut self.on_bypass(kernel, bypass);
            let is_first = is_first(b);
            let is_other = b.not(is_first);
            b.named(Op::Check, Type::VOID, &[is_other], SKIPPED);
        }
        let header = self.structure.loops[self.id].header;
        let block = self.structure.dominators.parent(header).expect("the entry is in no loop");
        let is_first = is_first(&mut Builder { func: kernel, block, loc: self.loc });
        idle::pass_by(kernel, self.structure, self.id, is_first)
            .ok_or_else(|| self.refuse(&reason.because))
    }
}

fn refusal(func: &Function, loc: Loc, because: &str) -> Diagnostic {
    let message = format!("this @Parallel loop cannot be divided among work-items: {because}");
    Diagnostic::new(Code::UnsupportedJava, message).with_hint(WHOLE_LOOP_HINT).at(func, loc)
}

/// The blocks of `func` that can run, with their shape.
fn shape_of(func: &Function) -> Structure<'_> {
    Structure::new(func, func.cfg())
}
