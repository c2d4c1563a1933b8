//! How arguments and results are passed.
//!
//! In a kernel they are their parts. In a program they follow the platform's C convention: clang
//! and rustc have done most of that, and leave narrow integers, short vectors, `byval`, `sret`, and
//! on AArch64 [arrays](super::aapcs).

use std::fmt::Display;

use smallvec::SmallVec;
use tc_ir::{Args, Block, Op, Platform, Processor, Result, Type, Value};
use tc_libllvm::{self as ll, Place, TypeKind};

use super::aapcs::Places;
use super::address::Address;
use super::bits::regroup;
use super::body::Body;
use super::copies::Source;
use super::memory::Access;
use super::{Mode, Part, Parts, unsupported};

const MAX_RESULTS: usize = 7;

pub type Passed = SmallVec<[Part; 2]>;

impl<'m> Body<'_, 'm> {
    /// The scalars in which a `ty` travels, at `place` of `owner`, a function or a call.
    pub fn passed(
        &mut self,
        owner: ll::Value<'m>,
        place: Place,
        ty: ll::Type<'m>,
    ) -> Result<Passed> {
        let parts = self.unit.parts(ty)?;
        if self.is_kernel() {
            return Ok(Passed::from_slice(&parts));
        }
        let has = |kind| owner.attribute(place, kind).is_some();
        Ok(match ty.kind() {
            // tc itself extends the sign of an `i8` or `i16`.
            TypeKind::Int(2..32) if has(self.unit.attributes.zero_extend) => {
                Passed::from_slice(&[Part::whole(Type::I32, 0)])
            }
            TypeKind::Int(bits @ 2..)
                if !bits.is_power_of_two() && has(self.unit.attributes.sign_extend) =>
            {
                return Err(unsupported(format_args!("passing a signed i{bits}")));
            }
            TypeKind::Vector(..) if self.unit.layout.bits(ty).is_multiple_of(64) => {
                Passed::from_elem(
                    Part::whole(Type::F64, 0),
                    self.unit.layout.bits(ty) as usize / 64,
                )
            }
            TypeKind::Struct(count) => {
                let mut passed = Passed::new();
                for field in 0..count {
                    passed.extend(self.passed(owner, Place::Function, ty.member(field.into()))?);
                }
                passed
            }
            _ => Passed::from_slice(&parts),
        })
    }

    /// The same for the result of `owner`, which has the function type `ty`.
    pub fn returned(&mut self, owner: ll::Value<'m>, ty: ll::Type<'m>) -> Result<Passed> {
        if self.returns_pointer(owner) {
            return Ok(Passed::from_slice(&[Part::whole(Type::PTR, 0)]));
        }
        let passed = self.passed(owner, Place::Result, ty.result())?;
        if passed.len() > MAX_RESULTS && !self.is_kernel() {
            return Err(unsupported(format_args!("a function that returns {}", ty.result())));
        }
        Ok(passed)
    }

    fn new_places(&self) -> Option<Places> {
        self.unit.is_for_aarch64().then(|| Places::new(self.unit.is_for_apple()))
    }

    /// The types of the padding before the next argument, and its own scalars.
    fn next_argument(
        &mut self,
        places: &mut Option<Places>,
        owner: ll::Value<'m>,
        position: usize,
        ty: ll::Type<'m>,
    ) -> Result<(Vec<Type>, Passed)> {
        let place = Place::Param(position);
        let mut passed = self.passed(owner, place, ty)?;
        // The result's pointer has a register of its own.
        let Some(places) = places.as_mut().filter(|_| position > 0 || !self.returns_pointer(owner))
        else {
            return Ok((Vec::new(), passed));
        };
        if places.packs_next_integer() && matches!(ty.kind(), TypeKind::Int(..32)) {
            passed = Passed::from_slice(&self.unit.parts(ty)?);
        }
        let align =
            owner.attribute(place, self.unit.attributes.stack_align).map_or(0, |it| it.number);
        Ok((places.place(ty, align as u32, &mut passed), passed))
    }

    /// Apple's AArch64 `va_list` is a pointer to the next argument. Elsewhere clang expands this.
    pub fn variable_argument(&mut self, inst: ll::Value<'m>) -> Result<Parts> {
        if !(self.unit.is_for_apple() && self.unit.is_for_aarch64()) {
            return Err(unsupported("the instruction `va_arg`"));
        }
        let (list, layout) = (self.address(inst.operand(0))?, &self.unit.layout);
        let (size, align) =
            (layout.size(inst.ty()) as i64, i64::from(layout.alignment(inst.ty()).max(8)));
        let (cell, b) = (self.element(list, Type::I64), &mut self.b);
        let next = b.typed(Op::Load, Type::PTR, &cell);
        let address = b.typed(Op::Bitcast, Type::I64, &[next]);
        let negated = b.op_int(Op::Imul, address, -1);
        let skipped = b.op_int(Op::And, negated, align - 1);
        let (start, step) =
            (b.op(Op::PtrAdd, &[next, skipped]), b.int(Type::I64, (size + 7) / 8 * 8));
        let after = b.op(Op::PtrAdd, &[start, step]);
        b.op(Op::Store, &[cell[0], cell[1], after]);
        self.load(Access { address: Address::at(start), align: 8, is_volatile: false }, inst.ty())
    }

    fn returns_pointer(&self, owner: ll::Value<'m>) -> bool {
        let kind = self.unit.attributes.result_pointer;
        !self.is_kernel() && owner.attribute(Place::Param(0), kind).is_some()
    }

    /// The type and the alignment of what a `byval` parameter points to.
    fn by_value(&self, owner: ll::Value<'m>, position: usize) -> Option<(ll::Type<'m>, u32)> {
        let (place, kinds) = (Place::Param(position), &self.unit.attributes);
        let ty = owner.attribute(place, kinds.by_value)?.ty?;
        let align = owner.attribute(place, kinds.align).map(|it| it.number as u32);
        Some((ty, align.unwrap_or_else(|| self.unit.layout.alignment(ty))))
    }

    fn mark_by_value(&mut self, op: Op, pointer: Value, ty: ll::Type<'m>, align: u32) -> Value {
        let numbers = [self.unit.layout.size(ty), align.into()];
        let [size, align] = numbers.map(|number| self.b.constant(Type::I64, number));
        self.b.op(op, &[pointer, size, align])
    }

    pub fn receive_params(&mut self) -> Result<()> {
        let source = self.source;
        self.b.results =
            self.returned(source, source.value_type())?.iter().map(|it| it.ty).collect();
        let mut places = self.new_places();
        for (position, param) in source.params().enumerate() {
            let (padding, passed) =
                self.next_argument(&mut places, source, position, param.ty())?;
            padding.into_iter().for_each(|ty| _ = self.b.add_param(Block::ENTRY, ty));
            let values: Parts =
                passed.iter().map(|it| self.b.add_param(Block::ENTRY, it.ty)).collect();
            let mut parts = self.unpack(&values, &passed, param.ty())?;
            match self.by_value(source, position) {
                Some((ty, align)) if self.is_kernel() => {
                    self.names.apply(param, &parts, &mut self.b);
                    parts[0] = self.private_copy(parts[0], ty, align)?;
                }
                Some((ty, align)) => _ = self.mark_by_value(Op::ByValueParam, parts[0], ty, align),
                None => {}
            }
            self.define(param, parts);
        }
        self.result_pointer = self.returns_pointer(source).then(|| self.b.params()[0]);
        if let Some(pointer) = self.result_pointer.filter(|_| places.is_some()) {
            self.b.op(Op::ResultParam, &[pointer]);
        }
        Ok(())
    }

    fn private_copy(&mut self, original: Value, ty: ll::Type<'m>, align: u32) -> Result<Value> {
        let copy = self.allocate(ty, 1, align)?;
        let access = |pointer| Access { address: Address::at(pointer), align, is_volatile: false };
        let size = self.unit.layout.size(ty);
        let length = self.b.constant(Type::I64, size);
        self.fill(access(copy), Source::Memory(access(original), false), length, Some(ty));
        Ok(copy)
    }

    pub fn give_result(&mut self, ret: ll::Value<'m>) -> Result<Args> {
        if self.result_pointer.is_some() || ret.operand_count() == 0 {
            return Ok(self.result_pointer.into_iter().collect());
        }
        let passed = self.passed(self.source, Place::Result, ret.operand(0).ty())?;
        self.pack(ret.operand(0), &passed)
    }

    /// The arguments of `call`, with the attributes that `owner` has.
    pub fn give_arguments(&mut self, call: ll::Value<'m>, owner: ll::Value<'m>) -> Result<Args> {
        let (mut args, mut places) = (Args::new(), self.new_places());
        let named = places.as_ref().map_or(0, |_| call.called_type().params().len());
        let mut first_unnamed = None;
        for (position, argument) in call.arguments().enumerate() {
            if let Some(places) = places.as_mut().filter(|_| position == named) {
                (places.is_variadic, first_unnamed) = (true, Some(args.len()));
            }
            let (padding, passed) =
                self.next_argument(&mut places, owner, position, argument.ty())?;
            args.extend(padding.into_iter().map(|ty| self.b.constant(ty, 0)));
            let mut values = self.pack(argument, &passed)?;
            if let Some((ty, align)) = self.by_value(owner, position).filter(|_| !self.is_kernel())
            {
                values[0] = self.mark_by_value(Op::ByValue, values[0], ty, align);
            }
            args.extend_from_slice(&values);
        }
        let result = (places.is_some() && self.returns_pointer(owner)).then_some(0);
        for (marked, op) in [(result, Op::ResultPointer), (first_unnamed, Op::Variadic)] {
            if let Some(arg) = marked.and_then(|position| args.get_mut(position)) {
                *arg = self.b.op(op, &[*arg]);
            }
        }
        Ok(args)
    }

    fn pack(&mut self, value: ll::Value<'m>, passed: &[Part]) -> Result<Parts> {
        let (values, parts) = (self.parts(value)?, self.unit.parts(value.ty())?);
        Ok(regroup(&mut self.b, &values, &parts, passed))
    }

    /// The parts of a `ty` that arrived as `values`. Bits above an odd width may arrive set.
    pub fn unpack(&mut self, values: &[Value], passed: &[Part], ty: ll::Type<'m>) -> Result<Parts> {
        let parts = self.unit.parts(ty)?;
        let cleared = values.iter().zip(passed).map(|(&value, &part)| {
            regroup(&mut self.b, &[value], &[Part::whole(part.ty, 0)], &[part])[0]
        });
        let cleared: Parts = cleared.collect();
        Ok(regroup(&mut self.b, &cleared, passed, &parts))
    }
}

