// The ops that only a scan of bins uses.

// RUN: reduc-opt %s --reduc-convert-to-llvm | FileCheck %s

// The signs of 8 keys look their indices up in a table, which kernels share. The
// keys are first padded with -1, so the loop has no tail.
// CHECK:       llvm.mlir.global private constant @reduc.set_lanes
// CHECK-NOT:   llvm.mlir.global
// CHECK-LABEL: llvm.func @compact(
// CHECK-DAG:     %[[NONE:.+]] = llvm.mlir.constant(dense<-1> : vector<8xi32>)
// CHECK:         llvm.store %[[NONE]],
// CHECK:         llvm.cond_br
// CHECK-NOT:     llvm.cond_br
// CHECK:         %[[KEPT:.+]] = llvm.icmp "sgt" %{{.+}}, %[[NONE]]
// CHECK:         llvm.bitcast %[[KEPT]] : vector<8xi1> to i8
// CHECK:         llvm.store {{.*}} : vector<8xi16>
// CHECK:         llvm.intr.ctpop
// CHECK-NOT:     llvm.cond_br
// CHECK:         llvm.return
func.func @compact(%keys: !reduc.ptr, %list: !reduc.ptr, %lo: i64, %hi: i64) -> i64 attributes {reduc.kernel} {
  %count = reduc.compact %keys[%lo to %hi] into %list[%lo]
  return %count : i64
}

func.func @again(%keys: !reduc.ptr, %list: !reduc.ptr, %lo: i64, %hi: i64) -> i64 attributes {reduc.kernel} {
  %count = reduc.compact %keys[%lo to %hi] into %list[%lo]
  return %count : i64
}

// The address may be of nothing, so it is not `inbounds`.
// CHECK-LABEL: llvm.func @prefetch(
// CHECK-NEXT:    %[[AT:.+]] = llvm.getelementptr %arg0[%arg1]
// CHECK-NEXT:    "llvm.intr.prefetch"(%[[AT]])
func.func @prefetch(%table: !reduc.ptr, %at: i64) attributes {reduc.kernel} {
  reduc.prefetch %table[%at]
  return
}
