//! The evaluator against the JVM, and by hand where Java has no such operation.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use tc_ir::Scalar::{Bool, F16, F32, F64, I8, I16, I32, I64};
use tc_ir::{Block, Builder, Function, Op, Scalar, Traits, Type, evaluate, verify};
use tc_testing::{Rng, edge_values, random_bits, require, same_bits};

#[derive(Debug)]
struct Question {
    op: Op,
    result: Scalar,
    operand: Scalar,
    args: Vec<u64>,
}

/// Whether the verifier accepts `op` with these types.
fn is_valid(op: Op, result: Scalar, operand: Scalar) -> bool {
    let mut func = Function::new("f");
    let args = vec![func.constant(Type::of(operand), 0); op.info().operands.len()];
    Builder::new(&mut func, Block::ENTRY).typed(op, Type::of(result), &args);
    verify(&func).is_ok()
}

/// All pairs of edge values, and some random operands.
fn operands(rng: &mut Rng, ty: Scalar, arity: usize) -> Vec<Vec<u64>> {
    let edges = edge_values(ty);
    let seconds = if arity == 1 { &[0][..] } else { &edges };
    let pairs = edges.iter().flat_map(|&a| seconds.iter().map(move |&b| (a, b)));
    let mut all = Vec::from_iter(pairs.map(|(a, b)| [a, b, rng.pick(&edges)][..arity].to_vec()));
    all.extend((0..300).map(|_| Vec::from_iter((0..arity).map(|_| random_bits(rng, ty)))));
    all
}

fn questions() -> Vec<Question> {
    let (mut rng, mut questions) = (Rng::new(3), Vec::new());
    let is_lanewise =
        |op: &&Op| op.is_pure() && !op.info().operands.is_empty() && **op != Op::Splat;
    for &op in Op::ALL.iter().filter(is_lanewise) {
        for operand in [I32, I64, F32, F64] {
            for result in
                [Bool, I32, I64, F32, F64].into_iter().filter(|&ty| is_valid(op, ty, operand))
            {
                let divides = matches!(op, Op::Sdiv | Op::Srem | Op::Udiv | Op::Urem);
                let all = operands(&mut rng, operand, op.info().operands.len());
                let defined = all.into_iter().filter(|args| !divides || args[1] != 0);
                questions.extend(defined.map(|args| Question { op, result, operand, args }));
            }
        }
    }
    questions
}

#[test]
fn every_operation_agrees_with_the_jvm() {
    let in_home = std::env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/java"));
    let java = Command::new(in_home.unwrap_or("java".into()))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ir/Oracle.java"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn();
    if !require("a JDK", java.is_ok()) {
        return;
    }
    let (mut java, questions) = (java.unwrap(), questions());
    let lines = questions.iter().map(|Question { op, result, operand, args }| {
        let [a, b, c] = [0, 1, 2].map(|position| args.get(position).map_or(0, |&bits| bits as i64));
        format!("{} {} {} {a} {b} {c}\n", op.name(), Type::of(*result), Type::of(*operand))
    });
    java.stdin.take().unwrap().write_all(String::from_iter(lines).as_bytes()).unwrap();
    let answers = String::from_utf8(java.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(answers.lines().count(), questions.len());
    for (question @ Question { op, result, operand, args }, answer) in
        questions.iter().zip(answers.lines())
    {
        let expected = result.truncate(answer.parse::<i64>().unwrap() as u64);
        let actual = evaluate(*op, *result, *operand, args).unwrap();
        let is_close = op.has(Traits::APPROXIMATE) && actual.abs_diff(expected) <= 2;
        assert!(
            same_bits(*result, actual, expected) || is_close,
            "{question:x?}: {actual:x}, not {expected:x}"
        );
    }
}

#[test]
fn what_java_leaves_out_is_as_the_table_says() {
    let cases: &[(Op, Scalar, Scalar, &[u64], u64)] = &[
        (Op::Sdiv, I32, I32, &[7, 0], 0),
        (Op::Udiv, I64, I64, &[7, 0], 0),
        (Op::Srem, I32, I32, &[0xffff_fff9, 0], 0xffff_fff9),
        (Op::Urem, I8, I8, &[7, 0], 7),
        (Op::Sdiv, I8, I8, &[0x80, 0xff], 0x80),
        (Op::Srem, I16, I16, &[0xfff9, 2], 0xffff),
        (Op::Udiv, I8, I8, &[0xff, 2], 0x7f),
        (Op::Imul, I16, I16, &[0xffff, 0xffff], 1),
        (Op::Iabs, I8, I8, &[0x80], 0x80),
        (Op::Smin, I8, I8, &[0x80, 1], 0x80),
        (Op::Shl, I8, I8, &[0x81, 9], 2),
        (Op::Sshr, I16, I16, &[0x8000, 31], 0xffff),
        (Op::Ushr, I16, I16, &[0x8000, 31], 1),
        (Op::Clz, I8, I8, &[0], 8),
        (Op::Clz, I16, I16, &[1], 15),
        (Op::Ctz, I16, I16, &[0], 16),
        (Op::Slt, Bool, I8, &[0x80, 0], 1),
        (Op::Xor, Bool, Bool, &[1, 1], 0),
        (Op::Sext, I32, I8, &[0x80], 0xffff_ff80),
        (Op::Zext, I64, Bool, &[1], 1),
        (Op::Trunc, I8, I64, &[0x1ff], 0xff),
        (Op::Select, F16, Bool, &[1, 5, 6], 5),
        (Op::Select, F16, Bool, &[0, 5, 6], 6),
        // One NaN on every host, but the sign operations keep the payload.
        (Op::Fdiv, F32, F32, &[0, 0], 0x7fc0_0000),
        (Op::Fneg, F32, F32, &[0x7f80_0001], 0xff80_0001),
        (Op::Fconvert, F16, F32, &[0xff80_0001], 0x7e00),
        // (1 + 2^-12)^2 + 2^-60 is just above a tie, which rounding twice would miss.
        (Op::Fma, F32, F32, &[0x3f80_0800, 0x3f80_0800, 0x2180_0000], 0x3f80_1001),
    ];
    for &(op, result, operand, args, expected) in cases {
        assert_eq!(evaluate(op, result, operand, args), Some(expected), "{op:?} {args:x?}");
    }
}

#[test]
fn what_is_no_function_of_one_lane_has_no_value() {
    for op in [
        Op::Extract,
        Op::Insert,
        Op::Permute,
        Op::Join,
        Op::Slice,
        Op::AnyLane,
        Op::MaskBits,
        Op::PtrAdd,
        Op::Load,
        Op::GlobalId,
    ] {
        assert_eq!(evaluate(op, I32, I32, &[0; 2][..op.info().operands.len()]), None, "{op:?}");
    }
}

#[test]
fn halves_round_to_nearest_even() {
    let number = |half: u64| {
        let (exponent, fraction) = (half >> 10, (half & 0x3ff) as f32);
        let significand = if exponent == 0 { 2.0 * fraction } else { 1024.0 + fraction };
        significand * (1u64 << exponent) as f32 / (1 << 25) as f32
    };
    let narrow = |bits: u32| evaluate(Op::Fconvert, F16, F32, &[bits.into()]).unwrap();
    for half in 0..0x7c00 {
        assert_eq!(evaluate(Op::Fconvert, F32, F16, &[half]), Some(number(half).to_bits().into()));
        let tie = number(half).midpoint(number(half + 1)).to_bits();
        assert_eq!([tie - 1, tie, tie + 1].map(narrow), [half, half + half % 2, half + 1]);
    }
}
