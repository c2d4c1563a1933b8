//! The `mma` methods of `KernelContext`: a warp multiplies a tile of 16 rows by one of 8 columns.
//!
//! The accumulator has NVIDIA's layout. Lane `4 * g + t` has the columns `2 * t` and `2 * t + 1` of
//! row `g`, and then of row `g + 8`. The API calls the fragments of the operands opaque, so each lane
//! loads just those two rows and two columns, and then needs nothing from another lane. That is
//! ordinary arithmetic on every device, which the CPU vectorises across the warp.
//!
//! Both tiles consist of 16-bit *slots*, each of which is one number or two bytes that follow each
//! other along the sum. A has 16 rows of 16 slots, and B has 16 rows of 8.

use tc_ir::{Builder, Element, Flags, Op, Type, Value};

use super::Expansion::By;
use super::{Call, Row, elements, from_half, init_field, packed, require, small_floats};
use crate::jvm::translate::arrays;

/// The slots along the sum.
const DEPTH: usize = 16;

macro_rules! half {
    () => {
        "Luk/ac/manchester/tornado/api/types/HalfFloat;"
    };
}

/// With and without an offset in bytes.
macro_rules! load_of {
    ($tile:expr) => {
        concat!(".([", $tile, "I)[", half!(), " .([", $tile, "II)[", half!())
    };
}

macro_rules! product_of {
    ($operand:expr, $sum:literal) => {
        concat!(
            ".([",
            $operand,
            "[",
            $operand,
            $sum,
            "Luk/ac/manchester/tornado/api/enums/MMAShape;)",
            $sum
        )
    };
}

pub const METHODS: &[Row] = &[
    ("mmaFragment", ".(F)[F", By(|b, x| accumulator(b, Element::F32, [x[1]; 4]))),
    ("mmaFragmentInt", ".(I)[I", By(|b, x| accumulator(b, Element::I32, [x[1]; 4]))),
    ("mmaLoadA", load_of!("I"), By(load_rows)),
    ("mmaLoadAInt8", ".([II)[B", By(load_rows)),
    ("mmaLoadAFP8", ".([II)[B", By(load_rows)),
    ("mmaLoadB", load_of!("I"), By(load_columns)),
    ("mmaLoadBInt8", ".([II)[B", By(load_columns)),
    ("mmaLoadBFP8", ".([II)[B", By(load_columns)),
    ("mmaLoadBSwizzled", load_of!(half!()), By(load_swizzled_columns)),
    ("mma", product_of!(half!(), "[F"), By(|b, x| multiply(b, x, from_half))),
    ("mmaBF16", product_of!(half!(), "[F"), By(|b, x| multiply(b, x, small_floats::from_bfloat16))),
    ("mmaInt8", product_of!("B", "[I"), By(|b, x| multiply(b, x, |_, byte| byte))),
    ("mmaFP8E4M3", product_of!("B", "[F"), By(|b, x| multiply(b, x, small_floats::from_e4m3))),
    ("mmaFP8E5M2", product_of!("B", "[F"), By(|b, x| multiply(b, x, small_floats::from_e5m2))),
    ("mmaStore", ".([FLuk/ac/manchester/tornado/api/types/arrays/FloatArray;III)V", By(store)),
    ("mmaStoreInt", ".([ILuk/ac/manchester/tornado/api/types/arrays/IntArray;III)V", By(store)),
    ("mmaStoreBSwizzled", concat!(".([", half!(), "III", half!(), "I)V"), By(store_swizzled)),
];

#[derive(Clone, Copy)]
enum Operand {
    A,
    B,
}

impl Operand {
    /// That of a [packed](packed) array, which refuses all access to its elements.
    fn class(self) -> String {
        let letter = match self {
            Operand::A => 'A',
            Operand::B => 'B',
        };
        format!("{}Lmma/Fragment{letter};", packed::PREFIX)
    }

    /// `slots` has the lane's first row or column, and then its second. Each is in the low half of
    /// an `int`.
    fn fragment(self, b: &mut Builder, slots: &[Value]) -> Value {
        let fragment = super::existing(b, &self.class());
        let length = b.opaque(Type::I32, &packed::opaque_fragment());
        init_field(b, fragment, "length", length);
        for (position, &slot) in slots.iter().enumerate() {
            init_field(b, fragment, &format!("slot{position}"), slot);
        }
        fragment
    }

