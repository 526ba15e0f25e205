// A tuple state with positions, in which ties go to the earliest.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:2x20001 \
// RUN:   0x4 1x1 3x5 2x300001 like:2x300001 like:300x3000F

func.func @peak(%a: tensor<?x?xf32>) -> (tensor<?xf32>, tensor<?xi64>) {
  %r:2 = reduc.reduce %a dims [1] commutative
    map(%x: f32) {
      %p = reduc.position
      reduc.yield %x, %p : f32, i64
    }
    combine(%x: f32, %p: i64, %y: f32, %q: i64) {
      %larger = arith.cmpf ogt, %y, %x : f32
      %equal = arith.cmpf oeq, %y, %x : f32
      %earlier = arith.cmpi slt, %q, %p : i64
      %tie = arith.andi %equal, %earlier : i1
      %wins = arith.ori %larger, %tie : i1
      %value = arith.select %wins, %y, %x : f32
      %at = arith.select %wins, %q, %p : i64
      reduc.yield %value, %at : f32, i64
    } : tensor<?x?xf32> -> tensor<?xf32>, tensor<?xi64>
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xi64>
}
