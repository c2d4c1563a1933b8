//! Removes the `parallel` markers that linking has made untrue.

use tc_ir::analysis::{Cfg, Dominators, Loops};
use tc_ir::{Code, Compilation, Diagnostic, Function, Op, Value};

pub fn settle(func: &mut Function, compilation: &mut Compilation) {
    let mut reduced = Vec::new();
    let Function { blocks, values, .. } = func;
    for block in blocks.values_mut() {
        let params = &block.params;
        block.insts.retain(|&inst| match values[inst].op {
            // Constants may have shown that the loop never repeats.
            Op::Parallel => params.contains(&values[inst].args[0]),
            Op::Reduction => {
                reduced.push(values[inst].args[0]);
                false
            }
            _ => true,
        });
    }
    if !reduced.is_empty() {
        serialise_reductions(func, &reduced, compilation);
    }
}

/// A loop that updates a `@Reduce` array has dependent iterations.
fn serialise_reductions(func: &mut Function, reduced: &[Value], compilation: &mut Compilation) {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let is_chosen = |func: &Function, pointer: Value| {
        func[pointer].op == Op::Param && !func.params().contains(&pointer)
    };
    let any_is_chosen = reduced.iter().any(|&pointer| is_chosen(func, pointer));
    let updates = |func: &Function, inst: Value| {
        let pointer = func[inst].args.first().filter(|_| func[inst].op == Op::Store);
        pointer.is_some_and(|&it| any_is_chosen || reduced.contains(&it) || is_chosen(func, it))
    };
    for &block in cfg.order() {
        if !func[block].insts.iter().any(|&inst| updates(func, inst)) {
            continue;
        }
        for header in loops.enclosing(block).map(|id| loops[id].header) {
            let insts = &func[header].insts;
            if let Some(position) = insts.iter().position(|&inst| func[inst].op == Op::Parallel) {
                let marker = func[header].insts.remove(position);
                let message = "this loop updates a @Reduce parameter, so it runs serially";
                let warning = Diagnostic::new(Code::SerialLoop, message).at(func, func[marker].loc);
                let hint =
                    "for speed, reduce in work-groups with a KernelContext and a local array";
                compilation.warnings.push(warning.with_hint(hint));
            }
        }
    }
}
