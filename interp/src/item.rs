//! Runs one work-item up to its next barrier. Calls use a stack of their own, not the host's.

use rustc_hash::FxHashMap;
use tc_ir::{Code, Launch, Op, Result, Type};

use crate::Settings;
use crate::decode::{Inst, Jump, Program, Step};
use crate::findings::Findings;
use crate::iterations::Iterations;
use crate::memory::{Memory, Pointer};

const MAX_CALL_DEPTH: usize = 10_000;

/// What the items of a launch share.
pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub memory: Memory<'a>,
    pub launch: Launch,
    /// The running group's local memory, by the step that allocated it.
    pub locals: FxHashMap<usize, Pointer>,
    /// Values on their way along an edge, into a call or out of one.
    pub transit: Vec<u64>,
    /// Present where the iterations of parallel loops take the place of work-items.
    pub iterations: Option<Iterations>,
    pub findings: Findings,
    pub steps_left: u64,
}

pub struct Frame {
    pub routine: usize,
    /// Where its registers start.
    pub base: usize,
    pub next_step: usize,
    /// How many private allocations its callers own.
    inherited: usize,
}

#[derive(Default)]
pub struct Item {
    /// Its place in the launch, without the offset, as coordinates and as one number.
    pub position: [u32; 3],
    pub number: u32,
    pub frames: Vec<Frame>,
    pub registers: Vec<u64>,
    pub allocations: Vec<Pointer>,
}

