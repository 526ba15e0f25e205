// reduc.map, reduc.ifelse and reduc.same_space survive printing, in custom and generic form.

// RUN: reduc-opt %s | reduc-opt | FileCheck %s
// RUN: reduc-opt %s --mlir-print-op-generic | reduc-opt | FileCheck %s

// A body of one op is short. Another may use a scalar, and give several results.
// CHECK-LABEL: @map
// CHECK-NEXT: reduc.map %arg0, %arg1 { arith.maxui } {note} : tensor<?x3xui8>, tensor<3xui8> -> tensor<?x3xui8>
// CHECK-NEXT: :2 = reduc.map %arg1 (%[[X:.+]]: i8) {
// CHECK-NEXT:   reduc.yield %[[X]], %arg2 : i8, f32
// CHECK-NEXT: } : tensor<3xui8> -> tensor<3xi8>, tensor<?xf32>
func.func @map(%a: tensor<?x3xui8>, %row: tensor<3xui8>, %s: f32) {
  %0 = reduc.map %a, %row (%x: i8, %y: i8) {
    %larger = arith.maxui %x, %y : i8
    reduc.yield %larger : i8
  } {note} : tensor<?x3xui8>, tensor<3xui8> -> tensor<?x3xui8>
  %1:2 = reduc.map %row (%x: i8) { reduc.yield %x, %s : i8, f32 }
    : tensor<3xui8> -> tensor<3xi8>, tensor<?xf32>
  return
}

// Each operand is a tensor or a scalar.
// CHECK-LABEL: @ifelse
// CHECK-NEXT: reduc.ifelse %arg0, %arg1, %arg2 : tensor<?x1xi1>, tensor<3xf64>, f64 -> tensor<?x3xf64>
// CHECK-NEXT: reduc.ifelse %arg2, %arg2, %arg2 : f64, f64, f64 -> tensor<f64>
func.func @ifelse(%column: tensor<?x1xi1>, %row: tensor<3xf64>, %s: f64) {
  %0 = reduc.ifelse %column, %row, %s : tensor<?x1xi1>, tensor<3xf64>, f64 -> tensor<?x3xf64>
  %1 = reduc.ifelse %s, %s, %s : f64, f64, f64 -> tensor<f64>
  return
}

// CHECK-LABEL: @same_space
// CHECK-NEXT: reduc.same_space (%arg0, %arg1 : tensor<?xf32>, tensor<?xi1>), (%arg1 : tensor<?xi1>){{$}}
// CHECK-NEXT: reduc.same_space (%arg0 : tensor<?xf32>), (%arg1 : tensor<?xi1>) {message = "why"}
func.func @same_space(%a: tensor<?xf32>, %b: tensor<?xi1>) {
  reduc.same_space (%a, %b : tensor<?xf32>, tensor<?xi1>), (%b : tensor<?xi1>)
  reduc.same_space (%a : tensor<?xf32>), (%b : tensor<?xi1>) {message = "why"}
  return
}
