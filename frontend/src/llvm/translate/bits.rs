//! Counting, reordering and regrouping bits, and arithmetic that minds overflow.

use tc_ir::{Builder, Op, Value};

use super::integer::{Lane, emit, emit_int, reinterpret, resize_word};
use super::parts::word_type;
use super::{Part, Parts};

/// Lays the bits of `values`, which `from` describes, end to end, and cuts them up as `to` says.
pub fn regroup(b: &mut Builder, values: &[Value], from: &[Part], to: &[Part]) -> Parts {
    if let ([only], [same]) = (from, to)
        && (only.ty, only.bits) == (same.ty, same.bits)
    {
        return Parts::from_slice(values);
    }
    let int_type = |part: &Part| word_type(part.ty.scalar.bits());
    let mut result = Parts::new();
    // The source that is being read, and how many of its bits have been.
    let (mut source, mut used) = (0, 0);
    for part in to {
        if used == 0 && from.get(source).is_some_and(|it| (it.ty, it.bits) == (part.ty, part.bits))
        {
            result.push(values[source]);
            source += 1;
            continue;
        }
        let (ty, mut filled) = (int_type(part), 0);
        let (mut word, mut has_extra) = (b.int(ty, 0), false);
        while filled < part.bits && source < from.len() {
            let int = reinterpret(b, values[source], int_type(&from[source]));
            let lowered = emit_int(b, Op::Ushr, int, used.into());
            let resized = resize_word(b, lowered, ty);
            let raised = emit_int(b, Op::Shl, resized, filled.into());
            word = emit(b, Op::Or, &[word, raised]);
            let taken = (from[source].bits - used).min(part.bits - filled);
            (filled, used) = (filled + taken, used + taken);
            has_extra = used < from[source].bits;
            if !has_extra {
                (source, used) = (source + 1, 0);
            }
        }
        if has_extra && part.bits < ty.scalar.bits() {
            word = emit_int(b, Op::And, word, (u64::MAX >> (64 - part.bits)) as i64);
        }
        result.push(reinterpret(b, word, part.ty));
    }
    result
}

impl Lane {
    /// `op` is `popcount`, `clz` or `ctz`. Zero has as many zeros as bits.
    pub fn count_bits(&self, b: &mut Builder, op: Op) -> Lane {
        let full = self.full_bits();
        let mut words = self.resize(b, full, false).words;
        if op == Op::Clz {
            words.reverse();
        }
        let mut count = b.op(op, &words[words.len() - 1..]);
        for &word in words.iter().rev().skip(1) {
            let own = b.op(op, &[word]);
            count = b.op(Op::Iadd, &[own, count]);
            if op != Op::Popcount {
                let goes_on = b.op_int(Op::Ieq, word, 0);
                count = b.op(Op::Select, &[goes_on, count, own]);
            }
        }
        count = match op {
            Op::Clz => emit_int(b, Op::Isub, count, (full - self.bits).into()),
            Op::Ctz if full > self.bits => b.op_int(Op::Smin, count, self.bits.into()),
            _ => count,
        };
        Lane::of(b, count).resize(b, self.bits, false)
    }

    /// Reverses the order of the groups of `group` bits, by swapping ever smaller halves.
    pub fn reverse(&self, b: &mut Builder, group: u32) -> Lane {
        let mut full = self.resize(b, self.full_bits(), false);
        full.words.reverse();
        for word in &mut full.words {
            let mut half = b.ty(*word).scalar.bits() / 2;
            while half >= group {
                let lower_halves = (u64::MAX / ((1 << half) + 1)) as i64;
                let low = emit_int(b, Op::And, *word, lower_halves);
                let high = emit_int(b, Op::Ushr, *word, half.into());
                let swapped = [
                    emit_int(b, Op::Shl, low, half.into()),
                    emit_int(b, Op::And, high, lower_halves),
                ];
                (*word, half) = (emit(b, Op::Or, &swapped), half / 2);
            }
        }
        full.with(b, Op::Ushr, (full.bits - self.bits).into()).resize(b, self.bits, false)
    }

    /// Shifts this joined to `low`, and keeps the upper half after `shl` or the lower after `ushr`.
    pub fn funnel(&self, b: &mut Builder, op: Op, low: &Lane, count: &Lane) -> Lane {
        let bits = i64::from(self.bits);
        if self.words == low.words && matches!(bits, 32 | 64) {
            let count = emit_int(b, Op::Imul, count.word(), if op == Op::Shl { 1 } else { -1 });
            let rotated = b.op(Op::Rotl, &[self.word(), count]);
            return Lane::of(b, rotated);
        }
        let count = match self.bits.is_power_of_two() {
            true => count.with(b, Op::And, bits - 1),
            false => count.with(b, Op::Urem, bits),
        };
        let rest = Lane::constant(b, self.bits, bits - 1).binary(b, Op::Isub, &count);
        let (kept, entering, against) =
            if op == Op::Shl { (self, low, Op::Ushr) } else { (low, self, Op::Shl) };
        // In two steps, as a shift by the width would move nothing.
        let entering = entering.with(b, against, 1).binary(b, against, &rest);
        kept.binary(b, op, &count).binary(b, Op::Or, &entering)
    }

    /// The wrapped result of `iadd`, `isub`, `imul` or `shl`, and whether it is not the exact one.
    pub fn overflowing(
        &self,
        b: &mut Builder,
        op: Op,
        signed: bool,
        other: &Lane,
    ) -> (Lane, Value) {
        if op == Op::Imul {
            let double = 2 * self.full_bits();
            let (left, right) = (self.resize(b, double, signed), other.resize(b, double, signed));
            let exact = left.binary(b, op, &right);
            let result = exact.resize(b, self.bits, false);
            let overflows = result.resize(b, double, signed).compare(b, Op::Ine, &exact);
            return (result, overflows);
        }
        let result = self.binary(b, op, other);
        let overflows = match (op, signed) {
            (Op::Shl, _) => {
                let back = result.binary(b, if signed { Op::Sshr } else { Op::Ushr }, other);
                back.compare(b, Op::Ine, self)
            }
            (Op::Iadd, false) => result.compare(b, Op::Ult, self),
            (_, false) => self.compare(b, Op::Ult, other),
            // The result moved the other way than the second operand's sign says.
            _ => {
                let (less, more) = if op == Op::Iadd { (&result, self) } else { (self, &result) };
                let signs = [less.compare(b, Op::Slt, more), other.compare_with(b, Op::Slt, 0)];
                emit(b, Op::Xor, &signs)
            }
        };
        (result, overflows)
    }

    /// `iadd`, `isub` or `shl`, clamped to the type.
    pub fn saturating(&self, b: &mut Builder, op: Op, signed: bool, other: &Lane) -> Lane {
        let (result, overflows) = self.overflowing(b, op, signed, other);
        let [least, greatest] = Lane::limits(b, self.bits, signed);
        let is_low = if signed { self.compare_with(b, Op::Slt, 0) } else { b.bool(op == Op::Isub) };
        least.or_else(b, is_low, &greatest).or_else(b, overflows, &result)
    }
}
