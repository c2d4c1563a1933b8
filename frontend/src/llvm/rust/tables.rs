//! Reads constants out of read-only variables. Unoptimised, rustc loads even `None` from one.

use rustc_hash::FxHashMap;
use tc_bitcode as ll;
use tc_ir::rewrite::visit_insts;
use tc_ir::{Builder, Function, Global, Op, Type, Value};

use super::{RustKernels, is_table};

/// A larger table is translated only once, for the kernel that uses it.
const MAX_BYTES: u64 = 4096;

/// Those that have been read from, unless they cannot be translated.
pub type Tables<'m> = FxHashMap<ll::Value<'m>, Option<Global>>;

impl RustKernels<'_> {
    /// Replaces each load from a constant place in a table, and returns whether there was any.
    pub(super) fn read_tables(&mut self, func: &mut Function) -> bool {
        let mut changed = false;
        visit_insts(func, &func.cfg(), |b, inst| {
            b.resolve_args(inst);
            match self.loaded(b, inst) {
                Some(value) => {
                    b.replace(inst, value);
                    changed = true;
                }
                None => b.keep(inst),
            }
        });
        func.resolve_aliases();
        changed
    }

    fn loaded(&mut self, b: &mut Builder, load: Value) -> Option<Value> {
        let (Op::Load, &[mut pointer, index]) = (b[load].op, &b[load].args[..]) else {
            return None;
        };
        let (ty, size) = (b.ty(load), u64::from(b.ty(load).bytes()));
        let mut offset = b.as_int(index)?.wrapping_mul(size as i64);
        while let (Op::PtrAdd, &[base, bytes]) = (b[pointer].op, &b[pointer].args[..]) {
            (pointer, offset) = (base, offset.wrapping_add(b.as_int(bytes)?));
        }
        let variable = self.variable_at(b, pointer)?;
        if !is_table(variable) || variable.value_type().size() > MAX_BYTES {
            return None;
        }
        let table =
            self.tables.entry(variable).or_insert_with(|| self.translator.global(variable).ok());
        let (table, start) = (table.as_ref()?, u64::try_from(offset).ok()?);
        let place = Some(start..start + size).filter(|place| place.end <= table.size())?;
        match table.pointers.iter().find(|it| it.offset < place.end && start < it.offset + 8) {
            Some(held) if (held.offset, size) == (start, 8) => {
                let (base, addend) =
                    (b.named(Op::GlobalAddr, Type::PTR, &[], &held.symbol), held.addend);
                let address = if addend == 0 {
                    base
                } else {
                    let bytes = b.int(Type::I64, addend);
                    b.op(Op::PtrAdd, &[base, bytes])
                };
                Some(if ty == Type::PTR { address } else { b.typed(Op::Bitcast, ty, &[address]) })
            }
            Some(_) => None,
            None => {
                let bytes =
                    place.rev().map(|at| table.bytes.get(at as usize).copied().unwrap_or(0));
                Some(b.constant(ty, bytes.fold(0, |bits, byte| bits << 8 | u64::from(byte))))
            }
        }
    }
}
