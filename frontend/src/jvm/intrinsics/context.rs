//! TornadoVM's `KernelContext`.

use tc_ir::{Builder, Element, Flags, Op, Shuffle, Type, Value};

use super::Expansion::By;
use super::{
    Call, Intrinsic, Row, atomics, elements_of, matrices, new_box, packed, refuse, search,
};
use crate::jvm::class::MemberRef;
use crate::jvm::translate::arrays;

pub const CONTEXT: &str = "uk/ac/manchester/tornado/api/KernelContext";

const METHODS: &[Row] = &[
    ("<init>", ".()V", By(|_, x| x[0])),
    ("localBarrier", ".()V", By(|b, _| b.op(Op::Barrier, &[]))),
    ("globalBarrier", ".()V", By(|b, _| b.op(Op::Barrier, &[]))),
    ("allocateFloatLocalArray", ".(I)[F", By(local_array)),
    ("allocateIntLocalArray", ".(I)[I", By(local_array)),
    ("allocateDoubleLocalArray", ".(I)[D", By(local_array)),
    ("allocateLongLocalArray", ".(I)[J", By(local_array)),
    ("allocateByteLocalArray", ".(I)[B", By(local_array)),
    (
        "allocateHalfFloatLocalArray",
        ".(I)[Luk/ac/manchester/tornado/api/types/HalfFloat;",
        By(|b, x| packed::local_halves(b, packed::HALF, x[1])),
    ),
    (
        "allocateHalf2LocalArray",
        ".(I)[Luk/ac/manchester/tornado/api/types/vectors/Half2;",
        By(|b, x| packed::local_halves(b, packed::HALF2, x[1])),
    ),
    (
        "atomicAdd",
        ".([III)V .([JIJ)V .([FIF)V .([DID)V \
         .(Luk/ac/manchester/tornado/api/types/arrays/IntArray;II)V \
         .(Luk/ac/manchester/tornado/api/types/arrays/LongArray;IJ)V \
         .(Luk/ac/manchester/tornado/api/types/arrays/FloatArray;IF)V \
         .(Luk/ac/manchester/tornado/api/types/arrays/DoubleArray;ID)V",
        By(atomic_add),
    ),
    ("simdSum", ".(F)F", By(warp_sum)),
    ("simdShuffleDown", ".(FI)F", By(|b, x| shuffle(b, Shuffle::Down, x[1], x[2]))),
    ("simdBroadcastFirst", ".(F)F", By(broadcast_first)),
];

/// The other methods whose Java bodies compute what a device would.
const FAITHFUL_PREFIXES: [&str; 4] = ["swizzle", "simdgroupMatrix", "matrixMultiply", "asyncCopy"];

/// Each field, without its last letter, which is the dimension.
const FIELDS: [(&str, Op); 5] = [
    ("globalId", Op::GlobalId),
    ("localId", Op::LocalId),
    ("groupId", Op::GroupId),
    ("globalGroupSize", Op::GlobalSize),
    ("localGroupSize", Op::LocalSize),
];

pub fn find(method: MemberRef) -> Option<Intrinsic> {
    let is_faithful = FAITHFUL_PREFIXES.iter().any(|prefix| method.name.starts_with(prefix));
    let known = search(METHODS, method).or_else(|| search(matrices::METHODS, method));
    known.or((!is_faithful).then(|| Intrinsic::instance(refuse)))
}

pub fn field(b: &mut Builder, name: &str) -> Option<Value> {
    let (stem, letter) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let &(_, op) = FIELDS.iter().find(|row| row.0 == stem)?;
    let dimension = ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(letter))?;
    let id = b.indexed(op, Type::I32, &[], dimension);
    b[id].flags = Flags::NON_NEGATIVE;
    Some(new_box(b, Element::I32, id))
}

fn local_array(b: &mut Builder, x: &Call) -> Value {
    let element = x.ty().result.primitive_elements().expect("the table's descriptors say");
    arrays::allocate(b, Op::NewLocalArray, element, x[1])
}

fn atomic_add(b: &mut Builder, x: &Call) -> Value {
    let array = elements_of(b, x.ty().params[0], x[1]).expect("the table's descriptors say");
    let op = if b.ty(x[3]).is_float() { Op::AtomicFadd } else { Op::AtomicAdd };
    atomics::on_element(b, op, b.ty(x[3]), &[array, x[2], x[3]])
}

fn shuffle(b: &mut Builder, kind: Shuffle, value: Value, n: Value) -> Value {
    let whole_warp = b.int(Type::I32, -1);
    b.shuffle(kind, value, n, whole_warp)
}

fn broadcast_first(b: &mut Builder, x: &Call) -> Value {
    let first = b.int(Type::I32, 0);
    shuffle(b, Shuffle::Index, x[1], first)
}

fn warp_sum(b: &mut Builder, x: &Call) -> Value {
    let whole_warp = b.int(Type::I32, -1);
    b.reduce_warp(x[1], whole_warp, |b, own, other| b.op(Op::Fadd, &[own, other]))
}
