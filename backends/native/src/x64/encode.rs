//! Turns a row and its operands into bytes, in the legacy, VEX or EVEX encoding.
//!
//! Above the generic level VEX is used wherever it exists, so legacy SSE never meets AVX; EVEX is
//! used only where an operand demands it.

use tc_ir::CpuLevel;

use super::number;
use super::row::{Field, Flags, Map, Prefix, Row, Width};
use super::table::Opcode;
use crate::buffer::{Buffer, Referent};
use crate::registers::Reg;

#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// Without one, the displacement is an offset in the constant pool.
    pub base: Option<Reg>,
    /// With its scale.
    pub index: Option<(Reg, u8)>,
    pub displacement: i32,
    pub broadcast: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Reg(Reg),
    Memory(Memory),
}

impl Operand {
    pub fn at(base: Reg, displacement: i32) -> Operand {
        Operand::Memory(Memory { base: Some(base), index: None, displacement, broadcast: false })
    }
}

/// All of an instruction but its operands.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub opcode: Opcode,
    pub size: u8,
    pub immediate: i64,
}

impl Opcode {
    pub fn sized(self, size: u8) -> Form {
        Form { opcode: self, size, immediate: 0 }
    }
}

impl Form {
    pub fn with(self, immediate: impl Into<i64>) -> Form {
        Form { immediate: immediate.into(), ..self }
    }

    /// The level whose encoding it takes in code for `level`. That is a higher one for a vector
    /// that the level lacks, which the code has only where the calling convention demands it.
    pub fn level_in(self, level: CpuLevel) -> CpuLevel {
        match self.size {
            ..=16 => level,
            32 => level.max(CpuLevel::Avx2),
            _ => CpuLevel::Avx512,
        }
    }
}

/// The lanes that an instruction writes. The others become zero, or stay as they are.
#[derive(Clone, Copy, Debug)]
pub struct WriteMask {
    pub reg: Reg,
    pub zeroes: bool,
}

/// The operands, sorted into the fields of the encoding.
pub struct Fields {
    /// By [`Field`]. For a memory operand, the r/m field has the base.
    numbers: [u8; 4],
    index: u8,
    memory: Option<Memory>,
    pub mask: Option<WriteMask>,
}

impl Fields {
    #[inline]
    pub fn new(row: &Row) -> Self {
        Fields { numbers: [row.digit, 0, 0, 0], index: 0, memory: None, mask: None }
    }

    /// For an instruction that has only these two fields.
    #[inline(always)]
    pub fn of(reg: Reg, rm: Operand) -> Self {
        let mut fields =
            Fields { numbers: [number(reg), 0, 0, 0], index: 0, memory: None, mask: None };
        fields.set(Field::Rm, rm);
        fields
    }

    #[inline(always)]
    pub fn set(&mut self, field: Field, operand: Operand) {
        match operand {
            Operand::Reg(reg) => self.numbers[field as usize] = number(reg),
            Operand::Memory(memory) => {
                debug_assert_eq!(field, Field::Rm);
                self.numbers[Field::Rm as usize] = memory.base.map_or(0, number);
                self.index = memory.index.map_or(0, |(index, _)| number(index));
                self.memory = Some(memory);
            }
        }
    }

    fn get(&self, field: Field) -> u8 {
        self.numbers[field as usize]
    }

    /// The R, X and B bits.
    fn extensions(&self) -> u8 {
        let (reg, rm) = (self.get(Field::Reg), self.get(Field::Rm));
        // Only a register can have a fifth bit in the r/m field, and it takes the index's place.
        (reg & 8) >> 1 | (self.index & 8) >> 2 | rm >> 3
    }

    /// Without a REX prefix, the numbers 4 to 7 would mean `ah`, `ch`, `dh` and `bh`.
    fn has_high_byte(&self, row: &Row) -> bool {
        row.has(Flags::BYTE_REG) && self.get(Field::Reg) >= 4
            || row.has(Flags::BYTE_RM) && self.memory.is_none() && self.get(Field::Rm) >= 4
    }

    fn broadcasts(&self) -> bool {
        self.memory.is_some_and(|memory| memory.broadcast)
    }
}

/// An instruction has at most 15 bytes, and eight are written at a time.
const ROOM: usize = 16 + 8;

/// The room for one instruction. Making it first saves a check of the buffer for each byte.
struct Writer<'a> {
    room: &'a mut [u8; ROOM],
    length: usize,
}

