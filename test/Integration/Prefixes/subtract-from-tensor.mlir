// A float fold down columns, from a tensor init, gives the very bits of a loop.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:37x301 \
// RUN:   0x3 1x1 17x3 3001x301 like:3001x301

func.func @subtract_from_tensor(%a: tensor<?x?xf32>, %start: tensor<?xf32>) -> tensor<?xi32> {
  %r = reduc.reduce %a dims [0] init(%start : tensor<?xf32>)
    combine { arith.subf }
    finish(%x: f32) {
      %bits = arith.bitcast %x : f32 to i32
      reduc.yield %bits : i32
    } : tensor<?x?xf32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}
