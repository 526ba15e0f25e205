// Conditions on rows and on columns, whose result is both returned and reduced.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:37x132 \
// RUN:   1x1 5x3 like:1001x301 like:1001x301F

!matrix = tensor<?x?xf32>

func.func @choices(%column: tensor<?x1xi1>, %row: tensor<?xf64>, %a: !matrix) -> (tensor<?x?xi32>, tensor<?xf32>) {
  %zero = arith.constant -0.0 : f32
  %inner = reduc.ifelse %row, %a, %zero : tensor<?xf64>, !matrix, f32 -> !matrix
  %negated = reduc.map %a { arith.negf } : !matrix -> !matrix
  %chosen = reduc.ifelse %column, %inner, %negated : tensor<?x1xi1>, !matrix, !matrix -> !matrix
  %bits = reduc.map %chosen (%x: f32) {
    %same = arith.bitcast %x : f32 to i32
    reduc.yield %same : i32
  } : !matrix -> tensor<?x?xi32>
  %top = reduc.reduce %chosen dims [1] combine { arith.maximumf } : !matrix -> tensor<?xf32>
  return %bits, %top : tensor<?x?xi32>, tensor<?xf32>
}
