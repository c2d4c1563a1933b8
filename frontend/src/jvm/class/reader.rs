//! Big-endian reading that cannot run past the end.

use tc_ir::{Code, Diagnostic};

/// What is wrong with a class file.
#[derive(Clone, Copy, Debug)]
pub struct Malformed(pub &'static str);

pub type Parsed<T> = Result<T, Malformed>;

impl Malformed {
    pub fn of(self, subject: &str) -> Diagnostic {
        Diagnostic::new(Code::MalformedClass, format!("`{subject}` is malformed: {}", self.0))
    }
}

#[derive(Clone)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    pub position: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { bytes, position: 0 }
    }

    pub fn at(bytes: &'a [u8], position: usize) -> Self {
        Reader { bytes, position }
    }

    pub fn is_at_end(&self) -> bool {
        self.position >= self.bytes.len()
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Parsed<&'a [u8]> {
        let rest = self.bytes.get(self.position..);
        let taken =
            rest.and_then(|rest| rest.get(..count)).ok_or(Malformed("it ends too early"))?;
        self.position += count;
        Ok(taken)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("`take` gives as many bytes as asked"))
    }

    #[inline]
    pub fn u8(&mut self) -> Parsed<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Parsed<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Parsed<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn u64(&mut self) -> Parsed<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// A 16-bit count, and then that many items.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let count = usize::from(self.u16()?);
        let mut items = Vec::with_capacity(count.min(self.bytes.len() - self.position));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// One attribute: the index of its name, and its contents.
    pub fn attribute(&mut self) -> Parsed<(u16, Reader<'a>)> {
        let (name, length) = (self.u16()?, self.u32()?);
        Ok((name, Reader::new(self.take(length as usize)?)))
    }

    /// Passes over a table of attributes, and returns where it started.
    pub fn skip_attributes(&mut self) -> Parsed<usize> {
        let start = self.position;
        for _ in 0..self.u16()? {
            self.attribute()?;
        }
        Ok(start)
    }
}
