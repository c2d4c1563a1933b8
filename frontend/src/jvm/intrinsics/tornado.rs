//! TornadoVM's native arrays, and the way to the rest of its API.
//!
//! A native array such as `FloatArray` is an object with one field, a Java array. That array also
//! stands for its `TornadoMemorySegment`, with a header of no bytes, so the methods that are not
//! listed here can run as the API wrote them.

use tc_ir::{Builder, Element, Op, Type, Value};

use super::Expansion::By;
use super::{CONTEXT, Call, Intrinsic, Row, context, init_field, search, small_floats};
use crate::jvm::class::{JavaType, MemberRef};
use crate::jvm::translate::{arrays, unsupported_java};

pub const API_PACKAGE: &str = "uk/ac/manchester/tornado/api/";
const TYPES_PACKAGE: &str = "uk/ac/manchester/tornado/api/types/";
const ARRAYS_PACKAGE: &str = "uk/ac/manchester/tornado/api/types/arrays/";

/// The one field of a native array.
pub const ELEMENTS: &str = "elements";

/// Each class, what it holds, and the descriptors of `get` and `set`.
const NATIVE_ARRAYS: [(&str, Element, [&str; 2]); 11] = [
    ("FloatArray", Element::F32, ["(I)F", "(IF)V"]),
    ("IntArray", Element::I32, ["(I)I", "(II)V"]),
    ("DoubleArray", Element::F64, ["(I)D", "(ID)V"]),
    ("LongArray", Element::I64, ["(I)J", "(IJ)V"]),
    ("ShortArray", Element::I16, ["(I)S", "(IS)V"]),
    ("CharArray", Element::U16, ["(I)C", "(IC)V"]),
    ("ByteArray", Element::I8, ["(I)B", "(IB)V"]),
    ("Int8Array", Element::I8, ["(I)B", "(IB)V"]),
    ("FP8Array", Element::I8, ["(I)B", "(IB)V"]),
    ("BFloat16Array", Element::I16, ["(I)S", "(IS)V"]),
    // Its own `get` and `set` wrap each element in a `HalfFloat`.
    ("HalfFloatArray", Element::F16, ["", ""]),
];

const NATIVE_ARRAY: &[Row] =
    &[("getSize", ".()I", By(|b, x| size(b, x[0]))), ("<init>", ".(I)V", By(construct))];

const SEGMENT: &[Row] = &[
    ("getFloatAtIndex", ".(II)F", By(segment_get)),
    ("getIntAtIndex", ".(II)I", By(segment_get)),
    ("getDoubleAtIndex", ".(II)D", By(segment_get)),
    ("getLongAtIndex", ".(II)J", By(segment_get)),
    ("getShortAtIndex", ".(II)S", By(segment_get)),
    ("getCharAtIndex", ".(II)C", By(segment_get)),
    ("getByteAtIndex", ".(II)B", By(segment_get)),
    ("setAtIndex", ".(IFI)V .(III)V .(IDI)V .(IJI)V .(ISI)V .(ICI)V .(IBI)V", By(segment_set)),
];

fn native_row(class: &str) -> Option<&(&str, Element, [&str; 2])> {
    let name = class.strip_prefix(ARRAYS_PACKAGE)?;
    NATIVE_ARRAYS.iter().find(|row| row.0 == name)
}

/// What `class` holds, if it is a native array.
pub fn native_element(class: &str) -> Option<Element> {
    native_row(class).map(|row| row.1)
}

pub fn find(method: MemberRef) -> Option<Intrinsic> {
    if let Some(&(_, _, [getter, setter])) = native_row(method.class) {
        match method.name {
            "get" if method.descriptor == getter => Some(Intrinsic::instance(get)),
            "set" if method.descriptor == setter => Some(Intrinsic::instance(set)),
            _ if method.class.ends_with("/ByteArray") => {
                search(NATIVE_ARRAY, method).or_else(|| search(small_floats::BYTE_ARRAY, method))
            }
            _ => search(NATIVE_ARRAY, method),
        }
    } else if let Some(class) = method.class.strip_prefix(TYPES_PACKAGE) {
        match class {
            "arrays/TornadoMemorySegment" => search(SEGMENT, method),
            "BFloat16" => search(small_floats::BFLOAT16, method),
            "FP8" => search(small_floats::FP8, method),
            _ => None,
        }
    } else if method.class == CONTEXT {
        context::find(method)
    } else {
        None
    }
}

/// The value of a field of `KernelContext` or of a native array.
pub fn field(b: &mut Builder, field: MemberRef, ty: JavaType, object: Value) -> Option<Value> {
    if field.class == CONTEXT {
        return context::field(b, field.name);
    }
    native_row(field.class)?;
    Some(match field.name {
        _ if ty.ty() == Type::REF => elements(b, object),
        "numberOfElements" => size(b, object),
        "baseIndex" | "arrayHeaderSize" => b.int(Type::I32, 0),
        _ => b.opaque(ty.ty(), &unsupported_java("the layout of a native array")),
    })
}

/// The Java array that `value` is or holds.
pub fn elements_of(b: &mut Builder, ty: JavaType, value: Value) -> Option<Value> {
    match ty {
        JavaType::Object(class) => native_row(class).map(|_| elements(b, value)),
        _ => ty.primitive_elements().map(|_| value),
    }
}

pub fn elements(b: &mut Builder, object: Value) -> Value {
    b.named(Op::GetField, Type::REF, &[object], ELEMENTS)
}

fn size(b: &mut Builder, object: Value) -> Value {
    let array = elements(b, object);
    arrays::length(b, array)
}

fn construct(b: &mut Builder, x: &Call) -> Value {
    let element = native_element(x.method.class).expect("`find` found the class");
    let array = arrays::allocate(b, Op::NewArray, element, x[1]);
    init_field(b, x[0], ELEMENTS, array)
}

fn get(b: &mut Builder, x: &Call) -> Value {
    let array = elements(b, x[0]);
    arrays::load(b, native_element(x.method.class), array, x[1])
}

fn set(b: &mut Builder, x: &Call) -> Value {
    let array = elements(b, x[0]);
    arrays::store(b, native_element(x.method.class), [array, x[1], x[2]])
}

fn primitive(ty: JavaType) -> Option<Element> {
    if let JavaType::Primitive(element) = ty { Some(element) } else { None }
}

fn offset(b: &mut Builder, index: Value, base: Value) -> Value {
    if b.as_int(base) == Some(0) { index } else { b.op(Op::Iadd, &[base, index]) }
}

fn segment_get(b: &mut Builder, x: &Call) -> Value {
    let index = offset(b, x[1], x[2]);
    arrays::load(b, primitive(x.ty().result), x[0], index)
}

fn segment_set(b: &mut Builder, x: &Call) -> Value {
    let index = offset(b, x[1], x[3]);
    arrays::store(b, primitive(x.ty().params[1]), [x[0], index, x[2]])
}
