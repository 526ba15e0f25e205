// What the verifiers of reduc.reduce and of the ops inside it refuse.

// RUN: reduc-opt %s --split-input-file --verify-diagnostics

// No result.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs at least one input and one result}}
  "reduc.reduce"(%a) <{dims = array<i64: 0>, operandSegmentSizes = array<i32: 1, 0>}>
    ({}, {}, {}, {}, {}, {}, {}, {}, {}, {}) : (tensor<4xf32>) -> ()
  return
}

// -----

// No combine.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a combine region}}
  %r = reduc.reduce %a dims [0] : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// Nothing to lift.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has a lift region, but no init}}
  %r = reduc.reduce %a dims [0] lift(%x: f32) { reduc.yield %x : f32 }
    combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// An unranked input.
func.func @f(%a: tensor<*xf32>) {
  // expected-error @+1 {{needs each input to be a ranked tensor, but one is 'tensor<*xf32>'}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<*xf32> -> tensor<f32>
  return
}

// -----

// A scalar result.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs each result to be a ranked tensor, but one is 'f32'}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> f32
  return
}

// -----

// An init that is neither scalar nor tensor.
func.func @f(%a: tensor<4xf32>, %v: vector<4xf32>) {
  // expected-error @+1 {{needs each init to be a ranked tensor, but one is 'vector<4xf32>'}}
  %r = reduc.reduce %a dims [0] init(%v : vector<4xf32>)
    combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// An encoded tensor.
func.func @f(%a: tensor<4xf32, "sparse">) {
  // expected-error @+1 {{needs dense tensors, but 'tensor<4xf32, "sparse">' has an encoding}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32, "sparse"> -> tensor<f32>
  return
}

// -----

// Too many dims.
!deep = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
func.func @f(%a: !deep) {
  // expected-error @+1 {{takes at most 32 dims, but found 33}}
  %r = reduc.reduce %a dims [] combine { arith.addf } : !deep -> !deep
  return
}

// -----

// Complex elements.
func.func @f(%a: tensor<4xcomplex<f32>>) {
  // expected-error @+1 {{does not support the element type 'complex<f32>'; use i1, i8 to i64, ui8 to ui64, f16, bf16, f32 or f64}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xcomplex<f32>> -> tensor<f32>
  return
}

// -----

// A dim past the last.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{reduces dim 1, which is out of range for rank 1}}
  %r = reduc.reduce %a dims [1] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A dim before the first.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{reduces dim -2, which is out of range for rank 1}}
  %r = reduc.reduce %a dims [-2] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// One dim under two names.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{reduces dim -1 twice}}
  %r = reduc.reduce %a dims [0, -1] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// Inputs of different lengths.
func.func @f(%a: tensor<4xf32>, %b: tensor<5xf32>) {
  // expected-error @+1 {{has inputs that do not broadcast together: 'tensor<4xf32>', 'tensor<5xf32>'}}
  %r = reduc.reduce %a, %b dims [0] map { arith.mulf }
    combine { arith.addf } : tensor<4xf32>, tensor<5xf32> -> tensor<f32>
  return
}

// -----

// A result of the wrong shape.
func.func @f(%a: tensor<4x5xf32>) {
  // expected-error @+1 {{has a result of type 'tensor<4xf32>', but computes shape [5]}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4x5xf32> -> tensor<4xf32>
  return
}

// -----

// An init larger than the result.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has an init of type 'tensor<4xf32>', which does not broadcast to the result's []}}
  %r = reduc.reduce %a dims [0] init(%a : tensor<4xf32>)
    combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A region without its yield.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has a region that does not end in reduc.yield}}
  %r = reduc.reduce %a dims [0] combine(%x: f32, %y: f32) {
    %s = arith.addf %x, %y : f32
  } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// An op outside the legal set.
