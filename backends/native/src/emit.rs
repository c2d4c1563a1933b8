//! The one pass that allocates registers and writes bytes, as far as it is the same on every
//! target: blocks, edges and the shape of loops.

use std::ops::Range;

use tc_ir::{CpuLevel, Type};

use crate::alloc::{Allocator, Move};
use crate::buffer::{Buffer, Label, Region};
use crate::function::Body;
use crate::layout::{Layout, Position};
use crate::listing::{Action, Condition, Edge, Exit, Listing, Step, Use};
use crate::pseudo::{Constraints, Expansion, Pseudo};
use crate::registers::RegSet;

/// A header of at most this many steps that only decides whether to go on is repeated at the
/// bottom of its loop.
const MAX_REPEATED_STEPS: usize = 3;

/// A frame is touched at this interval as it grows, so that it cannot step over a guard page.
pub const PROBE_BYTES: u32 = 2048;

/// The target's half of the pass.
pub trait Assembler {
    const LOOP_ALIGNMENT: usize;

    fn buffer(&mut self) -> &mut Buffer;

    /// Must leave the flags alone.
    fn transfer(&mut self, transfer: Move);

    /// Finds registers for the target's instruction `number`, finishes the step and encodes it.
    fn instruction(&mut self, number: u32, uses: &[Use], allocator: &mut Allocator);

    fn jump(&mut self, condition: Option<Condition>, label: Label);

    /// Adds instructions that do nothing, until the region's size is a multiple of `bytes`.
    fn pad(&mut self, bytes: usize);

    /// Writes the epilogue here, and then in its own region the prologue, for a frame of `bytes`.
    fn frame(&mut self, bytes: u32, saved: RegSet);

    #[inline]
    fn flush(&mut self, allocator: &mut Allocator) {
        if !allocator.moves.is_empty() {
            allocator.moves.iter().for_each(|&transfer| self.transfer(transfer));
            allocator.moves.clear();
        }
    }
}

/// The code of a loop's header, which ends by leaving for `exit` on `condition`.
struct LoopTest {
    header: Position,
    bytes: Range<usize>,
    condition: Condition,
    exit: Label,
    body: Label,
}

struct Emitter<'a, 'b, A> {
    listing: &'a Listing,
    level: CpuLevel,
    layout: &'a Layout,
    allocator: &'b mut Allocator<'a>,
    assembler: &'b mut A,
    /// By position: where forward edges lead, and where back edges do.
    labels: Vec<[Label; 2]>,
    epilogue: Label,
    position: Position,
    /// What the current block can fall through to.
    following: Option<Label>,
    loop_test: Option<LoopTest>,
    moves: [Vec<Move>; 2],
}

/// Writes a function's body, and stops in the hot region where its epilogue belongs.
pub fn emit_body<'a>(
    &Body { listing, level, .. }: &Body<'a>,
    layout: &'a Layout,
    allocator: &mut Allocator<'a>,
    assembler: &mut impl Assembler,
) {
    let buffer = assembler.buffer();
    buffer.bytes.reserve(listing.steps.len() * 8);
    let labels = listing.blocks.iter().map(|_| [buffer.label(), buffer.label()]).collect();
    let epilogue = buffer.label();
    let mut emitter = Emitter {
        listing,
        level,
        layout,
        allocator,
        assembler,
        labels,
        epilogue,
        position: 0,
        following: None,
        loop_test: None,
        moves: Default::default(),
    };
    (0..listing.blocks.len() as Position).for_each(|position| emitter.block(position));
    assembler.buffer().switch(Region::Hot);
    assembler.buffer().bind(epilogue);
}

impl<A: Assembler> Emitter<'_, '_, A> {
    fn block(&mut self, position: Position) {
        let (block, is_cold) = (self.listing.block(position), self.layout.is_cold(position));
        self.position = position;
        self.following = self.following(is_cold);
        let [forward, back] = self.labels[position as usize];
        self.assembler.buffer().switch(if is_cold { Region::Cold } else { Region::Hot });
        self.assembler.buffer().bind(forward);
        self.allocator.enter(position);
        self.assembler.flush(self.allocator);
        if self.heads_innermost_loop() && !self.is_loop_test() {
            self.assembler.pad(A::LOOP_ALIGNMENT);
        }
        self.assembler.buffer().bind(back);
        for (number, step) in (block.steps.start..).zip(self.listing.steps_of(position)) {
            self.step(number, step);
        }
        match &block.exit {
            Exit::Jump(edge) => {
                self.allocator.follow(edge, &mut self.moves[0]);
                self.finish_with(edge, 0);
            }
            Exit::Branch(condition, edges) => self.branch(*condition, edges),
            Exit::Return => self.go_to(self.epilogue),
        }
        self.allocator.leave();
    }

    fn following(&self, is_cold: bool) -> Option<Label> {
        let mut later = self.position + 1..self.listing.blocks.len() as Position;
        let label = |position: Position| self.labels[position as usize][0];
        if is_cold {
            // A hot block in between may add the code of its edges to the cold region.
            later.next().filter(|&next| self.layout.is_cold(next)).map(label)
        } else {
            Some(later.find(|&next| !self.layout.is_cold(next)).map_or(self.epilogue, label))
        }
    }

