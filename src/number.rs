//! The types of numbers, and numbers as arguments.

use std::any::TypeId;
use std::fmt;

use tc_ir::Element;
use tc_runtime::Number;

/// The type of a scalar parameter, or of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A `bool`. An array of them is passed as `u8`s, each 0 or 1.
    Bool,
    /// An `i8`: Java's `byte`.
    I8,
    /// An `i16`.
    I16,
    /// An `i32`.
    I32,
    /// An `i64`.
    I64,
    /// A `u8`.
    U8,
    /// A `u16`: Java's `char`.
    U16,
    /// A `u32`.
    U32,
    /// A `u64`.
    U64,
    /// A half-precision float, which is `f16` of the `half` crate.
    F16,
    /// The upper half of an `f32`, which is `bf16` of the `half` crate.
    BF16,
    /// An `f32`.
    F32,
    /// An `f64`.
    F64,
}

macro_rules! same_variants {
    ($($variant:ident)*) => {
        impl Type {
            pub(crate) fn element(self) -> Element {
                match self { $(Type::$variant => Element::$variant),* }
            }

            pub(crate) fn of(element: Element) -> Self {
                match element { $(Element::$variant => Type::$variant),* }
            }
        }
    };
}

same_variants!(Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64);

impl Type {
    /// The size of one number, in bytes.
    pub fn size(self) -> usize {
        self.element().bytes()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.element().name())
    }
}

/// A number or `bool` that a scalar parameter can take.
///
/// An integer suits any integer parameter whose range holds it, so `x.len()` can be passed as an
/// `int`. A float must have the parameter's own type.
pub trait Scalar: Copy + sealed::ToNumber {}

pub(crate) mod sealed {
    pub trait ToNumber {
        fn to_number(self) -> super::Number;
    }
}

/// A number whose type is known only at run time, as from a [`Signature`](crate::Signature).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AnyScalar(Number);

impl AnyScalar {
    /// The number of type `ty` that has the low bits of `bits`.
    #[inline]
    pub fn from_bits(ty: Type, bits: u64) -> Self {
        AnyScalar(Number::from_bits(ty.element(), bits))
    }
}

impl Scalar for AnyScalar {}

impl sealed::ToNumber for AnyScalar {
    #[inline]
    fn to_number(self) -> Number {
        self.0
    }
}

macro_rules! scalars {
    ($($rust:ty => $ty:ident, $bits:expr;)*) => {
        $(
            impl Scalar for $rust {}

            impl sealed::ToNumber for $rust {
                #[inline]
                fn to_number(self) -> Number {
                    let bits: fn($rust) -> u64 = $bits;
                    Number::from_bits(Element::$ty, bits(self))
                }
            }
        )*

        /// `None` for a struct or an array.
        pub(crate) fn type_of<T: 'static>() -> Option<Type> {
            $(if TypeId::of::<T>() == TypeId::of::<$rust>() {
                return Some(Type::$ty);
            })*
            None
        }
    };
}

scalars! {
    bool => Bool, u64::from;
    i8 => I8, |it| it.cast_unsigned().into();
    i16 => I16, |it| it.cast_unsigned().into();
    i32 => I32, |it| it.cast_unsigned().into();
    i64 => I64, i64::cast_unsigned;
    isize => I64, |it| it as u64;
    u8 => U8, u64::from;
    u16 => U16, u64::from;
    u32 => U32, u64::from;
    u64 => U64, |it| it;
    usize => U64, |it| it as u64;
    half::f16 => F16, |it| it.to_bits().into();
    half::bf16 => BF16, |it| it.to_bits().into();
    f32 => F32, |it| it.to_bits().into();
    f64 => F64, f64::to_bits;
}

#[cfg(test)]
mod tests {
    use super::sealed::ToNumber;
    use super::*;

    #[test]
    fn an_integer_converts_just_when_try_from_does() {
        let edges = (0..64).flat_map(|shift| [-1, 0, 1].map(|step| (1i128 << shift) + step));
        for value in edges.flat_map(|value| [value, -value]) {
            let given = i64::try_from(value).map(i64::to_number);
            let Ok(given) = given.or(u64::try_from(value).map(u64::to_number)) else { continue };
            macro_rules! check {
                ($($rust:ty)*) => {$(
                    let element = type_of::<$rust>().unwrap().element();
                    let bits = |it: $rust| it as u64 & u64::MAX >> (64 - <$rust>::BITS);
                    assert_eq!(given.bits_as(element).ok(), <$rust>::try_from(value).ok().map(bits));
                )*};
            }
            check!(i8 i16 i32 i64 u8 u16 u32 u64);
        }
    }
}
