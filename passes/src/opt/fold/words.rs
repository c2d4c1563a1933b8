//! Rules for numbers that were only joined into a wider one, or cut out of it, to be copied.
//!
//! A pair of floats that passes through a call as one word becomes `low | high << 32`, and then
//! `trunc(word >> 32)` again.

use tc_ir::{Function, Op, Type, Value};

use crate::opt::rewrite::{Rewrite, Rewriter, with_constant};

/// Enough for the eight bytes of a word.
const MAX_DEPTH: u32 = 12;

/// Where some bits of a value come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Zeros,
    /// Those of `value` from `low` on, which were found behind a join or not.
    Bits {
        value: Value,
        low: u32,
        is_behind_join: bool,
    },
}

/// What the truncation `inst` gives, if that is one of the numbers that were joined.
pub fn cut(r: &mut Rewriter, inst: Value, ty: Type) -> Option<Rewrite> {
    let Source::Bits { value, low, is_behind_join: true } =
        source(r, inst, 0, ty.scalar.bits(), &mut { 4 * MAX_DEPTH })
    else {
        return None;
    };
    let wide = r.ty(value);
    Some(match low {
        0 if wide == ty => value.into(),
        0 => Rewrite::op(Op::Trunc, &[value]),
        _ => {
            let count = r.int(wide, low.into());
            Rewrite::op(Op::Trunc, &[r.build(Op::Ushr, wide, &[value, count])])
        }
    })
}

/// The word whose two halves the `or` called `inst` puts together again.
pub fn joined(func: &Function, inst: Value, ty: Type) -> Option<Rewrite> {
    let half = Some(ty.scalar.bits() / 2).filter(|&half| half >= 8)?;
    let whole = |first: u32| match source(func, inst, first, half, &mut { MAX_DEPTH }) {
        Source::Bits { value, low, is_behind_join: true } if low == first => Some(value),
        _ => None,
    };
    let word = whole(0).filter(|&word| func.ty(word) == ty)?;
    (whole(half) == Some(word)).then(|| word.into())
}

/// Of the `width` bits of `value` from `low` on. Each step takes one of `steps`.
fn source(func: &Function, value: Value, low: u32, width: u32, steps: &mut u32) -> Source {
    let (own, data) = (Source::Bits { value, low, is_behind_join: false }, &func[value]);
    let Some(left) = steps.checked_sub(1).filter(|_| !data.ty.is_vector()) else { return own };
    *steps = left;
    let (bits, end) = (data.ty.scalar.bits(), low + width);
    let shift = |op| with_constant(func, value, op).map(|(x, count)| (x, count as u32 % bits));
    match (data.op, &data.args[..]) {
        (Op::Trunc, &[x]) => source(func, x, low, width, steps),
        (Op::Zext, &[x]) if low >= func.ty(x).scalar.bits() => Source::Zeros,
        (Op::Zext, &[x]) if end <= func.ty(x).scalar.bits() => source(func, x, low, width, steps),
        (Op::Shl, _) => match shift(Op::Shl) {
            Some((_, count)) if end <= count => Source::Zeros,
            Some((x, count)) if low >= count => source(func, x, low - count, width, steps),
            _ => own,
        },
        (Op::Ushr, _) => match shift(Op::Ushr) {
            Some((x, count)) if end + count <= bits => source(func, x, low + count, width, steps),
            _ => own,
        },
        (Op::Or, &[x, y]) => match [x, y].map(|side| source(func, side, low, width, steps)) {
            [Source::Zeros, Source::Zeros] => Source::Zeros,
            [Source::Zeros, Source::Bits { value, low, .. }]
            | [Source::Bits { value, low, .. }, Source::Zeros] => {
                Source::Bits { value, low, is_behind_join: true }
            }
            _ => own,
        },
        _ => own,
    }
}
