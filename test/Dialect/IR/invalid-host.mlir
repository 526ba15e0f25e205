// What the passes refuse in a function that holds reductions.

// RUN: reduc-opt %s --reduc-order-loops --split-input-file --verify-diagnostics

// A branch.
// expected-error @+1 {{holds reductions, so it may not branch}}
func.func @f(%a: tensor<4xf32>) {
  cf.br ^next
^next:
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// An argument that is no array or scalar.
// expected-error @+1 {{a function with reductions works on ranked tensors and scalars of the supported element types, but not on 'index'}}
func.func @f(%a: tensor<4xf32>, %i: index) {
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A scalar that is computed and returned.
func.func @f(%a: tensor<4xf32>, %x: f32) -> f32 {
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  %y = arith.negf %x : f32
  // expected-error @+1 {{must return tensors from a function with reductions; use one of rank 0 for a scalar}}
  return %y : f32
}

// -----

// Arithmetic on whole tensors.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{'arith.negf' op is not supported on tensors; to apply it to each element, put it in a reduc.map}}
  %b = arith.negf %a : tensor<4xf32>
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A scalar op outside the legal set.
func.func @f(%a: tensor<4xf32>, %x: f32) {
  // expected-error @+1 {{'math.erf' op is not supported in a reduction}}
  %y = math.erf %x : f32
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A huge constant.
func.func @f() {
  // expected-error @+1 {{has more than 1048576 elements; pass it as an argument}}
  %a = arith.constant dense<1.0> : tensor<1048577xf32>
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<1048577xf32> -> tensor<f32>
  return
}

// -----

// An example that does not fit its type.
// expected-error @+1 {{argument 0 has shape (5), but @f takes (4)}}
func.func @f(%a: tensor<4xf32> {reduc.layout = #reduc.layout<shape [5] strides [4]>}) {
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// No elements, and no value for that case.
// expected-error @+1 {{hold no elements, and this reduction has no init and no value for that case}}
func.func @f(%a: tensor<0xf32>) {
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<0xf32> -> tensor<f32>
  return
}

// -----

// Vacancy outside a reduction.
func.func @f(%a: tensor<4xf32>, %none: i1) {
  // expected-error @+1 {{'reduc.vacant_if' op belongs in a finish region}}
  reduc.vacant_if %none : i1
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A view that is returned.
func.func @f(%a: tensor<4xf32>) -> tensor<1xf32> {
  %r = reduc.reduce %a dims [0] combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  %view = reduc.expand %r : tensor<f32> -> tensor<1xf32>
  // expected-error @+1 {{cannot return a view; copy it with a reduc.map}}
  return %view : tensor<1xf32>
}
