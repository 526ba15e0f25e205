#pragma once

#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace reduc {

/// Zero strides make arrays of any size cheap, so estimates of work and
/// memory can pass 64 bits.
inline int64_t saturatingMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  return llvm::MulOverflow(a, b, product) ? INT64_MAX : product;
}

/// At least 1.
inline int64_t floorToPowerOfTwo(int64_t value) {
  return static_cast<int64_t>(
      llvm::bit_floor<uint64_t>(std::max<int64_t>(value, 1)));
}

} // namespace reduc
