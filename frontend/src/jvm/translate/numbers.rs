//! Java's conversions and comparisons.

use tc_ir::{Builder, Element, Op, Type, Value};

use crate::jvm::class::Condition;

/// A cast between `int`, `long`, `float` and `double`.
pub fn convert(b: &mut Builder, value: Value, to: Type) -> Value {
    match (b.ty(value).is_int(), to.is_int()) {
        _ if b.ty(value) == to => value,
        (true, true) => b.resize(value, to),
        (true, false) => b.typed(Op::IntToFloat, to, &[value]),
        (false, true) => b.typed(Op::FloatToInt, to, &[value]),
        (false, false) => b.typed(Op::Fconvert, to, &[value]),
    }
}

/// From an element's type in memory to its type on the stack.
pub fn widen(b: &mut Builder, value: Value, element: Element) -> Value {
    match element {
        Element::I8 | Element::I16 => b.resize(value, Type::I32),
        Element::Bool | Element::U16 => b.typed(Op::Zext, Type::I32, &[value]),
        _ => value,
    }
}

/// From an element's type on the stack to its type in memory.
pub fn narrow(b: &mut Builder, value: Value, element: Element) -> Value {
    if element.bytes() < 4 { b.resize(value, element.ty()) } else { value }
}

/// A test, and whether the condition holds when the test is true rather than false.
///
/// The JVM's comparison of floats counts NaN as either greater or less than everything, so the
/// conditions that this satisfies are the negations of ordered tests.
pub fn compare(
    b: &mut Builder,
    condition: Condition,
    [left, right]: [Value; 2],
    nan_is_greater: bool,
) -> (Value, bool) {
    use Condition::*;
    let ty = b.ty(left);
    if ty == Type::REF {
        return (b.typed(Op::SameObject, Type::BOOL, &[left, right]), condition == Eq);
    }
    let holds_for_nan = matches!((condition, nan_is_greater), (Gt | Ge, true) | (Lt | Le, false));
    let is_direct = !(ty.is_float() && holds_for_nan);
    let [equal, unequal, less, at_most] = match ty.is_float() {
        true => [Op::Feq, Op::Fne, Op::Flt, Op::Fle],
        false => [Op::Ieq, Op::Ine, Op::Slt, Op::Sle],
    };
    let test = match if is_direct { condition } else { condition.negated() } {
        Eq => b.op(equal, &[left, right]),
        Ne => b.op(unequal, &[left, right]),
        Lt => b.op(less, &[left, right]),
        Le => b.op(at_most, &[left, right]),
        Gt => b.op(less, &[right, left]),
        Ge => b.op(at_most, &[right, left]),
    };
    (test, is_direct)
}

/// -1, 0 or 1.
pub fn three_way(b: &mut Builder, operands: [Value; 2], nan_is_greater: bool) -> Value {
    let [greater, less] = [Condition::Gt, Condition::Lt].map(|condition| {
        let (test, is_direct) = compare(b, condition, operands, nan_is_greater);
        let test = if is_direct { test } else { b.not(test) };
        b.typed(Op::Zext, Type::I32, &[test])
    });
    b.op(Op::Isub, &[greater, less])
}

/// Java's division or remainder, which throws on zero.
pub fn divide(b: &mut Builder, op: Op, [dividend, divisor]: [Value; 2]) -> Value {
    if b.as_int(divisor).is_none_or(|known| known == 0) {
        b.op(Op::CheckDivisor, &[divisor]);
    }
    b.op(op, &[dividend, divisor])
}
