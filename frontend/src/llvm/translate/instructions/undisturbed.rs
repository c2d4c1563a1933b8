//! Whether some bytes of memory stay as they are between two instructions of a function.

use rustc_hash::{FxHashMap, FxHashSet};
use tc_bitcode::{self as ll, Attribute, BasicBlock, Opcode, Place, TypeKind, ValueKind};

use super::super::Mode;
use super::super::address::steps;
use super::super::intrinsics::has_no_effect;
use super::super::memory::is_lifetime_marker;

/// The most instructions that one question looks at. Past that, the answer is the cautious one.
const FUEL: u32 = 2000;
/// How deep the questions that one leads to may nest.
const MAX_DEPTH: u32 = 32;
/// Global and local memory, for both SPIR and NVPTX.
const SEPARATE_SPACES: [u32; 2] = [1, 3];

/// A range of bytes, at a constant distance from a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span<'m> {
    base: ll::Value<'m>,
    offset: i64,
    bytes: u64,
}

impl<'m> Span<'m> {
    /// Lane `lane` of the vector of type `ty` at `pointer`.
    pub fn of_lane(pointer: ll::Value<'m>, ty: ll::Type<'m>, lane: usize) -> Self {
        let whole = Span::new(pointer, ty.lanes().0);
        Span { offset: whole.offset.wrapping_add(lane as i64 * whole.bytes as i64), ..whole }
    }

    pub fn new(pointer: ll::Value<'m>, ty: ll::Type<'m>) -> Self {
        let mut span = Span { base: pointer, offset: 0, bytes: ty.size() };
        for gep in bases(pointer).take_while(|it| it.opcode() == Opcode::GetElementPtr) {
            let add = |sum: i64, bytes: Option<i64>| Some(sum.wrapping_add(bytes?));
            let mut steps = steps(gep).map(|step| step.constant_bytes());
            let Some(offset) = steps.try_fold(span.offset, add) else { break };
            span = Span { base: gep.operand(0), offset, ..span };
        }
        span
    }

    fn may_overlap(self, other: Span<'m>) -> bool {
        if self.base == other.base {
            let distance = other.offset.wrapping_sub(self.offset);
            return distance.unsigned_abs() < if distance < 0 { other.bytes } else { self.bytes };
        }
        let spaces = [self, other].map(|it| match it.base.ty().kind() {
            TypeKind::Pointer(space) => space,
            _ => 0,
        });
        spaces[0] == spaces[1] || !spaces.iter().all(|it| SEPARATE_SPACES.contains(it))
    }
}

/// `pointer`, what it is an offset from, and so on.
fn bases(pointer: ll::Value) -> impl Iterator<Item = ll::Value> {
    let is_offset =
        |it: &ll::Value| matches!(it.opcode(), Opcode::GetElementPtr | Opcode::AddrSpaceCast);
    std::iter::successors(Some(pointer), move |it| is_offset(it).then(|| it.operand(0)))
        .take(MAX_DEPTH as usize)
}

fn root(pointer: ll::Value) -> ll::Value {
    bases(pointer).last().unwrap_or(pointer)
}

/// Whether `pointer` plainly leads into the function's own storage.
pub fn is_private(pointer: ll::Value) -> bool {
    root(pointer).opcode() == Opcode::Alloca
}

/// An `alloca` that no other pointer can lead to.
fn is_variable(pointer: ll::Value) -> bool {
    pointer.opcode() == Opcode::Alloca
        && pointer.users().all(|user| match user.opcode() {
            Opcode::Load => true,
            Opcode::Store => user.operand(0) != pointer,
            Opcode::Call => is_lifetime_marker(user),
            _ => false,
        })
}

/// One question about one span.
pub struct Watch<'m> {
    mode: Mode,
    pub span: Span<'m>,
    function: ll::Value<'m>,
    /// Found when a path first leaves a block.
    predecessors: FxHashMap<BasicBlock<'m>, Vec<BasicBlock<'m>>>,
    fuel: u32,
    depth: u32,
}

impl<'m> Watch<'m> {
    pub fn new(mode: Mode, function: ll::Value<'m>, span: Span<'m>) -> Self {
        Watch { mode, span, function, predecessors: FxHashMap::default(), fuel: FUEL, depth: 0 }
    }

