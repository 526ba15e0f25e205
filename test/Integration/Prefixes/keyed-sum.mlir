// The short form, twice with the same keys. A bin with no rows is NaN, or init.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:5003/3000 \
// RUN:   0/3 5/9 300001/3 like:40/7 like:300001/30000

func.func @keyed_sum(%keys: tensor<?xi16>, %a: tensor<?xf32>, %n: i32) -> (tensor<?xf32>, tensor<?xf32>) {
  %floor = arith.constant 0.5 : f32
  %sums = reduc.bin %keys, %a dims [0] into(%n : i32)
    combine { arith.addf } : tensor<?xi16>, tensor<?xf32> -> tensor<?xf32>
  %peaks = reduc.bin %keys, %a dims [0] into(%n : i32) init(%floor : f32)
    combine { arith.maximumf } : tensor<?xi16>, tensor<?xf32> -> tensor<?xf32>
  return %sums, %peaks : tensor<?xf32>, tensor<?xf32>
}
