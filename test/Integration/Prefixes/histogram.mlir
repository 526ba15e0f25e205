// Keys that map computes, of which some are negative and some past the end.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:3x3001/300 \
// RUN:   0x3/4 1x1/1 3x5/0 3x100001/5000 like:3x100001/7

func.func @histogram(%a: tensor<?x?xf32>, %n: i64) -> tensor<?xi64> {
  %r = reduc.bin %a dims [0, 1] into(%n : i64) lenient
    map(%x: f32) {
      %floor = math.floor %x : f32
      %key = arith.fptosi %floor : f32 to i32
      %one = arith.constant 1 : i64
      reduc.yield %one at(%key : i32) : i64
    }
    combine { arith.addi }
    empty {
      %zero = arith.constant 0 : i64
      reduc.yield %zero : i64
    } : tensor<?x?xf32> -> tensor<?xi64>
  return %r : tensor<?xi64>
}
