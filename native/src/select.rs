//! The target-independent half of instruction selection.
//!
//! Blocks and instructions are visited backwards, so every use of a value is seen before its
//! definition. A pure instruction whose users all absorbed it is never asked for, and so is
//! skipped. Until the end, a use names an IR value through a placeholder.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use tc_ir::{Code, Diagnostic, Function, Imm, Loc, Op, Result, Symbol, Traits, Type, Value};

use crate::layout::Layout;
use crate::listing::{
    Action, Block, Condition, Edge, Exit, Listing, Recipe, Run, Step, Use, Vreg, VregData,
};
use crate::registers::{Class, Reg, RegSet};

/// Marks a [`Vreg`] that stands for the IR value numbered by its other bits.
const PLACEHOLDER: u32 = 1 << 31;

/// Keeps every offset in a frame within a 32-bit displacement.
const MAX_LOCAL_BYTES: u64 = 1 << 30;

/// The target's half of selection.
pub trait Lower<'f> {
    fn selector(&mut self) -> &mut Selector<'f>;

    /// `None` if no register holds such a value.
    fn class(&self, ty: Type) -> Option<Class>;

    fn constant(&mut self, ty: Type, bits: u64) -> Vreg;

    /// Adds the steps for an instruction, and returns where its result is.
    fn instruction(&mut self, inst: Value) -> Result<Option<Vreg>>;

    /// Sets the flags from a scalar boolean.
    fn condition(&mut self, test: Value) -> Condition;

    /// Takes the function's parameters from its caller.
    fn receive(&mut self) -> Vec<Vreg>;

    /// Puts the function's results where its caller looks for them.
    fn deliver(&mut self, results: &[Value]) -> Result<()>;
}

#[derive(Clone, Copy, Default)]
struct Facts {
    uses: u32,
    /// Counts the block starts and memory writes up to the definition; 0 for a constant.
    epoch: u32,
    is_needed: bool,
    vreg: Option<Vreg>,
}

pub struct Selector<'f> {
    pub func: &'f Function,
    listing: Listing,
    facts: Vec<Facts>,
    recipes: FxHashMap<(Class, Recipe), Vreg>,
    locals: FxHashMap<Value, u32>,
    local_bytes: u64,
    /// The epochs of the current block's start, and of the place where steps are being added.
    block_epoch: u32,
    epoch: u32,
}

impl<'f> Selector<'f> {
    /// `listing` is empty.
    pub fn new(func: &'f Function, listing: Listing) -> Self {
        Selector {
            func,
            listing,
            facts: vec![Facts::default(); func.values.len()],
            recipes: FxHashMap::default(),
            locals: FxHashMap::default(),
            local_bytes: 0,
            block_epoch: 0,
            epoch: 0,
        }
    }

    /// Asks for `value` to be computed.
    pub fn value(&mut self, value: Value) -> Vreg {
        self.facts[value.index()].is_needed = true;
        Vreg::from_u32(value.as_u32() | PLACEHOLDER)
    }

    pub fn temporary(&mut self, class: Class) -> Vreg {
        self.listing.vregs.push(VregData { class, recipe: None })
    }

    pub fn recipe(&mut self, class: Class, recipe: Recipe) -> Vreg {
        let data = VregData { class, recipe: Some(recipe) };
        *self.recipes.entry((class, recipe)).or_insert_with(|| self.listing.vregs.push(data))
    }

    /// The offset of an `alloc` in the frame's locals.
    pub fn local(&mut self, alloc: Value) -> u32 {
        let data = &self.func[alloc];
        let Imm::Element(element) = data.imm else { unreachable!("an alloc has an element") };
        let count = self.func.as_int(data.args[0]).map_or(u64::MAX, |count| count as u64);
        self.locals.get(&alloc).copied().unwrap_or_else(|| {
            let offset = self.reserve(count.saturating_mul(element.bytes().into()));
            self.locals.insert(alloc, offset);
            offset
        })
    }

    /// The offset of new room in the frame's locals.
    pub fn reserve(&mut self, bytes: u64) -> u32 {
        let bytes = bytes.clamp(1, MAX_LOCAL_BYTES + 1);
        let offset = self.local_bytes.next_multiple_of(bytes.next_power_of_two().min(64));
        self.local_bytes = offset + bytes;
        offset.min(MAX_LOCAL_BYTES) as u32
    }

    pub fn note_call(&mut self, callee: Symbol) {
        self.listing.returns_twice |= tc_ir::External::returns_twice(self.func.text(callee));
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.facts[value.index()].uses == 1
    }

