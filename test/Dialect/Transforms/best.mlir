// The best n are kept in lists, unless sorting them in registers is quicker.

// RUN: reduc-opt %s --split-input-file --reduc-order-loops --reduc-vectorize | FileCheck %s

// A vector is tested against the worst that is kept, and only its winners are inserted.
// CHECK-LABEL: func.func @along(
// CHECK-NEXT:  reduc.launch {{.*}} split main @along_0{{$}}
// CHECK-NEXT:    reduced [1] {{.*}} lanes 1 lists>
// CHECK:       func.func @along_0(
// CHECK:         %[[X:.+]] = reduc.load %input{{.*}} : vector<{{.+}}xi32>
// CHECK:         %[[BAR:.+]] = reduc.load {{.*}} : i32
// CHECK:         %[[WORST:.+]] = vector.broadcast %[[BAR]]
// CHECK:         arith.cmpi sgt, %[[X]], %[[WORST]]
// CHECK:         reduc.for_lanes %{{.+}} : vector<{{.+}}xi1>
// CHECK:           scf.for {{.*}} step %c8_i64
// CHECK:             reduc.store {{.*}} : vector<8xi32>
// CHECK:         reduc.for_lanes %true
// CHECK:           reduc.store %{{.+}}, %result
func.func @along(%a: tensor<8x5000xi32>, %none: i32) -> tensor<8x100xi32> {
  %r = reduc.reduce %a dims [1] best 100
    beats(%l: i32, %r: i32) {
      %more = arith.cmpi sgt, %l, %r : i32
      reduc.yield %more : i1
    } vacant { reduc.yield %none : i32 } : tensor<8x5000xi32> -> tensor<8x100xi32>
  return %r : tensor<8x100xi32>
}

// -----

// Across outputs each lane has a list, and their bars are one vector.
// CHECK-LABEL: func.func @across(
// CHECK:       kept [1] {{.*}} lanes 1 lists>
// CHECK:       %[[X:.+]] = reduc.load %input{{.*}} : vector<{{.+}}xi32>
// CHECK:       %[[WORST:.+]] = reduc.load {{.*}} : vector<{{.+}}xi32>
// CHECK:       arith.cmpi sgt, %[[X]], %[[WORST]]
func.func @across(%a: tensor<500x64xi32>, %none: i32) -> tensor<64x20xi32> {
  %r = reduc.reduce %a dims [0] best 20
    beats(%l: i32, %r: i32) {
      %more = arith.cmpi sgt, %l, %r : i32
      reduc.yield %more : i1
    } vacant { reduc.yield %none : i32 } : tensor<500x64xi32> -> tensor<64x20xi32>
  return %r : tensor<64x20xi32>
}

// -----

// Tasks that share an output leave their lists in scratch memory, for a merge
// that reads no input.
// CHECK-LABEL: func.func @merged(
// CHECK-NEXT:  reduc.launch {{.*}} main @merged_0 merge @merged_0_merge
// CHECK-NEXT:    lists merged>
// CHECK:       func.func @merged_0(
// CHECK-NOT:     "result"
// CHECK:         reduc.store %{{.+}}, %arg1[
// CHECK:       func.func @merged_0_merge(
// CHECK-NOT:     "input"
// CHECK:         reduc.load %arg1[
// CHECK:         reduc.store %{{.+}}, %result
func.func @merged(%a: tensor<10000000xi32>, %none: i32) -> tensor<3xi32> {
  %r = reduc.reduce %a dims [0] best 3
    beats(%l: i32, %r: i32) {
      %more = arith.cmpi sgt, %l, %r : i32
      reduc.yield %more : i1
    } vacant { reduc.yield %none : i32 } : tensor<10000000xi32> -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// Without beats a full list is final, so the input is read only while there is room.
// CHECK-LABEL: func.func @first_0(
// CHECK-NOT:   reduc.load %input
// CHECK:       %[[ROOM:.+]] = arith.cmpi slt, %{{.+}}, %c3_i32
// CHECK-NEXT:  scf.if %[[ROOM]]
// CHECK:         reduc.load %input
func.func @first(%a: tensor<5000xi32>, %none: i32) -> tensor<3xi32> {
  %r = reduc.reduce %a dims [0] best 3 vacant { reduc.yield %none : i32 } : tensor<5000xi32> -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// -----

// The best few of many short runs are the state of a fold.
// CHECK-LABEL: func.func @sorted(
// CHECK-NOT:   lists
// CHECK:       reduc.chain fold {{.*}} : {{.*}}vector<{{.+}}xi32>
// CHECK-NOT:   reduc.for_lanes
func.func @sorted(%a: tensor<8x5000xi32>, %none: i32) -> tensor<5000x2xi32> {
  %r = reduc.reduce %a dims [0] best 2
    beats(%l: i32, %r: i32) {
      %more = arith.cmpi sgt, %l, %r : i32
      reduc.yield %more : i1
    } vacant { reduc.yield %none : i32 } : tensor<8x5000xi32> -> tensor<5000x2xi32>
  return %r : tensor<5000x2xi32>
}
