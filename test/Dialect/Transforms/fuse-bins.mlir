// Bins take in maps as reductions do, and join only those with the same keys.

// RUN: reduc-opt %s --reduc-fuse -o %t
// RUN: FileCheck %s < %t --implicit-check-not='= reduc.bin' --implicit-check-not='= reduc.reduce' \
// RUN:   --implicit-check-not=reduc.map

// A second run finds nothing more to do.
// RUN: reduc-opt %t --reduc-fuse | diff %t -

// For a GPU, bins still take in their maps, but stay apart.
// RUN: reduc-opt %s --reduc-fuse=join-bins=false | FileCheck %s --check-prefix=APART
// APART-LABEL:   @inlined(
// APART-NOT:     reduc.map
// APART-LABEL:   @same_keys(
// APART-COUNT-2: %{{[0-9]+}} = reduc.bin
// APART-LABEL:   @computed_keys(

!keys = tensor<8xi32>
!rows = tensor<8xf32>
!bins = tensor<?xf32>

// Keys are inlined as values are. A map of the results joins finish, and vacant too.
// CHECK-LABEL: @inlined(
// CHECK:       = reduc.bin %arg0 dims [0] into(%arg1 : i64)
// CHECK-NEXT:    map(%[[X:.+]]: f32) {
// CHECK-NEXT:      %[[KEY:.+]] = arith.fptosi %[[X]] {reduc.loose}
// CHECK-NEXT:      reduc.yield %[[X]] at(%[[KEY]] : i32)
// CHECK:         combine { arith.maximumf }
// CHECK-NEXT:    finish
// CHECK:           arith.extf
// CHECK:         vacant {
// CHECK:           reduc.yield %{{.+}} : f64
func.func @inlined(%a: !rows, %n: i64) -> tensor<?xf64> {
  %keys = reduc.map %a (%x: f32) {
    %key = arith.fptosi %x {reduc.loose} : f32 to i32
    reduc.yield %key : i32
  } : !rows -> !keys
  %peaks = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.maximumf } : !keys, !rows -> !bins
  %wide = reduc.map %peaks (%x: f32) {
    %y = arith.extf %x : f32 to f64
    reduc.yield %y : f64
  } : !bins -> tensor<?xf64>
  return %wide : tensor<?xf64>
}

// CHECK-LABEL: @same_keys(
// CHECK:       %{{.+}}:2 = reduc.bin %arg0, %arg1, %arg2 dims [0] into(%arg3 : i64) commutative
// CHECK-NEXT:    map(%[[KEY:.+]]: i32, %[[A:.+]]: f32, %[[B:.+]]: f32) {
// CHECK-NEXT:      reduc.yield %[[A]], %[[B]] at(%[[KEY]] : i32)
func.func @same_keys(%keys: !keys, %a: !rows, %b: !rows, %n: i64) -> (!bins, !bins) {
  %0 = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.addf } : !keys, !rows -> !bins
  %1 = reduc.bin %keys, %b dims [0] into(%n : i64) combine { arith.maximumf } : !keys, !rows -> !bins
  return %0, %1 : !bins, !bins
}

// Keys are the same if they are computed alike, and the third's are not.
// CHECK-LABEL: @computed_keys(
// CHECK:       %{{.+}}:2 = reduc.bin
// CHECK:         arith.subi
// CHECK-NOT:     arith.subi
// CHECK:       %{{[0-9]+}} = reduc.bin
func.func @computed_keys(%i: !keys, %j: !keys, %a: !rows, %n: i64) -> (!bins, !bins, !bins) {
  %ij = reduc.map %i, %j { arith.subi } : !keys, !keys -> !keys
  %again = reduc.map %i, %j { arith.subi } : !keys, !keys -> !keys
  %ji = reduc.map %j, %i { arith.subi } : !keys, !keys -> !keys
  %0 = reduc.bin %ij, %a dims [0] into(%n : i64) combine { arith.addf } : !keys, !rows -> !bins
  %1 = reduc.bin %again, %a dims [0] into(%n : i64) combine { arith.mulf } : !keys, !rows -> !bins
  %2 = reduc.bin %ji, %a dims [0] into(%n : i64) combine { arith.addf } : !keys, !rows -> !bins
  return %0, %1, %2 : !bins, !bins, !bins
}

// Each differs from the first in one way.
// CHECK-LABEL:   @apart(
// CHECK-COUNT-5: %{{[0-9]+}} = reduc.bin
// CHECK:         = reduc.reduce
func.func @apart(%i: !keys, %j: !keys, %a: !rows, %n: i64, %m: i64)
    -> (!bins, !bins, !bins, !bins, !bins, tensor<f32>) {
  %0 = reduc.bin %i, %a dims [0] into(%n : i64) combine { arith.addf } : !keys, !rows -> !bins
  %1 = reduc.bin %j, %a dims [0] into(%n : i64) combine { arith.addf } : !keys, !rows -> !bins
  %2 = reduc.bin %i, %a dims [0] into(%m : i64) combine { arith.addf } : !keys, !rows -> !bins
  %3 = reduc.bin %i, %a dims [0] into(%n : i64) lenient combine { arith.addf } : !keys, !rows -> !bins
  %4 = reduc.bin %i, %a dims [0] into(%n : i64) fold combine { arith.addf } : !keys, !rows -> !bins
  %5 = reduc.reduce %a dims [0] combine { arith.addf } : !rows -> tensor<f32>
  return %0, %1, %2, %3, %4, %5 : !bins, !bins, !bins, !bins, !bins, tensor<f32>
}

// A row that both skip stays skipped, so that its key cannot be an error.
// CHECK-LABEL: @skipping(
// CHECK:       %{{.+}}:2 = reduc.bin
// CHECK-DAG:     %[[FINITE:.+]] = math.isfinite
// CHECK-DAG:     %[[NAN:.+]] = math.isnan
// CHECK:         %[[EITHER:.+]] = arith.ori %[[FINITE]], %[[NAN]]
// CHECK:         reduc.yield {{.*}} if %[[EITHER]]
func.func @skipping(%keys: !keys, %a: !rows, %n: i64) -> (!bins, !bins) {
  %0 = reduc.bin %keys, %a dims [0] into(%n : i64)
    map(%key: i32, %x: f32) {
      %keep = math.isfinite %x : f32
      reduc.yield %x at(%key : i32) if %keep : f32
    } combine { arith.addf } : !keys, !rows -> !bins
  %1 = reduc.bin %keys, %a dims [0] into(%n : i64)
    map(%key: i32, %x: f32) {
      %keep = math.isnan %x : f32
      reduc.yield %x at(%key : i32) if %keep : f32
    } combine { arith.addf } : !keys, !rows -> !bins
  return %0, %1 : !bins, !bins
}
