//! Arithmetic on integers of several whole 64-bit words.

use tc_ir::{Builder, Edge, Op, Type, Value};

use super::Parts;
use super::integer::{Lane, emit, emit_int, resize_word};

pub fn binary(b: &mut Builder, op: Op, left: &Lane, right: &Lane) -> Lane {
    let words = match op {
        Op::Iadd | Op::Isub => add(b, op, &left.words, &right.words),
        Op::Imul => multiply(b, &left.words, &right.words),
        Op::Shl | Op::Ushr | Op::Sshr => shift(b, op, &left.words, right.word()),
        Op::Udiv | Op::Urem => divide(b, op, left, right),
        Op::Sdiv | Op::Srem => {
            let ((left, mut negative), (right, flips)) = (left.magnitude(b), right.magnitude(b));
            if op == Op::Sdiv {
                negative = emit(b, Op::Xor, &[negative, flips]);
            }
            let unsigned = if op == Op::Sdiv { Op::Udiv } else { Op::Urem };
            return binary(b, unsigned, &left, &right).negate_if(b, negative);
        }
        _ => unreachable!("{op:?} is no arithmetic"),
    };
    Lane { bits: left.bits, words }
}

/// The highest words that differ decide, and only the top ones have a sign.
pub fn compare(b: &mut Builder, op: Op, left: &[Value], right: &[Value]) -> Value {
    let unsigned = match op {
        Op::Slt => Op::Ult,
        Op::Sle => Op::Ule,
        other => other,
    };
    let op_for = |position| if position + 1 == left.len() { op } else { unsigned };
    let mut result = emit(b, op_for(0), &[left[0], right[0]]);
    for position in 1..left.len() {
        let pair = [left[position], right[position]];
        let (same, here) = (emit(b, Op::Ieq, &pair), emit(b, op_for(position), &pair));
        result = emit(b, Op::Select, &[same, result, here]);
    }
    result
}

/// `op` is `iadd` or `isub`.
fn add(b: &mut Builder, op: Op, left: &[Value], right: &[Value]) -> Parts {
    let mut carry = b.int(Type::I64, 0);
    let wrapped = |b: &mut Builder, before, operand, after| match b.as_bits(operand) {
        Some(0) => b.bool(false),
        _ => emit(b, Op::Ult, &if op == Op::Iadd { [after, before] } else { [before, after] }),
    };
    let mut words = Parts::new();
    for (&x, &y) in left.iter().zip(right) {
        let partial = emit(b, op, &[x, y]);
        let word = emit(b, op, &[partial, carry]);
        words.push(word);
        if words.len() < left.len() {
            let either = [wrapped(b, x, y, partial), wrapped(b, partial, carry, word)];
            let either = emit(b, Op::Or, &either);
            carry = resize_word(b, either, Type::I64);
        }
    }
    words
}

fn multiply(b: &mut Builder, left: &[Value], right: &[Value]) -> Parts {
    let (count, zero) = (left.len(), b.int(Type::I64, 0));
    let mut sum = Parts::from_elem(zero, count);
    for (row, &factor) in right.iter().enumerate() {
        let (mut lows, mut highs) = (Parts::from_elem(zero, count), Parts::from_elem(zero, count));
        for (place, &word) in (row..count).zip(left) {
            lows[place] = emit(b, Op::Imul, &[word, factor]);
            if place + 1 < count {
                highs[place + 1] = high_product(b, word, factor);
            }
        }
        sum = add(b, Op::Iadd, &sum, &lows);
        sum = add(b, Op::Iadd, &sum, &highs);
    }
    sum
}

/// The upper word of an unsigned product, from 32-bit halves.
fn high_product(b: &mut Builder, left: Value, right: Value) -> Value {
    let halves = |b: &mut Builder, word| {
        [emit_int(b, Op::And, word, 0xffff_ffff), emit_int(b, Op::Ushr, word, 32)]
    };
    let multiply_add = |b: &mut Builder, x, y, addend| {
        let product = emit(b, Op::Imul, &[x, y]);
        emit(b, Op::Iadd, &[product, addend])
    };
    let ([x0, x1], [y0, y1]) = (halves(b, left), halves(b, right));
    let lowest = emit(b, Op::Imul, &[x0, y0]);
    let carry = emit_int(b, Op::Ushr, lowest, 32);
    let first = multiply_add(b, x1, y0, carry);
    let [first_low, first_high] = halves(b, first);
    let second = multiply_add(b, x0, y1, first_low);
    let second_high = emit_int(b, Op::Ushr, second, 32);
    let top = multiply_add(b, x1, y1, first_high);
    emit(b, Op::Iadd, &[top, second_high])
}

