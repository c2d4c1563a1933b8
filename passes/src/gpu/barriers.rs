//! Lets a work-group stop after one of its items fails a check.
//!
//! That item cannot just return, since the others would wait for it at their next barrier; nor can
//! it run on, since which barrier comes next may depend on what it failed to load. So all barriers
//! become one, in a loop. In each round an item runs from where it left off to its next barrier, its
//! end or a failure, and then meets the others. If any has failed, they all see it and return.
//!
//! The flag that says so has two elements, used in turn: a fast item may fail in the next round
//! before a slow one has read the flag of this round.

use cranelift_entity::{EntitySet, SecondaryMap};
use tc_ir::analysis::{Cfg, Dominators, defining_blocks};
use tc_ir::{
    Block, Builder, Edge, Exit, Function, Imm, Op, Scalar, Space, SsaBuilder, Type, Value,
    ValueData, Variable,
};

use crate::opt::speculate;

/// Where an item goes on that has returned or failed. The start is 0, and barriers count from 1.
const NOWHERE: i64 = -1;

/// `stopped` is the block in which failed items return.
pub(super) fn stop_together(func: &mut Function, stopped: Block) {
    let start = func.split_block(Block::ENTRY, 0);
    hoist_fixed_values(func);
    let [dispatch, meet, end] = [(); 3].map(|()| func.add_block());
    let [resume, round, next] =
        [(dispatch, "resume"), (dispatch, "round"), (meet, "next")].map(|(block, name)| {
            let param = func.add_param(block, Type::I32);
            func[param].name = Some(func.intern(name));
            param
        });
    let mut edges = cut_at_barriers(func, meet);
    let cases = (1..=edges.len() as i64).collect();
    edges.push(start.into());
    func[dispatch].exit = Exit::Switch { value: resume, cases, edges };

    let mut b = Builder::new(func, Block::ENTRY);
    let [zero, one] = [0, 1].map(|number| b.int(Type::I32, number));
    let flags = clear_flags(&mut b);
    b.jump(dispatch, &[zero, zero]);

    b.block = stopped;
    b.typed(Op::AtomicCas, Type::I32, &[flags, round, zero, one]);

    b.block = meet;
    b.op(Op::Barrier, &[]);
    let flag = b.typed(Op::Load, Type::I32, &[flags, round]);
    let (has_failed, has_ended) = (b.op(Op::Ine, &[flag, zero]), b.op_int(Op::Ieq, next, NOWHERE));
    let (is_over, other) = (b.op(Op::Or, &[has_failed, has_ended]), b.op(Op::Xor, &[round, one]));
    b.branch(is_over, end, Edge::new(dispatch, &[next, other]));
    b.block = end;
    b.ret(&[]);
    restore_dominance(func);
}

/// Moves ahead of the rounds all that is the same in each, so that it need not be carried along.
fn hoist_fixed_values(func: &mut Function) {
    let mut is_fixed: EntitySet<Value> = EntitySet::new();
    is_fixed.extend(func.params().iter().copied());
    for &block in &Cfg::new(func).order()[1..] {
        for inst in std::mem::take(&mut func[block].insts) {
            let data = &func[inst];
            let is_hoisted = (data.op.is_pure() || data.op == Op::Alloc)
                && !func[block].cold
                && data.args.iter().all(|&arg| is_fixed.contains(arg) || func[arg].op == Op::Const);
            if is_hoisted {
                is_fixed.insert(inst);
                speculate(func, inst);
            }
            func[if is_hoisted { Block::ENTRY } else { block }].insts.push(inst);
        }
    }
}

/// Sends every barrier and every return to `meet`, and returns the way on from each barrier.
fn cut_at_barriers(func: &mut Function, meet: Block) -> Vec<Edge> {
    let mut ways_on = Vec::new();
    let leave = |func: &mut Function, block: Block, next: i64| {
        func[block].exit = Exit::Jump(Edge::new(meet, &[func.int(Type::I32, next)]));
    };
    for &block in Cfg::new(func).order() {
        if let Exit::Return(_) = func[block].exit {
            leave(func, block, NOWHERE);
        }
        while let Some(position) =
            func[block].insts.iter().rposition(|&it| func[it].op == Op::Barrier)
        {
            ways_on.push(func.split_block(block, position + 1).into());
            func[block].insts.pop();
            leave(func, block, ways_on.len() as i64);
        }
    }
    ways_on
}

fn clear_flags(b: &mut Builder) -> Value {
    let [zero, one, two] = [0, 1, 2].map(|number| b.int(Type::I32, number));
    let alloc = ValueData::new(Op::Alloc, Type::ptr(Space::Local), &[two]);
    let flags = b.push(alloc.with_imm(Imm::Element(Scalar::I32)));
    b[flags].name = Some(b.intern("group_failed"));
    let [x, y, z] = [0, 1, 2].map(|dimension| b.indexed(Op::LocalId, Type::I32, &[], dimension));
    let any = b.op(Op::Or, &[x, y]);
    let any = b.op(Op::Or, &[any, z]);
    let is_first = b.op(Op::Ieq, &[any, zero]);
    let [clear, cleared] = [(); 2].map(|()| b.add_block());
    b.branch(is_first, clear, cleared);
    b.block = clear;
    b.op(Op::Store, &[flags, zero, zero]);
    b.op(Op::Store, &[flags, one, zero]);
    b.jump(cleared, &[]);
    b.block = cleared;
    b.op(Op::Barrier, &[]);
    flags
}

/// Carries each value that lives across a barrier round the new loop, in block parameters.
fn restore_dominance(func: &mut Function) {
    let cfg = Cfg::new(func);
    let (dominators, defined_in) = (Dominators::new(&cfg), defining_blocks(func, &cfg));
    let mut ssa = SsaBuilder::default();
    let mut variables = SecondaryMap::<Value, Option<Variable>>::new();
    for &block in cfg.order() {
        let mut reach = |func: &mut Function, value: Value| match defined_in[value] {
            Some(home) if !dominators.dominates(home, block) => {
                let variable = *variables[value].get_or_insert_with(|| {
                    let variable = ssa.declare(func.ty(value), func[value].name);
                    ssa.write(variable, home, value);
                    variable
                });
                ssa.read(func, variable, block)
            }
            _ => value,
        };
        for position in 0..func[block].insts.len() {
            let inst = func[block].insts[position];
            let mut args = std::mem::take(&mut func[inst].args);
            args.iter_mut().for_each(|arg| *arg = reach(func, *arg));
            func[inst].args = args;
        }
        let mut exit = std::mem::take(&mut func[block].exit);
        exit.map_uses(|value| reach(func, value));
        func[block].exit = exit;
    }
    ssa.finish(func, &cfg);
}
