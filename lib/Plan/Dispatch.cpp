// Sizes a GPU's launches. These numbers reach the kernels through the frame, so
// they cost no compilations.

#include "Support/Arithmetic.h"
#include "Support/Format.h"
#include "reduc/Plan/Bins.h"
#include "reduc/Plan/Grid.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

namespace reduc::plan {
namespace {

/// Twice what the largest GPUs run at once. A tenth of that keeps memory busy,
/// so the last blocks to finish leave little idle.
constexpr int64_t kEnoughThreads = 1 << 19;
/// A thread's first elements mostly go into its best n, which costs many times
/// what turning one away does. So those are given fewer and longer shares.
constexpr int64_t kEnoughThreadsForBest = 1 << 18;
/// A thread takes at least this many batches, to pay for joining its state.
constexpr int64_t kLeastBatches = 2;
/// This many threads read whole lines together.
constexpr int64_t kThreadsPerLine = 8;

/// A block reads less than this in about the time that a second launch takes,
/// and fewer parts than the least are not worth one.
constexpr int64_t kMinSplitBytes = 64 << 10;
constexpr int64_t kLeastParts = 4;
/// A thread of a merge waits for each of its states in turn.
constexpr int64_t kPartsPerThread = 4;
/// States that wait for a merge take under 1% of a large input's size.
constexpr int64_t kInputBytesPerScratchByte = 128;
constexpr int64_t kScratchAllowance = 1 << 20;

/// Every part of a shortlist fills its own, which is most of its cost.
constexpr int64_t kEnoughShortlists = 1024;
constexpr int64_t kLeastRowsPerShortlist = 1 << 14;

/// A block of a scan clears and flushes a cache, so it needs many rows. It
/// counts them in 32 bits.
constexpr int64_t kEnoughScanBlocks = 1536;
constexpr int64_t kLeastScanRows = 1 << 12;
constexpr int64_t kMostScanRows = 1 << 17;

int64_t ceilToPowerOfTwo(int64_t value, int64_t most) {
  return static_cast<int64_t>(llvm::bit_ceil<uint64_t>(std::min(value, most)));
}

/// Each loop in a thread's steps. The end of a ragged run is no step.
Tasks cutSteps(const Plan &plan, const Problem &problem) {
  Tasks steps = singleTask(plan, problem);
  for (auto [index, loop, cut] : llvm::enumerate(plan.loops, steps.cuts)) {
    cut.grain = stepOf(plan, index);
    cut.pieces = loop.reduced ? cut.extent / cut.grain
                              : llvm::divideCeilSigned(cut.extent, cut.grain);
    int64_t &count = loop.reduced ? steps.parts : steps.outputPieces;
    count = saturatingMultiply(count, cut.pieces);
  }
  return steps;
}

void split(Dispatch &dispatch, int64_t parts, int64_t multiple) {
  dispatch.runsPerPart = static_cast<int64_t>(
      llvm::alignTo(llvm::divideCeilSigned(dispatch.runs, parts), multiple));
  dispatch.parts = llvm::divideCeilSigned(dispatch.runs, dispatch.runsPerPart);
}

Dispatch dispatchScan(const Problem &problem) {
  Dispatch dispatch{.units = TableShape(problem).cells(),
                    .runs = problem.numElements()};
  dispatch.runsPerPart = static_cast<int64_t>(
      llvm::alignTo(std::clamp(dispatch.runs / kEnoughScanBlocks,
                               kLeastScanRows, kMostScanRows),
                    kBlockThreads * kRowsPerBatch));
  dispatch.parts = llvm::divideCeilSigned(dispatch.runs, dispatch.runsPerPart);
  return dispatch;
}

void splitShortlists(Dispatch &dispatch, int64_t n) {
  // One block merges, so it should have no more to read than each part has.
  auto balanced = static_cast<int64_t>(std::sqrt(dispatch.runs / n));
  int64_t parts = std::min({kEnoughShortlists / dispatch.units, balanced,
                            dispatch.runs / kLeastRowsPerShortlist});
  if (parts >= kLeastParts)
    split(dispatch, parts, kBlockThreads * kRowsPerBatch);
}

int64_t enoughThreads(const Problem &problem) {
  return problem.traits.best != 0 ? kEnoughThreadsForBest : kEnoughThreads;
}

/// Whether a team of twice the size would still have enough to do.
bool canDouble(const Dispatch &dispatch, const Plan &plan) {
  return dispatch.runsPerPart >=
         2 * dispatch.team * kLeastBatches * plan.grid->batch;
}

void formTeams(Dispatch &dispatch, const Plan &plan, const Problem &problem,
               const Tasks &steps) {
  int64_t batch = plan.grid->batch;
  size_t inner = plan.loops.size() - 1 - plan.loops.back().isStatic();
  if (!plan.loops[inner].reduced)
    dispatch.width = ceilToPowerOfTwo(steps.cuts[inner].pieces, kWarpThreads);
  // Adjacent threads that do not have adjacent units must have adjacent runs.
  int64_t warpful = kWarpThreads / dispatch.width;
  if (plan.loops[inner].reduced || dispatch.units < kWarpThreads)
    dispatch.team =
        std::min(warpful, floorToPowerOfTwo(std::max(
                              dispatch.runs / batch,
                              std::min(dispatch.runs / 2, kThreadsPerLine))));
  while (dispatch.team * dispatch.width < kBlockThreads &&
         dispatch.units < enoughThreads(problem) / dispatch.team &&
         canDouble(dispatch, plan))
    dispatch.team *= 2;
}

void splitTeams(Dispatch &dispatch, const Plan &plan, const Problem &problem) {
  int64_t bytes =
      saturatingMultiply(problem.numElements(), problem.bytesPerElement());
  int64_t room = std::max(bytes / kInputBytesPerScratchByte, kScratchAllowance);
  int64_t runsPerBatch = dispatch.team * plan.grid->batch;
  int64_t parts = std::min(
      {enoughThreads(problem) / dispatch.team / dispatch.units,
       dispatch.runs / runsPerBatch / kLeastBatches,
       room / dispatch.units / plan.grid->lanes / problem.traits.stateBytes});
  if (bytes > kMinSplitBytes && parts >= kLeastParts)
    split(dispatch, parts, runsPerBatch);
}

/// Where the states are too many for more parts, a block takes fewer columns.
void narrowColumns(Dispatch &dispatch, const Plan &plan,
                   const Problem &problem) {
  while (dispatch.width > kThreadsPerLine &&
         dispatch.team * dispatch.width == kBlockThreads &&
         dispatch.blocks() * kBlockThreads * kLeastParts <
             enoughThreads(problem) &&
         canDouble(dispatch, plan)) {
    dispatch.width /= 2;
    dispatch.team *= 2;
  }
}

} // namespace

int64_t Dispatch::blocks() const {
  return llvm::divideCeilSigned(units, kBlockThreads / team) * parts;
}

Dispatch dispatchMain(const Plan &plan, const Problem &problem) {
  if (problem.traits.binned)
    return dispatchScan(problem);
  Tasks steps = cutSteps(plan, problem);
  Dispatch dispatch{.units = steps.outputPieces,
                    .runs = steps.parts,
                    .runsPerPart = steps.parts};
  if (plan.grid->route == Route::Shortlist) {
    dispatch.team = kBlockThreads;
    if (plan.merged && !problem.hasNoOutputs())
      splitShortlists(dispatch, problem.traits.best);
  } else if (dispatch.units > 0 && dispatch.runs > 1) {
    if (plan.grid->joined)
      formTeams(dispatch, plan, problem, steps);
    if (plan.merged)
      splitTeams(dispatch, plan, problem);
    if (plan.grid->joined)
      narrowColumns(dispatch, plan, problem);
  }
  return dispatch;
}

Dispatch dispatchMerge(const Plan &plan, const Dispatch &main) {
  Dispatch merge{.team = kBlockThreads,
                 .units = main.units,
                 .runs = main.parts,
                 .runsPerPart = main.parts};
  if (plan.grid->route == Route::Teams) {
    merge.team = ceilToPowerOfTwo(main.parts / kPartsPerThread, kBlockThreads);
    merge.width = ceilToPowerOfTwo(
        main.units, std::min(kWarpThreads, kBlockThreads / merge.team));
  }
  return merge;
}

static size_t slotOf(const Plan &plan, const Problem &problem, GridSlot slot) {
  return FrameLayout(problem.operands.size()).ofGrid(plan.loops.size(), slot);
}

void requireRoomForFrame(const Plan &plan, const Problem &problem) {
  // A kernel has three more parameters.
  size_t words = slotOf(plan, problem, GridSlot::Stride) + 1 + 3;
  if (words * sizeof(int64_t) > kMaxParameterBytes)
    throw makeError(Error::Kind::Value,
                    "{} operands in {} loops are too many for the {} bytes "
                    "that a GPU kernel's parameters may take",
                    plan.grid->alignments.size(), plan.loops.size(),
                    kMaxParameterBytes);
}

Frame makeGridFrame(const Plan &plan, const Problem &problem,
                    const Dispatch &dispatch) {
  auto slot = [&](GridSlot named) { return slotOf(plan, problem, named); };
  Frame frame = makeFrame(plan, problem, cutSteps(plan, problem));
  frame.resize(slot(GridSlot::Stride) + 1);
  frame[slot(GridSlot::Team)] = llvm::Log2_64(dispatch.team);
  frame[slot(GridSlot::Width)] = llvm::Log2_64(dispatch.width);
  frame[slot(GridSlot::Units)] = dispatch.units;
  frame[slot(GridSlot::Runs)] = dispatch.runs;
  frame[slot(GridSlot::RunsPerPart)] = dispatch.runsPerPart;
  frame[slot(GridSlot::Parts)] = dispatch.parts;
  if (problem.traits.binned)
    frame[slot(GridSlot::Columns)] = TableShape(problem).width;
  return frame;
}

} // namespace reduc::plan
