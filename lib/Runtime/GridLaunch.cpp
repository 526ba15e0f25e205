#include "Runtime/GridLaunch.h"

#include "Support/Arithmetic.h"
#include "Support/Format.h"
#include "reduc/Plan/Bins.h"

#include "llvm/Support/MathExtras.h"

namespace reduc::runtime {

using llvm::divideCeilSigned;
using plan::GridSlot;

/// The launches of one run, and the memory that they share.
class GridLaunch::Queue {
public:
  Queue(const GridLaunch &stage, Origins origins, const Context &context)
      : stage(stage), origins(origins), context(context) {
    if (stage.compiled.reports)
      report = allocateFilled(sizeof(int64_t) * (1 + stage.sizes.size()), 0);
    use(stage.frame);
  }

  void *allocate(int64_t bytes) {
    return held.emplace_back(stage.gpu.allocate(bytes, context)).get();
  }
  void fill(void *memory, uint8_t byte, size_t bytes) const {
    stage.gpu.fill(memory, byte, bytes, context.stream);
  }
  void *allocateFilled(size_t bytes, uint8_t byte) {
    void *memory = allocate(static_cast<int64_t>(bytes));
    fill(memory, byte, bytes);
    return memory;
  }

  void use(const plan::Frame &given) {
    frame = withOrigins(given, stage.operands, origins);
    frame[plan::FrameLayout::kVacant] = reinterpret_cast<intptr_t>(report);
  }
  void set(GridSlot slot, int64_t value) {
    plan::FrameLayout slots(stage.operands.size() +
                            plan::numVirtualOperands(true));
    frame[slots.ofGrid(stage.compiled.plan.loops.size(), slot)] = value;
  }
  void set(GridSlot slot, void *pointer) {
    set(slot, reinterpret_cast<intptr_t>(pointer));
  }

  void launch(GpuKernel kernel, int64_t blocks, void *memory, int64_t first = 0,
              int64_t end = 0) const {
    throwIfCancelled(context);
    stage.gpu.launch(kernel, blocks, frame, memory, first, end, context.stream);
  }

