// In generic form the regions are lift, map, combine, anchor, terms, close,
// finish, empty, vacant and beats, and a short region is spelled out.

// RUN: reduc-opt %s | FileCheck %s
// RUN: reduc-opt %s | reduc-opt --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC

// CHECK:      reduc.reduce %arg0 dims [0] fold init(%arg1 : i32)
// CHECK-NEXT:   combine { arith.subi } : tensor<?xi32> -> tensor<i32>

// GENERIC:      "reduc.reduce"(%arg0, %arg1) <{dims = array<i64: 0>, operandSegmentSizes = array<i32: 1, 1>, order = #reduc<order fold>}> ({
// GENERIC-NEXT: }, {
// GENERIC-NEXT: }, {
// GENERIC-NEXT: ^bb0(%[[L:.+]]: i32, %[[R:.+]]: i32):
// GENERIC-NEXT:   %[[D:.+]] = "arith.subi"(%[[L]], %[[R]])
// GENERIC-NEXT:   "reduc.yield"(%[[D]])
func.func @generic(%a: tensor<?xi32>, %start: i32) -> tensor<i32> {
  %r = "reduc.reduce"(%a, %start) <{dims = array<i64: 0>, order = #reduc<order fold>,
                                    operandSegmentSizes = array<i32: 1, 1>}> ({}, {}, {
  ^bb0(%l: i32, %r: i32):
    %d = arith.subi %l, %r : i32
    reduc.yield %d : i32
  }, {}, {}, {}, {}, {}, {}, {}) : (tensor<?xi32>, i32) -> tensor<i32>
  return %r : tensor<i32>
}
