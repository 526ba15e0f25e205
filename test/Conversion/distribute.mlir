// Each reduction over dims becomes the code of one thread, by a plan that its layout decides.

// RUN: reduc-opt %s --split-input-file --reduc-distribute | FileCheck %s

// A row has a team. Each thread chains batches of 16-byte runs, and then single runs. The
// shares are joined, and one thread finishes.
// CHECK-LABEL: func.func @rows(
// CHECK-NEXT:    reduc.launch %arg0 main @rows_0{{$}}
// CHECK-NEXT:    grid teams joined run 4 batch {{[0-9]+}} aligned [16, 4]>
// CHECK:       func.func @rows_0({{.*}}reduc.kernel, reduc.thread
// CHECK-DAG:     gpu.thread_id x
// CHECK-DAG:     gpu.block_id x
// CHECK:         %[[BATCHES:.+]] = reduc.chain commutative ({{.*}} step {{.*}} cold : i32
// CHECK:             reduc.load %input[{{.*}}] aligned 16 : i32
// CHECK:         %[[SHARE:.+]] = reduc.chain {{.*}} from %[[BATCHES]] if
// CHECK-NEXT:      reduc.chain commutative ({{.*}} runs 4)
// CHECK:         %[[ALL:.+]] = reduc.join %[[SHARE]]
// CHECK:           arith.xori
// CHECK:         scf.if
// CHECK-NEXT:      %[[DONE:.+]] = math.absi %[[ALL]]
// CHECK:           reduc.store %[[DONE]], %result
func.func @rows(%a: tensor<4096x256xi32>) -> tensor<4096xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.xori } finish { math.absi } : tensor<4096x256xi32> -> tensor<4096xi32>
  return %r : tensor<4096xi32>
}

// -----

// A short row has one thread, which takes as many of them as make whole loads.
// CHECK-LABEL: func.func @short_rows(
// CHECK:         grid teams lanes 2 run 6 aligned [16, 8]>
// CHECK:         reduc.each {{.*}} runs 2 {{.*}} vectorize
// CHECK-NEXT:      reduc.chain commutative ({{.*}} runs 6)
// CHECK-NOT:     reduc.join
func.func @short_rows(%a: tensor<100000x6xi32>) -> tensor<100000xi32> {
  %r = reduc.reduce %a dims [1] combine { arith.xori } : tensor<100000x6xi32> -> tensor<100000xi32>
  return %r : tensor<100000xi32>
}

// -----

// Down columns a thread has 16 bytes of outputs, and with enough of them it needs no team.
// CHECK-LABEL: func.func @columns(
// CHECK:         grid teams lanes 4 batch {{[0-9]+}} aligned [16, 16]>
// CHECK:         reduc.each {{.*}} runs 4 {{.*}} vectorize
// CHECK-NOT:       reduc.join
// CHECK:           reduc.store {{.*}} aligned 16
func.func @columns(%a: tensor<8x4000000xi32>) -> tensor<4000000xi32> {
  %r = reduc.reduce %a dims [0] combine { arith.xori } : tensor<8x4000000xi32> -> tensor<4000000xi32>
  return %r : tensor<4000000xi32>
}

// -----

