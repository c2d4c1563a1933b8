//! Picks the translation of each instruction, and does those that only compute.

mod bit_fields;
mod lanes;
mod plain;
mod undisturbed;

use smallvec::smallvec;
use tc_bitcode::{self as ll, Opcode};
use tc_ir::{Flags, Op, Result, Value};

use super::bits::regroup;
use super::body::Body;
use super::integer::{Lane, emit, reinterpret};
use super::{Parts, convert, float, unsupported};

impl<'m> Body<'_, 'm> {
    #[inline]
    pub fn instruction(&mut self, inst: ll::Value<'m>) -> Result<()> {
        if !self.is_kernel() && self.plain_instruction(inst)? {
            return Ok(());
        }
        self.any_instruction(inst)
    }

    fn any_instruction(&mut self, inst: ll::Value<'m>) -> Result<()> {
        let parts = match inst.opcode() {
            Opcode::Phi => return Ok(()),
            Opcode::Alloca => return self.alloca(inst),
            Opcode::GetElementPtr if inst.ty().lanes().0 == inst.ty() => {
                return self.define_address(inst);
            }
            Opcode::Store if self.store_lanes(inst)? || self.store_bit_field(inst)? => {
                return Ok(());
            }
            Opcode::Store => return self.store_instruction(inst),
            Opcode::Fence => return self.ordered(inst, Self::fence),
            Opcode::Load => self.load_what_is_used(inst)?,
            Opcode::AtomicRmw => self.atomic_update(inst)?,
            Opcode::CmpXchg => self.compare_exchange(inst)?,
            Opcode::VaArg => self.variable_argument(inst)?,
            Opcode::Call => self.call(inst)?,
            opcode => self.expression(inst, opcode)?,
        };
        self.define(inst, &parts);
        Ok(())
    }

    fn load_what_is_used(&mut self, load: ll::Value<'m>) -> Result<Parts> {
        if let Some(lanes) = self.load_used_lanes(load)? {
            return Ok(lanes);
        }
        self.load_bit_field(load)?.map_or_else(|| self.load_instruction(load), Ok)
    }

    /// An instruction without effects, or a constant expression.
    pub fn expression(&mut self, inst: ll::Value<'m>, opcode: Opcode) -> Result<Parts> {
        use Opcode::*;
        if let Some(op) = integer_operation(opcode) {
            return self.integer(inst, op);
        }
        match opcode {
            FAdd => self.float::<2>(inst, Op::Fadd),
            FSub => self.float::<2>(inst, Op::Fsub),
            FMul => self.float::<2>(inst, Op::Fmul),
            FDiv => self.float::<2>(inst, Op::Fdiv),
            FRem => self.float::<2>(inst, Op::Frem),
            FNeg => self.float::<1>(inst, Op::Fneg),
            ICmp => self.compare_integers(inst),
            FCmp => self.map_lanes(inst, |Body { b, .. }, [left, right]| {
                let test = float::compare(b, inst.predicate(), left.word(), right.word());
                Ok(Lane::of(b, test))
            }),
            Trunc | ZExt | SExt | PtrToInt | IntToPtr | FpTrunc | FpExt | FpToSi | FpToUi
            | SiToFp | UiToFp => self.conversion(inst, opcode),
            Freeze | AddrSpaceCast | BitCast => {
                let (operand, to) = (inst.operand(0), self.unit.parts(inst.ty())?);
                let (values, from) = (self.parts(operand)?, self.unit.parts(operand.ty())?);
                Ok(regroup(&mut self.b, &values, &from, &to))
            }
            Select => self.select(inst),
            GetElementPtr => self.pointers(inst),
            ExtractValue | InsertValue => self.member(inst, opcode),
            ExtractElement => self.extract_element(inst),
            InsertElement => self.insert_element(inst),
            ShuffleVector => self.shuffle(inst),
            _ => Err(unsupported(format_args!("the instruction `{inst:.200}`"))),
        }
    }

    fn integer(&mut self, inst: ll::Value<'m>, op: Op) -> Result<Parts> {
        // Only the passes for kernels gain from the flag.
        let is_arithmetic = matches!(op, Op::Iadd | Op::Isub | Op::Imul | Op::Shl);
        let cannot_wrap = self.is_kernel() && is_arithmetic && inst.no_signed_wrap();
        let is_sum = self.is_kernel() && inst.is_disjoint();
        self.map_lanes(inst, |body, [left, right]| {
            if (cannot_wrap || is_sum) && matches!(left.bits, 32 | 64) {
                let op = if is_sum { Op::Iadd } else { op };
                let word = body.b.op(op, &[left.word(), right.word()]);
                body.b[word].flags = Flags::NO_SIGNED_WRAP;
                return Ok(Lane::of(&body.b, word));
            }
            Ok(left.binary(&mut body.b, op, right))
        })
    }

    pub fn float<const N: usize>(&mut self, inst: ll::Value<'m>, op: Op) -> Result<Parts> {
        let may_fuse = matches!(op, Op::Fadd | Op::Fsub | Op::Fmul) && inst.may_contract();
        self.map_lanes::<N>(inst, |body, lanes| {
            let word = body.b.op(op, &lanes.map(Lane::word));
            if may_fuse {
                body.allow_fusing(word);
            }
            Ok(Lane::of(&body.b, word))
        })
    }

    /// Small floats never fuse, which would cost more than it saves where they are emulated.
    pub fn allow_fusing(&mut self, value: Value) {
        if self.is_kernel() && !self.b.ty(value).scalar.is_small_float() {
            self.b[value].flags |= Flags::MAY_FUSE;
        }
    }

    fn compare_integers(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        let (op, is_swapped) = comparison(inst);
        let first = usize::from(is_swapped);
        self.map_lanes::<2>(inst, |Body { b, .. }, lanes| {
            let ints = lanes.map(|lane| lane.to_int(b));
            let test = ints[first].compare(b, op, &ints[1 - first]);
            Ok(Lane::of(b, test))
        })
    }

    fn conversion(&mut self, inst: ll::Value<'m>, opcode: Opcode) -> Result<Parts> {
        use Opcode::*;
        let (ty, bits) = (self.unit.parts(inst.ty())?[0].ty, self.lane_bits(inst.ty()));
        // Kernels index with signed numbers, and signed conversions are cheaper everywhere.
        let signed = matches!(opcode, SExt | FpToSi | SiToFp)
            || (self.is_kernel() || opcode == UiToFp) && inst.non_negative();
        self.map_lanes(inst, |body, [from]| {
            let b = &mut body.b;
            let word = match opcode {
                Trunc | ZExt | SExt => return Ok(from.resize(b, bits, signed)),
                PtrToInt => return Ok(from.to_int(b).resize(b, bits, false)),
                FpToSi | FpToUi => return body.cast_to_int(from.word(), bits, signed),
                SiToFp | UiToFp => convert::to_float(b, from, signed, ty)?,
                FpTrunc | FpExt => convert::resize_float(b, from.word(), ty),
                _ => {
                    let address = from.resize(b, 64, false).word();
                    reinterpret(b, address, ty)
                }
            };
            Ok(Lane::of(b, word))
        })
    }

    fn select(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        let tests = self.parts(inst.operand(0))?;
        let (yes, no) = (self.parts(inst.operand(1))?, self.parts(inst.operand(2))?);
        let chosen = (0..yes.len()).map(|at| {
            emit(&mut self.b, Op::Select, &[tests[at * tests.len() / yes.len()], yes[at], no[at]])
        });
        Ok(chosen.collect())
    }

    fn member(&mut self, inst: ll::Value<'m>, opcode: Opcode) -> Result<Parts> {
        let mut whole = self.parts(inst.operand(0))?;
        let range = self.unit.member_range(inst.operand(0).ty(), inst.indices())?;
        if opcode == Opcode::ExtractValue {
            return Ok(Parts::from_slice(&whole[range]));
        }
        whole[range].copy_from_slice(&self.parts(inst.operand(1))?);
        Ok(whole)
    }

    /// The index of a lane, wide enough to be compared with the number of any.
    fn lane_index(&mut self, index: ll::Value<'m>) -> Result<Lane> {
        let index = self.lane(index)?;
        Ok(index.resize(&mut self.b, index.bits.max(32), false))
    }

    fn extract_element(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        if let Some(lane) = self.load_one_lane(inst)? {
            return Ok(lane);
        }
        let (lanes, index) = (self.lanes(inst.operand(0))?, self.lane_index(inst.operand(1))?);
        let mut chosen = lanes[0].clone();
        for (lane, number) in lanes.iter().zip(0..).skip(1) {
            let is_it = index.compare_with(&mut self.b, Op::Ieq, number);
            chosen = lane.or_else(&mut self.b, is_it, &chosen);
        }
        Ok(chosen.words)
    }

    fn insert_element(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        let (lanes, new) = (self.lanes(inst.operand(0))?, self.lane(inst.operand(1))?);
        let (index, mut parts) = (self.lane_index(inst.operand(2))?, smallvec![]);
        for (lane, number) in lanes.iter().zip(0..) {
            let is_it = index.compare_with(&mut self.b, Op::Ieq, number);
            Parts::extend(&mut parts, new.or_else(&mut self.b, is_it, lane).words);
        }
        Ok(parts)
    }

    fn shuffle(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        let mut lanes = self.lanes(inst.operand(0))?;
        lanes.extend(self.lanes(inst.operand(1))?);
        let zero = self.zeros(inst.ty().lanes().0)?;
        let chosen = inst.mask().flat_map(|source| source.map_or(&zero, |it| &lanes[it].words));
        Ok(chosen.copied().collect())
    }
}

#[inline]
fn integer_operation(opcode: Opcode) -> Option<Op> {
    Some(match opcode {
        Opcode::Add => Op::Iadd,
        Opcode::Sub => Op::Isub,
        Opcode::Mul => Op::Imul,
        Opcode::SDiv => Op::Sdiv,
        Opcode::UDiv => Op::Udiv,
        Opcode::SRem => Op::Srem,
        Opcode::URem => Op::Urem,
        Opcode::Shl => Op::Shl,
        Opcode::LShr => Op::Ushr,
        Opcode::AShr => Op::Sshr,
        Opcode::And => Op::And,
        Opcode::Or => Op::Or,
        Opcode::Xor => Op::Xor,
        _ => return None,
    })
}

/// The operation for an `icmp`, and whether that takes its operands the other way round.
#[inline]
fn comparison(icmp: ll::Value) -> (Op, bool) {
    use Op::*;
    // From 32 on: eq, ne, ugt, uge, ult, ule, sgt, sge, slt, sle.
    let position = icmp.predicate() as usize - 32;
    (
        [Ieq, Ine, Ult, Ule, Ult, Ule, Slt, Sle, Slt, Sle][position],
        matches!(position, 2 | 3 | 6 | 7),
    )
}
