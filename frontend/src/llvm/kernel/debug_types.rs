//! Reads a [`DataType`] from debug information.

use std::iter::successors;

use tc_bitcode::{DebugType, Encoding, Tag};
use tc_ir::{DataKind, DataType, Element, Member};

use super::layouts::{MAX_DEPTH, MAX_TYPES};

/// `ty`, what that is a pointer to or an array or a qualified form of, and so on.
fn bases(ty: DebugType<'_>) -> impl Iterator<Item = DebugType<'_>> {
    successors(Some(ty), |ty| ty.base()).take(MAX_DEPTH)
}

/// Looks through typedefs and qualifiers, and from an enumeration to its integer.
fn unqualified(ty: DebugType<'_>) -> Option<DebugType<'_>> {
    bases(ty).find(|ty| !matches!(ty.tag(), Tag::Const | Tag::Transparent))
}

fn target_of(pointer: DebugType<'_>) -> Option<DebugType<'_>> {
    unqualified(pointer).filter(|ty| ty.tag() == Tag::Pointer)?.base()
}

/// Whether `ty`, or the element of an array, is `const`.
pub fn is_const(ty: DebugType) -> bool {
    bases(ty)
        .map(DebugType::tag)
        .take_while(|&tag| tag != Tag::Pointer)
        .any(|tag| tag == Tag::Const)
}

/// What the pointer type `ty` leads to. `None` for `void`, and for a struct that is only declared.
pub fn pointee(ty: DebugType) -> Option<DataType> {
    value(target_of(ty)?)
}

/// Whether the pointer type `ty` leads to pointers.
pub fn leads_to_pointers(ty: DebugType) -> bool {
    target_of(ty).and_then(unqualified).is_some_and(|ty| ty.tag() == Tag::Pointer)
}

/// The name of the type at the end of a chain of derived types.
pub fn innermost_name(ty: DebugType) -> String {
    bases(ty).last().map(DebugType::name).unwrap_or_default().into_owned()
}

pub fn value(ty: DebugType) -> Option<DataType> {
    Reader { budget: MAX_TYPES }.read(ty, 0)
}

struct Reader {
    /// How many more types may be read.
    budget: usize,
}

impl Reader {
    fn read(&mut self, ty: DebugType, depth: usize) -> Option<DataType> {
        self.spend(depth)?;
        let ty = unqualified(ty).filter(|ty| !ty.is_only_declared())?;
        let bytes = ty.bits() / 8;
        let kind = match ty.tag() {
            // Its encoding and size are those of a half.
            Tag::Number(_) if ty.name() == "__bf16" => DataKind::Number(Element::BF16),
            Tag::Number(encoding) => number(encoding, bytes),
            Tag::Array => {
                let lengths = Vec::from_iter(ty.lengths().take(MAX_DEPTH));
                let element = self.read(ty.base()?, depth + lengths.len())?;
                lengths.into_iter().rev().fold(element, DataType::array).kind
            }
            // CUDA's half is a struct only so that it can have operators.
            Tag::Struct if ty.name() == "__half" => DataKind::Number(Element::F16),
            Tag::Struct => DataKind::Struct(self.members(ty, bytes, depth)?),
            _ => DataKind::Opaque,
        };
        Some(DataType { bytes, kind })
    }

    fn spend(&mut self, depth: usize) -> Option<()> {
        self.budget.checked_sub(1).filter(|_| depth < MAX_DEPTH).map(|left| self.budget = left)
    }

    fn members(&mut self, ty: DebugType, bytes: u64, depth: usize) -> Option<Vec<Member>> {
        let mut members = Vec::new();
        for member in ty.members().filter(|member| !member.is_static_member()) {
            let (name, first_bit) = (member.name().into_owned(), member.first_bit());
            if member.is_bit_field() {
                self.spend(depth)?;
                add_bit_field(&mut members, name, first_bit, member.bits());
                continue;
            }
            let (offset, ty) = (first_bit / 8, self.read(member.base()?, depth + 1)?);
            match ty.kind {
                // The members of a base class or an unnamed struct count as this struct's own.
                DataKind::Struct(inner) if name.is_empty() => {
                    members.extend(
                        inner.into_iter().map(|it| Member { offset: it.offset + offset, ..it }),
                    );
                }
                _ => members.push(Member { name, offset, ty }),
            }
        }
        members.sort_by_key(|member| member.offset);
        let mut end = bytes;
        for member in members.iter_mut().rev() {
            if let DataKind::BitFields { .. } = member.ty.kind {
                member.ty.bytes = end.saturating_sub(member.offset);
            }
            end = member.offset;
        }
        Some(members)
    }
}

/// Bit-fields that follow each other become one member, whose size is set later.
fn add_bit_field(members: &mut Vec<Member>, name: String, first_bit: u64, bits: u64) {
    let end = first_bit.saturating_add(bits).div_ceil(8);
    if let Some(last) = members.last_mut()
        && let DataKind::BitFields { used } = &mut last.ty.kind
    {
        *used = end.saturating_sub(last.offset);
        last.name += &format!(", {name}");
        return;
    }
    let offset = first_bit / 8;
    let ty = DataType { bytes: 0, kind: DataKind::BitFields { used: end - offset } };
    members.push(Member { name, offset, ty });
}

fn number(encoding: Encoding, bytes: u64) -> DataKind {
    let element = |letter: char, bytes: u64| {
        let name = format!("{letter}{}", 8 * bytes);
        Element::ALL.into_iter().find(|element| element.name() == name)
    };
    let kind = match encoding {
        Encoding::Boolean if bytes == 1 => Some(DataKind::Number(Element::Bool)),
        Encoding::Signed => element('i', bytes).map(DataKind::Number),
        Encoding::Unsigned => element('u', bytes).map(DataKind::Number),
        Encoding::Float => element('f', bytes).map(DataKind::Number),
        Encoding::Complex => {
            element('f', bytes / 2).map(|part| DataType::array(DataType::number(part), 2).kind)
        }
        _ => None,
    };
    kind.unwrap_or(DataKind::Opaque)
}
