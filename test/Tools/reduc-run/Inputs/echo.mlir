func.func @echo(%a: tensor<?x?xi32>, %flags: tensor<?x?xi1>)
    -> (tensor<?x?xi32>, tensor<?x?xi1>, tensor<?xi32>) {
  %sums = reduc.reduce %a, %flags dims [1]
    map(%x: i32, %on: i1) { reduc.yield %x if %on : i32 }
    combine { arith.addi }
    vacant {
      %none = arith.constant -1 : i32
      reduc.yield %none : i32
    } : tensor<?x?xi32>, tensor<?x?xi1> -> tensor<?xi32>
  return %a, %flags, %sums : tensor<?x?xi32>, tensor<?x?xi1>, tensor<?xi32>
}
