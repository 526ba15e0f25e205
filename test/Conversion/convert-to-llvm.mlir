// Kernels become LLVM functions, with each vector loaded as its strides allow.

// RUN: reduc-opt %s --split-input-file --reduc-convert-to-llvm --verify-diagnostics | FileCheck %s

// Adjacent lanes are loaded whole, with no alignment assumed.
// CHECK-LABEL: llvm.func @whole(%arg0: !llvm.ptr)
// CHECK-NEXT:  %[[X:.+]] = llvm.load %arg0 {alignment = 1 : i64} : !llvm.ptr -> vector<4xf32>
// CHECK-NEXT:  llvm.return %[[X]]
func.func @whole(%p: !reduc.ptr) -> vector<4xf32> attributes {reduc.kernel} {
  %c4 = arith.constant 4 : i64
  %at = reduc.offset [] by [] lanes [4] by [%c4] : vector<4xi64>
  %x = reduc.load %p[%at] : vector<4xf32>
  return %x : vector<4xf32>
}

// -----

// Reversed lanes are loaded from the lowest address, and shuffled.
// CHECK-LABEL: llvm.func @reversed(
// CHECK:       %[[BACK:.+]] = llvm.mlir.constant(-12 : i64)
// CHECK:       %[[START:.+]] = llvm.getelementptr %arg0[%[[BACK]]]
// CHECK:       %[[X:.+]] = llvm.load %[[START]] {{.*}} -> vector<4xf32>
// CHECK:       llvm.shufflevector %[[X]], %{{.+}} [3, 2, 1, 0]
func.func @reversed(%p: !reduc.ptr) -> vector<4xf32> attributes {reduc.kernel} {
  %c-4 = arith.constant -4 : i64
  %at = reduc.offset [] by [] lanes [4] by [%c-4] : vector<4xi64>
  %x = reduc.load %p[%at] : vector<4xf32>
  return %x : vector<4xf32>
}

// -----

// Gaps between near lanes are masked off, so that nothing outside the view is read.
// CHECK-LABEL: llvm.func @masked(
// CHECK:       %[[MASK:.+]] = llvm.mlir.constant(dense<[true, false, true, false, true, false, true, false]>
// CHECK:       %[[SPAN:.+]] = llvm.intr.masked.load %arg0, %[[MASK]]
// CHECK:       llvm.shufflevector %[[SPAN]], %{{.+}} [0, 2, 4, 6]
func.func @masked(%p: !reduc.ptr) -> vector<4xf32> attributes {reduc.kernel} {
  %c8 = arith.constant 8 : i64
  %at = reduc.offset [] by [] lanes [4] by [%c8] : vector<4xi64>
  %x = reduc.load %p[%at] : vector<4xf32>
  return %x : vector<4xf32>
}

// -----

// A dense tile of few rows is one load, and a shuffle for each row.
// CHECK-LABEL: llvm.func @dense_tile(
// CHECK:       %[[SPAN:.+]] = llvm.load %arg0 {{.*}} -> vector<12xf32>
// CHECK-DAG:   llvm.shufflevector %[[SPAN]], %{{.+}} [0, 3, 6, 9]
// CHECK-DAG:   llvm.shufflevector %[[SPAN]], %{{.+}} [1, 4, 7, 10]
// CHECK-DAG:   llvm.shufflevector %[[SPAN]], %{{.+}} [2, 5, 8, 11]
func.func @dense_tile(%p: !reduc.ptr) -> vector<3x4xf32> attributes {reduc.kernel} {
  %c4 = arith.constant 4 : i64
  %c12 = arith.constant 12 : i64
  %at = reduc.offset [] by [] lanes [3, 4] by [%c4, %c12] : vector<3x4xi64>
  %x = reduc.load %p[%at] : vector<3x4xf32>
  return %x : vector<3x4xf32>
}

// -----

// Short runs that lie far apart are loaded one each, and transposed.
// CHECK-LABEL: llvm.func @transposed(
// CHECK:       %[[A:.+]] = llvm.load %arg0 {{.*}} -> vector<2xf64>
// CHECK:       %[[NEXT:.+]] = llvm.getelementptr %arg0[%arg1]
// CHECK:       %[[B:.+]] = llvm.load %[[NEXT]] {{.*}} -> vector<2xf64>
// CHECK-DAG:   llvm.shufflevector %[[A]], %[[B]] [0, 2]
// CHECK-DAG:   llvm.shufflevector %[[A]], %[[B]] [1, 3]
func.func @transposed(%p: !reduc.ptr, %stride: i64) -> vector<2x2xf64> attributes {reduc.kernel} {
  %c8 = arith.constant 8 : i64
  %at = reduc.offset [] by [] lanes [2, 2] by [%c8, %stride] : vector<2x2xi64>
  %x = reduc.load %p[%at] : vector<2x2xf64>
  return %x : vector<2x2xf64>
}