    /// Asks a further question, and is `None` if there have been too many.
    pub fn nested<T>(&mut self, ask: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| self.depth < MAX_DEPTH)?;
        self.depth += 1;
        let answer = ask(self);
        self.depth -= 1;
        answer
    }

    /// The stores that may write the span on the way from `from` to `to`, which it dominates.
    /// `None` if anything else may, or if the span's pointer gets another value.
    pub fn stores_between(
        &mut self,
        from: ll::Value<'m>,
        to: ll::Value<'m>,
    ) -> Option<Vec<ll::Value<'m>>> {
        let mut stores = Vec::new();
        let (mut work, mut seen) = (vec![(to.block(), Some(to))], FxHashSet::default());
        while let Some((block, end)) = work.pop() {
            let first =
                if block == from.block() { from.next() } else { block.instructions().next() };
            for inst in
                std::iter::successors(first, |it| it.next()).take_while(|&it| Some(it) != end)
            {
                self.fuel = self.fuel.checked_sub(1)?;
                match inst.opcode() {
                    _ if inst == self.span.base => return None,
                    Opcode::Store if !inst.is_atomic() => {
                        stores.extend(self.may_write(inst).then_some(inst))
                    }
                    _ => self.writes_nothing(inst)?,
                }
            }
            if block != from.block() {
                let earlier = self.predecessors_of(block).iter().filter(|&&it| seen.insert(it));
                work.extend(earlier.map(|&it| (it, None)));
            }
        }
        // The phis of a block all change at once.
        let base = self.span.base;
        let changes_with_phi =
            [from, base].map(ll::Value::opcode) == [Opcode::Phi; 2] && base.block() == from.block();
        (!changes_with_phi).then_some(stores)
    }

    fn predecessors_of(&mut self, block: BasicBlock<'m>) -> &[BasicBlock<'m>] {
        if self.predecessors.is_empty() {
            for from in self.function.blocks() {
                let exit = from.terminator();
                for index in 0..exit.successor_count() {
                    self.predecessors.entry(exit.successor(index)).or_default().push(from);
                }
            }
        }
        self.predecessors.get(&block).map_or(&[], Vec::as_slice)
    }

    fn may_write(&self, store: ll::Value<'m>) -> bool {
        let pointer = store.operand(1);
        let roots = [root(pointer), root(self.span.base)];
        let is_named =
            |it: &ll::Value| matches!(it.kind(), ValueKind::Argument | ValueKind::Variable);
        let is_restricted = |&it: &ll::Value<'m>| {
            let position = self.function.params().position(|param| param == it);
            let attributes = position.map(|at| self.function.attributes(Place::Param(at)));
            attributes.is_some_and(|it| it.has(Attribute::NO_ALIAS))
        };
        let are_apart =
            roots[0] != roots[1] && roots.iter().all(is_named) && roots.iter().any(is_restricted);
        !are_apart
            && !is_variable(pointer)
            && self.span.may_overlap(Span::new(pointer, store.operand(0).ty()))
    }

    /// `Some` if `inst` writes no memory but a function's own variables, and lets no other thread's
    /// writes be seen.
    fn writes_nothing(&mut self, inst: ll::Value<'m>) -> Option<()> {
        use Opcode::*;
        let is_harmless = match inst.opcode() {
            Load => !inst.is_atomic() && !inst.is_volatile(),
            Store => is_variable(inst.operand(1)),
            Call => return self.call_writes_nothing(inst),
            Invoke | AtomicRmw | CmpXchg | Fence | VaArg | LandingPad | Resume => false,
            _ => true,
        };
        is_harmless.then_some(())
    }

    fn call_writes_nothing(&mut self, call: ll::Value<'m>) -> Option<()> {
        let callee = Some(call.callee()).filter(|it| it.kind() == ValueKind::Function)?;
        let says_so = |it: ll::Value| it.attributes(Place::Function).has(Attribute::WRITES_NOTHING);
        if [call, callee].into_iter().any(says_so)
            || callee.name().strip_prefix("llvm.").is_some_and(has_no_effect)
        {
            return Some(());
        }
        // Unoptimised code has no such attributes yet.
        let mut body = callee.instructions().peekable();
        // In a program, the linker may put another body in the place of a weak one.
        body.peek()
            .filter(|_| self.mode == Mode::Kernel || callee.linkage() != ll::Linkage::Weak)?;
        body.try_for_each(|inst| self.nested(|watch| watch.writes_nothing(inst)))
    }
}
