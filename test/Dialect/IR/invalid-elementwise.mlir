// What the verifiers of reduc.map, reduc.ifelse and reduc.same_space refuse.

// RUN: reduc-opt %s --split-input-file --verify-diagnostics

// A map with no body.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a body, and at least one input and one result}}
  %r = "reduc.map"(%a) ({}) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

// A map of a scalar.
func.func @f(%s: f32) {
  // expected-error @+1 {{needs each input to be a ranked tensor, but one is 'f32'}}
  %r = reduc.map %s { math.sqrt } : f32 -> tensor<f32>
  return
}

// -----

// Inputs that do not broadcast.
func.func @f(%a: tensor<4xf32>, %b: tensor<5xf32>) {
  // expected-error @+1 {{has inputs that do not broadcast together}}
  %r = reduc.map %a, %b { arith.addf } : tensor<4xf32>, tensor<5xf32> -> tensor<4xf32>
  return
}

// -----

// A result of another shape.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has a result of type 'tensor<1x4xf32>', but computes shape [4]}}
  %r = reduc.map %a { math.sqrt } : tensor<4xf32> -> tensor<1x4xf32>
  return
}

// -----

// A body that takes another type.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{body takes ('f64'), but the inputs hold ('f32')}}
  %r = reduc.map %a (%x: f64) { reduc.yield %x : f64 } : tensor<4xf32> -> tensor<4xf64>
  return
}

// -----

// A body that yields another type.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{body yields ('f32'), but the results hold ('f64')}}
  %r = reduc.map %a { math.sqrt } : tensor<4xf32> -> tensor<4xf64>
  return
}

// -----

// An op outside the legal set.
func.func @f(%a: tensor<4xf32>) {
  %r = reduc.map %a (%x: f32) {
    // expected-error @+1 {{'math.erf' op is not supported}}
    %y = math.erf %x : f32
    reduc.yield %x : f32
  } : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

// A position, which only a reduction has.
func.func @f(%a: tensor<4xf32>) {
  %r = reduc.map %a (%x: f32) {
    // expected-error @+1 {{'reduc.position' op expects parent op to be one of 'reduc.reduce, reduc.bin'}}
    %p = reduc.position
    reduc.yield %x : f32
  } : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

// Vacancy, likewise.
func.func @f(%a: tensor<4xf32>, %none: i1) {
  %r = reduc.map %a (%x: f32) {
    // expected-error @+1 {{belongs in a kernel, or in finish after a combine}}
    reduc.vacant_if %none : i1
    reduc.yield %x : f32
  } : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

// Skipping, likewise.
func.func @f(%a: tensor<4xf32>, %keep: i1) {
  %r = reduc.map %a (%x: f32) {
    // expected-error @+1 {{can skip an element only in a map region}}
    reduc.yield %x if %keep : f32
  } : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

// Choices of two types.
func.func @f(%a: tensor<4xf32>, %s: f64) {
  // expected-error @+1 {{chooses between ('f32', 'f64'), but its result needs ('f32', 'f32')}}
  %r = reduc.ifelse %a, %a, %s : tensor<4xf32>, tensor<4xf32>, f64 -> tensor<4xf32>
  return
}

// -----

// A condition that does not broadcast.
func.func @f(%a: tensor<4xf32>, %c: tensor<5xi1>) {
  // expected-error @+1 {{has inputs that do not broadcast together}}
  %r = reduc.ifelse %c, %a, %a : tensor<5xi1>, tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

// A condition of an unsupported type.
func.func @f(%a: tensor<4xf32>, %c: i4) {
  // expected-error @+1 {{does not support the element type 'i4'}}
  %r = reduc.ifelse %c, %a, %a : i4, tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

// An unsigned scalar, which no region could use.
func.func @f(%a: tensor<4xui8>, %s: ui8) {
  // expected-error @+1 {{needs its scalars signless, but one is 'ui8'}}
  %r = reduc.ifelse %a, %a, %s : tensor<4xui8>, tensor<4xui8>, ui8 -> tensor<4xui8>
  return
}

// -----

// A scalar has no space.
func.func @f(%a: tensor<4xf32>, %s: f32) {
  // expected-error @+1 {{must be variadic of ranked tensor}}
  reduc.same_space (%a : tensor<4xf32>), (%s : f32)
  return
}
