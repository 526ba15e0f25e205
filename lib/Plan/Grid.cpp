// Chooses what is compiled into a GPU's kernels: the route, and the steps that
// make a thread's loads wide.

#include "reduc/Plan/Grid.h"

#include "Plan/Loops.h"
#include "Support/Arithmetic.h"
#include "reduc/Plan/Bins.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace reduc::plan {
namespace {

/// A full multiprocessor then has several times the bytes in flight that it
/// takes to hide the latency of memory.
constexpr int64_t kBatchBytes = 64;
/// What is left after the whole batches is read a run at a time, so a batch
/// has few. With fewer than the least, closing its block costs too much.
constexpr int64_t kMostRunsPerBatch = 8;
constexpr int64_t kLeastElementsPerBatch = 4;

/// These keep a thread's registers, and the code, within bounds.
constexpr int64_t kMaxLaneStateBytes = 96;
constexpr int64_t kMaxElementsPerStep = 48;
/// Of the best n, as `Traits` counts them: 16 of float32 and their positions.
constexpr int64_t kMaxRegisterStateBytes = 320;
/// Each element of a batch has code for each place of the best n.
constexpr int64_t kMaxPlacesPerBatch = 64;

int64_t alignmentOf(const Plan &plan, const Problem &problem, size_t index) {
  const Operand &operand = problem.operands[index];
  int64_t alignment = operand.alignment;
  bool isWide = false;
  for (auto [number, loop] : llvm::enumerate(plan.loops)) {
    int64_t stride = strideAlong(loop, operand, problem).value_or(1);
    int64_t step = loop.strides[index] == kDynamic ? 1 : stepOf(plan, number);
    isWide |= step > 1 && stride != 0;
    if (step == 1 || !loop.isStatic())
      alignment = std::gcd(alignment, stride % kWidestLoadBytes * step);
  }
  return isWide ? alignment : std::min(alignment, operand.elementSize);
}

bool isWide(const Problem &problem) {
  int64_t count = 1;
  for (int64_t extent : problem.space())
    count = saturatingMultiply(
        count, extent == kDynamic ? INT64_MAX : std::max<int64_t>(extent, 1));
  return count > INT32_MAX;
}

class GridPlanner {
public:
  explicit GridPlanner(const Problem &problem)
      : problem(problem), input(problem.dominantInput()),
        size(problem.operands[input].elementSize) {}

  Plan run() {
    problem.traits.binned ? planTable() : planDims();
    Grid &grid = *plan.grid;
    grid.wide = isWide(problem);
    size_t inMemory =
        problem.operands.size() - numVirtualOperands(problem.traits.binned);
    for (size_t operand : llvm::seq(inMemory))
      grid.alignments.push_back(alignmentOf(plan, problem, operand));
    return plan;
  }

private:
  void planTable() {
    Plan onCpu = planBins(problem, /*reorder=*/true);
    plan = planOver(problem, {});
    plan.loops = onCpu.loops;
    for (Loop &loop : plan.loops)
      loop.least = 1;
    plan.binLoops = onCpu.binLoops;
    plan.emptiness = onCpu.emptiness;

    Update update = problem.traits.update;
    plan.grid.emplace().route = update == Update::Fieldwise ? Route::Atomics
                                : update == Update::Selection
                                    ? Route::Winners
                                    : Route::Partition;
    plan.merged = onCpu.merged && update == Update::General;
  }

  void planDims() {
    plan = planOverSpace(problem, /*reorder=*/true);
    Grid &grid = plan.grid.emplace();
    if (problem.traits.best != 0 &&
        problem.traits.stateBytes > kMaxRegisterStateBytes)
      grid.route = Route::Shortlist;
    if (problem.hasNoElements() || problem.hasNoOutputs() || plan.loops.empty())
      return forgetStrides(plan);

    if (grid.route == Route::Teams &&
        !llvm::is_contained(problem.extents, kDynamic))
      chooseSteps();
    shareOutputs(plan);
    forgetStrides(plan);
  }

  int64_t extent(unsigned loop) const {
    return extentOf(plan.loops[loop], problem);
  }
  int64_t stride(unsigned loop) const {
    return plan.loops[loop].strides[input];
  }

  void chooseSteps() {
    unsigned last = plan.loops.size() - 1;
    if (last > 0 && extent(last) <= kMaxStaticExtent &&
        problem.numElements() >= kMinElementsToSpecialize && takeWhole(last))
      return;
    // A map's results are as much of a stream as its inputs are.
    int64_t widest = size;
    if (problem.reducedDims == 0)
      widest = std::max(size, problem.operands.end()[-2].elementSize);
    for (int64_t step = std::min(kWidestLoadBytes / widest, longestBatch());
         step > 1; step /= 2)
      if (stride(last) == size && tryStep(last, step, step * size))
        return;
  }

