//! Field and method descriptors (JVMS 4.3).

use std::fmt;

use smallvec::SmallVec;
use tc_ir::{Element, Type};

use super::{Malformed, Parsed};

const BAD_DESCRIPTOR: Malformed = Malformed("a descriptor is invalid");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JavaType<'a> {
    Void,
    Primitive(Element),
    Object(&'a str),
    /// Holds the descriptor of the elements.
    Array(&'a str),
}

const PRIMITIVES: [(u8, &str, Element); 8] = [
    (b'I', "int", Element::I32),
    (b'F', "float", Element::F32),
    (b'J', "long", Element::I64),
    (b'D', "double", Element::F64),
    (b'B', "byte", Element::I8),
    (b'S', "short", Element::I16),
    (b'C', "char", Element::U16),
    (b'Z', "boolean", Element::Bool),
];

impl<'a> JavaType<'a> {
    /// The type of a field.
    pub fn parse(descriptor: &'a str) -> Parsed<Self> {
        match Self::split(descriptor)? {
            (ty, "") => Ok(ty),
            _ => Err(BAD_DESCRIPTOR),
        }
    }

    /// The type at the start of `text`, and what follows it.
    fn split(text: &'a str) -> Parsed<(Self, &'a str)> {
        let base = text.trim_start_matches('[');
        let (ty, rest) = if let Some(object) = base.strip_prefix('L') {
            let (class, rest) = object.split_once(';').ok_or(BAD_DESCRIPTOR)?;
            (JavaType::Object(class), rest)
        } else {
            let first = base.bytes().next();
            let row = PRIMITIVES.iter().find(|row| Some(row.0) == first).ok_or(BAD_DESCRIPTOR)?;
            (JavaType::Primitive(row.2), &base[1..])
        };
        match text.len() - base.len() {
            0 => Ok((ty, rest)),
            1..=255 => Ok((JavaType::Array(&text[1..text.len() - rest.len()]), rest)),
            _ => Err(BAD_DESCRIPTOR),
        }
    }

    /// The type on the JVM's stack, where nothing is narrower than an `int`.
    pub fn ty(self) -> Type {
        match self {
            JavaType::Void => Type::VOID,
            JavaType::Primitive(element) if element.bytes() < 4 => Type::I32,
            JavaType::Primitive(element) => element.ty(),
            JavaType::Object(_) | JavaType::Array(_) => Type::REF,
        }
    }

    /// How many local variable slots a value takes.
    pub fn slots(self) -> u16 {
        if matches!(self.ty(), Type::I64 | Type::F64) { 2 } else { 1 }
    }

    /// The name of its class, unless it is a primitive or an array.
    pub fn class(self) -> Option<&'a str> {
        if let JavaType::Object(class) = self { Some(class) } else { None }
    }

    /// The elements' type, if this is an array of a primitive type.
    pub fn primitive_elements(self) -> Option<Element> {
        let JavaType::Array(elements) = self else { return None };
        PRIMITIVES.iter().find(|row| elements.as_bytes() == [row.0]).map(|row| row.2)
    }
}

/// As Java source spells it, without the package.
impl fmt::Display for JavaType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            JavaType::Void => f.write_str("void"),
            JavaType::Primitive(element) => {
                let row = PRIMITIVES.iter().find(|row| row.2 == element);
                f.write_str(row.map_or(element.name(), |row| row.1))
            }
            JavaType::Object(class) => f.write_str(simple_name(class)),
            JavaType::Array(elements) => {
                write!(f, "{}[]", JavaType::parse(elements).map_err(|_| fmt::Error)?)
            }
        }
    }
}

pub struct MethodType<'a> {
    pub params: SmallVec<[JavaType<'a>; 8]>,
    pub result: JavaType<'a>,
}

impl<'a> MethodType<'a> {
    pub fn parse(descriptor: &'a str) -> Parsed<Self> {
        let mut rest = descriptor.strip_prefix('(').ok_or(BAD_DESCRIPTOR)?;
        let mut params = SmallVec::new();
        while params.len() <= 255 {
            match rest.strip_prefix(')') {
                Some("V") => return Ok(MethodType { params, result: JavaType::Void }),
                Some(result) => return Ok(MethodType { params, result: JavaType::parse(result)? }),
                None => {
                    let (param, after) = JavaType::split(rest)?;
                    params.push(param);
                    rest = after;
                }
            }
        }
        Err(BAD_DESCRIPTOR)
    }

    /// Makes `this` the first parameter.
    pub fn with_receiver(mut self, class: &'a str) -> Self {
        self.params.insert(0, JavaType::Object(class));
        self
    }
}

/// `C$D` for `a/b/C$D`.
pub fn simple_name(class: &str) -> &str {
    class.rsplit_once('/').map_or(class, |(_, name)| name)
}

/// `a.b.C$D` for `a/b/C$D`.
pub fn source_name(class: &str) -> String {
    class.replace('/', ".")
}
