// What the verifiers of launches and of the ops in kernels refuse.

// RUN: reduc-opt %s --split-input-file --verify-diagnostics

// A loop over no outputs.
func.func @f(%n: i64) {
  // expected-error @+1 {{has a loop with step 1 that runs 0 to ? times; it needs a positive step, and to run at least 1}}
  reduc.each %i = %n to %n runs 0 to ? slot %s {}
  return
}

// -----

// A static loop too long to unroll.
func.func @f(%n: i64) {
  // expected-error @+1 {{has a static loop longer than 16}}
  reduc.each %i = %n to %n runs 17 slot %s {}
  return
}

// -----

// A body without its slot.
func.func @f(%n: i64) {
  // expected-error @+1 {{has a body that takes ('i64'), but its indices are ('i64', 'i64')}}
  "reduc.each"(%n, %n) <{least = 1, most = 2}> ({
  ^bb0(%i: i64):
    reduc.yield
  }) : (i64, i64) -> ()
  return
}

// -----

// A step of zero.
func.func @f(%n: i64) {
  // expected-error @+1 {{has a loop with step 0 that runs 1 to ? times}}
  %r = reduc.chain commutative (%i = %n to %n step 0 runs 1 to ?) : i64 { reduc.yield %n : i64 }
    combine { arith.addi }
  return
}

// -----

// Bounds that cross.
func.func @f(%n: i64) {
  // expected-error @+1 {{has a loop with step 1 that runs 4 to 2 times}}
  %r = reduc.chain commutative (%i = %n to %n runs 4 to 2) : i64 { reduc.yield %n : i64 }
    combine { arith.addi }
  return
}

// -----

// A chain with no start needs an element.
func.func @f(%n: i64) {
  // expected-error @+1 {{it needs a positive step, and to run at least 1}}
  %r = reduc.chain commutative (%i = %n to %n runs 0 to 4) : i64 { reduc.yield %n : i64 }
    combine { arith.addi }
  return
}

// -----

// A step for a loop that is not there.
func.func @f(%n: i64) {
  // expected-error @+1 {{needs bounds, a step and runs for each loop}}
  %r = "reduc.chain"() <{steps = array<i64: 1>, least = array<i64>, most = array<i64>,
      order = #reduc<order fold>, operandSegmentSizes = array<i32: 0, 0, 0, 0>}>
    ({ reduc.yield %n : i64 }, { reduc.yield %n : i64 }, {}, {}, {}) : () -> i64
  return
}

// -----

// A state of tensors.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a state of scalars or vectors}}
  %r = reduc.chain fold () : tensor<4xf32> { reduc.yield %a : tensor<4xf32> }
    combine { arith.addf }
  return
}

// -----

// A neutral start that is not given.
func.func @f(%n: i64) {
  // expected-error @+1 {{needs a state to start from}}
  %r = reduc.chain commutative () neutral : i64 { reduc.yield %n : i64 }
    combine { arith.addi }
  return
}

// -----

// Lanes along a fold.
func.func @f(%n: i64) {
  // expected-error @+1 {{can have lanes only along a main loop that may be regrouped}}
  %r = reduc.chain fold (%i = %n to %n runs 1 to ?) vectorize : i64 { reduc.yield %n : i64 }
    combine { arith.addi }
  return
}

// -----

// A position outside the state.
func.func @f(%n: i64) {
  // expected-error @+1 {{has no field 1 to be a position}}
  %r = reduc.chain commutative () positions [1] : i64 { reduc.yield %n : i64 }
    combine { arith.addi }
  return
}

// -----

