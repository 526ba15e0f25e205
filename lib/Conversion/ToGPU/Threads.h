// The `gpu` dialect, in the terms that kernels use it.

#pragma once

#include "Dialect/IR/Emitter.h"
#include "reduc/Plan/Grid.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace reduc::ir {

using mlir::gpu::ShuffleMode;

inline mlir::Value threadNumber(Emitter &b) {
  return b.make<mlir::arith::IndexCastUIOp>(
      b.getI64Type(),
      b.make<mlir::gpu::ThreadIdOp>(mlir::gpu::Dimension::x,
                                    b.getIndexAttr(plan::kBlockThreads)));
}

inline mlir::Value blockNumber(Emitter &b) {
  return b.make<mlir::arith::IndexCastUIOp>(
      b.getI64Type(), b.make<mlir::gpu::BlockIdOp>(mlir::gpu::Dimension::x,
                                                   b.getIndexAttr(INT32_MAX)));
}

/// Waits for the whole block, whose writes can then be read.
inline void barrier(Emitter &b) { b.make<mlir::gpu::BarrierOp>(); }

/// The i32 of another thread of the warp, all of which must take part.
inline mlir::Value shuffle(Emitter &b, ShuffleMode mode, mlir::Value word,
                           mlir::Value lane) {
  mlir::Type i32 = b.getI32Type();
  return b
      .make<mlir::gpu::ShuffleOp>(word, b.resize(lane, i32),
                                  b.integer(i32, plan::kWarpThreads), mode)
      .getShuffleResult();
}

} // namespace reduc::ir
