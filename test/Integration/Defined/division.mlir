// Division by zero gives 0 and INT_MIN / -1 wraps, whatever exact promises.

// DEFINE: %{run} = reduc-run %s \
// DEFINE:   'dense<[7, -2147483648, 0, 7]> : tensor<4xi32>' \
// DEFINE:   'dense<[0, -1, 0, 2]> : tensor<4xi32>'
// RUN: %{run} | tr -d '[]' | FileCheck %s --match-full-lines
// RUN: %{run} --reference | tr -d '[]' | FileCheck %s --match-full-lines

!i32s = tensor<?xi32>

func.func @each(%xs: !i32s, %ys: !i32s) -> (!i32s, !i32s, !i32s, !i32s, !i32s) {
  %r:5 = reduc.reduce %xs, %ys dims []
    combine(%x: i32, %y: i32, %x2: i32, %y2: i32) { reduc.yield %x, %y : i32, i32 }
    finish(%x: i32, %y: i32) {
      %signed = arith.divsi %x, %y exact : i32
      // CHECK: 0, -2147483648, 0, 3
      %unsigned = arith.divui %x, %y exact : i32
      // CHECK: 0, 0, 0, 3
      %rest = arith.remsi %x, %y : i32
      // CHECK: 0, 0, 0, 1
      %unsignedRest = arith.remui %x, %y : i32
      // CHECK: 0, -2147483648, 0, 1
      %itself = arith.divsi %x, %x : i32
      // CHECK: 1, 1, 0, 1
      reduc.yield %signed, %unsigned, %rest, %unsignedRest, %itself
        : i32, i32, i32, i32, i32
    } : !i32s, !i32s -> !i32s, !i32s, !i32s, !i32s, !i32s
  return %r#0, %r#1, %r#2, %r#3, %r#4 : !i32s, !i32s, !i32s, !i32s, !i32s
}
