//! Arrays of references that are stored as numbers: local arrays of half floats, and parameters
//! such as `Float[]` and `int[][]`.
//!
//! One whose elements have the descriptor `D` is an object of the class `[=D`, a name that no real
//! class can have. The linker turns its loads and stores into calls of `get` and `set`. A value is
//! copied into a new object each time that it is read; a row is a view of the same memory.

use tc_ir::{Builder, CalleeKind, Diagnostic, Element, Imm, Op, Type, Value, ValueData};

use super::Expansion::By;
use super::{Call, ELEMENTS, Row, boxed_element, elements, init_field, new_box, require, unbox};
use crate::jvm::class::JavaType;
use crate::jvm::translate::{arrays, unsupported_java};

pub const HALF: &str = "uk/ac/manchester/tornado/api/types/HalfFloat";
pub const HALF2: &str = "uk/ac/manchester/tornado/api/types/vectors/Half2";
pub const PREFIX: &str = "[=";

/// The field that leads to the first number of an array of arrays.
const START: &str = "start";

pub(super) const METHODS: &[Row] =
    &[("get", ".(I)Ljava/lang/Object;", By(get)), ("set", ".(ILjava/lang/Object;)V", By(set))];

/// The callees that load and store an element, if `class` is that of a packed array.
pub fn accessors(class: &str) -> Option<[String; 2]> {
    let callee = |row: &Row| format!("{class}.{}{}", row.0, &row.1[1..]);
    class.starts_with(PREFIX).then(|| [callee(&METHODS[0]), callee(&METHODS[1])])
}

/// The number that an object of `class` is, if nothing can change it.
pub fn value_element(class: &str) -> Option<Element> {
    boxed_element(class).or((class == HALF).then_some(Element::F16))
}

/// `of` is the descriptor of its elements.
fn new(b: &mut Builder, of: &str, length: Value) -> Value {
    let array = super::existing(b, &[PREFIX, of].concat());
    init_field(b, array, "length", length);
    array
}

/// An array of `length` objects of `class`, whose numbers are in the Java array `numbers`.
pub fn of_values(b: &mut Builder, class: &str, numbers: Value, length: Value) -> Value {
    let array = new(b, &format!("L{class};"), length);
    init_field(b, array, ELEMENTS, numbers);
    array
}

/// `class` is [`HALF`] or [`HALF2`].
pub fn local_halves(b: &mut Builder, class: &str, length: Value) -> Value {
    let count = if class == HALF2 { b.op_int(Op::Imul, length, 2) } else { length };
    let numbers = arrays::allocate(b, Op::NewLocalArray, Element::I16, count);
    of_values(b, class, numbers, length)
}

/// A rectangular array of arrays, whose elements have the descriptor `of`, in a buffer of `length`.
pub fn of_rows(b: &mut Builder, of: &str, [start, length]: [Value; 2], extents: &[Value]) -> Value {
    // Without its sign, a negative extent is past every length. So is a product that is cut short.
    let (mut needed, mut largest) = (b.int(Type::I64, 1), b.int(Type::I32, 0));
    for &extent in extents {
        let wide = b.typed(Op::Zext, Type::I64, &[extent]);
        let product = b.op(Op::Imul, &[needed, wide]);
        needed = b.op_int(Op::Smin, product, 1 << 31);
        largest = b.op(Op::Or, &[largest, extent]);
    }
    let tests = [b.op(Op::Sle, &[needed, length]), b.op_int(Op::Ule, largest, i32::MAX.into())];
    let fits = b.op(Op::And, &tests);
    require(b, fits, "an array of arrays has fewer elements than its extents say");
    rows(b, of, start, extents)
}

fn rows(b: &mut Builder, of: &str, start: Value, extents: &[Value]) -> Value {
    let array = new(b, of, extents[0]);
    init_field(b, array, START, start);
    for (axis, &extent) in extents[1..].iter().enumerate() {
        init_field(b, array, &extent_field(axis), extent);
    }
    array
}

fn extent_field(axis: usize) -> String {
    format!("extent{axis}")
}

/// How many arrays deep `descriptor` is, and the primitive at the bottom.
pub fn nesting(descriptor: &str) -> Option<(usize, Element)> {
    let base = descriptor.trim_start_matches('[');
    let Ok(JavaType::Primitive(element)) = JavaType::parse(base) else { return None };
    Some((descriptor.len() - base.len(), element))
}

/// A `HalfFloat` of these bits, which are in an `int`.
pub fn new_half(b: &mut Builder, bits: Value) -> Value {
    construct(b, HALF, "S", &[bits])
}

