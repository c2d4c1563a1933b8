//! The methods that tc provides itself, so that it needs neither a JDK nor TornadoVM's API.
//!
//! Each class has a table with a row per method name: the descriptors that it covers, and the
//! operation or the code that a call becomes.

mod atomics;
mod context;
mod floats;
mod jdk;
mod kotlin;
mod math;
mod matrices;
mod numbers;
mod overflow;
pub mod packed;
mod small_floats;
mod tornado;

use tc_ir::{Args, Block, Builder, Element, Function, Op, Result, Type, Value};

use super::class::{Invoke, JavaType, MemberRef, MethodType, simple_name};
use super::{library, translate};
pub use atomics::atomic_element;
pub use context::CONTEXT;
pub use numbers::from_half;
use tornado::elements;
pub use tornado::{API_PACKAGE, ELEMENTS, elements_of, field, native_element};

/// A call that is being expanded. Its arguments fit its descriptor, and begin with any receiver.
struct Call<'a> {
    method: MemberRef<'a>,
    args: &'a [Value],
    result: Type,
}

impl<'a> Call<'a> {
    fn ty(&self) -> MethodType<'a> {
        MethodType::parse(self.method.descriptor).expect("the descriptor is in a table")
    }
}

impl std::ops::Index<usize> for Call<'_> {
    type Output = Value;

    fn index(&self, position: usize) -> &Value {
        &self.args[position]
    }
}

#[derive(Clone, Copy)]
enum Expansion {
    /// One operation on the arguments, which is resized if it is a `long` for an `int`.
    Is(Op),
    /// Returns the result; for a void method, any value.
    By(fn(&mut Builder, &Call) -> Value),
}

/// A name, descriptors between spaces, and the expansion. A descriptor after a dot is that of an
/// instance method.
type Row = (&'static str, &'static str, Expansion);

pub struct Intrinsic {
    expansion: Expansion,
    pub is_static: bool,
}

pub fn find(method: MemberRef) -> Option<Intrinsic> {
    if let Some(class) = method.class.strip_prefix("java/lang/") {
        match class {
            "Math" | "StrictMath" => search(math::EXACT, method)
                .or_else(|| search(overflow::METHODS, method))
                .or_else(|| search(math::LOOSE, method).filter(|_| class == "Math")),
            "Integer" => search(numbers::INTEGER, method),
            "Long" => search(numbers::LONG, method),
            "Float" => search(numbers::FLOAT, method),
            "Double" => search(numbers::DOUBLE, method),
            "Byte" | "Short" | "Boolean" => search(numbers::NARROW, method),
            "Object" | "Record" | "Number" => search(jdk::OBJECT, method),
            "Enum" => search(jdk::ENUM, method),
            "Class" => search(jdk::CLASS, method),
            "System" => search(jdk::SYSTEM, method),
            _ => None,
        }
        .or_else(|| jdk::box_method(method))
    } else if let Some(element) = atomic_element(method.class) {
        let fits = atomics::fits(element, method.name, method.descriptor);
        search(atomics::METHODS, method).filter(|_| fits)
    } else {
        match method.class {
            "java/util/Arrays" => search(jdk::ARRAYS, method),
            "java/util/Objects" => search(jdk::OBJECTS, method),
            array if array.starts_with(packed::PREFIX) => search(packed::METHODS, method),
            "uk/ac/manchester/tornado/api/utils/QuantizationUtils" => {
                search(&[("dp4a_packed", "(III)I", Expansion::Is(Op::Dot4))], method)
            }
            "kotlin/jvm/internal/Intrinsics" => search(kotlin::INTRINSICS, method),
            "kotlin/enums/EnumEntriesKt" => search(kotlin::ENUMS, method),
            "kotlin/internal/ProgressionUtilKt" => search(kotlin::PROGRESSIONS, method),
            array if array.starts_with('[') => search(jdk::ARRAY, method),
            _ => tornado::find(method),
        }
    }
}

fn search(table: &[Row], method: MemberRef) -> Option<Intrinsic> {
    table.iter().filter(|row| row.0 == method.name).find_map(|&(_, descriptors, expansion)| {
        let mut descriptors = descriptors.split(' ');
        let found = descriptors.find(|known| known.trim_start_matches('.') == method.descriptor)?;
        Some(Intrinsic { expansion, is_static: !found.starts_with('.') })
    })
}

impl Intrinsic {
    fn instance(build: fn(&mut Builder, &Call) -> Value) -> Self {
        Intrinsic { expansion: Expansion::By(build), is_static: false }
    }

