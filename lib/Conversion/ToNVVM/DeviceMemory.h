#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// A `MemoryLowering` for the ops that differ on a GPU.
mlir::FailureOr<mlir::Value> lowerOnDevice(Emitter &b, mlir::Operation *op);

} // namespace reduc::ir
