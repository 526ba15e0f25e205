// Integers wrap, and nothing is simplified on a promise that they do not.

// DEFINE: %{run} = reduc-run %s \
// DEFINE:   'dense<[2147483647, 1073741824, 300, 5]> : tensor<4xi32>' \
// DEFINE:   'dense<[1, 4, 0, 2]> : tensor<4xi32>'
// RUN: %{run} | tr -d '[]' | FileCheck %s --match-full-lines
// RUN: %{run} --reference | tr -d '[]' | FileCheck %s --match-full-lines

!i32s = tensor<?xi32>
!i1s = tensor<?xi1>

func.func @each(%xs: !i32s, %ys: !i32s) -> (!i1s, !i32s, !i32s, !i32s) {
  %r:4 = reduc.reduce %xs, %ys dims []
    combine(%x: i32, %y: i32, %x2: i32, %y2: i32) { reduc.yield %x, %y : i32, i32 }
    finish(%x: i32, %y: i32) {
      %sum = arith.addi %x, %y overflow<nsw> : i32
      %grew = arith.cmpi sge, %sum, %x : i32
      // CHECK: false, true, true, true
      %product = arith.muli %x, %y overflow<nsw, nuw> : i32
      %signed = arith.divsi %product, %y : i32
      // CHECK: 2147483647, 0, 0, 5
      %unsigned = arith.divui %product, %y : i32
      // CHECK: 2147483647, 0, 0, 5
      %byte = arith.trunci %x overflow<nsw> : i32 to i8
      %back = arith.extsi %byte : i8 to i32
      // CHECK: -1, 0, 44, 5
      reduc.yield %grew, %signed, %unsigned, %back : i1, i32, i32, i32
    } : !i32s, !i32s -> !i1s, !i32s, !i32s, !i32s
  return %r#0, %r#1, %r#2, %r#3 : !i1s, !i32s, !i32s, !i32s
}
