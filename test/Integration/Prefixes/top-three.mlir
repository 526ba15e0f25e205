// The three largest as a tuple state, whose combine would show a repeated element.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:3x5003 \
// RUN:   1x1 3x5 2x300001 like:1x600001

func.func @top_three(%a: tensor<?x?xi32>) -> (tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) {
  %r:3 = reduc.reduce %a dims [1] commutative
    map(%x: i32) {
      %none = arith.constant -2147483648 : i32
      reduc.yield %x, %none, %none : i32, i32, i32
    }
    combine(%x1: i32, %x2: i32, %x3: i32, %y1: i32, %y2: i32, %y3: i32) {
      %first = arith.maxsi %x1, %y1 : i32
      %loser = arith.minsi %x1, %y1 : i32
      %seconds = arith.maxsi %x2, %y2 : i32
      %second = arith.maxsi %loser, %seconds : i32
      %left = arith.minsi %x2, %y1 : i32
      %right = arith.minsi %x1, %y2 : i32
      %mixed = arith.maxsi %left, %right : i32
      %thirds = arith.maxsi %x3, %y3 : i32
      %third = arith.maxsi %mixed, %thirds : i32
      reduc.yield %first, %second, %third : i32, i32, i32
    } : tensor<?x?xi32> -> tensor<?xi32>, tensor<?xi32>, tensor<?xi32>
  return %r#0, %r#1, %r#2 : tensor<?xi32>, tensor<?xi32>, tensor<?xi32>
}
