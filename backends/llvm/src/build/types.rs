//! LLVM's types and constants for tc's.

use std::num::NonZeroU32;

use inkwell::AddressSpace;
use inkwell::types::{ArrayType, BasicTypeEnum, IntType, PointerType, VectorType};
use inkwell::values::{BasicValueEnum, IntValue, VectorValue};
use tc_ir::{Scalar, Type};

use super::Unit;
use super::body::Body;

/// One of LLVM's values, with its type in tc's IR, which also tells the address space of a pointer.
#[derive(Clone, Copy)]
pub struct Operand<'c> {
    pub ty: Type,
    pub value: BasicValueEnum<'c>,
}

impl<'c> Operand<'c> {
    pub fn new(ty: Type, value: impl Into<BasicValueEnum<'c>>) -> Self {
        Operand { ty, value: value.into() }
    }
}

impl<'c> Unit<'c, '_> {
    /// A 16-bit float is its bits, as in the baseline tier.
    pub fn type_of(&self, ty: Type) -> BasicTypeEnum<'c> {
        let lane = match ty.scalar {
            Scalar::F32 => self.context.f32_type().into(),
            Scalar::F64 => self.context.f64_type().into(),
            Scalar::Ptr(_) => self.pointer_type().into(),
            scalar => self.integer_type(scalar.bits()).into(),
        };
        with_lanes_of(ty, lane)
    }

    pub fn integer_type(&self, bits: u32) -> IntType<'c> {
        let bits = NonZeroU32::new(bits).expect("no value is void");
        self.context.custom_width_int_type(bits).expect("LLVM has far wider integers")
    }

    pub fn pointer_type(&self) -> PointerType<'c> {
        self.context.ptr_type(AddressSpace::default())
    }

    pub fn bytes_type(&self, count: u64) -> ArrayType<'c> {
        let count = count.try_into().expect("the limits on data and on the stack are lower");
        self.context.i8_type().array_type(count)
    }

    /// The number of a lane.
    pub fn index(&self, lane: usize) -> IntValue<'c> {
        self.context.i32_type().const_int(lane as u64, false)
    }
}

/// The type with as many lanes as `ty`, each of which is a `lane`.
pub fn with_lanes_of(ty: Type, lane: BasicTypeEnum) -> BasicTypeEnum {
    let lanes = ty.lanes.into();
    match lane {
        _ if !ty.is_vector() => lane,
        BasicTypeEnum::IntType(lane) => lane.vec_type(lanes).into(),
        BasicTypeEnum::FloatType(lane) => lane.vec_type(lanes).into(),
        other => other.into_pointer_type().vec_type(lanes).into(),
    }
}

impl<'c> Body<'_, 'c, '_> {
    /// The value that has `bits` in each lane.
    pub fn constant(&self, ty: Type, bits: u64) -> Operand<'c> {
        let lane = self.constant_lane(ty.lane(), bits);
        match ty.is_vector() {
            true => Operand::new(ty, VectorType::const_vector(&vec![lane; ty.lanes.into()])),
            false => Operand::new(ty, lane),
        }
    }

    /// A constant of the type of `operand`.
    pub fn like(&self, operand: Operand, number: i64) -> Operand<'c> {
        self.constant(operand.ty, number as u64)
    }

    pub fn constant_vector(&self, lane: Type, bits: impl Iterator<Item = u64>) -> VectorValue<'c> {
        VectorType::const_vector(&Vec::from_iter(bits.map(|bits| self.constant_lane(lane, bits))))
    }

    /// A float is made from its bits, since a way through `f64` could change a NaN.
    fn constant_lane(&self, ty: Type, bits: u64) -> BasicValueEnum<'c> {
        let width = ty.scalar.bits();
        let number = self.unit.integer_type(width).const_int(bits & (!0 >> (64 - width)), false);
        match ty.scalar {
            Scalar::F32 | Scalar::F64 => self.reinterpret(number.into(), self.unit.type_of(ty)),
            Scalar::Ptr(_) => number.const_to_pointer(self.unit.pointer_type()).into(),
            _ => number.into(),
        }
    }

    /// The start of a value whose lanes are all going to be inserted.
    pub fn unset(&self, ty: Type) -> Operand<'c> {
        match self.unit.type_of(ty) {
            BasicTypeEnum::VectorType(vector) => Operand::new(ty, vector.get_poison()),
            _ => self.constant(ty, 0),
        }
    }
}
