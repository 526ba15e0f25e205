#include "Support/Promotion.h"

#include <algorithm>

namespace reduc {

static DType floatType(int size) {
  return size <= 2   ? DType::Float16
         : size == 4 ? DType::Float32
                     : DType::Float64;
}

DType promote(DType a, DType b) {
  if (kindOf(a) > kindOf(b))
    std::swap(a, b);
  if (a == b || a == DType::Bool)
    return b;
  if (kindOf(a) == kindOf(b)) {
    // Neither of float16 and bfloat16 holds the other.
    if (sizeOf(a) == sizeOf(b))
      return DType::Float32;
    return sizeOf(a) > sizeOf(b) ? a : b;
  }
  if (isFloat(b))
    return sizeOf(b) > sizeOf(a) ? b : floatType(2 * sizeOf(a));
  // What is left is a signed type and an unsigned one.
  if (sizeOf(a) > sizeOf(b))
    return a;
  return b == DType::UInt64 ? DType::Float64 : integerType(true, 2 * sizeOf(b));
}

} // namespace reduc