impl Writer<'_> {
    /// Adds the low `count` bytes of `bits`.
    fn put(&mut self, bits: i64, count: usize) {
        self.room[self.length % 16..][..8].copy_from_slice(&bits.to_le_bytes());
        self.length += count;
    }

    fn push<const N: usize>(&mut self, bytes: [u8; N]) {
        self.room[self.length % 16..][..N].copy_from_slice(&bytes);
        self.length += N;
    }
}

/// Encodes an instruction whose `operands` are in Intel's order.
#[inline]
pub fn encode(
    buffer: &mut Buffer,
    level: CpuLevel,
    form: Form,
    operands: &[Operand],
    mask: Option<WriteMask>,
) {
    let row = form.opcode.row();
    debug_assert_eq!(row.operands.len(), operands.len());
    let mut fields = Fields { mask, ..Fields::new(row) };
    for (position, &operand) in operands.iter().enumerate() {
        fields.set(row.operands[position].0, operand);
    }
    encode_fields(buffer, level, form, &fields);
}

#[inline(never)]
pub fn encode_fields(buffer: &mut Buffer, level: CpuLevel, form: Form, fields: &Fields) {
    let row = form.opcode.row();
    debug_assert!(row.level() <= level && row.sizes & form.size != 0, "{form:?} at {level:?}");
    if row.is_legacy_at(level) {
        return encode_legacy(buffer, form, fields);
    }
    let w = row.w_bit(form.size);
    encode_after(buffer, form, fields, |writer| {
        if suits_vex(row, fields, form.size) {
            writer.vex_prefix(row, fields, w, form.size);
            return 1;
        }
        assert!(row.has(Flags::EVEX) && level == CpuLevel::Avx512, "{form:?} has no EVEX form");
        writer.evex_prefix(row, fields, w | u8::from(row.width == Width::WE), form.size);
        if fields.broadcasts() {
            row.lane_bytes()
        } else {
            row.memory_bytes(form.size).unwrap_or(1)
        }
    });
}

/// Inlined, since little of it is left where the row or the kind of operand is known.
#[inline(always)]
pub fn encode_legacy(buffer: &mut Buffer, form: Form, fields: &Fields) {
    let row = form.opcode.row();
    debug_assert!(row.has(Flags::LEGACY) && row.sizes & form.size != 0, "{form:?}");
    encode_after(
        buffer,
        form,
        fields,
        #[inline(always)]
        |writer| {
            writer.legacy_prefix(row, fields, row.w_bit(form.size));
            1
        },
    );
}

/// `prefix` writes what comes before the opcode, and returns the unit of a one-byte displacement.
#[inline(always)]
fn encode_after(
    buffer: &mut Buffer,
    form: Form,
    fields: &Fields,
    prefix: impl FnOnce(&mut Writer) -> u8,
) {
    let (row, start) = (form.opcode.row(), buffer.bytes.len());
    buffer.bytes.extend_from_slice(&[0; ROOM]);
    let room = buffer.bytes.last_chunk_mut().expect("it was just added");
    let mut writer = Writer { room, length: 0 };
    let displacement_unit = prefix(&mut writer);
    let (opcode, immediate, immediate_bytes) = opcode_and_immediate(row, form.immediate, fields);
    let (reg, rm) = (fields.get(Field::Reg), fields.get(Field::Rm));
    let mut pooled = None;
    match fields.memory {
        None if row.has(Flags::BARE) => writer.push([opcode | rm & 7]),
        None => writer.push([opcode, modrm(0b11, reg, rm)]),
        Some(Memory { base: None, displacement, .. }) => {
            writer.push([opcode, modrm(0, reg, RELATIVE)]);
            pooled = Some((start + writer.length, Referent::Pool(displacement as u32)));
            writer.put(-4 - immediate_bytes as i64, 4);
        }
        Some(memory) => {
            writer.push([opcode]);
            writer.address(fields, memory, displacement_unit);
        }
    }
    writer.put(immediate, immediate_bytes);
    let end = start + writer.length;
    buffer.bytes.truncate(end);
    if let Some((offset, constant)) = pooled {
        buffer.refer_at(offset, constant);
    }
}

fn suits_vex(row: &Row, fields: &Fields, size: u8) -> bool {
    row.has(Flags::VEX)
        && size < 64
        && fields.numbers.into_iter().fold(fields.index, |all, number| all | number) < 16
        && fields.mask.is_none()
        && !fields.broadcasts()
}

