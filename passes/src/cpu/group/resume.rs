//! Makes every item reach the same barriers, where that cannot be proved of the source.
//!
//! The kernel becomes one loop. In each round an item resumes where it stopped and runs to its next
//! barrier or its end; the group goes round again while any item has more to do. So an item may also
//! return early, as CUDA allows.

use cranelift_entity::SecondaryMap;
use tc_ir::analysis::{Cfg, defining_blocks};
use tc_ir::{Block, Builder, Edge, Exit, Function, Op, SsaBuilder, Type, Value, Variable};

use crate::cpu::snippets::{restore_field, save_field};
use crate::cpu::vector::normal_form::map_uses;

const FINISHED: i64 = -1;

/// `resumptions` are the blocks that follow barriers, and the result is the new such blocks.
/// The `i32` at `flag_offset` from the local pointer `base` is free for use.
pub fn unify_barriers(
    func: &mut Function,
    resumptions: &[Block],
    base: Value,
    flag_offset: usize,
) -> Vec<Block> {
    let start = func.split_block(Block::ENTRY, 0);
    let cfg = Cfg::new(func);
    hoist_to_entry(func, &cfg);
    let homes = defining_blocks(func, &cfg);
    let [dispatch, stop, vote, raise, voted, count, end] = [(); 7].map(|()| func.add_block());
    let (state, next) = (func.add_param(dispatch, Type::I32), func.add_param(stop, Type::I32));
    let b = &mut Builder::new(func, Block::ENTRY);
    let [zero, one, finished] = [0, 1, FINISHED].map(|number| b.int(Type::I32, number));

    let mut edges = Vec::new();
    for (number, &resumption) in [start].iter().chain(resumptions).enumerate() {
        let state = b.int(Type::I32, number as i64);
        b.block = cfg.preds(resumption)[0].block;
        b.jump(if number == 0 { dispatch } else { stop }, &[state]);
        edges.push(Edge::from(resumption));
    }
    for &block in cfg.order() {
        if b[block].exit.edges().is_empty() {
            b[block].exit = Exit::Jump(Edge::new(stop, &[finished]));
        }
    }
    let cases = (0..edges.len() as i64).collect();
    edges.push(Edge::new(stop, &[finished]));
    b[dispatch].exit = Exit::Switch { value: state, cases, edges };

    b.block = stop;
    save_field(b, base, flag_offset, zero);
    b.jump(vote, &[]);
    b.block = vote;
    let has_more = b.op(Op::Ine, &[next, finished]);
    b.branch(has_more, raise, voted);
    b.block = raise;
    save_field(b, base, flag_offset, one);
    b.jump(voted, &[]);
    b.block = voted;
    b.jump(count, &[]);
    b.block = count;
    let again = restore_field(b, Type::BOOL, base, flag_offset);
    b.branch(again, Edge::new(dispatch, &[next]), end);
    b.block = end;
    b.ret(&[]);

    repair_ssa(func, cfg.order(), &homes);
    vec![vote, count]
}

/// What depends only on arguments and ids then keeps its shape from round to round.
fn hoist_to_entry(func: &mut Function, cfg: &Cfg) {
    let mut hoisted: SecondaryMap<Value, bool> = SecondaryMap::new();
    func.params().iter().for_each(|&param| hoisted[param] = true);
    for &block in &cfg.order()[1..] {
        for inst in std::mem::take(&mut func[block].insts) {
            let data = &func[inst];
            hoisted[inst] = data.op.is_pure()
                && !data.ty.is_float()
                && data.args.iter().all(|&arg| hoisted[arg] || func[arg].op == Op::Const);
            func[if hoisted[inst] { Block::ENTRY } else { block }].insts.push(inst);
        }
    }
}

/// Definitions no longer dominate their uses in other blocks, so those go through variables.
fn repair_ssa(func: &mut Function, blocks: &[Block], homes: &SecondaryMap<Value, Option<Block>>) {
    let mut ssa = SsaBuilder::default();
    let mut variables: SecondaryMap<Value, Option<Variable>> = SecondaryMap::new();
    for &block in blocks {
        map_uses(func, block, |func, value| match homes[value] {
            Some(home) if home != block && home != Block::ENTRY => {
                let variable = *variables[value].get_or_insert_with(|| {
                    let variable = ssa.declare(func.ty(value), func[value].name);
                    ssa.write(variable, home, value);
                    variable
                });
                ssa.read(func, variable, block)
            }
            _ => value,
        });
    }
    ssa.finish(func, &Cfg::new(func));
}
