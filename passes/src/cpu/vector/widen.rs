//! Builds each instruction for all the work-items of a tile.
//!
//! A strided value stays a scalar: that of the first item in its row. Any other value becomes one
//! vector per column of the tile. A value that is the same in all rows is built only once, which
//! is how a tile comes to reuse its loads.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use tc_ir::{Args, Block, Builder, CpuLevel, Edge, Flags, Function, Op, Type, Value, ValueData};

use super::records;
use super::shapes::{Shape, Shapes};
use super::tile::Tile;
use crate::cpu::faults::{self, Check, Faults};
use crate::cpu::reduction::Partials;
use crate::cpu::snippets::offset;

/// The copies of one value, row by row.
pub type Parts = SmallVec<[Value; 4]>;

/// Further apart than this, the indices of a row could wrap right round.
const MAX_CHECKED_STRIDE: u64 = 1 << 16;

/// Whether `inst` checks a strided 64-bit index, which is done without vectors of that width.
pub fn is_checked_as_scalars(func: &Function, shapes: &Shapes, inst: Value) -> bool {
    let ValueData { op: Op::CheckBounds, args, .. } = &func[inst] else { return false };
    func.ty(args[0]) == Type::I64
        && shapes.of(args[1]).is_flat()
        && shapes.of(args[0]).stride.is_some_and(|it| it.unsigned_abs() <= MAX_CHECKED_STRIDE)
}

pub struct Widener<'a, 'f> {
    pub b: &'a mut Builder<'f>,
    pub source: &'a Function,
    pub shapes: &'a Shapes,
    pub tile: Tile,
    pub level: CpuLevel,
    /// The active lanes, for each column. Tiles of several rows have all lanes on.
    pub mask: Parts,
    position: [Value; 3],
    faults: Faults<'a>,
    partials: &'a mut Partials,
    parts: SecondaryMap<Value, Parts>,
    /// Vectors made from scalars since the last change of block.
    spread: FxHashMap<(Value, i64, usize), Value>,
    /// Likewise the values whose row is known not to wrap, with or without a sign.
    pub unwrapped: FxHashSet<(Value, usize, bool)>,
    pub uses: OnceCell<SecondaryMap<Value, u32>>,
    /// Where the tile goes to start again under masks, if it ever does.
    pub restart: Option<Block>,
}

impl<'a, 'f> Widener<'a, 'f> {
    /// `position` is that of the tile's first item.
    pub fn new(
        b: &'a mut Builder<'f>,
        (source, shapes): (&'a Function, &'a Shapes),
        (tile, level): (Tile, CpuLevel),
        position: [Value; 3],
        (faults, partials): (Faults<'a>, &'a mut Partials),
    ) -> Self {
        let (mask, parts, spread, unwrapped, uses, restart) = Default::default();
        Widener {
            b,
            source,
            shapes,
            tile,
            level,
            mask,
            position,
            faults,
            partials,
            parts,
            spread,
            unwrapped,
            uses,
            restart,
        }
    }

    pub fn give_up(&mut self) -> Block {
        *self.restart.get_or_insert_with(|| self.b.add_block())
    }

    /// Continues in a block that what was built last may not dominate.
    pub fn move_to(&mut self, block: Block) {
        self.b.block = block;
        self.unwrapped.clear();
        self.spread.clear();
    }

    pub fn rows(&self, shape: Shape) -> usize {
        if shape.by_row { self.tile.rows } else { 1 }
    }

    /// The type and number of the parts of `value`.
    pub fn layout(&self, value: Value) -> (Type, usize) {
        let (ty, shape) = (self.source.ty(value), self.shapes.of(value));
        match shape.stride {
            Some(_) => (ty, self.rows(shape)),
            None => (ty.with_lanes(self.tile.lanes), self.rows(shape) * self.tile.columns),
        }
    }

    pub fn define(&mut self, value: Value, parts: &[Value]) {
        self.parts[value] = parts.into();
    }

