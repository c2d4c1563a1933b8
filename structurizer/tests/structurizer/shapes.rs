//! The statements that familiar graphs become. Blocks are numbers, and `t1` is the test of block 1.

use tc_ir::{Block, Op, Type, ValueData};
use tc_structurizer::{Body, Condition, Statement};

use crate::Subject;

fn condition(condition: &Condition) -> String {
    let each = |parts: &[Condition]| parts.iter().map(self::condition).collect::<Vec<_>>();
    match condition {
        Condition::Test { block, expected } => {
            format!("{}t{}", if *expected { "" } else { "!" }, block.as_u32())
        }
        Condition::Control { control, value, equal } => {
            format!("c{}{}{value}", control.as_u32(), if *equal { "==" } else { "!=" })
        }
        Condition::All(parts) => format!("({})", each(parts).join(" && ")),
        Condition::Any(parts) => format!("({})", each(parts).join(" || ")),
    }
}

fn text(body: &Body) -> String {
    let statement = |statement: &Statement| match statement {
        Statement::Code(block) => block.as_u32().to_string(),
        Statement::Copies(_) => "copy".to_owned(),
        Statement::Set(control, value) => format!("c{}={value}", control.as_u32()),
        Statement::If { clauses, otherwise } => {
            let clauses = clauses
                .iter()
                .map(|c| format!("if {} {{{}}}", condition(&c.condition), text(&c.body)));
            let otherwise = (!otherwise.is_empty()).then(|| format!("{{{}}}", text(otherwise)));
            clauses.chain(otherwise).collect::<Vec<_>>().join(" else ")
        }
        Statement::Loop { test, body, step, .. } => {
            format!(
                "for({};{}) {{{}}}",
                test.as_ref().map(condition).unwrap_or_default(),
                text(step),
                text(body)
            )
        }
        Statement::Switch { cases, default, .. } => {
            let cases: String =
                cases.iter().map(|c| format!("{:?} {{{}}} ", c.labels, text(&c.body))).collect();
            format!("switch {cases}default {{{}}}", text(default))
        }
        Statement::Break(_) => "break".to_owned(),
        Statement::Continue(_) => "continue".to_owned(),
        Statement::Return(_) => "return".to_owned(),
    };
    body.iter().map(statement).collect::<Vec<_>>().join(" ")
}

/// Blocks are separated by `;`. Each lists its targets, after `~` if it has no code or `|` if it has a barrier.
#[track_caller]
fn check(graph: &str, expected: &str) {
    let blocks: Vec<&str> = graph.split(';').map(str::trim).collect();
    let targets =
        |block: &&str| block.split([' ', '~', '|']).filter_map(|to| to.parse().ok()).collect();
    let mut subject = Subject::of(&blocks.iter().map(targets).collect::<Vec<_>>(), |b| {
        blocks[b].starts_with('~')
    });
    for (number, block) in blocks.iter().enumerate() {
        let op = if block.starts_with('|') { Op::Barrier } else { Op::Store };
        subject.func.append(Block::from_u32(number as u32), ValueData::new(op, Type::VOID, &[]));
    }
    let tree = subject.tree().unwrap();
    subject.assert_same_paths(&tree, 20);
    assert_eq!(text(&tree.body), expected);
}

#[test]
fn conditions_are_compound() {
    check("1 3; ~2 3; 3; ", "0 if (t0 && t1) {2} 3");
    check("2 1; ~2 4; ~3 4; 5; 5; ", "0 if ((t0 || t1) && t2) {3} else {4} 5");
    check("1; ~2 4; ~3 4; 1; ", "0 for((t1 && t2);) {3} 4");
}

#[test]
fn else_if_does_not_nest() {
    check("1 2; 5; ~3 4; 5; 5; ", "0 if t0 {1} else if t2 {3} else {4} 5");
}

#[test]
fn else_if_may_end_in_a_break() {
    check(
        "1; ~2 7; 3 4; 6; ~5 7; 6; 1; ",
        "0 for(t1;6) {2 if t2 {3} else if t4 {5} else {break}} 7",
    );
}

#[test]
fn a_guard_around_the_rest_needs_no_return() {
    check("1 2; 2; ~", "0 if t0 {1}");
}

#[test]
fn a_shared_latch_is_the_step_of_a_for() {
    check("1; ~2 7; 3 4; 6 4; 5; 6; 1; ", "0 for(t1;6) {2 if t2 {3 if t3 {continue}} 4 5} 7");
}

#[test]
fn leaving_two_loops_takes_a_flag() {
    check(
        "1; ~2 6; ~3 5; 6 4; 2; 1; ",
        "0 c0=0 for(t1;) {for(t2;) {3 if t3 {c0=1 break} 4} if c0==1 {break} 5} 6",
    );
}

#[test]
fn an_inner_loop_may_end_the_outer_body() {
    check("1; ~2 5; 3; ~4 1; 3; ", "0 for(t1;) {2 for(t3;) {4}} 5");
}

#[test]
fn a_switch_captures_break_but_not_continue() {
    check(
        "1; ~2 5; 5 1 3 4; 4; 1; ",
        "0 c0=0 for(t1;) {2 switch [1] {c0=1 break} [2] {continue} [3] {3} default {} if c0==1 {break} 4} 5",
    );
}

#[test]
fn code_after_a_loop_stays_after_it() {
    check("1; 2 3; 1; 4; ", "0 for(;) {1 if !t1 {break} 2} 3 4");
}

#[test]
fn a_barrier_never_stays_in_an_exit_of_a_loop() {
    check("1; ~2 4; 3 1; ; ~", "0 for(t1;) {2 if t2 {3 return}}");
    check("1; ~2 4; 3 1; |; ~", "0 c0=0 for(t1;) {2 if t2 {c0=1 break}} if c0!=1 {return} 3");
    check("1; ~2 4; 3 1; 5; 5; ", "0 c0=0 for(t1;) {2 if t2 {3 c0=1 break}} if c0!=1 {4} 5");
    check(
        "1; ~2 4; 3 1; |5; 5; ",
        "0 c0=0 c1=0 for(;) {if !t1 {c0=1 break} 2 if t2 {break}} if c0!=1 {3 c1=1} if c1!=1 {4} 5",
    );
}

#[test]
fn only_the_irreducible_loop_gets_a_selector() {
    check(
        "1; 1 2; 3 4; 4; 3 5; ",
        "0 for(;) {1 if !t1 {break}} 2 if t2 {c0=1} else {c0=0} \
         for(;) {if c0==0 {4 if !t4 {break} c0=1} else {3 c0=0}} 5",
    );
}
