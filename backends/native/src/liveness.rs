//! Which values are live where, when each is next used, and which would like to share a register.
//!
//! A value that outlives its block first gets an interval of blocks, which has no holes. Holes
//! matter, though: a loop's result is not live in the loop's body. So each such value also gets a
//! bit in an ordinary data-flow problem, and values with disjoint intervals share a bit. The width
//! and the number of rounds are capped, which keeps the cost linear; past either cap the
//! intervals alone are the answer.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::layout::{Layout, Position};
use crate::listing::{Action, Edge, Listing, Use, Vreg};
use crate::registers::Reg;

const MAX_BITS: usize = 1024;
const MAX_ROUNDS: usize = 16;

/// The next use of a value that hot code does not read again.
pub const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Hint {
    Param(Vreg),
    /// As with the argument of a call.
    Pinned(Reg),
}

impl Hint {
    pub fn param(self) -> Option<Vreg> {
        if let Hint::Param(param) = self { Some(param) } else { None }
    }
}

#[derive(Clone, Copy)]
pub struct Life {
    /// The defining block.
    pub first: Position,
    /// The last block that needs the value or its slot.
    last: Position,
    bit: Option<u16>,
    /// The block in which the backward walk last met a use.
    seen_in: Position,
    pub first_use: u32,
    /// Where this value is wanted later, or what it is about to be turned into.
    pub hint: Option<Hint>,
    is_param: bool,
}

impl Life {
    pub fn is_used(&self) -> bool {
        self.seen_in != NEVER
    }

    /// Whether its slot may be reused as soon as it dies.
    pub fn is_local(&self) -> bool {
        self.first == self.last && !self.is_param
    }
}

/// It is kept from one function to the next for its memory.
#[derive(Default)]
pub struct Liveness {
    lives: Vec<Life>,
    /// The values that are not local: in order of definition, and by the end of their interval.
    by_start: Vec<Vreg>,
    by_end: Vec<Vreg>,
    /// By position, where those that end there start in `by_end`.
    endings: Vec<u32>,
    /// The uses of values in blocks other than their own.
    exposed: Vec<(Position, Vreg)>,
    edges: Vec<(Position, Position)>,
    blocks: usize,
    /// Two sets for each block: the first word of every block's set, then the second, and so on.
    live_in: Vec<u64>,
    killed: Vec<u64>,
}

impl Liveness {
    /// Also fills in each use's `is_last` and `next`.
    pub fn compute(&mut self, listing: &mut Listing, layout: &Layout) {
        let unknown = Life {
            first: 0,
            last: 0,
            bit: None,
            seen_in: NEVER,
            first_use: NEVER,
            hint: None,
            is_param: false,
        };
        refill(&mut self.lives, listing.vregs.len(), unknown);
        self.blocks = listing.blocks.len();
        self.find_intervals(listing, layout);
        self.sort_by_end();
        let width = self.share_bits();
        self.solve(listing, width.div_ceil(64));
        for position in (0..listing.blocks.len() as Position).rev() {
            self.link_uses(listing, layout, position);
        }
    }

    /// By the number of the value.
    pub fn lives(&self) -> &[Life] {
        &self.lives
    }

    pub fn of(&self, vreg: Vreg) -> &Life {
        &self.lives[vreg.index()]
    }

    /// Never true of the block's own parameters, nor of a value with a recipe.
    pub fn is_live_in(&self, vreg: Vreg, position: Position) -> bool {
        let life = self.of(vreg);
        life.first < position
            && position <= life.last
            && life.bit.is_none_or(|bit| {
                let (word, mask) = self.locate(position, bit);
                self.live_in[word] & mask != 0
            })
    }

    /// The values that are not local and whose interval ends with this block.
    pub fn ending_at(&self, position: Position) -> &[Vreg] {
        let [start, end] = [position, position + 1].map(|it| self.endings[it as usize] as usize);
        &self.by_end[start..end]
    }

    fn locate(&self, position: Position, bit: u16) -> (usize, u64) {
        (usize::from(bit / 64) * self.blocks + position as usize, 1 << (bit % 64))
    }

    fn find_intervals(&mut self, listing: &Listing, layout: &Layout) {
        let Liveness { lives, by_start, exposed, .. } = self;
        let lives = &mut lives[..];
        by_start.clear();
        exposed.clear();
        for (position, block) in (0..).zip(&listing.blocks) {
            for &param in listing.params_of(position) {
                let life = &mut lives[param.index()];
                (life.first, life.last, life.is_param) = (position, position, true);
                by_start.push(param);
            }
            for result in listing.steps_of(position).iter().filter_map(|step| step.result) {
                let life = &mut lives[result.index()];
                (life.first, life.last) = (position, position);
            }
            for &Use { vreg, .. } in listing.uses_in(block.uses) {
                let life = &mut lives[vreg.index()];
                if life.last != position && !listing.has_recipe(vreg) {
                    if life.is_local() {
                        by_start.push(vreg);
                    }
                    life.last = position;
                    exposed.push((position, vreg));
                }
            }
        }
        by_start.sort_by_key(|vreg| lives[vreg.index()].first);
        for vreg in by_start {
            let life = &mut lives[vreg.index()];
            life.last = layout.end_of_life(life.first, life.last);
            // Every back edge may write a parameter's slot.
            if let Some(range) = layout.loop_headed_by(life.first).filter(|_| life.is_param) {
                life.last = life.last.max(range.last);
            }
        }
    }

