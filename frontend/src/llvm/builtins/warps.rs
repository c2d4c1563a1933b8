//! Warp operations, by the names that tc's headers give them.

use tc_ir::{Op, Shuffle, Type};

use super::{Lanes, Number};

/// `zero` is an `i32`.
pub fn build<'a, 'f>(
    name: &str,
    zero: Number<'a, 'f>,
    args: &[Lanes<'a, 'f>],
) -> Option<Lanes<'a, 'f>> {
    let name = name.strip_prefix("warp_")?;
    let args = args.concat();
    let is_number = |first: &Number| first.ty().space().is_none();
    if !args.first().is_none_or(is_number) || args.iter().skip(1).any(|it| it.ty() != Type::I32) {
        return None;
    }
    let result = match (name, &args[..]) {
        ("lane", []) => zero.build(|b| b.lane_id()),
        ("active", []) => zero.build(|b| b.op(Op::ActiveLanes, &[])),
        ("barrier", [members]) if members.ty() == Type::I32 => {
            zero.build(|b| b.op(Op::WarpBarrier, &[members.value]));
            return Some(Vec::new());
        }
        ("ballot", &[test, members]) if !test.ty().is_float() => {
            let test = if test.ty().is_bool() { test } else { test.with(Op::Ine, 0) };
            zero.build(|b| b.op(Op::Ballot, &[test.value, members.value]))
        }
        ("sum", &[x, members]) if x.ty().bytes() >= 4 => {
            let add = if x.ty().is_float() { Op::Fadd } else { Op::Iadd };
            x.build(|b| b.reduce_warp(x.value, members.value, |b, x, y| b.op(add, &[x, y])))
        }
        (_, &[x, n, members]) => {
            let kind = match name {
                "shuffle" => Shuffle::Index,
                "shuffle_up" => Shuffle::Up,
                "shuffle_down" => Shuffle::Down,
                "shuffle_xor" => Shuffle::Xor,
                _ => return None,
            };
            x.build(|b| b.shuffle(kind, x.value, n.value, members.value))
        }
        _ => return None,
    };
    Some(vec![result])
}
