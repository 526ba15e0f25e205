// A GPU's kernels become entries, whose loads claim just the alignment that lets LLVM widen them.

// RUN: reduc-opt %s --split-input-file --reduc-convert-to-nvvm --verify-diagnostics | FileCheck %s

// The frame is passed by value, as far as it is read, and points to global memory.
// CHECK-LABEL: llvm.func @entry(
// CHECK-SAME:    llvm.byval = !llvm.array<3 x i64>
// CHECK-SAME:    nvvm.kernel
// CHECK:       llvm.addrspacecast {{.*}} to !llvm.ptr<1>
// CHECK:       llvm.store {{.*}} : i64, !llvm.ptr<1>
func.func @entry(%frame: !reduc.ptr, %at: i64) attributes {reduc.kernel, reduc.thread} {
  %result = reduc.param "result" %frame[2] : !reduc.ptr
  reduc.store %at, %result[%at] : i64
  return
}

// -----

// Each lane is accessed alone, with the alignment that its distance leaves.
// CHECK-LABEL: llvm.func @whole(
// CHECK:       llvm.load {{.*}} invariant {alignment = 16 : i64} : !llvm.ptr<1> -> f32
// CHECK:       llvm.load {{.*}} invariant {alignment = 4 :
// CHECK:       llvm.load {{.*}} invariant {alignment = 8 :
// CHECK:       llvm.load {{.*}} invariant {alignment = 4 :
// CHECK:       llvm.store {{.*}} {alignment = 8 : i64} : f32, !llvm.ptr<1>
// CHECK:       llvm.store {{.*}} {alignment = 4 :
// CHECK:       llvm.store {{.*}} {alignment = 8 :
// CHECK:       llvm.store {{.*}} {alignment = 4 :
func.func @whole(%from: !reduc.ptr, %to: !reduc.ptr) attributes {reduc.kernel, reduc.thread} {
  %c4 = arith.constant 4 : i64
  %at = reduc.offset [] by [] lanes [4] by [%c4] : vector<4xi64>
  %x = reduc.load %from[%at] aligned 16 : vector<4xf32>
  reduc.store %x, %to[%at] aligned 8 : vector<4xf32>
  return
}

// -----

// LLVM would fill an aligned load out to 16 bytes, past the end of three lanes and between
// two that lie apart. So none claims more than is read.
// CHECK-LABEL: llvm.func @confined(
// CHECK:       llvm.load {{.*}} {alignment = 8 : i64} {{.*}} -> f32
// CHECK-COUNT-2: llvm.load {{.*}} {alignment = 4 : i64} {{.*}} -> f32
// CHECK-COUNT-2: llvm.load {{.*}} {alignment = 4 : i64} {{.*}} -> i32
func.func @confined(%a: !reduc.ptr, %b: !reduc.ptr) attributes {reduc.kernel, reduc.thread} {
  %c4 = arith.constant 4 : i64
  %c8 = arith.constant 8 : i64
  %three = reduc.offset [] by [] lanes [3] by [%c4] : vector<3xi64>
  %apart = reduc.offset [] by [] lanes [2] by [%c8] : vector<2xi64>
  %x = reduc.load %a[%three] aligned 16 : vector<3xf32>
  %y = reduc.load %b[%apart] aligned 16 : vector<2xi32>
  reduc.store %x, %b[%three] : vector<3xf32>
  reduc.store %y, %a[%apart] : vector<2xi32>
  return
}

// -----

// What states no alignment is no operand: it is aligned to its size, and may be written to.
// Bytes are swapped a lane at a time.
// CHECK-LABEL: llvm.func @elements(
// CHECK:       llvm.load %{{[0-9]+}} {alignment = 8 : i64} : !llvm.ptr<1> -> i64
// CHECK:       %[[X:.+]] = llvm.load %{{[0-9]+}} invariant {alignment = 1 : i64} : !llvm.ptr<1> -> i32
// CHECK:       llvm.intr.bswap(%[[X]]) : (i32)
func.func @elements(%input: !reduc.ptr, %scratch: !reduc.ptr, %at: i64) attributes {reduc.kernel, reduc.thread} {
  %c4 = arith.constant 4 : i64
  %start = reduc.load %scratch[%at] : i64
  %pair = reduc.offset [%start] by [%c4] lanes [2] by [%c4] : vector<2xi64>
  %x = reduc.load %input[%pair] swapped aligned 1 : vector<2xi32>
  reduc.store %x, %scratch[%pair] : vector<2xi32>
  return
}

// -----

// Local memory is shared. An atomic has the scope of its memory, but for a load, which may be stale.
// CHECK:       llvm.mlir.global internal @[[SHARED:.+]]() {addr_space = 3 {{.*}} : !llvm.array<64 x i8>
// CHECK-LABEL: llvm.func @atomics(
// CHECK:       llvm.mlir.addressof @[[SHARED]]
// CHECK:       llvm.atomicrmw fadd {{.*}} syncscope("block") monotonic : !llvm.ptr<3>, f64
// CHECK:       nvvm.barrier
// CHECK:       %[[SEEN:.+]] = llvm.load {{.*}} atomic syncscope("block") monotonic {{.*}} : !llvm.ptr<1>
// CHECK:       %[[PEERS:.+]] = nvvm.match.sync any %{{.+}}, %[[SEEN]]
// CHECK:       llvm.cmpxchg %{{.+}}, %[[SEEN]], %[[PEERS]] syncscope("device") monotonic monotonic
// CHECK:       llvm.atomicrmw min {{.*}} syncscope("device") monotonic
// CHECK:       llvm.atomicrmw umax {{.*}} syncscope("device") monotonic
func.func @atomics(%table: !reduc.ptr, %at: i64, %x: f64) attributes {reduc.kernel, reduc.thread} {
  %cache = reduc.local 64
  %sum = reduc.atomic add %cache[%at] (%x : f64) : f64
  gpu.barrier
  %seen = reduc.atomic load %table[%at] : i32
  %peers = reduc.peers %seen
  %found = reduc.atomic swap_if %table[%at] (%seen, %peers : i32, i32) : i32
  %least = reduc.atomic mins %table[%at] (%found : i32) : i32
  %most = reduc.atomic maxu %table[%at] (%at : i64) : i64
  return
}

// -----

// A load moves above a branch, to be in flight with those before it.
// CHECK-LABEL:   llvm.func @gathered(
// CHECK-COUNT-2: llvm.load {{.*}} invariant
// CHECK:         llvm.cond_br
// CHECK-NOT:     llvm.load
func.func @gathered(%frame: !reduc.ptr, %scratch: !reduc.ptr, %i: i64, %j: i64, %c: i1)
    attributes {reduc.kernel, reduc.thread} {
  %input = reduc.param "input" %frame[1] : !reduc.ptr
  %x = reduc.load %input[%i] aligned 4 : f32
  scf.if %c {
    reduc.store %x, %scratch[%i] : f32
  }
  %y = reduc.load %input[%j] aligned 4 : f32
  reduc.store %y, %scratch[%j] : f32
  return
}

// -----

// A kernel for the CPU is refused.
// expected-error @+1 {{was lowered for the CPU; for a GPU, use}}
func.func @for_cpu(%frame: !reduc.ptr) attributes {reduc.kernel} {
  return
}
