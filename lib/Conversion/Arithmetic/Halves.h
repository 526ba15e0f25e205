#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace reduc::ir {

/// Rewrites `kernel` to hold float16 and bfloat16 values as i16, and to compute
/// on them in float32. Left to LLVM, they become library calls.
void expandHalves(mlir::func::FuncOp kernel, bool nativeHalf);

} // namespace reduc::ir
