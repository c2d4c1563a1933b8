//! Moves the fields of a [record](super::records) for all lanes, with few gathers and scatters.
//!
//! Narrow fields travel as whole 32-bit words. Words that are [close together](super::strided) go
//! as vectors. Otherwise each lane moves a *quad* of four words, and a transposition sorts them.

use tc_ir::{Builder, CpuLevel, Flags, Op, Scalar, Type, Value};

use super::records::{Field, Record};
use super::strided::{self, Strided, permute};
use super::widen::{Parts, Widener};
use crate::cpu::snippets::{offset, scale};

const QUAD: usize = 4;
const WORD_BYTES: usize = 4;

/// Fields that move together, as `words` vectors.
struct Piece<'a> {
    fields: &'a [Field],
    words: usize,
    /// In words, if it is short.
    stride: Option<i64>,
}

impl Widener<'_, '_> {
    /// Builds all accesses of `record`. Every lane is on.
    pub(super) fn move_record(&mut self, record: &Record) {
        let mut rest = &record.fields[..];
        while let Some(&(_, first)) = rest.first() {
            let Some(piece) = self.next_piece(rest, record.element) else {
                self.move_alone(first, record.at);
                rest = &rest[1..];
                continue;
            };
            rest = &rest[piece.fields.len()..];
            let is_by_row = piece.fields.iter().any(|&(_, it)| self.shapes.of(it).by_row);
            let mut loaded = vec![Parts::new(); piece.fields.len()];
            for row in 0..if is_by_row { self.tile.rows } else { 1 } {
                for column in 0..self.tile.columns {
                    let values = self.move_piece(record, &piece, [row, column]);
                    loaded.iter_mut().zip(values).for_each(|(parts, value)| parts.push(value));
                }
            }
            piece.fields.iter().zip(loaded).for_each(|(&(_, it), parts)| self.define(it, &parts));
        }
    }

    /// A store's operands are at hand by now, but a later load's index is not.
    fn move_alone(&mut self, access: Value, at: Value) {
        if access == at || self.source[access].op == Op::Store {
            self.widen(access);
        }
    }

    fn next_piece<'r>(&self, fields: &'r [Field], ty: Type) -> Option<Piece<'r>> {
        let (start, first) = fields[0];
        let lanes = usize::from(self.tile.lanes);
        let run = fields.iter().zip(start..).take_while(|&(field, at)| field.0 == at).count();
        let stride = self.shapes.of(self.source[first].args[1]).stride;
        let is_short = |stride: &i64| stride.unsigned_abs() <= lanes as u64 / 2;
        let per_word = fields_per_word(ty);
        let word_stride = stride.filter(|it| it % per_word as i64 == 0);
        let word_stride = word_stride.map(|it| it / per_word as i64).filter(is_short);
        let (words, is_load) = (run / per_word, self.source[first].op == Op::Load);
        let words = match (word_stride, stride.filter(is_short)) {
            (Some(stride), _) if words >= QUAD && stride.unsigned_abs() > QUAD as u64 => {
                return Some(Piece {
                    fields: &fields[..QUAD * per_word],
                    words: QUAD,
                    stride: None,
                });
            }
            (Some(_), _) if words > 0 && is_load => 1,
            (Some(stride), _) if words >= stride.unsigned_abs() as usize => {
                stride.unsigned_abs() as usize
            }
            (_, Some(stride)) => {
                // Elsewhere a masked store is as slow as one store for each lane.
                let step = stride.unsigned_abs() as usize;
                let count = if is_load { 1 } else { run.min(step) };
                let pays = is_load || count == step || self.level == CpuLevel::Avx512;
                let fields = &fields[..count];
                return pays.then_some(Piece { fields, words: count, stride: Some(stride) });
            }
            _ if words >= QUAD && lanes >= QUAD => QUAD,
            _ if words > 0 && per_word > 1 => 1,
            // Without indices to take apart, this is faster than a gather or a scatter.
            _ if stride.is_some() => {
                return Some(Piece { fields: &fields[..1], words: 1, stride: None });
            }
            _ => return None,
        };
        let stride = word_stride.filter(|it| is_load || it.unsigned_abs() as usize == words);
        Some(Piece { fields: &fields[..words * per_word], words, stride })
    }

    /// Returns the fields' values, if it loads them.
    fn move_piece(&mut self, record: &Record, piece: &Piece, place: [usize; 2]) -> Parts {
        let (source, [row, column]) = (self.source, place);
        let ty = record.element.with_lanes(self.tile.lanes);
        let per_word = piece.fields.len() / piece.words;
        let word = if per_word > 1 { ty.with_scalar(Scalar::I32) } else { ty };
        let start = self.first_address(record, piece.fields[0].0, place);
        let strided = piece.stride.map(|stride| Strided { start, stride });
        let lanes =
            if strided.is_some() { Vec::new() } else { self.addresses(record, start, place) };
        if source[record.at].op == Op::Load {
            let words = match strided {
                Some(strided) => Parts::from_elem(strided::load(self.b, strided, word), 1),
                None => load_by_lanes(self.b, &lanes, word, piece.words),
            };
            let places = words.iter().flat_map(|&word| (0..per_word).map(move |at| (word, at)));
            return places.map(|(word, at)| unpack(self.b, word, at, ty)).collect();
        }
        let values = piece.fields.iter().map(|&(_, store)| source[store].args[2]);
        let values: Vec<_> = values.map(|value| self.vector(value, row, column)).collect();
        let words: Parts = values.chunks(per_word).map(|fields| pack(self.b, fields)).collect();
        match strided {
            Some(strided) => strided::store(self.b, strided, &words),
            None => store_by_lanes(self.b, &lanes, &words),
        }
        Parts::new()
    }

    /// Where the first lane of a vector has `field`.
    fn first_address(&mut self, record: &Record, field: i64, [row, column]: [usize; 2]) -> Value {
        let (args, own) = (&self.source[record.at].args, record.own_field());
        let index = self.lane(args[1], row, column, 0);
        let (pointer, bytes) = (self.scalar(args[0], row), record.element.bytes());
        let (b, bytes) = (&mut *self.b, i64::from(bytes));
        let index = b.resize(index, Type::I64);
        let distance = scale(b, index, bytes);
        let (base, rest) =
            (b.op(Op::PtrAdd, &[pointer, distance]), b.int(Type::I64, (field - own) * bytes));
        b.op(Op::PtrAdd, &[base, rest])
    }

    /// Each lane's address, as a distance from the first's, which often outlasts a loop.
    fn addresses(
        &mut self,
        record: &Record,
        start: Value,
        [row, column]: [usize; 2],
    ) -> Vec<Value> {
        let index = self.without_uniform_terms(self.source[record.at].args[1]);
        let stride = self.shapes.of(index).stride.filter(|&it| i16::try_from(it).is_ok());
        let (bytes, lanes) = (record.element.bytes(), self.tile.lanes);
        let address = |lane| {
            let distance = match stride {
                Some(stride) => self.b.int(Type::I64, stride * lane as i64),
                None => {
                    let ends = [lane, 0].map(|lane| self.lane(index, row, column, lane));
                    let ends = ends.map(|end| self.b.resize(end, Type::I64));
                    self.b.op(Op::Isub, &ends)
                }
            };
            let distance = scale(self.b, distance, bytes.into());
            self.b.op(Op::PtrAdd, &[start, distance])
        };
        (0..usize::from(lanes)).map(address).collect()
    }

    fn without_uniform_terms(&self, mut sum: Value) -> Value {
        while let (Op::Iadd, &[x, y]) = (self.source[sum].op, &self.source[sum].args[..])
            && (self.source.ty(sum) == Type::I64
                || self.source[sum].flags.contains(Flags::NO_SIGNED_WRAP))
        {
            match [x, y].map(|term| self.shapes.of(term).is_flat()) {
                [false, true] => sum = x,
                [true, false] => sum = y,
                _ => break,
            }
        }
        sum
    }

    fn lane(&mut self, value: Value, row: usize, column: usize, lane: usize) -> Value {
        let Some(stride) = self.shapes.of(value).stride else {
            let vector = self.vector(value, row, column);
            return self.b.lane(vector, lane);
        };
        let (first, item) = (self.scalar(value, row), self.tile.start_of(column) + lane as i64);
        offset(self.b, first, stride.wrapping_mul(item))
    }
}

