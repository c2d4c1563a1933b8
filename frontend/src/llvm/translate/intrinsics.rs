//! LLVM's own intrinsics, other than those for floats.

use smallvec::smallvec;
use tc_bitcode as ll;
use tc_ir::{Builder, Op, Result, Type};

use super::address::Address;
use super::body::Body;
use super::copies::Source;
use super::data::relative_table;
use super::integer::{Lane, reinterpret};
use super::memory::Access;
use super::{Part, Parts, atomics, float, invalid, signatures, unsupported};

/// `name` without the types at its end, as in `umax.v4i32`.
fn stem(name: &str) -> &str {
    let is_type = |rest: &[u8]| matches!(rest, [b'.', b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..]);
    &name[..(0..name.len()).find(|&at| is_type(&name.as_bytes()[at..])).unwrap_or(name.len())]
}

/// Hints and markers, whose operands need not be translated.
pub fn has_no_effect(name: &str) -> bool {
    matches!(
        stem(name),
        "lifetime.start"
            | "lifetime.end"
            | "invariant.start"
            | "invariant.end"
            | "assume"
            | "experimental.noalias.scope.decl"
            | "prefetch"
            | "donothing"
            | "sideeffect"
            | "fake.use"
            | "var.annotation"
            | "va_end"
            | "is.constant"
            | "x86.sse2.pause"
    )
}

