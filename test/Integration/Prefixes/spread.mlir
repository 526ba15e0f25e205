// Reductions that join, maps that finish them, and a second stage that reads a map.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %gpu %python %S/../Inputs/prefixes.py %s gpu:301x37 \
// RUN:   1x1 5x3 2001x301 like:2001x301F

!matrix = tensor<?x?xi32>
!row = tensor<?xi32>

func.func @spread(%a: !matrix, %rows: i32) -> (!row, !row) {
  %sum = reduc.reduce %a dims [0] combine { arith.addi } : !matrix -> !row
  %min = reduc.reduce %a dims [0] combine { arith.minsi } : !matrix -> !row
  %max = reduc.reduce %a dims [0] combine { arith.maxsi } : !matrix -> !row
  %range = reduc.map %max, %min { arith.subi } : !row, !row -> !row
  %centre = reduc.map %sum (%x: i32) {
    %mean = arith.divsi %x, %rows : i32
    reduc.yield %mean : i32
  } : !row -> !row
  %offset = reduc.map %a, %centre { arith.subi } : !matrix, !row -> !matrix
  %distance = reduc.reduce %offset dims [0] map { math.absi } combine { arith.addi } : !matrix -> !row
  return %distance, %range : !row, !row
}
