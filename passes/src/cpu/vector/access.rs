//! Builds one vector of a load or a store: plain, masked, or lane by lane.

use tc_ir::{Args, Builder, CpuLevel, Op, Space, Type, Value, ValueData};

use super::widen::Widener;
use crate::cpu::snippets::offset;

impl Widener<'_, '_> {
    pub(super) fn access(&mut self, data: &ValueData, row: usize, column: usize) -> Value {
        let (pointer, index) = (self.scalar(data.args[0], row), data.args[1]);
        let consecutive = self.shapes.of(index).stride == Some(1);
        let index = if consecutive {
            // An active lane's index is in bounds, so counting back to the first cannot wrap.
            let first = self.scalar(index, row);
            let first = self.b.resize(first, Type::I64);
            offset(self.b, first, self.tile.start_of(column))
        } else {
            self.vector(index, row, column)
        };
        let mut args = Args::from_slice(&[pointer, index]);
        let (ty, [plain, masked, scattered]) = if data.op == Op::Load {
            (data.ty.with_lanes(self.tile.lanes), [Op::Load, Op::MaskedLoad, Op::Gather])
        } else {
            args.push(self.vector(data.args[2], row, column));
            (Type::VOID, [Op::Store, Op::MaskedStore, Op::Scatter])
        };
        if consecutive && self.is_full() {
            return self.b.typed(plain, ty, &args);
        }
        let mask = self.mask[column];
        let is_own = self.b.ty(pointer).space().is_some_and(Space::is_own);
        if is_own && self.owns_arrays && self.level != CpuLevel::Avx512 && !self.is_full() {
            if consecutive {
                return blend_in_place(self.b, ty, &args, mask);
            }
            let (indices, masks) = (self.b.ty(index), self.b.ty(mask));
            let (in_margin, all) = (self.b.int(indices, -1), self.b.constant(masks, 1));
            args[1] = self.b.op(Op::Select, &[mask, index, in_margin]);
            args.push(all);
            return self.b.typed(scattered, ty, &args);
        }
        let is_slow = match self.level {
            CpuLevel::Avx512 => false,
            CpuLevel::Avx2 => data.op == Op::Store || data.ty.bytes() < 4,
            _ => true,
        };
        if consecutive && is_slow {
            return plain_if_possible(self.b, [plain, masked], ty, &args, mask);
        }
        args.push(mask);
        self.b.typed(if consecutive { masked } else { scattered }, ty, &args)
    }
}

/// A masked access as plain ones, for memory that has a margin and that no other thread touches.
fn blend_in_place(b: &mut Builder, ty: Type, args: &[Value], mask: Value) -> Value {
    let &[pointer, index, new] = args else { return b.typed(Op::Load, ty, args) };
    let old = b.typed(Op::Load, b.ty(new), &[pointer, index]);
    let blended = b.op(Op::Select, &[mask, new, old]);
    b.op(Op::Store, &[pointer, index, blended])
}

/// A masked access, but a plain one where all lanes are on. For a load the outermost will do.
fn plain_if_possible(
    b: &mut Builder,
    ops: [Op; 2],
    ty: Type,
    args: &[Value],
    mask: Value,
) -> Value {
    let (bits, top) = (b.op(Op::MaskBits, &[mask]), 1 << (b.ty(mask).lanes - 1));
    let needed = if ty == Type::VOID { 2 * top - 1 } else { top + 1 };
    let found = b.op_int(Op::And, bits, needed);
    let (is_possible, [plain, masked, after]) =
        (b.op_int(Op::Ieq, found, needed), [(); 3].map(|()| b.add_block()));
    b.branch(is_possible, plain, masked);
    let cold = b[b.block].cold;
    for (block, op, extra) in [(plain, ops[0], &[][..]), (masked, ops[1], &[mask])] {
        (b.block, b[block].cold) = (block, cold);
        let result = b.typed(op, ty, &[args, extra].concat());
        b.jump(after, &[result][..usize::from(ty != Type::VOID)]);
    }
    (b.block, b[after].cold) = (after, cold);
    if ty == Type::VOID { mask } else { b.add_param(after, ty) }
}
