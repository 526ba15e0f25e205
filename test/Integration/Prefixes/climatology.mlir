// Keys along a middle dim, a constant number of bins, and a mean of those kept.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:3x50x37 \
// RUN:   2x0x3 2x30x1 2x30x3001 like:2x3001x3 like:41x30x5F

func.func @climatology(%months: tensor<?xi8>, %a: tensor<?x?x?xf64>) -> tensor<?x12x?xf64> {
  %n = arith.constant 12 : i8
  %keys = reduc.expand %months : tensor<?xi8> -> tensor<?x1xi8>
  %r = reduc.bin %keys, %a dims [1] into(%n : i8)
    map(%key: i8, %x: f64) {
      %isNumber = arith.cmpf ord, %x, %x : f64
      reduc.yield %x at(%key : i8) if %isNumber : f64
    }
    combine { arith.addf }
    finish(%sum: f64) {
      %count = reduc.count
      %divisor = arith.sitofp %count : i64 to f64
      %mean = arith.divf %sum, %divisor : f64
      reduc.yield %mean : f64
    } : tensor<?x1xi8>, tensor<?x?x?xf64> -> tensor<?x12x?xf64>
  return %r : tensor<?x12x?xf64>
}
