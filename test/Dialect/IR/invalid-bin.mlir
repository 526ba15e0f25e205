// What the verifiers of reduc.bin and reduc.expand refuse, beyond that of reduc.reduce.

// RUN: reduc-opt %s --split-input-file --verify-diagnostics

// No dims.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{needs a dim for its rows}}
  %r = reduc.bin %a, %a dims [] into(%n : i64) combine { arith.addi }
    : tensor<4xi32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// Bins and keepdims.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{puts its bins in place of dims, and so cannot have keepdims}}
  %r = reduc.bin %a, %a dims [0] into(%n : i64) keepdims combine { arith.addi }
    : tensor<4xi32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// Too many dims.
!big = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xi32>
func.func @f(%a: !big, %n: i64) {
  // expected-error @+1 {{takes at most 32 dims and sizes together}}
  %r = reduc.bin %a, %a dims [0] into(%n : i64) combine { arith.addi }
    : !big, !big -> tensor<?xi32>
  return
}

// -----

// Keys and no values.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{has no map, and so needs an input for each key, and one more}}
  %r = reduc.bin %a dims [0] into(%n : i64) combine { arith.addi } : tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A size that is computed.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  %twice = arith.addi %n, %n : i64
  // expected-error @+1 {{needs each size to be an integer constant, or an argument of the function}}
  %r = reduc.bin %a, %a dims [0] into(%twice : i64) combine { arith.addi }
    : tensor<4xi32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A boolean size.
func.func @f(%a: tensor<4xi32>, %n: i1) {
  // expected-error @+1 {{needs each size to be an integer constant, or an argument of the function}}
  %r = reduc.bin %a, %a dims [0] into(%n : i1) combine { arith.addi }
    : tensor<4xi32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A result with another number of bins.
func.func @f(%a: tensor<4xi32>) {
  %n = arith.constant 3 : i64
  // expected-error @+1 {{[3]}}
  %r = reduc.bin %a, %a dims [0] into(%n : i64) combine { arith.addi }
    : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32>
  return
}

// -----

// No key.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{has 1 sizes, but map yields 0 keys}}
  %r = reduc.bin %a dims [0] into(%n : i64)
    map(%x: i32) {
      reduc.yield %x : i32
    } combine { arith.addi } : tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A key with no size.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{has 0 sizes, but map yields 1 keys}}
  %r = reduc.bin %a dims [0]
    map(%x: i32) {
      reduc.yield %x at(%x : i32) : i32
    } combine { arith.addi } : tensor<4xi32> -> tensor<i32>
  return
}

// -----

// Values before keys.
func.func @f(%a: tensor<4xf32>, %keys: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{needs keys of i8 to i64, but one is 'f32'}}
  %r = reduc.bin %a, %keys dims [0] into(%n : i64) combine { arith.addi }
    : tensor<4xf32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// Unsigned keys, which a region would see as negative.
func.func @f(%a: tensor<4xui8>, %n: i64) {
  // expected-error @+1 {{needs keys of i8 to i64, but one is 'ui8'}}
  %r = reduc.bin %a, %a dims [0] into(%n : i64) combine { arith.addi }
    : tensor<4xui8>, tensor<4xui8> -> tensor<?xui8>
  return
}

// -----

// A boolean key.
func.func @f(%a: tensor<4xi32>, %n: i64, %flag: i1) {
  // expected-error @+1 {{needs keys of i8 to i64, but one is 'i1'}}
  %r = reduc.bin %a dims [0] into(%n : i64)
    map(%x: i32) {
      reduc.yield %x at(%flag : i1) : i32
    } combine { arith.addi } : tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// Keys in a reduction.
func.func @f(%a: tensor<4xi32>) {
  %r = reduc.reduce %a dims [0]
    map(%x: i32) {
      // expected-error @+1 {{can give keys only in the map region of a reduc.bin}}
      reduc.yield %x at(%x : i32) : i32
    } combine { arith.addi } : tensor<4xi32> -> tensor<i32>
  return
}

// -----

// Keys in another region.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  %r = reduc.bin %a, %a dims [0] into(%n : i64)
    combine(%x: i32, %y: i32) {
      // expected-error @+1 {{can give keys only in the map region of a reduc.bin}}
      reduc.yield %x at(%y : i32) : i32
    } : tensor<4xi32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A position that is no i64.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{lists field 0 in positions, but has no such field of i64}}
  %r = reduc.bin %a, %a dims [0] into(%n : i64) combine { arith.addi } {positions = array<i64: 0>}
    : tensor<4xi32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A position that is no field.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{lists field 1 in positions, but has no such field of i64}}
  %r = reduc.bin %a, %a dims [0] into(%n : i64) combine { arith.addi } {positions = array<i64: 1>}
    : tensor<4xi32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A misspelt clause.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{expected into, lenient, keepdims, commutative,}}
  %r = reduc.bin %a, %a dims [0] bins(%n : i64) combine { arith.addi }
    : tensor<4xi32>, tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A clause of bins in a reduction.
func.func @f(%a: tensor<4xi32>, %n: i64) {
  // expected-error @+1 {{or vacant, but found 'into'}}
  %r = reduc.reduce %a dims [0] into(%n : i64) combine { arith.addi } : tensor<4xi32> -> tensor<?xi32>
  return
}

// -----

// A view with a dim in front.
func.func @f(%a: tensor<4xi32>) {
  // expected-error @+1 {{can only add dims of extent 1 to the end of 'tensor<4xi32>'}}
  %r = reduc.expand %a : tensor<4xi32> -> tensor<1x4xi32>
  return
}

// -----

// A view with fewer dims.
func.func @f(%a: tensor<4x1xi32>) {
  // expected-error @+1 {{can only add dims of extent 1 to the end of 'tensor<4x1xi32>'}}
  %r = reduc.expand %a : tensor<4x1xi32> -> tensor<4xi32>
  return
}
