// Kernels are cut into tasks, strips and blocks, whether or not loops were ordered.

// RUN: reduc-opt %s --split-input-file --reduc-order-loops --reduc-split | FileCheck %s
// RUN: reduc-opt %s --split-input-file --reduc-split | FileCheck %s

// Each task takes a piece of the outputs, the last to the end, and nothing is merged.
// CHECK-LABEL: func.func @tasks(
// CHECK-NEXT:    reduc.launch %arg0 split main @tasks_0{{$}}
// CHECK:       func.func @tasks_0(%{{.+}}: !reduc.ptr, %{{.+}}: !reduc.ptr, %[[FIRST:.+]]: i64, %[[END:.+]]: i64)
// CHECK:         scf.for %[[TASK:.+]] = %[[FIRST]] to %[[END]]
// CHECK-DAG:       %[[LOW:.+]] = arith.muli %[[TASK]], %grain
// CHECK-DAG:       %[[NEXT:.+]] = arith.addi %[[LOW]], %grain
// CHECK-DAG:       %[[HIGH:.+]] = arith.select %{{.+}}, %extent{{.*}}, %[[NEXT]]
// CHECK:           reduc.each %{{.+}} = %[[LOW]] to %[[HIGH]]
// CHECK:             reduc.store %{{.+}}, %result
func.func @tasks(%a: tensor<100000x100xi32>) -> tensor<100000xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.xori } : tensor<100000x100xi32> -> tensor<100000xi32>
  return %r : tensor<100000xi32>
}

// -----

// Tasks that share an output store states; init and finish are only in the merge.
// CHECK-LABEL: func.func @shared(
// CHECK-NEXT:    split main @shared_0 merge @shared_0_merge
// CHECK:       func.func @shared_0(%{{.+}}: !reduc.ptr, %[[SCRATCH:.+]]: !reduc.ptr,
// CHECK-NOT:     {{%scalar|%result|from|math.absi}}
// CHECK:         %[[PART:.+]] = reduc.chain associative ({{.*}}) vectorize : i32
// CHECK-NOT:     {{%scalar|%result|from|math.absi}}
// CHECK:         reduc.store %[[PART]], %[[SCRATCH]][
// CHECK:       func.func @shared_0_merge(%{{.+}}: !reduc.ptr, %[[SCRATCH:.+]]: !reduc.ptr,
// CHECK:         %[[INIT:.+]] = reduc.load %scalar
// CHECK:         %[[ALL:.+]] = reduc.chain associative ({{.*}} to %pieces {{.*}}) from %[[INIT]] cold
// CHECK:           reduc.load %[[SCRATCH]][
// CHECK:         %[[DONE:.+]] = math.absi %[[ALL]]
// CHECK:         reduc.store %[[DONE]], %result
func.func @shared(%a: tensor<10000000xi32>, %start: i32) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] init(%start : i32) associative
    combine { arith.xori } finish { math.absi } : tensor<10000000xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A small input is not worth a merge.
// CHECK-LABEL: func.func @small(
// CHECK-NEXT:    split main @small_0{{$}}
func.func @small(%a: tensor<1000xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.xori } : tensor<1000xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A fold's chain is never cut, however long.
// CHECK-LABEL: func.func @long_fold(
// CHECK-NEXT:    split main @long_fold_0{{$}}
// CHECK:       reduc.chain fold (%{{.+}} = %c0_i64 to %extent
func.func @long_fold(%a: tensor<10000000xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.subi } : tensor<10000000xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A strip of states takes 8 rows at a time, then the rest, and is then copied out.
// CHECK-LABEL: func.func @strip_0(
// CHECK:       %[[STRIP:.+]] = reduc.local
// CHECK:       scf.for %[[SWEEP:[^ ]+]] =
// CHECK-DAG:     %[[STARTED:.+]] = arith.cmpi ne, %[[SWEEP]], %c0_i64
// CHECK-DAG:     %[[TOP:.+]] = arith.muli %[[SWEEP]], %c8_i64
// CHECK:         reduc.each {{.*}} slot %[[SLOT:.+]] vectorize
// CHECK:           %[[AT:.+]] = reduc.offset [%[[SLOT]]]
// CHECK:           %[[OLD:.+]] = reduc.load %[[STRIP]][%[[AT]]]
// CHECK:           %[[NEW:.+]] = reduc.chain fold (%{{.+}} = %[[TOP]] to %{{.+}} runs 8) from %[[OLD]] if %[[STARTED]]
// CHECK:           reduc.store %[[NEW]], %[[STRIP]][%[[AT]]]
// CHECK:       reduc.chain fold ({{.*}} runs 1 to 8) from
// CHECK:       reduc.each
// CHECK:         %[[STATE:.+]] = reduc.load %[[STRIP]]
// CHECK:         reduc.store %[[STATE]], %result
func.func @strip(%a: tensor<500x500xi32>) -> tensor<500xi32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.subi } : tensor<500x500xi32> -> tensor<500xi32>
  return %r : tensor<500xi32>
}

