//! Arrays in NumPy's `.npy` files. `npyz` reads and writes the header, and the data is copied raw.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use tc_ir::{Code, Diagnostic, Element, Result};

use crate::array::Array;

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;
/// How deep a header's brackets may nest. Its parser takes exponential time in that.
const MAX_HEADER_DEPTH: usize = 6;

/// NumPy's type string and name for an element.
fn numpy_type(element: Element) -> (&'static str, &'static str) {
    match element {
        Element::Bool => ("|b1", "bool"),
        Element::I8 => ("|i1", "int8"),
        Element::I16 => ("<i2", "int16"),
        Element::U16 => ("<u2", "uint16"),
        Element::U8 => ("|u1", "uint8"),
        Element::U32 => ("<u4", "uint32"),
        Element::U64 => ("<u8", "uint64"),
        Element::I32 => ("<i4", "int32"),
        Element::I64 => ("<i8", "int64"),
        Element::F16 => ("<f2", "float16"),
        Element::F32 => ("<f4", "float32"),
        Element::F64 => ("<f8", "float64"),
    }
}

/// Reads an array of `element`, in either byte order and either order of axes. What a raw
/// pointer leads to may also be records, integers of the other sign, or as bytes, anything.
pub fn read(path: &Path, element: Element, is_raw: bool) -> Result<Array> {
    let mut file = File::open(path).map_err(|error| {
        Diagnostic::new(Code::UnreadableFile, format!("the file cannot be read: {error}"))
    })?;
    let header = read_header(&mut file).map_err(malformed)?;
    let (dtype, mut shape) = (header.dtype(), header.shape().to_vec());
    let per_item =
        elements_per_item(&dtype, element).filter(|_| is_raw && header.order() == Order::C);
    let endianness =
        per_item.map_or_else(|| check_type(&dtype, element), |_| Ok(Endianness::Little))?;
    let as_filed = per_item.map(|_| (dtype, shape.clone()));
    shape.extend(per_item.filter(|&count| count > 1));
    let size = Array::size(element, &shape)?;

    // Reading no further than the file goes keeps a false shape from costing memory.
    let mut bytes = Vec::new();
    file.take(size as u64 + 1).read_to_end(&mut bytes).map_err(malformed)?;
    if bytes.len() != size {
        let found = if bytes.len() > size { "more".to_owned() } else { bytes.len().to_string() };
        return Err(malformed(format!("its header promises {size} bytes, but it has {found}")));
    }

    if endianness == Endianness::Big {
        bytes.chunks_exact_mut(element.bytes()).for_each(<[u8]>::reverse);
    }
    if element == Element::Bool {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    if header.order() == Order::Fortran {
        bytes = to_row_major(&bytes, &header, element.bytes());
    }
    Ok(Array { element, shape, bytes, as_filed })
}

/// How many elements one item of `dtype` is made of, if it is another view of the same bytes.
fn elements_per_item(dtype: &DType, element: Element) -> Option<u64> {
    let size =
        dtype.num_bytes().filter(|&size| size > 0 && size.is_multiple_of(element.bytes()))?;
    let is_view = match dtype {
        DType::Plain(plain) => {
            let is_integer = matches!(plain.type_char(), TypeChar::Int | TypeChar::Uint);
            let is_twin =
                element.ty().is_int() && element != Element::Bool && size == element.bytes();
            is_integer && is_twin || element == Element::U8
        }
        _ => true,
    };
    (is_view && !dtype.descr().contains("'>")).then_some((size / element.bytes()) as u64)
}

pub fn write(array: &Array, writer: &mut dyn Write) -> io::Result<()> {
    let type_string = numpy_type(array.element).0.parse().map_err(io::Error::other)?;
    let (dtype, shape) =
        array.as_filed.clone().unwrap_or((DType::Plain(type_string), array.shape.clone()));
    let options = WriteOptions::new_header_only().dtype(dtype);
    options.shape(&shape).writer(writer).write_header_only()?.write_all(&array.bytes)
}

fn malformed(cause: impl ToString) -> Diagnostic {
    let cause = cause.to_string();
    let summary = cause.lines().next().unwrap_or_default();
    Diagnostic::new(Code::MalformedNpy, format!("not a usable .npy file: {summary}"))
}

/// Bounds the header's length and nesting before `npyz` parses it.
fn read_header(file: &mut File) -> io::Result<NpyHeader> {
    let mut fill = |bytes: &mut [u8]| {
        file.read_exact(bytes).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => io::Error::other("it ends inside its header"),
            _ => error,
        })
    };
    let mut header = vec![0; 12];
    fill(&mut header)?;
    let (start, length) = match header[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, ..] => (10, [a, b, 0, 0]),
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d] => (12, [a, b, c, d]),
        _ => return Err(io::Error::other("it does not start with NumPy's signature")),
    };
    let length = u32::from_le_bytes(length) as usize;
    if !(2..=MAX_HEADER_BYTES).contains(&length) {
        return Err(io::Error::other(format!("its header claims {length} bytes")));
    }
    header.resize(start + length, 0);
    fill(&mut header[12..])?;
    if is_too_deep(&header[start..]) {
        return Err(io::Error::other("its header describes no plain array of numbers"));
    }
    NpyHeader::from_reader(header.as_slice())
}

fn is_too_deep(header: &[u8]) -> bool {
    let (mut depth, mut quote) = (0_usize, None);
    header.iter().any(|&byte| {
        match (quote, byte) {
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => quote = quote.filter(|&open| open != byte),
        }
        // An escape could hide where a string ends.
        depth > MAX_HEADER_DEPTH || byte == b'\\'
    })
}

fn check_type(dtype: &DType, element: Element) -> Result<Endianness> {
    let (wanted, name) = numpy_type(element);
    let found = match dtype {
        DType::Plain(found) if found.to_string()[1..] == wanted[1..] => {
            return Ok(found.endianness());
        }
        DType::Plain(found) => match (found.type_char(), found.size_field().saturating_mul(8)) {
            (TypeChar::Float, bits) => format!("float{bits}"),
            (TypeChar::Int, bits) => format!("int{bits}"),
            (TypeChar::Uint, bits) => format!("uint{bits}"),
            (TypeChar::Bool, _) => "bool".to_owned(),
            _ => format!("dtype '{found}'"),
        },
        _ => "records".to_owned(),
    };
    Err(Diagnostic::new(Code::WrongArgumentType, format!("expected {name}, but it holds {found}"))
        .with_hint(format!("convert it first: numpy.save(path, array.astype('{name}'))")))
}

fn to_row_major(bytes: &[u8], header: &NpyHeader, width: usize) -> Vec<u8> {
    let mut rows = Vec::with_capacity(bytes.len());
    for position in 0..(bytes.len() / width) as u64 {
        let (mut rest, mut source) = (position, 0);
        for (extent, stride) in header.shape().iter().zip(header.strides()).rev() {
            source += rest % extent * stride;
            rest /= extent;
        }
        rows.extend_from_slice(&bytes[source as usize * width..][..width]);
    }
    rows
}