    fn slots(self, b: &mut Builder, fragment: Value) -> Vec<Value> {
        let is_loaded = b.named(Op::InstanceOf, Type::BOOL, &[fragment], &self.class());
        require(b, is_loaded, "the operands of `mma` are not those of `mmaLoadA` and `mmaLoadB`");
        let slot =
            |position| b.named(Op::GetField, Type::I32, &[fragment], &format!("slot{position}"));
        (0..2 * DEPTH).map(slot).collect()
    }
}

/// The lane's first row, and the number of its pair of columns.
fn place(b: &mut Builder) -> [Value; 2] {
    let mut number = b.int(Type::I32, 0);
    for axis in (0..3).rev() {
        let [id, size] = [Op::LocalId, Op::LocalSize].map(|op| b.indexed(op, Type::I32, &[], axis));
        let before = b.op(Op::Imul, &[number, size]);
        number = b.op(Op::Iadd, &[before, id]);
        [id, size, before, number].into_iter().for_each(|it| b[it].flags = Flags::NON_NEGATIVE);
    }
    let quad = b.op_int(Op::Ushr, number, 2);
    [b.op_int(Op::And, quad, 7), b.op_int(Op::And, number, 3)]
}

fn accumulator(b: &mut Builder, element: Element, values: [Value; 4]) -> Value {
    let length = b.int(Type::I32, 4);
    let array = arrays::allocate(b, Op::NewArray, element, length);
    for (position, value) in (0..).zip(values) {
        let index = b.int(Type::I32, position);
        arrays::store(b, Some(element), [array, index, value]);
    }
    array
}

fn sums_in(b: &mut Builder, element: Element, array: Value) -> [Value; 4] {
    [0, 1, 2, 3].map(|position| {
        let index = b.int(Type::I32, position);
        arrays::load(b, Some(element), array, index)
    })
}

fn has_bytes(descriptor: &str) -> bool {
    descriptor.contains("[B")
}

/// Checks the depth and the offset that a load was given, and gives that offset in bytes.
fn start_of_tile(b: &mut Builder, x: &Call) -> Value {
    let depth = if has_bytes(x.method.descriptor) { 2 * DEPTH } else { DEPTH };
    let fits = b.op_int(Op::Ieq, x[2], depth as i64);
    require(b, fits, &format!("the K of `{}` is not {depth}", x.method.name));
    let Some(&offset) = x.args.get(3) else { return b.int(Type::I32, 0) };
    let rest = b.op_int(Op::And, offset, 15);
    let is_aligned = b.op_int(Op::Ieq, rest, 0);
    require(b, is_aligned, "the offset of a tile is no multiple of 16 bytes");
    offset
}

/// The low and the high slot of the tile's `int` at `own + step`, for each of `steps`, which rise.
fn load_pairs(b: &mut Builder, x: &Call, own: Value, steps: &[i64]) -> Vec<[Value; 2]> {
    let offset = start_of_tile(b, x);
    let start = b.op_int(Op::Sshr, offset, 2);
    let first = b.op(Op::Iadd, &[start, own]);
    let indices = Vec::from_iter(steps.iter().map(|&step| b.op_int(Op::Iadd, first, step)));
    // All the others lie between these two.
    arrays::check_index(b, x[1], indices[0]);
    arrays::check_index(b, x[1], indices[indices.len() - 1]);
    let load = |index| {
        let pair = b.typed(Op::ArrayLoad, Type::I32, &[x[1], index]);
        [pair, b.op_int(Op::Ushr, pair, 16)]
    };
    indices.into_iter().map(load).collect()
}

fn load_rows(b: &mut Builder, x: &Call) -> Value {
    let [row, _] = place(b);
    let own = b.op_int(Op::Imul, row, 8);
    let pairs = load_pairs(b, x, own, &Vec::from_iter((0..8).chain(64..72)));
    Operand::A.fragment(b, pairs.as_flattened())
}