    /// Whether `value` is defined in the current block, so that repeating it here moves no work
    /// into a loop.
    pub fn is_near(&self, value: Value) -> bool {
        self.facts[value.index()].epoch >= self.block_epoch
    }

    /// Whether `value` is an `op` that its only user may compute here, as part of itself.
    pub fn can_absorb(&self, value: Value, op: Op) -> bool {
        let Facts { uses, epoch, .. } = self.facts[value.index()];
        let oldest = if op.has(Traits::READS) { self.epoch } else { self.block_epoch };
        self.func[value].op == op && uses == 1 && epoch >= oldest
    }

    /// `x`, if `value` is `xor x, all ones`.
    pub fn as_not(&self, value: Value) -> Option<Value> {
        let data = &self.func[value];
        let ones = Some(data.ty.scalar.truncate(u64::MAX));
        match (data.op, &data.args[..]) {
            (Op::Xor, &[x, y]) if self.func.as_bits(y) == ones => Some(x),
            (Op::Xor, &[x, y]) if self.func.as_bits(x) == ones => Some(y),
            _ => None,
        }
    }

    pub fn machine(&mut self, number: usize, result: Option<Vreg>, uses: &[Vreg]) {
        let uses = self.add_uses(uses.iter().map(|&vreg| (vreg, None)));
        self.listing.steps.push(Step { action: Action::Machine(number as u32), result, uses });
    }

    pub fn pin(&mut self, pins: &[(Vreg, Reg)], clobbers: RegSet) {
        let uses = self.add_uses(pins.iter().map(|&(vreg, reg)| (vreg, Some(reg))));
        self.listing.steps.push(Step { action: Action::Pin { clobbers }, result: None, uses });
    }

    pub fn arrive(&mut self, vreg: Vreg, reg: Reg) {
        let step = Step { action: Action::Arrive(reg), result: Some(vreg), uses: Run::default() };
        self.listing.steps.push(step);
    }

    /// The error for `what`, which the back end cannot compile.
    pub fn refuse(&self, what: impl std::fmt::Display, loc: Loc) -> Diagnostic {
        let message = format!("`{}` has {what}, which has no machine code", self.func.name);
        Diagnostic::new(Code::NoMachineCode, message).at(self.func, loc)
    }

    fn add_uses(&mut self, uses: impl Iterator<Item = (Vreg, Option<Reg>)>) -> Run {
        let start = self.listing.uses.len();
        self.listing.uses.extend(uses.map(|(vreg, pin)| Use {
            vreg,
            pin,
            is_last: false,
            next: 0,
        }));
        Run::new(start, self.listing.uses.len())
    }

    /// Counts uses, and returns the epochs at which each block starts and ends.
    fn survey(&mut self, layout: &Layout) -> Vec<(u32, u32)> {
        let (mut epoch, mut size) = (0, 0);
        let mut epochs = Vec::with_capacity(layout.blocks.len());
        for block in layout.blocks.iter().map(|placed| &self.func[placed.block]) {
            epoch += 1;
            let start = epoch;
            for &inst in &block.insts {
                let data = &self.func[inst];
                data.args.iter().for_each(|arg| self.facts[arg.index()].uses += 1);
                self.facts[inst.index()].epoch = epoch;
                epoch += u32::from(data.op.has(Traits::WRITES));
            }
            block.exit.uses().for_each(|arg| self.facts[arg.index()].uses += 1);
            size += block.insts.len() + block.params.len() + 1;
            epochs.push((start, epoch));
        }
        self.listing.vregs.reserve(size + size / 4);
        self.listing.steps.reserve(size + size / 4);
        self.listing.uses.reserve(size * 3);
        epochs
    }

    fn edge(&mut self, layout: &Layout, edge: &tc_ir::Edge) -> Edge {
        let start = self.listing.uses.len();
        for &arg in &edge.args {
            let vreg = self.value(arg);
            self.add_uses([(vreg, None)].into_iter());
        }
        let args = Run::new(start, self.listing.uses.len());
        Edge { target: layout.positions[edge.target], args }
    }
}