impl Item {
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a running item is in a function")
    }

    /// The step of the barrier, warp operation or call at which it has stopped.
    pub fn stopped_at(&self) -> usize {
        self.frame().next_step - 1
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Barrier,
    /// At a warp operation.
    Warp,
    Finished,
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program,
        memory: Memory<'a>,
        launch: Launch,
        settings: Settings,
    ) -> Self {
        let steps_left = settings.step_limit.unwrap_or(u64::MAX);
        Machine {
            program,
            memory,
            launch,
            locals: FxHashMap::default(),
            transit: Vec::new(),
            iterations: None,
            findings: Findings::new(settings.finds_all),
            steps_left,
        }
    }

    /// Makes the idle `item` the one at `position`.
    pub fn start(&mut self, item: &mut Item, position: [u32; 3], entry: usize, arguments: &[u64]) {
        let ([x, y, z], [width, height, _]) = (position, self.launch.global);
        (item.position, item.number) = (position, (z * height + y) * width + x);
        self.transit.clear();
        self.transit.extend(arguments);
        self.enter(item, entry);
    }

    pub fn resume(&mut self, item: &mut Item) -> Result<Stop> {
        loop {
            match self.run_frame(item)? {
                Some(inst) if inst.op == Op::Barrier => return Ok(Stop::Barrier),
                Some(inst) if inst.op.is_warp() => return Ok(Stop::Warp),
                Some(call) => self.call(item, call)?,
                None => {
                    let returned = self.program.routines[item.frame().routine].func;
                    self.leave(item);
                    if item.frames.is_empty() {
                        return Ok(Stop::Finished);
                    }
                    self.deliver_results(item, &returned.results);
                }
            }
        }
    }

    /// Runs until just after a meeting or a call, which it returns, or until the function returns.
    fn run_frame(&mut self, item: &mut Item) -> Result<Option<&'a Inst>> {
        let &Frame { base, mut next_step, .. } = item.frame();
        loop {
            let step = next_step;
            next_step += 1;
            self.steps_left =
                self.steps_left.checked_sub(1).ok_or_else(|| self.findings.out_of_steps())?;
            let registers = &mut item.registers[base..];
            match &self.program.steps[step] {
                Step::Inst(inst)
                    if matches!(inst.op, Op::Barrier | Op::Call | Op::CallIndirect)
                        || inst.op.is_warp() =>
                {
                    item.frames.last_mut().expect("it has just run").next_step = next_step;
                    return Ok(Some(inst));
                }
                Step::Inst(inst) => self.execute(item, base, step, inst)?,
                &Step::Count { counter, is_parallel } => {
                    registers[counter] = registers[counter].wrapping_add(1);
                    if is_parallel {
                        let is_first = registers[counter] == 0;
                        self.start_iteration(item, is_first);
                    }
                }
                Step::Jump(jump) => next_step = self.jump(registers, jump),
                Step::Branch(test, jumps) => {
                    next_step = self.jump(registers, &jumps[usize::from(registers[*test] == 0)]);
                }
                Step::Switch(value, cases, default) => {
                    next_step =
                        self.jump(registers, cases.get(&registers[*value]).unwrap_or(default));
                }
                Step::Return(results) => {
                    self.transit.clear();
                    self.transit.extend(results.iter().map(|&result| registers[result]));
                    return Ok(None);
                }
            }
        }
    }

    #[inline]
    fn jump(&mut self, registers: &mut [u64], jump: &Jump) -> usize {
        let moves = &self.program.moves[jump.moves.clone()];
        self.transit.clear();
        self.transit.extend(moves.iter().map(|&(_, source)| registers[source]));
        for (&(target, _), &bits) in moves.iter().zip(&self.transit) {
            registers[target] = bits;
        }
        if jump.crosses_nest {
            self.cross_nest();
        }
        jump.step
    }

    /// Starts a function on the arguments in transit.
    fn enter(&mut self, item: &mut Item, routine: usize) {
        let (callee, base) = (&self.program.routines[routine], item.registers.len());
        item.registers.extend(&self.transit);
        item.registers.extend(&callee.initial[self.transit.len()..]);
        let inherited = item.allocations.len();
        item.frames.push(Frame { routine, base, next_step: callee.first_step, inherited });
    }

    fn leave(&mut self, item: &mut Item) {
        let frame = item.frames.pop().expect("a running item is in a function");
        item.registers.truncate(frame.base);
        item.allocations.drain(frame.inherited..).for_each(|pointer| self.memory.release(pointer));
    }

    fn call(&mut self, item: &mut Item, inst: &Inst) -> Result<()> {
        let (&Frame { routine, base, .. }, step) = (item.frame(), item.stopped_at());
        let caller = &self.program.routines[routine];
        let (func, call) = (caller.func, &caller.func[inst.value]);
        let (address, args) = match inst.op {
            Op::Call => (self.program.addresses[func.text(call.symbol())], &call.args[..]),
            _ => (Pointer(item.registers[base + inst.args[0]]), &call.args[1..]),
        };
        self.transit.clear();
        let lanes = args.iter().flat_map(|&arg| caller.lanes_of(arg));
        self.transit.extend(lanes.map(|lane| item.registers[base + lane]));
        let Program { routines, externals, .. } = self.program;
        let external =
            address.function().and_then(|n| externals.get(n.checked_sub(routines.len())?));
        if let Some(external) = external.filter(|_| !caller.readers.contains_key(&inst.value)) {
            self.call_external(item, step, &external.name)?;
            self.deliver_results(item, &[Type::PTR]);
            return Ok(());
        }
        let fits = |callee: &tc_ir::Function| {
            let params = callee.params().iter().map(|&param| callee.ty(param));
            let mut readers = caller.readers.get(&inst.value).into_iter().flatten();
            params.eq(args.iter().map(|&arg| func.ty(arg)))
                && (inst.ty == Type::VOID || callee.results == [inst.ty])
                && readers
                    .all(|&read| callee.results.get(func[read].index()) == Some(&func.ty(read)))
        };
        let callee = address.function().filter(|&n| routines.get(n).is_some_and(|r| fits(r.func)));
        let Some(callee) = callee else {
            let what = "a call's pointer is not that of a function with these types";
            return Err(self.error(item, step, Code::InvalidAccess, what));
        };
        if item.frames.len() >= MAX_CALL_DEPTH {
            let what = format!("calls are nested more than {MAX_CALL_DEPTH} deep");
            return Err(self.error(item, step, Code::InterpreterLimit, &what));
        }
        self.enter(item, callee);
        Ok(())
    }

    /// Gives the results in transit to the call that has just returned, and to its `result`s.
    fn deliver_results(&self, item: &mut Item, results: &[Type]) {
        let &Frame { routine, base, .. } = item.frame();
        let (caller, (func, call)) =
            (&self.program.routines[routine], self.program.inst_at(item.stopped_at()));
        let own = (call.ty != Type::VOID).then_some((call.value, 0));
        let readers = caller.readers.get(&call.value).into_iter().flatten();
        for (value, number) in readers.map(|&read| (read, func[read].index())).chain(own) {
            let skipped = results[..number].iter().map(|ty| usize::from(ty.lanes)).sum();
            for (lane, &bits) in caller.lanes_of(value).zip(&self.transit[skipped..]) {
                item.registers[base + lane] = bits;
            }
        }
    }
}