func.func @f(%a: tensor<4xf32>) {
  %r = reduc.reduce %a dims [0] map(%x: f32) {
    // expected-error @+1 {{'math.erf' op is not supported in a reduction}}
    %y = math.erf %x : f32
    reduc.yield %x : f32
  } combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A rounding mode.
func.func @f(%a: tensor<4xf32>) {
  %r = reduc.reduce %a dims [0] map(%x: f32) {
    // expected-error @+1 {{may not set a rounding mode in a reduction}}
    %y = arith.truncf %x downward : f32 to f16
    reduc.yield %x : f32
  } combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A type outside the legal set.
func.func @f(%a: tensor<4xf32>) {
  %r = reduc.reduce %a dims [0] map(%x: f32) {
    // expected-error @+1 {{works on 'f128', but a reduction computes in i1, i8 to i64, f16, bf16, f32 and f64}}
    %y = arith.extf %x : f32 to f128
    reduc.yield %x : f32
  } combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A state of nothing.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs map to yield at least one value}}
  %r = reduc.reduce %a dims [0] map(%x: f32) { reduc.yield }
    combine() { reduc.yield } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// map does not take the elements.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{map takes ('f64'), but the inputs hold ('f32')}}
  %r = reduc.reduce %a dims [0] map(%x: f64) { reduc.yield %x : f64 }
    combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// combine does not take two states.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{combine takes ('f32'), but two states are ('f32', 'f32')}}
  %r = reduc.reduce %a dims [0] combine(%x: f32) { reduc.yield %x : f32 }
    : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// combine does not yield a state.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{combine yields ('f32', 'f32'), but the state is ('f32')}}
  %r = reduc.reduce %a dims [0] combine(%x: f32, %y: f32) {
    reduc.yield %x, %y : f32, f32
  } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// Without finish, the state must be the result.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has no finish region, and the state is ('f32'), but the results hold ('f64')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f64>
  return
}

// -----

// finish does not take the state.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{finish takes ('f64'), but the state is ('f32')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf }
    finish(%x: f64) { reduc.yield %x : f64 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// finish does not yield the results.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{finish yields ('f32'), but the results hold ('f64')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf }
    finish { math.sqrt } : tensor<4xf32> -> tensor<f64>
  return
}

// -----

