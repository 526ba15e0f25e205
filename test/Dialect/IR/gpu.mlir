// What a GPU's launches and kernels add survives printing, in custom and generic form.

// RUN: reduc-opt %s | reduc-opt | FileCheck %s
// RUN: reduc-opt %s --mlir-print-op-generic | reduc-opt | FileCheck %s

// An alignment of 16 goes without saying.
// CHECK-LABEL: @layouts
// CHECK-SAME:  #reduc.layout<shape [8] strides [4] swapped aligned 2>
// CHECK-SAME:  #reduc.layout<shape [] strides [] immediate aligned 4 value 12>
// CHECK-SAME:  #reduc.layout<shape [8] strides [4]>
func.func private @layouts(
    tensor<?xf32> {reduc.layout = #reduc.layout<shape [8] strides [4] swapped aligned 2>},
    i32 {reduc.layout = #reduc.layout<shape [] strides [] immediate aligned 4 value 12>})
    -> (tensor<?xf32> {reduc.layout = #reduc.layout<shape [8] strides [4] aligned 16>})

// A grid with every clause, and then with the fewest.
// CHECK-LABEL: @grids
// CHECK:       merged immediate [1] grid teams joined lanes 2 ragged run 4 ragged batch 8 wide aligned [16, 1, 8]>
// CHECK:       #reduc.plan<{{ ?}}grid teams aligned [4, 4]>
func.func @grids(%a: tensor<?x?xf32>, %b: tensor<1xf32>, %s: i8) {
  %0 = reduc.launch %a scalars %s main @kernel merge @kernel
    #reduc.plan<kept [0] runs 2 to ? strides [?, 0, 4, 0], reduced [1] runs 4 to ? strides [4, 0, 0, 1]
                lanes 0 merged immediate [1]
                grid teams joined lanes 2 ragged run 4 ragged batch 8 wide aligned [16, 1, 8]>
    commutative dims [1] {stateBytes = 8} : tensor<?x?xf32> scalars i8 -> tensor<?xf32>
  %1 = reduc.launch %b main @kernel #reduc.plan<grid teams lanes 1 run 1 batch 1 aligned [4, 4]>
    fold dims [0] {stateBytes = 8} : tensor<1xf32> -> tensor<f32>
  return
}

// CHECK-LABEL: @partition
// CHECK-NEXT:  finish @kernel steps [@kernel, @kernel, @kernel, @kernel] reports
// CHECK-NEXT:  bins 1 grid partition aligned [8, 8]>
func.func @partition(%a: tensor<?xi64>, %n: i32) {
  %0 = reduc.launch %a into (%n : i32) clear @kernel main @kernel finish @kernel
    steps [@kernel, @kernel, @kernel, @kernel] reports
    #reduc.plan<reduced [0] runs 1 to ? strides [8, 0, 0, 0, 0], kept [1] runs 1 to ? strides [0, 8, 0, 1, 0]
                bins 1 grid partition aligned [8, 8]>
    fold dims [0] {stateBytes = 8} : tensor<?xi64> -> tensor<?xi64>
  return
}

// CHECK-LABEL: func.func @kernel
// CHECK-NEXT:  %[[X:.+]] = reduc.load %arg1[%arg2] swapped aligned 16 : i32
// CHECK-NEXT:  reduc.store %[[X]], %arg1[%arg3] aligned 1 : i32
// CHECK-NEXT:  %[[PEERS:.+]] = reduc.peers %[[X]]
// CHECK-NEXT:  %[[SEEN:.+]] = reduc.atomic load %arg1[%arg2] : i32
// CHECK-NEXT:  reduc.atomic swap_if %arg1[%arg2] (%[[SEEN]], %[[PEERS]] : i32, i32) : i32
// CHECK-NEXT:  reduc.atomic maxu %arg1[%arg2] (%arg3 : i64) : i64
func.func @kernel(%frame: !reduc.ptr, %table: !reduc.ptr, %at: i64, %end: i64) {
  %x = reduc.load %table[%at] swapped aligned 16 : i32
  reduc.store %x, %table[%end] aligned 1 : i32
  %peers = reduc.peers %x
  %seen = reduc.atomic load %table[%at] : i32
  %found = reduc.atomic swap_if %table[%at] (%seen, %peers : i32, i32) : i32
  %largest = reduc.atomic maxu %table[%at] (%end : i64) : i64
  return
}

// The region of a join takes scalars, whatever lanes its state has.
// CHECK-LABEL: @join
// CHECK-NEXT:  %{{.+}}:2 = reduc.join %arg0, %arg1 from %arg2 to %arg3 within %arg4 : vector<4xf32>, vector<4xi8> {
// CHECK-NEXT:  ^bb0(%[[X:.+]]: f32, %{{.+}}: i8, %{{.+}}: f32, %[[J:.+]]: i8):
// CHECK-NEXT:    reduc.yield %[[X]], %[[J]] : f32, i8
func.func @join(%xs: vector<4xf32>, %is: vector<4xi8>, %width: i64, %span: i64, %reach: i64) {
  %all:2 = reduc.join %xs, %is from %width to %span within %reach : vector<4xf32>, vector<4xi8> {
  ^bb0(%x: f32, %i: i8, %y: f32, %j: i8):
    reduc.yield %x, %j : f32, i8
  }
  return
}

// A start that may not count can do without elements, in a loop that is cold.
// CHECK-LABEL: @share
// CHECK-NEXT:  reduc.chain commutative (%{{.+}} = %arg0 to %arg0 runs 0 to ?) from %arg0 if %arg1 cold : i64
func.func @share(%n: i64, %started: i1) {
  %r = reduc.chain commutative (%i = %n to %n runs 0 to ?) from %n if %started cold : i64 {
    reduc.yield %i : i64
  } combine { arith.addi }
  return
}
