//! Folds constants and combines instructions.
//!
//! One walk in reverse post-order sees each definition before its uses. It follows only the edges
//! that can still be taken, so a constant that decides a branch, and through it the parameter of a
//! join, and through that the next branch, is chased to the end in that one walk.
//!
//! The rules look at operands only, never at uses, and none changes the bits of a number.
//! Afterwards a constant is the right operand wherever the operation commutes, and `x - c` is
//! `x + -c`.

mod compare;
mod convert;
mod float;
mod integer;
mod logic;
mod vector;
mod words;

use std::cell::LazyCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use tc_ir::{Block, Builder, Exit, Flags, Function, Op, Options, Traits, Type, Value};

use super::flow::{back_edges, decide_exit, prune};
use super::rewrite::{Rewrite, Rewriter, negated, operands};

pub fn fold(func: &mut Function, _: &Options) -> bool {
    let cfg = func.cfg();
    let dominators = LazyCell::new(|| cfg.dominators());
    let mut arrivals = Arrivals::new(func);
    let (mut changed, mut flow_changed) = (false, false);
    for &block in cfg.order() {
        // A cycle with several entries may yet be entered from a later block.
        if !arrivals.reached.contains(block)
            && back_edges(&cfg, block).all(|pred| dominators.dominates(block, pred.block))
        {
            continue;
        }
        if back_edges(&cfg, block).next().is_none() {
            flow_changed |= arrivals.replace_params(func, block);
        }
        changed |= Rewriter::new(Builder::new(func, block), simplify).rewrite_block();
        changed |= simplify_exit(func, block);
        flow_changed |= decide_exit(func, block);
        arrivals.record(func, block);
    }
    if flow_changed {
        let cfg = prune(func);
        for &block in cfg.order() {
            func.retain_params(&cfg, block, |func, param| func[param].op == Op::Param);
        }
    }
    if changed || flow_changed {
        func.resolve_aliases();
    }
    changed || flow_changed
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Received {
    #[default]
    Nothing,
    Only(Value),
    Several,
}

/// Where the edges seen so far lead, and what they pass.
struct Arrivals {
    reached: EntitySet<Block>,
    received: SecondaryMap<Value, Received>,
}

impl Arrivals {
    fn new(func: &Function) -> Self {
        let mut reached = EntitySet::with_capacity(func.blocks.len());
        reached.insert(Block::ENTRY);
        Arrivals { reached, received: SecondaryMap::with_capacity(func.values.len()) }
    }

    fn record(&mut self, func: &Function, block: Block) {
        for edge in func[block].exit.edges() {
            self.reached.insert(edge.target);
            for (&param, &arg) in func[edge.target].params.iter().zip(&edge.args) {
                let (seen, only) = (&mut self.received[param], Received::Only(arg));
                let agrees = *seen == Received::Nothing || *seen == only;
                *seen = if agrees { only } else { Received::Several };
            }
        }
    }

    fn replace_params(&self, func: &mut Function, block: Block) -> bool {
        let mut changed = false;
        for param in func[block].params.clone() {
            if let Received::Only(value) = self.received[param] {
                func.replace(param, value);
                changed = true;
            }
        }
        changed
    }
}

/// Resolves the exit's operands, and swaps the edges of a branch on a negation.
fn simplify_exit(func: &mut Function, block: Block) -> bool {
    let mut exit = std::mem::take(&mut func[block].exit);
    exit.map_uses(|value| func.resolve(value));
    let mut changed = false;
    if let Exit::Branch { test, edges } = &mut exit
        && let Some(opposite) = negated(func, *test)
    {
        *test = opposite;
        edges.swap(0, 1);
        changed = true;
    }
    func[block].exit = exit;
    changed
}

fn simplify(r: &mut Rewriter, inst: Value) -> Option<Rewrite> {
    use Op::*;
    let (op, ty) = (r[inst].op, r[inst].ty);
    match op {
        Splat | Extract | Insert | AnyLane | MaskBits => return vector::lanes(r, inst),
        Permute => return vector::permute(r, inst),
        Join | Slice => return None,
        MaskedLoad | MaskedStore | Gather | Scatter => return vector::masked(r, inst),
        CheckBounds | CheckDivisor | Check => return passes(r, inst)?.then_some(Rewrite::Remove),
        Select => return logic::select(r, ty, operands(r, inst, op)?),
        PtrAdd => return (r.as_int(r[inst].args[1])? == 0).then(|| r[inst].args[0].into()),
        _ if !op.is_pure() => return None,
        _ => {}
    }
    if let Some(bits) = evaluate_with(r, inst, |arg| r.as_bits(arg)) {
        return Some(r.constant(ty, bits).into());
    }
    let regrouped = match op {
        Trunc => words::cut(r, inst, ty),
        Or => words::joined(r, inst, ty),
        _ => None,
    };
    match r[inst].args[..] {
        _ if regrouped.is_some() => regrouped,
        [x] if matches!(op, Fneg | Fabs | Floor | Ceil | Rint) => float::unary(r, op, x),
        [x] if op == Trunc && r[x].args.len() == 2 => convert::narrowed(r, ty, x),
        [x] => convert::unary(r, op, ty, x),
        [x, y] if op.has(Traits::COMMUTES) && r.as_bits(x).is_some() && r.as_bits(y).is_none() => {
            Some(Rewrite::op(op, &[y, x]).with_flags(r[inst].flags))
        }
        [x, y] => binary(r, op, ty, [x, y], r[inst].flags),
        _ => None,
    }
}

fn binary(r: &mut Rewriter, op: Op, ty: Type, [x, y]: [Value; 2], flags: Flags) -> Option<Rewrite> {
    use Op::*;
    if op.has(Traits::ASSOCIATES)
        && let Some(second) = r.as_bits(y)
        && let Some([inner, first]) = operands(r, x, op)
        && let Some(first) = r.as_bits(first)
    {
        let both = tc_ir::evaluate(op, ty.scalar, ty.scalar, &[first, second])?;
        return Some(Rewrite::op(op, &[inner, r.constant(ty, both)]));
    }
    match op {
        Iadd => integer::add(r, x, y),
        Isub => integer::subtract(r, x, y, flags),
        Imul | Sdiv | Srem | Udiv | Urem => integer::scale(r, op, x, y),
        Shl | Sshr | Ushr => integer::shift(r, op, x, y),
        Smin | Smax => (x == y).then_some(x.into()),
        And | Or | Xor => logic::bitwise(r, op, x, y),
        Ieq | Ine | Slt | Sle | Ult | Ule => compare::integers(r, op, ty, x, y),
        Fadd | Fsub | Fmul | Fdiv => float::binary(r, op, x, y),
        _ => None,
    }
}

/// The result of a pure instruction, if `bits_of` knows all its operands.
pub fn evaluate_with(
    func: &Function,
    inst: Value,
    bits_of: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    let data = &func[inst];
    let &first = data.args.first().filter(|_| data.op.is_pure())?;
    let mut args = [0; 3];
    for (bits, &arg) in args.iter_mut().zip(&data.args) {
        *bits = bits_of(arg)?;
    }
    tc_ir::evaluate(data.op, data.ty.scalar, func.ty(first).scalar, &args[..data.args.len()])
}

/// Whether a check passes, if its operands are constants.
fn passes(func: &Function, check: Value) -> Option<bool> {
    match func[check].args[..] {
        [index, length] => Some(func.as_bits(index)? < func.as_bits(length)?),
        [value] => Some(func.as_bits(value)? != 0),
        _ => None,
    }
}
