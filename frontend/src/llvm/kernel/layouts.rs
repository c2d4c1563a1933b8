//! Finds the [`Layout`] behind a kernel's parameter.
//!
//! Debug information has the source's own types, with their names and signs. Without it there are
//! LLVM's types, in which a union looks like one of its members and padding like an array of bytes.

use tc_bitcode::{self as ll, TypeKind};
use tc_ir::{DataKind, DataType, Element, Layout, Member};

use super::debug_types;
use super::pointee::{self, Declared};
use crate::llvm::builtins::number_type;

/// How many types one layout may be made of. A few lines of source can nest billions.
pub const MAX_TYPES: usize = 4096;
pub const MAX_DEPTH: usize = 64;

/// For the pointer `value`, which becomes the parameter at `param`.
pub fn of_pointer(param: usize, value: ll::Value, declared: &Declared) -> Option<Layout> {
    let item = match (declared.debug_type.and_then(debug_types::pointee), declared.element) {
        (Some(item), _) => item,
        (None, Some(element)) => of_lanes(element, declared.lanes),
        (None, None) => {
            let structs = pointee::indexed_structs(value).into_iter();
            of_type(structs.max_by_key(|&ty| ty.size())?)
        }
    };
    (item.bytes > 0).then_some(Layout { param, item, is_by_value: false })
}

/// For a vector or struct of type `ty`, which comes in the buffer at `param`.
pub fn of_value(param: usize, ty: ll::Type, declared: &Declared) -> Layout {
    let mut item = of_type(ty);
    let from_source = declared.debug_type.and_then(debug_types::value);
    if let Some(from_source) = from_source.filter(|it| it.bytes == item.bytes) {
        item = from_source;
    }
    // Only the lanes of a vector are loaded, and not the padding after three of them.
    if let TypeKind::Vector(..) = ty.kind() {
        item.bytes = ty.bits().div_ceil(8);
    }
    Layout { param, item, is_by_value: true }
}

/// For a variable, which the host fills through the parameter at `param`.
pub fn of_variable(param: usize, variable: ll::Value) -> Layout {
    let mut ty = variable.value_type();
    let mut from_source = variable.source_type().and_then(debug_types::value);
    while let TypeKind::Array(element, _) = ty.kind() {
        ty = element;
        from_source = from_source.and_then(|array| match array.kind {
            DataKind::Array(element, _) => Some(*element),
            _ => None,
        });
    }
    let from_source = from_source.filter(|it| it.bytes == ty.size());
    Layout { param, item: from_source.unwrap_or_else(|| of_type(ty)), is_by_value: false }
}

/// OpenCL gives three lanes the room of four.
fn of_lanes(element: Element, lanes: Option<u64>) -> DataType {
    let number = DataType::number(element);
    let Some(lanes) = lanes else { return number };
    DataType { bytes: number.bytes * lanes.next_power_of_two(), ..DataType::array(number, lanes) }
}

fn of_type(ty: ll::Type) -> DataType {
    convert(ty, 0, &mut { MAX_TYPES }).unwrap_or(DataType::opaque(ty.size()))
}

/// `None` past the limits.
fn convert(ty: ll::Type, depth: usize, budget: &mut usize) -> Option<DataType> {
    *budget = budget.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
    let mut inner = |ty| convert(ty, depth + 1, budget);
    let kind = match ty.kind() {
        // clang names a union's type so.
        TypeKind::Struct(_) if ty.name().starts_with("union.") => DataKind::Opaque,
        TypeKind::Struct(count) => {
            let members = (0..count.into()).map(|index| {
                let (offset, ty) = (ty.offset(index), inner(ty.member(index))?);
                Some(Member { name: String::new(), offset, ty })
            });
            DataKind::Struct(members.collect::<Option<_>>()?)
        }
        TypeKind::Array(element, length) => DataKind::Array(inner(element)?.into(), length),
        TypeKind::Vector(lane, _) if lane.kind() == TypeKind::Int(1) => DataKind::Opaque,
        TypeKind::Vector(lane, lanes) => DataKind::Array(inner(lane)?.into(), lanes.into()),
        kind => match number_type(kind).filter(|it| u64::from(it.bytes()) == ty.size()) {
            Some(number) if !number.is_bool() => DataKind::Number(Element::of(number.scalar)),
            _ => DataKind::Opaque,
        },
    };
    Some(DataType { bytes: ty.size(), kind })
}
