// The marked loops become lanes, whether or not loops were ordered.

// RUN: reduc-opt %s --split-input-file --reduc-order-loops --reduc-vectorize | FileCheck %s
// RUN: reduc-opt %s --split-input-file --reduc-vectorize | FileCheck %s
// RUN: reduc-opt %s --split-input-file --reduc-vectorize=vector-bytes=16 | FileCheck %s --check-prefix=NARROW

// Across outputs, even a fold has lanes. The last vector steps back to stay inside.
// CHECK-LABEL:  func.func @across_0({{.*}}reduc.lanes = 32
// CHECK:        %[[LAST:.+]] = arith.addi %[[N:extent[^,]*]], %c-32_i64
// CHECK:        scf.for %[[STEP:.+]] = %c0_i64 to %[[N]] step %c32_i64
// CHECK:          %[[J:.+]] = arith.minsi %[[STEP]], %[[LAST]]
// CHECK:          %[[STATES:.+]] = reduc.chain fold (%[[I:[^ ]+]] = {{.*}}) : vector<32xi32>
// CHECK:            reduc.offset [%[[I]], %[[J]]] by {{.*}} lanes [32] by [%c4_i64]
// CHECK:          combine { arith.subi }
// CHECK-NOT:      vector.shuffle
// CHECK:          reduc.store %[[STATES]], %result
// NARROW-LABEL: func.func @across_0({{.*}}reduc.lanes = 16
func.func @across(%a: tensor<8x1000xi32>) -> tensor<1000xi32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.subi } : tensor<8x1000xi32> -> tensor<1000xi32>
  return %r : tensor<1000xi32>
}

// -----

// Along a commutative chain, each lane is a chain, and they are joined by halves.
// CHECK-LABEL: func.func @along_0(
// CHECK:       %[[LANES:.+]] = reduc.chain commutative ({{.*}} step 16 {{.*}}) : vector<16xi32>
// CHECK:       %[[ALL:.+]] = scf.if
// CHECK-DAG:   %[[LOW:.+]] = vector.shuffle %[[ALL]], %[[ALL]] [0, 1, 2, 3, 4, 5, 6, 7]
// CHECK-DAG:   %[[HIGH:.+]] = vector.shuffle %[[ALL]], %[[ALL]] [8, 9, 10, 11, 12, 13, 14, 15]
// CHECK:       arith.xori %[[LOW]], %[[HIGH]] : vector<8xi32>
// CHECK:       arith.xori {{.*}} : vector<4xi32>
// CHECK:       arith.xori {{.*}} : vector<2xi32>
// CHECK:       %[[ONE:.+]] = arith.xori {{.*}} : i32
// CHECK:       reduc.store %[[ONE]], %result
func.func @along(%a: tensor<20xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.xori } : tensor<20xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// The tail overlaps the vector before it, and only its new lanes count.
// CHECK-LABEL: func.func @tail_0(
// CHECK:       %[[FROM_END:.+]] = arith.constant dense<[3, 2, 1, 0]>
// CHECK:       %[[LANES:.+]] = reduc.chain {{.*}} : vector<4xi32>
// CHECK:       %[[REST:.+]] = arith.remui %extent, %c4_i64
// CHECK:       scf.if
// CHECK-NEXT:    scf.yield %[[LANES]]
// CHECK:         %[[BACK:.+]] = arith.addi %extent, %c-4_i64
// CHECK:         %[[AT:.+]] = reduc.offset [%[[BACK]]]
// CHECK:         %[[X:.+]] = reduc.load %input[%[[AT]]] : vector<4xi32>
// CHECK-DAG:     %[[COUNT:.+]] = arith.trunci %[[REST]]
// CHECK-DAG:     %[[COUNTS:.+]] = vector.broadcast %[[COUNT]]
// CHECK-DAG:     %[[NEW:.+]] = arith.cmpi slt, %[[FROM_END]], %[[COUNTS]]
// CHECK-DAG:     %[[MORE:.+]] = arith.xori %[[LANES]], %[[X]]
// CHECK:         arith.select %[[NEW]], %[[MORE]], %[[LANES]]
func.func @tail(%a: tensor<7xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.xori } : tensor<7xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// init goes into no lane: it starts a scalar chain, whose one element is their join.
// CHECK-LABEL: func.func @init_once_0(
// CHECK:       %[[INIT:.+]] = reduc.load %scalar
// CHECK:       %[[ALL:.+]] = reduc.chain commutative () from %[[INIT]] : i32
// CHECK:         reduc.chain commutative ({{.*}}) : vector<4xi32>
// CHECK:       reduc.store %[[ALL]], %result
func.func @init_once(%a: tensor<7xi32>, %start: i32) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] init(%start : i32)
    combine { arith.xori } : tensor<7xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// Along an associative chain, neighbours are joined in order, and the tail is scalar.
