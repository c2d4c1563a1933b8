//! Builds a check for a whole tile, on scalars where its index is strided.

use tc_ir::{Args, Edge, Function, Op, Type, Value, ValueData};

use super::shapes::{MAX_STRIDE, Shapes};
use super::widen::Widener;
use crate::cpu::faults::{self, Check};
use crate::cpu::snippets::offset;

/// Whether `inst` checks a strided 64-bit index, which is done without vectors of that width.
pub fn is_checked_as_scalars(func: &Function, shapes: &Shapes, inst: Value) -> bool {
    let ValueData { op: Op::CheckBounds, args, .. } = &func[inst] else { return false };
    func.ty(args[0]) == Type::I64
        && shapes.of(args[1]).is_flat()
        && shapes.of(args[0]).stride.is_some_and(|it| it.unsigned_abs() <= MAX_STRIDE)
}

impl Widener<'_, '_> {
    pub(super) fn check(&mut self, inst: Value) {
        let ValueData { op, ref args, .. } = self.source[inst];
        let others_flat = args[1..].iter().all(|&arg| self.shapes.of(arg).is_flat());
        let by_ends =
            op == Op::CheckBounds && self.is_full() && self.source.ty(args[0]).bytes() >= 4
                || is_checked_as_scalars(self.source, self.shapes, inst);
        let stride = self.shapes.of(args[0]).stride.filter(|stride| {
            others_flat && (*stride == 0 || by_ends && stride.unsigned_abs() <= MAX_STRIDE)
        });
        for row in 0..self.rows(self.shapes.of(inst)) {
            let check = Check { source: self.source, inst, offset: [0, row as i64] };
            let Some(stride) = stride else {
                (0..self.tile.columns).for_each(|column| self.check_lanes(check, row, column));
                continue;
            };
            let args: Args = args.iter().map(|&arg| self.scalar(arg, row)).collect();
            let test = match stride {
                0 => faults::passes(self.b, op, &args),
                _ if self.is_full() => {
                    (self.row_in_bounds(args[0], stride, args[1]), [args[0], args[1]])
                }
                _ => (self.active_lanes_in_bounds(args[0], stride, args[1]), [args[0], args[1]]),
            };
            self.faults.require(self.b, check, test, stride, &self.mask);
        }
    }

    /// Tests the lowest index against a length shortened by the row's span. Lengths seldom change
    /// in a loop, which leaves one comparison there.
    fn row_in_bounds(&mut self, first: Value, stride: i64, length: Value) -> Value {
        let span = stride * (self.tile.width() - 1);
        let lowest = offset(self.b, first, span.min(0));
        let room = self.b.op_int(Op::Smax, length, span.abs());
        let room = self.b.op_int(Op::Iadd, room, -span.abs());
        self.b.op(Op::Ult, &[lowest, room])
    }

    /// Looks at each lane only where the row as a whole is not in bounds.
    fn active_lanes_in_bounds(&mut self, first: Value, stride: i64, length: Value) -> Value {
        let all = self.row_in_bounds(first, stride, length);
        let b = &mut *self.b;
        let [by_lane, after] = [(); 2].map(|()| b.add_block());
        (b[by_lane].cold, b[after].cold) = (true, b[b.block].cold);
        b.branch(all, Edge::new(after, &[all]), by_lane);
        b.block = by_lane;
        let mut failed = b.int(Type::I32, 0);
        for (column, &mask) in self.mask.iter().enumerate() {
            let mut outside = b.int(Type::I32, 0);
            for lane in 0..i64::from(self.tile.lanes) {
                let index = offset(b, first, (self.tile.start_of(column) + lane) * stride);
                let is_outside = b.op(Op::Ule, &[length, index]);
                let bit = b.typed(Op::Zext, Type::I32, &[is_outside]);
                let bit = b.op_int(Op::Shl, bit, lane);
                outside = b.op(Op::Or, &[outside, bit]);
            }
            let active = b.op(Op::MaskBits, &[mask]);
            let both = b.op(Op::And, &[outside, active]);
            failed = b.op(Op::Or, &[failed, both]);
        }
        let none = b.op_int(Op::Ieq, failed, 0);
        b.jump(after, &[none]);
        b.block = after;
        b.add_param(after, Type::BOOL)
    }

    fn check_lanes(&mut self, check: Check, row: usize, column: usize) {
        let ValueData { op, ref args, .. } = self.source[check.inst];
        let args: Args = args.iter().map(|&arg| self.vector(arg, row, column)).collect();
        let (ok, operands) = faults::passes(self.b, op, &args);
        let failed = self.b.not(ok);
        let failed = self.and(self.mask[column], failed);
        let check = Check { offset: [self.tile.start_of(column), row as i64], ..check };
        self.faults.forbid(self.b, check, failed, operands);
    }
}
