//! Executes the instructions that neither call nor wait.

use tc_ir::{CheckSite, Code, Imm, Launch, Op, Result, Space, Traits, Type, ValueData, evaluate};

use crate::decode::Inst;
use crate::item::{Item, Machine};
use crate::memory::{MAX_ALLOCATED_BYTES, Pointer};
use crate::print::print;
use crate::shadow::Access;

impl<'a> Machine<'a> {
    /// Executes `inst`, which is at `step`, on the registers from `base` on.
    #[inline]
    pub fn execute(
        &mut self,
        item: &mut Item,
        base: usize,
        step: usize,
        inst: &Inst,
    ) -> Result<()> {
        let registers = &mut item.registers[base..];
        match inst.op {
            Op::Splat
            | Op::Iota
            | Op::Extract
            | Op::Insert
            | Op::Permute
            | Op::Join
            | Op::Slice
            | Op::AnyLane
            | Op::MaskBits => {
                move_lanes(registers, inst, self.data(step));
            }
            Op::PtrAdd => {
                let bytes = inst.arg_types[1].scalar.signed(registers[inst.args[1]]);
                for lane in lanes(inst.ty) {
                    registers[inst.result + lane] =
                        Pointer(registers[inst.args[0] + lane]).add(bytes).0;
                }
            }
            Op::GlobalAddr => {
                let name = self.program.inst_at(step).0.text(self.data(step).symbol());
                registers[inst.result] = self.program.addresses[name].0;
            }
            Op::GlobalId | Op::LocalId | Op::GroupId | Op::GlobalSize | Op::LocalSize => {
                let answer = query(inst.op, self.launch, item.position, self.data(step).index());
                registers[inst.result] = inst.ty.scalar.truncate(answer);
            }
            Op::Load
            | Op::MaskedLoad
            | Op::Gather
            | Op::Store
            | Op::VolatileLoad
            | Op::VolatileStore
            | Op::MaskedStore
            | Op::Scatter
            | Op::AtomicLoad
            | Op::AtomicCas
            | Op::AtomicSwap
            | Op::AtomicAdd
            | Op::AtomicAnd
            | Op::AtomicOr
            | Op::AtomicXor
            | Op::AtomicSmin
            | Op::AtomicSmax
            | Op::AtomicFadd => {
                self.access(registers, self.actor(item.number), inst);
                if !self.memory.violations.is_empty() {
                    return self.report_violations(item, step);
                }
            }
            Op::CheckBounds | Op::CheckDivisor | Op::Check => {
                if let Some((index, length)) = failure(registers, inst) {
                    let word = |this: &Self| {
                        let site = CheckSite::of(this.program.inst_at(step).0, inst.value);
                        site.failure(index, length, this.coordinates(item))
                    };
                    if inst.op != Op::CheckBounds {
                        return Err(word(self));
                    }
                    // The access that follows is the same finding.
                    return self.report((Code::InvalidAccess, inst.site, inst.site), word);
                }
            }
            Op::Print => {
                let routine = &self.program.routines[item.frame().routine];
                print(routine, &item.registers[base..], inst.value);
            }
            Op::Alloc => return self.alloc(item, base, step, inst),
            // The loop's header counts its iterations, and a returning call fills in its results.
            Op::Parallel | Op::Reduction | Op::CallResult | Op::Fence | Op::Prefetch => {}
            _ => return compute(registers, inst).ok_or_else(|| self.unsupported(step)),
        }
        Ok(())
    }

