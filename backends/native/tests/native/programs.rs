//! Random functions that strain the allocator and the patterns: many scalars, vectors and masks
//! live at once, shuffled along the edges of loops, cold paths and irreducible cycles, and across
//! calls.

use tc_interp::{Argument, Settings};
use tc_ir::{Block, Builder, CalleeKind, Edge, Imm, Op, Traits, Value, ValueData};
use tc_testing::{Rng, random_bits, same_bits, seeds};

use crate::operations::{Typed, typed_operations};
use crate::*;

/// The elements in each type's part of the buffer; the first half is input, the rest output.
const CELLS: i64 = 4096;

/// The operations that selection has patterns for, which are chosen more often.
const FAVOURITES: [Op; 9] =
    [Op::Select, Op::And, Op::Xor, Op::Fma, Op::Fneg, Op::Iadd, Op::Shl, Op::Flt, Op::Slt];

struct Generator<'a> {
    b: Builder<'a>,
    rng: Rng,
    operations: &'a [&'a Typed],
    types: Vec<Type>,
    lanes: u8,
    buffer: Value,
    /// The values that dominate the current block.
    scope: Vec<Value>,
    /// The types of the parameters of every join.
    state: Vec<Type>,
    /// Those of the function `shuffle`, which returns its first parameters in reverse.
    callee: Vec<Type>,
    outputs: i64,
}

fn part(scalar: Scalar) -> i64 {
    NUMBERS.iter().position(|&number| number == scalar).unwrap() as i64 * CELLS * 8
}