    /// The parts of `value`, laid out for a shape that is no better than its own.
    pub fn parts_as(&mut self, value: Value, shape: Shape) -> Parts {
        match shape.stride {
            Some(_) => (0..self.rows(shape)).map(|row| self.scalar(value, row)).collect(),
            None => self.each(shape, |this, row, column| this.vector(value, row, column)),
        }
    }

    /// The first item's copy of a strided value.
    pub fn scalar(&mut self, value: Value, row: usize) -> Value {
        match self.source.as_bits(value) {
            Some(bits) => self.b.constant(self.source.ty(value), bits),
            None => self.parts[value][if self.shapes.of(value).by_row { row } else { 0 }],
        }
    }

    pub fn vector(&mut self, value: Value, row: usize, column: usize) -> Value {
        let shape = self.shapes.of(value);
        let Some(stride) = shape.stride else {
            let row = if shape.by_row { row } else { 0 };
            return self.parts[value][row * self.tile.columns + column];
        };
        let first = self.scalar(value, row);
        self.spread(first, stride, if stride == 0 { 0 } else { column })
    }

    fn spread(&mut self, first: Value, stride: i64, column: usize) -> Value {
        if let Some(&known) = self.spread.get(&(first, stride, column)) {
            return known;
        }
        let vector = if stride == 0 {
            self.b.splat(first, self.tile.lanes)
        } else if column == 0 {
            let base = self.spread(first, 0, 0);
            let mut steps = self.b.typed(Op::Iota, self.b.ty(base), &[]);
            if stride != 1 {
                steps = self.b.op_int(Op::Imul, steps, stride);
            }
            self.b.op(Op::Iadd, &[base, steps])
        } else {
            let leftmost = self.spread(first, stride, 0);
            self.b.op_int(Op::Iadd, leftmost, stride.wrapping_mul(self.tile.start_of(column)))
        };
        self.spread.insert((first, stride, column), vector);
        vector
    }

    fn each(
        &mut self,
        shape: Shape,
        mut part: impl FnMut(&mut Self, usize, usize) -> Value,
    ) -> Parts {
        let columns = self.tile.columns;
        (0..self.rows(shape) * columns).map(|n| part(self, n / columns, n % columns)).collect()
    }

    pub fn is_full(&self) -> bool {
        self.mask.iter().all(|&mask| self.b.as_bool(mask) == Some(true))
    }

    /// Where an instruction acts for a whole row at once, some lane must be on.
    pub fn widen_block(&mut self, block: Block) {
        let source = self.source;
        let records =
            if self.is_full() { records::find(source, self.shapes, block) } else { Vec::new() };
        let members = records.iter().flat_map(|it| it.fields.iter().map(move |&(_, at)| (at, it)));
        let records: FxHashMap<_, _> = members.collect();
        for &inst in &source[block].insts {
            self.b.loc = source[inst].loc;
            match records.get(&inst) {
                Some(record) if record.at == inst => self.move_record(record),
                Some(_) if source[inst].op == Op::Store || !self.parts[inst].is_empty() => {}
                _ => self.widen(inst),
            }
        }
    }

    pub fn widen(&mut self, inst: Value) {
        let (data, shape) = (&self.source[inst], self.shapes.of(inst));
        self.parts[inst] = match data.op {
            _ if self.shapes.assumed.contains_key(&inst) => self.assume(inst),
            Op::Parallel => return,
            op if op.is_atomic() => self.update(inst),
            op if faults::is_check(op) => return self.check(inst),
            Op::GlobalId => (0..self.rows(shape)).map(|row| self.id(data, row)).collect(),
            Op::LocalId => Parts::from_slice(&[self.b.int(data.ty, 0)]),
            Op::Partial | Op::SetPartial => {
                self.each(shape, |this, row, column| this.partial(data, row, column))
            }
            _ if shape.stride.is_some() => self.on_scalars(data, shape),
            Op::Store if data.args.iter().all(|&arg| self.shapes.of(arg).is_flat()) => {
                self.on_scalars(data, shape)
            }
            Op::Load | Op::Store => {
                self.each(shape, |this, row, column| this.access(data, row, column))
            }
            _ => self.each(shape, |this, row, column| {
                let args = data.args.iter().map(|&arg| this.vector(arg, row, column)).collect();
                let (ty, flags) =
                    (data.ty.with_lanes(this.tile.lanes), data.flags & Flags::IN_RANGE);
                this.b.push(ValueData { ty, args, flags, ..*data })
            }),
        };
    }

