func.func @sums(%a: tensor<?xi32>, %b: tensor<?xf32>)
    -> (tensor<i32>, tensor<f32>) {
  %p = reduc.reduce %a dims [0] commutative
    combine { arith.addi } : tensor<?xi32> -> tensor<i32>
  %q = reduc.reduce %b dims [0] commutative
    combine { arith.addf } : tensor<?xf32> -> tensor<f32>
  return %p, %q : tensor<i32>, tensor<f32>
}
