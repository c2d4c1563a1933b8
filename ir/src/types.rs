//! The types of values.

use std::fmt;

/// The memory that a pointer refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// Buffers that all work-items share. On the CPU, after lowering, all memory.
    Global,
    /// Shared by the items of one work-group.
    Local,
    /// Owned by one work-item.
    Private,
    /// Tables that never change.
    Constant,
}

impl Space {
    pub const ALL: [Space; 4] = [Space::Global, Space::Local, Space::Private, Space::Constant];

    pub fn name(self) -> &'static str {
        match self {
            Space::Global => "global",
            Space::Local => "local",
            Space::Private => "private",
            Space::Constant => "constant",
        }
    }

    /// Whether it holds the kernel's own arrays, which the host never sees.
    pub fn is_own(self) -> bool {
        matches!(self, Space::Local | Space::Private)
    }

    /// Pointers may overlap only where this is equal: one buffer may be both global and constant.
    pub fn memory(self) -> Space {
        if self == Space::Constant { Space::Global } else { self }
    }
}

/// The type of one lane. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    /// The type of an instruction without a result.
    Void,
    /// True or false. Never loaded or stored.
    Bool,
    I8,
    I16,
    I32,
    I64,
    /// IEEE 754's half precision.
    F16,
    /// The upper half of an `F32`: the same range, with 8 digits.
    BF16,
    F32,
    F64,
    Ptr(Space),
    /// A Java reference. None is left once a kernel is linked.
    Ref,
    /// These three are opaque [handles](Scalar::is_handle).
    Image,
    Sampler,
    /// A warp's part of a matrix.
    Fragment,
}

impl Scalar {
    pub const HANDLES: [Scalar; 3] = [Scalar::Image, Scalar::Sampler, Scalar::Fragment];

    /// Whether only a device knows its bits. It is passed on, but never stored or computed with.
    pub fn is_handle(self) -> bool {
        Scalar::HANDLES.contains(&self)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Void => 0,
            Scalar::Bool => 1,
            Scalar::I8 => 8,
            Scalar::I16 | Scalar::F16 | Scalar::BF16 => 16,
            Scalar::I32 | Scalar::F32 => 32,
            Scalar::I64 | Scalar::F64 | Scalar::Ptr(_) | Scalar::Ref => 64,
            Scalar::Image | Scalar::Sampler | Scalar::Fragment => 64,
        }
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether it is one of the two that most targets [compute as `F32`](crate::small_floats).
    #[inline]
    pub fn is_small_float(self) -> bool {
        matches!(self, Scalar::F16 | Scalar::BF16)
    }

    /// How many bits of a float follow its exponent.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Scalar::BF16 => 7,
            Scalar::F16 => 10,
            Scalar::F32 => 23,
            _ => 52,
        }
    }

    /// What a float's exponent is stored as when it is 0. It is also the largest exponent.
    pub fn exponent_bias(self) -> i32 {
        (1 << (self.bits() - self.fraction_bits() - 2)) - 1
    }

    /// Clears the bits above this type's width, which is how constants are kept.
    #[inline]
    pub fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    /// Reads the low bits as a two's complement number.
    #[inline]
    pub fn signed(self, bits: u64) -> i64 {
        let unused = (64 - self.bits()) % 64;
        (bits << unused) as i64 >> unused
    }
}

/// A scalar, or a vector of `lanes` of them. A vector of `Bool` is a mask.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u8,
}

impl Type {
    pub const VOID: Type = Type::of(Scalar::Void);
    pub const BOOL: Type = Type::of(Scalar::Bool);
    pub const I8: Type = Type::of(Scalar::I8);
    pub const I16: Type = Type::of(Scalar::I16);
    pub const I32: Type = Type::of(Scalar::I32);
    pub const I64: Type = Type::of(Scalar::I64);
    pub const F16: Type = Type::of(Scalar::F16);
    pub const BF16: Type = Type::of(Scalar::BF16);
    pub const F32: Type = Type::of(Scalar::F32);
    pub const F64: Type = Type::of(Scalar::F64);
    pub const REF: Type = Type::of(Scalar::Ref);
    pub const PTR: Type = Type::ptr(Space::Global);

    pub const fn of(scalar: Scalar) -> Type {
        Type { scalar, lanes: 1 }
    }

    pub const fn ptr(space: Space) -> Type {
        Type::of(Scalar::Ptr(space))
    }

    pub const fn with_lanes(self, lanes: u8) -> Type {
        Type { lanes, ..self }
    }

    pub const fn with_scalar(self, scalar: Scalar) -> Type {
        Type { scalar, ..self }
    }

    pub const fn lane(self) -> Type {
        self.with_lanes(1)
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    #[inline]
    pub fn is_bool(self) -> bool {
        self.scalar == Scalar::Bool
    }

    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F16 | Scalar::BF16 | Scalar::F32 | Scalar::F64)
    }

    /// The address space, if this is a pointer.
    #[inline]
    pub fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The size of all lanes together.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.scalar.bytes() * u32::from(self.lanes)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Void => f.write_str("void"),
            Scalar::Bool => f.write_str("bool"),
            Scalar::Ref => f.write_str("ref"),
            Scalar::Image => f.write_str("image"),
            Scalar::Sampler => f.write_str("sampler"),
            Scalar::Fragment => f.write_str("fragment"),
            Scalar::BF16 => f.write_str("bf16"),
            Scalar::Ptr(space) => write!(f, "ptr<{}>", space.name()),
            scalar if self.is_float() => write!(f, "f{}", scalar.bits()),
            scalar => write!(f, "i{}", scalar.bits()),
        }?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
