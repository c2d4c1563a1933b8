//! Turns a small private array or struct into variables, if it is only loaded from and stored to,
//! at constant places.
//!
//! The storage is cut wherever an access starts or ends, and each piece becomes a variable. Where
//! accesses differ in size or type, as in a union or a copy by words, they join or split the bits.

use rustc_hash::{FxHashMap, FxHashSet};
use tc_ir::analysis::Cfg;
use tc_ir::inspect::accessed;
use tc_ir::{Builder, Function, Imm, Op, Options, SsaBuilder, Symbol, Type, Value, Variable};

use super::memory::is_private_array;

/// Beyond these the values would be spilled anyway.
const MAX_BYTES: i64 = 512;
const MAX_PIECES: usize = 64;

/// An array, and a number of bytes into it if that is constant.
type Place = (Value, Option<i64>);

struct Array {
    bytes: i64,
    /// Where each starts, and its type.
    accesses: Vec<(i64, Type)>,
    /// Whether it is loaded from at a constant place, and at one that is not.
    has_fixed_load: bool,
    has_other_load: bool,
}

struct Piece {
    start: i64,
    ty: Type,
    name: Option<Symbol>,
    variable: Variable,
}

pub fn promote_arrays(func: &mut Function, _: &Options) -> bool {
    promote(func, false)
}

/// Also serves an array that is loaded from at other places, such as a struct with a table and a
/// count. It stays, with all its stores, but the loads at constant places become variables.
pub fn promote_or_forward(func: &mut Function) -> bool {
    promote(func, true)
}

fn promote(func: &mut Function, may_forward: bool) -> bool {
    let cfg = func.cfg();
    let (mut arrays, pointers) = promotable_arrays(func, &cfg);
    arrays.retain(|_, array| !array.has_other_load || may_forward && array.has_fixed_load);
    let staying =
        FxHashSet::from_iter(arrays.iter().filter(|it| it.1.has_other_load).map(|it| *it.0));
    let mut ssa = SsaBuilder::default();
    let pieces: FxHashMap<Value, Vec<Piece>> = (arrays.into_iter())
        .filter_map(|(array, found)| Some((array, cut(func, &mut ssa, array, found.accesses)?)))
        .collect();
    if pieces.is_empty() {
        return false;
    }
    let promoted = |pointer: &Value| {
        let &(array, offset) = pointers.get(pointer)?;
        Some((pieces.get(&array)?, offset, staying.contains(&array)))
    };
    for &block in cfg.order() {
        let mut b = Builder::new(func, block);
        for inst in std::mem::take(&mut b[block].insts) {
            match (promoted(&inst), b[inst].args.first().and_then(promoted)) {
                (Some((_, _, false)), _) => {}
                (None, Some((pieces, offset, stays))) => {
                    let start = reach(&b, inst, offset);
                    if start.is_none() || stays && b[inst].op == Op::Store {
                        b.keep(inst);
                    }
                    start.into_iter().for_each(|it| rewrite(&mut b, &mut ssa, inst, pieces, it));
                }
                _ => b.keep(inst),
            }
        }
    }
    ssa.finish(func, &cfg);
    true
}

/// The arrays that qualify, and where each pointer into any small array leads.
fn promotable_arrays(
    func: &Function,
    cfg: &Cfg,
) -> (FxHashMap<Value, Array>, FxHashMap<Value, Place>) {
    let (mut arrays, mut pointers) = (FxHashMap::default(), FxHashMap::<Value, Place>::default());
    for &block in cfg.order() {
        for &inst in &func[block].insts {
            if let Some(bytes) = small_array(func, inst) {
                let (accesses, has_fixed_load, has_other_load) = (Vec::new(), false, false);
                arrays.insert(inst, Array { bytes, accesses, has_fixed_load, has_other_load });
                pointers.insert(inst, (inst, Some(0)));
            }
            for (position, arg) in func[inst].args.iter().enumerate() {
                let Some(&(array, offset)) = pointers.get(arg) else { continue };
                let Some(found) = arrays.get_mut(&array) else { continue };
                let ty = accessed(func, inst);
                match (func[inst].op, reach(func, inst, offset)) {
                    _ if position > 0 || ty.is_some_and(Type::is_vector) => {
                        _ = arrays.remove(&array)
                    }
                    (Op::PtrAdd, offset) => _ = pointers.insert(inst, (array, offset)),
                    (Op::Load, None) => found.has_other_load = true,
                    (op @ (Op::Load | Op::Store), Some(start))
                        if ty.is_some_and(|ty| (0..=found.bytes - size(ty)).contains(&start)) =>
                    {
                        found.accesses.extend(ty.map(|ty| (start, ty)));
                        found.has_fixed_load |= op == Op::Load;
                    }
                    _ => _ = arrays.remove(&array),
                }
            }
        }
        for (escaping, _) in func[block].exit.uses().filter_map(|value| pointers.get(&value)) {
            arrays.remove(escaping);
        }
    }
    (arrays, pointers)
}

