//! Rewrites what a CPU level cannot do into what it can.
//!
//! Afterwards there is no `switch`, and every instruction is one that the back end selects for.
//! Division, variable vector shifts and `float_to_int` are left only where the machine's
//! instruction gives the IR's answer. An expansion builds its parts through the same rules, so it
//! may use operations that need expanding themselves.

mod addresses;
mod divide;
mod float;
mod indices;
mod integer;
mod lanes;
mod rules;
mod switch;

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use tc_ir::{
    Block, Builder, Compilation, CpuLevel, Exit, Function, Op, Scalar, Space, Type, Value,
    ValueData, small_floats,
};

use rules::Rule;

/// Whether the back end has code of its own for an intrinsic of this type.
pub type Selects = fn(Op, Type, CpuLevel) -> bool;

pub fn legalize(
    func: &mut Function,
    level: CpuLevel,
    selects: Selects,
    compilation: &mut Compilation,
) {
    crate::run_stage("legalize", func, compilation, |func, _| {
        let cfg = func.cfg();
        let (builder, (dummies, slices)) = (Builder::new(func, Block::ENTRY), Default::default());
        let mut legalizer =
            Legalizer { builder, level, selects, dummies, slices, has_aliases: false };
        cfg.order().iter().for_each(|&block| legalizer.block(block));
        if legalizer.has_aliases {
            func.resolve_aliases();
        }
        indices::widen(func, cfg.order());
        if level == CpuLevel::Neon {
            cfg.order().iter().for_each(|&block| addresses::share(func, block));
        }
    });
}

struct Legalizer<'f> {
    builder: Builder<'f>,
    level: CpuLevel,
    selects: Selects,
    /// For the current block: what lanes that are off may read and write, by address space.
    dummies: Vec<(Space, Value)>,
    /// Likewise four lanes of a vector, by the first.
    slices: FxHashMap<(Value, u8), Value>,
    has_aliases: bool,
}

impl Legalizer<'_> {
    fn block(&mut self, block: Block) {
        self.builder.block = block;
        let func = &*self.builder.func;
        let needs_rule = |&inst: &Value| self.rule(&func[inst]).is_some();
        if let Some(first) = self[block].insts.iter().position(needs_rule) {
            self.dummies.clear();
            self.slices.clear();
            self.rebuild_from(first);
        }
        if let Exit::Switch { .. } = self[block].exit {
            self.lower_switch(block);
        }
    }

    /// Legalises the current block's instructions from the one at `first`.
    fn rebuild_from(&mut self, first: usize) {
        let block = self.builder.block;
        for inst in self[block].insts.split_off(first) {
            if self.has_aliases {
                self.resolve_args(inst);
            }
            let Some(rule) = self.rule(&self[inst]) else {
                self.builder.keep(inst);
                continue;
            };
            self.builder.loc = self[inst].loc;
            let first_new = self.values.next_key();
            let result = self.expand(rule, &self[inst].clone());
            self.substitute(inst, result, first_new);
        }
    }

    /// Makes `inst` yield `result`. If that is the new instruction that ends the block, `inst`
    /// becomes it. Otherwise the uses of `inst` have to be found, by a walk over the function.
    fn substitute(&mut self, inst: Value, result: Value, first_new: Value) {
        let block = self.builder.block;
        // A vector may be among the `slices`.
        if result < first_new
            || self[block].insts.last() != Some(&result)
            || self.ty(result).is_vector()
        {
            self.has_aliases = true;
            return self.replace(inst, result);
        }
        self[inst] = ValueData { name: self[inst].name, ..self[result].clone() };
        self[block].insts.pop();
        self.builder.keep(inst);
    }

    fn by_meaning(&mut self, data: &ValueData) -> Value {
        let intrinsic = data.op.intrinsic().expect("only an intrinsic has this rule");
        self.built_by(|b| (intrinsic.meaning)(b, &data.args))
    }

    /// Legalises what `build` adds, which knows nothing of the rules.
    fn built_by(&mut self, build: impl FnOnce(&mut Builder) -> Value) -> Value {
        let first = self[self.builder.block].insts.len();
        let result = build(&mut self.builder);
        self.rebuild_from(first);
        self.resolve(result)
    }

    fn expand(&mut self, rule: Rule, data: &ValueData) -> Value {
        match rule {
            Rule::Meaning => self.by_meaning(data),
            Rule::Widen => self.built_by(|b| small_floats::widened(b, data)),
            Rule::Promote => self.promote(data),
            Rule::Divide => self.divide(data),
            Rule::MaskCount => self.mask_count(data),
            Rule::ByIntegers => self.by_integers(data),
            Rule::Saturate => self.saturate(data),
            Rule::Library => self.library_call(data),
            Rule::ByMasks => self.by_masks(data),
            Rule::LaneByLane => self.lane_by_lane(data),
            Rule::PickByLanes => self.pick_by_lanes(data),
            Rule::AccessByLanes => self.access_by_lanes(data),
        }
    }

    /// Adds an instruction, or what it expands to.
    fn push(&mut self, data: ValueData) -> Value {
        match self.rule(&data) {
            Some(rule) => self.expand(rule, &data),
            None => self.builder.push(data),
        }
    }

    fn typed(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.push(ValueData::new(op, ty, args))
    }

    /// An operation whose result has the type of its last operand.
    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.typed(op, self.ty(args[args.len() - 1]), args)
    }

    fn op_int(&mut self, op: Op, left: Value, right: i64) -> Value {
        let ty = self.ty(left);
        let right = self.int(ty, right);
        self.op(op, &[left, right])
    }

    fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.typed(op, self.ty(left).with_scalar(Scalar::Bool), &[left, right])
    }

    fn compare_int(&mut self, op: Op, left: Value, right: i64) -> Value {
        let ty = self.ty(left);
        let right = self.int(ty, right);
        self.compare(op, left, right)
    }

    fn negate(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let zero = self.int(ty, 0);
        self.op(Op::Isub, &[zero, value])
    }

    /// Extends an integer to `scalar`, at once if it is a constant.
    fn extend(&mut self, op: Op, value: Value, scalar: Scalar) -> Value {
        let (from, to) = (self.ty(value), self.ty(value).with_scalar(scalar));
        match self.as_bits(value) {
            Some(bits) if op == Op::Sext => self.int(to, from.scalar.signed(bits)),
            Some(bits) => self.constant(to, bits),
            None => self.typed(op, to, &[value]),
        }
    }
}

impl Deref for Legalizer<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.builder.func
    }
}

impl DerefMut for Legalizer<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.builder.func
    }
}