// Without lift, init must be a state.
func.func @f(%a: tensor<4xf32>, %s: i32) {
  // expected-error @+1 {{has no lift region, and init holds ('i32'), but the state is ('f32')}}
  %r = reduc.reduce %a dims [0] init(%s : i32) combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// lift does not yield a state.
func.func @f(%a: tensor<4xf32>, %s: i32) {
  // expected-error @+1 {{lift yields ('i32'), but the state is ('f32')}}
  %r = reduc.reduce %a dims [0] init(%s : i32) lift { math.absi }
    combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// empty does not yield the results.
func.func @f(%a: tensor<4xf32>, %s: i32) {
  // expected-error @+1 {{empty yields ('i32'), but the results hold ('f32')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf }
    empty { reduc.yield %s : i32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A length is not a whole block form.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has a block form, which needs a length, anchor, terms and close}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } {length = 64} : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A block too short for lanes.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has a block length of 63, which is not from 64 to 1048576}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } block 63
    anchor { arith.maximumf }
    terms(%m: f32, %x: f32) { reduc.yield %x : f32 }
    close(%m: f32, %s: f32, %n: i32) { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// No terms to sum.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs anchor and terms to yield values}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } block 64
    anchor { arith.maximumf }
    terms(%m: f32, %x: f32) { reduc.yield }
    close(%m: f32, %s: f32, %n: i32) { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// anchor does not take two anchors.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{anchor takes ('f32'), but two states are ('f32', 'f32')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } block 64
    anchor(%x: f32) { reduc.yield %x : f32 }
    terms(%m: f32, %x: f32) { reduc.yield %x : f32 }
    close(%m: f32, %s: f32, %n: i32) { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// terms lacks the anchor.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{terms takes ('f32'), but the anchor and a state are ('f32', 'f32')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } block 64
    anchor { arith.maximumf }
    terms(%x: f32) { reduc.yield %x : f32 }
    close(%m: f32, %s: f32, %n: i32) { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// close lacks the count.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{close takes ('f32', 'f32'), but the anchor, the sums and their count are ('f32', 'f32', 'i32')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } block 64
    anchor { arith.maximumf }
    terms(%m: f32, %x: f32) { reduc.yield %x : f32 }
    close(%m: f32, %s: f32) { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// close does not yield a state.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{close yields ('i32'), but the state is ('f32')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } block 64
    anchor { arith.maximumf }
    terms(%m: f32, %x: f32) { reduc.yield %x : f32 }
    close(%m: f32, %s: f32, %n: i32) { reduc.yield %n : i32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// Skipping in combine.
func.func @f(%a: tensor<4xf32>, %keep: i1) {
  %r = reduc.reduce %a dims [0] combine(%x: f32, %y: f32) {
    // expected-error @+1 {{can skip an element only in a map region}}
    reduc.yield %x if %keep : f32
  } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A position in combine.
func.func @f(%a: tensor<4xf32>) {
  %r = reduc.reduce %a dims [0] combine(%x: f32, %y: f32) {
    // expected-error @+1 {{'reduc.position' op belongs in a map region}}
    %p = reduc.position
    reduc.yield %x : f32
  } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A count in map.
func.func @f(%a: tensor<4xf32>) {
  %r = reduc.reduce %a dims [0] map(%x: f32) {
    // expected-error @+1 {{'reduc.count' op belongs in a finish region}}
    %n = reduc.count
    reduc.yield %x : f32
  } combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// The best none.
func.func @f(%a: tensor<4xf32>, %s: f32) {
  // expected-error @+1 {{keeps the best 0, which is not from 1 to 1024}}
  %r = reduc.reduce %a dims [0] best 0 vacant { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<0xf32>
  return
}

// -----

// The best too many.
func.func @f(%a: tensor<4xf32>, %s: f32) {
  // expected-error @+1 {{keeps the best 1025, which is not from 1 to 1024}}
  %r = reduc.reduce %a dims [0] best 1025 vacant { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<?xf32>
  return
}

// -----

// best and combine.
func.func @f(%a: tensor<4xf32>, %s: f32) {
  // expected-error @+1 {{keeps the best n, and so has no combine, order, init, block, empty or reduc.count}}
  %r = reduc.reduce %a dims [0] best 2 combine { arith.addf }
    vacant { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<2xf32>
  return
}

// -----

// best with nothing to pad it.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a vacant region, to pad the best n with}}
  %r = reduc.reduce %a dims [0] best 2 : tensor<4xf32> -> tensor<2xf32>
  return
}

// -----

// best without its last dim.
func.func @f(%a: tensor<4xf32>, %s: f32) {
  // expected-error @+1 {{has a result of type 'tensor<f32>', but computes shape [2]}}
  %r = reduc.reduce %a dims [0] best 2 vacant { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// beats without best.
func.func @f(%a: tensor<4xf32>, %yes: i1) {
  // expected-error @+1 {{has beats or latest, which belong to best}}
  %r = reduc.reduce %a dims [0] combine { arith.addf }
    beats(%l: f32, %r: f32) { reduc.yield %yes : i1 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// beats of one state.
func.func @f(%a: tensor<4xf32>, %s: f32, %yes: i1) {
  // expected-error @+1 {{beats takes ('f32'), but two states are ('f32', 'f32')}}
  %r = reduc.reduce %a dims [0] best 2 beats(%x: f32) { reduc.yield %yes : i1 }
    vacant { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<2xf32>
  return
}

// -----

// beats that picks, and does not answer.
func.func @f(%a: tensor<4xf32>, %s: f32) {
  // expected-error @+1 {{beats yields ('f32'), but an answer is ('i1')}}
  %r = reduc.reduce %a dims [0] best 2 beats { arith.maximumf }
    vacant { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<2xf32>
  return
}

// -----

// vacant does not yield the results.
func.func @f(%a: tensor<4xf32>, %s: i32) {
  // expected-error @+1 {{vacant yields ('i32'), but the results hold ('f32')}}
  %r = reduc.reduce %a dims [0] combine { arith.addf }
    vacant { reduc.yield %s : i32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// close leaves out a field that combine computes from the others.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{close yields ('f32'), but the state is ('f32', 'f32')}}
  %r:2 = reduc.reduce %a, %a dims [0] commutative
    combine(%x: f32, %p: f32, %y: f32, %q: f32) { reduc.yield %y, %x : f32, f32 }
    block 64 anchor { arith.maximumf }
    terms(%m: f32, %x: f32, %p: f32) { reduc.yield %x : f32 }
    close(%m: f32, %s: f32, %n: i32) { reduc.yield %m : f32 }
    : tensor<4xf32>, tensor<4xf32> -> tensor<f32>, tensor<f32>
  return
}

// -----

// Vacancy in map.
func.func @f(%a: tensor<4xf32>, %none: i1) {
  %r = reduc.reduce %a dims [0] map(%x: f32) {
    // expected-error @+1 {{belongs in a kernel, or in finish after a combine}}
    reduc.vacant_if %none : i1
    reduc.yield %x : f32
  } combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// Vacancy in the finish of best.
func.func @f(%a: tensor<4xf32>, %s: f32, %none: i1) {
  %r = reduc.reduce %a dims [0] best 2 finish(%x: f32) {
    // expected-error @+1 {{belongs in a kernel, or in finish after a combine}}
    reduc.vacant_if %none : i1
    reduc.yield %x : f32
  } vacant { reduc.yield %s : f32 } : tensor<4xf32> -> tensor<2xf32>
  return
}
