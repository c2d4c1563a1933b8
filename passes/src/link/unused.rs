//! Removes the references that nothing reads, with the stores that fill them in.
//!
//! Most objects end here: the inliner has already forwarded their final fields.

use cranelift_entity::EntitySet;
use tc_ir::analysis::Cfg;
use tc_ir::{Block, Function, Op, Type, Value, ValueData};

/// Whether the instruction matters only if its result is used.
fn is_removable(data: &ValueData) -> bool {
    use Op::*;
    matches!(data.op, New | Existing | NewArray | NewLocalArray | ArrayView | Opaque)
}

/// The object that an instruction fills in, if that is all that it does.
fn filled_object(func: &Function, inst: Value) -> Option<Value> {
    let data = &func[inst];
    let object = *data.args.first()?;
    match (data.op, func[object].op) {
        (Op::InitField, Op::New | Op::Existing) | (Op::PutField, Op::New) => Some(object),
        _ => None,
    }
}

pub fn remove_unused_references(func: &mut Function, cfg: &Cfg) {
    let is_tracked = |value: Value| func.ty(value) == Type::REF || func[value].op == Op::Opaque;
    let mut work = Vec::new();
    // If the first is used, so is the second.
    let mut implications = Vec::new();
    for &block in cfg.order() {
        for &inst in &func[block].insts {
            let args = &func[inst].args;
            match filled_object(func, inst) {
                Some(object) => implications.push((object, args[1])),
                None => work.extend(args.iter().copied().filter(|&arg| is_tracked(arg))),
            }
        }
        work.extend(func[block].exit.operands());
        for edge in func[block].exit.edges() {
            for (&param, &arg) in func[edge.target].params.iter().zip(&edge.args) {
                if func.ty(param) == Type::REF {
                    implications.push((param, arg));
                } else if is_tracked(arg) {
                    work.push(arg);
                }
            }
        }
    }
    implications.sort_unstable();
    let mut used = EntitySet::with_capacity(func.values.len());
    while let Some(value) = work.pop() {
        if used.insert(value) {
            let rest = &implications[implications.partition_point(|pair| pair.0 < value)..];
            work.extend(rest.iter().take_while(|pair| pair.0 == value).map(|pair| pair.1));
        }
    }
    for &block in cfg.order() {
        let mut insts = std::mem::take(&mut func[block].insts);
        insts.retain(|&inst| match filled_object(func, inst) {
            Some(object) => used.contains(object),
            None => used.contains(inst) || !is_removable(&func[inst]),
        });
        func[block].insts = insts;
        if block != Block::ENTRY {
            func.retain_params(cfg, block, |func, p| func.ty(p) != Type::REF || used.contains(p));
        }
    }
}
