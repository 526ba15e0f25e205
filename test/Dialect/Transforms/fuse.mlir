// Maps move into what reads them, reductions join, and the rest stays apart.

// RUN: reduc-opt %s --split-input-file --reduc-fuse -o %t
// RUN: FileCheck %s < %t --implicit-check-not='= reduc.reduce' --implicit-check-not=reduc.map \
// RUN:   --implicit-check-not=reduc.ifelse --implicit-check-not=reduc.same_space

// A second run finds nothing more to do.
// RUN: reduc-opt %t --split-input-file --reduc-fuse | diff %t -

//===----------------------------------------------------------------------===//
// Inlining
//===----------------------------------------------------------------------===//

// A chain of maps becomes the map of a reduction, which reads each input once.
// CHECK-LABEL: @inlined(
// CHECK-NEXT:  = reduc.reduce %arg0, %arg1 dims [0]
// CHECK-NEXT:    map(%[[A:.+]]: f32, %[[B:.+]]: f32) {
// CHECK-NEXT:      %[[D:.+]] = arith.subf %[[A]], %[[B]]
// CHECK-NEXT:      %[[S:.+]] = arith.mulf %[[D]], %[[A]]
// CHECK-NEXT:      reduc.yield %[[S]]
func.func @inlined(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<f32> {
  %d = reduc.map %a, %b { arith.subf } : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  %s = reduc.map %d, %a { arith.mulf } : tensor<?xf32>, tensor<?xf32> -> tensor<?xf32>
  %r = reduc.reduce %s dims [0] combine { arith.addf } : tensor<?xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// An ifelse is a select on "not zero", and the reader still skips.
// CHECK-LABEL: @ifelse(
// CHECK:       = reduc.reduce %arg0, %arg1 dims [0]
// CHECK-NEXT:    map(%[[C:.+]]: f32, %[[A:.+]]: f32) {
// CHECK:           %[[TRUE:.+]] = arith.cmpf une, %[[C]],
// CHECK-NEXT:      %[[X:.+]] = arith.select %[[TRUE]], %[[A]], %arg2
// CHECK-NEXT:      %[[KEEP:.+]] = math.isfinite %[[X]]
// CHECK-NEXT:      reduc.yield %[[X]] if %[[KEEP]]
func.func @ifelse(%c: tensor<?xf32>, %a: tensor<?xf32>, %s: f32) -> tensor<f32> {
  %x = reduc.ifelse %c, %a, %s : tensor<?xf32>, tensor<?xf32>, f32 -> tensor<?xf32>
  %r = reduc.reduce %x dims [0]
    map(%e: f32) {
      %keep = math.isfinite %e : f32
      reduc.yield %e if %keep : f32
    } combine { arith.addf } : tensor<?xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// A map that is also returned is computed twice rather than read back, and one
// that nothing reads is dropped.
// CHECK-LABEL: @returned(
// CHECK-DAG:   reduc.map %arg0 { math.absf }
// CHECK-DAG:   = reduc.reduce %arg0 dims [0]
func.func @returned(%a: tensor<?xf32>) -> (tensor<?xf32>, tensor<f32>) {
  %unused = reduc.map %a { math.exp } : tensor<?xf32> -> tensor<?xf32>
  %x = reduc.map %a { math.absf } : tensor<?xf32> -> tensor<?xf32>
  %r = reduc.reduce %x dims [0] combine { arith.addf } : tensor<?xf32> -> tensor<f32>
  return %x, %r : tensor<?xf32>, tensor<f32>
}

// -----

// An init is read from memory, so the map that gives it stays.
// CHECK-LABEL: @init(
// CHECK-NEXT:  %[[START:.+]] = reduc.map %arg1 { math.absi }
// CHECK-NEXT:  = reduc.reduce %arg0 dims [0] init(%[[START]] :
func.func @init(%a: tensor<?x?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %start = reduc.map %b { math.absi } : tensor<?xi32> -> tensor<?xi32>
  %r = reduc.reduce %a dims [0] init(%start : tensor<?xi32>)
    combine { arith.addi } : tensor<?x?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

//===----------------------------------------------------------------------===//
// Joining
//===----------------------------------------------------------------------===//

// Reductions of one input join in the weaker order, however their dims are spelled.
// CHECK-LABEL: @joined(
// CHECK-NEXT:  %[[R:.+]]:2 = reduc.reduce %arg0 dims [1] associative
// CHECK:         combine(%[[L:[^:]+]]: i32, %{{[^:]+}}: i32, %[[M:[^:]+]]: i32, %[[LAST:[^:]+]]: i32) {
// CHECK-NEXT:      %[[SUM:.+]] = arith.addi %[[L]], %[[M]]
// CHECK-NEXT:      reduc.yield %[[SUM]], %[[LAST]]
// CHECK:       return %[[R]]#0, %[[R]]#1
func.func @joined(%a: tensor<?x?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %sum = reduc.reduce %a dims [1] combine { arith.addi } : tensor<?x?xi32> -> tensor<?xi32>
  %last = reduc.reduce %a dims [-1] associative
    combine(%l: i32, %r: i32) { reduc.yield %r : i32 } : tensor<?x?xi32> -> tensor<?xi32>
  return %sum, %last : tensor<?xi32>, tensor<?xi32>
}

// -----

// Equal fields become one, and a scalar init moves to finish and empty.
// CHECK-LABEL: @shared(
// CHECK-NEXT:  :2 = reduc.reduce %arg0 dims [0] commutative{{$}}
// CHECK:         combine { arith.addi }
// CHECK-NEXT:    finish(%[[SUM:.+]]: i32) {
// CHECK-NEXT:      %[[MORE:.+]] = arith.addi %arg1, %[[SUM]]
// CHECK-NEXT:      reduc.yield %[[MORE]], %[[SUM]]
// CHECK:         empty {
// CHECK-NEXT:      reduc.yield %arg1, %arg2
func.func @shared(%a: tensor<?xi32>, %start: i32, %none: i32) -> (tensor<i32>, tensor<i32>) {
  %p = reduc.reduce %a dims [0] init(%start : i32) combine { arith.addi } : tensor<?xi32> -> tensor<i32>
  %q = reduc.reduce %a dims [0] combine { arith.addi }
    empty { reduc.yield %none : i32 } : tensor<?xi32> -> tensor<i32>
  return %p, %q : tensor<i32>, tensor<i32>
}

// -----

// Folds join folds, and each starts from its own init.
// CHECK-LABEL: @folds(
// CHECK-NEXT:  :2 = reduc.reduce %arg0 dims [0] fold init(%arg1, %arg2 : i32, i32)
func.func @folds(%a: tensor<?xi32>, %s: i32, %t: i32) -> (tensor<i32>, tensor<i32>) {
  %p = reduc.reduce %a dims [0] init(%s : i32) combine { arith.subi } : tensor<?xi32> -> tensor<i32>
  %q = reduc.reduce %a dims [0] init(%t : i32) combine { arith.shli } : tensor<?xi32> -> tensor<i32>
  return %p, %q : tensor<i32>, tensor<i32>
}

// -----

// What one part skips, the other takes. With no value for having skipped all,
// finish reports it.
// CHECK-LABEL: @skipping(
// CHECK-NEXT:  :2 = reduc.reduce %arg0 dims [0]
// CHECK-NOT:     reduc.yield {{.*}} if
// CHECK:         finish(
// CHECK:           reduc.vacant_if
func.func @skipping(%a: tensor<?xi32>, %keep: i1) -> (tensor<i32>, tensor<i32>) {
  %p = reduc.reduce %a dims [0] map(%x: i32) { reduc.yield %x if %keep : i32 }
    combine { arith.maxsi } : tensor<?xi32> -> tensor<i32>
  %q = reduc.reduce %a dims [0] combine { arith.addi } : tensor<?xi32> -> tensor<i32>
  return %p, %q : tensor<i32>, tensor<i32>
}

// -----

// The fields of a block form come first, and it closes only those.
// CHECK-LABEL: @block_form(
// CHECK-NEXT:  :2 = reduc.reduce %arg0 dims [0]
// CHECK:         combine(
// CHECK:           reduc.yield %{{.+}}, %{{.+}} : i64, i32
// CHECK:         block 64
// CHECK-NEXT:    anchor { arith.minsi }
// CHECK:         close(%{{.+}}: i64, %[[SUM:.+]]: i64, %{{.+}}: i32) {
// CHECK-NEXT:      reduc.yield %[[SUM]] : i64
func.func @block_form(%a: tensor<?xi32>) -> (tensor<i32>, tensor<i64>) {
  %p = reduc.reduce %a dims [0] combine { arith.xori } : tensor<?xi32> -> tensor<i32>
  %q = reduc.reduce %a dims [0]
    map(%x: i32) {
      %wide = arith.extsi %x : i32 to i64
      reduc.yield %wide : i64
    }
    combine { arith.addi } block 64 anchor { arith.minsi }
    terms(%least: i64, %x: i64) { reduc.yield %x : i64 }
    close(%least: i64, %sum: i64, %n: i32) { reduc.yield %sum : i64 } : tensor<?xi32> -> tensor<i64>
  return %p, %q : tensor<i32>, tensor<i64>
}

// -----

// Other inputs join if the examples show one space, which each call must then have.
// CHECK-LABEL: @examples(
// CHECK-NEXT:  reduc.same_space (%arg0 : tensor<?xi32>), (%arg1 : tensor<?xi32>)
// CHECK-NEXT:  :2 = reduc.reduce %arg0, %arg1 dims [0]
func.func @examples(%a: tensor<?xi32> {reduc.layout = #reduc.layout<shape [9] strides [4]>},
                    %b: tensor<?xi32> {reduc.layout = #reduc.layout<shape [9] strides [4]>})
    -> (tensor<i32>, tensor<i32>) {
  %p = reduc.reduce %a dims [0] combine { arith.addi } : tensor<?xi32> -> tensor<i32>
  %q = reduc.reduce %b dims [0] combine { arith.addi } : tensor<?xi32> -> tensor<i32>
  return %p, %q : tensor<i32>, tensor<i32>
}

// -----

// Maps join as well.
// CHECK-LABEL: @maps(
// CHECK-NEXT:  :2 = reduc.map %arg0 (
func.func @maps(%a: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %p = reduc.map %a { math.sin } : tensor<?xf32> -> tensor<?xf32>
  %q = reduc.map %a { math.cos } : tensor<?xf32> -> tensor<?xf32>
  return %p, %q : tensor<?xf32>, tensor<?xf32>
}

// -----

// After the first, each of these differs from it in one thing that keeps it apart.
// CHECK-LABEL: @unlike(
// CHECK:       = reduc.reduce %arg0 dims [0]{{$}}
// CHECK:       = reduc.reduce %arg0 dims [1]{{$}}
// CHECK:       = reduc.reduce %arg0 dims [0] keepdims{{$}}
// CHECK:       = reduc.reduce %arg0 dims [0] fold{{$}}
// CHECK:       = reduc.reduce %arg0 dims [0] init(%arg1 :
// CHECK:       = reduc.reduce %arg0 dims [0] best 2{{$}}
// CHECK:       = reduc.reduce %arg0 dims [0] best 2 latest
func.func @unlike(%a: tensor<4x4xi8>, %start: tensor<4xi8>, %none: i8)
    -> (tensor<4xi8>, tensor<4xi8>, tensor<1x4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4x2xi8>, tensor<4x2xi8>) {
  %0 = reduc.reduce %a dims [0] combine { arith.addi } : tensor<4x4xi8> -> tensor<4xi8>
  %1 = reduc.reduce %a dims [1] combine { arith.addi } : tensor<4x4xi8> -> tensor<4xi8>
  %2 = reduc.reduce %a dims [0] keepdims combine { arith.addi } : tensor<4x4xi8> -> tensor<1x4xi8>
  %3 = reduc.reduce %a dims [0] fold combine { arith.addi } : tensor<4x4xi8> -> tensor<4xi8>
  %4 = reduc.reduce %a dims [0] init(%start : tensor<4xi8>) combine { arith.addi } : tensor<4x4xi8> -> tensor<4xi8>
  %5 = reduc.reduce %a dims [0] best 2 vacant { reduc.yield %none : i8 } : tensor<4x4xi8> -> tensor<4x2xi8>
  %6 = reduc.reduce %a dims [0] best 2 latest vacant { reduc.yield %none : i8 } : tensor<4x4xi8> -> tensor<4x2xi8>
  return %0, %1, %2, %3, %4, %5, %6
    : tensor<4xi8>, tensor<4xi8>, tensor<1x4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4x2xi8>, tensor<4x2xi8>
}

// -----

// Nor do spaces join that are unknown, unequal, or in another order in memory.
// CHECK-LABEL: @spaces(
// CHECK-COUNT-5: = reduc.reduce %arg{{.}} dims [0]{{$}}
!matrix = tensor<?x?xi8>
!row = tensor<?xi8>
func.func @spaces(%unknown: !matrix, %other: !matrix,
                  %rows: !matrix {reduc.layout = #reduc.layout<shape [9, 9] strides [9, 1]>},
                  %fewer: !matrix {reduc.layout = #reduc.layout<shape [8, 9] strides [9, 1]>},
                  %columns: !matrix {reduc.layout = #reduc.layout<shape [9, 9] strides [1, 9]>})
    -> (!row, !row, !row, !row, !row) {
  %0 = reduc.reduce %unknown dims [0] combine { arith.addi } : !matrix -> !row
  %1 = reduc.reduce %other dims [0] combine { arith.addi } : !matrix -> !row
  %2 = reduc.reduce %rows dims [0] combine { arith.addi } : !matrix -> !row
  %3 = reduc.reduce %fewer dims [0] combine { arith.addi } : !matrix -> !row
  %4 = reduc.reduce %columns dims [0] combine { arith.addi } : !matrix -> !row
  return %0, %1, %2, %3, %4 : !row, !row, !row, !row, !row
}

// -----

// One reduction that feeds another stays a stage, and only its small result is stored.
// CHECK-LABEL: @stages(
// CHECK-NEXT:  %[[TOP:.+]] = reduc.reduce %arg0 dims [0]
// CHECK:       = reduc.reduce %[[TOP]], %arg0 dims [0]
// CHECK-NEXT:    map { arith.subf }
func.func @stages(%a: tensor<9x9xf32>) -> tensor<9xf32> {
  %top = reduc.reduce %a dims [0] combine { arith.maximumf } : tensor<9x9xf32> -> tensor<9xf32>
  %below = reduc.map %top, %a { arith.subf } : tensor<9xf32>, tensor<9x9xf32> -> tensor<9x9xf32>
  %r = reduc.reduce %below dims [0] combine { arith.addf } : tensor<9x9xf32> -> tensor<9xf32>
  return %r : tensor<9xf32>
}

// -----

//===----------------------------------------------------------------------===//
// Preparing
//===----------------------------------------------------------------------===//

// What is costly, and the same for every row, is computed once.
// CHECK-LABEL: @prepared(
// CHECK-NEXT:  %[[ROW:.+]] = reduc.map %arg1 { math.exp }
// CHECK-NEXT:  = reduc.reduce {{.*}}%[[ROW]] dims [1]
// CHECK-NOT:     math.exp
func.func @prepared(%a: tensor<500x500xf32>, %row: tensor<500xf32>) -> tensor<500xf32> {
  %r = reduc.reduce %a, %row dims [1]
    map(%x: f32, %w: f32) {
      %e = math.exp %w : f32
      %p = arith.mulf %x, %e : f32
      reduc.yield %p : f32
    } combine { arith.addf } : tensor<500x500xf32>, tensor<500xf32> -> tensor<500xf32>
  return %r : tensor<500xf32>
}

// -----

// So is a condition, which takes fewer bytes than what it tests.
// CHECK-LABEL: @condition(
// CHECK:       %[[FLAGS:.+]] = reduc.map %arg0 (
// CHECK:         arith.cmpf une
// CHECK:       = reduc.map {{.*}}%[[FLAGS]] (
// CHECK-NEXT:    arith.select
func.func @condition(%row: tensor<500xf64>, %a: tensor<500x500xf32>, %s: f32) -> tensor<500x500xf32> {
  %r = reduc.ifelse %row, %a, %s : tensor<500xf64>, tensor<500x500xf32>, f32 -> tensor<500x500xf32>
  return %r : tensor<500x500xf32>
}

// -----

// It does not pay for a cheap op, or in a small space.
// CHECK-LABEL: @unprepared(
// CHECK-NEXT:  = reduc.reduce %arg0, %arg2 dims [1]
// CHECK:         arith.negf
// CHECK:       = reduc.reduce %arg1, %arg2 dims [1]
// CHECK:         math.exp
func.func @unprepared(%large: tensor<500x500xf32>, %small: tensor<9x500xf32>, %row: tensor<500xf32>)
    -> (tensor<500xf32>, tensor<9xf32>) {
  %cheap = reduc.map %row { arith.negf } : tensor<500xf32> -> tensor<500xf32>
  %costly = reduc.map %row { math.exp } : tensor<500xf32> -> tensor<500xf32>
  %p = reduc.reduce %large, %cheap dims [1] map { arith.mulf }
    combine { arith.addf } : tensor<500x500xf32>, tensor<500xf32> -> tensor<500xf32>
  %q = reduc.reduce %small, %costly dims [1] map { arith.mulf }
    combine { arith.addf } : tensor<9x500xf32>, tensor<500xf32> -> tensor<9xf32>
  return %p, %q : tensor<500xf32>, tensor<9xf32>
}

// -----

//===----------------------------------------------------------------------===//
// Finishing
//===----------------------------------------------------------------------===//

// A map of joined results finishes them, and only what is still read is stored.
// CHECK-LABEL: @finished(
// CHECK-NEXT:  :2 = reduc.reduce %arg0 dims [0]
// CHECK:         finish(%[[MAX:.+]]: i32, %[[MIN:.+]]: i32) {
// CHECK-NEXT:      %[[RANGE:.+]] = arith.subi %[[MAX]], %[[MIN]]
// CHECK-NEXT:      reduc.yield %[[MIN]], %[[RANGE]]
func.func @finished(%a: tensor<?xi32>) -> (tensor<i32>, tensor<i32>) {
  %max = reduc.reduce %a dims [0] combine { arith.maxsi } : tensor<?xi32> -> tensor<i32>
  %min = reduc.reduce %a dims [0] combine { arith.minsi } : tensor<?xi32> -> tensor<i32>
  %range = reduc.map %max, %min { arith.subi } : tensor<i32>, tensor<i32> -> tensor<i32>
  return %min, %range : tensor<i32>, tensor<i32>
}

// -----

// It applies to the values for no elements too.
// CHECK-LABEL: @ends(
// CHECK-NEXT:  = reduc.reduce %arg0, %arg1 dims [0]
// CHECK:         finish { math.sqrt }
// CHECK-NEXT:    empty {
// CHECK-NEXT:      math.sqrt %arg2
// CHECK:         vacant {
// CHECK-NEXT:      math.sqrt %arg3
func.func @ends(%a: tensor<?xf32>, %mask: tensor<?xi1>, %e: f32, %v: f32) -> tensor<f32> {
  %sum = reduc.reduce %a, %mask dims [0] map(%x: f32, %on: i1) { reduc.yield %x if %on : f32 }
    combine { arith.addf } empty { reduc.yield %e : f32 } vacant { reduc.yield %v : f32 }
    : tensor<?xf32>, tensor<?xi1> -> tensor<f32>
  %root = reduc.map %sum { math.sqrt } : tensor<f32> -> tensor<f32>
  return %root : tensor<f32>
}

// -----

// A map that reads anything else is a pass of its own.
// CHECK-LABEL: @unfinished(
// CHECK-NEXT:  %[[SUM:.+]] = reduc.reduce %arg0 dims [0]
// CHECK:       reduc.map %arg0, %[[SUM]] { arith.divf }
func.func @unfinished(%a: tensor<?xf32>) -> tensor<?xf32> {
  %sum = reduc.reduce %a dims [0] combine { arith.addf } : tensor<?xf32> -> tensor<f32>
  %share = reduc.map %a, %sum { arith.divf } : tensor<?xf32>, tensor<f32> -> tensor<?xf32>
  return %share : tensor<?xf32>
}

// -----

//===----------------------------------------------------------------------===//
// What is left alone
//===----------------------------------------------------------------------===//

// A function without reductions is not even folded.
// CHECK-LABEL: @plain(
// CHECK-NEXT:  math.erf
// CHECK-NEXT:  arith.subf %arg0, %arg0
// CHECK-NEXT:  return
func.func @plain(%a: tensor<4xf32>) -> tensor<4xf32> {
  %unused = math.erf %a : tensor<4xf32>
  %r = arith.subf %a, %a : tensor<4xf32>
  return %r : tensor<4xf32>
}

// Nor is one that has been lowered in part.
// CHECK-LABEL: @lowered(
// CHECK-NEXT:  reduc.launch
// CHECK:       reduc.map
// CHECK-NEXT:  reduc.map
func.func @lowered(%a: tensor<0xf32>) -> tensor<f32> {
  %sum = reduc.launch %a empty @kernel #reduc.plan<empty>
    fold dims [0] {stateBytes = 4} : tensor<0xf32> -> tensor<f32>
  %size = reduc.map %sum { math.absf } : tensor<f32> -> tensor<f32>
  %root = reduc.map %size { math.sqrt } : tensor<f32> -> tensor<f32>
  return %root : tensor<f32>
}
func.func @kernel(%frame: !reduc.ptr, %scratch: !reduc.ptr, %first: i64, %end: i64) attributes {reduc.kernel} {
  return
}

// -----

// Selections join if they skip and compare alike, and hold each field once.
// CHECK-LABEL: @selections(
// CHECK:       :2 = reduc.reduce %arg0 dims [0] best 2
// CHECK:         reduc.yield %{{.*}}, %{{.*}} : i64, i64
// CHECK:         arith.cmpi sgt
// CHECK-NOT:     arith.cmpi
// CHECK:       = reduc.reduce %arg0 dims [0] best 2
// CHECK:         arith.cmpi slt
!top = tensor<2xi64>
func.func @selections(%a: tensor<?xi64>, %none: i64) -> (!top, !top, !top) {
  %largest = reduc.reduce %a dims [0] best 2
    beats(%l: i64, %r: i64) { %c = arith.cmpi sgt, %l, %r : i64  reduc.yield %c : i1 }
    vacant { reduc.yield %none : i64 } : tensor<?xi64> -> !top
  %where = reduc.reduce %a dims [0] best 2
    map(%x: i64) { %p = reduc.position  reduc.yield %x, %p : i64, i64 }
    beats(%l: i64, %i: i64, %r: i64, %j: i64) { %c = arith.cmpi sgt, %l, %r : i64  reduc.yield %c : i1 }
    finish(%x: i64, %p: i64) { reduc.yield %p : i64 }
    vacant { reduc.yield %none : i64 } : tensor<?xi64> -> !top
  %smallest = reduc.reduce %a dims [0] best 2
    beats(%l: i64, %r: i64) { %c = arith.cmpi slt, %l, %r : i64  reduc.yield %c : i1 }
    vacant { reduc.yield %none : i64 } : tensor<?xi64> -> !top
  return %largest, %where, %smallest : !top, !top, !top
}
