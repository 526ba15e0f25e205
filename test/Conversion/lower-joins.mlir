// A join becomes a loop over its distances, in which states travel as 32-bit words.

// RUN: reduc-opt %s --split-input-file --reduc-lower-joins | FileCheck %s --implicit-check-not=reduc.join

// Every thread passes its words, by shuffles within a warp and else between two barriers.
// Only the combine depends on the reach, and a thread's own state is on its left.
// CHECK-LABEL: @doubles(
// CHECK:       scf.while (%{{.+}} = %arg1, %{{.+}} = %arg0)
// CHECK-NEXT:    arith.cmpi slt, %{{.+}}, %arg2
// CHECK:       ^bb0(%[[DISTANCE:.+]]: i64, %[[OWN:.+]]: f64):
// CHECK:         %[[IN_WARP:.+]] = arith.cmpi slt, %[[DISTANCE]], %c32_i64
// CHECK:         scf.if %[[IN_WARP]] -> (i32, i32)
// CHECK-COUNT-2:   gpu.shuffle down
// CHECK:         } else {
// CHECK:           reduc.local 2048
// CHECK-COUNT-2:   reduc.store
// CHECK:           gpu.barrier
// CHECK-COUNT-2:   reduc.load
// CHECK:           gpu.barrier
// CHECK:         %[[OTHER:.+]] = arith.bitcast %{{.+}} : i64 to f64
// CHECK:         %[[REACHES:.+]] = arith.cmpi slt, %[[DISTANCE]], %arg3
// CHECK:         scf.if %[[REACHES]]
// CHECK-NEXT:      arith.subf %[[OWN]], %[[OTHER]]
// CHECK:         } else {
// CHECK-NEXT:      scf.yield %[[OWN]]
// CHECK:         arith.muli %[[DISTANCE]], %c2_i64
func.func @doubles(%x: f64, %width: i64, %span: i64, %reach: i64) -> f64
    attributes {reduc.kernel, reduc.thread} {
  %all = reduc.join %x from %width to %span within %reach : f64 {
  ^bb0(%left: f64, %right: f64):
    %difference = arith.subf %left, %right : f64
    reduc.yield %difference : f64
  }
  return %all : f64
}

// -----

// A state of 32 words takes two turns through half the memory, and is combined in its lanes.
// CHECK-LABEL:    @lanes(
// CHECK-COUNT-32: gpu.shuffle
// CHECK:          reduc.local 16384
// CHECK-COUNT-4:  gpu.barrier
// CHECK-NOT:      gpu.barrier
// CHECK:          arith.xori {{.*}} : vector<16xi64>
func.func @lanes(%x: vector<16xi64>, %n: i64) -> vector<16xi64> attributes {reduc.kernel, reduc.thread} {
  %all = reduc.join %x from %n to %n within %n : vector<16xi64> {
  ^bb0(%left: i64, %right: i64):
    %both = arith.xori %left, %right : i64
    reduc.yield %both : i64
  }
  return %all : vector<16xi64>
}