// -----

// Where order is free, the rows of a sweep come one from each band; a state
// this light takes 4.
// CHECK-LABEL: func.func @bands_0(
// CHECK:       %[[BAND:.+]] = arith.divui %extent{{.*}}, %c4_i64
// CHECK:       scf.for %[[SWEEP:[^ ]+]] = %c0_i64 to %[[BAND]]
// CHECK:         reduc.chain commutative (%[[K:[^ ]+]] = %c0_i64 to %c4_i64 runs 4)
// CHECK-NEXT:      %[[TOP:.+]] = arith.muli %[[K]], %[[BAND]]
// CHECK-NEXT:      %[[ROW:.+]] = arith.addi %[[SWEEP]], %[[TOP]]
// CHECK-NEXT:      reduc.offset [%[[ROW]],
func.func @bands(%a: tensor<200x500xi32>) -> tensor<500xi32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.xori } : tensor<200x500xi32> -> tensor<500xi32>
  return %r : tensor<500xi32>
}

// -----

// A long run is two streams, and then its odd element.
// CHECK-LABEL: func.func @streams_0(
// CHECK:       %[[HALF:.+]] = arith.divui %{{.+}}, %c2_i64
// CHECK:       %[[PAIRS:.+]] = reduc.chain commutative (%[[I:[^ ]+]] = {{.*}}, %[[H:[^ ]+]] = %c0_i64 to %c2_i64 runs 2) vectorize
// CHECK-NEXT:    %[[FURTHER:.+]] = arith.muli %[[H]], %[[HALF]]
// CHECK-NEXT:    reduc.offset [{{.*}}%[[I]], %[[FURTHER]]]
// CHECK-NOT:     prefetch
// CHECK:       reduc.chain commutative ({{.*}} runs 0 to 1) from %[[PAIRS]] cold
func.func @streams(%a: tensor<500x5000xi32>) -> tensor<500xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.xori } : tensor<500x5000xi32> -> tensor<500xi32>
  return %r : tensor<500xi32>
}

// -----

// A float32 sum runs in float32 for at most 64 elements in each of 32 lanes.
// CHECK-LABEL: func.func @block_f32_0(
// CHECK:       %[[ZERO:.+]] = arith.constant -0.0{{.*}} : f32
// CHECK:       reduc.chain commutative ({{.*}}) : f64 {
// CHECK:         %[[BLOCK:.+]] = reduc.chain commutative ({{.*}} to 2048) from %[[ZERO]] neutral vectorize : f32
// CHECK-NOT:       arith.extf
// CHECK:         combine { arith.addf }
// CHECK-NEXT:    arith.extf %[[BLOCK]] : f32 to f64
func.func @block_f32(%a: tensor<10000xf32>) -> tensor<f32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.addf } : tensor<10000xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// A float64 sum adds plainly within a block, and as a pair between blocks.
// CHECK-LABEL: func.func @block_f64_0(
// CHECK:       reduc.chain commutative ({{.*}}) : f64, f64 {
// CHECK:         reduc.chain commutative ({{.*}} to 1024) from %{{.+}} neutral vectorize : f64 {
// CHECK:         combine { arith.addf }
// CHECK:       reduc.add_pair
func.func @block_f64(%a: tensor<10000xf64>) -> tensor<f64> {
  %r = reduc.reduce %a dims [0]
    combine { arith.addf } : tensor<10000xf64> -> tensor<f64>
  return %r : tensor<f64>
}

// -----

