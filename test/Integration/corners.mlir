// Odd but valid programs give the same answers with every pass, with none, and fused alone.

// DEFINE: %{a} = 'dense<[[1, 255, 3], [7, 5, 200]]> : tensor<2x3xui8>'
// RUN: reduc-opt %s --reduc-fuse -o %t.mlir
// RUN: for run in %s '%s --reference' '%t.mlir --reference'; do \
// RUN:   { for entry in scalars constants twice unused lone_best kept_best no_elements vacancy; do \
// RUN:       reduc-run $run --entry=$entry %{a} '9 : i8'; \
// RUN:     done; \
// RUN:     reduc-run $run --entry=unsigned_scalar %{a} '200 : ui8'; \
// RUN:   } | FileCheck %s --match-full-lines || exit 1; \
// RUN: done

!bytes = tensor<?x?xui8>

// An ifelse of scalars alone, as an init.
// CHECK: [ 17, 13, 212]
func.func @scalars(%a: !bytes, %s: i8) -> tensor<?xui8> {
  %nan = arith.constant 0x7FC00000 : f32
  %zero = arith.constant 0 : i8
  %start = reduc.ifelse %nan, %s, %zero : f32, i8, i8 -> tensor<i8>
  %r = reduc.reduce %a dims [0] init(%start : tensor<i8>) combine { arith.addi } : !bytes -> tensor<?xui8>
  return %r : tensor<?xui8>
}

// Constants as a condition and a choice, with static shapes.
// CHECK:      {{\[}}[ 1, 20, 3],
// CHECK-NEXT: [ 7, 20, 200]]
func.func @constants(%a: tensor<2x3xui8>, %s: i8) -> tensor<2x3xui8> {
  %c = arith.constant dense<[true, false, true]> : tensor<3xi1>
  %b = arith.constant dense<20> : tensor<1x1xi8>
  %r = reduc.ifelse %c, %a, %b : tensor<3xi1>, tensor<2x3xui8>, tensor<1x1xi8> -> tensor<2x3xui8>
  return %r : tensor<2x3xui8>
}

// One tensor in every place, and equal reductions, one of them returned twice.
// CHECK-COUNT-3: [255, 200]
func.func @twice(%a: !bytes, %s: i8) -> (tensor<?xui8>, tensor<?xui8>, tensor<?xui8>) {
  %same = reduc.ifelse %a, %a, %a : !bytes, !bytes, !bytes -> !bytes
  %p = reduc.reduce %same, %same dims [1] map { arith.andi } combine { arith.maxui } : !bytes, !bytes -> tensor<?xui8>
  %q = reduc.reduce %a dims [1] combine { arith.maxui } : !bytes -> tensor<?xui8>
  return %p, %q, %p : tensor<?xui8>, tensor<?xui8>, tensor<?xui8>
}

// Results that nothing reads, and an input that gives only its shape.
// CHECK: 54
func.func @unused(%a: !bytes, %s: i8) -> tensor<i8> {
  %m:2 = reduc.map %a (%x: i8) { reduc.yield %x, %s : i8, i8 } : !bytes -> !bytes, !bytes
  %dead = reduc.reduce %m#0 dims [0] combine { arith.subi } : !bytes -> tensor<?xi8>
  %r = reduc.reduce %m#1 dims [0, 1] combine { arith.addi } : !bytes -> tensor<i8>
  return %r : tensor<i8>
}

// The best of rank 0.
// CHECK: [255, 9]
func.func @lone_best(%a: !bytes, %s: i8) -> tensor<2xui8> {
  %top = reduc.reduce %a dims [0, 1] combine { arith.maxui } : !bytes -> tensor<ui8>
  %r = reduc.reduce %top dims [] best 2 vacant { reduc.yield %s : i8 } : tensor<ui8> -> tensor<2xui8>
  return %r : tensor<2xui8>
}

// The best with keepdims, where all tie.
// CHECK:      uint8 (1, 1, 7)
// CHECK-NEXT: {{\[\[}}[200, 5, 7, 3, 255, 1, 9]]]
func.func @kept_best(%a: !bytes, %s: i8) -> tensor<1x1x7xui8> {
  %r = reduc.reduce %a dims [0, 1] keepdims best 7 latest
    vacant { reduc.yield %s : i8 } : !bytes -> tensor<1x1x7xui8>
  return %r : tensor<1x1x7xui8>
}

// The best of no elements is no error.
// CHECK: [9, 9]
func.func @no_elements(%a: !bytes, %s: i8) -> tensor<2xi8> {
  %nothing = arith.constant dense<> : tensor<0xi8>
  %r = reduc.reduce %nothing dims [0] best 2 vacant { reduc.yield %s : i8 } : tensor<0xi8> -> tensor<2xi8>
  return %r : tensor<2xi8>
}

// A finish that may report a vacancy, in a reduction that joins and has an init.
// CHECK: 255
// CHECK: 1
func.func @vacancy(%a: !bytes, %s: i8) -> (tensor<ui8>, tensor<ui8>) {
  %max = reduc.reduce %a dims [0, 1] init(%s : i8) combine { arith.maxui }
    finish(%x: i8) {
      %none = arith.cmpi eq, %x, %s : i8
      reduc.vacant_if %none : i1
      reduc.yield %x : i8
    } : !bytes -> tensor<ui8>
  %min = reduc.reduce %a dims [0, 1] combine { arith.minui } : !bytes -> tensor<ui8>
  return %max, %min : tensor<ui8>, tensor<ui8>
}

// An unsigned scalar as the init of reductions that join.
// CHECK: [208, 204, 147]
// CHECK: [200, 255, 200]
func.func @unsigned_scalar(%a: !bytes, %s: ui8) -> (tensor<?xui8>, tensor<?xui8>) {
  %sum = reduc.reduce %a dims [0] init(%s : ui8) combine { arith.addi } : !bytes -> tensor<?xui8>
  %max = reduc.reduce %a dims [0] init(%s : ui8) combine { arith.maxui } : !bytes -> tensor<?xui8>
  return %sum, %max : tensor<?xui8>, tensor<?xui8>
}
