//! Comparisons and logic. A negation sinks into the comparison where that is exact.

use tc_ir::{Block, Op, Value};
use tc_structurizer::{Condition, Role};

use super::{Level, Want, Writer};
use crate::kernel::{Form, VariableData};

impl Writer<'_, '_> {
    pub(super) fn condition(&mut self, condition: &Condition, needed: Level) {
        match *condition {
            Condition::Test { block, expected } => {
                self.truth(self.kernel.test_of(block), expected, needed)
            }
            Condition::Control { control, value, equal } => {
                let variable = self.kernel.variables.of_control(control);
                let name = &self.names[variable];
                match self.program.variables[variable] {
                    VariableData::Control(Role::Selector) => {
                        put!(self.out, "{name} {} {value}", if equal { "==" } else { "!=" });
                    }
                    _ => put!(self.out, "{}{name}", if equal { "" } else { "!" }),
                }
            }
            Condition::All(ref parts) => self.junction(true, parts, needed, Self::condition),
            Condition::Any(ref parts) => self.junction(false, parts, needed, Self::condition),
        }
    }

    /// Joins the parts with `&&` or `||`, and brackets one of those inside the other.
    fn junction<T>(
        &mut self,
        all: bool,
        parts: &[T],
        needed: Level,
        write: impl Fn(&mut Self, &T, Level),
    ) {
        let (own, symbol) =
            if all { (Level::LogicalAnd, " && ") } else { (Level::LogicalOr, " || ") };
        let needed = if all && needed == Level::LogicalOr { Level::Postfix } else { needed };
        self.bracket(own, needed, |w| w.separated(parts, symbol, |w, part| write(w, part, own)));
    }

    /// An expression that is true if the boolean `value` is `expected`.
    pub(super) fn truth(&mut self, value: Value, expected: bool, needed: Level) {
        // A choice as the condition of another needs brackets.
        let needed = if needed == Level::Choice && self.func[value].op == Op::Select {
            Level::LogicalOr
        } else {
            needed
        };
        let is_logic = !matches!(self.func[value].op, Op::Const | Op::Select);
        if is_logic && self.kernel.forms.of(value) == Form::Nested {
            self.logic(value, expected, needed);
        } else if expected {
            self.operand(value, Want::Signed, needed);
        } else {
            self.not(needed, |w| w.operand(value, Want::Signed, Level::Cast));
        }
    }

    fn not(&mut self, needed: Level, write: impl FnOnce(&mut Self)) {
        self.bracket(Level::Sign, needed, |w| {
            w.push("!");
            write(w);
        });
    }

    /// Like [`truth`](Self::truth), for a comparison or a logical instruction itself.
    pub(super) fn logic(&mut self, inst: Value, expected: bool, needed: Level) {
        let data = &self.func[inst];
        let (left, right) = (data.args[0], data.args[1]);
        match data.op {
            Op::And | Op::Or => {
                let all = (data.op == Op::And) == expected;
                self.junction(all, &data.args, needed, |w, &part, level| {
                    w.truth(part, expected, level)
                });
            }
            Op::Xor => match self.func.as_bool(right) {
                Some(flips) => self.truth(left, expected != flips, needed),
                None => self.bracket(Level::Comparison, needed, |w| {
                    let symbol = if expected { " != " } else { " == " };
                    w.separated([left, right], symbol, |w, side| w.truth(side, true, Level::Cast));
                }),
            },
            // With a NaN, `a >= b` is false too.
            Op::Flt | Op::Fle if !expected => {
                self.not(needed, |w| w.logic(inst, true, Level::Cast))
            }
            op => self.comparison(op, [left, right], expected, needed),
        }
    }

    fn comparison(
        &mut self,
        op: Op,
        [mut left, mut right]: [Value; 2],
        expected: bool,
        needed: Level,
    ) {
        let (mut symbol, mirrored) = match (op, expected) {
            (Op::Ieq | Op::Feq, true) | (Op::Ine | Op::Fne, false) => (" == ", " == "),
            (Op::Ieq | Op::Feq | Op::Ine | Op::Fne, _) => (" != ", " != "),
            (Op::Slt | Op::Ult | Op::Flt, true) => (" < ", " > "),
            (Op::Slt | Op::Ult, false) => (" >= ", " <= "),
            (_, true) => (" <= ", " >= "),
            (_, false) => (" > ", " < "),
        };
        // The IR has no `>`. A `<` is left alone, unless that would put a bound first.
        let is_bound =
            self.changeability(left).is_none_or(|(rank, is_local)| rank == 0 && !is_local);
        let reads_better = self.changeability(left) < self.changeability(right)
            && (is_bound || !matches!(op, Op::Slt | Op::Ult | Op::Flt));
        if reads_better || self.are_loaded_in_order(right, left) {
            (left, right, symbol) = (right, left, mirrored);
        }
        let want = match op {
            Op::Ult | Op::Ule => Want::Unsigned,
            Op::Ieq | Op::Ine if self.func.as_int(right) >= Some(0) => Want::Either,
            _ => Want::Signed,
        };
        self.bracket(Level::Comparison, needed, |w| {
            w.separated([left, right], symbol, |w, side| {
                let is_implicit = want != Want::Unsigned && w.widens_by_itself(side);
                w.operand(side, if is_implicit { Want::Converted } else { want }, Level::Sum);
            });
        });
    }

    /// In `a[i] > b[i]`, the order of the loads tells which side the source had first.
    fn are_loaded_in_order(&self, first: Value, second: Value) -> bool {
        let is_bare_load = |v: Value| self.func[v].op == Op::Load && self.func[v].name.is_none();
        is_bare_load(first) && is_bare_load(second) && self.kernel.forms.precedes(first, second)
    }

    /// Whether the value is also that of a narrower signed expression.
    fn widens_by_itself(&self, value: Value) -> bool {
        let data = &self.func[value];
        self.kernel.forms.of(value) == Form::Nested
            && match data.op {
                Op::Const | Op::Sext => true,
                Op::Zext => self.func.ty(data.args[0]).bytes() < 4,
                _ => false,
            }
    }

    /// People put what varies most on the left: `i < n` and `x > 0`.
    fn changeability(&self, mut value: Value) -> Option<(usize, bool)> {
        let Self { func, kernel, .. } = self;
        if matches!(func[value].op, Op::Sext | Op::Trunc) && kernel.forms.of(value) == Form::Nested
        {
            value = func[value].args[0];
        }
        let home = kernel.forms.home(value)?;
        Some((kernel.cfg.rank(home), (func[value].op == Op::Param) == (home != Block::ENTRY)))
    }
}
