// Without order-loops a unit dim keeps its loop, which is no tile to interleave.

// RUN: reduc-opt %s --reduc-split --reduc-vectorize \
// RUN:   | reduc-run - 'dense<3> : tensor<1000000x1xi32>' | FileCheck %s
// CHECK: [3000000]
func.func @column(%a: tensor<1000000x1xi32>) -> tensor<1xi32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.addi } : tensor<1000000x1xi32> -> tensor<1xi32>
  return %r : tensor<1xi32>
}
