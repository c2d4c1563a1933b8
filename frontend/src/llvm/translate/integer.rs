//! Integers of any width.
//!
//! One bit is a `bool`. Up to 64 bits are zero-extended in the next of `i8` to `i64`, and more
//! take several `i64`s. An operation on a width that fills no whole words extends its operands
//! until it does, and truncates the result.

use smallvec::smallvec;
use tc_ir::{Builder, Op, Type, Value};

use super::parts::word_type;
use super::{Parts, wide};

/// A scalar of LLVM's. Only an integer has more than one word.
#[derive(Clone)]
pub struct Lane {
    pub bits: u32,
    /// The lowest first.
    pub words: Parts,
}

/// Like [`Builder::op`], but folds what splitting into words leaves to fold.
pub fn emit(b: &mut Builder, op: Op, args: &[Value]) -> Value {
    use Op::*;
    match (op, [b.as_bits(args[0]), b.as_bits(args[1])]) {
        (Select, [Some(test), _]) => args[if test != 0 { 1 } else { 2 }],
        (Select, _) if args[1] == args[2] => args[1],
        (Iadd | Isub | Or | Xor | Shl | Ushr | Sshr, [_, Some(0)]) => args[0],
        (Imul, [_, Some(1)]) | (Imul | And | Shl | Ushr, [Some(0), _]) => args[0],
        (Iadd | Or | Xor, [Some(0), _]) | (Imul | And, [_, Some(0)]) => args[1],
        (_, [Some(left), Some(right)]) => {
            let ty = b.ty(args[0]);
            let result = if op.info().result == tc_ir::Class::Bool { Type::BOOL } else { ty };
            let bits = tc_ir::evaluate(op, result.scalar, ty.scalar, &[left, right]);
            b.constant(result, bits.expect("the operation is pure"))
        }
        _ => b.op(op, args),
    }
}

/// [`emit`], with a constant as the second operand.
pub fn emit_int(b: &mut Builder, op: Op, left: Value, right: i64) -> Value {
    let ty = b.ty(left);
    let right = b.int(ty, right);
    emit(b, op, &[left, right])
}

/// Zero-extends or truncates an integer or a `bool` to another.
pub fn resize_word(b: &mut Builder, word: Value, ty: Type) -> Value {
    let from = b.ty(word);
    match b.as_bits(word) {
        _ if from == ty => word,
        Some(bits) => b.constant(ty, bits),
        None if ty == Type::BOOL => {
            let low = b.op_int(Op::And, word, 1);
            b.op_int(Op::Ine, low, 0)
        }
        None if from.scalar.bits() < ty.scalar.bits() => b.typed(Op::Zext, ty, &[word]),
        None => b.typed(Op::Trunc, ty, &[word]),
    }
}

impl Lane {
    pub fn of(func: &tc_ir::Function, word: Value) -> Lane {
        Lane { bits: func.ty(word).scalar.bits(), words: smallvec![word] }
    }

    /// `number`, sign-extended or truncated to `bits`.
    pub fn constant(b: &mut Builder, bits: u32, number: i64) -> Lane {
        let words = (0..bits).step_by(64).map(|low| {
            let word = if low == 0 { number } else { number >> 63 };
            b.constant(word_type(bits), word as u64 & u64::MAX >> (64 - (bits - low).min(64)))
        });
        Lane { bits, words: words.collect() }
    }

    /// The least and the greatest integer.
    pub fn limits(b: &mut Builder, bits: u32, signed: bool) -> [Lane; 2] {
        let ones = Lane::constant(b, bits, -1);
        let greatest = if signed { ones.with(b, Op::Ushr, 1) } else { ones };
        [greatest.with(b, Op::Xor, -1), greatest]
    }

    pub fn word(&self) -> Value {
        self.words[0]
    }

    /// The width of all words together, which is at least a byte.
    pub fn full_bits(&self) -> u32 {
        match self.bits {
            ..=64 => self.bits.next_power_of_two().max(8),
            _ => self.bits.next_multiple_of(64),
        }
    }

    /// The bits of a pointer or float, as an integer.
    pub fn to_int(&self, b: &mut Builder) -> Lane {
        let word = reinterpret(b, self.word(), word_type(self.bits));
        if word == self.word() { self.clone() } else { Lane::of(b, word) }
    }