// A float maximum compares integer keys within a block.
// CHECK-LABEL: func.func @block_max_0(
// CHECK:       reduc.chain commutative ({{.*}}) : f32 {
// CHECK:         reduc.chain {{.*}} vectorize : i32, i32 {
// CHECK:           arith.maxsi
// CHECK-NEXT:      arith.minui
// CHECK:         arith.bitcast {{.*}} : i32 to f32
// CHECK:       combine { arith.maximumf }
func.func @block_max(%a: tensor<10000xf32>) -> tensor<f32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.maximumf } : tensor<10000xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// A count of bytes takes 16 bits within a block, and 8 within a few rows.
// CHECK-LABEL: func.func @block_count_0(
// CHECK:       reduc.chain {{.*}} vectorize : i16 {
// CHECK-LABEL: func.func @block_count_1(
// CHECK:       reduc.chain {{.*}} runs 8) {{.*}}: i8 {
func.func @block_count(%a: tensor<200x2000xi1>) -> (tensor<200xi64>, tensor<2000xi64>) {
  %rows = reduc.reduce %a dims [1]
    map(%x: i1) {
      %wide = arith.extui %x : i1 to i64
      reduc.yield %wide : i64
    }
    combine { arith.addi } : tensor<200x2000xi1> -> tensor<200xi64>
  %columns = reduc.reduce %a dims [0]
    map(%x: i1) {
      %wide = arith.extui %x : i1 to i64
      reduc.yield %wide : i64
    }
    combine { arith.addi } : tensor<200x2000xi1> -> tensor<2000xi64>
  return %rows, %columns : tensor<200xi64>, tensor<2000xi64>
}

// -----

// A 64-bit sum of bytes adds in 32 bits within a block.
// CHECK-LABEL: func.func @block_bytes_0(
// CHECK:       reduc.chain commutative ({{.*}}) : i64 {
// CHECK:         %[[BLOCK:.+]] = reduc.chain {{.*}} vectorize : i32 {
// CHECK:           arith.extsi {{.*}} : i8 to i32
// CHECK:         arith.extsi %[[BLOCK]] : i32 to i64
func.func @block_bytes(%a: tensor<10000xi8>) -> tensor<i64> {
  %r = reduc.reduce %a dims [0]
    map(%x: i8) {
      %wide = arith.extsi %x : i8 to i64
      reduc.yield %wide : i64
    }
    combine { arith.addi } : tensor<10000xi8> -> tensor<i64>
  return %r : tensor<i64>
}

// -----

// A position is a 32-bit offset from the start of its block.
// CHECK-LABEL: func.func @block_positions_0(
// CHECK:       reduc.chain {{.*}} positions [1] ascending : i32, i64 {
// CHECK:         %[[START:.+]] = reduc.offset [%[[LOW:[^ ]+]]] by [%c1_i64] : i64
// CHECK:         %[[BLOCK:.+]]:2 = reduc.chain associative (%{{.+}} = %[[LOW]] to {{.*}} : i32, i32 {
// CHECK:         %[[OFFSET:.+]] = arith.extsi %[[BLOCK]]#1 : i32 to i64
// CHECK:         %[[AT:.+]] = arith.addi %[[OFFSET]], %[[START]]
// CHECK:         reduc.yield %[[BLOCK]]#0, %[[AT]]
func.func @block_positions(%a: tensor<10000xi32>) -> tensor<i64> {
  %r = reduc.reduce %a dims [0] associative
    map(%x: i32) {
      %p = reduc.position
      reduc.yield %x, %p : i32, i64
    }
    combine(%x: i32, %p: i64, %y: i32, %q: i64) {
      %larger = arith.cmpi sgt, %y, %x : i32
      %value = arith.select %larger, %y, %x : i32
      %at = arith.select %larger, %q, %p : i64
      reduc.yield %value, %at : i32, i64
    }
    finish(%x: i32, %p: i64) { reduc.yield %p : i64 } : tensor<10000xi32> -> tensor<i64>
  return %r : tensor<i64>
}

// -----

// A declared form goes over its block twice, for the anchor and the terms, and closes.
// CHECK-LABEL: func.func @block_declared_0(
// CHECK:       reduc.chain commutative
// CHECK:         %[[LEAST:.+]] = reduc.chain commutative (%{{[^ ]+}} = [[BLOCK:.+ to 128]])
// CHECK:         combine { arith.minsi }
// CHECK:         %[[ABOVE:.+]] = reduc.chain commutative (%{{[^ ]+}} = [[BLOCK]])
// CHECK:           arith.subi %{{.+}}, %[[LEAST]]
// CHECK:         %[[BASE:.+]] = arith.muli %[[LEAST]],
// CHECK:         %[[SUM:.+]] = arith.addi %[[BASE]], %[[ABOVE]]
// CHECK:         reduc.yield %[[SUM]]
// CHECK-NOT:   anchor
func.func @block_declared(%a: tensor<10000xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.addi }
    block 128 anchor { arith.minsi }
    terms(%least: i32, %x: i32) {
      %above = arith.subi %x, %least : i32
      reduc.yield %above : i32
    }
    close(%least: i32, %above: i32, %n: i32) {
      %base = arith.muli %least, %n : i32
      %sum = arith.addi %base, %above : i32
      reduc.yield %sum : i32
    } : tensor<10000xi32> -> tensor<i32>
  return %r : tensor<i32>
}
