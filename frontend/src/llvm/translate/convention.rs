//! How arguments and results are passed.
//!
//! In a kernel they are their parts. In a program they follow System V: clang and rustc have
//! done most of that, and leave narrow integers, short vectors, `byval` and `sret`.

use std::fmt::Display;

use smallvec::SmallVec;
use tc_ir::{Args, Block, Op, Result, Type, Value};
use tc_libllvm::{self as ll, Place, TypeKind};

use super::address::Address;
use super::bits::regroup;
use super::body::Body;
use super::copies::Source;
use super::memory::Access;
use super::{Part, Parts, unsupported};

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

    pub fn returns_pointer(&self, owner: ll::Value<'m>) -> bool {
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
        for (position, param) in source.params().enumerate() {
            let passed = self.passed(source, Place::Param(position), param.ty())?;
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
        self.pack(self.source, Place::Result, ret.operand(0))
    }

    /// The arguments of `call`, with the attributes that `owner` has.
    pub fn give_arguments(&mut self, call: ll::Value<'m>, owner: ll::Value<'m>) -> Result<Args> {
        let mut args = Args::new();
        for (position, argument) in call.arguments().enumerate() {
            let mut values = self.pack(owner, Place::Param(position), argument)?;
            if let Some((ty, align)) = self.by_value(owner, position).filter(|_| !self.is_kernel())
            {
                values[0] = self.mark_by_value(Op::ByValue, values[0], ty, align);
            }
            args.extend_from_slice(&values);
        }
        Ok(args)
    }

    fn pack(&mut self, owner: ll::Value<'m>, place: Place, value: ll::Value<'m>) -> Result<Parts> {
        let passed = self.passed(owner, place, value.ty())?;
        let (values, parts) = (self.parts(value)?, self.unit.parts(value.ty())?);
        Ok(regroup(&mut self.b, &values, &parts, &passed))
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
    let mut used = 0;
    for (ty, is_param) in params.map(|param| (param.ty(), true)).chain([(result, false)]) {
        match ty.kind() {
            TypeKind::Vector(lane, count) if (lane.kind(), count) != (TypeKind::Float, 2) => {
                return refuse(&format_args!("a {ty}"));
            }
            // System V aligns it on the stack, and tc would not.
            TypeKind::Int(65..) if is_param && used + 2 > INTEGER_REGISTERS => {
                return refuse(&format_args!("an {ty} on the stack"));
            }
            TypeKind::Int(bits) => used += bits.div_ceil(64),
            TypeKind::Pointer(_) => used += 1,
            _ => {}
        }
    }
    Ok(())
}