// -----

// Lanes at an unknown stride are gathered one at a time.
// CHECK-LABEL: llvm.func @gathered(
// CHECK-COUNT-4: llvm.load {{.*}} -> f32
// CHECK-NOT:   llvm.load
// CHECK:       llvm.return
func.func @gathered(%p: !reduc.ptr, %stride: i64) -> vector<4xf32> attributes {reduc.kernel} {
  %at = reduc.offset [] by [] lanes [4] by [%stride] : vector<4xi64>
  %x = reduc.load %p[%at] : vector<4xf32>
  return %x : vector<4xf32>
}

// -----

// So are lanes that are not a whole number of elements apart.
// CHECK-LABEL: llvm.func @unaligned(
// CHECK-COUNT-2: llvm.load {{.*}} -> f64
// CHECK-NOT:   llvm.load
// CHECK:       llvm.return
func.func @unaligned(%p: !reduc.ptr) -> vector<2xf64> attributes {reduc.kernel} {
  %c9 = arith.constant 9 : i64
  %at = reduc.offset [] by [] lanes [2] by [%c9] : vector<2xi64>
  %x = reduc.load %p[%at] : vector<2xf64>
  return %x : vector<2xf64>
}

// -----

// A load may fetch ahead, and swap its bytes.
// CHECK-LABEL: llvm.func @ahead(
// CHECK:       %[[BYTES:.+]] = llvm.mlir.constant(512 : i64)
// CHECK:       %[[LINE:.+]] = llvm.getelementptr %arg0[%[[BYTES]]]
// CHECK-DAG:   llvm.intr.prefetch{{.*}}%[[LINE]]
// CHECK-DAG:   llvm.intr.bswap
func.func @ahead(%p: !reduc.ptr) -> vector<4xi32> attributes {reduc.kernel} {
  %c4 = arith.constant 4 : i64
  %at = reduc.offset [] by [] lanes [4] by [%c4] : vector<4xi64>
  %x = reduc.load %p[%at] swapped prefetch 512 : vector<4xi32>
  return %x : vector<4xi32>
}

// -----

// Lanes with gaps are stored one at a time, which leaves the gaps alone.
// CHECK-LABEL: llvm.func @scattered(
// CHECK-COUNT-2: llvm.store {{.*}} : f32, !llvm.ptr
// CHECK-NEXT:  llvm.return
func.func @scattered(%p: !reduc.ptr, %x: vector<2xf32>) attributes {reduc.kernel} {
  %c8 = arith.constant 8 : i64
  %at = reduc.offset [] by [] lanes [2] by [%c8] : vector<2xi64>
  reduc.store %x, %p[%at] : vector<2xf32>
  return
}

// -----

// The function that launches becomes a schedule. Other functions are left alone.
// CHECK-LABEL: llvm.mlir.global external constant @host(
// CHECK-SAME:    main:{{ +}}kernel
// CHECK-SAME:    reduc.schedule
// CHECK:       llvm.func @kernel(%{{.+}}: !llvm.ptr, %{{.+}}: !llvm.ptr, %{{.+}}: i64, %{{.+}}: i64)
// CHECK:       func.func @other(
// CHECK-NEXT:    arith.negf
func.func @host(%a: tensor<1xf32>) -> tensor<f32> {
  %r = reduc.launch %a main @kernel #reduc.plan<>
    fold dims [0] {stateBytes = 4} : tensor<1xf32> -> tensor<f32>
  return %r : tensor<f32>
}

func.func @kernel(%frame: !reduc.ptr, %scratch: !reduc.ptr, %first: i64, %end: i64)
    attributes {reduc.kernel} {
  return
}

func.func @other(%x: f32) -> f32 {
  %r = arith.negf %x : f32
  return %r : f32
}

// -----

// A reduction that is not yet loops is refused.
func.func @too_early(%a: tensor<4xf32>) -> tensor<f32> {
  // expected-error @+1 {{must be lowered to loops first}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// So is a row of a tile that was never unrolled.
func.func @rolled_tile(%tile: vector<3x4xf32>, %i: i64) -> vector<4xf32> attributes {reduc.kernel} {
  // expected-error @+1 {{needs a constant index within its tile}}
  %row = reduc.row %tile[%i] : vector<3x4xf32>
  return %row : vector<4xf32>
}

// -----

// And a kernel for a GPU.
// expected-error @+1 {{was lowered for a GPU; for the CPU, use}}
func.func @for_gpu(%frame: !reduc.ptr) attributes {reduc.kernel, reduc.thread} {
  return
}
