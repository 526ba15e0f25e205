// Running one stage's kernels.

#pragma once

#include "Runtime/Threads.h"
#include "reduc/Plan/Frame.h"
#include "reduc/Plan/Schedule.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace reduc::runtime {

using Kernel = void (*)(int64_t *frame, void *scratch, int64_t firstTask,
                        int64_t endTask);

struct LoadedKernels {
  Kernel main = nullptr, merge = nullptr, empty = nullptr;
  Kernel clear = nullptr, finish = nullptr;
};

/// The address of each buffer of a schedule, or the bits of an immediate.
using Origins = llvm::ArrayRef<intptr_t>;

/// A frame with the addresses of `operands` filled in.
inline plan::Frame withOrigins(const plan::Frame &given,
                               const plan::Ints &operands, Origins origins) {
  plan::Frame frame = given;
  for (size_t index = 0; index < operands.size(); ++index)
    frame[plan::FrameLayout::origin(index)] = origins[operands[index]];
  return frame;
}

inline bool isCancelled(const Context &context) {
  return context.cancelled &&
         context.cancelled->load(std::memory_order_relaxed);
}

inline void throwIfCancelled(const Context &context) {
  if (isCancelled(context))
    throw Error(Error::Kind::Cancelled, "the call was cancelled");
}

/// Calls `task` on each number below `count`. Throws if the call is cancelled.
void runTasks(int64_t count, bool worthWaking, const Context &context,
              std::invocable<int64_t> auto task) {
  auto unlessCancelled = [&](int64_t index) {
    if (!isCancelled(context))
      task(index);
  };
  if (count > 1)
    parallelFor(count, unlessCancelled, worthWaking, context);
  else
    llvm::for_each(llvm::seq(count), unlessCancelled);
  throwIfCancelled(context);
}

/// Throws if the kernels were compiled for another layout class.
void requireConforming(bool hasKernels, const plan::Plan &plan,
                       const plan::Problem &problem);

Error vacantResult(bool ofBin);
Error pastTheEnd(int64_t key, int64_t size);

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
