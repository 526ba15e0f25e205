// A block form gives what combine does, on values whose exp would overflow.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:2x9001 \
// RUN:   1x1 3x5 2x140001 like:1x270001

func.func @log_sum_exp(%a: tensor<?x?xf64>) -> tensor<?xf64> {
  %r = reduc.reduce %a dims [1] commutative
    map(%x: f64) {
      %one = arith.constant 1.0 : f64
      reduc.yield %x, %one : f64, f64
    }
    combine(%x: f64, %s: f64, %y: f64, %t: f64) {
      %top = arith.maximumf %x, %y : f64
      %dx = arith.subf %x, %top : f64
      %dy = arith.subf %y, %top : f64
      %ex = math.exp %dx : f64
      %ey = math.exp %dy : f64
      %left = arith.mulf %s, %ex : f64
      %right = arith.mulf %t, %ey : f64
      %sum = arith.addf %left, %right : f64
      reduc.yield %top, %sum : f64, f64
    }
    block 512 anchor { arith.maximumf }
    terms(%top: f64, %x: f64, %one: f64) {
      %d = arith.subf %x, %top : f64
      %e = math.exp %d : f64
      reduc.yield %e : f64
    }
    close(%top: f64, %sum: f64, %n: i32) { reduc.yield %top, %sum : f64, f64 }
    finish(%top: f64, %sum: f64) {
      %log = math.log %sum : f64
      %total = arith.addf %top, %log : f64
      reduc.yield %total : f64
    } : tensor<?x?xf64> -> tensor<?xf64>
  return %r : tensor<?xf64>
}
