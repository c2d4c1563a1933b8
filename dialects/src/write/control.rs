//! Branches, loops and switches.

use tc_ir::{Loc, Value};
use tc_structurizer::Condition;

use super::{Level, MAX_WIDTH, Want, Writer};
use crate::kernel::{Assignment, Body, Kind, Loop, Right, Statement, Variable, VariableData};

/// The most `?` that read well in one statement.
const MAX_CHOICES: usize = 2;

impl Writer<'_, '_> {
    /// The variable to assign with `?:`, if the branches do nothing else and have no other line.
    pub(super) fn chosen_variable(
        &self,
        clauses: &[(Condition, Body)],
        otherwise: &Body,
    ) -> Option<Variable> {
        let target = only_assignment(otherwise)?.target;
        let VariableData::Local { like, .. } = self.program.variables[target] else { return None };
        let line = |loc: Loc| self.func.user_origin(loc).map(|origin| (origin.file, origin.line));
        let first = line(self.place_of(&clauses[0].0));
        let is_alike = |body: &Body| {
            only_assignment(body)
                .is_some_and(|it| it.target == target && [None, first].contains(&line(it.loc)))
        };
        let bodies = clauses.iter().map(|(_, body)| body);
        let is_simple = clauses.len() <= MAX_CHOICES && self.func.ty(like).space().is_none();
        (is_simple && bodies.chain([otherwise]).all(is_alike)).then_some(target)
    }

    /// The rest of the assignment to a [`chosen_variable`](Self::chosen_variable).
    pub(super) fn conditional_value(&mut self, clauses: &[(Condition, Body)], otherwise: &Body) {
        let value = |w: &mut Self, body: &Body| match only_assignment(body).map(|it| it.right) {
            Some(Right::Compute(inst)) => w.compute(inst, Want::Either, Level::LogicalOr),
            Some(Right::Value(value)) => w.operand(value, Want::Either, Level::LogicalOr),
            _ => unreachable!("each branch assigns one value"),
        };
        self.push(" = ");
        for (condition, body) in clauses {
            self.condition(condition, Level::Choice);
            self.push(" ? ");
            value(self, body);
            self.push(" : ");
        }
        value(self, otherwise);
        self.end_line(";", self.place_of(&clauses[0].0));
    }

    fn place_of(&self, condition: &Condition) -> Loc {
        condition.first_block().map_or(Loc::UNKNOWN, |block| self.func[block].exit_loc)
    }

    pub(super) fn branches(&mut self, clauses: &[(Condition, Body)], otherwise: &Body) {
        for (number, (condition, body)) in clauses.iter().enumerate() {
            self.push(if number == 0 { "if (" } else { "} else if (" });
            self.condition(condition, Level::Any);
            if let ([_], [only], []) = (clauses, &body[..], &otherwise[..])
                && let Some(jump) = jump_word(only)
            {
                self.out.extend([") ", jump]);
                return self.end_line(";", self.place_of(condition));
            }
            self.end_line(") {", self.place_of(condition));
            self.body(body);
            self.start_line();
        }
        if !otherwise.is_empty() {
            self.end_line("} else {", Loc::UNKNOWN);
            self.body(otherwise);
            self.start_line();
        }
        self.end_line("}", Loc::UNKNOWN);
    }

    pub(super) fn repeat(&mut self, repeat: &Loop, declares_counter: bool) {
        let loc = repeat
            .test
            .as_ref()
            .map_or(self.func[repeat.header].exit_loc, |test| self.place_of(test));
        let test = |w: &mut Self| match &repeat.test {
            Some(test) => w.condition(test, Level::Any),
            None => w.push("true"),
        };
        if repeat.is_do_while {
            self.end_line("do {", Loc::UNKNOWN);
            self.body(&repeat.body);
            self.start_line();
            self.push("} while (");
            test(self);
            return self.end_line(");", loc);
        }
        let scope = self.unit.namer.open();
        if repeat.steps.is_empty() && !repeat.is_endless {
            self.push("while (");
            test(self);
        } else {
            self.for_clauses(repeat, declares_counter);
        }
        self.end_line(") {", loc);
        self.body(&repeat.body);
        self.line("}", Loc::UNKNOWN);
        self.unit.namer.close(scope);
    }

    /// On one line if they fit, and otherwise on three.
    fn for_clauses(&mut self, repeat: &Loop, declares_counter: bool) {
        self.push("for (");
        let mut breaks = [0; 2];
        if repeat.is_endless {
            // C++ may assume that a loop without effects ends. Reading a volatile is an effect.
            let name = self.unit.namer.local("forever");
            put!(self.out, "volatile bool {name} = true; {name}");
        } else {
            repeat.start.iter().for_each(|start| self.assignment(start, declares_counter));
            self.push(";");
        }
        if let Some(test) = &repeat.test {
            breaks[0] = self.out.len();
            self.push(" ");
            self.condition(test, Level::Any);
        }
        self.push(";");
        breaks[1] = self.out.len();
        self.push(if repeat.steps.is_empty() { "" } else { " " });
        self.separated(&repeat.steps, ", ", |w, step| w.assignment(step, false));
        if self.out.len() - self.line_start > MAX_WIDTH
            && repeat.start.is_some()
            && repeat.test.is_some()
        {
            let line_break = format!("\n{}", "    ".repeat(self.indent + 1));
            for &at in breaks.iter().rev() {
                self.out.insert_str(at, &line_break);
                let later = self.unit.places.iter_mut().flatten().rev().take_while(|it| it.0 > at);
                later.for_each(|(offset, _)| *offset += line_break.len());
            }
            self.line_start = breaks[1] + line_break.len() + 1;
        }
    }

    pub(super) fn switch(&mut self, value: Value, cases: &[(Vec<i64>, Body)], loc: Loc) {
        let scalar = self.func.ty(value).scalar;
        self.push("switch (");
        self.operand(value, Want::Signed, Level::Any);
        self.end_line(") {", loc);
        self.indent += 1;
        for (labels, body) in cases.iter().filter(|(labels, body)| labels.len() + body.len() > 0) {
            self.start_line();
            for (number, &label) in labels.iter().enumerate() {
                if number > 0 {
                    self.end_line(":", Loc::UNKNOWN);
                    self.start_line();
                }
                self.push("case ");
                self.number(scalar, scalar.truncate(label as u64), Want::Converted, Level::Any);
            }
            self.push(if labels.is_empty() { "default" } else { "" });
            self.case_body(body);
        }
        self.indent -= 1;
        self.line("}", Loc::UNKNOWN);
    }

    fn case_body(&mut self, body: &Body) {
        let declares =
            body.iter().any(|inner| self.program.declarations.at(inner).next().is_some());
        self.end_line(if declares { ": {" } else { ":" }, Loc::UNKNOWN);
        self.body(body);
        if body.last().and_then(jump_word).is_none() {
            self.line("    break;", Loc::UNKNOWN);
        }
        if declares {
            self.line("}", Loc::UNKNOWN);
        }
    }
}

fn jump_word(statement: &Statement) -> Option<&'static str> {
    match statement.kind {
        Kind::Break(_) => Some("break"),
        Kind::Continue(_) => Some("continue"),
        Kind::Return(_) => Some("return"),
        _ => None,
    }
}

fn only_assignment(body: &Body) -> Option<&Assignment> {
    match &body[..] {
        [Statement { kind: Kind::Assign(assignment), .. }] => Some(assignment),
        _ => None,
    }
}
