// In kernels, nothing is left that LLVM would call libm for.

// DEFINE: %{check} = FileCheck %s --implicit-check-not=arith.remf \
// DEFINE:   --implicit-check-not='math.{{exp|log|tanh|powf|sin|cos}}' \
// DEFINE:   --implicit-check-not=fastmath
// RUN: reduc-opt %s --split-input-file --reduc-expand-arithmetic \
// RUN:   | %{check} --check-prefixes=CHECK,SOFT \
// RUN:       --implicit-check-not='math.{{fma|floor|ceil}}' --implicit-check-not=ldexp
// RUN: reduc-opt %s --split-input-file \
// RUN:     --reduc-expand-arithmetic='native-fma native-rounding native-ldexp' \
// RUN:   | %{check} --check-prefixes=CHECK,NATIVE

// exp reduces in three steps, takes six for its polynomial, and scales each row.
// CHECK-LABEL:    @exp(
// NATIVE-COUNT-9: math.fma {{.*}} : vector<2x8xf32>
// NATIVE-NOT:     math.fma
// NATIVE-COUNT-2: llvm.call_intrinsic "llvm.ldexp"{{.*}} -> vector<8xf32>
// SOFT-COUNT-2:   arith.shli {{.*}} : vector<2x8xi32>
// CHECK:          return
func.func @exp(%x: vector<2x8xf32>) -> vector<2x8xf32> attributes {reduc.kernel} {
  %r = math.exp %x fastmath<fast> : vector<2x8xf32>
  return %r : vector<2x8xf32>
}

// -----

// These have no branch.
// CHECK-LABEL: @straight(
// CHECK-NOT:   scf.
// CHECK:       return
func.func @straight(%x: vector<4xf64>, %y: vector<4xf64>) -> vector<4xf64> attributes {reduc.kernel} {
  %log = math.log %x : vector<4xf64>
  %log10 = math.log10 %log : vector<4xf64>
  %tanh = math.tanh %log10 : vector<4xf64>
  %r = math.powf %tanh, %y : vector<4xf64>
  return %r : vector<4xf64>
}

// -----

// A float32 power is taken in float64.
// CHECK-LABEL: @power(
// CHECK:       arith.divf {{.*}} : f64
// CHECK:       arith.truncf {{.*}} : f64 to f32
func.func @power(%x: f32, %y: f32) -> f32 attributes {reduc.kernel} {
  %r = math.powf %x, %y : f32
  return %r : f32
}

// -----

// Huge angles are reduced one lane at a time, if there are any, from one table.
// CHECK:       llvm.mlir.global private constant @reduc.two_over_pi
// CHECK-NOT:   llvm.mlir.global
// CHECK-LABEL: @angles(
// CHECK:       %[[ANY:.+]] = vector.reduction <or>, {{.*}} : vector<4xi1>
// CHECK-NEXT:  scf.if %[[ANY]]
// CHECK:         scf.for
// CHECK:           scf.if
// CHECK:             llvm.load {{.*}} -> i192
// CHECK:             vector.insert
// A scalar needs no loop.
// CHECK-LABEL: @angle(
// CHECK-NOT:   scf.for
// CHECK:       scf.if
// CHECK-NOT:   scf.for
// CHECK:         llvm.load {{.*}} -> i192
func.func @angles(%x: vector<4xf64>) -> vector<4xf64> attributes {reduc.kernel} {
  %r = math.sin %x : vector<4xf64>
  return %r : vector<4xf64>
}
func.func @angle(%x: f32) -> f32 attributes {reduc.kernel} {
  %r = math.cos %x : f32
  return %r : f32
}

// -----

// A formula with a branch leaves a loop that it does not depend on.
// CHECK-LABEL: @invariant(
// CHECK:       scf.if
// CHECK:       scf.for
// CHECK-NEXT:    arith.mulf
// CHECK-NEXT:    scf.yield
func.func @invariant(%t: f64, %n: i64, %step: i64) -> f64 attributes {reduc.kernel} {
  %r = scf.for %i = %step to %n step %step iter_args(%x = %t) -> f64 : i64 {
    %cos = math.cos %t : f64
    %next = arith.mulf %x, %cos : f64
    scf.yield %next : f64
  }
  return %r : f64
}

// -----

// A remainder divides once, and falls back on long division of integers.
// CHECK-LABEL: @remainder(
// CHECK:       arith.divf
// CHECK:       scf.if
// CHECK:         scf.for
// CHECK:           arith.remui {{.*}} : i64
func.func @remainder(%x: f64, %y: f64) -> f64 attributes {reduc.kernel} {
  %r = arith.remf %x, %y : f64
  return %r : f64
}

// -----

// With no instruction for it, adding 2^23 rounds.
// CHECK-LABEL: @round(
// NATIVE-NEXT: math.floor
// NATIVE-NEXT: math.ceil
// NATIVE-NEXT: return
// SOFT:        arith.constant 0x4B000000 : f32
func.func @round(%x: f32) -> (f32, f32) attributes {reduc.kernel} {
  %floor = math.floor %x : f32
  %ceil = math.ceil %x : f32
  return %floor, %ceil : f32, f32
}
