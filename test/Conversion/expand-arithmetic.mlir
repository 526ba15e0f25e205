// In kernels, every op gets a defined result, from ops that each target has.

// RUN: reduc-opt %s --split-input-file --reduc-expand-arithmetic \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SOFT
// RUN: reduc-opt %s --split-input-file --reduc-expand-arithmetic=native-half \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NATIVE

// A signed division divides by 1 in place of 0 and -1, and answers those itself.
// CHECK-LABEL: @divide(
// CHECK-DAG:   %[[BY_ZERO:.+]] = arith.cmpi eq, %arg1, %c0_i32
// CHECK-DAG:   %[[BY_MINUS_ONE:.+]] = arith.cmpi eq, %arg1, %c-1_i32
// CHECK-DAG:   %[[AVOID:.+]] = arith.ori %[[BY_ZERO]], %[[BY_MINUS_ONE]]
// CHECK-DAG:   %[[SAFE:.+]] = arith.select %[[AVOID]], %c1_i32, %arg1
// CHECK-DAG:   %[[Q:.+]] = arith.divsi %arg0, %[[SAFE]] : i32
// CHECK-DAG:   %[[NEGATED:.+]] = arith.subi %c0_i32{{.*}}, %arg0
// CHECK-DAG:   %[[WRAPPED:.+]] = arith.select %[[BY_MINUS_ONE]], %[[NEGATED]], %[[Q]]
// CHECK-DAG:   %[[R:.+]] = arith.select %[[BY_ZERO]], %c0_i32{{.*}}, %[[WRAPPED]]
// CHECK:       return %[[R]]
func.func @divide(%x: i32, %y: i32) -> i32 attributes {reduc.kernel} {
  %r = arith.divsi %x, %y exact : i32
  return %r : i32
}

// -----

// A shift clamps its count, and gives 0 past the width.
// CHECK-LABEL: @shift(
// CHECK-DAG:   %[[COUNT:.+]] = arith.minui %arg1, %c31_i32
// CHECK-DAG:   %[[SHIFTED:.+]] = arith.shli %arg0, %[[COUNT]] : i32
// CHECK-DAG:   %[[OVER:.+]] = arith.cmpi ugt, %arg1, %c31_i32
// CHECK:       arith.select %[[OVER]], %c0_i32, %[[SHIFTED]]
func.func @shift(%x: i32, %y: i32) -> i32 attributes {reduc.kernel} {
  %r = arith.shli %x, %y overflow<nsw> : i32
  return %r : i32
}

// -----

// An arithmetic shift needs only the clamp.
// CHECK-LABEL: @shift_signed(
// CHECK:       %[[COUNT:.+]] = arith.minui %arg1, %c31_i32
// CHECK:       %[[R:.+]] = arith.shrsi %arg0, %[[COUNT]] : i32
// CHECK-NEXT:  return %[[R]]
func.func @shift_signed(%x: i32, %y: i32) -> i32 attributes {reduc.kernel} {
  %r = arith.shrsi %x, %y exact : i32
  return %r : i32
}

// -----

// A cast to an integer has answers for too high, too low and NaN.
// CHECK-LABEL: @saturate(
// CHECK-DAG:   %[[HIGH:.+]] = arith.cmpf oge, %arg0
// CHECK-DAG:   arith.select %[[HIGH]], %c127_i8,
// CHECK-DAG:   %[[LOW:.+]] = arith.cmpf ole, %arg0
// CHECK-DAG:   arith.select %[[LOW]], %c-128_i8,
// CHECK-DAG:   %[[NAN:.+]] = arith.cmpf uno, %arg0
// CHECK-DAG:   arith.select %[[NAN]], %c0_i8,
func.func @saturate(%x: f32) -> i8 attributes {reduc.kernel} {
  %r = arith.fptosi %x : f32 to i8
  return %r : i8
}

// -----

// A loose one may give any value instead, but not poison.
// CHECK-LABEL: @loose(
// CHECK-NEXT:  %[[ANY:.+]] = arith.fptosi %arg0
// CHECK-NEXT:  %[[SOME:.+]] = llvm.freeze %[[ANY]]
// CHECK-NEXT:  return %[[SOME]]
func.func @loose(%x: vector<4xf64>) -> vector<4xi32> attributes {reduc.kernel} {
  %r = arith.fptosi %x {reduc.loose} : vector<4xf64> to vector<4xi32>
  return %r : vector<4xi32>
}

