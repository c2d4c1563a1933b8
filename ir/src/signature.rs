//! What a kernel looks like from outside: its parameters, and the sizes of a launch.

use std::fmt;

use crate::{DeviceVariable, Execution, Scalar, Space, Type};

/// A number's type as the caller sees it, sign included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// One byte, 0 or 1.
    Bool,
    I8,
    I16,
    /// Java's `char`.
    U16,
    I32,
    I64,
    F16,
    F32,
    F64,
    U8,
    U32,
    U64,
    BF16,
}

impl Element {
    pub const ALL: [Element; 13] = {
        use Element::*;
        [Bool, I8, I16, U16, I32, I64, F16, F32, F64, U8, U32, U64, BF16]
    };

    pub fn name(self) -> &'static str {
        ["bool", "i8", "i16", "u16", "i32", "i64", "f16", "f32", "f64", "u8", "u32", "u64", "bf16"]
            [self as usize]
    }

    /// The signed element that is stored as `scalar`; for a pointer, that of its bits.
    pub fn of(scalar: Scalar) -> Element {
        let mut numbers = Element::ALL.into_iter().filter(|&element| element != Element::Bool);
        numbers.find(|element| element.ty().scalar == scalar).unwrap_or(Element::I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Element::Bool | Element::U8 | Element::U16 | Element::U32 | Element::U64)
    }

    /// The type in memory, and as a parameter.
    pub fn ty(self) -> Type {
        match self {
            Element::Bool | Element::I8 | Element::U8 => Type::I8,
            Element::I16 | Element::U16 => Type::I16,
            Element::I32 | Element::U32 => Type::I32,
            Element::I64 | Element::U64 => Type::I64,
            Element::F16 => Type::F16,
            Element::BF16 => Type::BF16,
            Element::F32 => Type::F32,
            Element::F64 => Type::F64,
        }
    }

    pub fn bytes(self) -> usize {
        self.ty().bytes() as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// One entry parameter.
    Scalar(Element),
    /// Two entry parameters: a global pointer, and an `i64` length of at most `i32::MAX`.
    Array(Element),
    /// One entry parameter: a pointer without a length, as in C. It is not private. A local one
    /// takes no buffer, but a size.
    Pointer(Element, Space),
    /// CUDA's `extern __shared__`: a local pointer that the source does not list as a parameter.
    Shared(Element),
    /// One entry parameter, of a [handle's type](Scalar::is_handle).
    Handle(Scalar),
    /// A `KernelContext`: no entry parameter and no argument.
    Context,
}

impl ParamKind {
    /// The types of the entry parameters that stand for it.
    pub fn types(self) -> impl Iterator<Item = Type> + Clone {
        match self {
            ParamKind::Scalar(element) => [Some(element.ty()), None],
            ParamKind::Array(_) => [Some(Type::PTR), Some(Type::I64)],
            ParamKind::Pointer(_, space) => [Some(Type::ptr(space)), None],
            ParamKind::Shared(_) => [Some(Type::ptr(Space::Local)), None],
            ParamKind::Handle(scalar) => [Some(Type::of(scalar)), None],
            ParamKind::Context => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn element(self) -> Option<Element> {
        match self {
            ParamKind::Scalar(element)
            | ParamKind::Array(element)
            | ParamKind::Pointer(element, _)
            | ParamKind::Shared(element) => Some(element),
            ParamKind::Handle(_) | ParamKind::Context => None,
        }
    }

    /// Whether its argument is a buffer.
    pub fn is_buffer(self) -> bool {
        matches!(self, ParamKind::Array(_) | ParamKind::Pointer(..)) && !self.is_local()
    }

    /// Whether it is local memory whose size the launch gives.
    pub fn is_local(self) -> bool {
        matches!(self, ParamKind::Pointer(_, Space::Local) | ParamKind::Shared(_))
    }
}

impl fmt::Display for ParamKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            ParamKind::Scalar(element) => f.write_str(element.name()),
            ParamKind::Array(element) => write!(f, "{}[]", element.name()),
            ParamKind::Pointer(element, Space::Global) => write!(f, "{}*", element.name()),
            ParamKind::Pointer(element, space) => write!(f, "{} {}*", space.name(), element.name()),
            ParamKind::Shared(element) => write!(f, "shared {}*", element.name()),
            ParamKind::Handle(scalar) => Type::of(scalar).fmt(f),
            ParamKind::Context => f.write_str("context"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
}

/// A kernel's parameters as its source declares them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub params: Vec<Param>,
    pub execution: Execution,
    /// In the order of their parameters, which follow the declared ones.
    pub variables: Vec<DeviceVariable>,
    /// The names of a Java method's own parameters, since an object is flattened into several of
    /// `params`. Empty for other kernels. The text form omits this and `shapes`.
    pub declared: Vec<String>,
    pub shapes: Vec<Axes>,
    /// Where a running JVM has the argument of each of `params`. Empty for other kernels.
    pub paths: Vec<String>,
    /// Whether its marked loops are dealt out to groups that are taken to be of one size.
    pub needs_whole_groups: bool,
    /// What some of the raw pointers lead to. The text form omits this too.
    pub layouts: Vec<crate::Layout>,
    /// Present if the source is to be printed in that ABI.
    pub tornado_abi: Option<TornadoAbi>,
}

/// Four buffers come first, and an array is one pointer, to a header that its elements follow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TornadoAbi {
    /// Whether `this` is passed, though it has no fields.
    pub has_receiver: bool,
    /// Where in its header each array has its length, as an `i32`.
    pub length_offsets: Vec<u32>,
}

impl TornadoAbi {
    pub const HEADER_BYTES: u32 = 16;
}

/// Says that an array parameter has several axes, in row-major order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axes {
    /// Its position among the parameters.
    pub array: usize,
    /// The names of the axes whose extents follow the array, as `i32` parameters.
    pub extents: &'static [&'static str],
    /// The extents of the axes after those, such as a vector's lanes. If `extents` is empty, an
    /// axis of any extent comes before them, unless the array `is_single`.
    pub fixed: Vec<u32>,
    pub is_single: bool,
}

impl Signature {
    pub fn new(params: Vec<Param>) -> Self {
        Signature { params, ..Self::default() }
    }

    /// Whether it is that of a kernel in the C family, which always runs once per work-item.
    pub fn has_raw_pointers(&self) -> bool {
        self.params.iter().any(|param| matches!(param.kind, ParamKind::Pointer(..)))
    }

    /// Whether its language leaves accesses unchecked. Java and safe Rust pass their memory as arrays.
    pub fn has_unchecked_accesses(&self) -> bool {
        let is_checked =
            |param: &Param| matches!(param.kind, ParamKind::Array(_) | ParamKind::Context);
        self.has_raw_pointers() || !self.params.iter().any(is_checked)
    }

    /// For each entry parameter, the kind of the parameter that it stands for.
    pub fn entry_kinds(&self) -> impl Iterator<Item = ParamKind> {
        self.params.iter().flat_map(|param| param.kind.types().map(|_| param.kind))
    }

    /// The parameters that take an argument.
    pub fn arguments(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| param.kind != ParamKind::Context)
    }
}

/// The work-items of one launch. Each `local` size divides its `global` size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    pub global: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u32; 3],
}

impl Launch {
    /// What a kernel gets that does not ask about work-items.
    pub const SINGLE: Launch = Launch { global: [1; 3], local: [1; 3], offset: [0; 3] };
}
