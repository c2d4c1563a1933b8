//! The built-in functions of OpenCL C 1.2, which the headers for CUDA and C also lead to.
//!
//! A function is known by its name in the source, and takes the sign of its integers from its
//! mangled name. Most work lane by lane, where a scalar operand stands for every lane. Each module
//! here is one table, and answers `None` for a name or for types that it does not have.

mod atomics;
mod convert;
mod erf;
mod gamma;
mod geometry;
mod group_copies;
mod halves;
mod integer;
mod math;
mod powers;
mod turns;
mod vectors;
mod warps;
mod work_items;

use std::cell::RefCell;

use tc_bitcode::TypeKind;
use tc_ir::{Builder, Op, Type, Value};

use super::translate::{Call, Parts, is_event};
pub use convert::NanGives;
use tc_ir::rewrite::Number;

/// What the headers put before a name that would otherwise be a function's own.
const HEADER_PREFIX: &str = "__tc_";

/// The SDK's headers call the C library's functions by such names.
const LIBDEVICE_PREFIX: &str = "__nv_";

type Lanes<'a, 'f> = Vec<Number<'a, 'f>>;

/// The type of a result.
#[derive(Clone, Copy)]
struct Wanted {
    ty: Type,
    lanes: usize,
}

impl Wanted {
    fn of(ty: tc_bitcode::Type) -> Option<Self> {
        let (lane, lanes) = ty.lanes();
        Some(match lane.kind() {
            TypeKind::Void => Wanted { ty: Type::VOID, lanes: 0 },
            TypeKind::Int(1) => Wanted { ty: Type::BOOL, lanes },
            TypeKind::Other if is_event(lane) => Wanted { ty: Type::I64, lanes },
            kind => Wanted { ty: number_type(kind)?, lanes },
        })
    }
}

/// The type of a number that memory can hold.
pub fn number_type(kind: TypeKind) -> Option<Type> {
    Some(match kind {
        TypeKind::Int(8) => Type::I8,
        TypeKind::Int(16) => Type::I16,
        TypeKind::Int(32) => Type::I32,
        TypeKind::Int(64) => Type::I64,
        TypeKind::Half => Type::F16,
        TypeKind::BFloat => Type::BF16,
        TypeKind::Float => Type::F32,
        TypeKind::Double => Type::F64,
        _ => return None,
    })
}

/// Builds a call, if it is of a built-in.
pub fn build(b: &mut Builder, call: &Call) -> Option<Parts> {
    let (name, parameters) = split_name(call.name);
    let wanted = match (call.inst.ty().kind(), call.args.last().map(|it| &it[..])) {
        // Before clang 17, an event is a pointer. A copy returns the one that it was given.
        (TypeKind::Pointer(_), Some(&[event])) if name.starts_with(group_copies::PREFIX) => {
            Wanted { ty: b.ty(event), lanes: 1 }
        }
        _ => Wanted::of(call.inst.ty())?,
    };
    // No language has built-ins for it, and their formulas would take it for a `double`.
    if wanted.ty == Type::BF16 || call.args.iter().flatten().any(|&it| b.ty(it) == Type::BF16) {
        return None;
    }
    // Where C and CUDA differ from OpenCL, they have no overloads, and so no mangled names.
    let is_opencl = !parameters.is_empty();
    let name = name.strip_prefix(HEADER_PREFIX).map_or(name, without_suffix);
    let name =
        name.strip_prefix(LIBDEVICE_PREFIX).map_or(name, |it| it.trim_start_matches("fast_"));
    let builder = RefCell::new(Builder { block: b.block, loc: b.loc, func: b.func });
    let is_unsigned = starts_unsigned(parameters);
    let number = |&value: &_| Number { builder: &builder, value, is_unsigned };
    let args: Vec<Lanes> = call.args.iter().map(|arg| arg.iter().map(number).collect()).collect();
    let zero = builder.borrow_mut().int(Type::I32, 0);
    let lanes = args.iter().all(|arg| !arg.is_empty()).then(|| {
        work_items::build(name, number(&zero), &args, wanted)
            .or_else(|| warps::build(name, number(&zero), &args))
            .or_else(|| atomics::build(name, &args, wanted.ty).map(|old| vec![old]))
            .or_else(|| group_copies::build(name, parameters, &args))
            .or_else(|| on_numbers(name, &args, wanted, is_opencl))
            .or_else(|| on_halves(name, &args, wanted))
    });
    let lanes = lanes.flatten().filter(|it| {
        it.iter().map(|lane| lane.ty()).eq(std::iter::repeat_n(wanted.ty, wanted.lanes))
    });
    let parts = lanes.map(|lanes| lanes.iter().map(|lane| lane.value).collect());
    b.block = builder.into_inner().block;
    parts
}

