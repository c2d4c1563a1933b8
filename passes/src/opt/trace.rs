//! Follows constants along one path through the graph.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tc_ir::{Block, Edge, Exit, Function, Value};

use super::flow::edge_taken;
use super::fold::evaluate_with;

/// The scalars that are known on the path so far.
#[derive(Clone, Default)]
pub struct Trace {
    known: FxHashMap<Value, u64>,
}

impl Trace {
    pub fn start(func: &Function, edge: &Edge) -> Self {
        let mut trace = Trace::default();
        trace.follow(func, edge);
        trace
    }

    pub fn bits(&self, func: &Function, value: Value) -> Option<u64> {
        func.as_bits(value).or_else(|| self.known.get(&value).copied())
    }

    /// Takes `edge`, and runs the block that it leads to.
    pub fn follow(&mut self, func: &Function, edge: &Edge) {
        let args: SmallVec<[_; 8]> = edge.args.iter().map(|&arg| self.bits(func, arg)).collect();
        for (&param, bits) in func[edge.target].params.iter().zip(args) {
            self.set(func, param, bits);
        }
        self.run(func, edge.target);
    }

    /// Runs a block without learning its parameters.
    pub fn run(&mut self, func: &Function, block: Block) {
        for &inst in &func[block].insts {
            let bits = evaluate_with(func, inst, |arg| self.bits(func, arg));
            self.set(func, inst, bits);
        }
    }

    /// The edge by which `block` is left, if that is known.
    pub fn exit<'f>(&self, func: &'f Function, block: Block) -> Option<&'f Edge> {
        match &func[block].exit {
            Exit::Jump(edge) => Some(edge),
            exit => Some(&exit.edges()[edge_taken(func, exit, |it| self.bits(func, it))?]),
        }
    }

    fn set(&mut self, func: &Function, value: Value, bits: Option<u64>) {
        match bits.filter(|_| !func.ty(value).is_vector()) {
            Some(bits) => self.known.insert(value, bits),
            None => self.known.remove(&value),
        };
    }
}
