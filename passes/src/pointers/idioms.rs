//! Turns LLVM's shifts and masks on 64-bit numbers back into the `int`s that the source had.

use tc_ir::analysis::Cfg;
use tc_ir::{Builder, Function, Op, Traits, Type, Value, ValueData};

const LOW_HALF: i64 = u32::MAX as i64;

pub fn restore_conversions(func: &mut Function) {
    super::rewrite(func, &Cfg::new(func), |b, inst| {
        b.resolve_args(inst);
        match restore(b, inst) {
            Some(value) => b.replace(inst, value),
            None => b.keep(inst),
        }
    });
    func.resolve_aliases();
}

fn restore(b: &mut Builder, inst: Value) -> Option<Value> {
    let ValueData { op, ty, ref args, .. } = b[inst];
    let first = *args.first().filter(|&&first| b.ty(first) == Type::I64)?;
    match (op, args.get(1).and_then(|&second| b.as_int(second))) {
        (Op::Trunc, _) if ty == Type::I32 && is_query(b, first) => Some(low_half(b, first)),
        (Op::And, Some(LOW_HALF)) => {
            let low = low_half(b, first);
            Some(b.typed(Op::Zext, ty, &[low]))
        }
        (Op::Sshr, Some(count @ 1..=32)) => {
            let high = high_half(b, first)?;
            let extended = b.resize(high, ty);
            Some(b.op_int(Op::Shl, extended, 32 - count))
        }
        _ => None,
    }
}

/// Whether the value is an id or a size, which can be had in either width.
fn is_query(func: &Function, value: Value) -> bool {
    func[value].op.has(Traits::WORK_ITEM) && func[value].op.is_pure()
}

fn low_half(b: &mut Builder, value: Value) -> Value {
    match is_query(b, value) {
        true => b.push(ValueData { ty: Type::I32, ..b[value].clone() }),
        false => b.resize(value, Type::I32),
    }
}

/// The high half of `(x << k) + c` or `x * k + c`, where the low half is plainly zero.
fn high_half(b: &mut Builder, value: Value) -> Option<Value> {
    let with_constant = |b: &Builder, value: Value| match b[value].args[..] {
        [x, y] => Some((b[value].op, x, b.as_int(y)?)),
        _ => None,
    };
    let (product, addend) = match with_constant(b, value)? {
        (Op::Iadd, product, addend) => (product, addend),
        _ => (value, 0),
    };
    let (x, factor) = match with_constant(b, product)? {
        (Op::Shl, x, count) => (x, 1 << (count & 63)),
        (Op::Imul, x, factor) => (x, factor),
        _ => return None,
    };
    ((factor | addend) & LOW_HALF == 0).then(|| {
        let low = low_half(b, x);
        let product = b.op_int(Op::Imul, low, factor >> 32);
        b.op_int(Op::Iadd, product, addend >> 32)
    })
}
