// Constant operands, which could be folded away, get the same answers.

// DEFINE: %{run} = reduc-run %s \
// DEFINE:   'dense<[7, -2147483648, -1, 0]> : tensor<4xi32>'
// RUN: %{run} | tr -d '[]' | FileCheck %s --match-full-lines
// RUN: %{run} --reference | tr -d '[]' | FileCheck %s --match-full-lines

!i32s = tensor<?xi32>

func.func @each(%xs: !i32s) -> (!i32s, !i32s, !i32s, !i32s, !i32s, !i32s, !i32s, !i32s) {
  %r:8 = reduc.reduce %xs dims []
    combine(%x: i32, %x2: i32) { reduc.yield %x : i32 }
    finish(%x: i32) {
      %zero = arith.constant 0 : i32
      %minusOne = arith.constant -1 : i32
      %least = arith.constant -2147483648 : i32
      %forty = arith.constant 40 : i32
      %nan = arith.constant 0x7FC00000 : f32
      %huge = arith.constant 1.0e30 : f32
      %byZero = arith.divsi %x, %zero : i32
      // CHECK: 0, 0, 0, 0
      %restOfZero = arith.remui %forty, %zero : i32
      // CHECK: 0, 0, 0, 0
      %negated = arith.divsi %x, %minusOne : i32
      // CHECK: -7, -2147483648, 1, 0
      %wrapped = arith.divsi %least, %minusOne : i32
      // CHECK: -2147483648, -2147483648, -2147483648, -2147483648
      %shifted = arith.shli %forty, %forty : i32
      // CHECK: 0, 0, 0, 0
      %sign = arith.shrsi %x, %forty : i32
      // CHECK: 0, -1, -1, 0
      %fromNan = arith.fptosi %nan : f32 to i32
      // CHECK: 0, 0, 0, 0
      %fromHuge = arith.fptosi %huge : f32 to i32
      // CHECK: 2147483647, 2147483647, 2147483647, 2147483647
      reduc.yield %byZero, %restOfZero, %negated, %wrapped, %shifted, %sign, %fromNan,
        %fromHuge
        : i32, i32, i32, i32, i32, i32, i32, i32
    } : !i32s -> !i32s, !i32s, !i32s, !i32s, !i32s, !i32s, !i32s, !i32s
  return %r#0, %r#1, %r#2, %r#3, %r#4, %r#5, %r#6, %r#7
    : !i32s, !i32s, !i32s, !i32s, !i32s, !i32s, !i32s, !i32s
}
