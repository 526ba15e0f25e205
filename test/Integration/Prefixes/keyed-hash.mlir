// A fold takes each bin's rows in order, also where threads share the bins.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:5003/300 \
// RUN:   0/2 5/3 300001/5000 like:300001/5000

func.func @keyed_hash(%keys: tensor<?xi64>, %a: tensor<?xi32>, %n: i64) -> tensor<?xi32> {
  %seed = arith.constant 7 : i32
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) init(%seed : i32)
    combine(%hash: i32, %x: i32) {
      %c31 = arith.constant 31 : i32
      %scaled = arith.muli %hash, %c31 : i32
      %next = arith.addi %scaled, %x : i32
      reduc.yield %next : i32
    } : tensor<?xi64>, tensor<?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}