/// Refuses a call or a function, `owner`, that other compilers' code would not understand.
pub fn check_c_convention<'m>(
    mode: Mode,
    owner: ll::Value<'m>,
    name: &str,
    params: impl Iterator<Item = ll::Value<'m>>,
    result: ll::Type<'m>,
) -> Result<()> {
    const SYSTEM_V: [u32; 4] = [0, 8, 9, 78];
    const INTEGER_REGISTERS: u32 = 6;
    let refuse = |what: &dyn Display| {
        let error = unsupported(format_args!("{what} at the edge of the module, as in {name}"));
        Err(error.with_hint("pass a pointer in its place, or make the function static"))
    };
    if !SYSTEM_V.contains(&owner.calling_convention()) {
        return refuse(&"a calling convention other than C's");
    }
    let (mut used, is_x86) =
        (0, matches!(mode, Mode::Program(Platform { processor: Processor::X86_64, .. })));
    for (ty, is_param) in params.map(|param| (param.ty(), true)).chain([(result, false)]) {
        match ty.kind() {
            TypeKind::Vector(lane, count) if (lane.kind(), count) != (TypeKind::Float, 2) => {
                return refuse(&format_args!("a {ty}"));
            }
            // C has these in vector registers, and tc in general ones.
            _ if has_half(ty) => return refuse(&format_args!("a {ty}")),
            TypeKind::Array(member, _) if matches!(member.kind(), TypeKind::Vector(..)) => {
                return refuse(&format_args!("a {ty}"));
            }
            // System V aligns it on the stack, and tc would not.
            TypeKind::Int(65..) if is_x86 && is_param && used + 2 > INTEGER_REGISTERS => {
                return refuse(&format_args!("an {ty} on the stack"));
            }
            TypeKind::Int(bits) => used += bits.div_ceil(64),
            TypeKind::Pointer(_) => used += 1,
            _ => {}
        }
    }
    Ok(())
}

fn has_half(ty: ll::Type) -> bool {
    match ty.kind() {
        TypeKind::Struct(count) => {
            (0..count).any(|field| ty.member(field.into()).kind() == TypeKind::Half)
        }
        TypeKind::Array(member, _) => member.kind() == TypeKind::Half,
        kind => kind == TypeKind::Half,
    }
}
