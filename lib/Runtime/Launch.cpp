#include "Runtime/Launch.h"

#include "Runtime/Memory.h"
#include "Runtime/Threads.h"
#include "Support/Format.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace reduc::runtime {

static void runTasks(Kernel kernel, int64_t *frame, void *scratch,
                     int64_t count, bool threaded, const Context &context) {
  auto isCancelled = [&] {
    return context.cancelled &&
           context.cancelled->load(std::memory_order_relaxed);
  };
  auto task = [&](int64_t index) {
    if (!isCancelled())
      kernel(frame, scratch, index, index + 1);
  };
  if (threaded && count > 1)
    parallelFor(count, task, context);
  else
    llvm::for_each(llvm::seq(count), task);
  if (isCancelled())
    throw Error(Error::Kind::Cancelled, "the call was cancelled");
}

Launch::Launch(const plan::Kernels &kernels, const LoadedKernels &loaded,
               const plan::Stage &stage, const plan::Problem &problem)
    : operands(stage.operands()) {
  if (problem.hasNoOutputs())
    return;
  bool empty = problem.hasNoElements();
  first = empty ? loaded.empty : loaded.main;
  merge = empty ? nullptr : loaded.merge;
  if (!first || !plan::conforms(kernels.plan, problem))
    throw makeError(Error::Kind::Shape,
                    "this IR was lowered for another layout than that of its "
                    "arrays, of shape {} and strides {}; run it as it was "
                    "before the passes",
                    formatShape(problem.extents),
                    formatShape(problem.operands.front().strides));
  tasks = kernels.split && !empty ? plan::cutTasks(kernels.plan, problem)
                                  : plan::singleTask(kernels.plan, problem);
  frame = plan::makeFrame(kernels.plan, problem, tasks);
}

void Launch::run(llvm::ArrayRef<intptr_t> origins,
                 const Context &context) const {
  if (!first)
    return;
  plan::Frame filled = frame;
  for (auto [index, buffer] : llvm::enumerate(operands))
    filled[plan::FrameLayout::origin(index)] = origins[buffer];

  std::shared_ptr<void> scratch =
      merge ? allocate(tasks.scratchBytes, context) : nullptr;
  runTasks(first, filled.data(), scratch.get(), tasks.count(), tasks.threaded,
           context);
  if (merge)
    runTasks(merge, filled.data(), scratch.get(), tasks.outputPieces,
             tasks.mergeThreaded, context);

  if (filled[plan::FrameLayout::kVacant] != 0)
    throw Error(Error::Kind::Empty, "an all-NaN or all-skipped slice has no "
                                    "position or other integer result");
}

} // namespace reduc::runtime
