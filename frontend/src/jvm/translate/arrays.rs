//! Making and indexing arrays. An element type of `None` means references.

use tc_ir::{Builder, Code, Diagnostic, Element, Flags, Imm, Op, Type, Value, ValueData};

use super::numbers::{narrow, widen};
use crate::jvm::class::{JavaType, Malformed, Parsed};
use crate::jvm::intrinsics::{init_field, require};

/// How many arrays one `new int[a][b]` may make.
const MAX_ROWS: i64 = 4096;

/// `op` is `NewArray` or `NewLocalArray`.
pub fn allocate(b: &mut Builder, op: Op, element: Element, length: Value) -> Value {
    b.push(ValueData::new(op, Type::REF, &[length]).with_imm(Imm::Element(element.ty().scalar)))
}

/// An array whose own descriptor is `class`.
pub fn new_array(b: &mut Builder, class: &str, length: Value) -> Value {
    if let Some(element) = JavaType::parse(class).ok().and_then(JavaType::primitive_elements) {
        return allocate(b, Op::NewArray, element, length);
    }
    check_size(b, length);
    let array = b.named(Op::New, Type::REF, &[], class);
    init_field(b, array, "length", length);
    array
}

fn check_size(b: &mut Builder, length: Value) {
    let zero = b.int(Type::I32, 0);
    let is_size = b.op(Op::Sle, &[zero, length]);
    require(b, is_size, "an array's size is negative");
}

/// Each row is an allocation of its own, so all sizes but the last must be constants here.
pub fn new_nested_array(b: &mut Builder, class: &str, lengths: &[Value]) -> Parsed<Value> {
    let depth = class.bytes().take_while(|&byte| byte == b'[').count();
    let Some((_, outer)) = lengths.split_last().filter(|_| lengths.len() <= depth) else {
        return Err(Malformed("an array has fewer dimensions than sizes"));
    };
    let count = |rows: i64, &length: &Value| {
        Some(rows * b.as_int(length)?.max(1)).filter(|&rows| rows <= MAX_ROWS)
    };
    if outer.iter().try_fold(1, count).is_none() {
        let message =
            format!("an array of arrays needs a constant number of rows, up to {MAX_ROWS}");
        return Ok(b.unsupported(Type::REF, &[], &Diagnostic::new(Code::ArraySize, message)));
    }
    // Java checks even the sizes of rows that it does not make.
    lengths[1..].iter().for_each(|&length| check_size(b, length));
    let whole = new_array(b, class, lengths[0]);
    let mut level = vec![whole];
    for (depth, sizes) in lengths.windows(2).enumerate() {
        for parent in std::mem::take(&mut level) {
            for index in 0..b.as_int(sizes[0]).unwrap_or(0) {
                let (row, index) =
                    (new_array(b, &class[depth + 1..], sizes[1]), b.int(Type::I32, index));
                b.op(Op::ArrayStore, &[parent, index, row]);
                level.push(row);
            }
        }
    }
    Ok(whole)
}

pub fn length(b: &mut Builder, array: Value) -> Value {
    let data = ValueData::new(Op::ArrayLength, Type::I32, &[array]);
    b.push(ValueData { flags: Flags::NON_NEGATIVE, ..data })
}

pub fn check_index(b: &mut Builder, array: Value, index: Value) {
    let length = length(b, array);
    b.op(Op::CheckBounds, &[index, length]);
}

pub fn load(b: &mut Builder, element: Option<Element>, array: Value, index: Value) -> Value {
    check_index(b, array, index);
    let value = b.typed(Op::ArrayLoad, element.map_or(Type::REF, Element::ty), &[array, index]);
    element.map_or(value, |element| widen(b, value, element))
}

pub fn store(
    b: &mut Builder,
    element: Option<Element>,
    [array, index, value]: [Value; 3],
) -> Value {
    check_index(b, array, index);
    let value = element.map_or(value, |element| narrow(b, value, element));
    b.op(Op::ArrayStore, &[array, index, value])
}
