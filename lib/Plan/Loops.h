// The first step of any plan: loops in the order of memory.

#pragma once

#include "reduc/Plan/Plan.h"

namespace reduc::plan {

/// Elements up to this far apart are loaded together and then shuffled.
inline constexpr int64_t kMaxStaticStride = 4;

/// Arrays that fit a core's caches need no prefetching.
inline constexpr int64_t kUncachedBytes = 2 << 20;

/// Below this many elements, a static extent saves less time than a call
/// takes, and would only multiply the kernels.
inline constexpr int64_t kMinElementsToSpecialize = 512;

/// A plan with one loop for each of `dims`, and the operands' encodings.
Plan planOver(const Problem &problem, llvm::ArrayRef<int64_t> dims);

/// Sorts the loops by stride, as far as the order class allows, and merges
/// those that continue one another.
void orderLoops(Plan &plan, const Problem &problem);

/// The loops of a reduction over dims. Without `reorder`, there is one for each
/// dim, in logical order.
Plan planOverSpace(const Problem &problem, bool reorder);

/// The stride of `operand` along `loop`, if its dims do follow one another.
std::optional<int64_t> strideAlong(const Loop &loop, const Operand &operand,
                                   const Problem &problem);

/// Whether a stride is compiled in: if it is zero, or decides how a vector is
/// loaded. `inner` is the innermost loop.
bool isWorthKnowing(const Problem &problem, const Loop &inner, size_t operand,
                    int64_t stride, bool inVector);

/// Whether a vector of `operand` is worth compiling for this stride.
bool isNear(const Problem &problem, size_t operand, int64_t stride);

} // namespace reduc::plan
