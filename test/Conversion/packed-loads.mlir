// Booleans of one bit are read in place, and no byte beyond them is touched.

// RUN: reduc-opt %s --reduc-order-loops --reduc-vectorize | FileCheck %s --check-prefix=KERNEL
// RUN: reduc-opt %s --reduc-cpu-pipeline | FileCheck %s

// A packed layout reaches the plan, and the loads of that input alone.
// KERNEL-LABEL: func.func @present(
// KERNEL:       #reduc.plan<{{.*}} packed [0]>
// KERNEL-LABEL: func.func @present_0(
// KERNEL-DAG:   reduc.load %input{{[^ ]*}} packed : vector<{{.+}}xi8>
// KERNEL-DAG:   reduc.load %input{{[^ ]*}} : vector<{{.+}}xi32>
func.func @present(%a: tensor<?xi32> {reduc.layout = #reduc.layout<shape [999] strides [4]>},
                   %bits: tensor<?xi1> {reduc.layout = #reduc.layout<shape [999] strides [1] packed>},
                   %none: i32) -> tensor<?xi32> {
  %r = reduc.ifelse %bits, %a, %none : tensor<?xi1>, tensor<?xi32>, i32 -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// One bit comes from one byte.
// CHECK-LABEL: llvm.func @bit(
// CHECK:       llvm.load {{.*}} -> i8
// CHECK-NOT:   llvm.load
// CHECK:       llvm.lshr
// CHECK:       llvm.return
func.func @bit(%p: !reduc.ptr, %at: i64) -> i8 attributes {reduc.kernel} {
  %x = reduc.load %p[%at] packed : i8
  return %x : i8
}

// Adjacent bits are the bytes that they fill, and the byte that holds the last of them.
// CHECK-LABEL: llvm.func @adjacent(
// CHECK:       %[[LAST:.+]] = llvm.mlir.constant(15 : i64)
// CHECK:       llvm.load {{.*}} -> i16
// CHECK:       llvm.add %{{.+}}, %[[LAST]]
// CHECK:       llvm.load {{.*}} -> i8
// CHECK-NOT:   llvm.load
// CHECK:       llvm.bitcast %{{.+}} : i16 to vector<16xi1>
func.func @adjacent(%p: !reduc.ptr) -> vector<16xi8> attributes {reduc.kernel} {
  %c1 = arith.constant 1 : i64
  %at = reduc.offset [] by [] lanes [16] by [%c1] : vector<16xi64>
  %x = reduc.load %p[%at] packed : vector<16xi8>
  return %x : vector<16xi8>
}

// Bits at a stride that is not known are gathered.
// CHECK-LABEL: llvm.func @strided(
// CHECK-COUNT-4: llvm.load {{.*}} -> i8
// CHECK-NOT:   llvm.load
// CHECK:       llvm.return
func.func @strided(%p: !reduc.ptr, %stride: i64) -> vector<4xi8> attributes {reduc.kernel} {
  %at = reduc.offset [] by [] lanes [4] by [%stride] : vector<4xi64>
  %x = reduc.load %p[%at] packed : vector<4xi8>
  return %x : vector<4xi8>
}
