// Replacing reductions by launches of kernels, for any target.

#pragma once

#include "Dialect/Transforms/KernelBuilder.h"
#include "reduc/Plan/Schedule.h"

namespace reduc::ir {

/// What a `reduc.launch` names. The kernels are in no module yet.
struct Outlined {
  /// Makes each kernel that the plan calls for.
  void build(ReducerOp op, const plan::Stage &stage, const std::string &name,
             bool withMerge,
             llvm::function_ref<mlir::func::FuncOp(const std::string &symbol,
                                                   KernelRole)>
                 make);

  plan::Plan plan;
  bool split = false, reports = false;
  int64_t stateBytes = 0;
  mlir::func::FuncOp clear = {}, main = {}, merge = {}, finish = {}, empty = {};
  llvm::SmallVector<mlir::func::FuncOp> steps = {};
};

using Outliner = llvm::function_ref<Outlined(ReducerOp, const plan::Stage &,
                                             const plan::Problem &,
                                             const std::string &name)>;

/// Each reduction's problem comes from the example layouts of its function.
mlir::LogicalResult outline(mlir::ModuleOp module, Outliner outliner);

} // namespace reduc::ir
