//! The container: nested blocks of records, each a code and a list of numbers.
//!
//! A block states its length, so its parent skips it, and it can be opened at any later time.

use super::bits::{Bits, Field};
use crate::fault::{Fault, Result, ensure, entry};

/// LLVM's longest has about 20. Without a limit, a few bits could stand for any number of fields.
const MAX_ABBREVIATION_LENGTH: u64 = 64;
const MAX_FIELDS: usize = 1 << 28;
/// Above the number of any block that is read.
const BLOCK_KINDS: usize = 32;
const SIX_BIT_LETTERS: &[u8; 64] =
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Field),
    Letters,
    Blob,
}

/// How a record is encoded, if not as plain variable-width numbers.
pub struct Abbreviation {
    code: Field,
    fields: Box<[Field]>,
    tail: Tail,
}

/// The abbreviations that each kind of block starts with.
#[derive(Default)]
pub struct BlockInfo([Vec<Abbreviation>; BLOCK_KINDS]);

/// Where a block's contents are, in bits.
#[derive(Clone, Copy)]
pub struct Extent {
    pub kind: u64,
    width: u8,
    start: usize,
    pub end: usize,
}

pub enum Entry {
    Block(Extent),
    /// Its code.
    Record(u64),
}

pub struct Block<'a> {
    bits: Bits<'a>,
    extent: Extent,
    shared: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    fields: Buffer,
    pub blob: &'a [u8],
}

/// Only grows, so that a record's fields are plain stores.
#[derive(Default)]
struct Buffer {
    numbers: Vec<u64>,
    count: usize,
}

impl Buffer {
    /// The room for `more` further numbers.
    #[inline(always)]
    fn append(&mut self, more: usize) -> &mut [u64] {
        self.count += more;
        if self.count > self.numbers.len() {
            self.numbers.resize(self.count.max(64), 0);
        }
        &mut self.numbers[self.count - more..self.count]
    }
}

impl Extent {
    /// The outermost block that starts at byte `start`.
    pub fn at(bytes: &[u8], start: usize) -> Result<Extent> {
        let mut bits = Bits { bytes, position: 8 * start };
        ensure(bits.fixed(2) == 1, "it has something other than a block at the top")?;
        Extent::read(&mut bits, 8 * bytes.len())
    }

    fn read(bits: &mut Bits, limit: usize) -> Result<Extent> {
        let (kind, width) = (bits.variable(8), bits.variable(4));
        bits.skip_to_word();
        let length = 32 * bits.fixed(32) as usize;
        let (start, end) = (bits.position, bits.position + length);
        ensure(end <= limit, "a block is cut short")?;
        ensure((2..=32).contains(&width), "a block's codes have an impossible width")?;
        bits.position = end;
        Ok(Extent { kind, width: width as u8, start, end })
    }

    pub fn bits(self) -> usize {
        self.end - self.start
    }

    /// For a kind of block that no [`BlockInfo`] is about.
    pub fn open(self, bytes: &[u8]) -> Block<'_> {
        let bits = Bits { bytes, position: self.start };
        Block {
            bits,
            extent: self,
            shared: &[],
            own: Vec::new(),
            fields: Buffer::default(),
            blob: &[],
        }
    }
}

impl BlockInfo {
    pub fn read(bytes: &[u8], extent: Extent) -> Result<Self> {
        const SET_KIND: u64 = 1;
        let (mut info, mut block, mut kind) = (Self::default(), extent.open(bytes), BLOCK_KINDS);
        loop {
            let code = block.next_record()?;
            let defined = std::mem::take(&mut block.own);
            info.0.get_mut(kind).into_iter().zip([defined]).for_each(|(all, it)| all.extend(it));
            match code {
                Some(SET_KIND) => kind = block.fields().number()? as usize,
                Some(_) => {}
                None => return Ok(info),
            }
        }
    }

    pub fn open<'a>(&'a self, bytes: &'a [u8], extent: Extent) -> Block<'a> {
        let shared = self.0.get(extent.kind as usize).map_or(&[][..], Vec::as_slice);
        Block { shared, ..extent.open(bytes) }
    }
}

