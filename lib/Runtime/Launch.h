// Running one stage's kernels.

#pragma once

#include "reduc/Context.h"
#include "reduc/Plan/Frame.h"
#include "reduc/Plan/Schedule.h"

namespace reduc::runtime {

using Kernel = void (*)(int64_t *frame, void *scratch, int64_t firstTask,
                        int64_t endTask);

struct LoadedKernels {
  Kernel main = nullptr, merge = nullptr, empty = nullptr;
};

/// A stage bound to the shapes and strides of its operands, but not yet to
/// their addresses.
class Launch {
public:
  /// Throws if the kernels were compiled for another layout class.
  Launch(const plan::Kernels &kernels, const LoadedKernels &loaded,
         const plan::Stage &stage, const plan::Problem &problem);

  /// `origins` has one for each buffer of the schedule.
  void run(llvm::ArrayRef<intptr_t> origins, const Context &context) const;

  const plan::Tasks &getTasks() const { return tasks; }

private:
  plan::Ints operands;
  plan::Tasks tasks;
  plan::Frame frame;
  /// Null if there are no outputs, and if there is no merge.
  Kernel first = nullptr, merge = nullptr;
};

} // namespace reduc::runtime
