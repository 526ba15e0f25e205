// Each reduction becomes a launch of a kernel, with its loops in memory order.

// RUN: reduc-opt %s --split-input-file --reduc-order-loops | FileCheck %s

// A kernel is a loop over outputs around a chain, with finish after it.
// CHECK-LABEL: func.func @rows(
// CHECK-NEXT:    %[[R:.+]] = reduc.launch %arg0 main @rows_0{{$}}
// CHECK:         return %[[R]]
// CHECK:       func.func @rows_0({{.*}}reduc.kernel
// CHECK:         reduc.each %[[I:[^ ]+]] =
// CHECK-NEXT:      %[[STATE:.+]] = reduc.chain commutative (%[[J:[^ ]+]] = {{.*}}) vectorize : i32
// CHECK-NEXT:        %[[AT:.+]] = reduc.offset [%[[I]], %[[J]]]
// CHECK-NEXT:        %[[X:.+]] = reduc.load %input[%[[AT]]]
// CHECK-NEXT:        reduc.yield %[[X]]
// CHECK:           combine { arith.xori }
// CHECK:           %[[DONE:.+]] = math.absi %[[STATE]]
// CHECK:           reduc.store %[[DONE]], %result
func.func @rows(%a: tensor<?x?xi32>) -> tensor<?xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.xori } finish { math.absi } : tensor<?x?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// Dims of extent 1 get no loop, whether kept or reduced.
// CHECK-LABEL: func.func @unit_dims(
// CHECK:       #reduc.plan<reduced [1] runs {{[^,]*}} strides [4, 0, 0] lanes 0>
// CHECK-NOT:   reduc.each
func.func @unit_dims(%a: tensor<1x100x1xi32>) -> tensor<1xi32> {
  %r = reduc.reduce %a dims [1, 2]
    combine { arith.xori } : tensor<1x100x1xi32> -> tensor<1xi32>
  return %r : tensor<1xi32>
}

// -----

// Dims that continue one another are one loop.
// CHECK-LABEL: func.func @merged(
// CHECK:       #reduc.plan<kept [0, 1] {{.*}}, reduced [2, 3] runs
func.func @merged(%a: tensor<5x6x7x8xi32>) -> tensor<5x6xi32> {
  %r = reduc.reduce %a dims [2, 3]
    combine { arith.xori } : tensor<5x6x7x8xi32> -> tensor<5x6xi32>
  return %r : tensor<5x6xi32>
}

// -----

