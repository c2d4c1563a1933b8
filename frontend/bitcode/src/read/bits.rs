//! Numbers of a fixed or a variable width, the lowest bit first.

/// How a number is encoded, in a form that can be read without asking which kind it is.
#[derive(Clone, Copy)]
pub struct Field {
    pub width: u8,
    mask: u32,
    /// The bit which says that another chunk follows, or 0.
    more: u32,
    literal: u64,
}

impl Field {
    /// A number that takes no bits.
    pub const fn literal(literal: u64) -> Self {
        Field { width: 0, mask: 0, more: 0, literal }
    }

    /// `width` is 1 to 32.
    pub const fn fixed(width: u8) -> Self {
        Field { width, mask: u32::MAX >> (32 - width), more: 0, literal: 0 }
    }

    /// Chunks of 2 to 32 bits, of which each but the last has its top bit set.
    pub const fn variable(width: u8) -> Self {
        Field { more: 1 << (width - 1), ..Field::fixed(width) }
    }
}

/// Reads zeros past the end, so that its callers need to test the position only once for a record.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

impl Bits<'_> {
    /// The next 57 bits at least.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_bytes(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    /// `width` is at most 32.
    #[inline(always)]
    pub fn fixed(&mut self, width: u8) -> u64 {
        let number = self.peek() & ((1 << width) - 1);
        self.position += usize::from(width);
        number
    }

    #[inline(always)]
    pub fn variable(&mut self, width: u8) -> u64 {
        self.field(Field::variable(width))
    }

    #[inline(always)]
    pub fn field(&mut self, field: Field) -> u64 {
        let chunk = self.peek() & u64::from(field.mask);
        self.position += usize::from(field.width);
        if chunk & u64::from(field.more) == 0 {
            chunk | field.literal
        } else {
            self.rest(chunk, field.width)
        }
    }

    /// A number of variable width that goes on after its first chunk.
    #[inline(always)]
    fn rest(&mut self, mut chunk: u64, width: u8) -> u64 {
        let more = 1 << (width - 1);
        let (mut number, mut shift) = (chunk & (more - 1), width - 1);
        while chunk & more != 0 && shift < 64 {
            chunk = self.fixed(width);
            number |= (chunk & (more - 1)) << shift;
            shift += width - 1;
        }
        number
    }

    pub fn skip_to_word(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

#[cold]
fn last_bytes(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
