// Two results of one reduction.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:301x40 \
// RUN:   1x1 5x3 3001x400 like:9x130001

func.func @extremes(%a: tensor<?x?xi16>) -> (tensor<?xi16>, tensor<?xi16>) {
  %r:2 = reduc.reduce %a dims [0]
    map(%x: i16) { reduc.yield %x, %x : i16, i16 }
    combine(%low: i16, %high: i16, %otherLow: i16, %otherHigh: i16) {
      %min = arith.minsi %low, %otherLow : i16
      %max = arith.maxsi %high, %otherHigh : i16
      reduc.yield %min, %max : i16, i16
    } : tensor<?x?xi16> -> tensor<?xi16>, tensor<?xi16>
  return %r#0, %r#1 : tensor<?xi16>, tensor<?xi16>
}
