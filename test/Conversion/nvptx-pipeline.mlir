// The pipeline leaves only the LLVM and NVVM dialects, which translate to LLVM IR.

// RUN: reduc-opt %s --reduc-nvptx-pipeline -o %t
// RUN: reduc-opt %t --mlir-print-op-generic | grep -oE '"[a-z_]+\.[a-z_.0-9]+"\(' \
// RUN:   | cut -d. -f1 | sort -u | FileCheck %s --check-prefix=DIALECTS
// RUN: mlir-translate --mlir-to-llvmir %t | FileCheck %s

// It is these passes in order, and may be given their output at any point.
// RUN: reduc-opt %s --reduc-fuse=join-bins=false --reduc-distribute --reduc-split \
// RUN:   --reduc-vectorize=vector-bytes=64 --reduc-peel-init --reduc-unswitch --reduc-lower-joins \
// RUN:   --reduc-lower-to-loops --reduc-expand-arithmetic='native-half native-fma native-rounding' \
// RUN:   --reduc-convert-to-nvvm | diff - %t
// RUN: reduc-opt %s --reduc-distribute --reduc-split | reduc-opt --reduc-nvptx-pipeline \
// RUN:   | mlir-translate --mlir-to-llvmir | FileCheck %s

// Neither pipeline takes the other's kernels.
// RUN: not reduc-opt %s --reduc-distribute --reduc-cpu-pipeline 2>&1 | FileCheck %s --check-prefix=FOR-GPU
// RUN: not reduc-opt %s --reduc-order-loops --reduc-nvptx-pipeline 2>&1 | FileCheck %s --check-prefix=FOR-CPU
// FOR-GPU: error: {{.*}} was lowered for a GPU
// FOR-CPU: error: {{.*}} was lowered for the CPU

// DIALECTS:      "builtin
// DIALECTS-NEXT: "llvm
// DIALECTS-NEXT: "nvvm
// DIALECTS-NOT:  {{.}}

// CHECK-DAG: @norms = constant
// CHECK-DAG: define ptx_kernel void @norms_0(ptr byval({{.+}}) align 8 %{{.+}}, ptr %{{.+}}, i64 %{{.+}}, i64 %{{.+}})
// CHECK-DAG: define ptx_kernel void @norms_0_merge(
// CHECK-DAG: define ptx_kernel void @norms_1_clear(
// CHECK-DAG: define ptx_kernel void @norms_1_scatter(
// CHECK-DAG: @llvm.nvvm.shfl.sync.down
// CHECK-DAG: @llvm.sqrt

func.func @norms(%a: tensor<1000000x3xf32>, %keys: tensor<3xi32>, %n: i64) -> tensor<?xf32> {
  %columns = reduc.reduce %a, %a dims [0] map { arith.mulf } combine { arith.addf }
    finish { math.sqrt } : tensor<1000000x3xf32>, tensor<1000000x3xf32> -> tensor<3xf32>
  %ratios = reduc.bin %keys, %columns dims [0] into(%n : i64)
    combine { arith.divf } : tensor<3xi32>, tensor<3xf32> -> tensor<?xf32>
  return %ratios : tensor<?xf32>
}
