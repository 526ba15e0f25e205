// What is refused in a GPU's launches and kernels.

// RUN: reduc-opt %s --split-input-file --verify-diagnostics

// A grid that names no route.
// expected-error @+1 {{expected the route of a grid}}
#plan = #reduc.plan<grid joined aligned []>

// -----

// A step that goes nowhere.
// expected-error @+1 {{a step is from 1 to 16}}
#plan = #reduc.plan<grid teams run 0 aligned []>

// -----

// One too long to unroll.
// expected-error @+1 {{a step is from 1 to 16}}
#plan = #reduc.plan<grid teams batch 17 aligned []>

// -----

// A grid without its alignments.
// expected-error @+1 {{expected 'aligned'}}
#plan = #reduc.plan<grid teams wide>

// -----

// A route for bins, over dims.
func.func @f(%a: tensor<1xi64>) {
  // expected-error @+1 {{has a grid that does not fit its reducer and kernels}}
  %r = reduc.launch %a main @k #reduc.plan<grid atomics aligned [8, 8]>
    fold dims [0] {stateBytes = 8} : tensor<1xi64> -> tensor<i64>
  return
}

// -----

// A route over dims, for bins.
func.func @f(%a: tensor<1xi64>) {
  // expected-error @+1 {{has a grid that does not fit its reducer and kernels}}
  %r = reduc.launch %a clear @k main @k finish @k #reduc.plan<bins 0 grid teams aligned [8, 8]>
    fold dims [0] {stateBytes = 8} : tensor<1xi64> -> tensor<i64>
  return
}

// -----

// A shortlist that keeps no best.
func.func @f(%a: tensor<1xi64>) {
  // expected-error @+1 {{has a grid that does not fit its reducer and kernels}}
  %r = reduc.launch %a main @k #reduc.plan<grid shortlist aligned [8, 8]>
    fold dims [0] {stateBytes = 8} : tensor<1xi64> -> tensor<i64>
  return
}

// -----

// Parts that nothing merges.
func.func @f(%a: tensor<1xi64>) {
  // expected-error @+1 {{has a grid that does not fit its reducer and kernels}}
  %r = reduc.launch %a main @k #reduc.plan<merged grid teams aligned [8, 8]>
    fold dims [0] {stateBytes = 8} : tensor<1xi64> -> tensor<i64>
  return
}

// -----

// A partition without its steps.
func.func @f(%a: tensor<1xi64>) {
  // expected-error @+1 {{has a grid that does not fit its reducer and kernels}}
  %r = reduc.launch %a clear @k main @k finish @k #reduc.plan<bins 0 grid partition aligned [8, 8]>
    fold dims [0] {stateBytes = 8} : tensor<1xi64> -> tensor<i64>
  return
}

// -----

// A kernel of a partition that is not there.
func.func @f(%a: tensor<1xi64>) {
  // expected-error @+1 {{has no kernel named @missing}}
  %r = reduc.launch %a clear @k main @k finish @k steps [@k, @k, @k, @missing]
    #reduc.plan<bins 0 grid partition aligned [8, 8]>
    fold dims [0] {stateBytes = 8} : tensor<1xi64> -> tensor<i64>
  return
}

func.func @k(%frame: !reduc.ptr, %scratch: !reduc.ptr, %first: i64, %end: i64) {
  return
}

// -----

// A start that may not count, in a loop that would have its first element peeled.
func.func @f(%n: i64, %started: i1) {
  // expected-error @+1 {{it needs a positive step, and to run at least 1}}
  %r = reduc.chain commutative (%i = %n to %n runs 0 to ?) from %n if %started : i64 {
    reduc.yield %i : i64
  } combine { arith.addi }
  return
}

// -----

// A join whose region takes lanes.
func.func @f(%x: vector<4xf32>, %n: i64) {
  // expected-error @+1 {{combine takes ('vector<4xf32>', 'vector<4xf32>'), but two states are ('f32', 'f32')}}
  %r = reduc.join %x from %n to %n within %n : vector<4xf32> {
  ^bb0(%left: vector<4xf32>, %right: vector<4xf32>):
    reduc.yield %left : vector<4xf32>
  }
  return
}

// -----

// A join that yields another state.
func.func @f(%x: f32, %n: i64) {
  // expected-error @+1 {{combine yields ('i64'), but the state is ('f32')}}
  %r = reduc.join %x from %n to %n within %n : f32 {
  ^bb0(%left: f32, %right: f32):
    reduc.yield %n : i64
  }
  return
}

// -----

// A load whose alignment is no power of two.
func.func @f(%p: !reduc.ptr, %at: i64) {
  // expected-error @+1 {{is aligned to 1, 2, 4, 8 or 16 bytes}}
  %x = reduc.load %p[%at] aligned 12 : f32
  return
}

// -----

// A store with none.
func.func @f(%p: !reduc.ptr, %at: i64) {
  // expected-error @+1 {{is aligned to 1, 2, 4, 8 or 16 bytes}}
  reduc.store %at, %p[%at] aligned 0 : i64
  return
}

// -----

// An atomic maximum of floats.
func.func @f(%p: !reduc.ptr, %at: i64, %x: f64) {
  // expected-error @+1 {{can only add floats}}
  %r = reduc.atomic maxs %p[%at] (%x : f64) : f64
  return
}

// -----

// A word that no atomic has.
func.func @f(%p: !reduc.ptr, %at: i64, %x: i16) {
  // expected-error @+1 {{result #0 must be 32-bit signless integer or 64-bit signless integer or 64-bit float}}
  %r = reduc.atomic add %p[%at] (%x : i16) : i16
  return
}

// -----

// A swap with nothing to expect.
func.func @f(%p: !reduc.ptr, %at: i64) {
  // expected-error @+1 {{has operands of ('i64'), but its kind takes ('i64', 'i64')}}
  %r = reduc.atomic swap_if %p[%at] (%at : i64) : i64
  return
}

// -----

// An operand of another type than the word.
func.func @f(%p: !reduc.ptr, %at: i64) {
  // expected-error @+1 {{has operands of ('i64'), but its kind takes ('i32')}}
  %r = reduc.atomic add %p[%at] (%at : i64) : i32
  return
}

// -----

// Peers by a 64-bit value.
func.func @f(%x: i64) {
  // expected-error @+1 {{operand #0 must be 32-bit signless integer}}
  %r = "reduc.peers"(%x) : (i64) -> i32
  return
}
