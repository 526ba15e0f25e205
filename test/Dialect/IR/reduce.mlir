// Every clause of reduc.reduce survives printing, in custom and generic form.

// RUN: reduc-opt %s | reduc-opt | FileCheck %s
// RUN: reduc-opt %s --mlir-print-op-generic | reduc-opt | FileCheck %s

// The shortest form: no order is invented for it.
// CHECK-LABEL: @shortest
// CHECK-NEXT:  reduc.reduce %arg0 dims [0]{{$}}
// CHECK-NEXT:    combine { arith.addf } : tensor<?xf32> -> tensor<f32>
func.func @shortest(%a: tensor<?xf32>) -> tensor<f32> {
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<?xf32> -> tensor<f32>
  return %r : tensor<f32>
}

// The three orders, with negative dims, keepdims and no dims.
// CHECK-LABEL: @orders
// CHECK: dims [-1, 0] commutative{{$}}
// CHECK: dims [1] keepdims associative{{$}}
// CHECK: dims [] fold{{$}}
func.func @orders(%a: tensor<2x3xui8>) {
  %0 = reduc.reduce %a dims [-1, 0] commutative
    combine { arith.maxui } : tensor<2x3xui8> -> tensor<ui8>
  %1 = reduc.reduce %a dims [1] keepdims associative
    combine { arith.maxui } : tensor<2x3xui8> -> tensor<2x1xui8>
  %2 = reduc.reduce %a dims [] fold
    combine { arith.maxui } : tensor<2x3xui8> -> tensor<2x3xui8>
  return
}

// Clauses come in any order, and print in one. Each of these has a short form.
// CHECK-LABEL: @short_regions
// CHECK-NEXT:  reduc.reduce %arg0, %arg1 dims [0] keepdims fold init(%arg2 : f32)
// CHECK-NEXT:    lift { math.absf }
// CHECK-NEXT:    map { arith.mulf }
// CHECK-NEXT:    combine { arith.addf }
// CHECK-NEXT:    finish { math.sqrt } {note = "kept"} : tensor<?x4xf32>, tensor<4xf32> -> tensor<1x4xf32>
func.func @short_regions(%a: tensor<?x4xf32>, %b: tensor<4xf32>, %start: f32) {
  %r = reduc.reduce %a, %b dims [0] finish { math.sqrt } combine { arith.addf }
    map { arith.mulf } fold lift { math.absf } init(%start : f32) keepdims
    {note = "kept"} : tensor<?x4xf32>, tensor<4xf32> -> tensor<1x4xf32>
  return
}

// A long region prints short only if the op's name says all of it.
// CHECK-LABEL: @shortening
// CHECK:      combine { arith.subf }
// CHECK:      combine(%[[L:.+]]: f32, %[[R:.+]]: f32) {
// CHECK-NEXT:   arith.subf %[[R]], %[[L]]
// CHECK:      combine(%{{.+}}: f32, %{{.+}}: f32) {
// CHECK-NEXT:   arith.addf {{.*}} fastmath<contract>
func.func @shortening(%a: tensor<?xf32>) {
  %plain = reduc.reduce %a dims [0] combine(%l: f32, %r: f32) {
    %d = arith.subf %l, %r : f32
    reduc.yield %d : f32
  } : tensor<?xf32> -> tensor<f32>
  %swapped = reduc.reduce %a dims [0] combine(%l: f32, %r: f32) {
    %d = arith.subf %r, %l : f32
    reduc.yield %d : f32
  } : tensor<?xf32> -> tensor<f32>
  %flagged = reduc.reduce %a dims [0] combine(%l: f32, %r: f32) {
    %s = arith.addf %l, %r fastmath<contract> : f32
    reduc.yield %s : f32
  } : tensor<?xf32> -> tensor<f32>
  return
}

// A tuple state with two inits, skipping, a position, a count and two results.
// CHECK-LABEL: @long_regions
// CHECK-NEXT:  %{{.+}}:2 = reduc.reduce %arg0 dims [1] associative init(%arg1, %arg2 : tensor<?xf32>, i32)
// CHECK-NEXT:    lift(%{{.+}}: f32, %{{.+}}: i32) {
// CHECK:         map(%[[X:.+]]: f32) {
// CHECK-NEXT:      %[[AT:.+]] = reduc.position
// CHECK-NEXT:      %[[KEEP:.+]] = math.isfinite %[[X]]
// CHECK-NEXT:      reduc.yield %[[X]], %[[AT]] if %[[KEEP]] : f32, i64
// CHECK:         combine(%{{.+}}: f32, %{{.+}}: i64, %[[Y:.+]]: f32, %[[Q:.+]]: i64) {
// CHECK-NEXT:      reduc.yield %[[Y]], %[[Q]] : f32, i64
// CHECK:         finish(%[[LAST:.+]]: f32, %{{.+}}: i64) {
// CHECK-NEXT:      %[[COUNT:.+]] = reduc.count
// CHECK-NEXT:      reduc.yield %[[LAST]], %[[COUNT]] : f32, i64
// CHECK-NEXT:    } : tensor<?x?xf32> -> tensor<?xf32>, tensor<?xi64>
func.func @long_regions(%a: tensor<?x?xf32>, %values: tensor<?xf32>, %place: i32) {
  %r:2 = reduc.reduce %a dims [1] associative init(%values, %place : tensor<?xf32>, i32)
    lift(%x: f32, %p: i32) {
      %wide = arith.extsi %p : i32 to i64
      reduc.yield %x, %wide : f32, i64
    }
    map(%x: f32) {
      %p = reduc.position
      %keep = math.isfinite %x : f32
      reduc.yield %x, %p if %keep : f32, i64
    }
    combine(%x: f32, %p: i64, %y: f32, %q: i64) { reduc.yield %y, %q : f32, i64 }
    finish(%x: f32, %p: i64) {
      %n = reduc.count
      reduc.yield %x, %n : f32, i64
    } : tensor<?x?xf32> -> tensor<?xf32>, tensor<?xi64>
  return
}

