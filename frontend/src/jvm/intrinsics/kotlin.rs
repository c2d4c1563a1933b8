//! What Kotlin's compiler calls on its own, so that plain kernels need no Kotlin library.

use tc_ir::{Builder, Op, Value};

use super::Expansion::By;
use super::jdk::require_non_null;
use super::{Call, Row};
use crate::jvm::translate::unsupported_java;

pub const INTRINSICS: &[Row] = &[
    (
        "checkNotNull",
        "(Ljava/lang/Object;)V (Ljava/lang/Object;Ljava/lang/String;)V",
        By(require_non_null),
    ),
    ("checkNotNullParameter", NAMED, By(require_non_null)),
    ("checkNotNullExpressionValue", NAMED, By(require_non_null)),
];

const NAMED: &str = "(Ljava/lang/Object;Ljava/lang/String;)V";

/// Every enum's initialiser makes this list, and few kernels read it.
pub const ENUMS: &[Row] = &[(
    "enumEntries",
    "([Ljava/lang/Enum;)Lkotlin/enums/EnumEntries;",
    By(|b, x| {
        b.opaque(x.result, &unsupported_java("an enum's `entries`").with_hint("use `values()`"))
    }),
)];

pub const PROGRESSIONS: &[Row] =
    &[("getProgressionLastElement", "(III)I (JJJ)J", By(last_element))];

/// The last value of `start..end step step`, or `end` if there is none.
fn last_element(b: &mut Builder, x: &Call) -> Value {
    let (start, end, step) = (x[0], x[1], x[2]);
    let falls = b.op_int(Op::Slt, step, 0);
    let [low, high] = [[end, start], [start, end]].map(|[a, c]| b.op(Op::Select, &[falls, a, c]));
    let (distance, stride) = (b.op(Op::Isub, &[high, low]), b.op(Op::Iabs, &[step]));
    let rest = b.op(Op::Urem, &[distance, stride]);
    let [above, below] = [Op::Iadd, Op::Isub].map(|op| b.op(op, &[end, rest]));
    let (last, has_room) = (b.op(Op::Select, &[falls, above, below]), b.op(Op::Slt, &[low, high]));
    b.op(Op::Select, &[has_room, last, end])
}
