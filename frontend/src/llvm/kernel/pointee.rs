//! Recovers what LLVM's types leave out: what a pointer leads to, and the sign of an integer.
//!
//! OpenCL's metadata and debug information have the source's types. Without them, or for a struct,
//! the element is judged from how the pointer is used.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use tc_bitcode::{self as ll, DebugType, Metadata, Opcode, TypeKind, Value, ValueKind};
use tc_ir::{Element, Type};

use super::debug_types;
use crate::llvm::builtins::number_type;

/// What the source says of a parameter.
pub struct Declared<'m> {
    pub name: Option<Cow<'m, str>>,
    /// Of the parameter itself, of its lanes, or of what it points to.
    pub element: Option<Element>,
    /// How many lanes that has, if OpenCL's metadata calls it a vector.
    pub lanes: Option<u64>,
    pub debug_type: Option<DebugType<'m>>,
}

/// One for each parameter of `function`, and then empty ones.
pub fn declarations(function: Value<'_>) -> impl Iterator<Item = Declared<'_>> {
    let texts = |kind| {
        let list = function.metadata(kind).into_iter().flat_map(Metadata::members);
        Vec::from_iter(list.map(|member| member?.as_text()))
    };
    let (names, types) = (texts("kernel_arg_name"), texts("kernel_arg_base_type"));
    let mut debug_types = function.source_signature();
    // The result comes first. Where a parameter was split in two, the positions say nothing.
    if debug_types.len() != function.params().count() + 1 {
        debug_types.clear();
    }
    (0..).map(move |position: usize| {
        let spelling = types.get(position).cloned().flatten();
        let debug_type = debug_types.get(position + 1).copied().flatten();
        let from_debug = || debug_type.map(|ty| debug_types::innermost_name(ty).into());
        Declared {
            name: names.get(position).cloned().flatten(),
            lanes: spelling.as_deref().and_then(lanes_in),
            element: spelling.or_else(from_debug).and_then(|name| named(&name)),
            debug_type,
        }
    })
}

/// Reads 4 from `float __attribute__((ext_vector_type(4)))*`.
fn lanes_in(spelling: &str) -> Option<u64> {
    let (_, rest) = spelling.split_once("ext_vector_type(")?;
    rest.split(')').next()?.parse::<u8>().ok().map(u64::from)
}

/// The element of a type as C or OpenCL C spells it.
fn named(name: &str) -> Option<Element> {
    use Element::*;
    let name = name.split("__attribute__").next()?.trim_end_matches(['*', ' ']);
    let name = if name.starts_with('_') {
        name
    } else {
        name.trim_end_matches(|it: char| it.is_ascii_digit())
    };
    Some(match name {
        "bool" | "_Bool" => Bool,
        "char" | "signed char" => I8,
        "uchar" | "unsigned char" => U8,
        "short" => I16,
        "ushort" | "unsigned short" => U16,
        "int" => I32,
        "uint" | "unsigned int" => U32,
        "long" | "long long" => I64,
        "ulong" | "unsigned long" | "unsigned long long" => U64,
        "half" | "_Float16" => F16,
        "__bf16" => BF16,
        "float" => F32,
        "double" => F64,
        _ => return None,
    })
}

/// The one element that can stand for several types: the narrowest, as an integer if they differ.
#[derive(Default)]
struct Common(Option<Type>);

impl Common {
    fn add(&mut self, ty: ll::Type, max_bytes: u32) {
        let (mut seen, mut work) = (FxHashSet::default(), vec![ty]);
        while let Some(ty) = work.pop() {
            match ty.kind() {
                _ if !seen.insert(ty) => {}
                TypeKind::Struct(count) => work.extend((0..count.into()).map(|it| ty.member(it))),
                TypeKind::Array(element, _) | TypeKind::Vector(element, _) => work.push(element),
                kind => number_type(kind).into_iter().for_each(|it| self.merge(it, max_bytes)),
            }
        }
    }

    fn merge(&mut self, ty: Type, max_bytes: u32) {
        let old = self.0.unwrap_or(ty);
        let bytes = old.bytes().min(ty.bytes()).min(max_bytes.max(1));
        let integer = [Type::I8, Type::I16, Type::I32, Type::I64][bytes.ilog2() as usize];
        self.0 = Some(if old == ty && bytes == ty.bytes() { ty } else { integer });
    }

    fn element(&self) -> Option<Element> {
        self.0.map(|ty| Element::of(ty.scalar))
    }
}

pub fn of_type(ty: ll::Type) -> Element {
    let mut common = Common::default();
    common.add(ty, u32::MAX);
    common.element().unwrap_or(Element::U8)
}

/// The types that a pointer is used with.
#[derive(Default)]
struct Uses<'m> {
    structs: Vec<ll::Type<'m>>,
    indexed: Common,
    accessed: Common,
}

pub fn by_use(pointer: Value) -> Element {
    let (Uses { structs, indexed, accessed }, mut members) = (uses(pointer), Common::default());
    structs.into_iter().for_each(|ty| members.add(ty, u32::MAX));
    [members, indexed, accessed].iter().find_map(Common::element).unwrap_or(Element::U8)
}

/// The structs that `pointer` is taken to lead to.
pub fn indexed_structs(pointer: Value<'_>) -> Vec<ll::Type<'_>> {
    uses(pointer).structs
}

/// Follows a pointer through arithmetic, variables and calls.
fn uses(pointer: Value<'_>) -> Uses<'_> {
    let Uses { mut structs, mut indexed, mut accessed } = Uses::default();
    let (mut seen, mut work) = (FxHashSet::default(), vec![pointer]);
    while let Some(pointer) = work.pop() {
        let users = pointer
            .users()
            .filter(|it| matches!(it.kind(), ValueKind::Instruction | ValueKind::Expression));
        for user in users.filter(|&user| seen.insert((pointer, user))) {
            match user.opcode() {
                Opcode::GetElementPtr if is_bytes(user.element_type()) => work.push(user),
                Opcode::GetElementPtr
                    if matches!(user.element_type().kind(), TypeKind::Struct(_)) =>
                {
                    structs.push(user.element_type())
                }
                Opcode::GetElementPtr => indexed.add(user.element_type(), u32::MAX),
                Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select => {
                    work.push(user)
                }
                Opcode::Load => accessed.add(user.ty(), user.alignment()),
                Opcode::AtomicRmw => accessed.add(user.ty(), u32::MAX),
                Opcode::Store if user.operand(1) == pointer => {
                    accessed.add(user.operand(0).ty(), user.alignment())
                }
                Opcode::Store if user.operand(1).kind() == ValueKind::Instruction => {
                    work.extend(user.operand(1).users().filter(|it| it.opcode() == Opcode::Load));
                }
                Opcode::Call if user.callee().kind() != ValueKind::Function => {}
                Opcode::Call if user.callee().is_declaration() => accessed.add(user.ty(), u32::MAX),
                Opcode::Call => {
                    let pairs = user.arguments().zip(user.callee().params());
                    work.extend(pairs.filter(|&(arg, _)| arg == pointer).map(|(_, param)| param));
                }
                _ => {}
            }
        }
    }
    Uses { structs, indexed, accessed }
}

/// Optimised code steps over anything as bytes.
fn is_bytes(ty: ll::Type) -> bool {
    let element = if let TypeKind::Array(element, _) = ty.kind() { element } else { ty };
    element.kind() == TypeKind::Int(8)
}