fn fields_per_word(ty: Type) -> usize {
    if ty.is_int() { (WORD_BYTES / ty.bytes() as usize).max(1) } else { 1 }
}

fn unpack(b: &mut Builder, word: Value, at: usize, field: Type) -> Value {
    if b.ty(word) == field {
        return word;
    }
    let shifted = b.op_int(Op::Ushr, word, at as i64 * i64::from(field.scalar.bits()));
    b.typed(Op::Trunc, field, &[shifted])
}

fn pack(b: &mut Builder, fields: &[Value]) -> Value {
    let &[first, _, ..] = fields else { return fields[0] };
    let (bits, ty) = (b.ty(first).scalar.bits(), b.ty(first).with_scalar(Scalar::I32));
    (0..).zip(fields).fold(b.int(ty, 0), |word, (at, &field)| {
        let wide = b.typed(Op::Zext, ty, &[field]);
        let shifted = b.op_int(Op::Shl, wide, at * i64::from(bits));
        b.op(Op::Or, &[word, shifted])
    })
}

fn load_by_lanes(b: &mut Builder, lanes: &[Value], word: Type, words: usize) -> Parts {
    let zero = b.int(Type::I64, 0);
    let ty = word.with_lanes(words as u8);
    let mut load = |first: usize| {
        let addresses = lanes[first..].iter().step_by(words);
        let loaded: Vec<_> = addresses.map(|&at| b.typed(Op::Load, ty, &[at, zero])).collect();
        b.vector_of(&loaded)
    };
    let loaded: Parts = (0..words).map(&mut load).collect();
    if words == QUAD { transpose(b, &loaded) } else { loaded }
}

fn store_by_lanes(b: &mut Builder, lanes: &[Value], words: &[Value]) {
    let zero = b.int(Type::I64, 0);
    let quads = (words.len() == QUAD).then(|| transpose(b, words));
    for (lane, &address) in lanes.iter().enumerate() {
        let value = match &quads {
            Some(quads) => b.slice(quads[lane % QUAD], lane - lane % QUAD, QUAD as u8),
            None => b.lane(words[0], lane),
        };
        b.op(Op::Store, &[address, zero, value]);
    }
}

/// Transposes each square of four lanes from four vectors.
fn transpose(b: &mut Builder, rows: &[Value]) -> Parts {
    let lanes = usize::from(b.ty(rows[0]).lanes);
    let mut mix = |operands: [Value; 2], picks: [usize; 2]| {
        let pick = |lane: usize| lane % QUAD / 2 * lanes + lane / QUAD * QUAD + picks[lane % 2];
        permute(b, operands, pick)
    };
    let halves = [[0, 1], [2, 3]].map(|half| [0, 2].map(|at| mix([rows[at], rows[at + 1]], half)));
    let columns = halves.into_iter().flat_map(|half| [(half, [0, 2]), (half, [1, 3])]);
    columns.map(|(half, picks)| mix(half, picks)).collect()
}
