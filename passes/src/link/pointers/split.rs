//! Replaces each pointer with a root and an index.

use cranelift_entity::SecondaryMap;
use tc_ir::analysis::Cfg;
use tc_ir::{
    Args, Block, Builder, Flags, Function, Global, Imm, Op, Scalar, Type, Value, ValueData,
};

use super::webs::{Web, Webs, factor_of_two, integer};
use tc_ir::inspect::accessed;
use tc_ir::rewrite::visit_insts;

/// The index is an `i64`, in the [units](Web::unit) of the pointer's web.
#[derive(Clone, Copy)]
pub struct Address {
    pub root: Value,
    pub index: Value,
}

struct Splitter<'w> {
    webs: &'w Webs,
    /// A pointer that has none is a root.
    addresses: SecondaryMap<Value, Option<Address>>,
    /// For an integer made from a pointer: its root, as an integer, and its offset in bytes.
    numbers: SecondaryMap<Value, Option<(Value, Value)>>,
}

/// A parameter or selection stays as the choice of a root, and gets a second one for the index.
/// Returns those of the `tables` that are used.
pub fn split_pointers(
    func: &mut Function,
    cfg: &Cfg,
    webs: &Webs,
    tables: Vec<Global>,
) -> Vec<Global> {
    let mut this = Splitter { webs, addresses: SecondaryMap::new(), numbers: SecondaryMap::new() };
    let mut doubled: SecondaryMap<Block, Vec<(usize, Web)>> = SecondaryMap::new();
    for &block in &cfg.order()[1..] {
        for (position, root) in func[block].params.clone().into_iter().enumerate() {
            if func.ty(root).space().is_some() {
                let index = func.add_param(block, Type::I64);
                func[root].ty = webs.of(root).ty();
                func[index].name =
                    func[root].name.map(|it| func.intern(&format!("{}_at", func.text(it))));
                this.addresses[root] = Some(Address { root, index });
                doubled[block].push((position, webs.of(root)));
            }
        }
    }
    let (mut tables, mut used) = (tables.into_iter(), Vec::new());
    visit_insts(func, cfg, |b, inst| match b[inst].op {
        Op::GlobalAddr => {
            // A table has at most one such instruction, and they are in the same order.
            let name = b.text(b[inst].symbol());
            let mut table = tables.find(|it| it.name == name).expect("a table for each address");
            table.element = webs.of(inst).element();
            let size = (table.size() as usize).next_multiple_of(table.element.bytes() as usize);
            table.bytes.resize(size, 0);
            (table.zeros, table.align) = (0, table.align.max(table.element.bytes()));
            used.push(table);
            b.keep(inst);
        }
        _ => this.visit(b, inst),
    });
    for &block in cfg.order() {
        let mut exit = std::mem::take(&mut func[block].exit);
        for edge in exit.edges_mut() {
            for &(position, web) in &doubled[edge.target] {
                let Address { root, index } = this.address(func, edge.args[position], web);
                edge.args[position] = root;
                edge.args.push(index);
            }
        }
        func[block].exit = exit;
    }
    func.resolve_aliases();
    used
}

impl Splitter<'_> {
    fn address(&self, func: &mut Function, pointer: Value, web: Web) -> Address {
        let address = self.addresses[pointer].unwrap_or_else(|| Address {
            root: func.as_bits(pointer).map_or(pointer, |bits| func.constant(web.ty(), bits)),
            index: func.int(Type::I64, 0),
        });
        Address { root: web.only_root().unwrap_or(address.root), ..address }
    }

    fn visit(&mut self, b: &mut Builder, inst: Value) {
        let ValueData { op, ty, args, .. } = b[inst].clone();
        let is_pointer = |value: Value| b.ty(value).space().is_some();
        match op {
            Op::Alloc => retype_array(b, inst, self.webs.of(inst).element()),
            Op::PtrAdd => {
                let web = self.webs.of(inst);
                let Address { root, index } = self.address(b, args[0], web);
                let step = divide(b, args[1], web.unit());
                self.addresses[inst] = Some(Address { root, index: add(b, index, step) });
            }
            Op::Select if is_pointer(inst) => {
                let [yes, no] = [1, 2].map(|it| self.address(b, args[it], self.webs.of(inst)));
                let root = match yes.root == no.root {
                    true => yes.root,
                    false => b.op(op, &[args[0], yes.root, no.root]),
                };
                let index = b.op(op, &[args[0], yes.index, no.index]);
                self.addresses[inst] = Some(Address { root, index });
            }
            Op::Bitcast if is_pointer(args[0]) => {
                let web = self.webs.of(args[0]);
                let Address { root, index } = self.address(b, args[0], web);
                let (start, offset) = (b.typed(op, ty, &[root]), scale(b, index, web.unit(), 1));
                self.numbers[inst] = Some((root, offset));
                (b[inst].op, b[inst].args) = (Op::Iadd, Args::from_slice(&[start, offset]));
                b.keep(inst);
            }
            Op::Isub | Op::Ieq | Op::Ine | Op::Slt | Op::Sle | Op::Ult | Op::Ule => {
                self.relate(b, inst);
            }
            _ => match accessed(b, inst) {
                Some(moved) => self.access(b, inst, moved),
                None => b.keep(inst),
            },
        }
    }

    /// Two pointers into one root compare, and differ, as their offsets do.
    fn relate(&self, b: &mut Builder, inst: Value) {
        let data = &mut b[inst];
        if let Some(((root, x), (other, y))) =
            self.numbers[data.args[0]].zip(self.numbers[data.args[1]])
            && root == other
        {
            data.args = Args::from_slice(&[x, y]);
            data.op = match data.op {
                Op::Ult => Op::Slt,
                Op::Ule => Op::Sle,
                op => op,
            };
        }
        b.keep(inst);
    }

    fn access(&self, b: &mut Builder, inst: Value, ty: Type) {
        let (pointer, own_index) = (b[inst].args[0], b[inst].args[1]);
        let web = self.webs.of(pointer);
        let splits = !b[inst].op.is_atomic() && web.splits(ty.bytes());
        let size = if splits { web.element().bytes() } else { ty.bytes() };
        let Address { root, index } = self.address(b, pointer, web);
        let own_index = b.resize(own_index, Type::I64);
        let (index, own_index) =
            (scale(b, index, web.unit(), size), scale(b, own_index, ty.bytes(), size));
        let index = add(b, index, own_index);
        if splits {
            return access_in_pieces(b, inst, Address { root, index }, ty, web.element());
        }
        let is_int = b[index].op == Op::Sext && b.ty(b[index].args[0]) == Type::I32;
        let index = if is_int { b[index].args[0] } else { index };
        b[inst].args[..2].copy_from_slice(&[root, index]);
        b.keep(inst);
    }
}