fn load_columns(b: &mut Builder, x: &Call) -> Value {
    let [_, own] = place(b);
    let pairs = load_pairs(b, x, own, &Vec::from_iter((0..64).step_by(4)));
    let slots = [0, 1].into_iter().flat_map(|column| pairs.iter().map(move |pair| pair[column]));
    Operand::B.fragment(b, &Vec::from_iter(slots))
}

/// Where `swizzleStoreFp16Stride32` puts element `index` of a tile that starts `offset` bytes in.
fn swizzled(b: &mut Builder, index: Value, offset: Value) -> Value {
    let line = b.op_int(Op::Sshr, index, 3);
    let mask = b.op_int(Op::And, line, 7 << 3);
    let terms = [b.op(Op::Xor, &[index, mask]), b.op_int(Op::Sshr, offset, 1)];
    b.op(Op::Iadd, &terms)
}

fn load_swizzled_columns(b: &mut Builder, x: &Call) -> Value {
    let ([_, pair], offset) = (place(b), start_of_tile(b, x));
    let first = b.op_int(Op::Imul, pair, 2);
    let steps =
        [0, 1].into_iter().flat_map(|column| (0..128).step_by(8).map(move |it| it + column));
    let slots = Vec::from_iter(steps.map(|step| {
        let index = b.op_int(Op::Iadd, first, step);
        let index = swizzled(b, index, offset);
        let half = arrays::load(b, None, x[1], index);
        packed::half_bits(b, half)
    }));
    Operand::B.fragment(b, &slots)
}

fn store_swizzled(b: &mut Builder, x: &Call) -> Value {
    let row = b.op(Op::Imul, &[x[2], x[4]]);
    let index = b.op(Op::Iadd, &[row, x[3]]);
    let index = swizzled(b, index, x[6]);
    arrays::store(b, None, [x[1], index, x[5]])
}

/// `decode` takes a slot, or a byte with its sign extended.
fn multiply(b: &mut Builder, x: &Call, decode: fn(&mut Builder, Value) -> Value) -> Value {
    let element = x.ty().result.primitive_elements().expect("the table's descriptors say");
    let [rows, columns] = [(Operand::A, x[1]), (Operand::B, x[2])].map(|(operand, fragment)| {
        let mut numbers = operand.slots(b, fragment);
        if has_bytes(x.method.descriptor) {
            let shifted = numbers.into_iter().flat_map(|slot| [(slot, 24), (slot, 16)]);
            numbers = Vec::from_iter(shifted.map(|(slot, shift)| {
                let at_top = b.op_int(Op::Shl, slot, shift);
                b.op_int(Op::Sshr, at_top, 24)
            }));
        }
        Vec::from_iter(numbers.into_iter().map(|number| decode(b, number)))
    });
    let [times, plus] =
        if element == Element::I32 { [Op::Imul, Op::Iadd] } else { [Op::Fmul, Op::Fadd] };
    let (mut sums, depth) = (sums_in(b, element, x[3]), rows.len() / 2);
    for step in 0..depth {
        for (position, sum) in sums.iter_mut().enumerate() {
            let factors = [rows[position / 2 * depth + step], columns[position % 2 * depth + step]];
            let product = b.op(times, &factors);
            *sum = b.op(plus, &[product, *sum]);
        }
    }
    accumulator(b, element, sums)
}

/// Its arguments are the accumulator, the matrix, the tile's first row and column, and the width.
fn store(b: &mut Builder, x: &Call) -> Value {
    let element = x.ty().params[0].primitive_elements().expect("the table's descriptors say");
    let ([row, pair], matrix) = (place(b), elements(b, x[2]));
    let (row, column) = (b.op(Op::Iadd, &[x[3], row]), b.op_int(Op::Imul, pair, 2));
    let column = b.op(Op::Iadd, &[x[4], column]);
    for (position, sum) in (0..).zip(sums_in(b, element, x[1])) {
        let row = b.op_int(Op::Iadd, row, position / 2 * 8);
        let terms = [b.op(Op::Imul, &[row, x[5]]), b.op_int(Op::Iadd, column, position % 2)];
        let index = b.op(Op::Iadd, &terms);
        arrays::store(b, Some(element), [matrix, index, sum]);
    }
    x[0]
}
