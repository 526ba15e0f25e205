// An oversized shift moves every bit out, whatever its flags promise.

// DEFINE: %{run} = reduc-run %s \
// DEFINE:   'dense<[-3, -3, 65, 65]> : tensor<4xi8>' \
// DEFINE:   'dense<[8, -1, 1, 100]> : tensor<4xi8>'
// RUN: %{run} | tr -d '[]' | FileCheck %s --match-full-lines
// RUN: %{run} --reference | tr -d '[]' | FileCheck %s --match-full-lines

!i8s = tensor<?xi8>

func.func @each(%xs: !i8s, %ns: !i8s) -> (!i8s, !i8s, !i8s) {
  %r:3 = reduc.reduce %xs, %ns dims []
    combine(%x: i8, %n: i8, %x2: i8, %n2: i8) { reduc.yield %x, %n : i8, i8 }
    finish(%x: i8, %n: i8) {
      %left = arith.shli %x, %n overflow<nsw, nuw> : i8
      // CHECK: 0, 0, -126, 0
      %signed = arith.shrsi %x, %n exact : i8
      // CHECK: -1, -1, 32, 0
      %unsigned = arith.shrui %x, %n exact : i8
      // CHECK: 0, 0, 32, 0
      reduc.yield %left, %signed, %unsigned : i8, i8, i8
    } : !i8s, !i8s -> !i8s, !i8s, !i8s
  return %r#0, %r#1, %r#2 : !i8s, !i8s, !i8s
}
