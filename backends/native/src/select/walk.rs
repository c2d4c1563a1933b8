//! Takes a function through selection.
//!
//! Blocks and instructions are visited backwards, so every use of a value is seen before its
//! definition. A pure instruction whose users all absorbed it is never asked for, and so is
//! skipped. Until the end, a use names an IR value through a placeholder.

use cranelift_entity::EntityRef;
use tc_ir::{Imm, Loc, Op, Result, Traits, Type, Value, ValueData};

use super::{Facts, Lower, MAX_LOCAL_BYTES, PLACEHOLDER, Selector, class_of};
use crate::calls::Calls;
use crate::layout::Layout;
use crate::listing::{Block, Edge, Exit, Run, Vreg, VregData};
use crate::registers::Class;

pub fn select<'f>(target: &mut impl Calls<'f>, layout: &Layout) -> Result<()> {
    let epochs = target.selector().survey(layout);
    for (placed, &(start, end)) in layout.blocks.iter().zip(&epochs).rev() {
        let selector = target.selector();
        (selector.block_epoch, selector.epoch) = (start, end);
        select_block(target, layout, placed.block)?;
    }
    let mut resolved = 0;
    while let Some(number) = target.selector().resolve_from(resolved) {
        let placeholder = target.selector().listing.uses[number].vreg;
        target.selector().listing.uses[number].vreg = resolve(target, placeholder)?;
        resolved = number + 1;
    }
    let selector = target.selector();
    if selector.local_bytes > MAX_LOCAL_BYTES {
        return Err(selector.refuse("more than 1 GiB of `alloc`s", Loc::UNKNOWN));
    }
    let listing = &mut *selector.listing;
    listing.local_bytes = selector.local_bytes as u32;
    listing.steps.reverse();
    listing.blocks.reverse();
    let total = listing.steps.len() as u32;
    for Block { steps, .. } in &mut listing.blocks {
        *steps = Run { start: total - steps.end, end: total - steps.start };
    }
    // A scalar float may be held in 16 bytes.
    listing.widest = [8, 16, 8];
    if selector.has_vectors {
        for Class { bank, bytes } in listing.vregs.values().map(|data| data.class) {
            listing.widest[bank as usize] = bytes.max(listing.widest[bank as usize]);
        }
    }
    Ok(())
}

/// Adds a block's steps, last first.
fn select_block<'f>(target: &mut impl Calls<'f>, layout: &Layout, id: tc_ir::Block) -> Result<()> {
    let (func, listing) = (target.selector().func, &target.selector().listing);
    let (block, first_step, first_use) = (&func[id], listing.steps.len(), listing.uses.len());
    target.selector().loc = block.exit_loc;
    let exit = reversed(target, |target| select_exit(target, layout, block))?;
    for &inst in block.insts.iter().rev() {
        let selector = target.selector();
        let facts = selector.facts[inst.index()];
        if facts.is_needed {
            let data = &func[inst];
            (selector.epoch, selector.loc) = (facts.epoch, data.loc);
            reversed(target, |target| select_instruction(target, inst, data))?;
        }
    }
    let first_param = target.selector().listing.params.len();
    for &param in &block.params {
        let class = class_of(target, param)?;
        if id != tc_ir::Block::ENTRY {
            let selector = target.selector();
            let vreg = selector.temporary(class);
            selector.facts[param.index()].vreg = Some(vreg);
            selector.listing.params.push(vreg);
        }
    }
    if id == tc_ir::Block::ENTRY {
        let vregs = reversed(target, |target| Ok(target.receive()))?;
        for (param, vreg) in block.params.iter().zip(vregs) {
            target.selector().facts[param.index()].vreg = Some(vreg);
        }
    }
    let listing = &mut target.selector().listing;
    let params = Run::new(first_param, listing.params.len());
    let steps = Run::new(first_step, listing.steps.len());
    let uses = Run::new(first_use, listing.uses.len());
    listing.blocks.push(Block { params, steps, uses, exit });
    Ok(())
}

/// Lets `add` write its steps in the order in which they run.
#[inline]
fn reversed<'f, L: Lower<'f>, T>(
    target: &mut L,
    add: impl FnOnce(&mut L) -> Result<T>,
) -> Result<T> {
    let start = target.selector().listing.steps.len();
    let result = add(target)?;
    let steps = &mut target.selector().listing.steps;
    if steps.len() > start + 1 {
        steps[start..].reverse();
    }
    Ok(result)
}

#[inline]
fn select_instruction<'f>(
    target: &mut impl Calls<'f>,
    inst: Value,
    data: &ValueData,
) -> Result<()> {
    if target.selector().has_vectors || data.ty.is_float() || data.ty == Type::REF {
        return select_with_checks(target, inst, data);
    }
    target.selector().facts[inst.index()].vreg = lower(target, inst, data)?;
    Ok(())
}

/// Does what integers and pointers need not have done, as any general register holds them.
fn select_with_checks<'f>(
    target: &mut impl Calls<'f>,
    inst: Value,
    data: &ValueData,
) -> Result<()> {
    let func = target.selector().func;
    let class = (data.ty != Type::VOID).then(|| class_of(target, inst)).transpose()?;
    // Each operand's type is checked where it is defined, but that comes later.
    for &arg in &data.args {
        if func.ty(arg).is_vector() && func.ty(arg) != data.ty {
            class_of(target, arg)?;
        }
    }
    let first_new = target.selector().listing.vregs.len();
    let result = lower(target, inst, data)?;
    let selector = target.selector();
    selector.facts[inst.index()].vreg = result;
    // A narrowing instruction is as wide as its operand, but only its result needs keeping.
    if let (Some(vreg), Some(class)) = (result.filter(|vreg| vreg.index() >= first_new), class)
        && data.op.is_pure()
        && let Some(data @ VregData { recipe: None, .. }) = selector.listing.vregs.get_mut(vreg)
    {
        data.class = class;
    }
    Ok(())
}

