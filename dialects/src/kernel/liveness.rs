//! Where values are live, as ranges of statement positions.
//!
//! Each value is followed from its uses back to its definition. Many long-lived values would make
//! that quadratic, so the work has a budget; past it, ranges are unknown and variables stay apart.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use tc_ir::analysis::Cfg;
use tc_ir::{Block, Function, Value};

use super::{Form, Forms};

const WORK_PER_POSITION: usize = 64;

/// Sorted and disjoint. Each runs from a definition up to, but without, the last statement that
/// reads it; so that statement may assign to the same variable.
#[derive(Clone, Default)]
pub struct Ranges(SmallVec<[(u32, u32); 2]>);

pub struct Liveness<'a> {
    cfg: &'a Cfg,
    forms: &'a Forms,
    /// The position of each block's parameters, and the first one past its exit.
    spans: SecondaryMap<Block, (u32, u32)>,
    definitions: SecondaryMap<Value, u32>,
    /// Sorted by value.
    uses: Vec<(Value, Block, u32)>,
    /// The value that was last found to be live on entry.
    live_in: SecondaryMap<Block, Option<Value>>,
    budget: usize,
}

impl<'a> Liveness<'a> {
    /// Prepares to follow the values that `is_wanted`.
    pub fn new(
        func: &Function,
        cfg: &'a Cfg,
        forms: &'a Forms,
        is_wanted: impl Fn(Value) -> bool,
    ) -> Self {
        let mut spans = SecondaryMap::with_capacity(func.blocks.len());
        let mut definitions = SecondaryMap::with_capacity(func.values.len());
        let mut uses = Vec::new();
        let mut position = 0;
        for &block in cfg.order() {
            let start = position;
            let mut read = |value, position| {
                forms.leaves(func, value, &mut |leaf| {
                    uses.extend(is_wanted(leaf).then_some((leaf, block, position)));
                });
            };
            func[block].params.iter().for_each(|&param| definitions[param] = start);
            for inst in forms.statements(func, block) {
                position += 1;
                definitions[inst] = position;
                func[inst].args.iter().for_each(|&arg| read(arg, position));
            }
            position += 1;
            func[block].exit.operands().iter().for_each(|&value| read(value, position));
            for edge in func[block].exit.edges() {
                let pairs = func[edge.target].params.iter().zip(&edge.args);
                let live = pairs.filter(|&(&param, _)| forms.of(param) != Form::Unused);
                live.for_each(|(_, &arg)| read(arg, position));
            }
            position += 1;
            spans[block] = (start, position);
        }
        uses.sort_unstable();
        let budget = WORK_PER_POSITION * (position as usize + uses.len() + 1024);
        Liveness { cfg, forms, spans, definitions, uses, live_in: SecondaryMap::new(), budget }
    }

    /// May be asked once for each value.
    pub fn ranges(&mut self, value: Value) -> Option<Ranges> {
        let (home, definition) = (self.forms.home(value)?, self.definitions[value]);
        let first = self.uses.partition_point(|&(used, ..)| used < value);
        let uses = self.uses[first..].iter().take_while(|&&(used, ..)| used == value);
        let mut work: SmallVec<[_; 8]> =
            uses.map(|&(_, block, position)| (block, position)).collect();
        let mut ranges = SmallVec::<[_; 8]>::from_slice(&[(definition, definition + 1)]);
        while let Some((block, end)) = work.pop() {
            self.budget = self.budget.checked_sub(1)?;
            if block == home {
                ranges.push((definition, end));
                continue;
            }
            ranges.push((self.spans[block].0, end));
            if self.live_in[block].replace(value) != Some(value) {
                work.extend(self.cfg.preds(block).iter().map(|p| (p.block, self.spans[p.block].1)));
            }
        }
        ranges.sort_unstable();
        let mut joined = Ranges::default();
        ranges.into_iter().for_each(|range| joined.append(range));
        Some(joined)
    }

    /// Both together, unless they overlap.
    pub fn disjoint_union(&mut self, a: &Ranges, b: &Ranges) -> Option<Ranges> {
        self.budget = self.budget.checked_sub(a.0.len() + b.0.len())?;
        let mut all: SmallVec<[_; 8]> = a.0.iter().chain(&b.0).copied().collect();
        all.sort();
        all.windows(2).all(|pair| pair[0].1 <= pair[1].0).then(|| {
            let mut union = Ranges::default();
            all.iter().for_each(|&range| union.append(range));
            union
        })
    }
}

impl Ranges {
    /// Adds a range that starts no earlier than the others.
    fn append(&mut self, (start, end): (u32, u32)) {
        match self.0.last_mut() {
            Some(last) if start <= last.1 => last.1 = last.1.max(end),
            _ => self.0.push((start, end)),
        }
    }
}
