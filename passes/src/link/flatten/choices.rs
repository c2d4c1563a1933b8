//! Moves a load from a choice of pointers into the arms of the choice.
//!
//! `*x.get(i).unwrap_or(&0)` chooses between an array and a constant, which are in different address
//! spaces. In its own arm the array's load keeps its index `i`, and so is consecutive.

use tc_ir::{Block, Builder, Function, Op, Traits, Value, ValueData};

/// Returns whether there was any.
pub fn load_in_each_arm(func: &mut Function) -> bool {
    let size = func.values.len();
    while let Some((block, position)) = find(func) {
        let load = func[block].insts[position];
        let pointer = func[load].args[0];
        let loaded = match func[pointer].op {
            Op::Select => branch_on_selection(func, block, position),
            _ => load_on_each_edge(func, block, load),
        };
        func.replace(load, loaded);
        func.resolve_aliases();
    }
    func.values.len() > size
}

/// A load from a choice that includes a constant or a local variable.
fn find(func: &Function) -> Option<(Block, usize)> {
    let cfg = func.cfg();
    let is_own = |pointer: Value| matches!(func[pointer].op, Op::GlobalAddr | Op::Alloc);
    cfg.order().iter().find_map(|&block| {
        let insts = &func[block].insts;
        let is_movable = |position: usize| {
            let ValueData { op: Op::Load, args, .. } = &func[insts[position]] else { return false };
            let Some(param) = func[block].params.iter().position(|&it| it == args[0]) else {
                return func[args[0]].op == Op::Select
                    && func[args[0]].args[1..].iter().copied().any(is_own);
            };
            // Nothing before the load may change its result, or guard it.
            func.as_bits(args[1]).is_some()
                && insts[..position]
                    .iter()
                    .all(|&it| !func[it].op.has(Traits::WRITES | Traits::FAULTS))
                && cfg.preds(block).iter().any(|pred| is_own(pred.of(func).args[param]))
                && cfg.preds(block).iter().all(|pred| cfg.rank(pred.block) < cfg.rank(block))
        };
        (0..insts.len()).find(|&position| is_movable(position)).map(|position| (block, position))
    })
}

fn branch_on_selection(func: &mut Function, block: Block, position: usize) -> Value {
    let load = func[block].insts[position];
    let (choice, after) =
        (func[func[load].args[0]].args.clone(), func.split_block(block, position));
    let arms = [choice[1], choice[2]].map(|pointer| {
        let arm = func.add_block();
        let value = load_from(func, arm, load, pointer);
        Builder::new(func, arm).jump(after, &[value]);
        arm
    });
    Builder { loc: func[load].loc, block, func }.branch(choice[0], arms[0], arms[1]);
    func.add_param(after, func.ty(load))
}

fn load_on_each_edge(func: &mut Function, block: Block, load: Value) -> Value {
    let param = func[block].params.iter().position(|&it| it == func[load].args[0]);
    let param = param.expect("the pointer is a parameter of the block");
    for pred in func.cfg().preds(block) {
        let pointer = pred.of(func).args[param];
        let arm = func.split_edge(pred.block, pred.edge as usize);
        let value = load_from(func, arm, load, pointer);
        func[arm].exit.edges_mut()[0].args.push(value);
    }
    func.add_param(block, func.ty(load))
}

fn load_from(func: &mut Function, block: Block, load: Value, pointer: Value) -> Value {
    let mut copy = func[load].clone();
    copy.args[0] = pointer;
    func.append(block, copy)
}
