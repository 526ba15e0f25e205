// IR that already refers to the table of 2/pi still runs.

// DEFINE: %{run} = reduc-run - 'dense<1.0e22> : tensor<1xf64>' | FileCheck %s
// RUN: reduc-opt %s --reduc-lower-to-loops --reduc-expand-arithmetic | %{run}
// RUN: reduc-opt %s --reduc-cpu-pipeline | %{run}

// CHECK: -0.85220084976718
func.func @sines(%a: tensor<?xf64>) -> tensor<f64> {
  %r = reduc.reduce %a dims [0]
    map(%x: f64) {
      %sine = math.sin %x : f64
      reduc.yield %sine : f64
    }
    combine { arith.addf } : tensor<?xf64> -> tensor<f64>
  return %r : tensor<f64>
}