    pub fn resize(&self, b: &mut Builder, bits: u32, signed: bool) -> Lane {
        if bits == self.bits {
            return self.clone();
        }
        let (ty, count) = (word_type(bits), bits.div_ceil(64) as usize);
        let extends_sign = signed && bits > self.bits;
        let mut words = Parts::from_slice(&self.words[..count.min(self.words.len())]);
        let last = words.len() - 1;
        words[last] = match extends_sign {
            true => sign_extend(b, words[last], (self.bits - 1) % 64 + 1, ty),
            false => resize_word(b, words[last], ty),
        };
        if words.len() < count {
            let fill =
                if extends_sign { emit_int(b, Op::Sshr, words[last], 63) } else { b.int(ty, 0) };
            words.resize(count, fill);
        }
        let unused = ty.scalar.bits() * count as u32 - bits;
        if unused > 0 && (extends_sign || bits < self.bits) {
            let mask = ty.scalar.truncate(u64::MAX) >> unused;
            words[count - 1] = emit_int(b, Op::And, words[count - 1], mask as i64);
        }
        Lane { bits, words }
    }

    /// Arithmetic, a shift or a bitwise operation.
    pub fn binary(&self, b: &mut Builder, op: Op, other: &Lane) -> Lane {
        let (bits, full) = (self.bits, self.full_bits());
        if matches!(op, Op::And | Op::Or | Op::Xor) || bits == full && bits <= 64 {
            let pairs = self.words.iter().zip(&other.words);
            return Lane { bits, words: pairs.map(|(&x, &y)| emit(b, op, &[x, y])).collect() };
        }
        if bits == full {
            return wide::binary(b, op, self, other);
        }
        let signed = matches!(op, Op::Sdiv | Op::Srem);
        let left = self.resize(b, full, signed || op == Op::Sshr);
        let right = other.resize(b, full, signed);
        left.binary(b, op, &right).resize(b, bits, false)
    }

    /// [`binary`](Self::binary), with a constant as the second operand.
    pub fn with(&self, b: &mut Builder, op: Op, number: i64) -> Lane {
        let other = Lane::constant(b, self.bits, number);
        self.binary(b, op, &other)
    }

    pub fn compare(&self, b: &mut Builder, op: Op, other: &Lane) -> Value {
        let (full, signed) = (self.full_bits(), matches!(op, Op::Slt | Op::Sle));
        if self.bits == full && full <= 64 {
            return emit(b, op, &[self.word(), other.word()]);
        }
        let (left, right) = (self.resize(b, full, signed), other.resize(b, full, signed));
        wide::compare(b, op, &left.words, &right.words)
    }

    pub fn compare_with(&self, b: &mut Builder, op: Op, number: i64) -> Value {
        let other = Lane::constant(b, self.bits, number);
        self.compare(b, op, &other)
    }

    /// This where `test` holds, and `other` elsewhere.
    pub fn or_else(&self, b: &mut Builder, test: Value, other: &Lane) -> Lane {
        let pairs = self.words.iter().zip(&other.words);
        let words = pairs.map(|(&x, &y)| emit(b, Op::Select, &[test, x, y])).collect();
        Lane { bits: self.bits, words }
    }

    pub fn negate_if(&self, b: &mut Builder, test: Value) -> Lane {
        Lane::constant(b, self.bits, 0).binary(b, Op::Isub, self).or_else(b, test, self)
    }

    /// The absolute value, and whether this is negative.
    pub fn magnitude(&self, b: &mut Builder) -> (Lane, Value) {
        let negative = self.compare_with(b, Op::Slt, 0);
        (self.negate_if(b, negative), negative)
    }

    /// The lesser or the greater of the two, by the comparison `less`.
    pub fn extreme(&self, b: &mut Builder, less: Op, greatest: bool, other: &Lane) -> Lane {
        if less == Op::Slt && matches!(self.bits, 8 | 16 | 32 | 64) {
            return self.binary(b, if greatest { Op::Smax } else { Op::Smin }, other);
        }
        let is_less = self.compare(b, less, other);
        if greatest { other.or_else(b, is_less, self) } else { self.or_else(b, is_less, other) }
    }
}

/// Gives a word's bits another type of the same width.
pub fn reinterpret(b: &mut Builder, word: Value, ty: Type) -> Value {
    let from = b.ty(word);
    match b.as_bits(word) {
        _ if from == ty => word,
        Some(bits) => b.constant(ty, bits),
        None if from.is_int() || ty.is_int() => b.typed(Op::Bitcast, ty, &[word]),
        None => {
            let int = b.typed(Op::Bitcast, Type::I64, &[word]);
            b.typed(Op::Bitcast, ty, &[int])
        }
    }
}

/// Extends the low `bits` of `word` to all of `ty`, which is no narrower than `word`.
fn sign_extend(b: &mut Builder, word: Value, bits: u32, ty: Type) -> Value {
    if b.ty(word) == Type::BOOL {
        let (ones, zero) = (b.int(ty, -1), b.int(ty, 0));
        return emit(b, Op::Select, &[word, ones, zero]);
    }
    let unused = i64::from(b.ty(word).scalar.bits() - bits);
    let raised = emit_int(b, Op::Shl, word, unused);
    let extended = emit_int(b, Op::Sshr, raised, unused);
    b.resize(extended, ty)
}
