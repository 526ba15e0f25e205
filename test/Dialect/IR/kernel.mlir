// Launches and the ops of kernels survive printing, in custom and generic form.

// RUN: reduc-opt %s | reduc-opt | FileCheck %s
// RUN: reduc-opt %s --mlir-print-op-generic | reduc-opt | FileCheck %s

// A launch and a plan with every clause, and then with the fewest.
// CHECK-LABEL: @launches
// CHECK-NEXT: reduc.launch %arg0 init %arg1 scalars %arg2 split main @kernel merge @kernel empty @kernel
// CHECK-NEXT: #reduc.plan<reduced [0, 1] runs 1 to ? strides [?, 0, 0, 0, 1], kept [2] runs 16 to 63 strides [-4, 4, 0, 4, 0] lanes 1 strip 8 banded prefetch 512 lists merged maybe_empty swapped [0, 3] packed [1]>
// CHECK-NEXT: associative dims [0, 1] keepdims {stateBytes = 8 : i64, usesPosition} : tensor<?x?x?xf32> init tensor<?xf32> scalars i8 -> tensor<1x1x?xf32>
// CHECK-NEXT: reduc.launch %arg1 empty @kernel
// CHECK-NEXT: #reduc.plan<{{ ?}}empty>
// CHECK-NEXT: fold dims [0] {stateBytes = 4 : i64} : tensor<?xf32> -> tensor<f32>
func.func @launches(%a: tensor<?x?x?xf32>, %b: tensor<?xf32>, %s: i8) {
  %0 = reduc.launch %a init %b scalars %s split main @kernel merge @kernel empty @kernel
    #reduc.plan<reduced [0, 1] runs 1 to ? strides [?, 0, 0, 0, 1],
                kept [2] runs 16 to 63 strides [-4, 4, 0, 4, 0]
                lanes 1 strip 8 banded prefetch 512 lists merged maybe_empty swapped [0, 3] packed [1]>
    associative dims [0, 1] keepdims {stateBytes = 8, usesPosition}
    : tensor<?x?x?xf32> init tensor<?xf32> scalars i8 -> tensor<1x1x?xf32>
  %1 = reduc.launch %b empty @kernel #reduc.plan<empty>
    fold dims [0] {stateBytes = 4} : tensor<?xf32> -> tensor<f32>
  return
}

// A launch of bins has a loop for each size, and two more kernels.
// CHECK-LABEL: @table
// CHECK-NEXT: reduc.launch %arg0 into (%arg1 : i32) split clear @kernel main @kernel merge @kernel finish @kernel
// CHECK-NEXT: #reduc.plan<reduced [0] {{.*}}, kept [1] {{.*}} lanes 0 bins 1 hot merged maybe_empty>
func.func @table(%a: tensor<?xi64>, %n: i32) {
  %0 = reduc.launch %a into (%n : i32) split clear @kernel main @kernel merge @kernel finish @kernel
    #reduc.plan<reduced [0] runs 1 to ? strides [8, 0, 0, 0, 0], kept [1] runs 1 to ? strides [0, ?, 0, ?, 0]
                lanes 0 bins 1 hot merged maybe_empty>
    commutative dims [0] {stateBytes = 8} : tensor<?xi64> -> tensor<?xi64>
  return
}

// Parameters take their labels as names; memory is addressed by scalars or lanes.
// CHECK-LABEL: func.func @kernel
// CHECK-NEXT: %input = reduc.param "input" %arg0[1] : !reduc.ptr
// CHECK-NEXT: %stride = reduc.param "stride" %arg0[2] : i64
// CHECK-NEXT: %[[LOCAL:.+]] = reduc.local 64
// CHECK-NEXT: %[[AT:.+]] = reduc.offset [%arg2] by [%stride] : i64
// CHECK-NEXT: %[[X:.+]] = reduc.load %input[%[[AT]]] swapped : f64
// CHECK-NEXT: %high, %low = reduc.add_pair %[[X]], %[[X]], %[[X]], %[[X]] : f64
// CHECK-NEXT: reduc.store %high, %[[LOCAL]][%[[AT]]] swapped : f64
// CHECK-NEXT: %[[LANES:.+]] = reduc.offset [] by [] lanes [3, 8] by [%arg3, %stride] : vector<3x8xi64>
// CHECK-NEXT: %[[TILE:.+]] = reduc.load %input[%[[LANES]]] prefetch 4096 : vector<3x8xi8>
// CHECK-NEXT: %[[ROW:.+]] = reduc.row %[[TILE]][%arg2] : vector<3x8xi8>
// CHECK-NEXT: %[[NONE:.+]] = arith.trunci %[[ROW]]
// CHECK-NEXT: reduc.vacant_if %[[NONE]] : vector<8xi1>
// CHECK-NEXT: reduc.load %input[%[[LANES]]] packed : vector<3x8xi8>
// CHECK-NEXT: reduc.for_lanes %[[NONE]] : vector<8xi1> (%[[ROW]] : vector<8xi8>) {
// CHECK-NEXT: ^bb0(%[[LANE:.+]]: i8):
// CHECK-NEXT:   reduc.store %[[LANE]], %[[LOCAL]]
func.func @kernel(%frame: !reduc.ptr, %scratch: !reduc.ptr, %first: i64, %end: i64) {
  %0 = reduc.param "input" %frame[1] : !reduc.ptr
  %1 = reduc.param "stride" %frame[2] : i64
  %local = reduc.local 64
  %at = reduc.offset [%first] by [%1] : i64
  %x = reduc.load %0[%at] swapped : f64
  %high, %low = reduc.add_pair %x, %x, %x, %x : f64
  reduc.store %high, %local[%at] swapped : f64
  %lanes = reduc.offset [] by [] lanes [3, 8] by [%end, %1] : vector<3x8xi64>
  %tile = reduc.load %0[%lanes] prefetch 4096 : vector<3x8xi8>
  %row = reduc.row %tile[%first] : vector<3x8xi8>
  %none = arith.trunci %row : vector<8xi8> to vector<8xi1>
  reduc.vacant_if %none : vector<8xi1>
  %bits = reduc.load %0[%lanes] packed : vector<3x8xi8>
  reduc.for_lanes %none : vector<8xi1> (%row : vector<8xi8>) {
  ^bb0(%lane: i8):
    reduc.store %lane, %local[%at] : i8
  }
  return
}