impl<'m> Body<'_, 'm> {
    /// A call of `llvm.` and then `full_name`.
    pub fn intrinsic(&mut self, call: ll::Value<'m>, full_name: &str) -> Result<Parts> {
        let name = stem(full_name);
        if let Some(result) = self.intrinsic_of_the_ir(call, name)? {
            return Ok(result);
        }
        let forms = signatures::forms(name);
        if forms.is_empty() {
            return Err(unsupported(format_args!("llvm.{full_name}")));
        } else if !forms.iter().any(|form| signatures::has_form(call.called_type(), form)) {
            // Nothing is known of a type that tc does not have, such as a scalable vector.
            call.called_type().params().try_for_each(|ty| self.unit.parts(ty).map(drop))?;
            return Err(invalid(format_args!("llvm.{full_name} has the wrong type")));
        }
        match name {
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address"
            | "canonicalize" => return self.parts(call.operand(0)),
            "objectsize" => {
                let unknown = if call.operand(1).as_u64() == Some(1) { 0 } else { -1 };
                let bits = self.lane_bits(call.ty());
                return Ok(Lane::constant(&mut self.b, bits, unknown).words);
            }
            // Later releases of LLVM have plain instructions for these.
            "nvvm.ldg.global.i" | "nvvm.ldg.global.f" | "nvvm.ldg.global.p" => {
                let (address, ty) = (self.address(call.operand(0))?, call.ty());
                let (align, is_vector) = (ty.alignment(), ty.lanes().0 != ty);
                return self.load(Access { address, align, is_volatile: false, is_vector }, ty);
            }
            "nvvm.atomic.load.inc.32" => return self.update_in_any_order(call, atomics::COUNT_UP),
            "nvvm.atomic.load.dec.32" => {
                return self.update_in_any_order(call, atomics::COUNT_DOWN);
            }
            "load.relative" => return self.load_relative(call),
            "stacksave" if !self.is_kernel() => {
                let nothing = self.b.int(Type::I64, 0);
                return Ok(smallvec![self.b.typed(Op::StackAlloc, Type::PTR, &[nothing])]);
            }
            "memcpy" | "memcpy.inline" => self.memory_intrinsic(call, "memcpy")?,
            "memset" | "memset.inline" => self.memory_intrinsic(call, "memset")?,
            "memmove" => self.memory_intrinsic(call, name)?,
            "trap" | "debugtrap" | "ubsantrap" if self.is_kernel() => {
                self.fail("the kernel trapped")
            }
            "trap" | "debugtrap" | "ubsantrap" => _ = self.b.typed(Op::Trap, Type::VOID, &[]),
            "stackrestore" | "va_start" if !self.is_kernel() => {
                let pointer = self.scalar(call.operand(0))?;
                self.b.op(
                    if name == "va_start" { Op::VaStart } else { Op::StackRelease },
                    &[pointer],
                );
            }
            "va_copy" if !self.is_kernel() => {
                let access =
                    |address| Access { address, align: 8, is_volatile: false, is_vector: false };
                let (to, from) = (self.address(call.operand(0))?, self.address(call.operand(1))?);
                let bytes = match (self.unit.is_for_aarch64(), self.unit.is_for_apple()) {
                    (false, _) => 24,
                    (true, false) => 32,
                    (true, true) => 8,
                };
                let length = self.b.int(Type::I64, bytes);
                self.fill(access(to), Source::Memory(access(from), false), length, None);
            }
            "masked.load" | "masked.gather" | "masked.store" | "masked.scatter" => {
                return self.masked_access(call, name);
            }
            "experimental.cttz.elts" => return self.first_active(call),
            "experimental.vector.extract.last.active" => return self.last_active(call),
            _ => {
                let result = match name.strip_prefix("vector.reduce.") {
                    Some(operation) => self.reduce(call, operation)?,
                    None => self.integer_intrinsic(call, name)?,
                };
                let result =
                    result.map_or_else(|| self.float_intrinsic(call, name), |it| Ok(Some(it)));
                return result?.ok_or_else(|| unsupported(format_args!("llvm.{full_name}")));
            }
        }
        Ok(Parts::new())
    }

    /// The operation whose row has this name, if the call's operands and result are all of one type
    /// that it takes.
    fn intrinsic_of_the_ir(&mut self, call: ll::Value<'m>, name: &str) -> Result<Option<Parts>> {
        let Some(op) = Op::from_llvm_name(name) else { return Ok(None) };
        let (parts, arguments) = (self.unit.parts(call.ty())?, Vec::from_iter(call.arguments()));
        let takes = |part: &Part| {
            part.bits == part.ty.scalar.bits()
                && op.intrinsic().is_some_and(|it| it.takes(part.ty.scalar))
        };
        if parts.len() != call.ty().lanes().1
            || !parts.iter().all(takes)
            || arguments.len() != op.info().operands.len()
            || arguments.iter().any(|argument| argument.ty() != call.ty())
        {
            return Ok(None);
        }
        let operands = arguments
            .into_iter()
            .map(|argument| self.parts(argument))
            .collect::<Result<Vec<_>>>()?;
        let lanes = parts.iter().enumerate().map(|(lane, part)| {
            self.b.typed(op, part.ty, &Parts::from_iter(operands.iter().map(|it| it[lane])))
        });
        Ok(Some(lanes.collect()))
    }

    fn each_lane<const N: usize>(
        &mut self,
        call: ll::Value<'m>,
        build: impl Fn(&mut Builder, [&Lane; N]) -> Lane,
    ) -> Result<Option<Parts>> {
        self.map_lanes(call, |body, lanes| Ok(build(&mut body.b, lanes))).map(Some)
    }

    fn integer_intrinsic(&mut self, call: ll::Value<'m>, name: &str) -> Result<Option<Parts>> {
        let (signed, bits) = (name.starts_with('s'), self.lane_bits(call.ty()));
        let less = if signed { Op::Slt } else { Op::Ult };
        let op = match name.get(1..4) {
            Some("add") => Op::Iadd,
            Some("sub") => Op::Isub,
            Some("mul") => Op::Imul,
            _ => Op::Shl,
        };
        match name {
            "abs" if matches!(bits, 8 | 16 | 32 | 64) => self.each_lane(call, |b, [x]| {
                let word = b.op(Op::Iabs, &[x.word()]);
                Lane::of(b, word)
            }),
            "abs" => self.each_lane(call, |b, [x]| x.magnitude(b).0),
            "smin" | "umin" => self.each_lane(call, |b, [x, y]| x.extreme(b, less, false, y)),
            "smax" | "umax" => self.each_lane(call, |b, [x, y]| x.extreme(b, less, true, y)),
            "scmp" | "ucmp" => self.each_lane(call, |b, [x, y]| {
                let [above, below] = [y.compare(b, less, x), x.compare(b, less, y)]
                    .map(|test| Lane::of(b, test).resize(b, bits, false));
                above.binary(b, Op::Isub, &below)
            }),
            "ctpop" => self.each_lane(call, |b, [x]| x.count_bits(b, Op::Popcount)),
            "ctlz" => self.each_lane(call, |b, [x]| x.count_bits(b, Op::Clz)),
            "cttz" => self.each_lane(call, |b, [x]| x.count_bits(b, Op::Ctz)),
            "bswap" if bits.is_multiple_of(16) => self.each_lane(call, |b, [x]| x.reverse(b, 8)),
            "bitreverse" => self.each_lane(call, |b, [x]| x.reverse(b, 1)),
            "fshl" => self.each_lane(call, |b, [x, y, count]| x.funnel(b, Op::Shl, y, count)),
            "fshr" => self.each_lane(call, |b, [x, y, count]| x.funnel(b, Op::Ushr, y, count)),
            "ptrmask" => self.each_lane(call, |b, [pointer, mask]| {
                let masked = pointer.to_int(b).binary(b, Op::And, mask).word();
                let masked = reinterpret(b, masked, Type::PTR);
                Lane::of(b, masked)
            }),
            "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat" | "ushl.sat" => {
                self.each_lane(call, |b, [x, y]| x.saturating(b, op, signed, y))
            }
            _ if name.ends_with(".with.overflow") && op != Op::Shl => {
                let mut flags = Parts::new();
                let mut parts = self.map_lanes(call, |body, [x, y]| {
                    let (result, overflows) = x.overflowing(&mut body.b, op, signed, y);
                    flags.push(overflows);
                    Ok(result)
                })?;
                parts.extend(flags);
                Ok(Some(parts))
            }
            _ => Ok(None),
        }
    }

    /// Combines the lanes in order. A sum or product of floats has a start value before them.
    fn reduce(&mut self, call: ll::Value<'m>, operation: &str) -> Result<Option<Parts>> {
        let mut lanes = Vec::new();
        for argument in call.arguments() {
            lanes.extend(self.lanes(argument)?);
        }
        let (b, mut result) = (&mut self.b, lanes[0].clone());
        for lane in &lanes[1..] {
            let pair = [result.word(), lane.word()];
            let floats = |b: &mut Builder, op, numbers_win| {
                let word = float::computed(b, &pair, |b, pair| match numbers_win {
                    true => float::extreme_number(b, op, pair),
                    false => b.op(op, pair),
                });
                Lane::of(b, word)
            };
            result = match operation {
                "add" => result.binary(b, Op::Iadd, lane),
                "mul" => result.binary(b, Op::Imul, lane),
                "and" => result.binary(b, Op::And, lane),
                "or" => result.binary(b, Op::Or, lane),
                "xor" => result.binary(b, Op::Xor, lane),
                "smin" | "smax" => result.extreme(b, Op::Slt, operation == "smax", lane),
                "umin" | "umax" => result.extreme(b, Op::Ult, operation == "umax", lane),
                "fadd" => floats(b, Op::Fadd, false),
                "fmul" => floats(b, Op::Fmul, false),
                "fmin" | "fminimum" => floats(b, Op::Fmin, operation == "fmin"),
                "fmax" | "fmaximum" => floats(b, Op::Fmax, operation == "fmax"),
                _ => return Ok(None),
            };
        }
        Ok(Some(result.words))
    }

    /// The number of a mask's first true lane, or else how many it has.
    fn first_active(&mut self, call: ll::Value<'m>) -> Result<Parts> {
        let (mask, parts) = (self.lanes(call.operand(0))?, self.unit.parts(call.ty())?);
        let ([Part { ty, .. }], b) = (&parts[..], &mut self.b) else {
            return Err(unsupported("a lane's number of more than 64 bits"));
        };
        let mut number = b.int(*ty, mask.len() as i64);
        for (earlier, is_active) in mask.iter().enumerate().rev() {
            let earlier = b.int(*ty, earlier as i64);
            number = b.op(Op::Select, &[is_active.word(), earlier, number]);
        }
        Ok(Parts::from_iter([number]))
    }

    /// The last lane that a mask chooses, or else the third operand.
    fn last_active(&mut self, call: ll::Value<'m>) -> Result<Parts> {
        let (lanes, mask) = (self.lanes(call.operand(0))?, self.lanes(call.operand(1))?);
        let mut chosen = self.lane(call.operand(2))?.words;
        for (lane, is_active) in lanes.iter().zip(mask) {
            for (old, &new) in chosen.iter_mut().zip(&lane.words) {
                *old = self.b.op(Op::Select, &[is_active.word(), new, *old]);
            }
        }
        Ok(chosen)
    }

    fn load_relative(&mut self, call: ll::Value<'m>) -> Result<Parts> {
        let (table, offset) = (call.operand(0), self.lane(call.operand(1))?);
        if relative_table(table).is_none() {
            return Err(unsupported("llvm.load.relative of this table"));
        }
        let start = self.address(table)?;
        let address = self.advance(start, &offset, 2);
        self.load(Access { address, align: 8, is_volatile: false, is_vector: false }, call.ty())
    }

    /// A branch around each lane's access.
    fn masked_access(&mut self, call: ll::Value<'m>, name: &str) -> Result<Parts> {
        let (loads, last) = (call.ty().kind() != ll::TypeKind::Void, call.arguments().len() - 1);
        let (pointers, mask, data) = if loads { (0, last - 1, last) } else { (1, last, 0) };
        let ty = call.operand(data).ty().lanes().0;
        let (size, align) = (ty.size(), ty.alignment());
        if ty.bits() != 8 * size {
            return Err(unsupported(format_args!("llvm.{name} of {ty}")));
        }
        let (pointers, mask) =
            (self.parts(call.operand(pointers))?, self.parts(call.operand(mask))?);
        let mut result = Parts::new();
        for (number, lane) in self.lanes(call.operand(data))?.iter().enumerate() {
            let address = match pointers.get(number) {
                Some(&own) => Address::at(own),
                None => Address::at(pointers[0]).plus(number as i64 * size as i64),
            };
            let access = Access { address, align, is_volatile: false, is_vector: false };
            let [on, after] = [(); 2].map(|()| self.b.add_block());
            let otherwise = if loads { &lane.words[..] } else { &[] };
            self.b.branch(mask[number], on, tc_ir::Edge::new(after, otherwise));
            self.b.block = on;
            let loaded = match loads {
                true => self.load(access, ty)?,
                false => self.store(access, ty, &lane.words).map(|()| Parts::new())?,
            };
            self.b.jump(after, &loaded);
            self.b.block = after;
            for word in loaded {
                let ty = self.b.ty(word);
                result.push(self.b.add_param(after, ty));
            }
        }
        Ok(result)
    }
}
