//! Random structured programs, made of what the passes look for: counted loops, guarded and masked
//! indices, small private arrays, Java's booleans, vectors, and
//! the same few values over and over.

use tc_ir::{
    Block, Builder, Flags, Function, Imm, Op, Scalar, Space, SsaBuilder, Type, Value, ValueData,
    Variable,
};
use tc_testing::Rng;

const VARIABLES: usize = 3;
const PRIVATE_LENGTH: i64 = 4;

/// `f(a, a's length, b, b's length, x, y, z) -> x, y, z`, all of `i32`.
pub fn program(rng: &mut Rng) -> Function {
    let mut func = Function::new("f");
    func.results = vec![Type::I32; VARIABLES];
    let mut writer = Writer {
        b: Builder::new(&mut func, Block::ENTRY),
        ssa: SsaBuilder::default(),
        variables: Vec::new(),
        arrays: Vec::new(),
        recent: Vec::new(),
        lanes: 1,
        rng,
    };
    writer.declare();
    writer.statements(3);
    let results: Vec<Value> = (0..VARIABLES).map(|number| writer.read(number)).collect();
    writer.b.ret(&results);
    let ssa = writer.ssa;
    let cfg = func.cfg();
    ssa.finish(&mut func, &cfg);
    func
}

pub fn number(rng: &mut Rng) -> i64 {
    let (min, max) = (i32::MIN.into(), i64::from(i32::MAX));
    match rng.below(8) {
        0 => rng.pick(&[min, min + 1, max - 1, max, 1 << 30, 31, 32, 255]),
        1 | 2 => rng.range(-4..=9),
        _ => rng.range(-1..=3),
    }
}

struct Writer<'a> {
    b: Builder<'a>,
    rng: &'a mut Rng,
    ssa: SsaBuilder,
    /// The results, and then the counters of the loops that are open.
    variables: Vec<Variable>,
    /// Pointers and lengths.
    arrays: Vec<(Value, Value)>,
    /// Integers that are available here.
    recent: Vec<Value>,
    /// Of the expression being written.
    lanes: u8,
}