// CHECK-LABEL: @listing
// CHECK-NEXT: %[[COUNT:.+]] = reduc.compact %arg0[%arg2 to %arg3] into %arg1[%arg2]
// CHECK-NEXT: reduc.prefetch %arg1[%[[COUNT]]]
func.func @listing(%keys: !reduc.ptr, %list: !reduc.ptr, %lo: i64, %hi: i64) {
  %count = reduc.compact %keys[%lo to %hi] into %list[%lo]
  reduc.prefetch %list[%count]
  return
}

// Loops over outputs, with open and fixed bounds.
// CHECK-LABEL: @each
// CHECK-NEXT: reduc.each %[[I:.+]] = %arg0 to %arg1 runs 1 to ? slot %{{[^ ]+}} {
// CHECK-NEXT:   reduc.each %{{.+}} = %[[I]] to %arg1 runs 3 slot %{{[^ ]+}} vectorize {
// CHECK-NEXT:   }
// CHECK-NEXT:   reduc.each {{.*}} vectorize once {
func.func @each(%lo: i64, %hi: i64) {
  reduc.each %i = %lo to %hi runs 1 to ? slot %s {
    reduc.each %j = %i to %hi runs 3 slot %t vectorize {}
    reduc.each %j = %i to %hi runs 3 slot %t vectorize once {}
  }
  return
}

// Chains with no loops, with every attribute, and with a block form.
// CHECK-LABEL: @chains
// CHECK-NEXT: reduc.chain fold () : vector<4xf32> {
// CHECK:      combine { arith.subf }
// CHECK-NEXT: reduc.chain commutative (%[[I:.+]] = %arg0 to %arg1 step 4 runs 1 to ?, %{{.+}} = %arg0 to %arg1 runs 3) from %arg0 if %arg2 neutral vectorize positions [0] ascending cold : i64 {
// CHECK-NEXT:   reduc.yield %[[I]] : i64
// CHECK:      reduc.chain associative (%{{.+}} = %arg0 to %arg1 runs 0 to 31) from %arg0 : i64 {
// CHECK:      block 64
// CHECK-NEXT: anchor { arith.minsi }
// CHECK-NEXT: terms(%{{.+}}: i64, %{{.+}}: i64) {
// CHECK:      close(%{{.+}}: i64, %{{.+}}: i64, %{{.+}}: i32) {
func.func @chains(%lo: i64, %hi: i64, %started: i1, %v: vector<4xf32>) {
  %0 = reduc.chain fold () : vector<4xf32> { reduc.yield %v : vector<4xf32> }
    combine { arith.subf }
  %1 = reduc.chain commutative (%i = %lo to %hi step 4 runs 1 to ?, %j = %lo to %hi runs 3)
    from %lo if %started neutral vectorize positions [0] ascending cold : i64 {
      reduc.yield %i : i64
    } combine { arith.minsi }
  %2 = reduc.chain associative (%i = %lo to %hi runs 0 to 31) from %lo : i64 {
      reduc.yield %i : i64
    } combine { arith.addi }
    block 64 anchor { arith.minsi }
    terms(%anchor: i64, %x: i64) { reduc.yield %x : i64 }
    close(%anchor: i64, %sum: i64, %n: i32) { reduc.yield %sum : i64 }
  return
}