    /// Gives a void value if `result` is void.
    pub fn expand(
        &self,
        b: &mut Builder,
        method: MemberRef,
        result: Type,
        args: &[Value],
    ) -> Value {
        let value = match self.expansion {
            Expansion::Is(op) => b.op(op, args),
            Expansion::By(build) => build(b, &Call { method, args, result }),
        };
        match b.ty(value) {
            ty if ty == result => value,
            _ if result == Type::VOID => {
                b.values.push(tc_ir::ValueData::new(Op::Param, result, &[]))
            }
            Type::BOOL => b.typed(Op::Zext, result, &[value]),
            _ => b.resize(value, result),
        }
    }
}

/// An intrinsic as a function, for the calls that find it only through inheritance.
pub fn body(method: MemberRef) -> Result<Function> {
    let intrinsic = find(method).expect("resolution found it");
    let invoke = if intrinsic.is_static { Invoke::Static } else { Invoke::Special };
    let ty = translate::call_type(invoke, method).map_err(|error| error.of(method.name))?;
    let mut func = library::declare(method.callee(), &ty);
    let args = Args::from_slice(func.params());
    let b = &mut Builder::new(&mut func, Block::ENTRY);
    let result = intrinsic.expand(b, method, ty.result.ty(), &args);
    library::give_back(b, result);
    Ok(func)
}

const BOXES: [(&str, &str, Element); 8] = [
    ("java/lang/Integer", "I", Element::I32),
    ("java/lang/Float", "F", Element::F32),
    ("java/lang/Long", "J", Element::I64),
    ("java/lang/Double", "D", Element::F64),
    ("java/lang/Short", "S", Element::I16),
    ("java/lang/Byte", "B", Element::I8),
    ("java/lang/Character", "C", Element::U16),
    ("java/lang/Boolean", "Z", Element::Bool),
];

/// What `class` holds, if it is `Integer` or one of its kin.
pub fn boxed_element(class: &str) -> Option<Element> {
    BOXES.iter().find(|row| row.0 == class).map(|row| row.2)
}

pub fn new_box(b: &mut Builder, element: Element, value: Value) -> Value {
    let row = BOXES.iter().find(|row| row.2 == element).expect("each Java primitive has a box");
    let object = b.named(Op::New, Type::REF, &[], row.0);
    init_field(b, object, "value", value);
    object
}

pub fn unbox(b: &mut Builder, element: Element, object: Value) -> Value {
    b.named(Op::GetField, JavaType::Primitive(element).ty(), &[object], "value")
}

/// Whether an object of `class` is passed as a number or an array, and not as its fields.
pub fn is_built_in(class: &str) -> bool {
    class == CONTEXT
        || native_element(class).or(atomic_element(class)).is_some()
        || packed::value_element(class).is_some()
}

/// An object that the kernel did not make, and that is no static one.
pub fn existing(b: &mut Builder, class: &str) -> Value {
    let own_identity = b.int(Type::I32, 0);
    b.named(Op::Existing, Type::REF, &[own_identity], class)
}

pub fn init_field(b: &mut Builder, object: Value, field: &str, value: Value) -> Value {
    b.named(Op::InitField, Type::VOID, &[object, value], field)
}

pub fn is_null(b: &mut Builder, object: Value) -> Value {
    let null = b.constant(Type::REF, 0);
    b.typed(Op::SameObject, Type::BOOL, &[object, null])
}

/// Fails the launch with `message` unless `test` is true.
pub fn require(b: &mut Builder, test: Value, message: &str) {
    b.named(Op::Check, Type::VOID, &[test], message);
}

/// A loop that applies `step` to a value and each index below `count`. Building goes on after it.
fn accumulate(
    b: &mut Builder,
    count: Value,
    first: Value,
    step: impl FnOnce(&mut Builder, Value, Value) -> Value,
) -> Value {
    let [header, inside, after] = [(); 3].map(|()| b.add_block());
    let [value, index] = [first, count].map(|like| b.func.add_param(header, b.func.ty(like)));
    let zero = b.func.int(b.func.ty(count), 0);
    b.jump(header, &[first, zero]);
    b.block = header;
    let has_more = b.op(Op::Slt, &[index, count]);
    b.branch(has_more, inside, after);
    b.block = inside;
    let next = [step(b, value, index), b.op_int(Op::Iadd, index, 1)];
    b.jump(header, &next);
    b.block = after;
    value
}

fn refuse(b: &mut Builder, x: &Call) -> Value {
    let what = format!("`{}.{}`", simple_name(x.method.class), x.method.name);
    b.unsupported(x.result, &[], &translate::unsupported_java(&what))
}

/// A binary operation whose second operand is a float constant.
fn op_float(b: &mut Builder, op: Op, left: Value, right: f64) -> Value {
    let right = b.func.float(b.func.ty(left), right);
    b.op(op, &[left, right])
}
