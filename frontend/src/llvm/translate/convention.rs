//! Passes arguments and results, in the [pieces](super::places) that their platform asks for.

use smallvec::{SmallVec, smallvec};
use tc_bitcode::{self as ll, TypeKind};
use tc_ir::{Args, Block, Op, Result, Type, Value};

use super::address::Address;
use super::bits::regroup;
use super::body::Body;
use super::convert::resize_float;
use super::copies::Source;
use super::integer::Lane;
use super::memory::Access;
use super::places::{Carrier, Piece, Places, Returned, by_value};
use super::{Part, Parts, unsupported};

/// A call that is ready to be made.
pub struct Prepared<'m> {
    pub args: Args,
    pub results: SmallVec<[Type; 2]>,
    returned: Returned<'m>,
}

fn plain_access(pointer: Value, align: u32) -> Access {
    Access { address: Address::at(pointer), align, is_volatile: false, is_vector: false }
}

impl<'m> Body<'_, 'm> {
    pub fn receive_params(&mut self) -> Result<()> {
        let (source, mut places) = (self.source, Places::of_function(self.unit, self.source));
        let returned = places.result(self.unit)?;
        self.b.results = self.result_types(&returned)?.into_vec();
        if let Returned::BehindAdded = returned {
            self.b.add_param(Block::ENTRY, Type::PTR);
        }
        for (position, param) in source.params().enumerate() {
            let pieces = places.argument(self.unit, position, param.ty())?;
            let types = self.types_of(&pieces)?.into_iter();
            let values: Parts = types.map(|ty| self.b.add_param(Block::ENTRY, ty)).collect();
            let mut parts = self.unpack(&values, &pieces)?;
            if self.is_kernel()
                && let TypeKind::Pointer(_) = param.ty().kind()
                && let Some((ty, align)) = by_value(source, position)
            {
                self.names.apply(param, &parts, &mut self.b);
                parts[0] = self.private_copy(parts[0], ty, align)?;
            }
            self.define(param, &parts);
        }
        if places.is_aarch64() && !matches!(returned, Returned::InRegisters(_)) {
            let pointer = self.b.params()[0];
            self.b.op(Op::ResultParam, &[pointer]);
        }
        Ok(())
    }

    fn private_copy(&mut self, original: Value, ty: ll::Type<'m>, align: u32) -> Result<Value> {
        let copy = self.allocate(ty, 1, align)?;
        let size = ty.size();
        let length = self.b.constant(Type::I64, size);
        let source = Source::Memory(plain_access(original, align), false);
        self.fill(plain_access(copy, align), source, length, Some(ty));
        Ok(copy)
    }

    /// A function whose result is behind a pointer returns that pointer.
    pub fn give_result(&mut self, ret: ll::Value<'m>) -> Result<Args> {
        let returned = Places::of_function(self.unit, self.source).result(self.unit)?;
        let parts =
            if ret.operand_count() == 0 { Parts::new() } else { self.parts(ret.operand(0))? };
        if let Returned::InRegisters(pieces) = returned {
            return self.pack(&parts, &pieces);
        }
        let pointer = self.b.params()[0];
        if let Returned::BehindAdded = returned {
            self.store(plain_access(pointer, 1), ret.operand(0).ty(), &parts)?;
        }
        Ok(smallvec![pointer])
    }

    pub fn prepare_call(
        &mut self,
        call: ll::Value<'m>,
        places: &mut Places<'m>,
    ) -> Result<Prepared<'m>> {
        let (mut args, returned) = (Args::new(), places.result(self.unit)?);
        if let Returned::BehindAdded = returned {
            args.push(self.allocate(call.ty(), 1, call.ty().alignment())?);
        }
        let mut first_unnamed = None;
        for (position, argument) in call.arguments().enumerate() {
            // Only Apple's AArch64 needs the mark.
            if Some(position) == places.named && places.is_aarch64() {
                first_unnamed = Some(args.len());
            }
            let pieces = places.argument(self.unit, position, argument.ty())?;
            let parts = self.parts(argument)?;
            args.extend(self.pack(&parts, &pieces)?);
        }
        if places.is_aarch64() && !matches!(returned, Returned::InRegisters(_)) {
            args[0] = self.b.op(Op::ResultPointer, &[args[0]]);
        }
        // A copy on the stack cannot take the mark, and has whole slots already.
        let unnamed = &mut first_unnamed.map_or(0..0, |first| first..args.len());
        if let Some(first) = unnamed.find(|&it| self.b[args[it]].op != Op::ByValue) {
            args[first] = self.b.op(Op::Variadic, &[args[first]]);
        }
        Ok(Prepared { args, results: self.result_types(&returned)?, returned })
    }

    /// The parts of what `call` returns, once it has been made and has given `results`.
    pub fn take_result(
        &mut self,
        call: ll::Value<'m>,
        prepared: &Prepared<'m>,
        results: &[Value],
    ) -> Result<Parts> {
        match &prepared.returned {
            Returned::InRegisters(pieces) => self.unpack(results, pieces),
            Returned::Behind => Ok(Parts::new()),
            Returned::BehindAdded => self.load(plain_access(prepared.args[0], 1), call.ty()),
        }
    }

    fn result_types(&mut self, returned: &Returned<'m>) -> Result<SmallVec<[Type; 2]>> {
        match returned {
            Returned::InRegisters(pieces) => self.types_of(pieces),
            Returned::Behind | Returned::BehindAdded => Ok(smallvec![Type::PTR]),
        }
    }

    /// The values that the back end gets for `pieces`.
    fn types_of(&mut self, pieces: &[Piece<'m>]) -> Result<SmallVec<[Type; 2]>> {
        let mut types = SmallVec::new();
        for &piece in pieces {
            match piece {
                Piece::Padding(ty) | Piece::Member(_, Carrier::Extended { ty, .. }) => {
                    types.push(ty)
                }
                Piece::Member(ty, Carrier::Parts) => {
                    types.extend(self.unit.parts(ty)?.iter().map(|part| part.ty));
                }
                Piece::Member(_, Carrier::Promoted) => types.push(Type::F64),
                Piece::Member(_, Carrier::Bits { ty, count }) => {
                    types.extend(std::iter::repeat_n(ty, count));
                }
                Piece::Member(_, Carrier::Stored { .. } | Carrier::Copied { .. }) => {
                    types.push(Type::PTR);
                }
            }
        }
        Ok(types)
    }

    /// Turns the parts of an argument or result into the values that are passed.
    fn pack(&mut self, mut rest: &[Value], pieces: &[Piece<'m>]) -> Result<Args> {
        let mut passed = Args::new();
        for &piece in pieces {
            let (member, carrier) = match piece {
                Piece::Member(member, carrier) => (member, carrier),
                Piece::Padding(ty) => {
                    passed.push(self.b.constant(ty, 0));
                    continue;
                }
            };
            let parts = self.unit.parts(member)?;
            let values = rest.split_off(..parts.len()).expect("the pieces cover the parts");
            match carrier {
                Carrier::Parts => passed.extend_from_slice(values),
                Carrier::Extended { ty, is_signed } => {
                    let lane = Lane { bits: parts[0].bits, words: Parts::from_slice(values) };
                    passed.push(lane.resize(&mut self.b, ty.scalar.bits(), is_signed).word());
                }
                Carrier::Promoted => passed.push(resize_float(&mut self.b, values[0], Type::F64)),
                Carrier::Bits { ty, count } => {
                    let lanes = regroup(&mut self.b, values, &parts, &lanes_of(ty, count));
                    passed.extend(lanes.chunks(ty.lanes.into()).map(|it| self.register_of(it)));
                }
                Carrier::Stored { bytes, align } => {
                    let room = self.alloc(tc_ir::Scalar::I8, bytes);
                    self.store(plain_access(room, 1), member, values)?;
                    passed.push(self.mark_by_value(Op::ByValue, room, bytes, align));
                }
                Carrier::Copied { bytes, align } => {
                    passed.push(self.mark_by_value(Op::ByValue, values[0], bytes, align));
                }
            }
        }
        Ok(passed)
    }

    /// The inverse of [`pack`](Self::pack). What is on the stack arrives in parameters.
    fn unpack(&mut self, passed: &[Value], pieces: &[Piece<'m>]) -> Result<Parts> {
        let (mut unpacked, mut passed) = (Parts::new(), passed.iter().copied());
        let mut next = || passed.next().expect("the pieces cover the values");
        for &piece in pieces {
            let Piece::Member(member, carrier) = piece else {
                next();
                continue;
            };
            let parts = self.unit.parts(member)?;
            match carrier {
                // Bits above an odd width may arrive set.
                Carrier::Parts | Carrier::Extended { .. } => {
                    for &part in &*parts {
                        let value = next();
                        let whole = Part::whole(self.b.ty(value), 0);
                        unpacked.extend(regroup(&mut self.b, &[value], &[whole], &[part]));
                    }
                }
                Carrier::Promoted => unpacked.push(resize_float(&mut self.b, next(), parts[0].ty)),
                Carrier::Bits { ty, count } => {
                    let mut lanes = Parts::new();
                    for register in std::iter::repeat_with(&mut next).take(count) {
                        lanes.extend((0..ty.lanes.into()).map(|lane| self.b.lane(register, lane)));
                    }
                    unpacked.extend(regroup(&mut self.b, &lanes, &lanes_of(ty, count), &parts));
                }
                Carrier::Stored { bytes, align } => {
                    let pointer = next();
                    self.mark_by_value(Op::ByValueParam, pointer, bytes, align);
                    unpacked.extend(self.load(plain_access(pointer, 1), member)?);
                }
                Carrier::Copied { bytes, align } => {
                    let pointer = next();
                    self.mark_by_value(Op::ByValueParam, pointer, bytes, align);
                    unpacked.push(pointer);
                }
            }
        }
        Ok(unpacked)
    }

    /// Joins pairs, as a back end does that at any level.
    fn register_of(&mut self, lanes: &[Value]) -> Value {
        let pairs: Parts = lanes.chunks(2).map(|pair| self.b.vector_of(pair)).collect();
        self.b.vector_of(&pairs)
    }

    fn mark_by_value(&mut self, op: Op, pointer: Value, bytes: u64, align: u32) -> Value {
        let [size, align] = [bytes, align.into()].map(|number| self.b.constant(Type::I64, number));
        self.b.op(op, &[pointer, size, align])
    }

    /// Apple's AArch64 `va_list` is a pointer to the next argument. Elsewhere clang expands this.
    pub fn variable_argument(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        if !(self.unit.is_for_apple() && self.unit.is_for_aarch64()) {
            return Err(unsupported("the instruction `va_arg`"));
        }
        let list = self.address(inst.operand(0))?;
        let (size, align) = (inst.ty().size() as i64, i64::from(inst.ty().alignment().max(8)));
        let (cell, b) = (self.element(list, Type::I64), &mut self.b);
        let next = b.typed(Op::Load, Type::PTR, &cell);
        let address = b.typed(Op::Bitcast, Type::I64, &[next]);
        let negated = b.op_int(Op::Imul, address, -1);
        let skipped = b.op_int(Op::And, negated, align - 1);
        let (start, step) =
            (b.op(Op::PtrAdd, &[next, skipped]), b.int(Type::I64, (size + 7) / 8 * 8));
        let after = b.op(Op::PtrAdd, &[start, step]);
        b.op(Op::Store, &[cell[0], cell[1], after]);
        if !matches!(inst.ty().kind(), TypeKind::Half | TypeKind::BFloat | TypeKind::Float) {
            return self.load(plain_access(start, 8), inst.ty());
        }
        let promoted = self.load_parts(plain_access(start, 8), &[Part::whole(Type::F64, 0)]);
        self.unpack(&promoted, &[Piece::Member(inst.ty(), Carrier::Promoted)])
    }
}

/// The lanes of `count` values of type `ty`.
fn lanes_of(ty: Type, count: usize) -> SmallVec<[Part; 2]> {
    smallvec![Part::whole(ty.lane(), 0); count * usize::from(ty.lanes)]
}
