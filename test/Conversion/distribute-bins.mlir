// The form of a reducer's regions decides the route of its bins.

// RUN: reduc-opt %s --reduc-distribute | FileCheck %s --check-prefix=ROUTE
// RUN: reduc-opt %s --reduc-distribute | FileCheck %s

!keys = tensor<1000xi32>
!rows = tensor<1000xf32>
!bins = tensor<?xf32>

// A sum adds to a slot in shared memory if it gets one, and else to the table. A key past
// the end is reported.
// ROUTE-LABEL: func.func @sum(
// ROUTE-NEXT:    clear @sum_0_clear main @sum_0 finish @sum_0_finish reports{{$}}
// ROUTE-NEXT:    grid atomics
// CHECK-LABEL: func.func @sum_0(
// CHECK:         %[[TAGS:.+]] = reduc.local
// CHECK:         gpu.barrier
// CHECK:         reduc.atomic maxu %report[
// CHECK:         reduc.atomic swap_if %[[TAGS]][
// CHECK:         reduc.atomic add %{{[0-9]+}}[{{.*}} : f64
// CHECK:         reduc.atomic add %arg1[{{.*}} : f64
// CHECK:         gpu.barrier
// CHECK:         reduc.atomic add %arg1[{{.*}} : f64
func.func @sum(%keys: !keys, %a: !rows, %n: i64) -> !bins {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.addf } : !keys, !rows -> !bins
  return %r : !bins
}

// A count takes 32 bits in the cache. Lenient keys leave nothing to report.
// ROUTE-LABEL: func.func @count(
// ROUTE:         finish @count_0_finish{{$}}
// ROUTE-NEXT:    grid atomics
// CHECK-LABEL: func.func @count_0(
// CHECK:         reduc.atomic add %{{[0-9]+}}[{{.*}} : i32
// CHECK:         reduc.atomic add %arg1[{{.*}} : i64
func.func @count(%keys: !keys, %n: i64) -> tensor<?xi64> {
  %zero = arith.constant 0 : i64
  %r = reduc.bin %keys dims [0] into(%n : i64) lenient
    map(%key: i32) {
      %one = arith.constant 1 : i64
      reduc.yield %one at(%key : i32) : i64
    }
    combine { arith.addi } empty { reduc.yield %zero : i64 } : !keys -> tensor<?xi64>
  return %r : tensor<?xi64>
}

// A float maximum is an integer one, which is tried only if a read shows that it could win.
// ROUTE-LABEL: func.func @maximum(
// ROUTE:         grid atomics
// CHECK-LABEL: func.func @maximum_0(
// CHECK:         reduc.atomic load %arg1[%[[AT:.+]]] : i32
// CHECK:         scf.if
// CHECK-NEXT:      reduc.atomic maxs %arg1[%[[AT]]]
func.func @maximum(%keys: !keys, %a: !rows, %n: i64) -> !bins {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.maximumf } : !keys, !rows -> !bins
  return %r : !bins
}

// A product has no atomic, and swaps until it succeeds.
// ROUTE-LABEL: func.func @product(
// ROUTE:         grid atomics
// CHECK-LABEL: func.func @product_0(
// CHECK:         reduc.atomic load %arg1[%[[AT:.+]]] : i64
// CHECK:         scf.while
// CHECK:           arith.mulf {{.*}} : f64
// CHECK:           reduc.atomic swap_if %arg1[%[[AT]]]
func.func @product(%keys: !keys, %a: !rows, %n: i64) -> !bins {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.mulf } : !keys, !rows -> !bins
  return %r : !bins
}

// The first row has the least number. Its value is not read until the scan is over.
// ROUTE-LABEL: func.func @first(
// ROUTE:         grid winners
// CHECK-LABEL: func.func @first_0(
// CHECK-NOT:     f32
// CHECK:         reduc.atomic minu %arg1[{{.*}} : i32
// CHECK-NOT:     f32
// CHECK:       func.func @first_0_finish(
// CHECK:         reduc.load %input[{{.*}} : f32
func.func @first(%keys: !keys, %a: !rows, %n: i64) -> !bins {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) associative
    combine(%left: f32, %right: f32) { reduc.yield %left : f32 } : !keys, !rows -> !bins
  return %r : !bins
}

