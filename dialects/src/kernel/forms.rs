//! Decides which values nest inside expressions, and which get a statement.
//!
//! A value nests in its only user if it has no name in the source, is in the same block, and reads
//! no memory that is written before that user's statement. Variables are assigned only afterwards,
//! from where the statements really read them, so no assignment can change a nested operand.

use cranelift_entity::SecondaryMap;
use tc_ir::analysis::Cfg;
use tc_ir::{Block, Exit, Flags, Function, Op, Traits, Value};

/// The most operations in one statement. This bounds the depth of brackets and of recursion.
const MAX_OPERATIONS: u32 = 24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Unused,
    /// Written out wherever it is used.
    Nested,
    /// An instruction with a statement of its own, a parameter, or an array.
    Alone,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    form: Form,
    uses: u32,
    is_edge_argument: bool,
    /// Its block and its index there; `None` for a constant.
    home: Option<(Block, u32)>,
    /// Set by a user in the same block: the index of the statement that it is part of.
    reader: Option<u32>,
    /// Whether something in its block acts on it, whenever the block runs.
    matters: bool,
}

pub struct Forms(SecondaryMap<Value, Facts>);

impl Forms {
    pub fn new(func: &Function, cfg: &Cfg) -> Self {
        let mut forms = Forms(SecondaryMap::new());
        forms.0.resize(func.values.len());
        forms.count_uses(func, cfg);
        let mut sizes = Vec::new();
        for &block in cfg.order() {
            forms.nest(func, block, &mut sizes);
        }
        forms
    }

    pub fn of(&self, value: Value) -> Form {
        self.0[value].form
    }

    pub fn is_read(&self, value: Value) -> bool {
        self.0[value].uses > 0
    }

    /// The block that defines the value, unless it is a constant.
    pub fn home(&self, value: Value) -> Option<Block> {
        self.0[value].home.map(|(block, _)| block)
    }

    /// Whether `flag` holds where the value is printed. It is promised only where the result
    /// matters, and a pass may have hoisted the instruction above the test that proved it.
    pub fn may_trust(&self, func: &Function, value: Value, flag: Flags) -> bool {
        func[value].flags.contains(flag) && self.0[value].matters
    }

    /// The instructions of `block` that get a statement there.
    pub fn statements(&self, func: &Function, block: Block) -> impl Iterator<Item = Value> {
        let insts = func[block].insts.iter().copied();
        insts.filter(|&inst| self.of(inst) == Form::Alone && func[inst].op != Op::Alloc)
    }

    /// Visits the values that stand alone in the expression for a use of `value`.
    pub fn leaves(&self, func: &Function, value: Value, visit: &mut impl FnMut(Value)) {
        match self.of(value) {
            Form::Alone => visit(value),
            _ => func[value].args.iter().for_each(|&arg| self.leaves(func, arg, visit)),
        }
    }

    /// Counts only the uses that effects and tests depend on.
    fn count_uses(&mut self, func: &Function, cfg: &Cfg) {
        let mut used = Vec::with_capacity(32);
        for &block in cfg.order() {
            for values in [&func[block].params[..], &func[block].insts] {
                for (index, &value) in values.iter().enumerate() {
                    self.0[value].home = Some((block, index as u32));
                }
            }
            for &inst in func[block].insts.iter().filter(|&&inst| func[inst].op.has_effect()) {
                self.0[inst].form = Form::Alone;
                used.extend_from_slice(&func[inst].args);
            }
            used.extend_from_slice(func[block].exit.operands());
        }
        while let Some(value) = used.pop() {
            let facts = &mut self.0[value];
            facts.uses += 1;
            let form = if facts.home.is_some() { Form::Alone } else { Form::Nested };
            if std::mem::replace(&mut facts.form, form) != Form::Unused {
                continue;
            }
            used.extend_from_slice(&func[value].args);
            if let (Op::Param, Some((block, position))) = (func[value].op, facts.home) {
                for pred in cfg.preds(block) {
                    let argument = pred.of(func).args[position as usize];
                    self.0[argument].is_edge_argument = true;
                    used.push(argument);
                }
            }
        }
    }

    /// Goes backwards, so that each instruction knows the statement of its user.
    fn nest(&mut self, func: &Function, block: Block, sizes: &mut Vec<u32>) {
        let (insts, exit) = (&func[block].insts, &func[block].exit);
        sizes.clear();
        sizes.resize(insts.len() + 1, 0);
        let mut next_write = insts.len() as u32;
        exit.operands()
            .iter()
            .for_each(|&value| self.note_user(block, value, Some(next_write), true));
        if let Exit::Jump(edge) = exit {
            edge.args.iter().for_each(|&value| self.note_user(block, value, None, true));
        }
        for (index, &inst) in insts.iter().enumerate().rev() {
            let (data, facts) = (&func[inst], self.0[inst]);
            if facts.form == Form::Unused {
                continue;
            }
            let host = facts.reader.filter(|&host| {
                let may_wait = data.op.is_pure()
                    || (matches!(data.op, Op::Load | Op::AtomicLoad) && host <= next_write);
                let fits = sizes[host as usize] < MAX_OPERATIONS;
                facts.uses == 1 && data.name.is_none() && may_wait && fits
            });
            if host.is_some() || self.is_cheap_anywhere(func, inst) {
                self.0[inst].form = Form::Nested;
            }
            let statement = host.unwrap_or(index as u32);
            sizes[statement as usize] += 1;
            for (position, &arg) in data.args.iter().enumerate() {
                let may_be_ignored = match data.op {
                    Op::Select => position > 0,
                    Op::And | Op::Or => data.ty.is_bool(),
                    _ => false,
                };
                let matters = !data.op.is_pure() || (facts.matters && !may_be_ignored);
                self.note_user(block, arg, Some(statement), matters);
            }
            if data.op.has(Traits::WRITES) {
                next_write = index as u32;
            }
        }
    }

    fn note_user(&mut self, block: Block, value: Value, statement: Option<u32>, matters: bool) {
        if self.home(value) == Some(block) {
            self.0[value].reader = statement;
            self.0[value].matters |= matters;
        }
    }

    /// Whether repeating the instruction at each use reads better than a variable would.
    fn is_cheap_anywhere(&self, func: &Function, inst: Value) -> bool {
        let (data, facts) = (&func[inst], self.0[inst]);
        match data.op {
            Op::GlobalAddr => true,
            _ if data.name.is_some() => false,
            Op::LocalId | Op::GroupId | Op::LocalSize => true,
            Op::GlobalId | Op::GlobalSize => facts.uses == 1,
            Op::Sext | Op::Zext | Op::Trunc => {
                let operand = &func[data.args[0]];
                let is_argument =
                    operand.op == Op::Param && self.home(data.args[0]) == Some(Block::ENTRY);
                // The copies on an edge are ordered by the variables that they name outright.
                let is_variable = operand.op == Op::Param || operand.name.is_some();
                is_argument || (is_variable && !facts.is_edge_argument)
            }
            _ => false,
        }
    }
}