impl Generator<'_> {
    /// A value of this type: often a new expression with one use, as patterns need.
    fn value(&mut self, ty: Type, depth: u32) -> Value {
        let old: Vec<Value> = self.scope.iter().copied().filter(|&v| self.b.ty(v) == ty).collect();
        match self.rng.below(10) {
            0..4 if depth > 0 => self.expression(ty, depth - 1),
            0..8 if !old.is_empty() => self.rng.pick(&old),
            8 => {
                let random = random_bits(&mut self.rng, ty.scalar);
                self.b.constant(ty, self.rng.pick(&[0, 1, 2, u64::MAX, random, random]))
            }
            _ if ty.is_vector() && self.rng.one_in(3) => {
                let lane = self.value(ty.lane(), 0);
                self.b.typed(Op::Splat, ty, &[lane])
            }
            _ if ty.is_bool() => self.expression(ty, 0),
            _ => self.read(ty),
        }
    }

    fn expression(&mut self, ty: Type, depth: u32) -> Value {
        if ty == Type::BOOL && self.rng.one_in(3) {
            let mask = self.value(ty.with_lanes(self.lanes), depth + 1);
            return self.b.op(Op::AnyLane, &[mask]);
        }
        if !ty.is_vector() && self.types.contains(&ty.with_lanes(self.lanes)) && self.rng.one_in(12)
        {
            let vector = self.value(ty.with_lanes(self.lanes), depth);
            return self.b.indexed(Op::Extract, ty, &[vector], self.rng.below(self.lanes.into()));
        }
        let favours = !self.rng.one_in(3);
        let fits = |typed: &&&Typed| {
            typed.result == ty.scalar
                && (!favours || FAVOURITES.contains(&typed.op))
                && typed.operands.iter().all(|&scalar| self.types.contains(&ty.with_scalar(scalar)))
        };
        let choices: Vec<&Typed> = self.operations.iter().filter(fits).copied().collect();
        let typed = self.rng.pick(&choices);
        let mut args: Vec<Value> =
            typed.operands.iter().map(|&s| self.value(ty.with_scalar(s), depth)).collect();
        if typed.op == Op::Select
            && ty.is_float()
            && !ty.scalar.is_small_float()
            && self.rng.one_in(4)
        {
            let first = 1 + self.rng.below(2);
            args[0] = self.b.op(Op::Flt, &[args[first], args[3 - first]]);
        }
        self.b.typed(typed.op, ty, &args)
    }

    /// A pointer and an index among the inputs.
    fn input(&mut self, scalar: Scalar, lanes: u8) -> [Value; 2] {
        let start = self.b.int(Type::I64, part(scalar));
        let pointer = self.b.op(Op::PtrAdd, &[self.buffer, start]);
        let indices: Vec<Value> = self
            .scope
            .iter()
            .copied()
            .filter(|&v| {
                matches!(self.b.ty(v).scalar, Scalar::I32 | Scalar::I64)
                    && self.b.ty(v).lanes == lanes
            })
            .collect();
        if indices.is_empty() || self.rng.one_in(4) {
            return [pointer, self.b.int(vector(Scalar::I32, lanes), self.rng.range(0..=40))];
        }
        let small = self.b.op_int(Op::And, self.rng.pick(&indices), 31);
        let index = self.b.op_int(Op::Iadd, small, self.rng.range(0..=40));
        self.b[index].flags = tc_ir::Flags::NO_SIGNED_WRAP;
        [pointer, index]
    }

    fn mask(&mut self, ty: Type) -> Option<Value> {
        let wanted = ty.with_scalar(Scalar::Bool);
        self.scope.iter().copied().rfind(|&v| self.b.ty(v) == wanted).filter(|_| self.rng.one_in(4))
    }

    fn read(&mut self, ty: Type) -> Value {
        let (mask, gathers) = (self.mask(ty), self.rng.one_in(2));
        let [pointer, index] =
            self.input(ty.scalar, if mask.is_some() && gathers { ty.lanes } else { 1 });
        match mask {
            Some(mask) => self.b.typed(
                if gathers { Op::Gather } else { Op::MaskedLoad },
                ty,
                &[pointer, index, mask],
            ),
            None => self.b.typed(Op::Load, ty, &[pointer, index]),
        }
    }

    /// Overwrites some input, which a load that was moved too far would then see.
    fn write(&mut self, value: Value) {
        let ty = self.b.ty(value);
        let (mask, scatters) = (self.mask(ty), self.rng.one_in(2));
        let [pointer, index] =
            self.input(ty.scalar, if mask.is_some() && scatters { ty.lanes } else { 1 });
        match mask {
            Some(mask) => self.b.op(
                if scatters { Op::Scatter } else { Op::MaskedStore },
                &[pointer, index, value, mask],
            ),
            None => self.b.op(Op::Store, &[pointer, index, value]),
        };
    }

    fn output(&mut self, mut value: Value) {
        if self.b.ty(value).is_bool() {
            value = self.b.op(Op::MaskBits, &[value]);
        }
        let scalar = self.b.ty(value).scalar;
        self.outputs = (self.outputs + i64::from(self.b.ty(value).lanes)) % (CELLS / 2 - 16);
        let index = self
            .b
            .int(Type::I64, part(scalar) / i64::from(scalar.bytes()) + CELLS / 2 + self.outputs);
        self.b.op(Op::Store, &[self.buffer, index, value]);
    }

    fn call(&mut self) {
        let args: Vec<Value> =
            self.callee.clone().into_iter().map(|ty| self.value(ty, 0)).collect();
        let call = self.b.call(CalleeKind::Function, "shuffle", Type::VOID, &args);
        for (number, &ty) in
            self.callee.iter().rev().take(5).enumerate().filter(|_| !self.rng.one_in(3))
        {
            let result =
                ValueData::new(Op::CallResult, ty, &[call]).with_imm(Imm::Index(number as u32));
            self.scope.push(self.b.push(result));
        }
    }

    fn statements(&mut self) {
        for _ in 0..self.rng.below(6) {
            let ty = self.rng.pick(&self.types);
            let value = self.expression(ty, 2);
            match self.rng.below(24) {
                0 => self.call(),
                1..4 if !ty.is_bool() => self.write(value),
                4..10 => self.output(value),
                _ => {}
            }
            self.scope.push(value);
        }
    }

    /// A block whose first parameter is the fuel that is left.
    fn join(&mut self) -> Block {
        let block = self.b.add_block();
        self.b[block].cold = self.rng.one_in(10);
        self.b.add_param(block, Type::I32);
        self.state.iter().for_each(|&ty| _ = self.b.add_param(block, ty));
        block
    }

    fn edge(&mut self, target: Block, fuel: Value) -> Edge {
        let args = self.state.clone().into_iter().map(|ty| self.value(ty, 0));
        Edge { target, args: std::iter::once(fuel).chain(args).collect() }
    }

    fn enter(&mut self, block: Block) -> Value {
        self.b.block = block;
        self.scope.extend(&self.b[block].params);
        self.b[block].params[0]
    }

    /// Nested control flow. `around` holds the blocks that may be jumped to from inside it.
    fn region(&mut self, mut fuel: Value, around: &mut Vec<Block>, depth: u32) -> Value {
        for _ in 0..self.rng.range(1..=2) {
            self.statements();
            fuel = match self.rng.below(if depth == 0 { 1 } else { 4 }) {
                0 => self.escape(fuel, around),
                1 => self.repeat(fuel, around, depth),
                _ => self.choice(fuel, around, depth),
            };
        }
        fuel
    }

    /// Perhaps jumps away, while there is fuel.
    fn escape(&mut self, fuel: Value, around: &[Block]) -> Value {
        let (fuel, zero) = (self.b.op_int(Op::Isub, fuel, 1), self.b.int(Type::I32, 0));
        let (wants, may) = (self.value(Type::BOOL, 2), self.b.op(Op::Slt, &[zero, fuel]));
        let (test, rest) = (self.b.op(Op::And, &[wants, may]), self.b.add_block());
        let target = around[around.len() - 1 - self.rng.below(around.len()) / 2];
        let edge = self.edge(target, fuel);
        self.b.branch(test, edge, rest);
        self.b.block = rest;
        fuel
    }

    fn repeat(&mut self, fuel: Value, around: &mut Vec<Block>, depth: u32) -> Value {
        let (header, body, after) = (self.join(), self.b.add_block(), self.b.add_block());
        let edge = self.edge(header, fuel);
        self.b.exit(tc_ir::Exit::Jump(edge));
        let fuel = self.enter(header);
        let (scope, floor) = (self.scope.len(), self.b.int(Type::I32, self.rng.range(0..=24)));
        let more = self.b.op(Op::Slt, &[floor, fuel]);
        self.b.branch(more, body, after);
        self.b.block = body;
        around.push(header);
        let left = self.region(fuel, around, depth - 1);
        around.pop();
        let left = self.b.op_int(Op::Isub, left, 1);
        let edge = self.edge(header, left);
        self.b.exit(tc_ir::Exit::Jump(edge));
        self.scope.truncate(scope);
        self.b.block = after;
        fuel
    }

    /// Two arms, which now and then may jump into each other.
    fn choice(&mut self, fuel: Value, around: &mut Vec<Block>, depth: u32) -> Value {
        let (arms, after, test) =
            ([self.join(), self.join()], self.join(), self.value(Type::BOOL, 3));
        let [yes, no] = arms.map(|arm| self.edge(arm, fuel));
        self.b.branch(test, yes, no);
        let (scope, outer) = (self.scope.len(), around.len());
        around.push(after);
        around.extend(arms.iter().filter(|_| self.rng.one_in(5)));
        for arm in arms {
            let fuel = self.enter(arm);
            let fuel = self.region(fuel, around, depth - 1);
            let edge = self.edge(after, fuel);
            self.b.exit(tc_ir::Exit::Jump(edge));
            self.scope.truncate(scope);
        }
        around.truncate(outer);
        self.enter(after)
    }

    fn function(&mut self) {
        let (early, fuel) = (self.join(), self.b.int(Type::I32, 30));
        self.b[early].cold = true;
        for ty in self.state.clone() {
            let invariant = self.value(ty, 0);
            self.scope.push(invariant);
        }
        // Mostly there is no fuel on the way out, so that the function runs to its end.
        let (scope, start) = (self.scope.len(), self.join());
        let edge = self.edge(start, fuel);
        self.b.exit(tc_ir::Exit::Jump(edge));
        let fuel = self.enter(start);
        self.region(fuel, &mut vec![early, start], 2);
        for block in [self.b.block, early] {
            if block == early {
                self.scope.truncate(scope);
                self.enter(early);
            }
            for value in self.scope.clone() {
                if !self.rng.one_in(3) {
                    self.output(value);
                }
            }
            self.b.ret(&[]);
        }
    }
}

