// What the parsers refuse.

// RUN: reduc-opt %s --split-input-file --verify-diagnostics

// Two orders.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{the order is given twice}}
  %r = reduc.reduce %a dims [0] fold associative combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A repeated clause.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{'combine' is given twice}}
  %r = reduc.reduce %a dims [0] combine { arith.addf } combine { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A misspelt clause.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{expected keepdims, commutative, associative, fold, init, lift, map, combine, block, best, beats, finish, empty or vacant, but found 'combiner'}}
  %r = reduc.reduce %a dims [0] combiner { arith.addf } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A long region without its arguments.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{expected one op's name, as in { arith.addf }; a longer region lists its arguments first, as in (%x: f32) { ... }}}
  %r = reduc.reduce %a dims [0] combine { %s = arith.addf %l, %r : f32 } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A short region that names no op.
func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{there is no op named 'arith.add'}}
  %r = reduc.reduce %a dims [0] combine { arith.add } : tensor<4xf32> -> tensor<f32>
  return
}

// -----

// A chain must name its order.
func.func @f(%x: i64) {
  // expected-error @+1 {{expected commutative, associative or fold}}
  %r = reduc.chain unordered () : i64 { reduc.yield %x : i64 } combine { arith.addi }
  return
}
