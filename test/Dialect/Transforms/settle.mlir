// A chain of blocks stops once no later element could change its state.

// RUN: reduc-opt %s --split-input-file --reduc-order-loops --reduc-split --reduc-vectorize --reduc-peel-init | FileCheck %s

// CHECK-LABEL: func.func @any_0(
// CHECK:       scf.while (%{{.+}} = %c0_i64, %[[STATE:[^ ]+]] =
// CHECK:         arith.cmpi ne, %[[STATE]], %c-1_i8
// CHECK:       } do {
// CHECK:         scf.for {{.*}} -> (vector<{{.+}}xi8>)
func.func @any(%a: tensor<100000xi1>) -> tensor<i1> {
  %r = reduc.reduce %a dims [0] combine { arith.ori } : tensor<100000xi1> -> tensor<i1>
  return %r : tensor<i1>
}

// -----

// CHECK-LABEL: func.func @least_0(
// CHECK:       scf.while
// CHECK:         arith.cmpi ne, %{{.+}}, %c-32768_i16
func.func @least(%a: tensor<100000xi16>) -> tensor<i16> {
  %r = reduc.reduce %a dims [0] combine { arith.minsi } : tensor<100000xi16> -> tensor<i16>
  return %r : tensor<i16>
}

// -----

// CHECK-LABEL: func.func @parity_0(
// CHECK-NOT:   scf.while
func.func @parity(%a: tensor<100000xi1>) -> tensor<i1> {
  %r = reduc.reduce %a dims [0] combine { arith.xori } : tensor<100000xi1> -> tensor<i1>
  return %r : tensor<i1>
}
