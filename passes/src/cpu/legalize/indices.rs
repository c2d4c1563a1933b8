//! Makes the `i32` indices of memory accesses `i64`.
//!
//! Left alone, each access would extend its own index. Here a value is extended once, where it is
//! defined, and so outside every loop that it does not change in. A constant added without
//! overflow is added after the extension, where an address can absorb it. An index with one access
//! and no constant stays as it is: an early extension would only hold a second register.

use rustc_hash::FxHashMap;
use tc_ir::{Block, Flags, Function, Op, Space, Type, Value, ValueData};

/// `order` holds the blocks that define or access anything.
pub fn widen(func: &mut Function, order: &[Block]) {
    let (mut accesses, mut counts) = (Vec::new(), FxHashMap::<Value, u32>::default());
    for &block in order {
        for &inst in block_accesses(func, block) {
            let data = &func[inst];
            let (base, offset) = split_offset(func, data).unwrap_or((data.args[1], 0));
            *counts.entry(base).or_default() += 1;
            accesses.push((inst, base, offset));
        }
    }
    // The new instructions that follow each value: first its extension, then sums with that.
    let mut followers = FxHashMap::<Value, Vec<Value>>::default();
    for (inst, base, offset) in accesses {
        if offset != 0 || counts[&base] > 1 {
            func[inst].args[1] = widened(func, base, offset, followers.entry(base).or_default());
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

/// The loads and stores of a block whose index is a variable `i32`.
fn block_accesses(func: &Function, block: Block) -> impl Iterator<Item = &Value> {
    func[block].insts.iter().filter(|&&inst| {
        let data = &func[inst];
        matches!(data.op, Op::Load | Op::Store | Op::MaskedLoad | Op::MaskedStore)
            && matches!(func[data.args[1]], ValueData { ty: Type::I32, op, .. } if op != Op::Const)
    })
}

fn widened(func: &mut Function, base: Value, offset: i64, after: &mut Vec<Value>) -> Value {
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

fn split_offset(func: &Function, access: &ValueData) -> Option<(Value, i64)> {
    let sum = &func[access.args[1]];
    let sign = match sum.op {
        Op::Iadd => 1,
        Op::Isub => -1,
        _ => return None,
    };
    let (base, offset) = (&func[sum.args[0]], sign * func.as_int(sum.args[1])?);
    // A valid index into a kernel's own array is far from where a small sum would wrap.
    let is_own = func.ty(access.args[0]).space().is_some_and(Space::is_own);
    let fills_zeros = base.op == Op::Shl
        && func.as_bits(base.args[1]).is_some_and(|count| (0..1 << (count % 32)).contains(&offset));
    let is_exact = sum.flags.contains(Flags::NO_SIGNED_WRAP)
        || fills_zeros
        || is_own && i16::try_from(offset).is_ok();
    (is_exact && base.op != Op::Const).then_some((sum.args[0], offset))
}
