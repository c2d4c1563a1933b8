//! Decides which calls are not inlined, and builds them as in a [joined graph](crate::link::functions).
//!
//! A function's size shows only as it is copied, with its constants folded and its own calls
//! inlined. So a pass that reaches a new [`Verdict`] is done again, with that known from the start.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tc_ir::{
    Args, Block, Builder, Edge, Function, Imm, Loc, Op, Space, Symbol, Type, Value, ValueData,
};

use super::{Body, Chain, Frame, Mode, Round, Site};
use crate::link::functions::needs_its_kernel;

/// A call costs little beside this many instructions.
pub const LARGE: usize = 100;
/// How many instructions the further copies of a large function may add to a kernel.
pub const MAX_GROWTH: usize = 2500;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Verdict {
    #[default]
    Open,
    Large,
    Recursive,
    /// It is large, but [needs its kernel](needs_its_kernel).
    Inlined,
}

/// Where a pointer argument leads, as far as that shows by now. Calls that differ in this get
/// functions of their own, so that each parameter stays in one address space.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Private,
    Variable(Symbol),
    Other,
}

/// The calls of one function beyond this many kinds share a copy.
const MAX_VERSIONS: usize = 8;

struct Kept {
    body: Rc<Body>,
    targets: SmallVec<[Target; 4]>,
    start: Block,
    /// For each result, the private array that carries it, unless it is returned.
    cells: SmallVec<[Option<Value>; 2]>,
    /// The functions that call it, by their numbers.
    callers: Vec<usize>,
}

/// What one pass knows about the functions that it keeps.
#[derive(Default)]
pub struct Keeper {
    functions: Vec<Kept>,
    /// The numbers of each body's functions.
    versions: FxHashMap<*const Body, SmallVec<[usize; 1]>>,
    /// How many have been copied, or are being.
    started: usize,
    /// What the copies of each body but the first have added.
    growth: FxHashMap<*const Body, usize>,
    needy: Vec<usize>,
    /// The parameters of the functions.
    targets: FxHashMap<Value, Target>,
    pub has_new_verdict: bool,
}

impl Keeper {
    fn current(&self) -> Option<usize> {
        self.started.checked_sub(1)
    }

    pub fn decide(&mut self, body: &Body, verdict: Verdict) {
        self.has_new_verdict |= body.verdict.replace(verdict) != verdict;
    }

    /// Notes that `data` is about to be copied.
    pub fn observe(&mut self, data: &ValueData) {
        if self.started > 0 && needs_its_kernel(data) {
            self.prefer_inlining();
        }
    }

    /// Notes that the function which is being copied had better not be kept.
    pub fn prefer_inlining(&mut self) {
        self.needy.extend(self.current().filter(|current| self.needy.last() != Some(current)));
    }

    /// Has the large functions inlined that need their kernel, themselves or through a callee.
    pub fn settle(&mut self) {
        while let Some(number) = self.needy.pop() {
            let body = self.functions[number].body.clone();
            if body.verdict.get() == Verdict::Large {
                self.decide(&body, Verdict::Inlined);
                self.needy.append(&mut self.functions[number].callers);
            }
        }
    }
}

impl Round<'_, '_> {
    pub(super) fn keeps(&self, body: &Body) -> bool {
        match body.verdict.get() {
            Verdict::Large => self.inliner.mode == Mode::KeepLarge,
            Verdict::Recursive => true,
            Verdict::Open | Verdict::Inlined => false,
        }
    }

    /// Notes that a copy of `body` has taken `size` instructions.
    pub(super) fn weigh(&mut self, body: &Body, size: usize) {
        if size < LARGE || self.inliner.mode != Mode::KeepLarge {
            return;
        }
        let growth = self.keeper.growth.entry(body).and_modify(|it| *it += size).or_insert(0);
        let passes_reference = |func: &Function| {
            let params = func.params().iter().map(|&param| func.ty(param));
            params.chain(func.results.iter().copied()).any(|ty| ty == Type::REF)
        };
        if *growth > MAX_GROWTH
            && body.verdict.get() == Verdict::Open
            && !passes_reference(&body.func)
        {
            self.keeper.decide(body, Verdict::Large);
        }
    }

    /// Builds a call of `body`, and returns its results.
    pub(super) fn call(&mut self, body: Rc<Body>, args: &[Value], loc: Loc) -> Args {
        let number = self.function_for(&body, args);
        let caller = self.keeper.current();
        let Kept { start, cells, callers, .. } = &mut self.keeper.functions[number];
        callers.extend(caller);
        let b = &mut Builder { func: &mut self.out, block: self.block, loc };
        // An array that the callee may write must not become variables of the caller.
        let pointers = args.iter().copied().filter(|&arg| b.ty(arg).space().is_some());
        let exposed = Args::from_iter(pointers.chain(cells.iter().flatten().copied()));
        let (fork, next) = (b.typed(Op::Fork, Type::BOOL, &exposed), b.add_block());
        b[next].cold = b[b.block].cold;
        b.branch(fork, Edge::new(*start, args), next);
        (b.block, self.block) = (next, next);
        let results = body.func.results.iter().zip(cells.iter());
        let read = results.map(|(&ty, cell)| match *cell {
            Some(cell) => read_cell(b, cell, ty),
            None => b.indexed(Op::CallResult, ty, &[fork], 0),
        });
        read.collect()
    }