    fn step(&mut self, number: u32, step: &Step) {
        let uses = self.allocator.begin(number, step);
        self.assembler.buffer().mark(step.loc);
        match step.action {
            Action::Pseudo(pseudo, ty) => self.pseudo(pseudo, ty, uses),
            Action::Machine(inst) => self.assembler.instruction(inst, uses, self.allocator),
            Action::Pin { clobbers } => {
                self.allocator.pin(uses, clobbers);
                self.assembler.flush(self.allocator);
            }
            Action::Arrive(reg) => _ = self.allocator.finish(Some(reg)),
        }
    }

    #[inline(never)]
    fn pseudo(&mut self, pseudo: &Pseudo, ty: Type, uses: &[Use]) {
        let (result, assigned) = self.allocator.assign(pseudo.constraints, uses);
        self.assembler.flush(self.allocator);
        let operands = match pseudo.constraints {
            Constraints::Fixed(registers, _) => registers,
            _ => &assigned,
        };
        let (buffer, result) = (self.assembler.buffer(), result.unwrap_or_else(|| operands[0]));
        (pseudo.expand)(&mut Expansion { buffer, level: self.level, ty, result, operands });
    }

    fn heads_innermost_loop(&self) -> bool {
        self.layout.loop_headed_by(self.position).is_some_and(|range| range.is_innermost)
    }

    /// Whether the current block is a short header that either leaves its loop or goes on into it.
    fn is_loop_test(&self) -> bool {
        let block = self.listing.block(self.position);
        let Exit::Branch(_, edges) = &block.exit else { return false };
        self.heads_innermost_loop()
            && block.steps.range().len() <= MAX_REPEATED_STEPS
            && edges.iter().all(|e| e.target > self.position && !self.layout.is_cold(e.target))
            && self.leaves_loop(&edges[0]) != self.leaves_loop(&edges[1])
    }

    fn leaves_loop(&self, edge: &Edge) -> bool {
        self.layout.loop_at(self.position).is_some_and(|range| !range.contains(edge.target))
    }

    fn label(&self, edge: &Edge) -> Label {
        self.labels[edge.target as usize][usize::from(edge.target <= self.position)]
    }

    fn branch(&mut self, condition: Condition, edges: &[Edge; 2]) {
        // The likelier edge goes first, in case both lead to a block that has no registers yet.
        let rarity = |edge: &Edge| (self.layout.is_cold(edge.target), self.leaves_loop(edge));
        let rarities = [rarity(&edges[0]), rarity(&edges[1])];
        let likely = usize::from(rarities[1] < rarities[0]);
        for side in [likely, 1 - likely] {
            self.allocator.follow(&edges[side], &mut self.moves[side]);
        }
        // The conditional jump takes one edge, and the code after it the other.
        let falls = |side: usize| Some(self.label(&edges[side])) == self.following;
        let repeats = edges[likely].target <= self.position && !rarities[1 - likely].0;
        let jumps = repeats || falls(1 - likely) && !falls(likely);
        let mut taken = if jumps { likely } else { 1 - likely };
        let is_rare = rarities[taken] > rarities[1 - taken] && !self.layout.is_cold(self.position);
        if !is_rare && !self.moves[taken].is_empty() && self.moves[1 - taken].is_empty() {
            taken = 1 - taken;
        }
        let condition = condition.negated_if(taken == 1);
        let header = self.labels[self.position as usize][1];
        let test_bytes = self.assembler.buffer().movable_since(header);

        let mut exit = self.label(&edges[taken]);
        if self.moves[taken].is_empty() {
            self.assembler.jump(Some(condition), exit);
        } else if is_rare {
            exit = self.assembler.buffer().label();
            self.assembler.jump(Some(condition), exit);
            self.assembler.buffer().switch(Region::Cold);
            self.assembler.buffer().bind(exit);
            self.detour(&edges[taken], taken);
            self.assembler.buffer().switch(Region::Hot);
        } else {
            let skip = self.assembler.buffer().label();
            self.assembler.jump(Some(condition.negated_if(true)), skip);
            self.detour(&edges[taken], taken);
            self.assembler.buffer().bind(skip);
        }
        if is_rare && self.is_loop_test() {
            self.assembler.pad(A::LOOP_ALIGNMENT);
            let (header, body) = (self.position, self.assembler.buffer().label());
            self.assembler.buffer().bind(body);
            self.loop_test =
                test_bytes.map(|bytes| LoopTest { header, bytes, condition, exit, body });
        }
        self.finish_with(&edges[1 - taken], 1 - taken);
    }

    /// Takes an edge from a place that cannot fall through.
    fn detour(&mut self, edge: &Edge, side: usize) {
        self.moves[side].iter().for_each(|&transfer| self.assembler.transfer(transfer));
        self.assembler.jump(None, self.label(edge));
    }

    /// Takes an edge at the end of the block.
    fn finish_with(&mut self, edge: &Edge, side: usize) {
        self.moves[side].iter().for_each(|&transfer| self.assembler.transfer(transfer));
        match &self.loop_test {
            // The registers are now as at the header, so its very bytes serve here too.
            Some(test) if test.header == edge.target && !self.layout.is_cold(self.position) => {
                if let Some(step) = self.listing.block(test.header).steps.range().last() {
                    self.assembler.buffer().mark(self.listing.steps[step].loc);
                }
                self.assembler.buffer().bytes.extend_from_within(test.bytes.clone());
                self.assembler.jump(Some(test.condition.negated_if(true)), test.body);
                self.go_to(test.exit);
            }
            _ => self.go_to(self.label(edge)),
        }
    }

    fn go_to(&mut self, label: Label) {
        if self.following != Some(label) {
            self.assembler.jump(None, label);
        }
    }
}
