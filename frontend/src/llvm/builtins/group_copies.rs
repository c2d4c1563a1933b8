//! `async_work_group_copy` and its strided form. The items share the elements and copy them at once,
//! so waiting for an event is a barrier.

use tc_ir::{Op, Type};

use super::Lanes;

pub const PREFIX: &str = "async_work_group_";

/// `parameters` are mangled. Only they say what the elements are, and which side is local.
pub fn build<'a, 'f>(
    name: &str,
    parameters: &str,
    args: &[Lanes<'a, 'f>],
) -> Option<Lanes<'a, 'f>> {
    let (to, from, count, stride, event) = match (name.strip_prefix(PREFIX)?, &args.concat()[..]) {
        ("copy", &[to, from, count, event]) => (to, from, count, count.int(Type::I64, 1), event),
        ("strided_copy", &[to, from, count, stride, event]) => (to, from, count, stride, event),
        _ => return None,
    };
    let (space, element) = parameters.strip_prefix("PU3AS")?.split_at_checked(1)?;
    let (ty, lanes) = element_type(element)?;
    if [to, from, count, stride].map(|it| it.ty()) != [Type::PTR, Type::PTR, Type::I64, Type::I64] {
        return None;
    }
    let b = &mut *to.builder.borrow_mut();
    let [item, items] = [b.item_in_group(), b.items_in_group()].map(|it| b.resize(it, Type::I64));
    let [header, body, after] = [(); 3].map(|()| b.add_block());
    let dense = b.add_param(header, Type::I64);
    b.jump(header, &[item]);
    b.block = header;
    let has_more = b.op(Op::Slt, &[dense, count.value]);
    b.branch(has_more, body, after);
    b.block = body;
    let spread = b.op(Op::Imul, &[dense, stride.value]);
    let places = if space == "3" { [dense, spread] } else { [spread, dense] };
    let firsts = places.map(|place| b.op_int(Op::Imul, place, lanes));
    for lane in 0..lanes {
        let [target, source] = firsts.map(|first| b.op_int(Op::Iadd, first, lane));
        let value = b.typed(Op::Load, ty, &[from.value, source]);
        b.op(Op::Store, &[to.value, target, value]);
    }
    let next = b.op(Op::Iadd, &[dense, items]);
    b.jump(header, &[next]);
    b.block = after;
    Some(vec![event])
}

/// The type and the number of the lanes in memory of the type that `mangled` starts with.
fn element_type(mangled: &str) -> Option<(Type, i64)> {
    let (lanes, scalar) =
        mangled.strip_prefix("Dv").and_then(|it| it.split_once('_')).unwrap_or(("1", mangled));
    let ty = match scalar.chars().next()? {
        'c' | 'h' => Type::I8,
        's' | 't' => Type::I16,
        'i' | 'j' => Type::I32,
        'l' | 'm' => Type::I64,
        'D' => Type::F16,
        'f' => Type::F32,
        'd' => Type::F64,
        _ => return None,
    };
    Some((ty, u32::from(lanes.parse::<u8>().ok()?).next_power_of_two().into()))
}