// A gap between rows keeps them apart.
// CHECK-LABEL: func.func @padded(
// CHECK:       #reduc.plan<reduced [0] {{.*}}, reduced [1] runs
func.func @padded(%a: tensor<?x?xi32>
    {reduc.layout = #reduc.layout<shape [100, 100] strides [512, 4]>}) -> tensor<i32> {
  %r = reduc.reduce %a dims [0, 1]
    combine { arith.xori } : tensor<?x?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// Loops are sorted by stride, so the lanes of a column-major row sum go across.
// CHECK-LABEL: func.func @column_major(
// CHECK:       #reduc.plan<reduced [1] {{.*}}, kept [0] {{.*}} strides [4, 4, 0] lanes 1>
// CHECK:       reduc.each {{.*}} vectorize {
func.func @column_major(%a: tensor<?x?xi32>
    {reduc.layout = #reduc.layout<shape [300, 100] strides [4, 1200]>}) -> tensor<?xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.xori } : tensor<?x?xi32> -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// -----

// A commutative op may take the reduced dims in memory order, and so merge them.
// CHECK-LABEL: func.func @commutative(
// CHECK:       #reduc.plan<reduced [1, 0] {{[^,]*}} strides [4, 0, 0] lanes 0>
func.func @commutative(%a: tensor<?x?xi32>
    {reduc.layout = #reduc.layout<shape [300, 100] strides [4, 1200]>}) -> tensor<i32> {
  %r = reduc.reduce %a dims [0, 1]
    combine { arith.xori } : tensor<?x?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// An associative op must take them in logical order.
// CHECK-LABEL: func.func @associative(
// CHECK:       #reduc.plan<reduced [0] {{.*}}, reduced [1] {{.*}} lanes 1>
func.func @associative(%a: tensor<?x?xi32>
    {reduc.layout = #reduc.layout<shape [300, 100] strides [4, 1200]>}) -> tensor<i32> {
  %r = reduc.reduce %a dims [0, 1] associative
    combine { arith.xori } : tensor<?x?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// So must a fold, which is what an op of no known order is. It gets no lanes.
// CHECK-LABEL: func.func @fold(
// CHECK:       #reduc.plan<reduced [0] {{.*}}, reduced [1] {{.*}}]>
// CHECK:       reduc.chain fold ({{.*}}) : i32
func.func @fold(%a: tensor<?x?xi32>
    {reduc.layout = #reduc.layout<shape [300, 100] strides [4, 1200]>}) -> tensor<i32> {
  %r = reduc.reduce %a dims [0, 1]
    combine { arith.subi } : tensor<?x?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A fold along rows can still have lanes across them.
// CHECK-LABEL: func.func @fold_rows(
// CHECK:       #reduc.plan<kept [0] {{.*}}, reduced [1] {{.*}} lanes 0>
// CHECK:       reduc.each {{.*}} vectorize {
func.func @fold_rows(%a: tensor<100x100xi32>) -> tensor<100xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.subi } : tensor<100x100xi32> -> tensor<100xi32>
  return %r : tensor<100xi32>
}

// -----

// Short rows become a static tile, and the lanes go across them.
// CHECK-LABEL: func.func @short_rows(
// CHECK:       #reduc.plan<kept [0] {{.*}} strides [12, 4, 0], reduced [1] runs 3 strides [4, 0, 0] lanes 0>
func.func @short_rows(%a: tensor<1000x3xi32>) -> tensor<1000xi32> {
  %r = reduc.reduce %a dims [1]
    combine { arith.xori } : tensor<1000x3xi32> -> tensor<1000xi32>
  return %r : tensor<1000xi32>
}

// -----

// A few adjacent outputs share the lanes of the reduced loop around them.
// CHECK-LABEL: func.func @channels(
// CHECK:       #reduc.plan<reduced [0] {{.*}}, kept [1] runs 3 strides [4, 4, 0] lanes 0>
// CHECK:       reduc.each {{.*}} runs 3 {{.*}} vectorize {
// CHECK-NEXT:    reduc.chain {{.*}} vectorize
func.func @channels(%a: tensor<1000x3xi32>) -> tensor<3xi32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.xori } : tensor<1000x3xi32> -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// The byte order of a layout reaches the loads, and a reversed stride the plan.
// CHECK-LABEL: func.func @swapped(
// CHECK:       #reduc.plan<{{.*}} strides [-4, 0, 0] lanes 0 swapped [0]>
// CHECK:       reduc.load {{.*}} swapped : i32
func.func @swapped(%a: tensor<?xi32>
    {reduc.layout = #reduc.layout<shape [100] strides [-4] swapped>}) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.xori } : tensor<?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// init starts the chain, and is the result of a second kernel for no elements.
// CHECK-LABEL: func.func @with_init(
// CHECK:         reduc.launch %arg0 scalars %arg1 main @with_init_0 empty @with_init_0_empty
// CHECK:       func.func @with_init_0(
// CHECK:         %[[INIT:.+]] = reduc.load %scalar
// CHECK:         reduc.chain {{.*}} from %[[INIT]]
// CHECK:       func.func @with_init_0_empty(
// CHECK:         %[[INIT:.+]] = reduc.load %scalar
// CHECK-NEXT:    reduc.store %[[INIT]], %result
func.func @with_init(%a: tensor<?xi32>, %start: i32) -> tensor<i32> {
  %r = reduc.reduce %a dims [0] init(%start : i32)
    combine { arith.xori } : tensor<?xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// Where the op has an identity, that replaces a skipped element, and a count is kept.
// CHECK-LABEL: func.func @skip_by_identity_0(
// CHECK:       %[[ONE:.+]] = arith.constant 1 : i32
// CHECK:       %[[STATE:.+]]:2 = reduc.chain {{.*}} : i64, i32
// CHECK:         %[[KEEP:.+]] = arith.cmpi sgt, %[[X:[^,]+]],
// CHECK-DAG:     %[[VALUE:.+]] = arith.select %[[KEEP]], %[[X]], %[[ONE]]
// CHECK-DAG:     %[[COUNT:.+]] = arith.extui %[[KEEP]] : i1 to i64
// CHECK:         reduc.yield %[[COUNT]], %[[VALUE]] : i64, i32
// CHECK:       %[[NONE:.+]] = arith.cmpi eq, %[[STATE]]#0, %c0_i64
// CHECK:       reduc.vacant_if %[[NONE]]
func.func @skip_by_identity(%a: tensor<100xi32>, %limit: i32) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    map(%x: i32) {
      %keep = arith.cmpi sgt, %x, %limit : i32
      reduc.yield %x if %keep : i32
    }
    combine { arith.muli } : tensor<100xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// Where it has none, combine passes over a side whose count is 0.
// CHECK-LABEL: func.func @skip_by_count_0(
// CHECK:       reduc.yield %{{[^ ]+}}, %{{[^ ]+}} : i64, i32
// CHECK:       combine(%[[M:.+]]: i64, %[[L:.+]]: i32, %[[N:.+]]: i64, %[[R:.+]]: i32)
// CHECK-DAG:     %[[BOTH:.+]] = arith.subi %[[L]], %[[R]]
// CHECK-DAG:     %[[NO_RIGHT:.+]] = arith.cmpi eq, %[[N]], %c0_i64
// CHECK-DAG:     %[[NO_LEFT:.+]] = arith.cmpi eq, %[[M]], %c0_i64
// CHECK-DAG:     %[[LEFT:.+]] = arith.select %[[NO_RIGHT]], %[[L]], %[[BOTH]]
// CHECK-DAG:     %[[VALUE:.+]] = arith.select %[[NO_LEFT]], %[[R]], %[[LEFT]]
// CHECK-DAG:     %[[COUNT:.+]] = arith.addi %[[M]], %[[N]]
// CHECK:         reduc.yield %[[COUNT]], %[[VALUE]]
func.func @skip_by_count(%a: tensor<100xi32>, %limit: i32) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    map(%x: i32) {
      %keep = arith.cmpi sgt, %x, %limit : i32
      reduc.yield %x if %keep : i32
    }
    combine { arith.subi } : tensor<100xi32> -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// A float32 sum is held in float64.
// CHECK-LABEL: func.func @sum_f32_0(
// CHECK:       %[[SUM:.+]] = reduc.chain {{.*}} : f64 {
// CHECK:         arith.extf {{.*}} : f32 to f64
// CHECK:       arith.truncf %[[SUM]] : f64 to f32
func.func @sum_f32(%a: tensor<100xf32>) -> tensor<f32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.addf } : tensor<100xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// A float64 sum is held as a high and a low part.
// CHECK-LABEL: func.func @sum_f64_0(
// CHECK:       %[[SUM:.+]]:2 = reduc.chain {{.*}} : f64, f64 {
// CHECK:         reduc.add_pair
// CHECK:       arith.addf %[[SUM]]#0, %[[SUM]]#1
func.func @sum_f64(%a: tensor<100xf64>) -> tensor<f64> {
  %r = reduc.reduce %a dims [0]
    combine { arith.addf } : tensor<100xf64> -> tensor<f64>
  return %r : tensor<f64>
}

// -----

// A sum declared as a fold rounds at each step, so it is not widened.
// CHECK-LABEL: func.func @sum_fold_0(
// CHECK:       reduc.chain fold {{.*}} : f32 {
func.func @sum_fold(%a: tensor<100xf32>) -> tensor<f32> {
  %r = reduc.reduce %a dims [0] fold
    combine { arith.addf } : tensor<100xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// A function without reductions is left alone: not checked, and not even folded.
// CHECK-LABEL: func.func @other(%arg0: tensor<4xf128>)
// CHECK-NEXT:    math.erf
// CHECK-NEXT:    arith.constant 1
// CHECK-NEXT:    arith.addi
// CHECK-NEXT:    return
// CHECK:       reduc.launch
func.func @other(%a: tensor<4xf128>) -> index {
  %unused = math.erf %a : tensor<4xf128>
  %one = arith.constant 1 : index
  %two = arith.addi %one, %one : index
  return %two : index
}

func.func @beside(%a: tensor<100xi32>) -> tensor<i32> {
  %r = reduc.reduce %a dims [0]
    combine { arith.xori } : tensor<100xi32> -> tensor<i32>
  return %r : tensor<i32>
}
