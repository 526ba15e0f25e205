// A scalar argument, which the function computes on before a region uses it.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:40001 \
// RUN:   1 5 600001 like:100

func.func @count_above(%a: tensor<?xi32>, %limit: i32) -> tensor<i64> {
  %twice = arith.addi %limit, %limit : i32
  %r = reduc.reduce %a dims [0]
    map(%x: i32) {
      %above = arith.cmpi sgt, %x, %twice : i32
      %one = arith.extui %above : i1 to i64
      reduc.yield %one : i64
    }
    combine { arith.addi } : tensor<?xi32> -> tensor<i64>
  return %r : tensor<i64>
}
