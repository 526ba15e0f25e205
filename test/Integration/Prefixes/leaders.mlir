// The best three with their positions, among many ties, and a map that finishes them.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:5x2001 \
// RUN:   1x1 5x4 like:3001x9 like:301x2001F like:1x600001

func.func @leaders(%a: tensor<?x?xi16>) -> (tensor<?x3xi16>, tensor<?x3xi64>) {
  %zero = arith.constant 0 : i16
  %three = arith.constant 3 : i16
  %nowhere = arith.constant -1 : i64
  %top, %at = reduc.reduce %a dims [1] best 3
    map(%x: i16) {
      %position = reduc.position
      %rest = arith.remsi %x, %three : i16
      %keep = arith.cmpi ne, %rest, %zero : i16
      reduc.yield %x, %position if %keep : i16, i64
    }
    beats(%x: i16, %p: i64, %y: i16, %q: i64) {
      %more = arith.cmpi sgt, %x, %y : i16
      reduc.yield %more : i1
    }
    vacant { reduc.yield %zero, %nowhere : i16, i64 } : tensor<?x?xi16> -> tensor<?x3xi16>, tensor<?x3xi64>
  %doubled = reduc.map %top, %top { arith.addi } : tensor<?x3xi16>, tensor<?x3xi16> -> tensor<?x3xi16>
  return %doubled, %at : tensor<?x3xi16>, tensor<?x3xi64>
}