pub fn select<'f>(target: &mut impl Lower<'f>, layout: &Layout) -> Result<Listing> {
    let epochs = target.selector().survey(layout);
    for (placed, &(start, end)) in layout.blocks.iter().zip(&epochs).rev() {
        let selector = target.selector();
        (selector.block_epoch, selector.epoch) = (start, end);
        select_block(target, layout, placed.block)?;
    }
    for number in 0..target.selector().listing.uses.len() {
        let placeholder = target.selector().listing.uses[number].vreg;
        target.selector().listing.uses[number].vreg = resolve(target, placeholder)?;
    }
    let selector = target.selector();
    if selector.local_bytes > MAX_LOCAL_BYTES {
        return Err(selector.refuse("more than 1 GiB of `alloc`s", Loc::UNKNOWN));
    }
    let mut listing = std::mem::take(&mut selector.listing);
    listing.local_bytes = selector.local_bytes as u32;
    listing.steps.reverse();
    listing.blocks.reverse();
    let total = listing.steps.len() as u32;
    for Block { steps, .. } in &mut listing.blocks {
        *steps = Run { start: total - steps.end, end: total - steps.start };
    }
    Ok(listing)
}

/// Adds a block's steps, last first.
fn select_block<'f>(target: &mut impl Lower<'f>, layout: &Layout, id: tc_ir::Block) -> Result<()> {
    let block = &target.selector().func[id];
    let first_step = target.selector().listing.steps.len();
    let exit = reversed(target, |target| select_exit(target, layout, block))?;
    for &inst in block.insts.iter().rev() {
        let selector = target.selector();
        let facts = selector.facts[inst.index()];
        if facts.is_needed || selector.func[inst].op.has_effect() {
            selector.epoch = facts.epoch;
            reversed(target, |target| select_instruction(target, inst))?;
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
        let vregs = reversed(target, |target| target.receive());
        for (param, vreg) in block.params.iter().zip(vregs) {
            target.selector().facts[param.index()].vreg = Some(vreg);
        }
    }
    let listing = &mut target.selector().listing;
    let params = Run::new(first_param, listing.params.len());
    listing.blocks.push(Block { params, steps: Run::new(first_step, listing.steps.len()), exit });
    Ok(())
}

/// Lets `add` write its steps in the order in which they run.
fn reversed<'f, L: Lower<'f>, T>(target: &mut L, add: impl FnOnce(&mut L) -> T) -> T {
    let start = target.selector().listing.steps.len();
    let result = add(target);
    target.selector().listing.steps[start..].reverse();
    result
}

fn select_instruction<'f>(target: &mut impl Lower<'f>, inst: Value) -> Result<()> {
    let has_result = target.selector().func.ty(inst) != Type::VOID;
    let class = has_result.then(|| class_of(target, inst)).transpose()?;
    let is_pure = target.selector().func[inst].op.is_pure();
    let first_new = target.selector().listing.vregs.len();
    let result = target.instruction(inst)?;
    let selector = target.selector();
    selector.facts[inst.index()].vreg = result;
    // A narrowing instruction is as wide as its operand, but only its result needs keeping.
    if let (Some(vreg), Some(class)) = (result.filter(|vreg| vreg.index() >= first_new), class)
        && is_pure
        && let Some(data @ VregData { recipe: None, .. }) = selector.listing.vregs.get_mut(vreg)
    {
        data.class = class;
    }
    Ok(())
}

fn select_exit<'f>(
    target: &mut impl Lower<'f>,
    layout: &Layout,
    block: &tc_ir::BlockData,
) -> Result<Exit> {
    Ok(match &block.exit {
        tc_ir::Exit::Jump(edge) => Exit::Jump(target.selector().edge(layout, edge)),
        tc_ir::Exit::Branch { test, edges } => {
            let edges = edges.each_ref().map(|edge| target.selector().edge(layout, edge));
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

pub fn class_of<'f>(target: &mut impl Lower<'f>, value: Value) -> Result<Class> {
    let data = &target.selector().func[value];
    let class = target.class(data.ty);
    class.ok_or_else(|| target.selector().refuse(format_args!("the type {}", data.ty), data.loc))
}

/// The virtual register behind a placeholder. An instruction that changes no bits, such as a
/// truncation, has its operand's placeholder as its result.
fn resolve<'f>(target: &mut impl Lower<'f>, start: Vreg) -> Result<Vreg> {
    let behind = |vreg: Vreg| vreg.as_u32().checked_sub(PLACEHOLDER).map(Value::from_u32);
    let known =
        behind(start).map_or(Some(start), |value| target.selector().facts[value.index()].vreg);
    if let Some(vreg) = known.filter(|&vreg| behind(vreg).is_none()) {
        return Ok(vreg);
    }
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
