//! Makes the `i32` indices of memory accesses `i64`.
//!
//! Left alone, each access would extend its own index. Here a value is extended once, where it is
//! defined, and so outside every loop that it does not change in. A constant added without
//! overflow is added after the extension, where an address can absorb it.

use rustc_hash::FxHashMap;
use tc_ir::{Block, Flags, Function, Op, Type, Value, ValueData};

/// `order` holds the blocks that define or access anything.
pub fn widen(func: &mut Function, order: &[Block]) {
    // The new instructions that follow each value: first its extension, then sums with that.
    let mut followers = FxHashMap::<Value, Vec<Value>>::default();
    for &block in order {
        for position in 0..func[block].insts.len() {
            let inst = func[block].insts[position];
            let data = &func[inst];
            if matches!(data.op, Op::Load | Op::Store | Op::MaskedLoad | Op::MaskedStore)
                && func.ty(data.args[1]) == Type::I32
                && func.as_bits(data.args[1]).is_none()
            {
                func[inst].args[1] = widened(func, func[inst].args[1], &mut followers);
            }
        }
    }
    if followers.is_empty() {
        return;
    }
    for &block in order {
        let old = std::mem::take(&mut func[block].insts);
        let mut insts = Vec::with_capacity(old.len() + 4);
        let after = |value: &Value| followers.get(value).into_iter().flatten();
        insts.extend(func[block].params.iter().flat_map(after));
        for inst in &old {
            insts.push(*inst);
            insts.extend(after(inst));
        }
        func[block].insts = insts;
    }
}

fn widened(
    func: &mut Function,
    index: Value,
    followers: &mut FxHashMap<Value, Vec<Value>>,
) -> Value {
    let (base, offset) = split_offset(func, index).unwrap_or((index, 0));
    let after = followers.entry(base).or_default();
    if after.is_empty() {
        after.push(func.values.push(ValueData::new(Op::Sext, Type::I64, &[base])));
    }
    if offset == 0 {
        return after[0];
    }
    let offset = func.int(Type::I64, offset);
    let sum = func.values.push(ValueData::new(Op::Iadd, Type::I64, &[after[0], offset]));
    after.push(sum);
    sum
}

fn split_offset(func: &Function, index: Value) -> Option<(Value, i64)> {
    let data = &func[index];
    let sign = match data.op {
        Op::Iadd => 1,
        Op::Isub => -1,
        _ => return None,
    };
    let is_exact =
        data.flags.contains(Flags::NO_SIGNED_WRAP) && func.as_bits(data.args[0]).is_none();
    Some((data.args[0], sign * func.as_int(data.args[1]).filter(|_| is_exact)?))
}
