//! The types that LLVM's intrinsics have. A file can declare any name with any type, so a call is
//! held to these before it is translated.

use tc_bitcode::{Type, TypeKind};

/// The forms of the intrinsic `llvm.` and then `name`, or none if tc does not translate it.
///
/// A form has a letter for the result and then for each parameter. Those of the first row all stand
/// for one type, T, which may be a vector.
///
/// | Letters | Types |
/// | --- | --- |
/// | `x` `i` `f` `q` `m` | anything, integers, floats, pointers, `i1`s |
/// | `I` `B` `W` `P` | as many lanes as T has of any integer, of `i1`, of `i64`, of pointers |
/// | `l` | one lane of T |
/// | `o` `e` `t` | `{T, B}`, `{T, I}`, `{T, T}` |
/// | `v` `p` `n` `b` `8` `4` | `void`, a pointer, any integer, `i1`, `i8`, `i32` |
/// | `*` | any further parameters |
pub fn forms(name: &str) -> &'static [&'static str] {
    match name {
        "expect" | "expect.with.probability" | "annotation" | "ptr.annotation" => &["xx*"],
        "launder.invariant.group" | "strip.invariant.group" | "threadlocal.address" => &["pp"],
        "objectsize" => &["npb*"],
        "load.relative" => &["ppn"],
        "stacksave" => &["p"],
        "stackrestore" | "va_start" => &["vp"],
        "va_copy" => &["vpp"],
        "memcpy" | "memcpy.inline" | "memmove" => &["vppnb"],
        "memset" | "memset.inline" => &["vp8nb"],
        "trap" | "debugtrap" | "ubsantrap" => &["v*"],
        // Before LLVM 22, an alignment comes before the mask.
        "masked.load" => &["xpBx", "xpnBx"],
        "masked.gather" => &["xPBx", "xPnBx"],
        "masked.store" => &["vxpB", "vxpnB"],
        "masked.scatter" => &["vxPB", "vxPnB"],
        "experimental.cttz.elts" => &["nmb"],
        "experimental.vector.extract.last.active" => &["lxBl"],
        "nvvm.ldg.global.i" | "nvvm.ldg.global.f" | "nvvm.ldg.global.p" => &["xpn"],
        "nvvm.atomic.load.inc.32" | "nvvm.atomic.load.dec.32" => &["4p4"],

        "ctpop" | "bswap" | "bitreverse" => &["ii"],
        "abs" | "ctlz" | "cttz" => &["iib"],
        "smin" | "umin" | "smax" | "umax" => &["iii"],
        "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" | "sshl.sat" | "ushl.sat" => &["iii"],
        "scmp" | "ucmp" => &["Iii"],
        "fshl" | "fshr" => &["iiii"],
        "ptrmask" => &["qqW"],
        _ if name.ends_with(".with.overflow") => &["oii"],
        "vector.reduce.fadd" | "vector.reduce.fmul" => &["llf"],
        _ if name.starts_with("vector.reduce.f") => &["lf"],
        _ if name.starts_with("vector.reduce.") => &["li"],

        "canonicalize" | "sqrt" | "fabs" | "floor" | "ceil" | "rint" | "nearbyint"
        | "roundeven" | "trunc" | "round" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan"
        | "sinh" | "cosh" | "tanh" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" => &["ff"],
        "copysign" | "minimum" | "maximum" | "minnum" | "minimumnum" | "maxnum" | "maximumnum"
        | "pow" | "atan2" => &["fff"],
        "fma" | "fmuladd" => &["ffff"],
        "lround" | "llround" | "lrint" | "llrint" | "fptosi.sat" | "fptoui.sat" => &["If"],
        "is.fpclass" => &["Bfn"],
        "powi" => &["ffn"],
        "ldexp" => &["ffI"],
        "sincos" | "modf" => &["tf"],
        "frexp" => &["ef"],
        _ => &[],
    }
}

/// Whether the function's type `ty` has this form.
pub fn has_form(ty: Type, form: &str) -> bool {
    let (letters, is_open) = form.strip_suffix('*').map_or((form, false), |it| (it, true));
    let pairs = || letters.bytes().zip([ty.result()].into_iter().chain(ty.params()));
    let main = pairs().find(|(letter, _)| b"xifqm".contains(letter)).map_or(ty, |(_, main)| main);
    let count = ty.params().len() + 1;
    (count == letters.len() || is_open && count > letters.len())
        && !ty.is_variadic()
        && pairs().all(|(letter, ty)| fits(letter, ty, main))
}

fn fits(letter: u8, ty: Type, main: Type) -> bool {
    use TypeKind::*;
    let ((lane, count), is_vector) = (ty.lanes(), |ty: Type| ty.lanes().0 != ty);
    let is_alike = count == main.lanes().1 && is_vector(ty) == is_vector(main);
    let is_pair =
        |second| ty.kind() == Struct(2) && ty.member(0) == main && fits(second, ty.member(1), main);
    match (letter, lane.kind()) {
        (b'x', kind) => ty == main && !matches!(kind, Void | Metadata | Struct(_) | Array(..)),
        (b'i', Int(_)) | (b'q', Pointer(_)) | (b'm', Int(1)) => ty == main,
        // tc refuses the other floats by their names.
        (b'f', Half | BFloat | Float | Double | Other) => ty == main,
        (b'I', Int(_)) | (b'B', Int(1)) | (b'W', Int(64)) | (b'P', Pointer(_)) => is_alike,
        (b'l', _) => ty == main.lanes().0,
        (b'o', _) => is_pair(b'B'),
        (b'e', _) => is_pair(b'I'),
        (b't', _) => is_pair(b'x'),
        (b'v', Void) | (b'p', Pointer(_)) | (b'n', Int(_)) => ty == lane,
        (b'b', Int(1)) | (b'8', Int(8)) | (b'4', Int(32)) => ty == lane,
        _ => false,
    }
}