  void *report = nullptr, *scratch = nullptr;

private:
  const GridLaunch &stage;
  Origins origins;
  const Context &context;
  plan::Frame frame;
  llvm::SmallVector<std::shared_ptr<void>, 2> held;
};

static int64_t blocksFor(int64_t threads) {
  return divideCeilSigned(threads, plan::kBlockThreads);
}

GridLaunch::GridLaunch(const Gpu &gpu, const plan::Kernels &compiled,
                       const GpuKernels &loaded, const plan::Stage &stage,
                       const plan::Problem &problem)
    : gpu(gpu), compiled(compiled), kernels(loaded), operands(stage.operands()),
      sizes(problem.sizes()), dispatch{.units = 0} {
  const plan::Plan &plan = compiled.plan;
  bool binned = problem.traits.binned;
  if (!binned && problem.hasNoOutputs())
    return;
  if (!binned && problem.hasNoElements()) {
    kernels.main = kernels.empty;
    kernels.merge = nullptr;
  }
  requireConforming(plan.grid && kernels.main, plan, problem);

  dispatch = plan::dispatchMain(plan, problem);
  if (binned && dispatch.units > plan::kMaxBins)
    throw makeError(Error::Kind::Memory,
                    "the bins come to {} cells, but a GPU's limit is {}",
                    dispatch.units, plan::kMaxBins);
  frame = plan::makeGridFrame(plan, problem, dispatch);
  if (kernels.merge && !binned) {
    merging = plan::dispatchMerge(plan, dispatch);
    mergeFrame = plan::makeGridFrame(plan, problem, merging);
  }
}

int64_t GridLaunch::scratchBytes() const {
  int64_t states = 0;
  if (kernels.finish)
    states =
        dispatch.units +
        (kernels.merge
             ? divideCeilSigned(std::min(dispatch.runs, plan::kRowsPerSort),
                                plan::kFanIn)
             : 0);
  else if (kernels.merge)
    states = dispatch.units * compiled.plan.grid->lanes * dispatch.parts;
  return saturatingMultiply(states, compiled.stateBytes);
}

void GridLaunch::run(Origins origins, const Context &context) const {
  if (frame.empty())
    return;
  Queue queue(*this, origins, context);
  if (int64_t bytes = scratchBytes(); bytes > 0)
    queue.scratch = queue.allocate(bytes);

  if (kernels.finish) {
    runBins(queue);
  } else {
    queue.launch(kernels.main, dispatch.blocks(), queue.scratch);
    if (kernels.merge) {
      queue.use(mergeFrame);
      queue.launch(kernels.merge, merging.blocks(), queue.scratch);
    }
  }
  if (queue.report)
    throwIfReported(queue.report, context.stream);
}

void GridLaunch::runBins(Queue &queue) const {
  // With no bins there are still keys to check, and a row that is dropped may
  // look at the first cell. This one has no winners.
  if (!queue.scratch)
    queue.scratch = queue.allocateFilled(compiled.stateBytes, UINT8_MAX);
  queue.launch(kernels.clear, blocksFor(dispatch.units), queue.scratch);
  if (kernels.gather)
    partition(queue);
  else
    queue.launch(kernels.main, dispatch.parts, queue.scratch);
  queue.launch(kernels.finish, blocksFor(dispatch.units), queue.scratch);
}

void GridLaunch::partition(Queue &queue) const {
  constexpr int64_t kChunk = plan::kRowsPerWarp, kCounterBytes = 4;
  auto blocksOfWarps = [](int64_t length) {
    return blocksFor(divideCeilSigned(length, kChunk) * plan::kWarpThreads);
  };
  auto countersFor = [](int64_t rows) {
    return divideCeilSigned(divideCeilSigned(rows, kChunk) << plan::kDigitBits,
                            kChunk) *
           kChunk;
  };
  int64_t most = std::min(dispatch.runs, plan::kRowsPerSort);
  void *pairs = queue.allocate(most * sizeOf(DType::Int64));
  void *sorted = queue.allocate(most * sizeOf(DType::Int64));
  // A chunk for the totals, and one for their own, come before the counters.
  auto *totals = static_cast<char *>(
      queue.allocate((2 * kChunk + countersFor(most)) * kCounterBytes));
  char *grandTotal = totals + kChunk * kCounterBytes;
  char *counters = grandTotal + kChunk * kCounterBytes;

  for (int64_t first = 0; first < dispatch.runs; first += most) {
    int64_t rows = std::min(most, dispatch.runs - first), end = first + rows;
    int64_t numCounters = countersFor(rows);
    queue.set(GridSlot::Pairs, pairs);
    queue.launch(kernels.main, blocksFor(rows), queue.scratch, first, end);

    for (int64_t shift = 0; dispatch.units >> shift != 0;
         shift += plan::kDigitBits) {
      queue.fill(totals, 0, (2 * kChunk + numCounters) * kCounterBytes);
      queue.set(GridSlot::SortedPairs, sorted);
      queue.set(GridSlot::Shift, 32 + shift);
      queue.launch(kernels.count, blocksOfWarps(rows), counters, 0, rows);
      queue.set(GridSlot::Totals, totals);
      queue.launch(kernels.sum, blocksOfWarps(numCounters), counters, 0,
                   numCounters);
      queue.set(GridSlot::Totals, grandTotal);
      queue.launch(kernels.sum, 1, totals, 0, kChunk);
      queue.set(GridSlot::Totals, totals);
      queue.launch(kernels.scatter, blocksOfWarps(rows), counters, 0, rows);
      std::swap(pairs, sorted);
      queue.set(GridSlot::Pairs, pairs);
    }

    queue.launch(kernels.gather, blocksFor(rows), queue.scratch, first, end);
    for (int64_t stride = plan::kFanIn; kernels.merge && stride < rows;
         stride *= plan::kFanIn) {
      queue.set(GridSlot::Stride, stride);
      queue.launch(kernels.merge, blocksFor(divideCeilSigned(rows, stride)),
                   queue.scratch, first, end);
    }
  }
}

void GridLaunch::throwIfReported(const void *report, Stream stream) const {
  llvm::SmallVector<uint64_t> words(1 + sizes.size());
  gpu.download(words.data(), report, words.size() * sizeof(uint64_t), stream);
  for (auto [word, size] : llvm::zip(llvm::drop_begin(words), sizes))
    if (std::cmp_greater(word, size))
      throw pastTheEnd(static_cast<int64_t>(word - 1), size);
  if (words.front() != 0)
    throw vacantResult(!sizes.empty());
}

} // namespace reduc::runtime
