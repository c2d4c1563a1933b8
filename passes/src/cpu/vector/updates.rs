//! Builds, lane by lane, an atomic whose result nothing reads.
//!
//! No item can wait for another through such an *update*, so the code around it can be vectorised.

use tc_ir::{Op, Type, Value, ValueData};

use super::widen::Widener;
use crate::cpu::snippets::offset;

impl Widener<'_, '_> {
    pub(super) fn update(&mut self, data: &ValueData) {
        for row in 0..self.tile.rows {
            let pointer = self.scalar(data.args[0], row);
            if self.shapes.of(data.args[1]).is_flat() {
                self.update_one_element(data, pointer, row);
                continue;
            }
            for (column, lane) in self.lanes() {
                let [index, x] = [1, 2].map(|it| self.lane(data.args[it], row, column, lane));
                let is_on = self.is_on(column, lane);
                self.b.only_if(is_on, |b| _ = b.typed(data.op, data.ty, &[pointer, index, x]));
            }
        }
    }

    /// A row takes one turn at the element, and applies its operands in order.
    fn update_one_element(&mut self, data: &ValueData, pointer: Value, row: usize) {
        let combine = data.op.combines().expect("an update combines");
        let operands: Vec<_> = (self.lanes())
            .map(|(column, lane)| {
                (self.is_on(column, lane), self.lane(data.args[2], row, column, lane))
            })
            .collect();
        let (index, mask) = (self.scalar(data.args[1], row), self.mask.clone());
        let is_any_on = if self.is_full() { self.b.bool(true) } else { self.any(&mask) };
        self.b.only_if(is_any_on, |b| {
            b.update_atomically([pointer, index], data.ty, |b, old| {
                operands.into_iter().fold(old, |old, (is_on, x)| {
                    let new = b.op(combine, &[old, x]);
                    b.op(Op::Select, &[is_on, new, old])
                })
            });
        });
    }

    fn lanes(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let lanes = usize::from(self.tile.lanes);
        (0..self.tile.columns * lanes).map(move |item| (item / lanes, item % lanes))
    }

    fn lane(&mut self, value: Value, row: usize, column: usize, lane: usize) -> Value {
        let Some(stride) = self.shapes.of(value).stride else {
            let vector = self.vector(value, row, column);
            return self.b.indexed(Op::Extract, self.source.ty(value), &[vector], lane);
        };
        let (first, item) = (self.scalar(value, row), self.tile.start_of(column) + lane as i64);
        offset(self.b, first, stride.wrapping_mul(item))
    }

    fn is_on(&mut self, column: usize, lane: usize) -> Value {
        match self.b.as_bool(self.mask[column]) {
            Some(is_on) => self.b.bool(is_on),
            None => self.b.indexed(Op::Extract, Type::BOOL, &[self.mask[column]], lane),
        }
    }
}
