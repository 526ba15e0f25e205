#include "Runtime/Launch.h"

#include "Runtime/Memory.h"
#include "Support/Format.h"

namespace reduc::runtime {

void requireConforming(bool hasKernels, const plan::Plan &plan,
                       const plan::Problem &problem) {
  if (!hasKernels || !plan::conforms(plan, problem))
    throw makeError(Error::Kind::Shape,
                    "this IR was lowered for another layout than that of its "
                    "arrays, of shape {} and strides {}; run it as it was "
                    "before the passes",
                    formatShape(problem.extents),
                    formatShape(problem.operands.front().strides));
}

Error vacantResult(bool ofBin) {
  return {Error::Kind::Empty,
          ofBin
              ? "a bin has no rows, and there is no init, vacant or empty for "
                "its integer result"
              : "an all-NaN or all-skipped slice has no position or other "
                "integer result"};
}

Error pastTheEnd(int64_t key, int64_t size) {
  return makeError(Error::Kind::Value,
                   "a row has the key {}, which is past the end of {} bins",
                   key, size);
}

Launch::Launch(const plan::Kernels &kernels, const LoadedKernels &loaded,
               const plan::Stage &stage, const plan::Problem &problem)
    : operands(stage.operands()) {
  if (problem.hasNoOutputs())
    return;
  bool empty = problem.hasNoElements();
  first = empty ? loaded.empty : loaded.main;
  merge = empty ? nullptr : loaded.merge;
  requireConforming(first != nullptr, kernels.plan, problem);
  tasks = kernels.split && !empty ? plan::cutTasks(kernels.plan, problem)
                                  : plan::singleTask(kernels.plan, problem);
  frame = plan::makeFrame(kernels.plan, problem, tasks);
}

void Launch::run(Origins origins, const Context &context) const {
  if (!first)
    return;
  plan::Frame filled = withOrigins(frame, operands, origins);
  std::shared_ptr<void> scratch =
      merge ? allocate(tasks.scratchBytes, context) : nullptr;
  auto calling = [&](Kernel kernel) {
    return [&, kernel](int64_t task) {
      kernel(filled.data(), scratch.get(), task, task + 1);
    };
  };
  runTasks(tasks.count(), tasks.threaded, context, calling(first));
  if (merge)
    runTasks(tasks.outputPieces, tasks.mergeThreaded, context, calling(merge));

  if (filled[plan::FrameLayout::kVacant] != 0)
    throw vacantResult(/*ofBin=*/false);
}

} // namespace reduc::runtime
