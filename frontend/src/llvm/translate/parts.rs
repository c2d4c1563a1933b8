//! The scalars that a value of each LLVM type is split into.

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;
use tc_bitcode::{self as ll, TypeKind};
use tc_ir::{Result, Scalar, Type, Value};

use super::{Translator, unsupported};

const MAX_PARTS: u64 = 16384;
const MAX_INT_BITS: u32 = 1024;

pub type Parts = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub ty: Type,
    /// In bytes, when the value is in memory.
    pub offset: u64,
    /// How many of the type's bits count. The others are zero.
    pub bits: u32,
}

impl Part {
    pub fn whole(ty: Type, offset: u64) -> Self {
        Part { ty, offset, bits: ty.scalar.bits() }
    }

    pub fn bytes(self) -> u64 {
        self.bits.div_ceil(8).into()
    }
}

/// The type of each word of an integer.
pub fn word_type(bits: u32) -> Type {
    match bits {
        1 => Type::BOOL,
        ..=8 => Type::I8,
        9..=16 => Type::I16,
        17..=32 => Type::I32,
        _ => Type::I64,
    }
}

/// Whether this is OpenCL's `event_t`, which holds nothing that tc needs.
pub fn is_event(ty: ll::Type) -> bool {
    ty.kind() == TypeKind::Other && ty.name() == "spirv.Event"
}

/// The words of an integer, the lowest first.
pub fn int_parts(bits: u32) -> impl Iterator<Item = Part> {
    (0..bits).step_by(64).map(move |low| Part {
        ty: word_type(bits),
        offset: u64::from(low / 8),
        bits: (bits - low).min(64),
    })
}

impl<'m> Translator<'m> {
    #[inline]
    pub fn parts(&mut self, ty: ll::Type<'m>) -> Result<Rc<[Part]>> {
        self.parts[ty.number()].clone().map_or_else(|| self.find_parts(ty), Ok)
    }

    fn find_parts(&mut self, ty: ll::Type<'m>) -> Result<Rc<[Part]>> {
        let single = |ty| vec![Part::whole(ty, 0)];
        let parts: Rc<[Part]> = Rc::from(match ty.kind() {
            TypeKind::Void | TypeKind::Metadata => Vec::new(),
            TypeKind::Int(bits) if bits <= MAX_INT_BITS => int_parts(bits).collect(),
            TypeKind::Half => single(Type::F16),
            TypeKind::BFloat => single(Type::BF16),
            TypeKind::Float => single(Type::F32),
            TypeKind::Double => single(Type::F64),
            TypeKind::Pointer(_) if ty.bits() == 64 => single(Type::PTR),
            TypeKind::Struct(count) => self.member_parts(ty, count.into())?,
            TypeKind::Vector(_, count) => self.member_parts(ty, count.into())?,
            TypeKind::Array(_, count) => self.member_parts(ty, count)?,
            TypeKind::Other if is_event(ty) => single(Type::I64),
            _ => return Err(unsupported(format_args!("the type {ty}"))),
        });
        self.parts[ty.number()] = Some(parts.clone());
        Ok(parts)
    }

    fn member_parts(&mut self, ty: ll::Type<'m>, count: u64) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for index in 0..count {
            let member = self.parts(ty.member(index))?;
            let start = ty.offset(index);
            parts.extend(member.iter().map(|&it| Part { offset: start + it.offset, ..it }));
            if index.max(parts.len() as u64) > MAX_PARTS {
                return Err(super::too_large(format_args!("a value of over {MAX_PARTS} scalars")));
            }
        }
        Ok(parts)
    }

    /// Which of the parts of `ty` belong to the member at the end of `path`.
    pub(super) fn member_range(
        &mut self,
        mut ty: ll::Type<'m>,
        path: &[u32],
    ) -> Result<Range<usize>> {
        let mut start = 0;
        for &index in path {
            if let TypeKind::Array(element, _) = ty.kind() {
                start += self.parts(element)?.len() * index as usize;
            } else {
                for before in 0..index {
                    start += self.parts(ty.member(before.into()))?.len();
                }
            }
            ty = ty.member(index.into());
        }
        Ok(start..start + self.parts(ty)?.len())
    }

    /// The scalar that memory of type `ty` is an array of, if there is one.
    pub fn element(&mut self, ty: ll::Type<'m>) -> Option<Scalar> {
        if let Some(&element) = self.elements.get(&ty) {
            return element;
        }
        let element = match ty.kind() {
            TypeKind::Array(member, _) | TypeKind::Vector(member, _) => self.element(member),
            TypeKind::Struct(count) => {
                let mut all = (0..count).map(|it| self.element(ty.member(it.into())));
                all.next().flatten().filter(|&first| all.all(|other| other == Some(first)))
            }
            _ => self.parts(ty).ok().and_then(|parts| Some(parts.first()?.ty.scalar)),
        };
        let element =
            element.filter(|&it| it != Scalar::Bool && ty.size().is_multiple_of(it.bytes().into()));
        self.elements.insert(ty, element);
        element
    }
}
