#pragma once

#include "reduc/Dialect/Reduc.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace reduc::ir {

/// Rewrites the reduc ops that are left in a kernel of plain loops, which all
/// have to do with memory, to LLVM's.
mlir::LogicalResult lowerMemory(mlir::func::FuncOp kernel);

} // namespace reduc::ir
