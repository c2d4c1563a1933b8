//! The parts of the JDK that objects, boxes, enums and arrays rest on.

use tc_ir::{Builder, Element, Op, Type, Value};

use super::Expansion::By;
use super::{BOXES, Call, Intrinsic, Row, init_field, is_null, new_box, require, unbox};
use crate::jvm::class::{JavaType, MemberRef, MethodType};
use crate::jvm::translate::{arrays, convert, narrow, widen};

pub const OBJECT: &[Row] = &[("<init>", ".()V", By(|_, x| x[0]))];

pub const ENUM: &[Row] = &[
    ("<init>", ".(Ljava/lang/String;I)V", By(|b, x| init_field(b, x[0], "ordinal", x[2]))),
    ("ordinal", ".()I", By(|b, x| b.named(Op::GetField, Type::I32, x.args, "ordinal"))),
];

pub const CLASS: &[Row] = &[("desiredAssertionStatus", ".()Z", By(|b, _| b.int(Type::I32, 0)))];

pub const OBJECTS: &[Row] = &[
    ("requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;", By(require_non_null)),
    ("checkIndex", "(II)I", By(check_index)),
];

pub const ARRAY: &[Row] = &[("clone", ".()Ljava/lang/Object;", By(clone))];

pub const ARRAYS: &[Row] = &[
    ("fill", "([II)V ([JJ)V ([FF)V ([DD)V ([SS)V ([CC)V ([BB)V ([ZZ)V", By(fill)),
    (
        "fill",
        "([IIII)V ([JIIJ)V ([FIIF)V ([DIID)V ([SIIS)V ([CIIC)V ([BIIB)V ([ZIIZ)V",
        By(fill_part),
    ),
    ("copyOf", "([II)[I ([JI)[J ([FI)[F ([DI)[D ([SI)[S ([CI)[C ([BI)[B ([ZI)[Z", By(copy_of)),
];

pub const SYSTEM: &[Row] = &[(
    "arraycopy",
    "(Ljava/lang/Object;ILjava/lang/Object;II)V",
    By(|b, x| b.op(Op::ArrayCopy, x.args)),
)];

/// `valueOf`, the constructor, `intValue` and its kin, and the methods that have a static twin.
pub fn box_method(method: MemberRef) -> Option<Intrinsic> {
    let &(class, letter, _) = BOXES.iter().find(|row| row.0 == method.class)?;
    if method.name == "valueOf" && method.descriptor == format!("({letter})L{class};") {
        let value_of = |b: &mut Builder, x: &Call| new_box(b, box_element(x), x[0]);
        return Some(Intrinsic { expansion: By(value_of), is_static: true });
    }
    if method.name == "<init>" && method.descriptor == format!("({letter})V") {
        return Some(Intrinsic::instance(|b, x| init_field(b, x[0], "value", x[1])));
    }
    if static_twin(method).is_some() {
        return Some(Intrinsic::instance(call_static_twin));
    }
    let ty = MethodType::parse(method.descriptor).ok().filter(|ty| ty.params.is_empty())?;
    let is_accessor = matches!(ty.result, JavaType::Primitive(_)) && method.name.ends_with("Value");
    is_accessor.then(|| Intrinsic::instance(value_as))
}

/// The static method that does the same for unboxed values, as `Float.isNaN(x)` for `x.isNaN()`.
fn static_twin(method: MemberRef) -> Option<Intrinsic> {
    let &(class, letter, _) = BOXES.iter().find(|row| row.0 == method.class)?;
    let (name, descriptor) = match (method.name, method.descriptor) {
        ("hashCode", "()I") | ("isNaN" | "isInfinite", "()Z") => {
            (method.name, format!("({letter}{}", &method.descriptor[1..]))
        }
        ("compareTo", given) if given == format!("(L{class};)I") => {
            ("compare", format!("({letter}{letter})I"))
        }
        _ => return None,
    };
    super::find(MemberRef { class, name, descriptor: &descriptor })
}

fn call_static_twin(b: &mut Builder, x: &Call) -> Value {
    let values: Vec<Value> = x.args.iter().map(|&boxed| unbox(b, box_element(x), boxed)).collect();
    static_twin(x.method).expect("`box_method` found it").expand(b, x.method, x.result, &values)
}

fn box_element(x: &Call) -> Element {
    super::boxed_element(x.method.class).expect("`box_method` found the class")
}

fn value_as(b: &mut Builder, x: &Call) -> Value {
    let value = unbox(b, box_element(x), x[0]);
    let value = convert(b, value, x.result);
    match x.method.descriptor.get(2..).map(JavaType::parse) {
        Some(Ok(JavaType::Primitive(element))) if element != box_element(x) => {
            let narrowed = narrow(b, value, element);
            widen(b, narrowed, element)
        }
        _ => value,
    }
}

pub fn require_non_null(b: &mut Builder, x: &Call) -> Value {
    let is_null = is_null(b, x[0]);
    let exists = b.not(is_null);
    require(b, exists, "a null reference is used");
    x[0]
}

fn check_index(b: &mut Builder, x: &Call) -> Value {
    let length = b.op_int(Op::Smax, x[1], 0);
    b.op(Op::CheckBounds, &[x[0], length]);
    x[0]
}

/// The primitive elements of the array type at the start of `descriptor`.
fn elements(descriptor: &str) -> Option<Element> {
    JavaType::parse(descriptor.get(..2)?).ok()?.primitive_elements()
}

fn fill(b: &mut Builder, x: &Call) -> Value {
    let (element, length) = (elements(&x.method.descriptor[1..]), arrays::length(b, x[0]));
    b.repeat(length, |b, index| _ = arrays::store(b, element, [x[0], index, x[1]]));
    x[0]
}

fn fill_part(b: &mut Builder, x: &Call) -> Value {
    let (element, length) = (elements(&x.method.descriptor[1..]), arrays::length(b, x[0]));
    // Compared without sign, a negative end is too large.
    let tests = [b.op(Op::Ule, &[x[1], x[2]]), b.op(Op::Ule, &[x[2], length])];
    let (fits, count) = (b.op(Op::And, &tests), b.op(Op::Isub, &[x[2], x[1]]));
    require(b, fits, "`Arrays.fill` is out of bounds");
    b.repeat(count, |b, step| {
        let index = b.op(Op::Iadd, &[x[1], step]);
        arrays::store(b, element, [x[0], index, x[3]]);
    });
    x[0]
}

fn clone(b: &mut Builder, x: &Call) -> Value {
    let length = arrays::length(b, x[0]);
    copy(b, x.method.class, x[0], length, length)
}

fn copy_of(b: &mut Builder, x: &Call) -> Value {
    let old_length = arrays::length(b, x[0]);
    let count = b.op(Op::Smin, &[old_length, x[1]]);
    copy(b, &x.method.descriptor[1..3], x[0], x[1], count)
}

/// A new array of `length` that starts with `count` elements of `source`.
fn copy(b: &mut Builder, class: &str, source: Value, length: Value, count: Value) -> Value {
    let copy = arrays::new_array(b, class, length);
    b.repeat(count, |b, index| {
        let value = arrays::load(b, elements(class), source, index);
        arrays::store(b, elements(class), [copy, index, value]);
    });
    copy
}