impl Writer<'_> {
    fn declare(&mut self) {
        for _ in 0..2 {
            let [pointer, length] =
                [Type::PTR, Type::I32].map(|ty| self.b.add_param(Block::ENTRY, ty));
            self.b[length].flags = Flags::NON_NEGATIVE;
            self.arrays.push((pointer, length));
        }
        for _ in 0..VARIABLES {
            let param = self.b.add_param(Block::ENTRY, Type::I32);
            self.open_variable(param);
        }
        for _ in 0..2 {
            let length = self.int(PRIVATE_LENGTH);
            let alloc = ValueData::new(Op::Alloc, Type::ptr(Space::Private), &[length]);
            let array = self.b.push(alloc.with_imm(Imm::Element(Scalar::I32)));
            for index in 0..PRIVATE_LENGTH {
                let index = self.int(index);
                self.b.op(Op::Store, &[array, index, index]);
            }
            self.arrays.push((array, length));
        }
    }

    fn open_variable(&mut self, value: Value) -> usize {
        self.variables.push(self.ssa.declare(Type::I32, None));
        self.write(self.variables.len() - 1, value);
        self.variables.len() - 1
    }

    fn read(&mut self, number: usize) -> Value {
        self.ssa.read(self.b.func, self.variables[number], self.b.block)
    }

    fn write(&mut self, number: usize, value: Value) {
        self.ssa.write(self.variables[number], self.b.block, value);
    }

    fn int(&mut self, number: i64) -> Value {
        self.b.int(Type::I32.with_lanes(self.lanes), number)
    }

    fn constant(&mut self) -> Value {
        let number = number(self.rng);
        self.int(number)
    }

    fn leaf(&mut self) -> Value {
        let any = self.rng.below(self.variables.len());
        let leaf = match self.rng.below(8) {
            0 | 1 => self.constant(),
            2 => self.rng.pick(&self.arrays).1,
            3 | 4 if !self.recent.is_empty() => {
                self.rng.pick(&self.recent[self.recent.len().saturating_sub(3)..])
            }
            5 => self.read(self.variables.len() - 1),
            _ => self.read(any),
        };
        let ty = Type::I32.with_lanes(self.lanes);
        if self.b.ty(leaf) == ty {
            return leaf;
        }
        let [splat, iota] = [self.b.splat(leaf, self.lanes), self.b.typed(Op::Iota, ty, &[])];
        let lane = self.rng.below(4);
        let inserted = self.b.indexed(Op::Insert, ty, &[iota, leaf], lane);
        self.rng.pick(&[splat, splat, iota, inserted])
    }

    fn integer(&mut self, depth: u32) -> Value {
        use Op::*;
        if depth == 0 || self.rng.one_in(4) {
            return self.leaf();
        }
        let x = self.integer(depth - 1);
        let y = if self.rng.one_in(3) { self.constant() } else { self.integer(depth - 1) };
        let value = match self.rng.below(12) {
            0 => {
                let test = self.test(depth - 1);
                self.b.op(Select, &[test, x, y])
            }
            1 => {
                let test = self.test(depth - 1);
                self.cast(Zext, Type::I32, test)
            }
            2 if self.rng.one_in(3) => self.regroup(x, y),
            2 => self.convert(x, y),
            3..=6 => self.b.op(self.rng.pick(&[Iadd, Iadd, Isub]), &[x, y]),
            7 => self.b.op(self.rng.pick(&[Iabs, Clz]), &[x]),
            _ => {
                let all = [Imul, Sdiv, Srem, Udiv, Urem, Smin, Smax, Shl, Sshr, Ushr, And, Or, Xor];
                self.b.op(self.rng.pick(&all), &[x, y])
            }
        };
        self.recent.push(value);
        value
    }

    fn cast(&mut self, op: Op, ty: Type, value: Value) -> Value {
        self.b.typed(op, ty.with_lanes(self.lanes), &[value])
    }

    /// Joins two numbers into a word, perhaps more than once, and cuts some bits out of that.
    fn regroup(&mut self, mut low: Value, mut high: Value) -> Value {
        for _ in 0..=self.rng.below(2) {
            let [wide_low, wide_high] =
                [low, high].map(|half| self.cast(Op::Zext, Type::I64, half));
            let raised = self.b.op_int(Op::Shl, wide_high, self.rng.pick(&[32, 32, 32, 16, 40]));
            let word = self.b.op(Op::Or, &[wide_low, raised]);
            let lowered = self.b.op_int(Op::Ushr, word, self.rng.pick(&[32, 32, 32, 8, 48]));
            [low, high] = [word, lowered].map(|it| self.cast(Op::Trunc, Type::I32, it));
        }
        let (half, ty) = (self.rng.pick(&[low, high]), self.rng.pick(&[Type::I8, Type::I16]));
        let narrow = self.cast(Op::Trunc, ty, half);
        let extended = self.cast(Op::Zext, Type::I32, narrow);
        self.rng.pick(&[half, half, extended])
    }

    /// An operation in another type.
    fn convert(&mut self, x: Value, y: Value) -> Value {
        use Op::*;
        let extend = self.rng.pick(&[Sext, Zext]);
        let (there, ty, op, back) = match self.rng.below(3) {
            0 => (Trunc, Type::I8, self.rng.pick(&[Iadd, And, Sshr]), extend),
            1 => (extend, Type::I64, self.rng.pick(&[Iadd, Imul, Smin]), Trunc),
            _ => (IntToFloat, Type::F32, self.rng.pick(&[Fadd, Fmul, Fdiv]), FloatToInt),
        };
        let args = [x, y].map(|value| self.cast(there, ty, value));
        let result = self.b.op(op, &args);
        self.cast(back, Type::I32, result)
    }

    fn test(&mut self, depth: u32) -> Value {
        use Op::*;
        if depth > 0 && self.rng.one_in(3) {
            let x = self.test(depth - 1);
            let y = if self.rng.one_in(3) {
                self.b.func.constant(self.b.func.ty(x), 1)
            } else {
                self.test(depth - 1)
            };
            return self.b.op(self.rng.pick(&[And, Or, Xor]), &[x, y]);
        }
        let mut args = [self.integer(depth), self.leaf()];
        self.rng.shuffle(&mut args);
        if self.rng.one_in(8) {
            let extend = self.rng.pick(&[Sext, Zext]);
            args = args.map(|value| self.cast(extend, Type::I64, value));
        }
        self.b.op(self.rng.pick(&[Slt, Slt, Sle, Sle, Ieq, Ine, Ult, Ule]), &args)
    }

    fn statements(&mut self, depth: u32) {
        let available = self.recent.len();
        for _ in 0..=self.rng.below(3) {
            let target = self.rng.below(VARIABLES);
            match self.rng.below(if depth == 0 { 6 } else { 12 }) {
                0..=2 => {
                    let value = if self.rng.one_in(4) { self.vectors() } else { self.integer(3) };
                    self.write(target, value);
                }
                3..=5 => self.access(target),
                6..=8 => self.choose(depth - 1),
                _ => self.repeat(depth - 1),
            }
        }
        self.recent.truncate(available);
    }

    /// Works on a private array as one vector, and gives a scalar that depends on it.
    fn vectors(&mut self) -> Value {
        use Op::*;
        let (array, zero) = (self.rng.pick(&self.arrays[2..]).0, self.int(0));
        let available = self.recent.len();
        self.lanes = 4;
        let (value, mask) = (self.integer(2), self.test(1));
        let (ty, indices) = (self.b.ty(value), self.b.op_int(And, value, 3));
        match self.rng.below(6) {
            0 => _ = self.b.op(MaskedStore, &[array, zero, value, mask]),
            1 => _ = self.b.op(Scatter, &[array, indices, value, mask]),
            _ => {}
        }
        let read = match self.rng.below(6) {
            0 => self.b.typed(MaskedLoad, ty, &[array, zero, mask]),
            1 => self.b.typed(Gather, ty, &[array, indices, mask]),
            _ => value,
        };
        self.lanes = 1;
        self.recent.truncate(available);
        let lane = self.b.indexed(Extract, Type::I32, &[read], self.rng.below(4));
        let (any, bits) = (self.b.op(AnyLane, &[mask]), self.b.op(MaskBits, &[mask]));
        let either = self.b.op(Select, &[any, lane, zero]);
        self.rng.pick(&[lane, bits, either])
    }

    fn access(&mut self, target: usize) {
        let (array, length) = self.rng.pick(&self.arrays);
        let any = self.integer(1);
        let counter = self.read(self.variables.len() - 1);
        let index = match self.rng.below(8) {
            0 => any,
            1 => self.b.op_int(Op::And, any, 3),
            2 => {
                self.b.op(Op::CheckDivisor, &[length]);
                self.b.op(self.rng.pick(&[Op::Srem, Op::Urem]), &[any, length])
            }
            3 | 4 => self.b.op_int(Op::Iadd, counter, self.rng.pick(&[0, 0, 0, 1, -1])),
            _ => self.b.int(Type::I32, self.rng.range(0..=1)),
        };
        self.b.op(Op::CheckBounds, &[index, length]);
        let old = self.read(target);
        if self.rng.one_in(2) {
            self.b.op(Op::Store, &[array, index, old]);
        } else {
            let loaded = self.b.typed(Op::Load, Type::I32, &[array, index]);
            let new = self.b.op(Op::Iadd, &[old, loaded]);
            self.write(target, new);
        }
    }

    fn choose(&mut self, depth: u32) {
        let [yes, no, join] = [(); 3].map(|()| self.b.add_block());
        let available = self.recent.len();
        while self.rng.one_in(3) {
            let (test, next) = (self.test(0), self.b.add_block());
            self.b.branch(test, self.rng.pick(&[yes, no]), next);
            self.b.block = next;
        }
        let test = self.test(1);
        self.b.branch(test, yes, no);
        self.recent.truncate(available);
        let (flag, zero) = (self.rng.below(VARIABLES), self.int(0));
        let sets_flag = self.rng.one_in(4);
        for (arm, bit) in [(yes, self.int(1)), (no, zero)] {
            self.b.block = arm;
            if !self.rng.one_in(3) {
                self.statements(depth);
            }
            if sets_flag {
                self.write(flag, bit);
            }
            self.b.jump(join, &[]);
        }
        self.b.block = join;
        // A second test comes in a block that uses what the first join has chosen.
        for _ in 0..usize::from(sets_flag) * (1 + self.rng.below(2)) {
            let (flag, [body, after]) = (self.read(flag), [(); 2].map(|()| self.b.add_block()));
            let test = self.b.op(Op::Ine, &[flag, zero]);
            self.b.branch(test, body, after);
            self.b.block = body;
            self.statements(0);
            self.b.jump(after, &[]);
            self.b.block = after;
        }
    }

    fn repeat(&mut self, depth: u32) {
        use Op::*;
        let available = self.recent.len();
        let near = if self.rng.one_in(2) { self.b.int(Type::I32, 0) } else { self.leaf() };
        let far = if self.rng.one_in(2) { self.rng.pick(&self.arrays).1 } else { self.leaf() };
        let far = self.b.op_int(Iadd, far, self.rng.pick(&[0, 0, -1]));
        let steps =
            [(Iadd, 1), (Iadd, 1), (Iadd, 2), (Iadd, 1 << 30), (Isub, 1), (Iadd, -3), (Sshr, 1)];
        let (op, step) = self.rng.pick(&steps);
        let rises = op == Iadd && step > 0;
        let counter = self.open_variable(if rises { near } else { far });
        let [header, body, after] = [(); 3].map(|()| self.b.add_block());
        self.b.jump(if self.rng.one_in(4) { body } else { header }, &[]);
        self.b.block = header;
        let now = self.read(counter);
        let args = if rises { [now, far] } else { [near, now] };
        let more = self.b.op(self.rng.pick(&[Slt, Slt, Sle]), &args);
        self.b.branch(more, body, after);
        self.b.block = body;
        if self.rng.one_in(5) {
            let (test, rest) = (self.test(1), self.b.add_block());
            self.b.branch(test, after, rest);
            self.b.block = rest;
        }
        self.statements(depth);
        let now = self.read(counter);
        let next = self.b.op_int(op, now, step);
        self.write(counter, next);
        self.b.jump(header, &[]);
        self.b.block = after;
        self.recent.truncate(available);
        self.variables.pop();
    }
}