    fn data(&self, step: usize) -> &'a ValueData {
        let (func, inst) = self.program.inst_at(step);
        &func[inst.value]
    }

    fn access(&mut self, registers: &mut [u64], item: u32, inst: &Inst) {
        let (op, [pointer, index, value, replacement]) = (inst.op, inst.args);
        let writes = op.has(Traits::WRITES) && op != Op::VolatileLoad;
        // A volatile load is how C reads what others update atomically.
        let is_atomic = op.is_atomic() || op == Op::VolatileLoad || inst.is_update;
        let access = Access {
            phase: self.memory.clock.phase,
            item,
            site: inst.site,
            writes,
            is_atomic,
            repeats: false,
        };
        let ty = inst.accessed_type();
        let size = ty.scalar.bytes() as usize;
        let last = usize::from(inst.arity) - 1;
        let mask = inst.arg_types[last].is_bool().then_some(inst.args[last]);
        for lane in lanes(ty) {
            if mask.is_some_and(|mask| registers[mask + lane] == 0) {
                if !writes {
                    registers[inst.result + lane] = 0;
                }
                continue;
            }
            let signed = |register: usize| inst.arg_types[1].scalar.signed(registers[register]);
            let element = match op {
                Op::Gather | Op::Scatter => signed(index + lane),
                _ => signed(index).saturating_add(lane as i64),
            };
            let at = Pointer(registers[pointer]).add(element.saturating_mul(size as i64));
            if inst.is_store() {
                let bits = registers[value + lane];
                // Iterations that all set one flag get the JVM's result in any order.
                let repeats = self.iterations.is_some() && self.memory.holds(at, size, bits);
                self.memory.store(at, size, bits, Access { repeats, ..access });
                continue;
            }
            let loaded = self.memory.load(at, size, access);
            let stored = match op {
                Op::AtomicCas => (loaded == registers[value]).then_some(registers[replacement]),
                Op::AtomicSwap => Some(registers[value]),
                _ => op
                    .combines()
                    .and_then(|op| evaluate(op, ty.scalar, ty.scalar, &[loaded, registers[value]])),
            };
            if let Some(bits) = stored {
                self.memory.store(at, size, bits, access);
            }
            registers[inst.result + lane] = loaded;
        }
    }

    fn alloc(&mut self, item: &mut Item, base: usize, step: usize, inst: &Inst) -> Result<()> {
        let is_local = inst.ty.space() == Some(Space::Local);
        let result = base + inst.result;
        if is_local && let Some(pointer) = self.locals.get(&step) {
            item.registers[result] = pointer.0;
        }
        // Each further run gives the same storage.
        if item.registers[result] != 0 {
            return Ok(());
        }
        let Imm::Element(element) = self.data(step).imm else { unreachable!("it was verified") };
        let count = inst.arg_types[0].scalar.signed(item.registers[base + inst.args[0]]);
        let size = (count as usize).saturating_mul(element.bytes() as usize);
        let pointer = self.memory.allocate(size, is_local).ok_or_else(|| {
            let what = format!("{count} more elements do not fit in {MAX_ALLOCATED_BYTES} bytes");
            self.error(item, step, Code::InterpreterLimit, &what)
        })?;
        if is_local {
            self.locals.insert(step, pointer);
        } else {
            item.allocations.push(pointer);
        }
        item.registers[result] = pointer.0;
        Ok(())
    }
}

fn lanes(ty: Type) -> std::ops::Range<usize> {
    0..ty.lanes.into()
}

/// Executes a lane-wise operation, or returns `None` if it is none.
#[inline]
fn compute(registers: &mut [u64], inst: &Inst) -> Option<()> {
    if !inst.op.is_pure() {
        return None;
    }
    for lane in lanes(inst.ty) {
        let mut args = [0; 4];
        let args = &mut args[..inst.arity.into()];
        for (arg, register) in args.iter_mut().zip(inst.args) {
            *arg = registers[register + lane];
        }
        registers[inst.result + lane] =
            evaluate(inst.op, inst.ty.scalar, inst.arg_types[0].scalar, args)?;
    }
    Some(())
}

/// Executes an operation that moves data between lanes.
fn move_lanes(registers: &mut [u64], inst: &Inst, data: &ValueData) {
    let [first, second, ..] = inst.args;
    for lane in lanes(inst.ty) {
        let operand = || registers[first..][lanes(inst.arg_types[0])].iter();
        registers[inst.result + lane] = match inst.op {
            Op::Splat => registers[first],
            Op::Iota => lane as u64,
            Op::Extract | Op::Slice => registers[first + data.index() + lane],
            Op::Join => {
                let half = lanes(inst.arg_types[0]).len();
                registers[if lane < half { first + lane } else { second + lane - half }]
            }
            Op::Insert => registers[if lane == data.index() { second } else { first + lane }],
            Op::Permute => {
                let (pick, count) = (data.picks().nth(lane).unwrap_or(0), lanes(inst.ty).len());
                registers[if pick < count { first + pick } else { second + pick - count }]
            }
            Op::AnyLane => operand().fold(0, |any, on| any | on),
            _ => operand().rev().fold(0, |bits, on| bits << 1 | on),
        };
    }
}

fn query(op: Op, launch: Launch, position: [u32; 3], axis: usize) -> u64 {
    match op {
        Op::GlobalId => u64::from(position[axis]) + u64::from(launch.offset[axis]),
        Op::LocalId => (position[axis] % launch.local[axis]).into(),
        Op::GroupId => (position[axis] / launch.local[axis]).into(),
        Op::GlobalSize => launch.global[axis].into(),
        _ => launch.local[axis].into(),
    }
}

/// If a check fails, the index and the length in the first lane where it does.
#[inline]
fn failure(registers: &[u64], inst: &Inst) -> Option<(i64, i64)> {
    let ty = inst.arg_types[0];
    lanes(ty).find_map(|lane| {
        let tested = registers[inst.args[0] + lane];
        if inst.op != Op::CheckBounds {
            return (tested == 0).then_some((0, 0));
        }
        let length = registers[inst.args[1] + lane];
        (tested >= length).then(|| (ty.scalar.signed(tested), ty.scalar.signed(length)))
    })
}
