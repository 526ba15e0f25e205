// The first step of any plan: loops in the order of memory.

#pragma once

#include "reduc/Plan/Plan.h"

namespace reduc::plan {

/// Elements up to this far apart are loaded together and then shuffled.
inline constexpr int64_t kMaxStaticStride = 4;

/// Arrays that fit a core's caches need no prefetching.
inline constexpr int64_t kUncachedBytes = 2 << 20;

/// A plan with one loop for each of `dims`, and the operands' encodings.
Plan planOver(const Problem &problem, llvm::ArrayRef<int64_t> dims);

/// Sorts the loops by stride, as far as the order class allows, and merges
/// those that continue one another.
void orderLoops(Plan &plan, const Problem &problem);

/// Whether a vector of `operand` is worth compiling for this stride.
bool isNear(const Problem &problem, size_t operand, int64_t stride);

} // namespace reduc::plan
