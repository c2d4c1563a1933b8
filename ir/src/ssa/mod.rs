//! Turns mutable variables into SSA values, after Braun et al., "Simple and Efficient Construction
//! of Static Single Assignment Form".
//!
//! All blocks are sealed together, at the end, so they may be filled in any order and the search
//! through predecessors is a worklist rather than a recursion. The search skips the blocks that
//! cannot change the variable ([`sources`]), or many variables across many branches would cost
//! their product.

mod sources;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use self::sources::{Source, Sources};
use crate::analysis::Cfg;
use crate::{Block, Function, Op, Symbol, Type, Value, ValueData};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Default)]
pub struct SsaBuilder {
    variables: PrimaryMap<Variable, (Type, Option<Symbol>)>,
    latest: FxHashMap<(Variable, Block), Value>,
    writes: Vec<(Variable, Block)>,
    /// Stand-ins for a variable's value on entry to a block.
    unresolved: Vec<(Variable, Block, Value)>,
}

impl SsaBuilder {
    /// A new variable. It reads as zero until it is written.
    pub fn declare(&mut self, ty: Type, name: Option<Symbol>) -> Variable {
        self.variables.push((ty, name))
    }

    /// Within one block, reads and writes must come in program order.
    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        self.latest.insert((variable, block), value);
        self.writes.push((variable, block));
    }

    pub fn read(&mut self, func: &mut Function, variable: Variable, block: Block) -> Value {
        *self.latest.entry((variable, block)).or_insert_with(|| {
            let (ty, name) = self.variables[variable];
            let stand_in =
                func.values.push(ValueData { name, ..ValueData::new(Op::Param, ty, &[]) });
            self.unresolved.push((variable, block, stand_in));
            stand_in
        })
    }

    /// The value at the end of `pred`, for `stand_in`, whose name it takes if it is a stand-in too.
    fn read_for(
        &mut self,
        func: &mut Function,
        variable: Variable,
        pred: Block,
        stand_in: Value,
    ) -> Value {
        let value = self.read(func, variable, pred);
        if func[value].op == Op::Param && func[value].name.is_none() {
            func[value].name = func[stand_in].name;
        }
        value
    }

    /// Adds the block parameters that the reads need, once all edges are in place.
    /// Leaves no aliases.
    pub fn finish(mut self, func: &mut Function, cfg: &Cfg) {
        let mut sources = Sources::new(cfg, std::mem::take(&mut self.writes));
        while let Some((variable, block, stand_in)) = self.unresolved.pop() {
            match sources.on_entry(variable, block) {
                Source::Nowhere => {
                    let zero = func.constant(func.ty(stand_in), 0);
                    func.replace(stand_in, zero);
                }
                Source::EndOf(above) => {
                    let value = self.read(func, variable, above);
                    func.replace(stand_in, value);
                }
                Source::Edges => {
                    func[block].params.push(stand_in);
                    for pred in cfg.preds(block) {
                        let value = self.read_for(func, variable, pred.block, stand_in);
                        func[pred.block].exit.edges_mut()[pred.edge as usize].args.push(value);
                    }
                }
            }
        }
        if !func.remove_trivial_params(cfg) {
            func.resolve_aliases();
        }
    }
}
