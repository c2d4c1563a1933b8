//! Accesses with a short stride, as whole vectors and permutations.
//!
//! All lanes are on, so the elements between theirs are in the array too, and may be read.

use tc_ir::{Builder, Imm, Op, Picks, Type, Value, ValueData};

#[derive(Clone, Copy)]
pub struct Strided {
    /// The first lane's address.
    pub start: Value,
    /// In elements.
    pub stride: i64,
}

impl Strided {
    fn step(self) -> usize {
        self.stride.unsigned_abs() as usize
    }

    /// The index of the element that is `distance` above the lowest lane's.
    fn index(self, b: &mut Builder, lanes: usize, distance: usize) -> Value {
        b.int(Type::I64, (self.stride * (lanes as i64 - 1)).min(0) + distance as i64)
    }

    /// Turns a lane into its rank by address, or back.
    fn rank(self, lanes: usize, lane: usize) -> usize {
        if self.stride < 0 { lanes - 1 - lane } else { lane }
    }
}

pub fn load(b: &mut Builder, from: Strided, ty: Type) -> Value {
    let (lanes, step) = (usize::from(ty.lanes), from.step());
    // The last vector ends with the last element, since the array may.
    let start_of = |vector: usize| (vector * lanes).min((lanes - 1) * (step - 1));
    let vectors: Vec<_> = (0..step)
        .map(|vector| {
            let index = from.index(b, lanes, start_of(vector));
            b.typed(Op::Load, ty, &[from.start, index])
        })
        .collect();
    assemble(b, &vectors, |lane| {
        let element = step * from.rank(lanes, lane);
        Some((element / lanes, element - start_of(element / lanes)))
    })
}

/// Writes `fields` side by side. There are no more of them than the stride has room for.
pub fn store(b: &mut Builder, to: Strided, fields: &[Value]) {
    let (lanes, step) = (usize::from(b.ty(fields[0]).lanes), to.step());
    for start in (0..step * lanes).step_by(lanes) {
        let origin = |lane: usize| {
            let (rank, field) = ((start + lane) / step, (start + lane) % step);
            (field < fields.len()).then(|| (field, to.rank(lanes, rank)))
        };
        let (value, index) = (assemble(b, fields, origin), to.index(b, lanes, start));
        if fields.len() == step {
            b.op(Op::Store, &[to.start, index, value]);
        } else {
            let choices = [0, 1].map(|it| b.int(Type::I32.with_lanes(lanes as u8), it));
            let is_written =
                assemble(b, &choices, |lane| Some((origin(lane).is_some().into(), lane)));
            let mask = b.op_int(Op::Ine, is_written, 0);
            b.op(Op::MaskedStore, &[to.start, index, value, mask]);
        }
    }
}

/// Builds a vector from `sources`. `origin` gives the source and the lane for each lane that matters.
fn assemble(
    b: &mut Builder,
    sources: &[Value],
    origin: impl Fn(usize) -> Option<(usize, usize)>,
) -> Value {
    let lanes = usize::from(b.ty(sources[0]).lanes);
    (1..sources.len().max(2)).fold(sources[0], |so_far, next| {
        permute(b, [so_far, *sources.get(next).unwrap_or(&so_far)], |lane| match origin(lane) {
            Some((source, from)) if source == next => lanes + from,
            Some((0, from)) if next == 1 => from,
            _ => lane,
        })
    })
}

pub fn permute(b: &mut Builder, operands: [Value; 2], pick: impl Fn(usize) -> usize) -> Value {
    let ty = b.ty(operands[0]);
    let picks = Picks::new((0..ty.lanes.into()).map(pick));
    b.push(ValueData::new(Op::Permute, ty, &operands).with_imm(Imm::Picks(picks)))
}
