// The rewrites of `reduc-split`, in the order that it applies them.

#pragma once

#include "Dialect/Transforms/Kernel.h"

namespace reduc::ir {

/// A kernel as it is first built: the kept loops, outermost first, around the
/// chain over the reduced ones, if it needs one.
struct LoopNest {
  mlir::func::FuncOp kernel;
  llvm::SmallVector<EachOp> kept;
  ChainOp chain;

  /// Nothing if another pass has already rewritten the loops of `plan`.
  static std::optional<LoopNest> match(mlir::func::FuncOp kernel,
                                       const plan::Plan &plan);
};

/// Makes the nest run a range of tasks. Returns the kernel that merges their
/// states, if the plan has one.
mlir::func::FuncOp splitTasks(LoopNest &nest, const plan::Plan &plan);

/// Moves the reduced loops that are outside the innermost kept one in memory
/// outside it in the code too, if the plan has a strip.
void formStrip(LoopNest &nest, const plan::Plan &plan);

/// Reads each long run that waits only for memory from two places at once.
void formStreams(mlir::func::FuncOp kernel);

/// Makes each chain a chain of blocks, if those can use a cheaper state.
void formBlocks(mlir::func::FuncOp kernel, int64_t vectorBytes);

} // namespace reduc::ir
