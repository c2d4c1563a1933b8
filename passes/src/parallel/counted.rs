//! Recognises a loop whose iterations can be counted before it starts.
//!
//! Such a loop has one exit test, which every iteration passes through. The blocks from the header
//! to that test are its *prefix*. The prefix will run once, ahead of all iterations, so apart from
//! pure arithmetic on the counters it has to do the same each time round. It may read memory: an
//! iteration that changed what it reads would decide whether a later one runs, and the two would
//! not be independent. Where the loop visibly writes the same array, we do not rely on that.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use tc_ir::analysis::Loop;
use tc_ir::{Block, Exit, Op, Space, Traits, Value};

use super::shape::Shape;
use super::updates::{self, Target};

/// A sum of values that the loop does not change; `true` marks one that is subtracted.
pub(super) type Terms = SmallVec<[(Value, bool); 2]>;

/// A header parameter that grows by the same amount in every iteration.
pub(super) struct Induction {
    pub param: Value,
    /// Its first value, or the parameter itself if the loop is entered in several ways.
    pub start: Value,
    pub step: Terms,
}

/// The loop continues while the counter is this, compared with the bound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Below { or_equal: bool },
    Above { or_equal: bool },
    Unequal,
}

pub(super) struct Counted {
    pub id: Loop,
    pub prefix: SmallVec<[Block; 2]>,
    /// Its exit is the test.
    pub test: Block,
    /// The number of the test's edge that stays in the loop.
    pub stay: usize,
    pub inductions: SmallVec<[Induction; 1]>,
    /// The test compares induction number `counter`, plus `offset` and perhaps sign-extended.
    pub counter: usize,
    pub offset: Terms,
    pub relation: Relation,
    pub bound: Value,
    pub targets: Vec<Target>,
}

impl Counted {
    /// The values that the range is computed from.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        let terms = self.inductions.iter().flat_map(|each| &each.step).chain(&self.offset);
        let starts = self.inductions.iter().map(|each| each.start);
        terms.map(|&(value, _)| value).chain(starts).chain([self.bound])
    }
}

/// Why a loop is not counted; it completes "the loop runs serially because".
pub(super) type Reason = String;

const UNCOUNTABLE: &str = "its test does not compare an integer counter with a fixed bound";

pub(super) struct Recogniser<'a> {
    shape: &'a Shape<'a>,
    id: Loop,
    /// Meaningful only for the values of loop `id`.
    varying: &'a mut SecondaryMap<Value, bool>,
}

impl<'a> Recogniser<'a> {
    pub fn new(shape: &'a Shape, id: Loop, varying: &'a mut SecondaryMap<Value, bool>) -> Self {
        Recogniser { shape, id, varying }
    }

    /// Whether `value` may differ between iterations. Valid after [`recognise`](Self::recognise).
    pub fn varies(&self, value: Value) -> bool {
        self.shape.is_defined_in(self.id, value) && self.varying[value]
    }

    pub fn recognise(&mut self) -> Result<Counted, Reason> {
        let Shape { func, dominators, loops, .. } = self.shape;
        let (test, stay) = self.exit_test()?;
        let in_prefix = |block: Block| block == test || !dominators.dominates(test, block);
        self.find_varying_values(in_prefix);
        let prefix: SmallVec<_> =
            loops.blocks(self.id).iter().copied().filter(|&block| in_prefix(block)).collect();
        self.check_prefix(&prefix, test)?;
        let inductions = (0..func[loops[self.id].header].params.len())
            .map(|position| self.induction(position))
            .collect::<Result<SmallVec<[_; 1]>, _>>()?;
        let (tested, relation, bound) = self.comparison(test, stay).ok_or(UNCOUNTABLE)?;
        let (base, offset) = self.split_sum(tested);
        let counter = inductions.iter().position(|each| each.param == base).ok_or(UNCOUNTABLE)?;
        self.check_escapes(&prefix)?;
        self.check_memory(&prefix)?;
        let Induction { param, .. } = inductions[counter];
        let targets = updates::find(self.shape, self.id, param, |value| self.varies(value))?;
        Ok(Counted {
            id: self.id,
            prefix,
            test,
            stay,
            inductions,
            counter,
            offset,
            relation,
            bound,
            targets,
        })
    }

