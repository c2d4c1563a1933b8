; What LLVM 23 added: byte types, and float flags beside `nneg`. bytes.bc is LLVM 23's bitcode of this.
; The exit status is 7 + 1 + 2 + 3 + 5 + 2.
@word = global b32 7
@wide = global b128 36893488147419103237
@pair = global [2 x b8] [b8 1, b8 2]
@lanes = global <2 x b16> splat (b16 3)

define i32 @main() {
  %bits = load b32, ptr @word
  %seven = bitcast b32 %bits to i32
  %small = uitofp nneg i32 %seven to float
  %large = uitofp nnan ninf i32 -1 to float
  %is_above = fcmp ogt float %large, %small
  %one = zext i1 %is_above to i32
  %second = load i8, ptr getelementptr (i8, ptr @pair, i64 1)
  %two = zext i8 %second to i32
  %lane = load i16, ptr getelementptr (i8, ptr @lanes, i64 2)
  %three = zext i16 %lane to i32
  %low = load i32, ptr @wide
  %high = load i32, ptr getelementptr (i8, ptr @wide, i64 8)
  %a = add i32 %seven, %one
  %b = add i32 %a, %two
  %c = add i32 %b, %three
  %d = add i32 %c, %low
  %sum = add i32 %d, %high
  ret i32 %sum
}