    fn id(&mut self, data: &ValueData, row: usize) -> Value {
        let first = self.b.resize(self.position[data.index()], data.ty);
        offset(self.b, first, row as i64)
    }

    /// Reads or writes one vector of a reduction's partial results.
    fn partial(&mut self, data: &ValueData, row: usize, column: usize) -> Value {
        let vector = row * self.tile.columns + column;
        let old = self.partials.get(self.b, data.index(), vector);
        if data.op == Op::SetPartial {
            let mut new = self.vector(data.args[0], row, column);
            if !self.is_full() {
                new = self.b.op(Op::Select, &[self.mask[column], new, old]);
            }
            self.partials.set(self.b, data.index(), vector, new);
        }
        old
    }

    fn on_scalars(&mut self, data: &ValueData, shape: Shape) -> Parts {
        // The first item may be one that is off, for which the flags promise nothing.
        let flags = if self.is_full() { data.flags } else { Flags::empty() };
        let rows = self.rows(shape);
        let copy = |row| {
            let args = data.args.iter().map(|&arg| self.scalar(arg, row)).collect();
            self.b.push(ValueData { args, flags, ..*data })
        };
        (0..rows).map(copy).collect()
    }

    fn access(&mut self, data: &ValueData, row: usize, column: usize) -> Value {
        let (pointer, index) = (self.scalar(data.args[0], row), data.args[1]);
        let consecutive = self.shapes.of(index).stride == Some(1);
        let index = if consecutive {
            // An active lane's index is in bounds, so counting back to the first cannot wrap.
            let first = self.scalar(index, row);
            let first = self.b.resize(first, Type::I64);
            offset(self.b, first, self.tile.start_of(column))
        } else {
            self.vector(index, row, column)
        };
        let mut args = Args::from_slice(&[pointer, index]);
        let (ty, [plain, masked, scattered]) = if data.op == Op::Load {
            (data.ty.with_lanes(self.tile.lanes), [Op::Load, Op::MaskedLoad, Op::Gather])
        } else {
            args.push(self.vector(data.args[2], row, column));
            (Type::VOID, [Op::Store, Op::MaskedStore, Op::Scatter])
        };
        if consecutive && self.is_full() {
            return self.b.typed(plain, ty, &args);
        }
        args.push(self.mask[column]);
        self.b.typed(if consecutive { masked } else { scattered }, ty, &args)
    }

    fn check(&mut self, inst: Value) {
        let ValueData { op, ref args, .. } = self.source[inst];
        let others_flat = args[1..].iter().all(|&arg| self.shapes.of(arg).is_flat());
        let by_ends =
            op == Op::CheckBounds && self.is_full() && self.source.ty(args[0]).bytes() >= 4
                || is_checked_as_scalars(self.source, self.shapes, inst);
        let stride = self.shapes.of(args[0]).stride.filter(|stride| {
            others_flat && (*stride == 0 || by_ends && stride.unsigned_abs() <= MAX_CHECKED_STRIDE)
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

    /// `mask & other`, with no instruction if `mask` is full.
    pub fn and(&mut self, mask: Value, other: Value) -> Value {
        if self.b.as_bool(mask) == Some(true) { other } else { self.b.op(Op::And, &[mask, other]) }
    }

    /// Whether any lane of any of the masks is on. They may be scalars too.
    pub fn any(&mut self, masks: &[Value]) -> Value {
        let all = masks[1..].iter().fold(masks[0], |all, &mask| self.b.op(Op::Or, &[all, mask]));
        if self.b.ty(all).is_vector() { self.b.op(Op::AnyLane, &[all]) } else { all }
    }
}