fn generate(seed: u64, level: CpuLevel, operations: &[&Typed]) -> Module {
    let mut rng = Rng::new(seed);
    let mut scalars = vec![Scalar::Bool, Scalar::I32, Scalar::F32];
    scalars.extend(NUMBERS.into_iter().filter(|_| rng.one_in(3)));
    let counts = lane_counts(level, &scalars);
    let lanes = counts[counts.len() - 1 - rng.below(counts.len()) / 2];
    let types: Vec<Type> = scalars.iter().flat_map(|&s| [Type::of(s), vector(s, lanes)]).collect();
    let mut some_types =
        |counts: &[usize]| Vec::from_iter((0..rng.pick(counts)).map(|_| rng.pick(&types)));
    let (state, callee) = (some_types(&[2, 4, 8, 16, 40]), some_types(&[1, 5, 24]));

    let mut shuffle = Function::new("shuffle");
    let params: Vec<Value> = callee.iter().map(|&ty| shuffle.add_param(Block::ENTRY, ty)).collect();
    shuffle.results = callee.iter().rev().take(5).copied().collect();
    Builder::new(&mut shuffle, Block::ENTRY).ret(&Vec::from_iter(params.into_iter().rev().take(5)));

    let mut func = Function::new("f");
    let buffer = func.add_param(Block::ENTRY, Type::PTR);
    let (b, scope) = (Builder::new(&mut func, Block::ENTRY), Vec::new());
    Generator { b, rng, operations, types, lanes, buffer, scope, state, callee, outputs: 0 }
        .function();
    Module::new(vec![func, shuffle], Vec::new())
}

