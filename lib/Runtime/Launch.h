// Running one stage's kernels.

#pragma once

#include "reduc/Context.h"
#include "reduc/Plan/Frame.h"
#include "reduc/Plan/Schedule.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace reduc::runtime {

using Kernel = void (*)(int64_t *frame, void *scratch, int64_t firstTask,
                        int64_t endTask);

struct LoadedKernels {
  Kernel main = nullptr, merge = nullptr, empty = nullptr;
  Kernel clear = nullptr, finish = nullptr;
};

/// The address of each buffer of a schedule.
using Origins = llvm::ArrayRef<intptr_t>;

/// `frame` with the addresses of `operands` filled in.
inline plan::Frame withOrigins(plan::Frame frame, const plan::Ints &operands,
                               Origins origins) {
  for (size_t index = 0; index < operands.size(); ++index)
    frame[plan::FrameLayout::origin(index)] = origins[operands[index]];
  return frame;
}

inline bool isCancelled(const Context &context) {
  return context.cancelled &&
         context.cancelled->load(std::memory_order_relaxed);
}

/// Calls `task` on each number below `count`. Throws if the call is cancelled.
void runTasks(int64_t count, bool threaded, const Context &context,
              llvm::function_ref<void(int64_t)> task);

/// Throws if the kernels were compiled for another layout class.
void requireConforming(bool hasKernels, const plan::Plan &plan,
                       const plan::Problem &problem);

/// A stage bound to the shapes and strides of its operands, but not yet to
/// their addresses.
class Launch {
public:
  Launch(const plan::Kernels &kernels, const LoadedKernels &loaded,
         const plan::Stage &stage, const plan::Problem &problem);

  void run(Origins origins, const Context &context) const;

  const plan::Tasks &getTasks() const { return tasks; }

private:
  plan::Ints operands;
  plan::Tasks tasks;
  plan::Frame frame;
  /// Null if there are no outputs, and if there is no merge.
  Kernel first = nullptr, merge = nullptr;
};

} // namespace reduc::runtime
