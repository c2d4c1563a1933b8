//! What a row of the instruction table says, and the selection table that follows from the rows.

use tc_ir::{CpuLevel, Op, Scalar, Type};

use super::table::{Opcode, ROWS};

/// The part of an encoding that names an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Reg,
    /// A register or memory. Without a ModRM byte, the low bits of the opcode.
    Rm,
    /// The legacy encoding has no such field: there, the result overwrites this operand.
    Vvvv,
    /// The high half of an immediate byte.
    Is4,
}

/// An operand's register bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    General,
    /// The low byte of a general register.
    Byte,
    Vector,
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Np,
    P66,
    F3,
    F2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Map {
    M00,
    M0F,
    M38,
    M3A,
}

/// The W bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    W0,
    W1,
    /// Set only under EVEX; the others ignore it.
    WE,
    /// Set if the size is 8.
    WS,
}

/// How much a memory operand covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// The operand cannot be memory.
    None,
    Full,
    Half,
    Quarter,
    Bytes(u8),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u32 {
        const LEGACY = 1;
        const VEX = 1 << 1;
        const EVEX = 1 << 2;
        /// Needs x86-64-v3 or v4, although its encoding is older.
        const V3 = 1 << 3;
        const V4 = 1 << 4;
        const COMMUTES = 1 << 5;
        /// Under EVEX, a mask may choose the lanes.
        const MASK = 1 << 6;
        /// Under EVEX, the memory operand may be one lane for all.
        const BROADCAST = 1 << 7;
        /// The r/m operand must be memory.
        const MEMORY = 1 << 8;
        const IMM8 = 1 << 9;
        const IMM32 = 1 << 10;
        const IMM64 = 1 << 11;
        /// With bit 1 of the opcode set, the immediate is one signed byte.
        const SHORT = 1 << 12;
        /// The immediate is a condition, which is added to the opcode.
        const CONDITION = 1 << 13;
        /// The address's index is a vector, and the mask is destroyed.
        const VSIB = 1 << 14;
        /// The result overwrites a third source. The 132 form, followed by its 213 and 231 forms.
        const FMA = 1 << 15;
        /// There is no ModRM byte.
        const BARE = 1 << 16;

        // These follow from the operands.
        const VVVV = 1 << 17;
        const IS4 = 1 << 18;
        const BYTE_REG = 1 << 19;
        const BYTE_RM = 1 << 20;

        const AVX = Self::VEX.bits() | Self::EVEX.bits();
        const SSE = Self::LEGACY.bits() | Self::AVX.bits();
        /// Works lane by lane.
        const LANES = Self::MASK.bits() | Self::BROADCAST.bits();
    }
}

impl Flags {
    /// What the encoder would otherwise have to search `operands` for.
    pub const fn of_operands(operands: &[(Field, Kind)]) -> Flags {
        let [first, rest @ ..] = operands else { return Flags::empty() };
        Flags::of_operands(rest).union(match first {
            (Field::Vvvv, _) => Flags::VVVV,
            (Field::Is4, _) => Flags::IS4,
            (Field::Reg, Kind::Byte) => Flags::BYTE_REG,
            (Field::Rm, Kind::Byte) => Flags::BYTE_RM,
            _ => Flags::empty(),
        })
    }
}

/// The types that one row serves, whatever their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Anything in a general register.
    Int,
    F32,
    F64,
    /// Narrower lanes too, as they are held in 32 bits.
    I32x,
    I64x,
    F32x,
    F64x,
    /// In a mask register.
    Mask,
}

impl Family {
    pub fn of(ty: Type, level: CpuLevel) -> Family {
        match (ty.scalar, ty.is_vector()) {
            (Scalar::F32, false) => Family::F32,
            (Scalar::F64, false) => Family::F64,
            (_, false) => Family::Int,
            (Scalar::Bool, _) if level == CpuLevel::Avx512 => Family::Mask,
            (Scalar::F32, _) => Family::F32x,
            (Scalar::F64, _) => Family::F64x,
            (Scalar::I64, _) => Family::I64x,
            _ => Family::I32x,
        }
    }
}

/// An instruction's *size* is its operand size, or for vectors the size of its widest register.
pub struct Row {
    /// As a disassembler spells it, without the `v` of AVX.
    #[cfg(test)]
    pub mnemonic: &'static str,
    /// The sizes that exist, added up.
    pub sizes: u8,
    /// In Intel's order.
    pub operands: &'static [(Field, Kind)],
    pub prefix: Prefix,
    pub map: Map,
    pub opcode: u8,
    /// Goes in the reg field if no operand does.
    pub digit: u8,
    pub width: Width,
    pub span: Span,
    pub flags: Flags,
    /// The operations that it computes. With an immediate, that is their last operand.
    pub selects: &'static [(Op, Family)],
}

impl Row {
    pub const fn has(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    pub const fn level(&self) -> CpuLevel {
        if self.has(Flags::V4) || !self.has(Flags::LEGACY.union(Flags::VEX)) {
            CpuLevel::Avx512
        } else if self.has(Flags::V3) || !self.has(Flags::LEGACY) {
            CpuLevel::Avx2
        } else {
            CpuLevel::Generic
        }
    }

    pub fn is_legacy_at(&self, level: CpuLevel) -> bool {
        level == CpuLevel::Generic || !self.has(Flags::AVX)
    }

    /// But for EVEX, which may set it too.
    pub fn w_bit(&self, size: u8) -> u8 {
        u8::from(self.width == Width::W1 || self.width == Width::WS && size == 8)
    }

    pub fn memory_bytes(&self, size: u8) -> Option<u8> {
        match self.span {
            Span::None => None,
            Span::Full => Some(size),
            Span::Half => Some(size / 2),
            Span::Quarter => Some(size / 4),
            Span::Bytes(bytes) => Some(bytes),
        }
    }

    /// The size of the lane that a broadcast reads.
    pub fn lane_bytes(&self) -> u8 {
        if self.width == Width::W0 { 4 } else { 8 }
    }

    pub fn broadcasts(&self, lane_bytes: u8, level: CpuLevel) -> bool {
        level == CpuLevel::Avx512 && self.has(Flags::BROADCAST) && self.lane_bytes() == lane_bytes
    }
}

/// The rows that compute one operation on one family.
#[derive(Clone, Copy)]
pub struct Choice {
    pub plain: Option<Opcode>,
    pub with_immediate: Option<Opcode>,
}

type Choices = [[Choice; Family::Mask as usize + 1]; Op::ALL.len()];

/// Of the rows that a level has, the last wins.
const fn choices(level: CpuLevel) -> Choices {
    let mut choices: Choices = [[Choice { plain: None, with_immediate: None }; _]; _];
    let mut number = 0;
    while number < ROWS.len() {
        let (row, opcode) = (&ROWS[number], Some(Opcode::ALL[number]));
        let mut selects = row.selects;
        while let [(op, family), rest @ ..] = selects
            && row.level() as u8 <= level as u8
        {
            let choice = &mut choices[*op as usize][*family as usize];
            if row.has(Flags::IMM8.union(Flags::IMM32)) {
                choice.with_immediate = opcode;
            } else {
                choice.plain = opcode;
            }
            selects = rest;
        }
        number += 1;
    }
    choices
}

static CHOICES: [Choices; 3] =
    [choices(CpuLevel::Generic), choices(CpuLevel::Avx2), choices(CpuLevel::Avx512)];

pub fn choice(op: Op, ty: Type, level: CpuLevel) -> Choice {
    CHOICES[level as usize][op as usize][Family::of(ty, level) as usize]
}
