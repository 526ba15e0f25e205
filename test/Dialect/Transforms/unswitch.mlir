// A side of a select that no lane takes is not read.

// RUN: reduc-opt %s --split-input-file --reduc-fuse --reduc-order-loops \
// RUN:   --reduc-vectorize --reduc-peel-init --reduc-unswitch | FileCheck %s

// A condition that is constant along a row is tested once, and the row is a copy.
// CHECK-LABEL: func.func @column_0(
// CHECK-DAG:   %[[A:.+]] = reduc.param "input" %arg0[2]
// CHECK-DAG:   %[[B:.+]] = reduc.param "input" %arg0[3]
// CHECK:       reduc.each
// CHECK:         reduc.load {{.*}} : i8
// CHECK:         scf.if
// CHECK-NEXT:      scf.for
// CHECK-NOT:         reduc.load
// CHECK:             %[[X:.+]] = reduc.load %[[A]][
// CHECK-NOT:         reduc.load
// CHECK:             reduc.store %[[X]]
// CHECK:         } else {
// CHECK-NEXT:      scf.for
// CHECK-NOT:         reduc.load
// CHECK:             %[[Y:.+]] = reduc.load %[[B]][
// CHECK-NOT:         reduc.load
// CHECK:             reduc.store %[[Y]]
!matrix = tensor<100x512xf32>
func.func @column(%c: tensor<100x1xi1>, %a: !matrix, %b: !matrix) -> !matrix {
  %r = reduc.ifelse %c, %a, %b : tensor<100x1xi1>, !matrix, !matrix -> !matrix
  return %r : !matrix
}

// -----

// If the lanes differ, a load waits for one that takes it. A scalar side needs no guard.
// CHECK-LABEL: func.func @lanes_0(
// CHECK:       scf.for
// CHECK:         %[[C:.+]] = arith.cmpi ne
// CHECK:         %[[ANY:.+]] = vector.reduction <or>, %[[C]]
// CHECK:         %[[X:.+]] = scf.if %[[ANY]]
// CHECK-NEXT:      reduc.load {{.*}}xf32>
// CHECK-NOT:     scf.if
// CHECK:         arith.select %[[C]], %[[X]],
func.func @lanes(%c: tensor<512xi1>, %a: tensor<512xf32>, %s: f32) -> tensor<512xf32> {
  %r = reduc.ifelse %c, %a, %s : tensor<512xi1>, tensor<512xf32>, f32 -> tensor<512xf32>
  return %r : tensor<512xf32>
}

// -----

// So does a costly op, though the condition needs the load.
// CHECK-LABEL: func.func @costly_0(
// CHECK:       scf.for
// CHECK:         %[[X:.+]] = reduc.load
// CHECK:         scf.if
// CHECK-NEXT:      math.exp %[[X]]
func.func @costly(%a: tensor<512xf32>) -> tensor<512xf32> {
  %r = reduc.map %a (%x: f32) {
    %finite = math.isfinite %x : f32
    %e = math.exp %x : f32
    %y = arith.select %finite, %e, %x : f32
    reduc.yield %y : f32
  } : tensor<512xf32> -> tensor<512xf32>
  return %r : tensor<512xf32>
}

// -----

// A cheap op is not worth a branch.
// CHECK-LABEL: func.func @cheap_0(
// CHECK-NOT:   scf.if
// CHECK:       arith.select
// CHECK-NOT:   scf.if
// CHECK:       return
func.func @cheap(%a: tensor<512xf32>) -> tensor<512xf32> {
  %r = reduc.map %a (%x: f32) {
    %finite = math.isfinite %x : f32
    %negated = arith.negf %x : f32
    %y = arith.select %finite, %negated, %x : f32
    reduc.yield %y : f32
  } : tensor<512xf32> -> tensor<512xf32>
  return %r : tensor<512xf32>
}

// -----

// What a row does not change is loaded and computed before it.
// CHECK-LABEL: func.func @hoisted_0(
// CHECK:       reduc.each
// CHECK-NOT:     scf.for
// CHECK:         reduc.load {{.*}} : f32
// CHECK-NOT:     scf.for
// CHECK:         arith.negf
// CHECK:         scf.for
// CHECK:           arith.mulf
!matrix = tensor<100x512xf32>
func.func @hoisted(%column: tensor<100x1xf32>, %a: !matrix) -> !matrix {
  %r = reduc.map %column, %a (%c: f32, %x: f32) {
    %negated = arith.negf %c : f32
    %y = arith.mulf %negated, %x : f32
    reduc.yield %y : f32
  } : tensor<100x1xf32>, !matrix -> !matrix
  return %r : !matrix
}

// -----

// A reduction gains as well: its steady loop is one for each answer.
// CHECK-LABEL: func.func @fused_0(
// CHECK-DAG:   %[[A:.+]] = reduc.param "input" %arg0[1]
// CHECK-DAG:   %[[B:.+]] = reduc.param "input" %arg0[2]
// CHECK:       scf.for
// CHECK-NEXT:    reduc.offset
// CHECK-NEXT:    reduc.load %[[A]][
// CHECK-NEXT:    arith.addi
// CHECK-NEXT:    scf.yield
// CHECK:       } else {
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    reduc.offset
// CHECK-NEXT:    reduc.load %[[B]][
// CHECK-NEXT:    arith.addi
// CHECK-NEXT:    scf.yield
func.func @fused(%c: i1, %a: tensor<512xi32>, %b: tensor<512xi32>) -> tensor<i32> {
  %x = reduc.ifelse %c, %a, %b : i1, tensor<512xi32>, tensor<512xi32> -> tensor<512xi32>
  %r = reduc.reduce %x dims [0] combine { arith.addi } : tensor<512xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A function that is no kernel is left alone.
// CHECK-LABEL: func.func @plain(
// CHECK-NEXT:  math.exp
// CHECK-NEXT:  arith.select
func.func @plain(%c: i1, %x: f32) -> f32 {
  %e = math.exp %x : f32
  %y = arith.select %c, %e, %x : f32
  return %y : f32
}