// ROUTE-LABEL: func.func @last(
// ROUTE:         grid winners
// CHECK-LABEL: func.func @last_0(
// CHECK:         reduc.atomic maxs %arg1[{{.*}} : i32
func.func @last(%keys: !keys, %a: !rows, %n: i64) -> !bins {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) associative
    combine(%left: f32, %right: f32) { reduc.yield %right : f32 } : !keys, !rows -> !bins
  return %r : !bins
}

// A combine that selects whole states has one word, with the row's number and what decides.
// ROUTE-LABEL: func.func @at_peak(
// ROUTE:         grid winners
// ROUTE-NEXT:    stateBytes = 8 :
// CHECK-LABEL: func.func @at_peak_0(
// CHECK-NOT:     f64
// CHECK:         reduc.atomic swap_if %arg1[{{.*}} : i64
func.func @at_peak(%keys: !keys, %a: !rows, %b: tensor<1000xf64>, %n: i64) -> (!bins, tensor<?xf64>) {
  %r:2 = reduc.bin %keys, %a, %b dims [0] into(%n : i64) associative
    combine(%x: f32, %p: f64, %y: f32, %q: f64) {
      %wins = arith.cmpf ogt, %y, %x : f32
      %peak = arith.select %wins, %y, %x : f32
      %other = arith.select %wins, %q, %p : f64
      reduc.yield %peak, %other : f32, f64
    } : !keys, !rows, tensor<1000xf64> -> !bins, tensor<?xf64>
  return %r#0, %r#1 : !bins, tensor<?xf64>
}

// The best n have such a word for each place.
// ROUTE-LABEL: func.func @best(
// ROUTE:         grid winners
// ROUTE-NEXT:    stateBytes = 24 :
func.func @best(%keys: !keys, %a: !rows, %n: i64, %none: f32) -> tensor<?x3xf32> {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) best 3
    beats(%x: f32, %y: f32) {
      %more = arith.cmpf ogt, %x, %y : f32
      reduc.yield %more : i1
    }
    vacant { reduc.yield %none : f32 } : !keys, !rows -> tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}

// Any other op has its rows sorted by key. Threads share a long bin, and so there is a merge.
// ROUTE-LABEL: func.func @any(
// ROUTE-NEXT:    main @any_0 merge @any_0_merge finish
// ROUTE-SAME:    steps [@any_0_count, @any_0_sum, @any_0_scatter, @any_0_gather]
// ROUTE-NEXT:    grid partition
// CHECK-LABEL: func.func @any_0_scatter(
// CHECK:         reduc.peers
// CHECK-LABEL: func.func @any_0_gather(
// CHECK-NOT:     reduc.atomic
// CHECK:         arith.mulf
// CHECK-NOT:     reduc.atomic
// CHECK:       func.func @any_0_merge(
func.func @any(%keys: !keys, %a: !rows, %n: i64) -> !bins {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) commutative
    combine(%p: f32, %q: f32) {
      %sum = arith.addf %p, %q : f32
      %both = arith.mulf %p, %q : f32
      %either = arith.subf %sum, %both : f32
      reduc.yield %either : f32
    } : !keys, !rows -> !bins
  return %r : !bins
}

// A fold has none, and takes no atomics even where its op has one.
// ROUTE-LABEL: func.func @fold(
// ROUTE-NEXT:    main @fold_0 finish
// ROUTE-NEXT:    grid partition
func.func @fold(%keys: !keys, %a: !rows, %n: i64) -> !bins {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) fold combine { arith.addf } : !keys, !rows -> !bins
  return %r : !bins
}
