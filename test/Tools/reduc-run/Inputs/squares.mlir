func.func @squares(%a: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = reduc.reduce %a dims [0] commutative
    map(%x: f32) {
      %s = arith.mulf %x, %x : f32
      reduc.yield %s : f32
    }
    combine { arith.addf } : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}
