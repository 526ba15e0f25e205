// Joined reductions each keep their own init, skipping and block form.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:301x37 \
// RUN:   1x1 2x9 2001x301 like:200001x3

!matrix = tensor<?x?xi32>
!row = tensor<?xi32>

func.func @joined_starts(%a: !matrix, %start: !row, %seed: i32) -> (!row, !row, !row, !row, !row) {
  %zero = arith.constant 0 : i32
  %none = arith.constant -1 : i32
  %positive = reduc.map %a (%x: i32) {
    %above = arith.cmpi sgt, %x, %zero : i32
    reduc.yield %above : i1
  } : !matrix -> tensor<?x?xi1>

  %seeded = reduc.reduce %a, %positive dims [0] init(%seed : i32)
    map(%x: i32, %on: i1) { reduc.yield %x if %on : i32 }
    combine { arith.addi } : !matrix, tensor<?x?xi1> -> !row
  %largest = reduc.reduce %a, %positive dims [0]
    map(%x: i32, %on: i1) { reduc.yield %x if %on : i32 }
    combine { arith.maxsi } vacant { reduc.yield %none : i32 } : !matrix, tensor<?x?xi1> -> !row
  %blocked = reduc.reduce %a dims [0] combine { arith.addi }
    block 64 anchor { arith.minsi }
    terms(%least: i32, %x: i32) {
      %above = arith.subi %x, %least : i32
      reduc.yield %above : i32
    }
    close(%least: i32, %above: i32, %n: i32) {
      %base = arith.muli %least, %n : i32
      %sum = arith.addi %base, %above : i32
      reduc.yield %sum : i32
    } : !matrix -> !row

  // Tensors for inits, one of them from a map.
  %size = reduc.map %start { math.absi } : !row -> !row
  %total = reduc.reduce %a dims [0] init(%size : !row) combine { arith.addi } : !matrix -> !row
  %least = reduc.reduce %a dims [0] init(%start : !row) combine { arith.minsi } : !matrix -> !row
  return %seeded, %largest, %blocked, %total, %least : !row, !row, !row, !row, !row
}
