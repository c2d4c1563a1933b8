//! The arguments of a launch.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use tc_runtime::{Elements, Given, GivenArray, HostMemory, Location};

use crate::buffer::Span;
use crate::number::type_of;
use crate::{Buffer, Scalar, Type, View, ViewMut};

/// One argument of a launch. Most are made by `From`, so that a launch takes a plain tuple:
///
/// | Parameter | Argument |
/// | --- | --- |
/// | a scalar | a number or a `bool`; see [`Scalar`] |
/// | an array that the kernel only reads | anything [`Readable`]: `&slice`, `&vec`, `&buffer`, a view |
/// | an array that it writes | anything [`Writable`]: `&mut slice`, `&mut vec`, `&mut buffer`, a mutable view |
/// | a struct | [`Arg::value`] |
/// | local memory | [`Arg::local`] |
///
/// An array of numbers must have the parameter's own type. One of structs or of small arrays is
/// seen as the numbers that it is made of, and its layout is the caller's to match.
pub struct Arg<'a> {
    pub(crate) given: Given<'a>,
    /// For a sequence to keep.
    pub(crate) buffer: Option<&'a Arc<dyn tc_runtime::Buffer>>,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: an argument stands for a reference to plain data, or to a buffer.
unsafe impl Send for Arg<'_> {}
// SAFETY: nothing is reached through a shared one, since a launch borrows its arguments mutably.
unsafe impl Sync for Arg<'_> {}

impl<'a> Arg<'a> {
    /// A struct or a vector that the kernel takes by value, or a number.
    pub fn value<T: Pod>(value: &'a T) -> Self {
        let Some(ty) = type_of::<T>() else { return std::slice::from_ref(value).into() };
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
        Self::from_bits(ty, u64::from_le_bytes(bytes))
    }

    /// Local memory of `len` elements for each work-group. Each new size is compiled for.
    pub fn local<T: Pod>(len: usize) -> Self {
        Self::new(Given::Local { size: len.saturating_mul(size_of::<T>()) })
    }

    /// The number of type `ty` that has the low bits of `bits`, for a caller that learns types
    /// from a [`Signature`](crate::Signature).
    pub fn from_bits(ty: Type, bits: u64) -> Self {
        Self::new(Given::number(ty.element(), bits))
    }

    /// Takes an array's bytes as numbers of type `ty`. Any other argument is left as it is.
    #[must_use]
    pub fn cast(mut self, ty: Type) -> Self {
        if let Given::Array(array) = &mut self.given {
            array.elements = Elements::Numbers(ty.element());
        }
        self
    }

    /// A writable array of `len` elements in the host's memory. Unlike a `&mut`, it may overlap
    /// other arguments.
    ///
    /// # Safety
    ///
    /// For `'a`, the elements must be valid to read and to write, and only launches that take this
    /// argument may use them.
    pub unsafe fn from_raw_parts_mut<T: Pod>(address: *mut T, len: usize) -> Self {
        // SAFETY: the caller's promise.
        let memory = unsafe { HostMemory::from_raw(address.cast(), len * size_of::<T>(), true) };
        Self::array::<T>(Location::Host(memory))
    }

    /// An array of `len` elements in the host's memory, to be read. Unlike a `&`, it may overlap
    /// writable arguments.
    ///
    /// # Safety
    ///
    /// For `'a`, the elements must be valid to read, and only launches that take this argument
    /// may write them.
    pub unsafe fn from_raw_parts<T: Pod>(address: *const T, len: usize) -> Self {
        let (address, size) = (address.cast_mut().cast(), len * size_of::<T>());
        // SAFETY: the caller's promise.
        Self::array::<T>(Location::Host(unsafe { HostMemory::from_raw(address, size, false) }))
    }

    fn new(given: Given<'a>) -> Self {
        Arg { given, buffer: None, borrow: PhantomData }
    }

    fn view<T: Pod>(span: Span<'a>, is_mutable: bool) -> Self {
        Arg { buffer: Some(&span.storage.memory), ..Self::array::<T>(span.location(is_mutable)) }
    }

    fn array<T: Pod>(location: Location<'a>) -> Self {
        let records = Elements::Records { size: size_of::<T>() };
        let elements = type_of::<T>().map_or(records, |ty| Elements::Numbers(ty.element()));
        Self::new(Given::Array(GivenArray { location, elements }))
    }
}