// CHECK-LABEL: func.func @tree_0(
// CHECK:       %[[HEAD:.+]] = reduc.chain associative ({{.*}} step 4 {{.*}}) : i32
// CHECK:         %[[X:.+]] = reduc.load {{.*}} : vector<4xi32>
// CHECK-DAG:     %[[EVEN:.+]] = vector.shuffle %[[X]], %[[X]] [0, 2]
// CHECK-DAG:     %[[ODD:.+]] = vector.shuffle %[[X]], %[[X]] [1, 3]
// CHECK:         %[[PAIRS:.+]] = arith.xori %[[EVEN]], %[[ODD]]
// CHECK-DAG:     %[[LEFT:.+]] = vector.extract %[[PAIRS]][0]
// CHECK-DAG:     %[[RIGHT:.+]] = vector.extract %[[PAIRS]][1]
// CHECK:         arith.xori %[[LEFT]], %[[RIGHT]]
// CHECK:       reduc.chain associative ({{.*}} runs 0 to 3) from %[[HEAD]] : i32
func.func @tree(%a: tensor<7xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] associative
    combine { arith.xori } : tensor<7xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// Three outputs and eight elements of each share a load, and part only at the end.
// CHECK-LABEL: func.func @interleaved_0({{.*}}reduc.lanes = 24
// CHECK:       reduc.chain commutative ({{.*}} step 8 {{.*}}) : vector<3x8xi32>
// CHECK-NEXT:    %[[AT:.+]] = reduc.offset {{.*}} lanes [8, 3] by [%c12_i64, %c4_i64]
// CHECK-NEXT:    %[[X:.+]] = reduc.load %input[%[[AT]]]
// CHECK-NEXT:    reduc.yield %[[X]]
// CHECK:       reduc.store {{.*}} : vector<3xi32>
func.func @interleaved(%a: tensor<1000x3xi32>) -> tensor<3xi32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.xori } : tensor<1000x3xi32> -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// Short rows are loaded as one tile, of which the chain takes a row at each step.
// CHECK-LABEL: func.func @tile_0(
// CHECK:       reduc.chain commutative (%[[K:[^ ]+]] = {{.*}} runs 3) : vector<16xi32>
// CHECK:         %[[AT:.+]] = reduc.offset {{.*}} lanes [3, 16] by [%c4_i64, %c12_i64]
// CHECK:         %[[TILE:.+]] = reduc.load %input[%[[AT]]] : vector<3x16xi32>
// CHECK:         %[[ROW:.+]] = reduc.row %[[TILE]][%[[K]]]
// CHECK:         reduc.yield %[[ROW]]
func.func @tile(%a: tensor<1000x3xi32>) -> tensor<1000xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.xori } : tensor<1000x3xi32> -> tensor<1000xi32>
  return %r : tensor<1000xi32>
}

// -----

// A fold with one output is not regrouped, even if its op could be.
// CHECK-LABEL: func.func @fold_0(
// CHECK-NOT:   vector
// CHECK:       reduc.chain fold (%{{.+}} = %c0_i64 to %extent runs {{.*}}) : f32
// CHECK-NOT:   vector
func.func @fold(%a: tensor<1000xf32>) -> tensor<f32> {
  %r = reduc.reduce %a dims [0] fold
    combine { arith.addf } : tensor<1000xf32> -> tensor<f32>
  return %r : tensor<f32>
}
