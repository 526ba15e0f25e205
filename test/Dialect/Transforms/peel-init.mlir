// Each chain gets its start and then a steady loop. Here f is absi, and op is subi.

// RUN: reduc-opt %s --split-input-file --reduc-order-loops --reduc-peel-init \
// RUN:   | FileCheck %s --implicit-check-not=reduc.chain --check-prefixes=CHECK,ORDERED
// RUN: reduc-opt %s --split-input-file --reduc-peel-init \
// RUN:   | FileCheck %s --implicit-check-not=reduc.chain

// With init, the loop starts from it; with no elements, it is the result.
// CHECK-LABEL: func.func @with_init_0(
// CHECK:       %[[INIT:.+]] = reduc.load %scalar
// CHECK-NOT:   scf.if
// CHECK:       scf.for %{{.+}} = %c0_i64 to %extent {{.*}} iter_args(%[[STATE:.+]] = %[[INIT]])
// CHECK-NEXT:    reduc.offset
// CHECK-NEXT:    reduc.load
// CHECK-NEXT:    %[[F:.+]] = math.absi
// CHECK-NEXT:    %[[NEXT:.+]] = arith.subi %[[STATE]], %[[F]]
// CHECK-NEXT:    scf.yield %[[NEXT]]
// CHECK-LABEL: func.func @with_init_0_empty(
// CHECK:       %[[INIT:.+]] = reduc.load %scalar
// CHECK-NEXT:  reduc.store %[[INIT]], %result
func.func @with_init(%a: tensor<?xi32>, %start: i32) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] init(%start : i32)
    map { math.absi } combine { arith.subi } : tensor<?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// Without, it is f(a1), or op(f(a1), f(a2)) and then a loop with no test in it.
// CHECK-LABEL: func.func @from_data_0(
// CHECK:       reduc.offset [%c0_i64]
// CHECK:       %[[F1:.+]] = math.absi
// CHECK:       %[[MORE:.+]] = arith.cmpi slt, %c1_i64, %extent
// CHECK:       scf.if %[[MORE]]
// CHECK:         reduc.offset [%c1_i64]
// CHECK:         %[[F2:.+]] = math.absi
// CHECK:         %[[TWO:.+]] = arith.subi %[[F1]], %[[F2]]
// CHECK:         scf.for %{{.+}} = %c2_i64 to %extent {{.*}} iter_args(%[[STATE:.+]] = %[[TWO]])
// CHECK-NEXT:      reduc.offset
// CHECK-NEXT:      reduc.load
// CHECK-NEXT:      %[[F:.+]] = math.absi
// CHECK-NEXT:      %[[NEXT:.+]] = arith.subi %[[STATE]], %[[F]]
// CHECK-NEXT:      scf.yield %[[NEXT]]
// CHECK:       } else {
// CHECK-NEXT:    scf.yield %[[F1]]
func.func @from_data(%a: tensor<?xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    map { math.absi } combine { arith.subi } : tensor<?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// With no elements and no init, a kernel of its own gives the empty value.
// CHECK-LABEL: func.func @empty_value_0_empty(
// CHECK:       reduc.store %c42_i32, %result
func.func @empty_value(%a: tensor<?xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    map { math.absi } combine { arith.subi }
    empty {
      %none = arith.constant 42 : i32
      reduc.yield %none : i32
    } : tensor<?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A chain known to have two elements has no case for one, nor a kernel for none.
// CHECK-LABEL: func.func @long_0(
// CHECK-NOT:   scf.if
// CHECK:       scf.for %{{.+}} = %c2_i64 to %extent
// CHECK-NOT:   {{scf.if|func.func}}
// CHECK:       {{^}}}
func.func @long(%a: tensor<100xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    map { math.absi } combine { arith.xori } : tensor<100xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A chain known to have one element is f(a1), with no op and no loop.
// CHECK-LABEL:  func.func @single_0(
// ORDERED-NOT:  {{scf|arith.subi}}
// ORDERED:      %[[F1:.+]] = math.absi
// ORDERED-NEXT: reduc.store %[[F1]], %result
func.func @single(%a: tensor<1xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    map { math.absi } combine { arith.subi } : tensor<1xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// Of two loops, the outer asks once a row whether the chain has started.
// CHECK-LABEL: func.func @two_loops_0(
// CHECK:       scf.for %[[ROW:[^ ]+]] = {{.*}} iter_args(%[[BEFORE:[^ ]+]] =
// CHECK:         %[[STARTED:.+]] = arith.cmpi ne, %[[ROW]], %c0_i64
// CHECK:         %[[START:.+]]:2 = scf.if %[[STARTED]]
// CHECK-NEXT:      scf.yield %c0_i64, %[[BEFORE]]
// CHECK:           %[[F1:.+]] = math.absi
// CHECK-NEXT:      scf.yield %c1_i64, %[[F1]]
// CHECK:         scf.for %{{.+}} = %[[START]]#0 to {{.*}} iter_args(%{{.+}} = %[[START]]#1)
// CHECK-NOT:       scf.if
// CHECK:         return
func.func @two_loops(%a: tensor<?x?xi32>
    {reduc.layout = #reduc.layout<shape [100, 100] strides [512, 4]>}) -> tensor<i32> {
  %r = reduc.reduce %a dims [0, 1]
    map { math.absi } combine { arith.subi } : tensor<?x?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// The tile of a fold is unrolled from the left.
// CHECK-LABEL: func.func @fold_tile_0(
// CHECK-NOT:   scf
// CHECK:       %[[AB:.+]] = arith.subi
// CHECK-NOT:   scf
// CHECK:       %[[ABC:.+]] = arith.subi %[[AB]],
// CHECK-NOT:   scf
// CHECK:       %[[ABCD:.+]] = arith.subi %[[ABC]],
// CHECK:       reduc.store %[[ABCD]], %result
func.func @fold_tile(%a: tensor<1000x4xi32>) -> tensor<1000xi32> {
  %r = reduc.reduce %a dims [1]
    map { math.absi } combine { arith.subi } : tensor<1000x4xi32> -> tensor<1000xi32>
  return %r : tensor<1000xi32>
}

// -----

// Any other tile is joined by halves.
// CHECK-LABEL: func.func @tree_tile_0(
// CHECK:       %[[AB:.+]] = arith.xori
// CHECK:       %[[CD:.+]] = arith.xori
// CHECK:       %[[ABCD:.+]] = arith.xori %[[AB]], %[[CD]]
// CHECK:       reduc.store %[[ABCD]], %result
func.func @tree_tile(%a: tensor<1000x4xi32>) -> tensor<1000xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.xori } : tensor<1000x4xi32> -> tensor<1000xi32>
  return %r : tensor<1000xi32>
}

// -----

// A cold chain stays small: one copy of f, and the test inside the loop.
// CHECK-LABEL: func.func @cold(
// CHECK-NOT:   math.absi
// CHECK:       scf.for
// CHECK:         math.absi
// CHECK:         scf.if
// CHECK-NOT:   math.absi
func.func @cold(%out: !reduc.ptr, %scratch: !reduc.ptr, %first: i64, %end: i64)
    attributes {reduc.kernel} {
  %r = reduc.chain fold (%i = %first to %end runs 1 to ?) cold : i64 {
    %f = math.absi %i : i64
    reduc.yield %f : i64
  } combine { arith.subi }
  reduc.store %r, %out[%first] : i64
  return
}
