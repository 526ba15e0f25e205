// A reduc.bin becomes kernels on a table. Only the update of a cell is scalar.

// RUN: reduc-opt %s --split-input-file --reduc-order-loops | FileCheck %s --check-prefixes=CHECK,LOOPS
// RUN: reduc-opt %s --split-input-file --reduc-order-loops --reduc-split --reduc-vectorize \
// RUN:   | FileCheck %s --check-prefixes=CHECK,LANES

// Rows are mapped in lanes, listed, and added to float64 cells. Only the main
// kernel reads inputs, and only the last writes results.
// CHECK-LABEL: func.func @sums(
// CHECK-NEXT:  reduc.launch %arg0, %arg1 into (%arg2 : i64) split clear @sums_0_clear main @sums_0 merge @sums_0_merge finish @sums_0_finish
// CHECK-NEXT:    reduced [0] {{.*}} lanes 0 {{.*}}bins 1 hot merged
// CHECK:       func.func @sums_0_clear(
// CHECK-NOT:     {{"input"|"result"}}
// CHECK:       func.func @sums_0(
// CHECK-NOT:     "result"
// LOOPS:         reduc.each {{.*}} vectorize {
// LOOPS:           reduc.load %input{{.*}} : i32
// LANES:         reduc.load %input{{.*}} : vector<{{.+}}xi32>
// CHECK:         reduc.compact
// CHECK:         reduc.prefetch %arg1[
// CHECK:         %[[CELL:.+]] = reduc.load %arg1[%{{.+}}] : f64
// CHECK:         %[[SUM:.+]] = arith.addf %[[CELL]], %{{.+}} : f64
// CHECK:         reduc.store %[[SUM]], %arg1[%{{.+}}] : f64
// The rows of a hot bin are one chain.
// LOOPS:         reduc.chain commutative {{.*}} vectorize
// LANES:         reduc.chain commutative {{.*}}vector<{{.+}}xf64>
// CHECK:       func.func @sums_0_merge(
// CHECK-NOT:     {{"input"|"result"}}
// CHECK:         reduc.load %other
// CHECK:       func.func @sums_0_finish(
// CHECK-NOT:     "input"
// CHECK:         arith.truncf {{.*}} : f64 to f32
// CHECK:         reduc.store %{{.+}}, %result
func.func @sums(%keys: tensor<1000000xi32>, %a: tensor<1000000xf32>, %n: i64) -> tensor<?xf32> {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.addf }
    : tensor<1000000xi32>, tensor<1000000xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A fold keeps its type, and takes one row at a time into one table.
// CHECK-LABEL: func.func @fold(
// CHECK-NEXT:  main @fold_0 finish @fold_0_finish
// CHECK-NOT:   {{hot|merge|f64|reduc.chain}}
func.func @fold(%keys: tensor<1000000xi32>, %a: tensor<1000000xf32>, %n: i64) -> tensor<?xf32> {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) fold combine { arith.addf }
    : tensor<1000000xi32>, tensor<1000000xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A run of columns has one key, so lanes update their cells, each just once.
// CHECK-LABEL: func.func @columns(
// CHECK:       reduced [0] {{.*}}, kept [1] {{.*}}, kept [2] {{.*}} lanes 1
// CHECK:       func.func @columns_0(
// CHECK-NOT:     reduc.compact
// CHECK:         reduc.load %input{{.*}} : i8
// LOOPS:         reduc.each {{.*}} vectorize once {
// LOOPS:           reduc.store %{{.+}}, %arg1[%{{.+}}] : f64
// LANES:         reduc.store %{{.+}}, %arg1[%{{.+}}] {{.*}}: vector<{{.+}}xf64>
// CHECK-NOT:     reduc.compact
// CHECK:       func.func @columns_0_merge(
func.func @columns(%months: tensor<?xi8>, %a: tensor<?x?xf32>, %n: i64) -> tensor<?x?xf32> {
  %keys = reduc.expand %months : tensor<?xi8> -> tensor<?x1xi8>
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.addf }
    : tensor<?x1xi8>, tensor<?x?xf32> -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// -----

// With a key for each element, the lanes run down the rows instead.
// CHECK-LABEL: func.func @own_keys(
// CHECK:       reduced [0] {{.*}}, kept [1] {{.*}} lanes 0
// CHECK:       reduc.compact
func.func @own_keys(%keys: tensor<?x?xi8>, %a: tensor<?x?xf32>, %n: i64) -> tensor<?x?xf32> {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.addf }
    : tensor<?x?xi8>, tensor<?x?xf32> -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// -----

// A few rows get neither lanes nor a path for a hot bin.
// CHECK-LABEL: func.func @few_rows(
// CHECK-NOT:   {{lanes [0-9]|hot|vector}}
// CHECK:       return
// CHECK:       func.func @few_rows_0(
// CHECK-NOT:     {{vector|reduc.chain}}
// CHECK:       func.func @few_rows_0_merge(
func.func @few_rows(%keys: tensor<5xi32>, %a: tensor<5xf32>, %n: i64) -> tensor<?xf32> {
  %r = reduc.bin %keys, %a dims [0] into(%n : i64) combine { arith.addf }
    : tensor<5xi32>, tensor<5xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// A key past the end is reported through the frame, unless the op is lenient.
// CHECK-LABEL: func.func @strict_0(
// CHECK:         reduc.store %{{.+}}, %arg0[
// CHECK-LABEL: func.func @lenient_0(
// CHECK-NOT:     reduc.store %{{.+}}, %arg0[
func.func @strict(%a: tensor<?xi32>, %n: i64) -> tensor<?xi32> {
  %r = reduc.bin %a, %a dims [0] into(%n : i64) combine { arith.addi }
    : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @lenient(%a: tensor<?xi32>, %n: i64) -> tensor<?xi32> {
  %r = reduc.bin %a, %a dims [0] into(%n : i64) lenient combine { arith.addi }
    : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}
