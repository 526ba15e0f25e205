// A cast from a float saturates, and NaN gives 0.

// DEFINE: %{run} = reduc-run %s \
// DEFINE:   'dense<[0x7FC00000, 0x7F800000, -1.0e30, -1.9, 200.5]> : tensor<5xf32>'
// RUN: %{run} | tr -d '[]' | FileCheck %s --match-full-lines
// RUN: %{run} --reference | tr -d '[]' | FileCheck %s --match-full-lines

!f32s = tensor<?xf32>
!i8s = tensor<?xi8>
!i16s = tensor<?xi16>
!i32s = tensor<?xi32>

func.func @each(%xs: !f32s) -> (!i8s, !i16s, !i32s) {
  %r:3 = reduc.reduce %xs dims []
    combine(%x: f32, %x2: f32) { reduc.yield %x : f32 }
    finish(%x: f32) {
      %byte = arith.fptosi %x : f32 to i8
      // CHECK: 0, 127, -128, -1, 127
      %unsigned = arith.fptoui %x : f32 to i16
      // CHECK: 0, -1, 0, 0, 200
      %word = arith.fptosi %x : f32 to i32
      // CHECK: 0, 2147483647, -2147483648, -1, 200
      reduc.yield %byte, %unsigned, %word : i8, i16, i32
    } : !f32s -> !i8s, !i16s, !i32s
  return %r#0, %r#1, %r#2 : !i8s, !i16s, !i32s
}
