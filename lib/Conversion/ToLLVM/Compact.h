#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// Gives the length of the list. The op's pointers are LLVM's by now.
mlir::Value lowerCompact(Emitter &b, CompactOp op);

} // namespace reduc::ir