// -----

// A maximum compares both ways round, so that zeros are ordered, and tests for NaN.
// CHECK-LABEL: @maximum(
// CHECK-DAG:   arith.cmpf ogt, %arg0, %arg1
// CHECK-DAG:   arith.cmpf ogt, %arg1, %arg0
// CHECK-DAG:   arith.andi {{.*}} : vector<8xi32>
// CHECK-DAG:   arith.cmpf uno, %arg0, %arg1
// CHECK-NOT:   arith.maximumf
func.func @maximum(%x: vector<8xf32>, %y: vector<8xf32>) -> vector<8xf32> attributes {reduc.kernel} {
  %r = arith.maximumf %x, %y : vector<8xf32>
  return %r : vector<8xf32>
}

// -----

// Of the flags, only contract is left.
// CHECK-LABEL: @flags(
// CHECK-NEXT:  arith.addi %arg0, %arg1 : i32
// CHECK-NEXT:  arith.trunci %{{[^ ]+}} : i32 to i16
// CHECK-NEXT:  arith.sitofp
// CHECK-NEXT:  math.sqrt %{{[^ ]+}} : f32
// CHECK-NEXT:  arith.mulf {{.*}} fastmath<contract> : f32
func.func @flags(%x: i32, %y: i32) -> f32 attributes {reduc.kernel} {
  %sum = arith.addi %x, %y overflow<nsw, nuw> : i32
  %short = arith.trunci %sum overflow<nsw> : i32 to i16
  %real = arith.sitofp %short : i16 to f32
  %root = math.sqrt %real fastmath<nnan, ninf> : f32
  %r = arith.mulf %root, %real fastmath<fast> : f32
  return %r : f32
}

// -----

// A pair adds its high parts, and what that loses goes to the low part.
// CHECK-LABEL: @pair(
// CHECK:       %[[HIGH:.+]] = arith.addf %arg0, %arg2
// CHECK-COUNT-4: arith.subf
// CHECK:       %[[LOW:.+]] = arith.addf %arg1,
// CHECK-NEXT:  return %[[HIGH]], %[[LOW]]
func.func @pair(%a: f64, %b: f64, %c: f64, %d: f64) -> (f64, f64) attributes {reduc.kernel} {
  %high, %low = reduc.add_pair %a, %b, %c, %d : f64
  return %high, %low : f64, f64
}

// -----

// float16 is held as i16, and converted by bits unless the target can do it.
// CHECK-LABEL: @half(
// CHECK:       reduc.load {{.*}} : i16
// SOFT-NOT:    f16
// NATIVE:      arith.extf {{.*}} : f16 to f32
// CHECK:       math.sqrt {{.*}} : f32
// SOFT-NOT:    f16
// NATIVE:      arith.truncf {{.*}} : f32 to f16
// CHECK:       reduc.store {{.*}} : i16
func.func @half(%p: !reduc.ptr, %at: i64) attributes {reduc.kernel} {
  %x = reduc.load %p[%at] : f16
  %root = math.sqrt %x : f16
  reduc.store %root, %p[%at] : f16
  return
}

// -----

// bfloat16 is always converted by bits.
// CHECK-LABEL: @brain(
// CHECK:       reduc.load {{.*}} : i16
// CHECK-NOT:   bf16
// CHECK:       math.sqrt {{.*}} : f32
// CHECK-NOT:   bf16
// CHECK:       reduc.store {{.*}} : i16
func.func @brain(%p: !reduc.ptr, %at: i64) attributes {reduc.kernel} {
  %x = reduc.load %p[%at] : bf16
  %root = math.sqrt %x : bf16
  reduc.store %root, %p[%at] : bf16
  return
}

// -----

// A function that is not a kernel is left alone.
// CHECK-LABEL: @other(
// CHECK-NEXT:  arith.divsi %arg0, %arg1 exact : i32
// CHECK-NEXT:  return
func.func @other(%x: i32, %y: i32) -> i32 {
  %r = arith.divsi %x, %y exact : i32
  return %r : i32
}
