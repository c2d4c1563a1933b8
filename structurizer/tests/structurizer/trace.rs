//! Runs a graph and its tree with the same arbitrary decisions, and compares what they do.

use std::collections::{HashMap, HashSet};

use tc_ir::analysis::Pred;
use tc_ir::{Block, Edge, Exit};
use tc_structurizer::{Body, Condition, Contents, Statement, Tree};
use tc_testing::Rng;

use crate::{Subject, walk};

#[derive(Debug, PartialEq)]
enum Event {
    Code(Block),
    Copies(Edge),
    Return,
}

struct Run<'a> {
    subject: &'a Subject,
    seed: u64,
    events: Vec<Event>,
    /// Steps since the last event.
    idle: usize,
    controls: HashMap<u32, u32>,
}

/// Why a body did not run to its end.
enum Jump {
    Break,
    Continue,
    Stop,
}

impl Subject {
    /// Checks that the tree does what the graph does on `runs` paths, and copies no block.
    #[track_caller]
    pub fn assert_same_paths(&self, tree: &Tree, runs: u64) {
        let mut seen = HashSet::new();
        walk(&tree.body, 0, &mut |statement, _| {
            assert!(!matches!(statement, Statement::Code(block) if !seen.insert(*block)));
        });
        for seed in 0..runs {
            let [mut expected, mut actual] = [(); 2].map(|()| Run {
                subject: self,
                seed,
                events: Vec::new(),
                idle: 0,
                controls: HashMap::new(),
            });
            let _ = expected.graph();
            if actual.body(&tree.body).is_ok() {
                actual.events.push(Event::Return);
            }
            assert!(
                actual.events == expected.events,
                "{}\n{tree:#?}\n{:?}\n{:?}",
                self.func,
                expected.events,
                actual.events
            );
        }
    }
}

impl Run<'_> {
    /// Depends on nothing but the events so far, since the tree may omit a pointless test. Some
    /// runs favour one edge, so that they get far along a chain.
    fn choose(&self, block: Block) -> usize {
        let count = self.subject.func[block].exit.edges().len();
        let mut rng =
            Rng::new(self.seed << 48 ^ u64::from(block.as_u32()) << 24 ^ self.events.len() as u64);
        let stays = self.seed.is_multiple_of(2) && !rng.one_in(self.subject.has_code.len() / 4 + 1);
        if stays { (self.seed / 2 % 2) as usize % count } else { rng.below(count) }
    }

    fn note(&mut self, event: Event) -> Result<(), Jump> {
        self.events.push(event);
        self.idle = 0;
        let is_long = self.events.len() > 60 + self.subject.has_code.len();
        if is_long || self.events.last() == Some(&Event::Return) { Err(Jump::Stop) } else { Ok(()) }
    }

    /// Stops a run that goes round without events, as it would for ever.
    fn tick(&mut self) -> Result<(), Jump> {
        self.idle += 1;
        if self.idle > 4 * self.subject.has_code.len() { Err(Jump::Stop) } else { Ok(()) }
    }

    fn graph(&mut self) -> Result<(), Jump> {
        let (subject, mut block) = (self.subject, Block::ENTRY);
        loop {
            self.tick()?;
            if subject.has_code(block) {
                self.note(Event::Code(block))?;
            }
            if subject.func[block].exit.edges().is_empty() {
                return self.note(Event::Return);
            }
            let pred = Pred { block, edge: self.choose(block) as u32 };
            if subject.has_copies(pred) {
                self.note(Event::Copies(pred.of(&subject.func).clone()))?;
            }
            block = pred.of(&subject.func).target;
        }
    }

    fn holds(&self, condition: &Condition) -> bool {
        match *condition {
            Condition::Test { block, expected } => (self.choose(block) == 0) == expected,
            Condition::Control { control, value, equal } => {
                (self.controls[&control.as_u32()] == value) == equal
            }
            Condition::All(ref parts) => parts.iter().all(|part| self.holds(part)),
            Condition::Any(ref parts) => parts.iter().any(|part| self.holds(part)),
        }
    }

    fn body(&mut self, body: &Body) -> Result<(), Jump> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Jump> {
        let func = &self.subject.func;
        match statement {
            Statement::Code(block) => self.note(Event::Code(*block)),
            Statement::Copies(pred) => self.note(Event::Copies(pred.of(func).clone())),
            Statement::Set(control, value) => {
                self.controls.insert(control.as_u32(), *value);
                Ok(())
            }
            Statement::If { clauses, otherwise } => {
                let taken = clauses.iter().find(|clause| self.holds(&clause.condition));
                self.body(taken.map_or(otherwise, |clause| &clause.body))
            }
            Statement::Loop { test, body, step, .. } => {
                while test.as_ref().is_none_or(|test| self.holds(test)) {
                    self.tick()?;
                    match self.body(body) {
                        Err(Jump::Break) => break,
                        Err(Jump::Stop) => return Err(Jump::Stop),
                        Ok(()) | Err(Jump::Continue) => self.body(step)?,
                    }
                }
                Ok(())
            }
            Statement::Switch { block, cases, default } => {
                let Exit::Switch { cases: labels, .. } = &func[*block].exit else {
                    panic!("no switch")
                };
                let label = labels.get(self.choose(*block));
                let taken =
                    label.and_then(|label| cases.iter().find(|case| case.labels.contains(label)));
                match self.body(taken.map_or(default, |case| &case.body)) {
                    Err(Jump::Break) => Ok(()),
                    other => other,
                }
            }
            Statement::Break(_) => Err(Jump::Break),
            Statement::Continue(_) => Err(Jump::Continue),
            Statement::Return(_) => self.note(Event::Return),
        }
    }
}
