//! Pointers, tables, arrays, and the order of reads and writes.

use tc_ir::GpuLanguage;

use crate::{assert_work_everywhere, case, plain, print};

fn counting(bytes: u8) -> Vec<u8> {
    (0..bytes).collect()
}

/// Two arrays change places each time round, and a third pointer walks backwards.
const POINTERS: &str = "
kernel pointers(a: i32[], b: i32[], c: i32[]) {
b0(%a: ptr, %an: i64, %b: ptr, %bn: i64, %c: ptr, %cn: i64):
  %end = ptr_add.ptr %c, 28
  jump b1(0, %a, %b, %end)
b1(%i: i32, %from: ptr, %to: ptr, %p: ptr):
  %more = slt %i, 5
  branch %more, b2, b3
b2:
  %0 = load.i32 %from, %i
  %1 = isub.i32 %i, 2
  %2 = smin.i32 %1, 0
  %3 = iadd.i32 %2, -1
  %4 = load.i32 %p, %3
  %5 = iadd.i32 %0, %4
  store %to, %i, %5
  %6 = and.i32 %i, 1
  %7 = imul.i32 %6, -4
  %p.1 = ptr_add.ptr %p, %7
  %i.1 = iadd.i32 %i, 1
  jump b1(%i.1, %to, %from, %p.1)
b3:
  return
}";

const MIXED_TYPES: &str = "
kernel mixed(bytes: i8[], words: i32[], chars: u16[]) {
b0(%bytes: ptr, %bn: i64, %words: ptr, %wn: i64, %chars: ptr, %cn: i64):
  %0 = load.f32 %bytes, 1
  store %words, 0, %0
  %1 = load.i16 %words, 5
  store %bytes, 7, %1
  %2 = load.f16 %chars, 3
  store %bytes, 1, %2
  %3 = load.i64 %words, 2
  store %chars, 2, %3
  %4 = slt %1, 0
  %either = select.ptr %4, %words, %chars
  %5 = load.i8 %either, 3
  store %either, 9, %5
  %6 = load.i16 %chars, 0
  %7 = sext.i32 %6
  store %words, 7, %7
  return
}";

const TABLES_AND_ARRAYS: &str = "
global \"a.b.C.odd\": constant f32 = [inf, -0.0, nan, 1e-45]
global limits: constant i64 = [-9223372036854775808, 5]
global none: constant i8 = []
kernel tables(x: f32[], y: i64[], ctx: context) {
b0(%x: ptr, %n: i64, %y: ptr, %m: i64):
  %own = alloc.ptr<private> f32, 4
  %shared = alloc.ptr<local> f32, 4
  %odd = global_addr.ptr<constant> @\"a.b.C.odd\"
  %limits = global_addr.ptr<constant> @limits
  %empty = global_addr.ptr<constant> @none
  jump b1(0)
b1(%i: i32):
  %more = slt %i, 4
  branch %more, b2, b3
b2:
  %0 = load.f32 %odd, %i
  store %own, %i, %0
  %1 = load.f32 %own, %i
  %slot = ptr_add.ptr<local> %shared, 4
  store %slot, 0, %1
  barrier
  %2 = load.f32 %shared, 1
  store %x, %i, %2
  %i.1 = iadd.i32 %i, 1
  jump b1(%i.1)
b3:
  %3 = load.i64 %limits, 0
  store %y, 0, %3
  %never = slt %n, 0
  branch %never, b4, b5
b4:
  %4 = load.i8 %empty, 0
  store %y, 0, %4
  return
b5:
  return
}";

/// A load must not move past a store, and a variable's old value outlives its copy.
const ORDER: &str = "
kernel order(x: i32[]) {
b0(%x: ptr, %n: i64):
  %0 = load.i32 %x, 0
  %1 = load.i32 %x, 1
  store %x, 0, %1
  store %x, 1, %0
  jump b1(0, 1, 2, 3, 4)
b1(%i: i32, %a: i32, %b: i32, %c: i32, %d: i32):
  %2 = imul.i32 %i, 3
  %i.1 = iadd.i32 %i, 1
  store %x, 2, %2
  %more = slt %i.1, 5
  branch %more, b1(%i.1, %b, %c, %a, %a), b2
b2:
  store %x, 3, %i
  store %x, 4, %a
  store %x, 5, %b
  store %x, 6, %c
  store %x, 7, %d
  return
}";

#[test]
fn memory_works_in_every_dialect() {
    assert_work_everywhere(&[
        case(POINTERS, vec![counting(32); 3]),
        case(MIXED_TYPES, vec![counting(32), counting(32), (200..232).collect()]),
        case(TABLES_AND_ARRAYS, vec![counting(16), counting(8)]),
        case(ORDER, vec![counting(32)]),
    ]);
}

#[test]
fn arrays_that_are_never_written_are_const() {
    let text = print(POINTERS, GpuLanguage::OpenCl, &plain()).unwrap().text;
    for part in ["global int* a,", "global int* b,", "global const int* c,", "global const int* p"]
    {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn no_array_is_accessed_as_another_type() {
    let text = print(MIXED_TYPES, GpuLanguage::Cuda, &plain()).unwrap().text;
    for cast in ["float*)", "short*)", "int*)", "long*)"] {
        assert!(!text.contains(cast), "{cast} in {text}");
    }
}
