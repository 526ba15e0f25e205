// A float sum with a map, down columns: strips, interleaved lanes and merges.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:1501x36 \
// RUN:   0x3 1x1 5x3 3000x300 like:200000x3 like:3000x300 like:3000x300F

func.func @energy(%a: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = reduc.reduce %a dims [0]
    map(%x: f32) {
      %square = arith.mulf %x, %x : f32
      reduc.yield %square : f32
    }
    combine { arith.addf }
    empty {
      %zero = arith.constant 0.0 : f32
      reduc.yield %zero : f32
    } : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}