// A start of another type.
func.func @f(%n: i64, %x: f32) {
  // expected-error @+1 {{starts from ('f32'), but the state is ('i64')}}
  %r = "reduc.chain"(%x) <{steps = array<i64>, least = array<i64>, most = array<i64>,
      order = #reduc<order fold>, operandSegmentSizes = array<i32: 0, 0, 1, 0>}>
    ({ reduc.yield %n : i64 }, { reduc.yield %n : i64 }, {}, {}, {}) : (f32) -> i64
  return
}

// -----

// Elements of another type.
func.func @f(%n: i64) {
  // expected-error @+1 {{has elements of ('i64'), but the state is ('f32')}}
  %r = reduc.chain fold () : f32 { reduc.yield %n : i64 } combine { arith.addf }
  return
}

// -----

// Too few strides.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs each loop to run, and to have 3 strides: for the operands, the results and the position}}
  %r = reduc.launch %a main @f #reduc.plan<reduced [0] runs 1 to ? strides [4]>
    fold dims [0] {stateBytes = 4} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// Lanes in no loop.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has lanes in a loop that it does not have}}
  %r = reduc.launch %a main @f #reduc.plan<reduced [0] runs 1 to ? strides [4, 0, 0] lanes 1>
    fold dims [0] {stateBytes = 4} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A strip of no outputs.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a kept loop and some rows for its strip}}
  %r = reduc.launch %a main @f #reduc.plan<reduced [0] runs 1 to ? strides [4, 0, 0] strip 8>
    fold dims [0] {stateBytes = 4} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A launch's dims are not negative.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs dims from 0 to 31}}
  %r = reduc.launch %a main @f #reduc.plan<>
    fold dims [-1] {stateBytes = 4} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A state of no bytes.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs an input and a state}}
  %r = reduc.launch %a main @f #reduc.plan<>
    fold dims [0] {stateBytes = 0} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// Elements, and no kernel for them.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a main kernel, unless its plan is empty}}
  %r = reduc.launch %a empty @f #reduc.plan<>
    fold dims [0] {stateBytes = 4} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A kernel that is not there.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has no kernel named @missing}}
  %r = reduc.launch %a main @missing #reduc.plan<>
    fold dims [0] {stateBytes = 4} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A function that is not a kernel.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has a kernel that takes ('tensor<4xf32>'), but kernels take ('!reduc.ptr', '!reduc.ptr', 'i64', 'i64')}}
  %r = reduc.launch %a main @f #reduc.plan<>
    fold dims [0] {stateBytes = 4} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// An index without a stride.
func.func @f(%n: i64) {
  // expected-error @+1 {{needs one stride for each index and each lane extent}}
  %at = reduc.offset [%n, %n] by [%n] : i64
  return
}

// -----

// Lanes that do not fill the vector.
func.func @f(%n: i64) {
  // expected-error @+1 {{has lanes [2, 3], which do not make a 'vector<8xi64>'}}
  %at = reduc.offset [] by [] lanes [2, 3] by [%n, %n] : vector<8xi64>
  return
}

// -----

// An operand with other lanes than the condition.
func.func @f(%c: vector<4xi1>, %x: vector<8xf32>) {
  // expected-error @+1 {{has operands of ('vector<8xf32>'), but the condition's lanes need ('vector<4xf32>')}}
  reduc.for_lanes %c : vector<4xi1> (%x : vector<8xf32>) {
  ^bb0(%lane: f32):
  }
  return
}

// -----

// A body that does not take one lane.
func.func @f(%c: vector<4xi1>, %x: vector<4xf32>) {
  // expected-error @+1 {{has a body that takes ('f64'), but a lane holds ('f32')}}
  reduc.for_lanes %c : vector<4xi1> (%x : vector<4xf32>) {
  ^bb0(%lane: f64):
  }
  return
}

// -----

// Bits as floats.
func.func @f(%p: !reduc.ptr, %at: i64) {
  // expected-error @+1 {{can unpack bits only into i8, and not swapped}}
  %x = reduc.load %p[%at] packed : f32
  return
}

// -----

// A size with no loop.
func.func @f(%a: tensor<1xi64>, %n: i64) {
  // expected-error @+1 {{needs a loop for each size, and clear and finish kernels, if and only if it has bins}}
  %r = reduc.launch %a into (%n : i64) clear @k main @k finish @k #reduc.plan<bins 1>
    fold dims [0] {stateBytes = 8} : tensor<1xi64> -> tensor<?xi64>
  return
}

// -----

// A table that nothing finishes.
func.func @f(%a: tensor<1xi64>) {
  // expected-error @+1 {{needs a loop for each size, and clear and finish kernels, if and only if it has bins}}
  %r = reduc.launch %a clear @k main @k #reduc.plan<bins 0>
    fold dims [0] {stateBytes = 8} : tensor<1xi64> -> tensor<i64>
  return
}
