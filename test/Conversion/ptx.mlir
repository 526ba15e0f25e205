// What reaches the driver. It takes no GPU to print, and no kernel calls anything.

// DEFINE: %{ptx} = reduc-run --emit=ptx
// DEFINE: %{check} = FileCheck %s --implicit-check-not=call --implicit-check-not=.extern \
// DEFINE:   --implicit-check-not=.approx --implicit-check-not=.ftz --check-prefix
// DEFINE: %{a} = 'dense<1.0> : tensor<64x1024xf32>'

// A batch is 16-byte loads through the read-only cache, with no branch among them. Told the
// size of a block, and that one is enough, ptxas does not part them to save registers.
// RUN: %{ptx} --reduce=sum --dims=1 %{a} | %{check}=SUM --implicit-check-not=.local
// SUM:     .target sm_70
// SUM:     .maxntid 256
// SUM:     .minnctapersm 1
// SUM:     ld.global.nc.v4.b32
// SUM-NOT: bra
// SUM:     ld.global.nc.v4.b32
// SUM-NOT: bra
// SUM:     ld.global.nc.v4.b32
// SUM-NOT: bra
// SUM:     ld.global.nc.v4.b32
// SUM-DAG: shfl.sync.down
// SUM-DAG: bar.sync
// SUM-DAG: st.global.b32

// Math functions are inline, and need no libdevice.
// RUN: %{ptx} --reduce=logsumexp,std --dims=1 %{a} | %{check}=MATH
// MATH-DAG: fma.rn.f32
// MATH-DAG: sqrt.rn.f64

// A maximum that keeps NaN is one instruction from sm_80 on.
// RUN: env REDUC_GPU=sm_75 %{ptx} --reduce=max --dims=0 %{a} | %{check}=SM75 --implicit-check-not=.NaN
// RUN: env REDUC_GPU=sm_80 %{ptx} --reduce=max --dims=0 %{a} | %{check}=SM80
// SM75: .target sm_75
// SM80: .target sm_80
// SM80: max.NaN.f32

// Each row of an ifelse reads one side.
// RUN: %{ptx} --ifelse 'dense<true> : tensor<64x1xi1>' %{a} %{a} | %{check}=IFELSE
// IFELSE:     ld.global.nc.b8
// IFELSE-NOT: ld.global
// IFELSE:     bra [[ELSE:.+]];
// IFELSE:     ld.global.nc.v4.b32
// IFELSE-NOT: ld.global
// IFELSE:     [[ELSE]]:
// IFELSE:     ld.global.nc.v4.b32
// IFELSE:     st.global.v4.b32

// A multiply and an add round separately. ptxas may fuse them unless they say `.rn`, and fuses
// the `f32x2` forms of sm_100 even then.
// DEFINE: %{apart} = --implicit-check-not=fma --implicit-check-not='{{(mul|add)\.f[0-9]}}' \
// DEFINE:   --implicit-check-not=f32x2
// RUN: %{ptx} %s --entry=affine %{a} '2.0 : f32' | %{check}=AFFINE %{apart}
// RUN: env REDUC_GPU=sm_100 %{ptx} %s --entry=affine %{a} '2.0 : f32' | %{check}=AFFINE %{apart}
// AFFINE: mul.rn.f32
// AFFINE: add.rn.f32
func.func @affine(%a: tensor<?x?xf32>, %s: f32) -> tensor<?x?xf32> {
  %r = reduc.map %a (%x: f32) {
    %scaled = arith.mulf %x, %s : f32
    %shifted = arith.addf %scaled, %s : f32
    reduc.yield %shifted : f32
  } : tensor<?x?xf32> -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// That goes for the terms of a sum too.
// RUN: %{ptx} %s --entry=dot %{a} %{a} | %{check}=AFFINE %{apart}
func.func @dot(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?xf32> {
  %r = reduc.reduce %a, %b dims [1] map { arith.mulf } combine { arith.addf }
    : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// And for a pixel, which is then the CPU's to the bit.
// RUN: %{ptx} %s --entry=pixels 'dense<1.0> : tensor<64xf64>' '2.0 : f64' '8 : i64' | %{check}=PIXEL %{apart}
// PIXEL: mul.rn.f64
// PIXEL: add.rn.f64
// PIXEL: atom.{{.*}}shared.add.u32
// PIXEL: atom.{{.*}}global.add.u64
func.func @pixels(%a: tensor<?xf64>, %s: f64, %n: i64) -> tensor<?xi64> {
  %r = reduc.bin %a dims [0] into(%n : i64) lenient
    map(%x: f64) {
      %scaled = arith.mulf %x, %s : f64
      %shifted = arith.addf %scaled, %s : f64
      %pixel = arith.fptosi %shifted : f64 to i32
      %one = arith.constant 1 : i64
      reduc.yield %one at(%pixel : i32) : i64
    }
    combine { arith.addi } : tensor<?xf64> -> tensor<?xi64>
  return %r : tensor<?xi64>
}
