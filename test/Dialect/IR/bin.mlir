// What reduc.bin adds to reduc.reduce survives printing, in custom and generic form.

// RUN: reduc-opt %s | reduc-opt | FileCheck %s
// RUN: reduc-opt %s --mlir-print-op-generic | reduc-opt | FileCheck %s

// Without map, a short combine is of the inputs after the keys.
// CHECK-LABEL: @shortest
// CHECK-NEXT:  reduc.bin %arg0, %arg1 dims [0] into(%arg2 : i64){{$}}
// CHECK-NEXT:    combine { arith.addf } : tensor<?xi32>, tensor<?xf32> -> tensor<?xf32>
func.func @shortest(%keys: tensor<?xi32>, %a: tensor<?xf32>, %n: i64) {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.addf }
    : tensor<?xi32>, tensor<?xf32> -> tensor<?xf32>
  return
}

// The bins stand where the first of the dims was, and a constant size is static.
// CHECK-LABEL: @two_keys
// CHECK:       dims [1, -1] into(%c7_i8, %arg1 : i8, i32) lenient associative init(%arg2 : i16)
// CHECK-NEXT:    map(%[[X:.+]]: i16) {
// CHECK-NEXT:      %[[P:.+]] = reduc.position
// CHECK-NEXT:      reduc.yield %[[X]] at(%[[X]], %[[P]] : i16, i64) if %arg3 : i16
// CHECK:         -> tensor<2x7x?x4xi16>
func.func @two_keys(%a: tensor<2x3x4x5xi16>, %n: i32, %start: i16, %keep: i1) {
  %seven = arith.constant 7 : i8
  %r = reduc.bin %a dims [1, -1] init(%start : i16) lenient associative into(%seven, %n : i8, i32)
    map(%x: i16) {
      %p = reduc.position
      reduc.yield %x at(%x, %p : i16, i64) if %keep : i16
    } combine { arith.maxsi } : tensor<2x3x4x5xi16> -> tensor<2x7x?x4xi16>
  return
}

// CHECK-LABEL: @best
// CHECK-NEXT:  dims [0] into(%arg2 : i64) best 2 latest
// CHECK:         -> tensor<?x2xf32>
func.func @best(%keys: tensor<?xi32>, %a: tensor<?xf32>, %n: i64, %none: f32) {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) best 2 latest
    vacant { reduc.yield %none : f32 } : tensor<?xi32>, tensor<?xf32> -> tensor<?x2xf32>
  return
}

// CHECK-LABEL: @one_bin
// CHECK-NEXT:  reduc.bin %arg0 dims [0] keepdims{{$}}
// CHECK-NEXT:    combine { arith.minsi } {positions = array<i64: 0>} : tensor<?x3xi64> -> tensor<1x3xi64>
func.func @one_bin(%a: tensor<?x3xi64>) {
  %r = reduc.bin %a dims [0] keepdims combine { arith.minsi } {positions = array<i64: 0>}
    : tensor<?x3xi64> -> tensor<1x3xi64>
  return
}

// CHECK-LABEL: @expand
// CHECK-NEXT:  reduc.expand %arg0 : tensor<?xi8> -> tensor<?x1x1xi8>
func.func @expand(%keys: tensor<?xi8>) {
  %r = reduc.expand %keys : tensor<?xi8> -> tensor<?x1x1xi8>
  return
}

// The example of a size has a value.
// CHECK-LABEL: @example
// CHECK-SAME:  #reduc.layout<shape [] strides [] value 12>
func.func private @example(i64 {reduc.layout = #reduc.layout<shape [] strides [] value 12>})
