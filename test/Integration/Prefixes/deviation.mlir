// One reduction feeds another, which broadcasts its kept dim.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:37x133 \
// RUN:   1x1 5x3 2001x301 like:2001x301F

func.func @deviation(%a: tensor<?x?xf32>) -> tensor<?xf32> {
  %top = reduc.reduce %a dims [1] keepdims
    combine { arith.maximumf } : tensor<?x?xf32> -> tensor<?x1xf32>
  %r = reduc.reduce %top, %a dims [0] map { arith.subf }
    combine { arith.addf } : tensor<?x1xf32>, tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}