/// Moves whole words for each bit of `count` from the seventh up, and then the bits that are left.
fn shift(b: &mut Builder, op: Op, words: &[Value], count: Value) -> Parts {
    let fill = match op {
        Op::Sshr => emit_int(b, Op::Sshr, words[words.len() - 1], 63),
        _ => b.int(Type::I64, 0),
    };
    // In this order, each word takes bits from those after it.
    let mut words = Parts::from_slice(words);
    if op == Op::Shl {
        words.reverse();
    }
    let after = |words: &Parts, position: usize| words.get(position).copied().unwrap_or(fill);
    for step in (0..).map(|bit| 1 << bit).take_while({
        let length = words.len();
        move |&step| step < length
    }) {
        let bit = emit_int(b, Op::And, count, 64 * step as i64);
        let moves = emit_int(b, Op::Ine, bit, 0);
        for at in 0..words.len() {
            words[at] = emit(b, Op::Select, &[moves, after(&words, at + step), words[at]]);
        }
    }
    let (along, against) = if op == Op::Shl { (Op::Shl, Op::Ushr) } else { (Op::Ushr, Op::Shl) };
    let count = emit_int(b, Op::And, count, 63);
    if b.as_bits(count) != Some(0) {
        let rest = emit_int(b, Op::Xor, count, 63);
        for at in 0..words.len() {
            // In two steps, as a shift by 64 would move nothing.
            let taken = emit_int(b, against, after(&words, at + 1), 1);
            let halves = [emit(b, along, &[words[at], count]), emit(b, against, &[taken, rest])];
            words[at] = emit(b, Op::Or, &halves);
        }
    }
    if op == Op::Shl {
        words.reverse();
    }
    words
}

/// One instruction if both operands fit a word, and otherwise a loop over the bits.
fn divide(b: &mut Builder, op: Op, dividend: &Lane, divisor: &Lane) -> Parts {
    let bits = dividend.bits;
    let [narrow, step, done] = [(); 3].map(|()| b.add_block());
    let params = |b: &mut Builder, block| Lane {
        bits,
        words: dividend.words.iter().map(|_| b.add_param(block, Type::I64)).collect(),
    };
    let (quotient, remainder, result) = (params(b, step), params(b, step), params(b, done));
    let left = b.add_param(step, Type::I32);

    let upper = dividend.binary(b, Op::Or, divisor).with(b, Op::Ushr, 64);
    let fits = upper.compare_with(b, Op::Ieq, 0);
    let (zero, all) = (Lane::constant(b, bits, 0), b.int(Type::I32, bits.into()));
    b.branch(fits, narrow, Edge::new(step, &[&dividend.words[..], &zero.words, &[all]].concat()));

    b.block = narrow;
    let word = b.op(op, &[dividend.word(), divisor.word()]);
    let widened = Lane::of(b, word).resize(b, bits, false);
    b.jump(done, &widened.words);

    // The dividend's bits leave the top of the quotient as its own enter at the bottom.
    b.block = step;
    let overflows = remainder.compare_with(b, Op::Slt, 0);
    let next_bit = quotient.with(b, Op::Ushr, i64::from(bits - 1));
    let remainder = remainder.with(b, Op::Shl, 1).binary(b, Op::Or, &next_bit);
    let is_enough = divisor.compare(b, Op::Ule, &remainder);
    let goes = emit(b, Op::Or, &[overflows, is_enough]);
    let remainder = remainder.binary(b, Op::Isub, divisor).or_else(b, goes, &remainder);
    let digit = Lane::of(b, goes).resize(b, bits, false);
    let quotient = quotient.with(b, Op::Shl, 1).binary(b, Op::Or, &digit);
    let left = b.op_int(Op::Iadd, left, -1);
    let more = b.op_int(Op::Ine, left, 0);
    let again = Edge::new(step, &[&quotient.words[..], &remainder.words, &[left]].concat());
    b.branch(
        more,
        again,
        Edge::new(done, &if op == Op::Udiv { quotient } else { remainder }.words),
    );

    b.block = done;
    result.words
}
