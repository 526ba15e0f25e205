// The function around reductions, which the host runs as a schedule.

#pragma once

#include "reduc/Dialect/Reduc.h"
#include "reduc/Plan/Schedule.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace reduc::ir {

/// The functions of `module` that hold a stage: a reduction, map or launch.
llvm::SmallVector<mlir::func::FuncOp> hostFunctions(mlir::ModuleOp module);

/// The ops that `function`'s stages come from, in order.
llvm::SmallVector<mlir::Operation *> stageOps(mlir::func::FuncOp function);

/// Emits an error if `function` holds what a schedule cannot. Its maps must
/// have been lowered.
mlir::FailureOr<plan::Schedule> readSchedule(mlir::func::FuncOp function);

/// That schedule, applied to the function's example layouts.
struct Example {
  plan::Schedule schedule;
  plan::Instance instance;
};
mlir::FailureOr<Example> readExample(mlir::func::FuncOp function);

/// The scalars that a reduction takes from the function around it.
struct Captures {
  /// The function's arguments, which are operands of the kernel.
  Values arguments;
  /// The ops that compute from those, in order, which the kernel repeats.
  llvm::SmallVector<mlir::Operation *> ops;
};
Captures capturesOf(ReducerOp op);

/// The inits that are arrays, and so operands of the kernel.
Values tensorInits(ReducerOp op);

} // namespace reduc::ir