    fn exit_test(&self) -> Result<(Block, usize), Reason> {
        let Shape { func, cfg, dominators, loops, .. } = self.shape;
        let inside = |block: Block| loops.contains(self.id, block);
        let mut exits = loops.blocks(self.id).iter().flat_map(|&block| {
            let edges = func[block].exit.edges().iter().enumerate();
            edges
                .filter(|(_, edge)| !inside(edge.target) && !self.shape.is_doomed(edge.target))
                .map(move |(number, _)| (block, number))
        });
        let (test, leave) = exits.next().ok_or("it can only end by failing")?;
        if exits.next().is_some() {
            return Err("it can break or return".into());
        }
        let mut latches = cfg.preds(loops[self.id].header).iter().filter(|pred| inside(pred.block));
        let always_tested = latches.all(|latch| dominators.dominates(test, latch.block));
        if !always_tested || !matches!(func[test].exit, Exit::Branch { .. }) {
            return Err(UNCOUNTABLE.into());
        }
        Ok((test, 1 - leave))
    }

    /// Assumes that the prefix takes the same path each time; `check_prefix` then confirms it.
    fn find_varying_values(&mut self, in_prefix: impl Fn(Block) -> bool) {
        let Shape { func, loops, .. } = self.shape;
        for &block in loops.blocks(self.id) {
            let in_prefix = in_prefix(block);
            for &param in &func[block].params {
                self.varying[param] = !in_prefix || block == loops[self.id].header;
            }
            for &inst in &func[block].insts {
                self.varying[inst] = !(in_prefix || func[inst].op.is_pure())
                    || func[inst].args.iter().any(|&arg| self.varies(arg));
            }
        }
    }

    fn check_prefix(&self, prefix: &[Block], test: Block) -> Result<(), Reason> {
        let Shape { func, cfg, dominators, .. } = self.shape;
        for inst in self.shape.insts(prefix).filter(|&inst| func[inst].op != Op::Parallel) {
            let op = func[inst].op;
            if op.has(Traits::WRITES | Traits::CONVERGENT | Traits::PINNED) {
                return Err("it writes memory before its test".into());
            } else if !op.is_pure() && self.varies(inst) {
                return Err(UNCOUNTABLE.into());
            }
        }
        let mut exits = prefix.iter().filter(|&&block| block != test).map(|&it| &func[it].exit);
        let mut inner_edges = prefix[1..].iter().flat_map(|&block| cfg.preds(block));
        if exits.any(|exit| exit.uses().any(|value| self.varies(value)))
            || inner_edges.any(|pred| dominators.dominates(test, pred.block))
        {
            return Err(UNCOUNTABLE.into());
        }
        Ok(())
    }

    fn induction(&self, position: usize) -> Result<Induction, Reason> {
        let Shape { func, cfg, loops, .. } = self.shape;
        let header = loops[self.id].header;
        let param = func[header].params[position];
        let (mut start, mut step) = (None, None);
        for pred in cfg.preds(header) {
            let arg = pred.of(func).args[position];
            if !loops.contains(self.id, pred.block) {
                start = Some(if start.is_none_or(|start| start == arg) { arg } else { param });
                continue;
            }
            let (base, terms) = self.split_sum(arg);
            if base != param
                || !func.ty(param).is_int()
                || *step.get_or_insert_with(|| terms.clone()) != terms
            {
                let name = self.describe(param);
                return Err(format!("{name} is carried between iterations, with no fixed step"));
            }
        }
        Ok(Induction { param, start: start.unwrap_or(param), step: step.unwrap_or_default() })
    }

    /// Takes from `value` all that is added to it and does not vary.
    fn split_sum(&self, mut value: Value) -> (Value, Terms) {
        let mut terms = Terms::new();
        while self.varies(value) {
            let data = &self.shape.func[value];
            let (rest, term) = match (data.op, &data.args[..]) {
                (Op::Iadd | Op::Isub, &[rest, term]) if !self.varies(term) => (rest, term),
                (Op::Iadd, &[term, rest]) if !self.varies(term) => (rest, term),
                _ => break,
            };
            terms.push((term, data.op == Op::Isub));
            value = rest;
        }
        (value, terms)
    }

