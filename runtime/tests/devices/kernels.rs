//! The kernels that the tests launch.

/// Adds `x[0] + amount` to the first `n` elements of `x`, in two phases.
pub const SHIFT: &str = r#"
kernel shift(amount: i8, n: i32, x: i32[]) {
b0(%amount: i8, %n: i32, %x: ptr, %length: i64):
  %any = ine %length, 0
  branch %any, read, head(0, 0)
read:
  %first = load.i32 %x, 0
  jump head(0, %first)
head(%i: i32, %base: i32):
  parallel %i
  %more = slt %i, %n
  branch %more, body, end
body:
  %wide = sext.i64 %i
  check_bounds %wide, %length !0
  %old = load.i32 %x, %i
  %extra = sext.i32 %amount
  %step = iadd.i32 %base, %extra
  %new = iadd.i32 %old, %step
  store %x, %i, %new
  %next = iadd.i32 %i, 1
  jump head(%next, %base)
end:
  return
!0 = "Shift.java":7 in shift
}"#;

/// Reverses each group's part of `x`. Its name is a keyword of OpenCL C.
pub const REVERSE: &str = "
kernel local(x: i32[], ctx: context) {
b0(%x: ptr, %length: i64):
  %id = global_id.i64 0
  %lane = local_id.i32 0
  %tile = alloc.ptr<local> i32, 4
  check_bounds %id, %length
  %own = load.i32 %x, %id
  store %tile, %lane, %own
  barrier
  %mirror = isub.i32 3, %lane
  %other = load.i32 %tile, %mirror
  store %x, %id, %other
  return
}";

/// Each iteration fills an array of 64 KiB, and looks its element of `x` up there.
pub const TABLE: &str = "
kernel table(n: i32, x: i32[]) {
b0(%n: i32, %x: ptr, %length: i64):
  jump head(0)
head(%i: i32):
  parallel %i
  %more = slt %i, %n
  branch %more, body, end
body:
  %table = alloc.ptr<private> i32, 16384
  jump fill(0)
fill(%j: i32):
  %sum = iadd.i32 %j, %i
  store %table, %j, %sum
  %j.1 = iadd.i32 %j, 1
  %again = slt %j.1, 16384
  branch %again, fill(%j.1), look
look:
  %key = load.i32 %x, %i
  %found = load.i32 %table, %key
  store %x, %i, %found
  %i.1 = iadd.i32 %i, 1
  jump head(%i.1)
end:
  return
}";

/// Copies `from` to `to` in order, so the result shows whether they overlap.
pub const COPY: &str = "
kernel copy(from: i32[], to: i32[]) {
b0(%from: ptr, %n: i64, %to: ptr, %m: i64):
  jump head(0)
head(%i: i64):
  %more = slt %i, %n
  branch %more, body, end
body:
  check_bounds %i, %m
  %value = load.i32 %from, %i
  store %to, %i, %value
  %next = iadd.i64 %i, 1
  jump head(%next)
end:
  return
}";
