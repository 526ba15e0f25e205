// Whatever is left becomes plain loops.

// RUN: reduc-opt %s --split-input-file --reduc-lower-to-loops \
// RUN:   | FileCheck %s --implicit-check-not=reduc.chain --implicit-check-not=reduc.each
// RUN: reduc-opt %s --split-input-file --reduc-order-loops --reduc-split --reduc-vectorize \
// RUN:   --reduc-lower-to-loops | FileCheck %s --check-prefix=LATE \
// RUN:   --implicit-check-not=reduc.chain --implicit-check-not=reduc.each

// Without init, each element is asked whether it is the first. Vectors stay vectors.
// CHECK-LABEL: func.func @first_element_0(
// CHECK:       scf.for %[[J:[^ ]+]] =
// CHECK:         %[[ALL:.+]] = scf.for %[[I:[^ ]+]] = {{.*}} iter_args(%[[STATE:[^ ]+]] =
// CHECK-DAG:       %[[STARTED:.+]] = arith.cmpi ne, %[[I]], %c0_i64
// CHECK-DAG:       %[[AT:.+]] = reduc.offset [%[[I]], %[[J]]]
// CHECK-DAG:       %[[X:.+]] = reduc.load %input[%[[AT]]] : i32
// CHECK:           scf.if %[[STARTED]]
// CHECK-NEXT:        arith.subi %[[STATE]], %[[X]]
// CHECK:           } else {
// CHECK-NEXT:        scf.yield %[[X]]
// CHECK:         reduc.store %[[ALL]], %result
// LATE-LABEL:  func.func @first_element_0(
// LATE:        scf.for {{.*}} iter_args({{.*}}) -> (vector<32xi32>)
func.func @first_element(%a: tensor<8x1000xi32>) -> tensor<1000xi32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.subi } : tensor<8x1000xi32> -> tensor<1000xi32>
  return %r : tensor<1000xi32>
}

// -----

// With init there is nothing to ask.
// CHECK-LABEL: func.func @with_init_0(
// CHECK:       %[[INIT:.+]] = reduc.load %scalar
// CHECK:       scf.for {{.*}} iter_args(%{{.+}} = %[[INIT]])
// CHECK-NOT:     scf.if
// CHECK:       return
func.func @with_init(%a: tensor<100xi32>, %start: i32) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] init(%start : i32)
    combine { arith.subi } : tensor<100xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// On its own it keeps one loop for each dim, in logical order, whatever the layout.
// CHECK-LABEL: func.func @logical_order(
// CHECK:       #reduc.plan<reduced [0] {{.*}}, reduced [1] {{.*}}, reduced [2]
// CHECK-COUNT-3: scf.for
func.func @logical_order(%a: tensor<?x?x?xi32>
    {reduc.layout = #reduc.layout<shape [30, 1, 30] strides [4, 4, 120]>}) -> tensor<i32> {
  %r = reduc.reduce %a dims [0, 1, 2]
    combine { arith.xori } : tensor<?x?x?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A block form is ignored.
// CHECK-LABEL: func.func @no_blocks_0(
// CHECK-NOT:   arith.minsi
// CHECK:       arith.addi {{.*}} : i32
// CHECK-NOT:   arith.minsi
func.func @no_blocks(%a: tensor<1000xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.addi }
    block 64 anchor { arith.minsi }
    terms(%least: i32, %x: i32) { reduc.yield %x : i32 }
    close(%least: i32, %sum: i32, %n: i32) { reduc.yield %sum : i32 } : tensor<1000xi32> -> tensor<i32>
  return %r : tensor<i32>
}
