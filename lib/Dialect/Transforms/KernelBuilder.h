// From one reduction and its plan to kernels.

#pragma once

#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Kernel.h"

namespace reduc::ir {

enum class KernelRole : uint8_t {
  Main,
  Merge, ///< Combines what the tasks of `Main` left in scratch memory.
  Empty, ///< Replaces both when there are no elements.
  Clear, ///< Of a table, as is the next.
  Finish,
};

/// A kernel whose operands are at hand, for a traversal to fill in.
class KernelBuilder {
protected:
  KernelBuilder(ReducerOp op, const plan::Plan &plan, const std::string &name);

  /// Ends the kernel.
  mlir::func::FuncOp done();

  mlir::Value load(size_t operand, llvm::StringRef label);
  /// An element of each input, at `indices`.
  Values loadInputs();
  /// The same of each init.
  Values loadInits();
  /// Writes an element of each result, at `place` of the best n unless that is
  /// null. More values than results are for each place in turn.
  void storeResults(mlir::ValueRange values, mlir::Value place = {},
                    int64_t prefetch = 0);
  /// In row-major order of the reduced dims.
  mlir::Value position();
  /// Where the row that was last mapped goes.
  struct Bin {
    Values keys;
    /// The keys as one i32.
    mlir::Value number;
    /// Whether `map` keeps the row, and whether its keys name a bin; null if
    /// that is sure.
    mlir::Value kept, isInside;
    /// Null if that is not an error.
    mlir::Value isPastEnd;
  };
  Bin findBin();

  size_t firstResult() { return operands.size() - op->getNumResults(); }

  ReducerOp op;
  const plan::Plan &plan;
  /// In the order of the plan's strides, which end with the virtual operands'.
  Values operands;
  Emitter b;
  FrameReader frame;
  mlir::func::FuncOp kernel;
  /// The index of each loop that is being emitted.
  Values indices;
  /// On a GPU, whether those are in one of the plan's whole steps.
  bool inStep = true;

private:
  void storeResult(size_t index, mlir::Value value, mlir::Value place,
                   int64_t prefetch);
  int64_t alignmentOf(size_t operand) const;
};

/// Kept loops around one chain, which `reduc-split` derives the merge from.
mlir::func::FuncOp buildChainKernel(ReducerOp op, const plan::Plan &plan,
                                    const std::string &name, KernelRole role);

/// For `best`. It runs over tasks already.
mlir::func::FuncOp buildListKernel(ReducerOp op, const plan::Plan &plan,
                                   const std::string &name, KernelRole role);

/// For bins, which run over tasks too: `Main`, and the others.
mlir::func::FuncOp buildScanKernel(ReducerOp op, const plan::Plan &plan,
                                   const std::string &name);
mlir::func::FuncOp buildSweepKernel(ReducerOp op, const plan::Plan &plan,
                                    const std::string &name, KernelRole role);

} // namespace reduc::ir
