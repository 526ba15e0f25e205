// An associative op with skipping and a tensor init, which stands if all is skipped.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:1501x36 \
// RUN:   0x3 1x1 5x7 3000x300 like:30001x20

func.func @last_positive(%a: tensor<?x?xi32>, %start: tensor<?xi32>) -> tensor<?xi32> {
  %r = reduc.reduce %a dims [0] associative init(%start : tensor<?xi32>)
    map(%x: i32) {
      %zero = arith.constant 0 : i32
      %keep = arith.cmpi sgt, %x, %zero : i32
      reduc.yield %x if %keep : i32
    }
    combine(%x: i32, %y: i32) { reduc.yield %y : i32 }
    : tensor<?x?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}
