#pragma once

#include "reduc/Array.h"
#include "reduc/Context.h"

namespace reduc::runtime {

class Gpu;

/// Throws if an extent is negative, or their product overflows.
int64_t countElements(const Shape &shape);

/// From the context's allocator if it has one. Throws if there is no memory.
std::shared_ptr<void> allocate(size_t bytes, const Context &context);

/// A new array, its elements not set. Its strides must leave no gaps.
Array allocateArray(DType dtype, const Shape &shape,
                    const std::optional<Strides> &strides,
                    const Context &context, const Gpu *gpu = nullptr);

/// The address of the first element, in the unit of the strides.
inline intptr_t originOf(const Array &array) {
  auto address = reinterpret_cast<intptr_t>(array.rawData());
  return array.encoding() == Encoding::Packed ? 8 * address + array.bitOffset()
                                              : address;
}

/// The same elements as another type of that size, with no flags or time unit.
Array viewAs(const Array &array, DType dtype,
             std::shared_ptr<void> owner = nullptr);

/// The first byte of an array that has elements, and the one after its last.
std::pair<intptr_t, intptr_t> boundsOf(const Array &array);

/// Whether the two could share a byte; exact only to the ends of each.
bool mayOverlap(const Array &a, const Array &b);

/// False if each stride steps over all that the smaller ones reach.
bool mayOverlapItself(const Array &array);

} // namespace reduc::runtime
