//! Which functions can change their tier while their callers and callees keep theirs.

use tc_ir::{Function, Op, Scalar, Type, Value, ValueData};

/// System V has no rule for more, and the tiers have different ones.
const MAX_SHARED_RESULTS: usize = 2;

/// Whether `func`, once optimised, can call and be called by code of the baseline tier.
pub fn can_join_baseline(func: &Function) -> bool {
    // The tiers hold the lanes of other vectors in different ways.
    let is_alike = |ty: Type| !ty.is_vector() || ty.scalar == Scalar::F64;
    let are_alike = |values: &[Value]| values.iter().all(|&value| is_alike(func.ty(value)));
    let conforms = |data: &ValueData| match data.op {
        Op::Call | Op::CallIndirect => is_alike(data.ty) && are_alike(&data.args),
        Op::CallResult => is_alike(data.ty) && data.index() < MAX_SHARED_RESULTS,
        // LLVM cannot return the address that came in this register, as the baseline tier does.
        Op::ResultPointer | Op::ResultParam => false,
        _ => true,
    };
    func.results.len() <= MAX_SHARED_RESULTS
        && func.results.iter().all(|&ty| is_alike(ty))
        && are_alike(func.params())
        && func.values.values().all(conforms)
}
