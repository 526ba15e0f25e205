// NaN, infinities and signed zeros are kept, whatever fastmath promises.

// DEFINE: %{run} = reduc-run %s \
// DEFINE:   'dense<[0x7FC00000, 0x7F800000, -0.0, -2.0]> : tensor<4xf32>'
// RUN: %{run} | tr -d '[]' | FileCheck %s --match-full-lines
// RUN: %{run} --reference | tr -d '[]' | FileCheck %s --match-full-lines

!f32s = tensor<?xf32>
!i1s = tensor<?xi1>

func.func @each(%xs: !f32s) -> (!f32s, !f32s, !f32s, !f32s, !i1s, !i1s) {
  %r:6 = reduc.reduce %xs dims []
    combine(%x: f32, %x2: f32) { reduc.yield %x : f32 }
    finish(%x: f32) {
      %zero = arith.constant 0.0 : f32
      %nothing = arith.subf %x, %x fastmath<fast> : f32
      // CHECK: nan, nan, 0.0, 0.0
      %plusZero = arith.addf %x, %zero fastmath<fast> : f32
      // CHECK: nan, inf, 0.0, -2.0
      %timesZero = arith.mulf %x, %zero fastmath<nnan, nsz> : f32
      // CHECK: nan, nan, -0.0, -0.0
      %larger = arith.maximumf %x, %zero fastmath<fast> : f32
      // CHECK: nan, inf, 0.0, 0.0
      %isNan = arith.cmpf uno, %x, %x fastmath<nnan> : f32
      // CHECK: true, false, false, false
      %isInf = math.isinf %x {fastmath = #arith.fastmath<ninf>} : f32
      // CHECK: false, true, false, false
      reduc.yield %nothing, %plusZero, %timesZero, %larger, %isNan, %isInf
        : f32, f32, f32, f32, i1, i1
    } : !f32s -> !f32s, !f32s, !f32s, !f32s, !i1s, !i1s
  return %r#0, %r#1, %r#2, %r#3, %r#4, %r#5 : !f32s, !f32s, !f32s, !f32s, !i1s, !i1s
}