    /// A counting sort.
    fn sort_by_end(&mut self) {
        let Liveness { lives, by_start, by_end, endings, blocks, .. } = self;
        refill(endings, *blocks + 1, 0);
        by_start.iter().for_each(|vreg| endings[lives[vreg.index()].last as usize] += 1);
        let mut total = 0;
        for ending in endings.iter_mut() {
            total += *ending;
            *ending = total;
        }
        by_end.clone_from(by_start);
        for &vreg in by_start.iter() {
            let start = &mut endings[lives[vreg.index()].last as usize];
            *start -= 1;
            by_end[*start as usize] = vreg;
        }
    }

    /// Returns how many bits that takes.
    fn share_bits(&mut self) -> usize {
        let Liveness { lives, by_start, by_end, .. } = self;
        let (mut free, mut width) = (SmallVec::<[u16; 64]>::new(), 0);
        let mut ending = by_end.iter().peekable();
        for vreg in by_start {
            let first = lives[vreg.index()].first;
            while let Some(ended) = ending.next_if(|vreg| lives[vreg.index()].last < first) {
                lives[ended.index()].bit.into_iter().for_each(|bit| free.push(bit));
            }
            lives[vreg.index()].bit = free.pop().or_else(|| {
                let bit = (width < MAX_BITS).then_some(width as u16)?;
                width += 1;
                Some(bit)
            });
        }
        width
    }

    fn solve(&mut self, listing: &Listing, words: usize) {
        refill(&mut self.killed, words * self.blocks, 0);
        refill(&mut self.live_in, words * self.blocks, 0);
        for &vreg in &self.by_start {
            let life = &self.lives[vreg.index()];
            if let Some((word, mask)) = life.bit.map(|bit| self.locate(life.first, bit)) {
                self.killed[word] |= mask;
            }
        }
        for &(position, vreg) in &self.exposed {
            if let Some((word, mask)) = self.of(vreg).bit.map(|bit| self.locate(position, bit)) {
                self.live_in[word] |= mask;
            }
        }
        self.edges.clear();
        for (position, block) in listing.blocks.iter().enumerate().rev() {
            for edge in block.exit.edges() {
                self.edges.push((position as Position, edge.target));
            }
        }
        let sets = self.live_in.chunks_mut(self.blocks).zip(self.killed.chunks(self.blocks));
        sets.for_each(|(live_in, killed)| propagate(live_in, killed, &self.edges));
    }

    /// Walks a block backwards. Uses in cold code keep a value alive, but do not count as next.
    fn link_uses(&mut self, listing: &mut Listing, layout: &Layout, position: Position) {
        let block = listing.block(position);
        let (exit, steps, is_hot) = (block.exit, block.steps, !layout.is_cold(position));
        let edges = exit.edges();
        for edge in edges.iter().filter(|edge| !edge.args.is_empty()) {
            let is_hot = is_hot && !layout.is_cold(edge.target);
            let args = &mut listing.uses[edge.args.range()];
            self.link(args, position, edges, is_hot.then_some(steps.end));
            let params = listing.params_of(edge.target);
            for (arg, &param) in listing.uses_in(edge.args).iter().zip(params).filter(|_| is_hot) {
                let hint = &mut self.lives[arg.vreg.index()].hint;
                if hint.and_then(Hint::param).is_none() || edge.target <= position {
                    *hint = Some(Hint::Param(param));
                }
            }
        }
        let Listing { steps: all_steps, uses: all_uses, vregs, .. } = listing;
        let (all_uses, mut number) = (&mut all_uses[..], steps.end);
        for step in all_steps[steps.range()].iter().rev() {
            number -= 1;
            if step.uses.is_empty() {
                continue;
            }
            let uses = &mut all_uses[step.uses.range()];
            self.link(uses, position, edges, is_hot.then_some(number));
            if let (Action::Pin { .. }, true) = (step.action, is_hot) {
                for operand in uses.iter().filter(|operand| operand.is_last) {
                    let life = &mut self.lives[operand.vreg.index()];
                    if life.is_local() {
                        life.hint = operand.pin.map(Hint::Pinned);
                    }
                }
            } else if let Some(first) = uses.first().filter(|first| first.is_last)
                && let Some(result) = step.result
                && let Some(hint) = self.of(result).hint
                && vregs[first.vreg].class.bank == vregs[result].class.bank
            {
                self.lives[first.vreg.index()].hint.get_or_insert(hint);
            }
        }
    }

    /// Links the uses of one step, which in hot code comes with its number, or of one edge.
    #[inline(always)]
    fn link(&mut self, uses: &mut [Use], position: Position, edges: &[Edge], at: Option<u32>) {
        for operand in uses.iter_mut() {
            let life = self.of(operand.vreg);
            operand.next = life.first_use;
            operand.is_last = life.seen_in != position
                && (life.is_local() || !self.lives_on(operand.vreg, edges));
        }
        // Only now, so that two uses of one value say the same.
        for operand in uses {
            let life = &mut self.lives[operand.vreg.index()];
            (life.seen_in, life.first_use) = (position, at.unwrap_or(life.first_use));
        }
    }

    #[inline(never)]
    fn lives_on(&self, vreg: Vreg, edges: &[Edge]) -> bool {
        edges.iter().any(|edge| self.is_live_in(vreg, edge.target))
    }
}

/// Solves the problem for one word of the sets. `edges` has the latest block's first.
fn propagate(live_in: &mut [u64], killed: &[u64], edges: &[(Position, Position)]) {
    for _ in 0..MAX_ROUNDS {
        let mut grown = 0;
        for (from, to) in edges.iter().map(|&(from, to)| (from as usize, to as usize)) {
            let reaching = live_in[to] & !killed[from];
            grown |= reaching & !live_in[from];
            live_in[from] |= reaching;
        }
        if grown == 0 {
            return;
        }
    }
    live_in.fill(u64::MAX);
}

fn refill<T: Clone>(items: &mut Vec<T>, count: usize, item: T) {
    items.clear();
    items.resize(count, item);
}
