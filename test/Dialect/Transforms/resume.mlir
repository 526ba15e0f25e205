// Each reduction over the rows becomes a bin, or else the function is refused.

// RUN: reduc-opt %s --split-input-file --reduc-resume --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not='= reduc.reduce' --implicit-check-not='= reduc.bin'

// A chunk is reduced on its own to a state, if it has one, and a sum stays in
// float64. Init and finish move to the bin, so that they apply once.
// CHECK-LABEL: @norms(
// CHECK:       %[[CHUNK:.+]]:2 = reduc.reduce %arg0 dims [0] keepdims{{$}}
// CHECK-NEXT:    map { math.absf }
// CHECK-NEXT:    combine { arith.addf }
// CHECK:         -> tensor<1x?xi1>, tensor<1x?xf64>
// CHECK:       = reduc.bin %[[CHUNK]]#0, %[[CHUNK]]#1 dims [0] commutative init(%arg1 : f32)
// CHECK:         map(%[[ANY:.+]]: i1, %[[SUM:.+]]: f64) {
// CHECK-NEXT:      reduc.yield %[[ANY]], %[[SUM]] if %[[ANY]]
// CHECK:         finish
// CHECK-NEXT:      arith.truncf
// CHECK-NEXT:      math.sqrt
func.func @norms(%a: tensor<?x?xf32>, %start: f32) -> tensor<?xf32> {
  %r = reduc.reduce %a dims [0] init(%start : f32) map { math.absf } combine { arith.addf }
    finish { math.sqrt } : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A position counts from its chunk's start, so the bin adds that.
// CHECK-LABEL: @last_position(
// CHECK:       = reduc.reduce
// CHECK:       = reduc.bin
// CHECK-NEXT:    map(%{{.+}}: i1, %[[OWN:.+]]: i64) {
// CHECK:           %[[START:.+]] = reduc.position
// CHECK:           arith.addi %[[START]], %[[OWN]]
// CHECK:         positions = array<i64: 1>
func.func @last_position(%a: tensor<?xi1>) -> tensor<i64> {
  %r = reduc.reduce %a dims [0] associative
    map(%x: i1) {
      %p = reduc.position
      reduc.yield %p if %x : i64
    }
    combine(%p: i64, %q: i64) { reduc.yield %q : i64 } : tensor<?xi1> -> tensor<i64>
  return %r : tensor<i64>
}

// -----

// A fold, the best n, and arithmetic on positions go to the bin row by row.
// CHECK-LABEL: @row_by_row(
// CHECK:       = reduc.bin %arg0 dims [0]{{$}}
// CHECK-NEXT:    combine { arith.subi }
// CHECK:       = reduc.bin %arg0 dims [0] best 2 latest
// CHECK:       = reduc.bin %arg0 dims [0]{{$}}
// CHECK:           reduc.position
func.func @row_by_row(%a: tensor<?xi64>, %none: i64) -> (tensor<i64>, tensor<2xi64>, tensor<i64>) {
  %0 = reduc.reduce %a dims [0] combine { arith.subi } : tensor<?xi64> -> tensor<i64>
  %1 = reduc.reduce %a dims [0] best 2 latest vacant { reduc.yield %none : i64 } : tensor<?xi64> -> tensor<2xi64>
  %2 = reduc.reduce %a dims [0]
    map(%x: i64) {
      %p = reduc.position
      %moment = arith.muli %x, %p : i64
      reduc.yield %moment : i64
    } combine { arith.addi } : tensor<?xi64> -> tensor<i64>
  return %0, %1, %2 : tensor<i64>, tensor<2xi64>, tensor<i64>
}

// -----

// What is within a row, is a bin already, or reads the totals is left alone.
// CHECK-LABEL: @left_alone(
// CHECK:       %[[KEYS:.+]] = reduc.reduce %arg0 dims [1]{{$}}
// CHECK:       %[[BINS:.+]] = reduc.bin %[[KEYS]], %[[KEYS]] dims [0] into(%arg1 : i64){{$}}
// CHECK:       = reduc.reduce %[[BINS]] dims [0]{{$}}
func.func @left_alone(%a: tensor<?x?xi32>, %n: i64) -> tensor<i32> {
  %keys = reduc.reduce %a dims [1] combine { arith.maxsi } : tensor<?x?xi32> -> tensor<?xi32>
  %bins = reduc.bin %keys, %keys dims [0] into(%n : i64) combine { arith.addi }
    : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  %r = reduc.reduce %bins dims [0] combine { arith.maxsi } : tensor<?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// expected-error @+1 {{cannot take its rows in chunks: a reduction of the rows feeds an expression over them}}
func.func @two_passes(%a: tensor<?xf32>) -> tensor<f32> {
  %peak = reduc.reduce %a dims [0] combine { arith.maximumf } : tensor<?xf32> -> tensor<f32>
  %r = reduc.reduce %peak, %a dims [0] map { arith.subf } combine { arith.addf }
    : tensor<f32>, tensor<?xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// expected-error @+1 {{cannot take its rows in chunks: an init is computed from the rows}}
func.func @rows_as_init(%a: tensor<?xf32>, %b: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = reduc.reduce %b dims [0] init(%a : tensor<?xf32>) combine { arith.addf } : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// expected-error @+1 {{cannot take its rows in chunks: the first dim of a chunk is broadcast against a later dim}}
func.func @rows_as_columns(%a: tensor<?xf32>, %b: tensor<?x?xf32>) -> tensor<f32> {
  %r = reduc.reduce %a, %b dims [0, 1] map { arith.mulf } combine { arith.addf }
    : tensor<?xf32>, tensor<?x?xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// expected-error @+1 {{cannot take its rows in chunks: a result keeps their dim, which is the first}}
func.func @rows_kept(%a: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = reduc.reduce %a dims [1] combine { arith.addf } : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}
