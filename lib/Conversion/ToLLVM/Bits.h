// Loads of packed booleans, through pointers that count bits. They touch no
// byte that holds none of those wanted.

#pragma once

#include "Dialect/IR/Emitter.h"

namespace reduc::ir {

/// The bit at `at`, as a byte.
mlir::Value loadBit(Emitter &b, mlir::Value at);

/// A vector of bytes, whose first `count` lanes are the bits from `at` on.
mlir::Value loadBitRun(Emitter &b, mlir::Value at, int64_t count);

} // namespace reduc::ir
