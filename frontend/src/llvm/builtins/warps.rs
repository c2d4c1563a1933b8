//! Warp operations, by the names that tc's headers give them and by those of NVVM's intrinsics.

use tc_ir::{Op, Shuffle, Type};

use super::{Lanes, Number};

/// `zero` is an `i32`.
pub fn build<'a, 'f>(
    name: &str,
    zero: Number<'a, 'f>,
    args: &[Lanes<'a, 'f>],
) -> Option<Lanes<'a, 'f>> {
    if let Some(name) = name.strip_prefix("llvm.nvvm.") {
        return intrinsic(name, zero, &args.concat());
    }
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

/// Members come first here.
fn intrinsic<'a, 'f>(
    name: &str,
    zero: Number<'a, 'f>,
    args: &[Number<'a, 'f>],
) -> Option<Lanes<'a, 'f>> {
    let own = |name: &str, args: &[Number<'a, 'f>]| build(name, zero, &[args.to_vec()]);
    let ballot = |test, members| Some(own("warp_ballot", &[test, members])?[0]);
    Some(match (name, args) {
        ("activemask", []) => own("warp_active", args)?,
        ("bar.warp.sync", [_]) => own("warp_barrier", args)?,
        ("vote.ballot.sync", &[members, test]) => vec![ballot(test, members)?],
        ("vote.any.sync", &[members, test]) => vec![!ballot(test, members)?.eq(0)],
        ("vote.all.sync", &[members, test]) if test.ty().is_bool() => {
            vec![ballot(!test, members)?.eq(0)]
        }
        (_, &[members, x, n, packed]) if n.ty() == Type::I32 && packed.ty() == Type::I32 => {
            // As PTX defines it: `fixed` has the bits that name a part of the warp.
            let (kind, _) = name.strip_prefix("shfl.sync.")?.split_once('.')?;
            let (lane, n, fixed) = (zero.build(|b| b.lane_id()), n.signed() & 31, packed >> 8 & 31);
            let limit = (lane & fixed | packed & 31 & !fixed).signed();
            let source = match kind {
                "up" => lane - n,
                "down" => lane + n,
                "bfly" => lane ^ n,
                _ => lane & fixed | n & !fixed,
            }
            .signed();
            let is_valid = if kind == "up" { source.ge(limit) } else { source.le(limit) };
            own("warp_shuffle", &[x, source.when(is_valid, lane), members])?
        }
        _ => return None,
    })
}
