// An associative op that shows any reordering, with a scalar init lifted once.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:61x1001 \
// RUN:   0x3 1x1 3x5 601x1001 like:601x1001 like:601x1001F
// RUN: reduc-opt %s --reduc-resume -o resumed.mlir
// RUN: %python %S/../Inputs/prefixes.py resumed.mlir 0x3 3x5

func.func @polynomial_hash(%a: tensor<?x?xi32>, %seed: i32) -> tensor<i32> {
  %base = arith.constant 31 : i32
  %r = reduc.reduce %a dims [0, 1] associative init(%seed : i32)
    lift(%x: i32) { reduc.yield %x, %base : i32, i32 }
    map(%x: i32) { reduc.yield %x, %base : i32, i32 }
    combine(%x: i32, %p: i32, %y: i32, %q: i32) {
      %shifted = arith.muli %x, %q : i32
      %hash = arith.addi %shifted, %y : i32
      %power = arith.muli %p, %q : i32
      reduc.yield %hash, %power : i32, i32
    }
    finish(%hash: i32, %power: i32) { reduc.yield %hash : i32 }
    : tensor<?x?xi32> -> tensor<i32>
  return %r : tensor<i32>
}
