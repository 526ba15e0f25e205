// Where a call runs, and how its arrays look from there.

#pragma once

#include "reduc/Array.h"
#include "reduc/Plan/Schedule.h"

namespace reduc::engine {

/// For each result, the array that its kernel writes to, or null to allocate.
using Outs = llvm::ArrayRef<const Array *>;

/// Nothing if they are all on the host. Throws if they are in several places,
/// but for arguments on the host that have one element.
std::optional<int> deviceOf(llvm::ArrayRef<Array> arguments, Outs outs);

plan::Layout layoutOf(const Array &array, bool forGpu);
llvm::SmallVector<plan::Layout> layoutsOf(const plan::Schedule &schedule,
                                          llvm::ArrayRef<Array> arguments,
                                          bool forGpu);

/// The number of bins that `argument` gives, if it has a type for that.
int64_t sizeIn(const Array &argument);

/// The one element of an argument that is an immediate.
intptr_t bitsOf(const Array &argument);

} // namespace reduc::engine
