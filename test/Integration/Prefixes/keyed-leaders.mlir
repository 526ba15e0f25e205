// The best n of each bin, with their positions. Ties go to the earliest.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:5003/70 \
// RUN:   0/2 7/4 300001/5000 like:300001/3

func.func @keyed_leaders(%keys: tensor<?xi32>, %a: tensor<?xi16>, %n: i64) -> (tensor<?x3xi16>, tensor<?x3xi64>) {
  %r:2 = reduc.bin %keys, %a dims [0] into(%n : i64) best 3
    map(%key: i32, %x: i16) {
      %position = reduc.position
      reduc.yield %x, %position at(%key : i32) : i16, i64
    }
    beats(%x: i16, %p: i64, %y: i16, %q: i64) {
      %more = arith.cmpi sgt, %x, %y : i16
      reduc.yield %more : i1
    }
    vacant {
      %zero = arith.constant 0 : i16
      %nowhere = arith.constant -1 : i64
      reduc.yield %zero, %nowhere : i16, i64
    } : tensor<?xi32>, tensor<?xi16> -> tensor<?x3xi16>, tensor<?x3xi64>
  return %r#0, %r#1 : tensor<?x3xi16>, tensor<?x3xi64>
}
