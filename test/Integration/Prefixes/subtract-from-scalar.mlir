// A fold along rows, from a scalar init.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:301x37 \
// RUN:   3x0 1x1 3x17 301x3000 like:200001x3

func.func @subtract_from_scalar(%a: tensor<?x?xi32>, %start: i32) -> tensor<?xi32> {
  %r = reduc.reduce %a dims [1] init(%start : i32)
    combine { arith.subi } : tensor<?x?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}