/// The opcode, what follows the operands, and how many bytes of that.
#[inline(always)]
fn opcode_and_immediate(row: &Row, immediate: i64, fields: &Fields) -> (u8, i64, usize) {
    if !row.has(Flags::IMM8 | Flags::IMM32 | Flags::IMM64 | Flags::CONDITION | Flags::IS4) {
        (row.opcode, 0, 0)
    } else if row.has(Flags::SHORT) && i8::try_from(immediate).is_ok() {
        (row.opcode | 2, immediate, 1)
    } else if row.has(Flags::IMM32) {
        (row.opcode, immediate, 4)
    } else if row.has(Flags::IMM64) {
        (row.opcode, immediate, 8)
    } else if row.has(Flags::CONDITION) {
        (row.opcode | immediate as u8, 0, 0)
    } else if row.has(Flags::IS4) {
        (row.opcode, i64::from(fields.get(Field::Is4)) << 4, 1)
    } else {
        (row.opcode, immediate, 1)
    }
}

// As r/m, 4 calls for a SIB byte, and 5 without a displacement means relative to the code.
const SIB: u8 = 4;
const RELATIVE: u8 = 5;

/// Also the layout of a SIB byte.
fn modrm(mode: u8, reg: u8, rm: u8) -> u8 {
    mode << 6 | (reg & 7) << 3 | rm & 7
}

impl Writer<'_> {
    #[inline(always)]
    fn legacy_prefix(&mut self, row: &Row, fields: &Fields, w: u8) {
        if row.prefix != Prefix::Np {
            self.push([[0, 0x66, 0xF3, 0xF2][row.prefix as usize]]);
        }
        let rex = w << 3 | fields.extensions();
        if rex != 0 || fields.has_high_byte(row) {
            self.push([0x40 | rex]);
        }
        match row.map {
            Map::M00 => {}
            Map::M0F => self.push([0x0F]),
            Map::M38 => self.push([0x0F, 0x38]),
            Map::M3A => self.push([0x0F, 0x3A]),
        }
    }

    fn vex_prefix(&mut self, row: &Row, fields: &Fields, w: u8, size: u8) {
        let inverted = !fields.extensions() << 5;
        let tail = (!fields.get(Field::Vvvv) & 15) << 3 | (size / 32) << 2 | row.prefix as u8;
        if w == 0 && row.map == Map::M0F && fields.extensions() & 0b11 == 0 {
            self.push([0xC5, inverted & 0x80 | tail]);
        } else {
            self.push([0xC4, inverted | row.map as u8, w << 7 | tail]);
        }
    }

    fn evex_prefix(&mut self, row: &Row, fields: &Fields, w: u8, size: u8) {
        let mask = fields.mask.map_or(0, |mask| u8::from(mask.zeroes) << 7 | number(mask.reg));
        let vvvv = fields.get(Field::Vvvv);
        let high_v = (vvvv | fields.index) & 16;
        self.push([
            0x62,
            !fields.extensions() << 5 | !fields.get(Field::Reg) & 16 | row.map as u8,
            w << 7 | (!vvvv & 15) << 3 | 4 | row.prefix as u8,
            mask | (size / 32) << 5 | u8::from(fields.broadcasts()) << 4 | (high_v ^ 16) >> 1,
        ]);
    }

    /// Under EVEX, a one-byte displacement counts in `unit`s.
    #[inline(always)]
    fn address(&mut self, fields: &Fields, Memory { index, displacement, .. }: Memory, unit: u8) {
        let (reg, base) = (fields.get(Field::Reg), fields.get(Field::Rm));
        let units = displacement >> unit.trailing_zeros();
        let is_short = i8::try_from(units).is_ok() && units * i32::from(unit) == displacement;
        let (mode, written, bytes) = match is_short {
            true if units == 0 && base & 7 != RELATIVE => (0, 0, 0),
            true => (1, units, 1),
            false => (2, displacement, 4),
        };
        if index.is_some() || base & 7 == SIB {
            let (index, scale) = index.map_or((SIB, 1), |(_, scale)| (fields.index, scale));
            self.push([modrm(mode, reg, SIB), modrm(scale.trailing_zeros() as u8, index, base)]);
        } else {
            self.push([modrm(mode, reg, base)]);
        }
        self.put(written.into(), bytes);
    }
}

/// Adds `distance` to the 32-bit field at the start of `bytes`.
pub fn patch(bytes: &mut [u8], distance: i64) {
    let field = bytes.first_chunk_mut().expect("a reference is to four bytes");
    *field = (i32::from_le_bytes(*field) + distance as i32).to_le_bytes();
}