fn small_array(func: &Function, inst: Value) -> Option<i64> {
    let Imm::Element(element) = func[inst].imm else { return None };
    let count = is_private_array(func, inst).then(|| func.as_int(func[inst].args[0]))??;
    count.checked_mul(element.bytes().into()).filter(|bytes| (0..=MAX_BYTES).contains(bytes))
}

/// Where a `ptr_add`, load or store leads from a pointer at `offset`, if that is constant.
fn reach(func: &Function, inst: Value, offset: Option<i64>) -> Option<i64> {
    let index = func.as_int(*func[inst].args.get(1)?)?;
    offset?.checked_add(index.checked_mul(accessed(func, inst).map_or(1, size))?)
}

/// A piece is a float or a pointer if some access sees it as one. Element 2 of `sum` is `sum2`.
fn cut(
    func: &mut Function,
    ssa: &mut SsaBuilder,
    array: Value,
    mut accesses: Vec<(i64, Type)>,
) -> Option<Vec<Piece>> {
    accesses.sort_unstable();
    accesses.dedup();
    let mut ends: Vec<_> = accesses.iter().flat_map(|&(at, ty)| [at, at + size(ty)]).collect();
    ends.sort_unstable();
    ends.dedup();
    let mut pieces = Vec::new();
    for pair in ends.windows(2) {
        let (mut start, end) = (pair[0], pair[1]);
        let before = &accesses[..accesses.partition_point(|&(at, _)| at <= start)];
        let mut near = before.iter().rev().take_while(|&&(at, _)| at + 8 > pair[0]);
        if !near.clone().any(|&(at, ty)| at + size(ty) >= end) {
            continue;
        }
        let exact = near.find(|&&(at, ty)| (at, at + size(ty)) == (start, end));
        while start < end {
            let ty = exact.map_or(int_of(1 << (end - start).ilog2()), |&(_, ty)| ty);
            let mut name = func[array].name;
            if let Some(stem) = name.filter(|_| small_array(func, array) != Some(size(ty))) {
                name = Some(func.intern(&format!("{}{}", func.text(stem), start / size(ty))));
            }
            pieces.push(Piece { start, ty, name, variable: ssa.declare(ty, name) });
            start += size(ty);
        }
    }
    (pieces.len() <= MAX_PIECES).then_some(pieces)
}

fn rewrite(b: &mut Builder, ssa: &mut SsaBuilder, inst: Value, all: &[Piece], start: i64) {
    let ty = accessed(b, inst).expect("it is an access");
    let first = all.partition_point(|piece| piece.start < start);
    let pieces = all[first..].iter().take_while(|piece| piece.start < start + size(ty));
    let (int, is_whole) = (int_of(size(ty)), size(all[first].ty) == size(ty));
    let shift = |b: &mut Builder, op, value, piece: &Piece| match piece.start - start {
        0 => value,
        bytes => b.op_int(op, value, 8 * bytes),
    };
    b.loc = b[inst].loc;
    if b[inst].op == Op::Store {
        let stored = b[inst].args[2];
        let stored = if is_whole { stored } else { convert(b, stored, int) };
        for piece in pieces {
            let lowered = shift(b, Op::Ushr, stored, piece);
            let value = convert(b, lowered, piece.ty);
            if b[value].name.is_none() && !matches!(b[value].op, Op::Const | Op::Param | Op::Alias)
            {
                b[value].name = piece.name;
            }
            ssa.write(piece.variable, b.block, value);
        }
        return;
    }
    let mut loaded = None;
    for piece in pieces {
        let value = ssa.read(b.func, piece.variable, b.block);
        let value = if is_whole { value } else { convert(b, value, int) };
        let raised = shift(b, Op::Shl, value, piece);
        loaded = Some(loaded.map_or(raised, |lower| b.op(Op::Or, &[lower, raised])));
    }
    let loaded = convert(b, loaded.expect("an access has a piece"), ty);
    b.replace(inst, loaded);
}

/// The low bits of `value`, or all of them and then zeros, as a `to`.
fn convert(b: &mut Builder, mut value: Value, to: Type) -> Value {
    let from = b.ty(value);
    if from == to {
        return value;
    }
    if let Some(bits) = b.as_bits(value) {
        return b.constant(to, bits);
    }
    let resize = if size(from) < size(to) { Op::Zext } else { Op::Trunc };
    let steps = [(Op::Bitcast, int_of(size(from))), (resize, int_of(size(to))), (Op::Bitcast, to)];
    for (op, ty) in steps {
        if b.ty(value) != ty {
            value = b.typed(op, ty, &[value]);
        }
    }
    value
}

fn size(ty: Type) -> i64 {
    ty.bytes().into()
}

fn int_of(bytes: i64) -> Type {
    [Type::I8, Type::I16, Type::I32, Type::I64][bytes.ilog2() as usize]
}