    fn function_for(&mut self, body: &Rc<Body>, args: &[Value]) -> usize {
        let targets = SmallVec::from_iter(args.iter().map(|&arg| self.target_of(arg)));
        let Keeper { functions, versions, .. } = &mut self.keeper;
        let versions = versions.entry(Rc::as_ptr(body)).or_default();
        let known = versions.iter().find(|&&number| functions[number].targets == targets);
        if let Some(&number) = known.or(versions.get(MAX_VERSIONS - 1)) {
            return number;
        }
        versions.push(functions.len());
        let (func, start) = (&body.func, self.out.add_block());
        for (&source, &target) in func.params().iter().zip(&targets) {
            let param = self.out.add_param(start, func.ty(source));
            self.out[param].name = func[source].name.map(|it| body.symbol_in(&mut self.out, it));
            self.keeper.targets.insert(param, target);
            self.inliner.passes_references |= func.ty(source) == Type::REF;
        }
        let returned = func.results.iter().position(|ty| ty.space().is_none());
        let results = func.results.iter().enumerate();
        let cells = results.map(|(at, &ty)| (Some(at) != returned).then(|| self.new_cell(ty)));
        let cells = cells.collect();
        let kept = Kept { body: body.clone(), targets, start, cells, callers: Vec::new() };
        self.keeper.functions.push(kept);
        self.keeper.functions.len() - 1
    }

    fn target_of(&self, mut value: Value) -> Target {
        while self.out[value].op == Op::PtrAdd {
            value = self.out[value].args[0];
        }
        match self.out[value].op {
            Op::Alloc => Target::Private,
            Op::GlobalAddr => Target::Variable(self.out[value].symbol()),
            _ => self.keeper.targets.get(&value).copied().unwrap_or(Target::Other),
        }
    }

    /// One cell serves all calls, since a result is read as soon as it is written.
    fn new_cell(&mut self, ty: Type) -> Value {
        let element = if ty.space().is_some() { Type::I64 } else { in_memory(ty) };
        let count = self.out.int(Type::I32, ty.lanes.into());
        let alloc = ValueData::new(Op::Alloc, Type::ptr(Space::Private), &[count]);
        let name = Some(self.out.intern("result"));
        let cell = ValueData { name, ..alloc.with_imm(Imm::Element(element.scalar)) };
        let cell = self.out.values.push(cell);
        self.prologue.insts.push(cell);
        cell
    }

    /// Starts on the next function that has been called, and not yet copied.
    pub(super) fn start_function(&mut self) -> Option<Frame> {
        let Kept { body, start, cells, .. } = self.keeper.functions.get(self.keeper.started)?;
        self.keeper.started += 1;
        self.block = *start;
        let name = self.inliner.name_function(&self.out.name, &body.func);
        let returned = body.func.results.iter().zip(cells).find(|(_, cell)| cell.is_none());
        let result = Args::from_iter(returned.map(|(&ty, _)| self.out.constant(ty, 0)));
        Builder::new(&mut self.out, *start).named(Op::FunctionStart, Type::VOID, &result, &name);
        let chain = Rc::new(Chain::new(body.clone(), None, self.inliner.pass));
        let site = Site { call: None, loc: Loc::UNKNOWN, chain, earlier_values: 0 };
        Some(Frame::new(body.clone(), &self.out[*start].params, Some(site)))
    }

    /// Ends the function that is being copied, where it has `results`.
    pub(super) fn finish_function(&mut self, results: &[Value], loc: Loc) {
        let cells = &self.keeper.functions[self.keeper.started - 1].cells;
        let b = &mut Builder { func: &mut self.out, block: self.block, loc };
        let mut returned = Args::new();
        for (&result, cell) in results.iter().zip(cells) {
            match *cell {
                Some(cell) => write_cell(b, cell, result),
                None => returned.push(result),
            }
        }
        b.op(Op::FunctionReturn, &returned);
        b.ret(&[]);
    }
}

fn in_memory(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(tc_ir::Scalar::I32) } else { ty }
}

fn read_cell(b: &mut Builder, cell: Value, ty: Type) -> Value {
    let first = b.int(Type::I32, 0);
    let value = b.typed(Op::Load, in_memory(ty), &[cell, first]);
    if ty.is_bool() { b.op_int(Op::Ine, value, 0) } else { value }
}

fn write_cell(b: &mut Builder, cell: Value, mut value: Value) {
    if b.ty(value).is_bool() {
        value = b.typed(Op::Zext, in_memory(b.ty(value)), &[value]);
    }
    let first = b.int(Type::I32, 0);
    b.op(Op::Store, &[cell, first, value]);
}
