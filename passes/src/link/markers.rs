//! Settles the `parallel` and `reduction` markers, once linking has shown what they stand on.

use tc_ir::{Block, Builder, Function, Op, Space, Type, Value};

pub fn settle(func: &mut Function) {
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
    reduced.retain(|&pointer| func.ty(pointer).space() == Some(Space::Global));
    mark_parameters(func, &reduced);
}

/// Marks, in the entry block, each array parameter that one of `reduced` may be.
fn mark_parameters(func: &mut Function, reduced: &[Value]) {
    let params = func.params().to_vec();
    let any_is_chosen = reduced.iter().any(|pointer| !params.contains(pointer));
    let mut b = Builder::new(func, Block::ENTRY);
    for param in params {
        if reduced.contains(&param) || any_is_chosen && b.ty(param) == Type::PTR {
            b.op(Op::Reduction, &[param]);
        }
    }
}
