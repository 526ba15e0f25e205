// Queueing one stage's kernels on a GPU.

#pragma once

#include "Runtime/Gpu.h"
#include "Runtime/Launch.h"
#include "reduc/Plan/Grid.h"

namespace reduc::runtime {

struct GpuKernels {
  GpuKernel main = nullptr, merge = nullptr, empty = nullptr;
  GpuKernel clear = nullptr, finish = nullptr;
  /// `Kernels::steps`.
  GpuKernel count = nullptr, sum = nullptr, scatter = nullptr, gather = nullptr;
};

/// What a `Launch` or a `Binning` is on the CPU.
class GridLaunch {
public:
  GridLaunch(const Gpu &gpu, const plan::Kernels &kernels,
             const GpuKernels &loaded, const plan::Stage &stage,
             const plan::Problem &problem);

  /// Waits only if the kernels may report an error.
  void run(Origins origins, const Context &context) const;

  const plan::Dispatch &getDispatch() const { return dispatch; }
  /// Of the states that wait for a merge, or of the table.
  int64_t scratchBytes() const;

private:
  class Queue;

  void runBins(Queue &queue) const;
  void partition(Queue &queue) const;
  void throwIfReported(const void *report, Stream stream) const;

  const Gpu &gpu;
  const plan::Kernels &compiled;
  GpuKernels kernels;
  plan::Ints operands, sizes;
  plan::Dispatch dispatch, merging;
  plan::Frame frame, mergeFrame;
};

} // namespace reduc::runtime
