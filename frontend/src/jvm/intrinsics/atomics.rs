//! `AtomicInteger` and `AtomicLong`. Like a native array, each holds a Java array, of one element.

use tc_ir::{Args, Builder, Element, Op, Type, Value};

use super::Expansion::By;
use super::{Call, ELEMENTS, Row, elements, init_field};
use crate::jvm::translate::arrays;

pub const METHODS: &[Row] = &[
    ("<init>", ".()V .(I)V .(J)V", By(construct)),
    ("get", ".()I .()J", By(|b, x| apply(b, x, Op::AtomicLoad, &[]))),
    ("intValue", ".()I", By(|b, x| apply(b, x, Op::AtomicLoad, &[]))),
    ("longValue", ".()J", By(|b, x| apply(b, x, Op::AtomicLoad, &[]))),
    ("set", ".(I)V .(J)V", By(|b, x| apply(b, x, Op::AtomicSwap, &[x[1]]))),
    ("getAndSet", ".(I)I .(J)J", By(|b, x| apply(b, x, Op::AtomicSwap, &[x[1]]))),
    ("getAndAdd", ".(I)I .(J)J", By(|b, x| add(b, x, x[1]).old)),
    ("addAndGet", ".(I)I .(J)J", By(|b, x| add(b, x, x[1]).new)),
    ("getAndIncrement", ".()I .()J", By(|b, x| step(b, x, 1).old)),
    ("incrementAndGet", ".()I .()J", By(|b, x| step(b, x, 1).new)),
    ("getAndDecrement", ".()I .()J", By(|b, x| step(b, x, -1).old)),
    ("decrementAndGet", ".()I .()J", By(|b, x| step(b, x, -1).new)),
    ("compareAndSet", ".(II)Z .(JJ)Z", By(compare_and_set)),
];

/// What `class` holds, if it is one of the two.
pub fn atomic_element(class: &str) -> Option<Element> {
    match class.strip_prefix("java/util/concurrent/atomic/Atomic")? {
        "Integer" => Some(Element::I32),
        "Long" => Some(Element::I64),
        _ => None,
    }
}

/// Whether a descriptor from the table, which serves both classes, is of the class's own type.
pub fn fits(element: Element, name: &str, descriptor: &str) -> bool {
    name.ends_with("Value") || !descriptor.contains(if element == Element::I32 { 'J' } else { 'I' })
}

/// `args` are an array, an index and the operands of `op`.
pub fn on_element(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Value {
    arrays::check_index(b, args[0], args[1]);
    b.named(Op::ArrayAtomic, ty, args, op.name())
}

fn own_element(x: &Call) -> Element {
    atomic_element(x.method.class).expect("`find` found the class")
}

fn apply(b: &mut Builder, x: &Call, op: Op, operands: &[Value]) -> Value {
    let place = [elements(b, x[0]), b.int(Type::I32, 0)];
    let args: Args = place.iter().chain(operands).copied().collect();
    on_element(b, op, own_element(x).ty(), &args)
}

fn construct(b: &mut Builder, x: &Call) -> Value {
    let [zero, one] = [0, 1].map(|number| b.int(Type::I32, number));
    let array = arrays::allocate(b, Op::NewArray, own_element(x), one);
    if let Some(&first) = x.args.get(1) {
        b.op(Op::ArrayStore, &[array, zero, first]);
    }
    init_field(b, x[0], ELEMENTS, array)
}

struct Update {
    old: Value,
    new: Value,
}

fn add(b: &mut Builder, x: &Call, amount: Value) -> Update {
    let old = apply(b, x, Op::AtomicAdd, &[amount]);
    Update { old, new: b.op(Op::Iadd, &[old, amount]) }
}

fn step(b: &mut Builder, x: &Call, amount: i64) -> Update {
    let amount = b.int(x.result, amount);
    add(b, x, amount)
}

fn compare_and_set(b: &mut Builder, x: &Call) -> Value {
    let found = apply(b, x, Op::AtomicCas, &x.args[1..]);
    b.op(Op::Ieq, &[found, x[1]])
}