// Three interleaved outputs are read four rows at a time, which is three whole loads.
// CHECK-LABEL: func.func @interleaved(
// CHECK:         grid teams joined lanes 3 run 4 aligned [16,
func.func @interleaved(%a: tensor<1000x3xi32>) -> tensor<3xi32> {
  %r = reduc.reduce %a dims [0] combine { arith.xori } : tensor<1000x3xi32> -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// One output is split among blocks, which leave states in scratch memory. Only the merge
// reads init, which is passed by value, and puts it leftmost.
// CHECK-LABEL: func.func @split(
// CHECK:         main @split_0 merge @split_0_merge
// CHECK-NEXT:    merged immediate [1] grid teams joined
// CHECK:       func.func @split_0(
// CHECK-NOT:     reduc.param "{{scalar|result}}"
// CHECK:         reduc.store %{{.+}}, %arg1[
// CHECK:       func.func @split_0_merge(
// CHECK:         %[[INIT:.+]] = arith.trunci %scalar
// CHECK:           reduc.load %arg1[
// CHECK:         %[[ALL:.+]] = reduc.join
// CHECK:         %[[DONE:.+]] = arith.xori %[[INIT]], %[[ALL]]
// CHECK:           reduc.store %[[DONE]], %result
func.func @split(%a: tensor<1000000xi32>, %start: i32) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] init(%start : i32) combine { arith.xori } : tensor<1000000xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// An address or a stride that is no multiple of 16 leaves single elements.
// CHECK-LABEL: func.func @misaligned(
// CHECK:         grid teams joined batch {{[0-9]+}} aligned [4, 4]>
// CHECK:         grid teams joined batch {{[0-9]+}} aligned [1, 4]>
!rows = tensor<64x256xi32>
func.func @misaligned(%a: !rows {reduc.layout = #reduc.layout<shape [64, 256] strides [1024, 4] aligned 4>},
                      %b: !rows {reduc.layout = #reduc.layout<shape [64, 256] strides [1025, 4]>})
    -> (tensor<64xi32>, tensor<64xi32>) {
  %0 = reduc.reduce %a dims [1] combine { arith.xori } : !rows -> tensor<64xi32>
  %1 = reduc.reduce %b dims [1] combine { arith.xori } : !rows -> tensor<64xi32>
  return %0, %1 : tensor<64xi32>, tensor<64xi32>
}

// -----

// The elements after the last whole run follow the join, one at a time.
// CHECK-LABEL: func.func @ragged_run(
// CHECK:         grid teams joined run 4 ragged
// CHECK:         %[[RUNS:.+]] = reduc.join
// CHECK:         reduc.chain {{.*}} from %[[RUNS]] cold
// CHECK:           reduc.load %input[{{.*}}] aligned 4 : i32
func.func @ragged_run(%a: tensor<1001xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] combine { arith.xori } : tensor<1001xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// So does the last thread take the outputs that make no whole step.
// CHECK-LABEL: func.func @ragged_lanes(
// CHECK:         grid teams lanes 4 ragged aligned [16, 16]>
// CHECK:         scf.if
// CHECK-NEXT:      reduc.each {{.*}} to %extent
// CHECK:             reduc.load {{.*}} aligned 4
// CHECK:         } else {
// CHECK-NEXT:      reduc.each {{.*}} runs 4 {{.*}} vectorize
// CHECK:             reduc.load {{.*}} aligned 16
func.func @ragged_lanes(%a: tensor<1001xf32>) -> tensor<1001xf32> {
  %r = reduc.map %a { arith.negf } : tensor<1001xf32> -> tensor<1001xf32>
  return %r : tensor<1001xf32>
}

// -----

// A team keeps the order by giving each thread adjacent runs, where else they take turns.
// CHECK-LABEL: func.func @ordered_0(
// CHECK:         reduc.chain associative (%[[BATCH:[^ ]+]] = {{.*}} step
// CHECK:           %[[TAKEN:.+]] = arith.addi %[[BATCH]],
// CHECK-NOT:       arith.muli %[[TAKEN]],
// CHECK:           reduc.load
// CHECK:         reduc.join
// CHECK-LABEL: func.func @ordered_1(
// CHECK:         reduc.chain commutative (%[[BATCH:[^ ]+]] = {{.*}} step
// CHECK:           %[[TAKEN:.+]] = arith.addi %[[BATCH]],
// CHECK-NEXT:      arith.muli %[[TAKEN]],
func.func @ordered(%a: tensor<1024xi32>) -> (tensor<i32>, tensor<i32>) {
  %0 = reduc.reduce %a dims [0] associative combine { arith.xori } : tensor<1024xi32> -> tensor<i32>
  %1 = reduc.reduce %a dims [0] commutative combine { arith.xori } : tensor<1024xi32> -> tensor<i32>
  return %0, %1 : tensor<i32>, tensor<i32>
}

// -----

// A fold has one thread however long it is. Its loads are still wide, but a batch is no
// chain of its own.
// CHECK-LABEL: func.func @fold(
// CHECK-NEXT:    reduc.launch %arg0 main @fold_0{{$}}
// CHECK-NEXT:    grid teams run 4
// CHECK:         reduc.chain fold ({{.*}} step {{.*}}, {{.*}}) from
// CHECK-NOT:       reduc.chain
// CHECK:           reduc.load {{.*}} aligned 16
// CHECK-NOT:     reduc.join
func.func @fold(%a: tensor<1000000xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] combine { arith.subi } : tensor<1000000xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// The best few are a state like any other: a count, and each entry with its rank.
// CHECK-LABEL: func.func @best_two(
// CHECK:         grid teams joined
// CHECK-NOT:     reduc.local
// CHECK:         reduc.join {{.*}} : i32, f32, i32, f32, i32 {
func.func @best_two(%a: tensor<1024xf32>, %none: f32) -> tensor<2xf32> {
  %r = reduc.reduce %a dims [0] best 2
    beats(%x: f32, %y: f32) {
      %more = arith.cmpf ogt, %x, %y : f32
      reduc.yield %more : i1
    }
    vacant { reduc.yield %none : f32 } : tensor<1024xf32> -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

// More of them are listed in shared memory, at the places that a counter hands out.
// CHECK-LABEL: func.func @best_many(
// CHECK:         grid shortlist
// CHECK:         %[[COUNTER:.+]] = reduc.local 4{{$}}
// CHECK:         reduc.atomic add %[[COUNTER]][
// CHECK:         gpu.barrier
// CHECK-NOT:     reduc.join
func.func @best_many(%a: tensor<1024xf32>, %none: f32) -> tensor<100xf32> {
  %r = reduc.reduce %a dims [0] best 100
    beats(%x: f32, %y: f32) {
      %more = arith.cmpf ogt, %x, %y : f32
      reduc.yield %more : i1
    }
    vacant { reduc.yield %none : f32 } : tensor<1024xf32> -> tensor<100xf32>
  return %r : tensor<100xf32>
}

// -----

// Elements are numbered in 32 bits, unless there are 2^31, or might be.
// CHECK-LABEL: func.func @wide(
// CHECK:         ragged aligned
// CHECK:         ragged wide aligned
// CHECK:         wide aligned
// CHECK:       func.func @wide_0(
// CHECK:         arith.divui {{.*}} : i32
// CHECK:       func.func @wide_1(
// CHECK-NOT:     i32
func.func @wide(%a: tensor<2147483647xi8>, %b: tensor<2147483648xi8>, %c: tensor<?xi8>)
    -> (tensor<i8>, tensor<i8>, tensor<i8>) {
  %0 = reduc.reduce %a dims [0] combine { arith.xori } : tensor<2147483647xi8> -> tensor<i8>
  %1 = reduc.reduce %b dims [0] combine { arith.xori } : tensor<2147483648xi8> -> tensor<i8>
  %2 = reduc.reduce %c dims [0] combine { arith.xori } : tensor<?xi8> -> tensor<i8>
  return %0, %1, %2 : tensor<i8>, tensor<i8>, tensor<i8>
}

// -----

// Only a launch that can find an error in the data makes the host wait. Here an integer
// result can be vacant, where a float would be NaN.
// CHECK-LABEL: func.func @skips(
// CHECK:         main @skips_0 reports{{$}}
// CHECK:         main @skips_1{{$}}
func.func @skips(%a: tensor<8xi32>, %b: tensor<8xf32>, %keep: i1) -> (tensor<i32>, tensor<f32>) {
  %0 = reduc.reduce %a dims [0] map(%x: i32) { reduc.yield %x if %keep : i32 }
    combine { arith.maxsi } : tensor<8xi32> -> tensor<i32>
  %1 = reduc.reduce %b dims [0] map(%x: f32) { reduc.yield %x if %keep : f32 }
    combine { arith.maximumf } : tensor<8xf32> -> tensor<f32>
  return %0, %1 : tensor<i32>, tensor<f32>
}

// -----

// A kernel's name is one that PTX can spell.
// CHECK-LABEL: func.func @"2-norm.l"(
// CHECK-NEXT:    main @_2_norm_l_0
func.func @"2-norm.l"(%a: tensor<8xf32>) -> tensor<8xf32> {
  %r = reduc.map %a { math.absf } : tensor<8xf32> -> tensor<8xf32>
  return %r : tensor<8xf32>
}