impl fmt::Debug for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.given.fmt(f)
    }
}

impl<T: Scalar> From<T> for Arg<'_> {
    fn from(number: T) -> Self {
        Self::new(Given::Number(number.to_number()))
    }
}

/// An array of `T` that a kernel may read: a slice, a `Vec`, a [`Buffer`] or a view.
#[diagnostic::on_unimplemented(message = "`{Self}` is no borrowed array of `{T}`")]
pub trait Readable<'a, T>: Into<Arg<'a>> + sealed::Array {}

/// An array of `T` that a kernel may also write, since it is borrowed mutably.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no mutably borrowed array of `{T}`",
    note = "the kernel writes this array, so pass it with `&mut`"
)]
pub trait Writable<'a, T>: Readable<'a, T> {}

macro_rules! arrays {
    ($($(const $n:ident,)? $ty:ty: $($marker:ident)+ = |$it:ident| $convert:expr;)*) => {$(
        impl<'a, T: Pod $(, const $n: usize)?> From<$ty> for Arg<'a> {
            fn from($it: $ty) -> Self {
                $convert
            }
        }

        impl<'a, T: Pod $(, const $n: usize)?> sealed::Array for $ty {}
        arrays!(@mark [$($n)?] $ty: $($marker)+);
    )*};
    (@mark [$($n:ident)?] $ty:ty: $marker:ident $($rest:ident)*) => {
        impl<'a, T: Pod $(, const $n: usize)?> $marker<'a, T> for $ty {}
        arrays!(@mark [$($n)?] $ty: $($rest)*);
    };
    (@mark [$($n:ident)?] $ty:ty:) => {};
}

arrays! {
    // SAFETY: the slice is borrowed for `'a`.
    &'a [T]: Readable = |it| unsafe { Arg::from_raw_parts(it.as_ptr(), it.len()) };
    // SAFETY: the slice is borrowed mutably for `'a`.
    &'a mut [T]: Readable Writable = |it| unsafe { Arg::from_raw_parts_mut(it.as_mut_ptr(), it.len()) };
    &'a Vec<T>: Readable = |it| it.as_slice().into();
    &'a mut Vec<T>: Readable Writable = |it| it.as_mut_slice().into();
    const N, &'a [T; N]: Readable = |it| it.as_slice().into();
    const N, &'a mut [T; N]: Readable Writable = |it| it.as_mut_slice().into();
    View<'a, T>: Readable = |it| Arg::view::<T>(it.span, false);
    ViewMut<'a, T>: Readable Writable = |it| Arg::view::<T>(it.0.span, true);
    &'a Buffer<T>: Readable = |it| View::from(it).into();
    &'a mut Buffer<T>: Readable Writable = |it| ViewMut::from(it).into();
}

/// All the arguments of a launch: a tuple of up to 16 things that become an [`Arg`], or a mutable
/// slice of any number of `Arg`s.
pub trait Args<'a>: sealed::List<'a> {}

pub(crate) mod sealed {
    pub trait Array {}

    pub trait List<'a> {
        fn into_list(self) -> impl AsRef<[super::Arg<'a>]>;
    }
}

macro_rules! lists {
    ($($(const $n:ident,)? $ty:ty;)*) => {$(
        impl<'a $(, const $n: usize)?> Args<'a> for &mut $ty {}

        impl<'a $(, const $n: usize)?> sealed::List<'a> for &mut $ty {
            fn into_list(self) -> impl AsRef<[Arg<'a>]> {
                self
            }
        }
    )*};
}

lists! {
    [Arg<'a>];
    Vec<Arg<'a>>;
    const N, [Arg<'a>; N];
}

macro_rules! tuples {
    ($($name:ident)*) => {
        impl<'a, $($name: Into<Arg<'a>>),*> Args<'a> for ($($name,)*) {}

        impl<'a, $($name: Into<Arg<'a>>),*> sealed::List<'a> for ($($name,)*) {
            #[allow(non_snake_case)]
            fn into_list(self) -> impl AsRef<[Arg<'a>]> {
                let ($($name,)*) = self;
                [$($name.into()),*]
            }
        }

        tuples!(@shorter $($name)*);
    };
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
    (@shorter) => {};
}

tuples!(A B C D E F G H I J K L M N O P);
