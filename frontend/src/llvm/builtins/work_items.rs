//! Ids, sizes, barriers and fences, by OpenCL's names and by those of NVVM's intrinsics.

use tc_ir::{Op, Type, WARP_ITEMS};

use super::{Lanes, Number, Wanted};

/// `zero` is an `i32`.
pub fn build<'a, 'f>(
    name: &str,
    zero: Number<'a, 'f>,
    args: &[Lanes<'a, 'f>],
    Wanted { ty, .. }: Wanted,
) -> Option<Lanes<'a, 'f>> {
    let effect = |op| {
        zero.build(|b| b.op(op, &[]));
        Some(Vec::new())
    };
    match name {
        "barrier" | "work_group_barrier" | "wait_group_events" | "llvm.nvvm.barrier0" => {
            return effect(Op::Barrier);
        }
        "llvm.nvvm.barrier.cta.sync.aligned.all" if args.first()?[0].value == zero.value => {
            return effect(Op::Barrier);
        }
        "llvm.nvvm.membar.cta"
        | "llvm.nvvm.membar.gl"
        | "llvm.nvvm.membar.sys"
        | "mem_fence"
        | "read_mem_fence"
        | "write_mem_fence" => return effect(Op::Fence),
        "prefetch" => return Some(Vec::new()),
        _ if !matches!(ty, Type::I32 | Type::I64) => return None,
        _ => {}
    }
    let zero = zero.int(ty, 0).unsigned();
    let answer = match (name.strip_prefix("llvm.nvvm.read.ptx.sreg."), args) {
        (Some(register), []) => special_register(register, zero)?,
        (_, []) if name == "get_work_dim" => {
            let is_used = |axis| query("global_size", zero, axis).map(|size| size.gt(1));
            zero.same(1).unless(is_used(1)?, 2).unless(is_used(2)?, 3)
        }
        (_, [axis]) if axis[0].ty().is_int() => {
            let name = name.strip_prefix("get_")?;
            let beyond = zero.same(i64::from(name.ends_with("size") || name == "num_groups"));
            let known = axis[0].builder.borrow().as_bits(axis[0].value);
            (0..3).filter(|&it| known.is_none_or(|known| known == it)).try_fold(
                beyond,
                |others, it| {
                    let answer = query(name, zero, it as usize)?;
                    Some(if known.is_some() {
                        answer
                    } else {
                        answer.when(axis[0].eq(it as i64), others)
                    })
                },
            )?
        }
        _ => return None,
    };
    Some(vec![answer])
}

fn query<'a, 'f>(name: &str, zero: Number<'a, 'f>, axis: usize) -> Option<Number<'a, 'f>> {
    let wide = |op| zero.build(|b| b.indexed(op, Type::I64, &[], axis));
    let ty = zero.ty();
    Some(match name {
        "num_groups" => (wide(Op::GlobalSize) / wide(Op::LocalSize)).resize(ty),
        "global_offset" => {
            (wide(Op::GlobalId) - wide(Op::GroupId) * wide(Op::LocalSize) - wide(Op::LocalId))
                .resize(ty)
        }
        _ => {
            let op =
                Op::from_name(name).filter(|op| (Op::GlobalId..=Op::LocalSize).contains(op))?;
            zero.build(|b| b.indexed(op, ty, &[], axis))
        }
    })
}

fn special_register<'a, 'f>(register: &str, zero: Number<'a, 'f>) -> Option<Number<'a, 'f>> {
    if register == "warpsize" {
        return Some(zero.same(i64::from(WARP_ITEMS)));
    }
    if register == "laneid" {
        return Some(zero.build(|b| b.lane_id()));
    }
    let (register, axis) = register.split_once('.')?;
    let name = match register {
        "tid" => "local_id",
        "ctaid" => "group_id",
        "ntid" => "local_size",
        "nctaid" => "num_groups",
        _ => return None,
    };
    query(name, zero, ["x", "y", "z"].iter().position(|&it| it == axis)?)
}