#[test]
fn random_functions_agree_with_the_interpreter() {
    let operations = typed_operations();
    // These would show which NaN an operation gave, or may differ in their last bits.
    let is_exact = |typed: &&Typed| {
        let shows_nan =
            typed.op == Op::Copysign || typed.op == Op::Bitcast && Type::of(typed.result).is_int();
        !shows_nan && !typed.op.has(Traits::APPROXIMATE)
    };
    let operations: Vec<&Typed> = operations.iter().filter(is_exact).collect();
    let (mut rng, mut input) = (Rng::new(4), Vec::new());
    for scalar in NUMBERS {
        input.extend(to_bytes(scalar, (0..128).map(|_| random_bits(&mut rng, scalar))));
        input.resize((part(scalar) + CELLS * 8) as usize, 0);
    }
    for (seed, level) in seeds(25).flat_map(|seed| levels().map(move |level| (seed, level))) {
        let (module, mut expected) = (generate(seed, level, &operations), [input.clone()]);
        let settings = Settings { sanitize: false, ..Settings::default() };
        tc_interp::call(&module, "f", &[Argument::Buffer(0)], &mut expected, settings).unwrap();
        let mut builds = Vec::from_iter(
            [("all registers", None), ("few", Some(5 + seed as usize % 3))]
                .map(|(name, registers)| (name, load(&module, level, registers))),
        );
        builds.extend(is_llvms_turn(10, &mut rng).then(|| ("LLVM", optimized(&module, level))));
        for (build, code) in builds {
            let mut actual = input.clone();
            // SAFETY: the interpreter saw the function stay in the buffer.
            unsafe { code.call(&[actual.as_mut_ptr()]) };
            for scalar in NUMBERS {
                let range = part(scalar) as usize..(part(scalar) + CELLS * 8) as usize;
                let [expected, actual] = [&expected[0], &actual].map(|bytes| &bytes[range.clone()]);
                let differs = |(a, b)| !same_bits(scalar, a, b);
                let mut lanes = from_bytes(scalar, expected).zip(from_bytes(scalar, actual));
                if let Some(index) = (expected != actual).then(|| lanes.position(differs)).flatten()
                {
                    panic!("{module}\nseed {seed}, {level:?}, {build}: {scalar:?} {index} differs");
                }
            }
        }
    }
}

/// A processor without AVX-512 cannot run these, but LLVM can still say that they make sense.
#[test]
#[cfg(target_arch = "x86_64")]
fn llvm_compiles_for_the_widest_level() {
    let (operations, mut rng) = (typed_operations(), Rng::new(5));
    let operations = Vec::from_iter(&operations);
    for seed in seeds(2).filter(|_| is_llvms_turn(1, &mut rng)) {
        let module = generate(seed, CpuLevel::Avx512, &operations);
        assert!(!optimized(&module, CpuLevel::Avx512).entry.is_null());
    }
}