// A block form, whose terms and close stay long, and a value for no elements.
// CHECK-LABEL: @block_and_empty
// CHECK:      combine { arith.addi }
// CHECK-NEXT: block 128
// CHECK-NEXT: anchor { arith.minsi }
// CHECK-NEXT: terms(%{{.+}}: i32, %{{.+}}: i32) {
// CHECK:      close(%{{.+}}: i32, %{{.+}}: i32, %{{.+}}: i32) {
// CHECK:      empty {
// CHECK-NEXT:   %[[ZERO:.+]] = arith.constant 0 : i32
// CHECK-NEXT:   reduc.yield %[[ZERO]] : i32
func.func @block_and_empty(%a: tensor<?xi32>) {
  %r = reduc.reduce %a dims [0] combine { arith.addi }
    block 128 anchor { arith.minsi }
    terms(%least: i32, %x: i32) {
      %below = arith.subi %least, %x : i32
      reduc.yield %below : i32
    }
    close(%least: i32, %below: i32, %n: i32) {
      %base = arith.muli %least, %n : i32
      %sum = arith.subi %base, %below : i32
      reduc.yield %sum : i32
    }
    empty {
      %zero = arith.constant 0 : i32
      reduc.yield %zero : i32
    } : tensor<?xi32> -> tensor<i32>
  return
}

// A block form that leaves the last field to combine.
// CHECK-LABEL: @partial_block
// CHECK:      close(%[[TOP:[^:]+]]: f32, %{{.+}}: f32, %{{.+}}: i32) {
// CHECK-NEXT:   reduc.yield %[[TOP]] : f32
func.func @partial_block(%a: tensor<?xf32>, %b: tensor<?xi8>) {
  %r:2 = reduc.reduce %a, %b dims [0] associative
    combine(%x: f32, %p: i8, %y: f32, %q: i8) {
      %top = arith.maximumf %x, %y : f32
      reduc.yield %top, %q : f32, i8
    }
    block 64 anchor { arith.maximumf }
    terms(%top: f32, %x: f32, %p: i8) { reduc.yield %x : f32 }
    close(%top: f32, %sum: f32, %n: i32) { reduc.yield %top : f32 }
    : tensor<?xf32>, tensor<?xi8> -> tensor<f32>, tensor<i8>
  return
}

// The best n, with every clause and with the fewest.
// CHECK-LABEL: @best
// CHECK-NEXT: reduc.reduce %arg0 dims [1] keepdims best 3 latest{{$}}
// CHECK-NEXT:   beats(%[[L:.+]]: f32, %[[R:.+]]: f32) {
// CHECK-NEXT:     arith.cmpf ogt, %[[L]], %[[R]]
// CHECK:        finish { math.sqrt }
// CHECK-NEXT:   vacant {
// CHECK-NEXT:     reduc.yield %arg1 : f32
// CHECK-NEXT:   } : tensor<?x?xf32> -> tensor<?x1x3xf32>
// CHECK-NEXT: reduc.reduce %arg0 dims [0, 1] best 1{{$}}
// CHECK-NEXT:   vacant {
func.func @best(%a: tensor<?x?xf32>, %none: f32) {
  %0 = reduc.reduce %a dims [1] best 3 latest keepdims
    vacant { reduc.yield %none : f32 } finish { math.sqrt }
    beats(%l: f32, %r: f32) {
      %more = arith.cmpf ogt, %l, %r : f32
      reduc.yield %more : i1
    } : tensor<?x?xf32> -> tensor<?x1x3xf32>
  %1 = reduc.reduce %a dims [0, 1] best 1 vacant { reduc.yield %none : f32 } : tensor<?x?xf32> -> tensor<1xf32>
  return
}

// finish may find that an output has no value.
// CHECK-LABEL: @vacancy
// CHECK:      finish(%[[X:.+]]: i1) {
// CHECK-NEXT:   reduc.vacant_if %[[X]] : i1
func.func @vacancy(%a: tensor<?xi1>) {
  %r = reduc.reduce %a dims [0] combine { arith.andi }
    finish(%x: i1) {
      reduc.vacant_if %x : i1
      reduc.yield %x : i1
    } : tensor<?xi1> -> tensor<i1>
  return
}

// Layouts of arguments and results.
// CHECK-LABEL: @layouts
// CHECK-SAME: #reduc.layout<shape [10, 5] strides [-4, 0] swapped>
// CHECK-SAME: #reduc.layout<shape [10] strides [1] packed>
// CHECK-SAME: #reduc.layout<shape [5] strides [9]>
func.func private @layouts(
    tensor<?x?xf32> {reduc.layout = #reduc.layout<shape [10, 5] strides [-4, 0] swapped>},
    tensor<?xi1> {reduc.layout = #reduc.layout<shape [10] strides [1] packed>})
    -> (tensor<?xf32> {reduc.layout = #reduc.layout<shape [5] strides [9]>})
