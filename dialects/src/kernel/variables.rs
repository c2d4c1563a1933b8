//! Takes the function out of SSA form.
//!
//! A block parameter shares a variable with its arguments, and `x = x * 2` with the `x` before it,
//! wherever their live ranges do not overlap and the source did not call them different things.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use petgraph::unionfind::UnionFind;
use tc_ir::analysis::Cfg;
use tc_ir::{Block, Function, Op, Symbol, Value};
use tc_structurizer::{Control, Role};

use super::liveness::{Liveness, Ranges};
use super::{Form, Forms};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable);

#[derive(Clone, Copy)]
pub enum VariableData {
    /// A kernel parameter or an array: declared at the top, and never assigned.
    Fixed,
    /// Has the type of `like`.
    Local {
        like: Value,
        name: Option<Symbol>,
    },
    Control(Role),
}

pub struct Variables {
    pub all: PrimaryMap<Variable, VariableData>,
    of_values: SecondaryMap<Value, Option<Variable>>,
}

impl Variables {
    pub fn new(func: &Function, cfg: &Cfg, forms: &Forms) -> Self {
        let mut groups = Groups::coalesce(func, cfg, forms);
        let mut all = PrimaryMap::with_capacity(16);
        let mut of_values = SecondaryMap::with_capacity(func.values.len());
        for &block in cfg.order() {
            for &value in func[block].params.iter().chain(&func[block].insts) {
                if is_fixed(func, forms, value) {
                    of_values[value] = Some(all.push(VariableData::Fixed));
                } else if forms.of(value) == Form::Alone && forms.is_read(value) {
                    let leader = groups.leader(value);
                    let name = groups.names[leader].or(func[value].name);
                    let new = || all.push(VariableData::Local { like: value, name });
                    of_values[value] = Some(*of_values[leader].get_or_insert_with(new));
                }
            }
        }
        let mut variables = Variables { all, of_values };
        variables.leave_names_to_parameters(func, cfg, forms);
        variables
    }

    /// A value for `x` that was hoisted out of a loop cannot share the variable that the loop
    /// assigns. It is declared first, so it would take the name and leave `x_1` to the real `x`.
    fn leave_names_to_parameters(&mut self, func: &Function, cfg: &Cfg, forms: &Forms) {
        let mut members = SecondaryMap::<Variable, u32>::with_capacity(self.all.len());
        self.of_values.values().flatten().for_each(|&variable| members[variable] += 1);
        for edge in cfg.order().iter().flat_map(|&block| func[block].exit.edges()) {
            let is_earlier = |home: Block| cfg.rank(home) < cfg.rank(edge.target);
            for (&param, &arg) in func[edge.target].params.iter().zip(&edge.args) {
                if let (Some(_), Some(source)) = (self.of(param), self.of(arg))
                    && members[source] == 1
                    && forms.home(arg).is_some_and(is_earlier)
                    && let VariableData::Local { name, .. } = &mut self.all[source]
                    && *name == func[param].name
                {
                    *name = None;
                }
            }
        }
    }

    pub fn of(&self, value: Value) -> Option<Variable> {
        self.of_values[value]
    }

    /// The structurizer's variables are numbered after these.
    pub fn of_control(&self, control: Control) -> Variable {
        Variable::new(self.all.len() + control.index())
    }
}

fn is_fixed(func: &Function, forms: &Forms, value: Value) -> bool {
    match func[value].op {
        Op::Param => forms.home(value) == Some(Block::ENTRY),
        op => op == Op::Alloc,
    }
}

/// Sets of values that share a variable. Names and ranges are kept with each set's leader.
struct Groups {
    sets: UnionFind<u32>,
    names: SecondaryMap<Value, Option<Symbol>>,
}

impl Groups {
    fn coalesce(func: &Function, cfg: &Cfg, forms: &Forms) -> Self {
        let mut groups =
            Groups { sets: UnionFind::new(func.values.len()), names: SecondaryMap::new() };
        let pairs = affinities(func, cfg, forms);
        let mut members: Vec<Value> = pairs.iter().flatten().copied().collect();
        members.sort_unstable();
        members.dedup();
        let slot = |value: Value| members.binary_search(&value).ok();
        let mut liveness = Liveness::new(func, cfg, forms, |value| slot(value).is_some());
        let mut ranges: Vec<Option<Ranges>> = members.iter().map(|&v| liveness.ranges(v)).collect();
        members.iter().for_each(|&value| groups.names[value] = func[value].name);
        for pair in pairs {
            let [a, b] = pair.map(|value| groups.leader(value));
            let names = [groups.names[a], groups.names[b]];
            let [first, second] =
                [a, b].map(|leader| slot(leader).and_then(|at| ranges[at].as_ref()));
            if a != b
                && (names[0] == names[1] || names.contains(&None))
                && let Some(union) =
                    first.zip(second).and_then(|(a, b)| liveness.disjoint_union(a, b))
            {
                groups.sets.union(a.as_u32(), b.as_u32());
                let leader = groups.leader(a);
                groups.names[leader] = names[0].or(names[1]);
                ranges[slot(leader).expect("a leader is a member")] = Some(union);
            }
        }
        groups
    }

    fn leader(&mut self, value: Value) -> Value {
        Value::from_u32(self.sets.find_mut(value.as_u32()))
    }
}

/// The pairs of values that would best share a variable, later ones first: a copy on a loop's way
/// back is worse than one on its way in.
fn affinities(func: &Function, cfg: &Cfg, forms: &Forms) -> Vec<[Value; 2]> {
    let is_local = |value: Value| forms.of(value) == Form::Alone && !is_fixed(func, forms, value);
    let mut pairs = Vec::new();
    for &block in cfg.order().iter().rev() {
        for edge in func[block].exit.edges() {
            let copies =
                func[edge.target].params.iter().zip(&edge.args).map(|(&to, &from)| [to, from]);
            pairs.extend(copies.filter(|&[to, from]| to != from && is_local(to) && is_local(from)));
        }
    }
    for &block in cfg.order() {
        for inst in forms.statements(func, block).filter(|&inst| func[inst].name.is_some()) {
            let mut reassign = |old: Value| {
                let is_same = func[old].name == func[inst].name && func.ty(old) == func.ty(inst);
                if is_same && is_local(old) && func.ty(old).space().is_none() {
                    pairs.push([inst, old]);
                }
            };
            func[inst].args.iter().for_each(|&arg| forms.leaves(func, arg, &mut reassign));
        }
    }
    pairs
}
