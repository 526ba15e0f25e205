// The CPU's passes also work on the kernel of a GPU's thread.

// RUN: reduc-opt %s --reduc-distribute --reduc-split -o %t.split
// RUN: FileCheck %s --check-prefix=SPLIT < %t.split
// RUN: reduc-opt %t.split --reduc-vectorize -o %t.lanes
// RUN: FileCheck %s --check-prefix=LANES < %t.lanes
// RUN: reduc-opt %t.lanes --reduc-peel-init --reduc-unswitch | FileCheck %s --check-prefix=BRANCHES

// Lanes that come before the split leave it nothing to do.
// RUN: reduc-opt %s --reduc-distribute --reduc-vectorize --reduc-split -o /dev/null

!matrix = tensor<256x512xf32>

// A split cuts no tasks, and only makes a block of each batch: here, a sum in float32.
// SPLIT-LABEL: func.func @rows(
// SPLIT-NEXT:    reduc.launch %arg0 split main @rows_0{{$}}
// SPLIT-LABEL: func.func @rows_0(
// SPLIT:         reduc.chain {{.*}} cold : f64
// SPLIT-NEXT:      %[[BATCH:.+]] = reduc.chain {{.*}} neutral : f32
// SPLIT:           arith.extf %[[BATCH]]
// SPLIT:         reduc.join {{.*}} : f64

// A chain gets no lanes, since it is the other threads that run beside it.
// LANES-LABEL: func.func @rows_0(
// LANES-NOT:     vector<
// LANES:         return
func.func @rows(%a: !matrix) -> tensor<256xf32> {
  %r = reduc.reduce %a dims [1] combine { arith.addf } : !matrix -> tensor<256xf32>
  return %r : tensor<256xf32>
}

// A thread's outputs become as many lanes as the plan says, through the join and the guard.
// LANES-LABEL: func.func @columns_0(
// LANES-NOT:     reduc.each
// LANES:         reduc.load {{.*}} aligned 16 : vector<4xf32>
// LANES:         reduc.join {{.*}} : vector<4xf64> {
// LANES-NEXT:    ^bb0(%{{.+}}: f64, %{{.+}}: f64):
// LANES:         scf.if
// LANES:           reduc.store {{.*}} : vector<4xf
func.func @columns(%a: !matrix) -> tensor<512xf32> {
  %r = reduc.reduce %a dims [0] combine { arith.addf } : !matrix -> tensor<512xf32>
  return %r : tensor<512xf32>
}

// In a map, a condition that all lanes share has just one side loaded.
// BRANCHES-LABEL: func.func @by_row_0(
// BRANCHES:         reduc.load {{.*}} : i8
// BRANCHES-NOT:     reduc.load
// BRANCHES:         scf.if {{.*}} -> (vector<4xf32>)
// BRANCHES:           reduc.load
// BRANCHES:         } else {
// BRANCHES:           reduc.load
func.func @by_row(%c: tensor<256x1xi1>, %a: !matrix, %b: !matrix) -> !matrix {
  %r = reduc.ifelse %c, %a, %b : tensor<256x1xi1>, !matrix, !matrix -> !matrix
  return %r : !matrix
}

// One for each lane stays a select, whose loads need not wait for it.
// BRANCHES-LABEL:   func.func @by_element_0(
// BRANCHES-NOT:       scf.if
// BRANCHES-COUNT-3:   reduc.load
// BRANCHES-NOT:       scf.if
// BRANCHES:           arith.select {{.*}} vector<4xf32>
func.func @by_element(%c: tensor<512xi1>, %a: !matrix, %b: !matrix) -> !matrix {
  %r = reduc.ifelse %c, %a, %b : tensor<512xi1>, !matrix, !matrix -> !matrix
  return %r : !matrix
}

// So does any in a reduction, where a branch would part the loads of a batch.
// BRANCHES-LABEL: func.func @fused_0(
// BRANCHES-NOT:     scf.if
// BRANCHES:         arith.select {{.*}} : f32
func.func @fused(%c: tensor<256x1xi1>, %a: !matrix, %b: !matrix) -> tensor<256xf32> {
  %r = reduc.reduce %c, %a, %b dims [1]
    map(%takes: i1, %x: f32, %y: f32) {
      %chosen = arith.select %takes, %x, %y : f32
      reduc.yield %chosen : f32
    }
    combine { arith.addf } : tensor<256x1xi1>, !matrix, !matrix -> tensor<256xf32>
  return %r : tensor<256xf32>
}
