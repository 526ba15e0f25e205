// Each stage becomes a module, whose functions reduce chunks and merge them.

// RUN: reduc-opt %s --split-input-file --reduc-partition | FileCheck %s
// RUN: not reduc-opt %s --split-input-file --reduc-order-loops --reduc-partition 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LATE

// LATE: error: 'reduc.launch' op cannot be taken apart

// A float sum travels as float64. Init and finish wait for the whole, so that
// they apply once.
// CHECK-LABEL: module @norms_0 {{.*}}<order commutative>
// CHECK:       @run(
// CHECK-NEXT:    reduc.reduce %arg0 dims [0] init(%arg1 : f32)
// CHECK:       @partial({{.*}}) -> (tensor<?xi1>, tensor<?xf64>)
// CHECK-NEXT:    reduc.reduce %arg0 dims [0]{{$}}
// CHECK-NOT:     math.sqrt
// CHECK:       @merge(
// CHECK-NEXT:    reduc.map
// CHECK:           arith.addf {{.*}} : f64
// CHECK-NOT:     math.sqrt
// CHECK:       @finish(
// CHECK:         reduc.reduce {{.*}} fold init(%arg0 : f32)
// CHECK:           arith.addf {{.*}} : f64
// CHECK:           arith.truncf
// CHECK-NEXT:      math.sqrt
func.func @norms(%a: tensor<?x?xf32>, %start: f32) -> tensor<?xf32> {
  %r = reduc.reduce %a dims [0] init(%start : f32) map { math.absf } combine { arith.addf }
    finish { math.sqrt } : tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A fold takes its init first, and each later chunk starts from the state.
// CHECK-LABEL: module @difference_0 {{.*}}<order fold>
// CHECK:       @partial(
// CHECK-NEXT:    reduc.reduce %arg0 dims [0] init(%arg1 : i64)
// CHECK-NOT:   @merge
// CHECK:       @resume({{.*}}, %[[ANY:.+]]: tensor<i1>, %[[STATE:.+]]: tensor<i64>)
// CHECK-NEXT:    reduc.reduce %arg0 dims [0] fold init(%[[ANY]], %[[STATE]] :
// CHECK-NOT:   @merge
// CHECK:       @finish(
// CHECK:         reduc.reduce {{.*}} fold{{$}}
func.func @difference(%a: tensor<?xi64>, %start: i64) -> tensor<i64> {
  %r = reduc.reduce %a dims [0] init(%start : i64) combine { arith.subi } : tensor<?xi64> -> tensor<i64>
  return %r : tensor<i64>
}

// -----

// A position counts within its box, so a merge adds the earlier box's span.
// CHECK-LABEL: module @last_position_0 {{.*}}<order associative>
// CHECK:       @partial(
// CHECK:           %[[OWN:.+]] = reduc.position
// CHECK-NEXT:      reduc.yield %[[OWN]] if
// CHECK:       @merge(%[[SPAN:[^:]+]]: i64,
// CHECK-NEXT:    reduc.map {{.*}}: i1, %[[LATER:[^:]+]]: i64) {
// CHECK-NEXT:      arith.addi %[[LATER]], %[[SPAN]]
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

// Arithmetic on positions cannot be renumbered, so a chunk is told its start.
// CHECK-LABEL: module @moment_0 {{.*}}<order fold>
// CHECK:       @partial(%arg0: tensor<?xi64>, %[[START:.+]]: i64)
// CHECK:           %[[OWN:.+]] = reduc.position
// CHECK-NEXT:      arith.addi %[[OWN]], %[[START]]
func.func @moment(%a: tensor<?xi64>) -> tensor<i64> {
  %r = reduc.reduce %a dims [0]
    map(%x: i64) {
      %p = reduc.position
      %term = arith.muli %x, %p : i64
      reduc.yield %term : i64
    }
    combine { arith.addi } : tensor<?xi64> -> tensor<i64>
  return %r : tensor<i64>
}

// -----

// The best n of two boxes are the best of both sides' places.
// CHECK-LABEL: module @latest_0 {{.*}}<order associative>
// CHECK:       @merge({{.*}}: tensor<1x2xi64>) -> (tensor<2xi1>, tensor<2xi64>)
// CHECK:         reduc.reduce {{.*}} dims [-2, -1] best 2 latest
// CHECK:       @finish(%[[NONE:[^:]+]]: i64,
// CHECK-NEXT:    reduc.map
// CHECK:           arith.select %{{.+}}, %[[NONE]],
func.func @latest(%a: tensor<?xi64>, %none: i64) -> tensor<2xi64> {
  %r = reduc.reduce %a dims [0] best 2 latest vacant { reduc.yield %none : i64 } : tensor<?xi64> -> tensor<2xi64>
  return %r : tensor<2xi64>
}

// -----

// A map has nothing to merge.
// CHECK-LABEL: module @above_least_0
// CHECK:       module @above_least_1
// CHECK-NEXT:  @run(%arg0: tensor<?xi32>, %arg1: tensor<1xi32>)
// CHECK-NEXT:    reduc.map %arg0, %arg1 { arith.subi }
// CHECK-NOT:   func.func
func.func @above_least(%a: tensor<?xi32>) -> tensor<?xi32> {
  %least = reduc.reduce %a dims [0] keepdims combine { arith.minsi } : tensor<?xi32> -> tensor<1xi32>
  %r = reduc.map %a, %least { arith.subi } : tensor<?xi32>, tensor<1xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}
