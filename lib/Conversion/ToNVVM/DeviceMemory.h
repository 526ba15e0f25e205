#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// A `MemoryLowering` for the ops that differ on a GPU.
mlir::FailureOr<mlir::Value> lowerOnDevice(Emitter &b, mlir::Operation *op);

/// LLVM would widen a load as far as its alignment allows, even to bytes that
/// are no part of the array. This lowers each alignment to what is all read.
void confineLoads(mlir::Block *block);

} // namespace reduc::ir