/// Handles what is the same on every target, and leaves the rest to this one.
#[inline(always)]
fn lower<'f>(target: &mut impl Calls<'f>, inst: Value, data: &ValueData) -> Result<Option<Vreg>> {
    let selector = target.selector();
    Ok(Some(match data.op {
        Op::Call | Op::CallIndirect => return target.call(inst),
        Op::CallResult => target.call_result(data),
        // The call and the prologue act on these.
        Op::ByValueParam => return Ok(None),
        Op::ByValue | Op::Variadic | Op::ResultPointer | Op::ResultParam => {
            selector.value(data.args[0])
        }
        Op::Alloc => selector.address_of_local(inst),
        Op::GlobalAddr => selector.address_of_symbol(data.symbol()),
        op => {
            if matches!(op, Op::StackAlloc | Op::StackRelease) {
                selector.listing.has_dynamic_stack = true;
            }
            return target.instruction(inst, data);
        }
    }))
}

fn select_exit<'f>(
    target: &mut impl Calls<'f>,
    layout: &Layout,
    block: &tc_ir::BlockData,
) -> Result<Exit> {
    Ok(match &block.exit {
        tc_ir::Exit::Jump(edge) => Exit::Jump(target.selector().edge(layout, edge)),
        tc_ir::Exit::Branch { test, edges } => {
            let selector = target.selector();
            let edges = [selector.edge(layout, &edges[0]), selector.edge(layout, &edges[1])];
            Exit::Branch(target.condition(*test), edges)
        }
        tc_ir::Exit::Switch { .. } => {
            return Err(target.selector().refuse("a `switch`", block.exit_loc));
        }
        tc_ir::Exit::Return(results) => {
            results.iter().try_for_each(|&result| class_of(target, result).map(drop))?;
            target.deliver(results)?;
            Exit::Return
        }
        tc_ir::Exit::Unreachable => Exit::Return,
    })
}

/// The value that a placeholder stands for.
fn behind(vreg: Vreg) -> Option<Value> {
    vreg.as_u32().checked_sub(PLACEHOLDER).map(Value::from_u32)
}

/// The virtual register behind a placeholder. An instruction that changes no bits, such as a
/// truncation, has its operand's placeholder as its result.
fn resolve<'f>(target: &mut impl Lower<'f>, start: Vreg) -> Result<Vreg> {
    let mut vreg = start;
    while let Some(value) = behind(vreg) {
        let selector = target.selector();
        vreg = match (selector.facts[value.index()].vreg, selector.func[value].imm) {
            (Some(next), _) => next,
            (None, Imm::Bits(bits)) => {
                let ty = selector.func.ty(value);
                class_of(target, value)?;
                target.constant(ty, bits)
            }
            (None, _) => return Err(selector.refuse("a use of no value", Loc::UNKNOWN)),
        };
    }
    let mut link = Some(start);
    while let Some(value) = link.and_then(behind) {
        link = target.selector().facts[value.index()].vreg.replace(vreg);
    }
    Ok(vreg)
}

fn count_uses(facts: &mut [Facts], values: &[Value]) {
    values.iter().for_each(|value| facts[value.index()].uses += 1);
}

impl Selector<'_> {
    /// Counts uses, asks for the instructions that have effects, and returns the epochs at which
    /// each block starts and ends.
    fn survey(&mut self, layout: &Layout) -> Vec<(u32, u32)> {
        let (func, facts, mut epoch) = (self.func, &mut *self.facts, 0);
        let mut epochs = Vec::with_capacity(layout.blocks.len());
        for block in layout.blocks.iter().map(|placed| &func[placed.block]) {
            epoch += 1;
            let start = epoch;
            for &inst in &block.insts {
                let data = &func[inst];
                count_uses(facts, &data.args);
                let own = &mut facts[inst.index()];
                (own.epoch, own.is_needed) = (epoch, data.op.has_effect());
                epoch += u32::from(data.op.has(Traits::WRITES));
            }
            count_uses(facts, block.exit.operands());
            block.exit.edges().iter().for_each(|edge| count_uses(facts, &edge.args));
            epochs.push((start, epoch));
        }
        // Growing by steps would copy them, and touch new pages each time.
        let size = func.values.len();
        self.listing.vregs.reserve(size);
        self.listing.steps.reserve(size);
        self.listing.uses.reserve(2 * size);
        epochs
    }

    /// Replaces the placeholders from use number `first` on, and stops at the first one that
    /// takes more than a look-up.
    fn resolve_from(&mut self, first: usize) -> Option<usize> {
        let facts = &*self.facts;
        let stop = self.listing.uses[first..].iter_mut().position(|operand| {
            let Some(value) = behind(operand.vreg) else { return false };
            let known = facts[value.index()].vreg.filter(|&vreg| behind(vreg).is_none());
            operand.vreg = known.unwrap_or(operand.vreg);
            known.is_none()
        });
        stop.map(|stop| first + stop)
    }

    fn edge(&mut self, layout: &Layout, edge: &tc_ir::Edge) -> Edge {
        let start = self.listing.uses.len();
        for &arg in &edge.args {
            let vreg = self.value(arg);
            self.add_use(vreg);
        }
        let args = Run::new(start, self.listing.uses.len());
        Edge { target: layout.positions[edge.target], args }
    }
}
