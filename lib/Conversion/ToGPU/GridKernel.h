// What the kernels of a GPU share. Each is the code of one thread.

#pragma once

#include "Dialect/Transforms/KernelBuilder.h"
#include "reduc/Plan/Grid.h"

namespace reduc::ir {

class GridKernel : protected KernelBuilder {
protected:
  using Value = mlir::Value;
  using ValueRange = mlir::ValueRange;
  using Loops = llvm::SmallVector<unsigned>;

  GridKernel(ReducerOp op, const plan::Plan &plan, const std::string &name);

  Value read(llvm::StringRef label, plan::GridSlot slot);
  Value readPointer(llvm::StringRef label, plan::GridSlot slot);
  Value scratch() { return kernel.getArgument(Scratch); }

  /// The thread's number in the whole grid.
  Value globalThread();

  /// The narrowest integer that numbers the elements.
  mlir::Type numberType() { return b.getIntegerType(grid.wide ? 64 : 32); }
  /// The quotient and remainder of such numbers.
  std::pair<Value, Value> divide(Value number, Value divisor);

  Loops loopsThatAre(bool reduced) const;
  /// Sets the indices of `loops` to their step of that number, in row-major
  /// order.
  void locate(Value number, llvm::ArrayRef<unsigned> loops);

  /// The state of the element at `indices`, as the op's `map` gives it.
  Values mapElement();

  const plan::Grid &grid;
  /// The thread's number in its block, and the block's.
  Value thread, block;
};

Values zeros(Emitter &b, mlir::TypeRange types);

/// Where an element of an array of `type` is.
mlir::Value offsetOf(Emitter &b, mlir::Value index, mlir::Type type);

/// A kernel, and the bytes of each state that it keeps in scratch memory.
struct GridCode {
  mlir::func::FuncOp kernel;
  int64_t stateBytes;
};

// One for each `plan::Route`.
using RouteBuilder = GridCode(ReducerOp op, const plan::Plan &plan,
                              const std::string &name, KernelRole role);
RouteBuilder buildTeams, buildShortlist, buildAtomics, buildWinners,
    buildPartition;

/// The kernels of a partition that have no role, in the order of
/// `Kernels::steps`.
llvm::SmallVector<mlir::func::FuncOp>
buildSortSteps(ReducerOp op, const plan::Plan &plan, const std::string &name);
mlir::func::FuncOp buildGather(ReducerOp op, const plan::Plan &plan,
                               const std::string &name);

} // namespace reduc::ir