    /// The condition for staying: a varying value, its relation and a fixed bound.
    fn comparison(&self, test: Block, stay: usize) -> Option<(Value, Relation, Value)> {
        let func = self.shape.func;
        let (mut condition, mut holds) = (func[test].exit.operands()[0], stay == 0);
        while let (Op::Xor, &[a, b]) = (func[condition].op, &func[condition].args[..]) {
            let (operand, flips) =
                func.as_bool(b).map(|it| (a, it)).or(func.as_bool(a).map(|it| (b, it)))?;
            (condition, holds) = (operand, holds != flips);
        }
        let &[left, right] = &func[condition].args[..] else { return None };
        let counter_is_left = self.varies(left);
        let (tested, bound) = if counter_is_left { (left, right) } else { (right, left) };
        let relation = match (func[condition].op, holds) {
            (Op::Ine, true) | (Op::Ieq, false) => Relation::Unequal,
            (op @ (Op::Slt | Op::Sle), _) => {
                let or_equal = (op == Op::Sle) == holds;
                if counter_is_left == holds {
                    Relation::Below { or_equal }
                } else {
                    Relation::Above { or_equal }
                }
            }
            _ => return None,
        };
        let tested = if func[tested].op == Op::Sext { func[tested].args[0] } else { tested };
        (!self.varies(bound)).then_some((tested, relation, bound))
    }

    /// Only the prefix dominates what follows the loop, so nothing else can be used there.
    fn check_escapes(&self, prefix: &[Block]) -> Result<(), Reason> {
        let header = &self.shape.func[prefix[0]];
        let mut values = header.params.iter().copied().chain(self.shape.insts(prefix));
        match values.find(|&it| self.varies(it) && self.shape.is_used_outside(self.id, it)) {
            Some(value) => Err(format!("{} is used after it", self.describe(value))),
            None => Ok(()),
        }
    }

    fn check_memory(&self, prefix: &[Block]) -> Result<(), Reason> {
        let (shape, func) = (self.shape, self.shape.func);
        let pointers = |blocks, traits| {
            shape.insts(blocks).filter(move |&inst| func[inst].op.has(traits)).filter_map(|inst| {
                func[inst].args.first().copied().filter(|&arg| func.ty(arg).space().is_some())
            })
        };
        let is_private = |value: Value| func.ty(value).space() == Some(Space::Private);
        let is_shared = |value: Value| match func[value].op {
            Op::Alloc => !shape.is_own_array(self.id, value),
            Op::Const => false,
            _ => !shape.is_defined_in(self.id, value),
        };
        let blocks = shape.loops.blocks(self.id);
        let bound_sources: rustc_hash::FxHashSet<_> = pointers(prefix, Traits::READS).collect();
        let mut writes_through_choice = false;
        for pointer in pointers(blocks, Traits::WRITES) {
            if bound_sources.contains(&pointer) {
                return Err("it writes the array that its bound is read from".into());
            } else if is_private(pointer) && is_shared(pointer) {
                return Err(self.shared_array(pointer));
            }
            writes_through_choice |= is_private(pointer) && func[pointer].op != Op::Alloc;
        }
        let operands = shape.insts(blocks).flat_map(|inst| func[inst].args.iter().copied());
        let mut uses = operands.chain(blocks.iter().flat_map(|&block| func[block].exit.uses()));
        match writes_through_choice.then(|| uses.find(|&it| is_private(it) && is_shared(it))) {
            Some(Some(array)) => Err(self.shared_array(array)),
            _ => Ok(()),
        }
    }

    fn shared_array(&self, array: Value) -> Reason {
        format!("it writes {}, an array that is created outside it", self.describe(array))
    }

    fn describe(&self, value: Value) -> String {
        let func = self.shape.func;
        func[value].name.map_or("a variable".to_owned(), |name| format!("`{}`", func.text(name)))
    }
}
