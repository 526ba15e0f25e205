#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// A target's own lowering of an op, which gives its result if it has one.
/// Failure leaves the op to the CPU's. Pointer operands are LLVM's by now, and
/// so must be read by number.
using MemoryLowering = llvm::function_ref<mlir::FailureOr<mlir::Value>(
    Emitter &, mlir::Operation *)>;

/// Rewrites the reduc ops that are left in a kernel of plain loops, which all
/// have to do with memory, to LLVM's.
mlir::LogicalResult lowerMemory(mlir::func::FuncOp kernel, MemoryLowering own);

mlir::Value swapBytes(Emitter &b, mlir::Value value);

} // namespace reduc::ir