impl Block<'_> {
    /// Those of the last record.
    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        Fields(&self.fields.numbers[..self.fields.count])
    }

    /// The code of the next record, past any inner blocks.
    pub fn next_record(&mut self) -> Result<Option<u64>> {
        loop {
            match self.next_entry()? {
                Some(Entry::Block(_)) => {}
                Some(Entry::Record(code)) => return Ok(Some(code)),
                None => return Ok(None),
            }
        }
    }

    #[inline(always)]
    pub fn next_entry(&mut self) -> Result<Option<Entry>> {
        loop {
            ensure(self.bits.position < self.extent.end, "a block does not end where it should")?;
            match self.bits.fixed(self.extent.width) {
                0 => {
                    self.bits.skip_to_word();
                    return ensure(self.bits.position == self.extent.end, "a block ends early")
                        .map(|()| None);
                }
                1 => return Ok(Some(Entry::Block(Extent::read(&mut self.bits, self.extent.end)?))),
                2 => self.define()?,
                number => return Ok(Some(Entry::Record(self.record(number)?))),
            }
        }
    }

    #[inline(always)]
    fn record(&mut self, number: u64) -> Result<u64> {
        // A copy stays in registers.
        let (mut bits, end, fields) = (self.bits, self.extent.end, &mut self.fields);
        (fields.count, self.blob) = (0, &[]);
        let Some(number) = number.checked_sub(4) else {
            let code = bits.variable(6);
            let count = array_length(&mut bits, 6, end)?;
            fields.append(count).fill_with(|| bits.variable(6));
            self.bits = bits;
            return Ok(code);
        };
        let abbreviation = match number.checked_sub(self.shared.len() as u64) {
            None => &self.shared[number as usize],
            Some(number) => entry(&self.own, number, "a record has no such abbreviation")?,
        };
        let code = bits.field(abbreviation.code);
        for (number, &field) in
            fields.append(abbreviation.fields.len()).iter_mut().zip(&abbreviation.fields)
        {
            *number = bits.field(field);
        }
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(element) => {
                let count = array_length(&mut bits, element.width, end)?;
                fields.append(count).fill_with(|| bits.field(element));
            }
            Tail::Letters => {
                let count = array_length(&mut bits, 6, end)?;
                fields.append(count).fill_with(|| SIX_BIT_LETTERS[bits.fixed(6) as usize].into());
            }
            Tail::Blob => {
                let length = array_length(&mut bits, 8, end)?;
                bits.skip_to_word();
                let blob = bits.bytes.get(bits.position / 8..).and_then(|it| it.get(..length));
                self.blob = blob.ok_or_else(|| Fault::damaged("a record is cut short"))?;
                bits.position += 8 * length;
                bits.skip_to_word();
            }
        }
        self.bits = bits;
        Ok(code)
    }

    #[cold]
    fn define(&mut self) -> Result<()> {
        const ARRAY: u64 = 3;
        const LETTER: u64 = 4;
        const BLOB: u64 = 5;
        let (bits, problem) = (&mut self.bits, "an abbreviation is malformed");
        let count = bits.variable(5);
        ensure(count <= MAX_ABBREVIATION_LENGTH, problem)?;
        let (mut fields, mut tail, mut has_array) = (Vec::new(), Tail::None, false);
        for left in (0..count).rev() {
            if bits.fixed(1) == 1 {
                fields.push(Field::literal(bits.variable(8)));
                continue;
            }
            match (bits.fixed(3), left) {
                (kind @ (1 | 2), _) => fields.push(match (kind, bits.variable(5)) {
                    (_, 0) => Field::literal(0),
                    (1, width @ ..=32) => Field::fixed(width as u8),
                    (_, width @ 2..=32) => Field::variable(width as u8),
                    _ => return Err(Fault::damaged(problem)),
                }),
                (ARRAY, 1) => has_array = true,
                (LETTER, 0) if has_array => (tail, has_array) = (Tail::Letters, false),
                (LETTER, _) => {
                    return Err(Fault::unknown("a lone field with the encoding", LETTER));
                }
                (BLOB, 0) if !has_array => tail = Tail::Blob,
                _ => return Err(Fault::damaged(problem)),
            }
        }
        if has_array {
            tail = fields.pop().map_or(Tail::None, Tail::Array);
        }
        let (&code, fields) = fields.split_first().ok_or_else(|| Fault::damaged(problem))?;
        self.own.push(Abbreviation { code, fields: fields.into(), tail });
        Ok(())
    }
}

/// Reads a count of elements of `width` bits or more, for which there has to be room before `end`.
#[inline(always)]
fn array_length(bits: &mut Bits, width: u8, end: usize) -> Result<usize> {
    let count = bits.variable(6) as usize;
    let fits = count <= MAX_FIELDS && bits.position + count * usize::from(width) <= end;
    ensure(fits && (width > 0 || count == 0), "a record is longer than its block").map(|()| count)
}

/// The fields of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Fields<'r>(pub &'r [u64]);

impl<'r> Fields<'r> {
    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        self.0.split_off_first().copied().ok_or_else(too_short)
    }

    #[inline]
    pub fn numbers<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (&first, rest) = self.0.split_first_chunk().ok_or_else(too_short)?;
        self.0 = rest;
        Ok(first)
    }

    /// A writer leaves out the last fields if they are zero, and an older one does not know them.
    #[inline]
    pub fn or_zero(&mut self) -> u64 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn several(&mut self, count: u64) -> Result<&'r [u64]> {
        self.0.split_off(..count as usize).ok_or_else(too_short)
    }

    /// Skips the two bounds of a range of integers with `width` bits.
    pub fn skip_range(&mut self, width: u64) -> Result<()> {
        let words = if width > 64 { self.number()? } else { 2 };
        self.several((words >> 32) + (words & 0xffff_ffff)).map(drop)
    }
}

#[cold]
fn too_short() -> Fault {
    Fault::damaged("a record has too few fields")
}

/// The text that has a byte in each field.
pub fn text(fields: &[u64]) -> String {
    String::from_utf8_lossy(&Vec::from_iter(fields.iter().map(|&byte| byte as u8))).into_owned()
}

/// A number that was written with its sign in the lowest bit.
#[inline]
pub fn signed(field: u64) -> i64 {
    match (field & 1, (field >> 1) as i64) {
        (0, size) => size,
        (_, 0) => i64::MIN,
        (_, size) => -size,
    }
}