fn retype_array(b: &mut Builder, alloc: Value, element: Scalar) {
    if let (Imm::Element(old), Some(count)) = (b[alloc].imm, b.as_bits(b[alloc].args[0])) {
        let count = count.saturating_mul(old.bytes().into()).div_ceil(element.bytes().into());
        b[alloc].args[0] = b.constant(Type::I64, count.min(i64::MAX as u64));
        b[alloc].imm = Imm::Element(element);
    }
    b.keep(alloc);
}

/// Loads or stores a number of type `ty` as several elements, the lowest first.
fn access_in_pieces(b: &mut Builder, inst: Value, at: Address, ty: Type, element: Scalar) {
    let cast = |b: &mut Builder, value: Value, to: Type| match b.ty(value) == to {
        true => value,
        false => b.typed(Op::Bitcast, to, &[value]),
    };
    let [whole, piece] = [ty.bytes(), element.bytes()].map(|bytes| Type::of(integer(bytes)));
    let stored = b[inst].args.get(2).copied().map(|value| cast(b, value, whole));
    let mut loaded = b.int(whole, 0);
    for number in 0..i64::from(ty.bytes() / element.bytes()) {
        let (index, shift) =
            (b.op_int(Op::Iadd, at.index, number), number * i64::from(element.bits()));
        let offset = number as u64 * u64::from(element.bytes());
        let alignment = b[inst].flags.alignment().max(ty.bytes());
        let flags = b[inst].flags & (Flags::COPIES | Flags::IN_VECTOR)
            | Flags::of_lane(alignment, offset, element.bytes());
        if let Some(stored) = stored {
            let bits = b.op_int(Op::Ushr, stored, shift);
            let bits = b.resize(bits, piece);
            let value = cast(b, bits, Type::of(element));
            let store = b.op(b[inst].op, &[at.root, index, value]);
            b[store].flags = flags;
        } else {
            let value = b.typed(b[inst].op, Type::of(element), &[at.root, index]);
            b[value].flags = flags;
            let bits = cast(b, value, piece);
            let bits = b.typed(Op::Zext, whole, &[bits]);
            let bits = b.op_int(Op::Shl, bits, shift);
            loaded = b.op(Op::Or, &[loaded, bits]);
        }
    }
    if stored.is_none() {
        let value = cast(b, loaded, ty);
        b.replace(inst, value);
    }
}

fn add(b: &mut Builder, x: Value, y: Value) -> Value {
    match (b.as_int(x), b.as_int(y)) {
        (Some(0), _) => y,
        (_, Some(0)) => x,
        _ => b.op(Op::Iadd, &[x, y]),
    }
}

/// An index that counts units of `from` bytes, as one that counts units of `to`.
fn scale(b: &mut Builder, index: Value, from: u32, to: u32) -> Value {
    match b.as_int(index) {
        _ if from == to => index,
        Some(0) => index,
        _ if from > to => b.op_int(Op::Imul, index, (from / to).into()),
        _ => divide(b, index, to / from),
    }
}

/// `value / divisor` as an `i64`, where the divisor is a power of two that leaves no remainder.
fn divide(b: &mut Builder, value: Value, divisor: u32) -> Value {
    let value = b.resolve(value);
    let value = b.resize(value, Type::I64);
    let (op, args, flags) = (b[value].op, b[value].args.clone(), b[value].flags);
    let (shift, divisor) = (i64::from(divisor.ilog2()), i64::from(divisor));
    let constant = args.get(1).and_then(|&second| b.as_int(second));
    let divides = |&arg: &Value| i64::from(factor_of_two(b, arg)) >= divisor;
    let quotient = match (op, constant) {
        _ if divisor == 1 => return value,
        (Op::Const, _) => return b.as_int(value).map_or(value, |it| b.int(Type::I64, it >> shift)),
        (Op::Imul, Some(factor)) if factor == divisor => return b.resolve(args[0]),
        (Op::Shl, Some(count)) if count == shift => return b.resolve(args[0]),
        (Op::Imul, Some(factor)) if factor % divisor == 0 => {
            b.op_int(op, args[0], factor / divisor)
        }
        (Op::Shl, Some(count @ ..64)) if count > shift => b.op_int(op, args[0], count - shift),
        (Op::And, Some(mask)) if mask == -divisor => return b.op_int(Op::Sshr, args[0], shift),
        // The depth is that to which `factor_of_two` looks.
        (Op::Iadd | Op::Isub, _) if args.iter().all(divides) => {
            let args = [0, 1].map(|position| divide(b, args[position], divisor as u32));
            b.op(op, &args)
        }
        _ => return b.op_int(Op::Sshr, value, shift),
    };
    b[quotient].flags = flags & Flags::NO_SIGNED_WRAP;
    quotient
}