pub fn half_bits(b: &mut Builder, half: Value) -> Value {
    b.call(CalleeKind::Function, &format!("{HALF}.getHalfFloatValue()S"), Type::I32, &[half])
}

fn construct(b: &mut Builder, class: &str, params: &str, args: &[Value]) -> Value {
    let object = b.named(Op::New, Type::REF, &[], class);
    let callee = format!("{class}.<init>({params})V");
    b.call(CalleeKind::Function, &callee, Type::VOID, &[&[object], args].concat());
    object
}

fn get(b: &mut Builder, x: &Call) -> Value {
    let of = &x.method.class[PREFIX.len()..];
    let load = |b: &mut Builder, element, index| {
        let numbers = elements(b, x[0]);
        arrays::load(b, Some(element), numbers, index)
    };
    let half = |b: &mut Builder, index| {
        let bits = load(b, Element::I16, index);
        new_half(b, bits)
    };
    match (JavaType::parse(of), nesting(of)) {
        (Ok(JavaType::Object(HALF)), _) => half(b, x[1]),
        (Ok(JavaType::Object(HALF2)), _) => {
            let lanes = lane_indices(b, x[1]).map(|index| half(b, index));
            construct(b, HALF2, &format!("L{HALF};L{HALF};"), &lanes)
        }
        (_, Some((depth @ 1.., element))) => row(b, x, of, depth, element),
        (ty, _) => match ty.ok().and_then(JavaType::class).and_then(boxed_element) {
            Some(element) => {
                let value = load(b, element, x[1]);
                new_box(b, element, value)
            }
            None => b.unsupported(x.result, &[], &opaque_fragment()),
        },
    }
}

fn row(b: &mut Builder, x: &Call, of: &str, depth: usize, element: Element) -> Value {
    let mut extent = |axis| b.named(Op::GetField, Type::I32, &[x[0]], &extent_field(axis));
    let extents: Vec<Value> = (0..depth).map(&mut extent).collect();
    let first = extents.iter().fold(x[1], |index, &extent| b.op(Op::Imul, &[index, extent]));
    let first = b.resize(first, Type::I64);
    let offset = b.op_int(Op::Imul, first, element.bytes() as i64);
    let whole = b.named(Op::GetField, Type::PTR, &[x[0]], START);
    let start = b.op(Op::PtrAdd, &[whole, offset]);
    if depth > 1 {
        return rows(b, &of[1..], start, &extents);
    }
    let view = ValueData::new(Op::ArrayView, Type::REF, &[start, extents[0]]);
    b.push(view.with_imm(Imm::Element(element.ty().scalar)))
}

fn set(b: &mut Builder, x: &Call) -> Value {
    let store = |b: &mut Builder, element, index, value| {
        let numbers = elements(b, x[0]);
        arrays::store(b, Some(element), [numbers, index, value])
    };
    let store_half = |b: &mut Builder, index, half| {
        let bits = half_bits(b, half);
        store(b, Element::I16, index, bits)
    };
    let class = JavaType::parse(&x.method.class[PREFIX.len()..]).ok().and_then(JavaType::class);
    match (class, class.and_then(boxed_element)) {
        (Some(HALF), _) => store_half(b, x[1], x[2]),
        (Some(HALF2), _) => {
            for (index, lane) in lane_indices(b, x[1]).into_iter().zip(["X", "Y"]) {
                let getter = format!("{HALF2}.get{lane}()L{HALF};");
                let half = b.call(CalleeKind::Function, &getter, Type::REF, &[x[2]]);
                store_half(b, index, half);
            }
            x[0]
        }
        (_, Some(element)) => {
            let value = unbox(b, element, x[2]);
            store(b, element, x[1], value)
        }
        (Some(_), None) => b.unsupported(Type::VOID, &[], &opaque_fragment()),
        _ => {
            let error = unsupported_java("an assignment to a row of a parameter");
            b.unsupported(Type::VOID, &[], &error.with_hint("copy the row's elements"))
        }
    }
}

/// The only other packed arrays are the operands of [`mma`](super::matrices).
pub fn opaque_fragment() -> Diagnostic {
    unsupported_java("the elements of an operand of `mma`").with_hint("read them from its tile")
}

fn lane_indices(b: &mut Builder, index: Value) -> [Value; 2] {
    let first = b.op_int(Op::Imul, index, 2);
    [first, b.op_int(Op::Iadd, first, 1)]
}
