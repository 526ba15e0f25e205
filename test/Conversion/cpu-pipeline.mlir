// The pipeline leaves only the LLVM dialect, which translates to LLVM IR.

// DEFINE: %{ops} = reduc-opt --mlir-print-op-generic | grep -oE '"[a-z_]+\.[a-z_.]+"\(' \
// DEFINE:   | cut -d. -f1 | sort -u | FileCheck %s --check-prefix=DIALECTS

// RUN: reduc-opt %s --reduc-cpu-pipeline -o %t
// RUN: cat %t | %{ops}
// RUN: mlir-translate --mlir-to-llvmir %t | FileCheck %s

// It is the nine passes in order, and may be given their output at any point.
// RUN: reduc-opt %s --reduc-fuse --reduc-order-loops --reduc-split --reduc-vectorize \
// RUN:   --reduc-peel-init --reduc-unswitch --reduc-lower-to-loops --reduc-expand-arithmetic \
// RUN:   --reduc-convert-to-llvm | diff - %t
// RUN: reduc-opt %s --reduc-order-loops --reduc-split | reduc-opt --reduc-cpu-pipeline \
// RUN:   | mlir-translate --mlir-to-llvmir | FileCheck %s

// With the optimising passes off, it gives scalar code and no merge.
// RUN: reduc-opt %s -o %t.plain \
// RUN:   --reduc-cpu-pipeline='fuse=false order-loops=false split=false vectorize=false peel-init=false unswitch=false'
// RUN: cat %t.plain | %{ops}
// RUN: mlir-translate --mlir-to-llvmir %t.plain | FileCheck %s --check-prefix=PLAIN \
// RUN:   --implicit-check-not='x float>' --implicit-check-not=_merge

// DIALECTS:      "builtin
// DIALECTS-NEXT: "llvm
// DIALECTS-NOT:  {{.}}

// CHECK-DAG: @norms = constant
// CHECK-DAG: define void @norms_0(ptr %{{.+}}, ptr %{{.+}}, i64 %{{.+}}, i64 %{{.+}})
// CHECK-DAG: define void @norms_0_merge(
// CHECK-DAG: define void @norms_1(
// CHECK-DAG: fadd <{{[0-9]+}} x float>

// PLAIN: define void @norms_0(
// PLAIN: define void @norms_1(

func.func @norms(%a: tensor<1000000x3xf32>) -> tensor<f32> {
  %columns = reduc.reduce %a, %a dims [0] map { arith.mulf } combine { arith.addf }
    finish { math.sqrt } : tensor<1000000x3xf32>, tensor<1000000x3xf32> -> tensor<3xf32>
  %largest = reduc.reduce %columns dims [0]
    combine { arith.maximumf } : tensor<3xf32> -> tensor<f32>
  return %largest : tensor<f32>
}