  /// Makes the short innermost loop static, and takes as many of the loop
  /// around it as make whole loads.
  bool takeWhole(unsigned last) {
    int64_t count = extent(last), bytes = count * size;
    int64_t step = kWidestLoadBytes / std::gcd(bytes, kWidestLoadBytes);
    bool isDense = stride(last) == size && stride(last - 1) == bytes &&
                   plan.loops[last].reduced != plan.loops[last - 1].reduced;
    bool widens = isDense && step > 1 && step * count <= kMaxElementsPerStep;
    if (!plan.loops[last].reduced && !(widens && allowsLanes(count)))
      return false;

    plan.loops[last].least = plan.loops[last].most = count;
    setStep(plan, last, count);
    if (widens)
      tryStep(last - 1, step, kWidestLoadBytes);
    return true;
  }

  /// In elements.
  int64_t longestBatch() const {
    int64_t places = std::max<int64_t>(problem.traits.best, 1);
    return std::clamp(floorToPowerOfTwo(kMaxPlacesPerBatch / places),
                      kLeastElementsPerBatch, kMaxStaticExtent);
  }

  bool allowsLanes(int64_t lanes) const {
    return problem.traits.best == 0 &&
           (problem.reducedDims == 0 ||
            lanes * problem.traits.stateBytes <= kMaxLaneStateBytes);
  }

  static void setStep(Plan &plan, unsigned loop, int64_t step) {
    plan.loops[loop].least = step;
    if (plan.loops[loop].reduced) {
      plan.grid->run = step;
    } else {
      plan.grid->lanes = step;
      plan.laneLoop = loop;
    }
  }

  /// Takes that step if the dominant input's are then aligned to `bytes`.
  bool tryStep(unsigned loop, int64_t step, int64_t bytes) {
    bool reduced = plan.loops[loop].reduced;
    if (extent(loop) < step || !(reduced || allowsLanes(step)))
      return false;
    Plan wider = plan;
    setStep(wider, loop, step);
    // All lengths of a lone loop share one kernel.
    if (extent(loop) % step != 0 || plan.loops.size() == 1)
      (reduced ? wider.grid->raggedRun : wider.grid->raggedLanes) = true;

    Plan tried = wider;
    shareOutputs(tried);
    forgetStrides(tried);
    // The ends of runs come after all else, and a team must not part ways.
    if ((tried.grid->raggedRun &&
         llvm::count_if(plan.loops, std::mem_fn(&Loop::reduced)) > 1) ||
        (tried.grid->raggedLanes && (tried.grid->joined || tried.merged)) ||
        alignmentOf(tried, problem, input) < bytes)
      return false;
    plan = wider;
    return true;
  }

  void shareOutputs(Plan &shared) const {
    Grid &grid = *shared.grid;
    if (grid.route == Route::Teams &&
        llvm::any_of(shared.loops, [](const Loop &loop) {
          return loop.reduced && !loop.isStatic();
        })) {
      int64_t runBytes = grid.lanes * grid.run * problem.bytesPerElement();
      grid.batch = floorToPowerOfTwo(std::clamp<int64_t>(
          std::max(kBatchBytes / runBytes, kLeastElementsPerBatch / grid.run),
          1,
          std::clamp<int64_t>(longestBatch() / grid.run, 1,
                              kMostRunsPerBatch)));
    }
    grid.joined = shared.merged = problem.traits.order != Order::Fold;
    Dispatch dispatch = dispatchMain(shared, problem);
    grid.joined = dispatch.team > 1;
    shared.merged = dispatch.parts > 1;
  }

  /// Keeps the strides that make a load wide, and the zeros.
  void forgetStrides(Plan &known) const {
    const Loop inner = known.loops.empty() ? Loop() : known.loops.back();
    for (auto [index, loop] : llvm::enumerate(known.loops)) {
      bool isInner =
          index + 1 == known.loops.size() || stepOf(known, index) > 1;
      for (auto [operand, stride] : llvm::enumerate(loop.strides))
        if (!isWorthKnowing(problem, inner, operand, stride, isInner))
          stride = kDynamic;
    }
  }

  const Problem &problem;
  /// The dominant input, and the size of its elements.
  size_t input;
  int64_t size;
  Plan plan;
};

} // namespace

Plan planGrid(const Problem &problem) { return GridPlanner(problem).run(); }

int64_t stepOf(const Plan &plan, unsigned loop) {
  if (loop == plan.laneLoop)
    return plan.grid->lanes;
  return plan.loops[loop].reduced && loop == blockedLoop(plan) ? plan.grid->run
                                                               : 1;
}

bool conformsToGrid(const Plan &plan, const Problem &problem) {
  const Grid &grid = *plan.grid;
  for (auto [index, loop] : llvm::enumerate(plan.loops))
    if (extentOf(loop, problem) % stepOf(plan, index) != 0 &&
        !(loop.reduced ? grid.raggedRun : grid.raggedLanes))
      return false;
  for (auto [operand, alignment] : llvm::enumerate(grid.alignments))
    if (operand >= problem.operands.size() ||
        alignmentOf(plan, problem, operand) < alignment)
      return false;
  return grid.wide || !isWide(problem);
}

} // namespace reduc::plan
