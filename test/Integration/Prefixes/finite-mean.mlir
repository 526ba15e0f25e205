// Skipping: the count leaves out what is skipped, and a column of none is NaN.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:301x33 \
// RUN:   1x20 5x3 1500x301 like:100001x3
// RUN: reduc-opt %s --reduc-resume -o resumed.mlir
// RUN: %python %S/../Inputs/prefixes.py resumed.mlir 5x3

func.func @finite_mean(%a: tensor<?x?xf64>) -> tensor<?xf64> {
  %r = reduc.reduce %a dims [0]
    map(%x: f64) {
      %keep = math.isfinite %x : f64
      reduc.yield %x if %keep : f64
    }
    combine { arith.addf }
    finish(%sum: f64) {
      %count = reduc.count
      %n = arith.sitofp %count : i64 to f64
      %mean = arith.divf %sum, %n : f64
      reduc.yield %mean : f64
    } : tensor<?x?xf64> -> tensor<?xf64>
  return %r : tensor<?xf64>
}
