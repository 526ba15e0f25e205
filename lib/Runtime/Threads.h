#pragma once

#include "reduc/Context.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace reduc::runtime {

/// The most threads that a call in `context` runs on.
int threadsFor(const Context &context);

/// Calls `task` on each number in [0, count), and returns when all are done.
/// Work that is not worth waking a thread for gets help only in a run of calls.
void parallelFor(int64_t count, llvm::function_ref<void(int64_t)> task,
                 bool worthWaking, const Context &context);

} // namespace reduc::runtime