/// A `float` or `double` as an `i32` or `i64`: towards zero, and saturating.
pub fn saturated_word(b: &mut Builder, x: Value, ty: Type, signed: bool, nan: NanGives) -> Value {
    let builder = RefCell::new(Builder { block: b.block, loc: b.loc, func: b.func });
    let x = Number { builder: &builder, value: x, is_unsigned: !signed };
    convert::to_word(x, x.int(ty, 0), nan).value
}

/// A language without overloads tells the types of one built-in apart by what follows a dot.
fn without_suffix(name: &str) -> &str {
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

fn on_numbers<'a, 'f>(
    name: &str,
    args: &[Lanes<'a, 'f>],
    wanted: Wanted,
    is_opencl: bool,
) -> Option<Lanes<'a, 'f>> {
    vectors::build(name, args, wanted)
        .or_else(|| geometry::build(name, args))
        .or_else(|| lane_by_lane(name, args, wanted, is_opencl))
}

/// Computes in `float`. Only OpenCL has such functions.
fn on_halves<'a, 'f>(name: &str, args: &[Lanes<'a, 'f>], wanted: Wanted) -> Option<Lanes<'a, 'f>> {
    if args.first()?[0].ty() != Type::F16 {
        return None;
    }
    let convert = |lanes: &Lanes<'a, 'f>, from: Type, to: Type| -> Lanes<'a, 'f> {
        lanes.iter().map(|&x| if x.ty() == from { x.cast(Op::Fconvert, to) } else { x }).collect()
    };
    let args: Vec<_> = args.iter().map(|arg| convert(arg, Type::F16, Type::F32)).collect();
    let ty = if wanted.ty == Type::F16 { Type::F32 } else { wanted.ty };
    Some(convert(&on_numbers(name, &args, Wanted { ty, ..wanted }, true)?, Type::F32, Type::F16))
}

fn lane_by_lane<'a, 'f>(
    name: &str,
    args: &[Lanes<'a, 'f>],
    wanted: Wanted,
    is_opencl: bool,
) -> Option<Lanes<'a, 'f>> {
    let lane = |lane: usize| {
        let operands =
            args.iter().map(|arg| arg.get(if arg.len() == 1 { 0 } else { lane }).copied());
        let operands: Lanes = operands.collect::<Option<_>>()?;
        let result = convert::build(name, &operands, wanted.ty)
            .or_else(|| vectors::choose(name, &operands, wanted.lanes > 1))
            .or_else(|| integer::build(name, &operands))
            .or_else(|| halves::build(name, &operands, lane))
            .or_else(|| math::build(name, &operands, lane, is_opencl))?;
        // True is 1 as a scalar, and all ones in a vector.
        Some(match result.ty().is_bool() && wanted.ty.is_int() {
            true if wanted.lanes > 1 => -result.resize(wanted.ty),
            true => result.resize(wanted.ty),
            false => result,
        })
    };
    (0..wanted.lanes.max(1)).map(lane).collect()
}

/// The name in the source and the mangled parameters, for a function outside any namespace.
pub fn split_name(symbol: &str) -> (&str, &str) {
    let split = || {
        let rest = symbol.strip_prefix("_Z")?.trim_start_matches('L');
        let (length, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        rest.split_at_checked(length.parse().ok()?)
    };
    split().unwrap_or((symbol, ""))
}

/// Whether the first mangled parameter is, holds or points to an unsigned integer.
fn starts_unsigned(parameters: &str) -> bool {
    let mut letters = parameters.trim_start_matches("Dv").chars();
    letters.find(char::is_ascii_lowercase).is_some_and(|letter| "htjmy".contains(letter))
}

fn all_alike(operands: &[Number]) -> bool {
    operands.iter().all(|operand| operand.ty() == operands[0].ty())
}
