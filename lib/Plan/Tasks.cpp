#include "reduc/Plan/Tasks.h"

#include "Support/Arithmetic.h"
#include "reduc/Plan/Lanes.h"

#include "llvm/ADT/STLExtras.h"

namespace reduc::plan {
namespace {

/// One core reads less than this before another has been woken and has made up
/// for it. An element counts as half its state, within a limit, if that is more
/// than its size.
constexpr int64_t kMinWakingBytes = 8 << 20;
constexpr int64_t kHeaviestElementBytes = 16;

/// A task is long enough to hide the cost of handing it out, and there are
/// enough to balance a large machine.
constexpr int64_t kTaskBytes = 256 << 10;
constexpr int64_t kMaxTasks = 256;

/// Work that is too brief for more than this many may well run on one thread.
constexpr int64_t kMaxBriefTasks = 8;

/// With this many tasks, more are not worth a merge or short runs.
constexpr int64_t kEnoughTasks = 32;

/// Tasks read contiguous runs of the first length if they can, since
/// prefetchers restart on each run, and else of the second.
constexpr int64_t kPreferredRunBytes = 64 << 10;
constexpr int64_t kShortestRunBytes = 1 << 10;
/// Shorter runs than this would slow one thread down.
constexpr int64_t kShortestBriefRunBytes = 4 << 10;

/// A strip that takes one row at a time has no other stream to hide a restart.
constexpr int64_t kStreamedRunBytes = 1 << 20;

/// States that wait for a merge take under 1% of a large input's size.
constexpr int64_t kInputBytesPerScratchByte = 128;
constexpr int64_t kBriefInputBytesPerScratchByte = 16;

/// A strip lives on the stack, and in the core's own caches.
constexpr int64_t kStripBytes = 64 << 10;

int64_t stripGrain(const Loop &loop, int64_t stateBytes) {
  return std::max(loop.least, stripWidth(stateBytes));
}

class Cutter {
public:
  Cutter(const Plan &plan, const Problem &problem)
      : plan(plan), problem(problem), tasks(singleTask(plan, problem)) {}

  Tasks run() {
    int64_t stateBytes = problem.traits.stateBytes;
    if (plan.stripRows != 0) {
      unsigned strip = plan.innermostKeptLoop().value_or(0);
      tasks.setGrain(plan, strip, stripGrain(plan.loops[strip], stateBytes));
    }

    int64_t bytes = bytesFrom(0);
    int64_t bytesPerPart = stateBytes;
    for (auto [loop, cut] : llvm::zip(plan.loops, tasks.cuts))
      if (!loop.reduced)
        bytesPerPart = saturatingMultiply(bytesPerPart, cut.extent);

    int64_t work = std::max(
        bytes,
        saturatingMultiply(bytes / problem.bytesPerElement(),
                           std::min(stateBytes / 2, kHeaviestElementBytes)));
    tasks.threaded = work >= kMinWakingBytes;
    // Threads share a few tasks evenly only if there is a round number.
    int64_t wanted = std::min(bytes / kTaskBytes, kMaxTasks);
    if (wanted < kMaxBriefTasks)
      wanted = floorToPowerOfTwo(std::min(work / kTaskBytes, kMaxBriefTasks));
    bool isBrief = work < kMaxBriefTasks * kTaskBytes;
    int64_t enough = std::min(wanted, kEnoughTasks);
    cutKeptLoops(wanted,
                 plan.stripRows == 1 ? kStreamedRunBytes : kPreferredRunBytes);
    // Each part would fill its lists afresh, which is most of their cost.
    if (plan.lists) {
      cutKeptLoops(enough, kShortestRunBytes);
      wanted = enough;
      enough = llvm::divideCeilSigned(enough, 2);
    }
    int64_t mostScratch = bytes / (isBrief ? kBriefInputBytesPerScratchByte
                                           : kInputBytesPerScratchByte);
    if (plan.merged && tasks.count() < enough)
      cutReducedLoops(
          std::min(wanted / tasks.outputPieces, mostScratch / bytesPerPart));
    if (!isBrief || tasks.count() == 1)
      cutKeptLoops(enough,
                   isBrief ? kShortestBriefRunBytes : kShortestRunBytes);
    if (plan.merged) {
      tasks.scratchBytes = saturatingMultiply(bytesPerPart, tasks.parts);
      tasks.mergeThreaded = tasks.scratchBytes >= kMinWakingBytes / 2;
    }
    return tasks;
  }

private:
  /// The input bytes under the loops from `first` inwards.
  int64_t bytesFrom(unsigned first) const {
    int64_t bytes = problem.bytesPerElement();
    for (const Cut &cut : llvm::drop_begin(tasks.cuts, first))
      bytes = saturatingMultiply(bytes, cut.extent);
    return bytes;
  }

  /// Cuts a loop into up to `pieces`, none of them shorter than `runBytes`.
  void cutInto(unsigned index, int64_t pieces, int64_t runBytes) {
    int64_t grain =
        std::max(llvm::divideCeilSigned(tasks.cuts[index].extent, pieces),
                 llvm::divideCeilSigned(runBytes, bytesFrom(index + 1)));
    // Whole vectors keep the pieces as aligned as the array is.
    int64_t least = plan.loops[index].least;
    tasks.setGrain(plan, index, llvm::divideCeilSigned(grain, least) * least);
  }

  void cutKeptLoops(int64_t wanted, int64_t runBytes) {
    for (auto [index, loop] : llvm::enumerate(plan.loops)) {
      if (loop.reduced || tasks.count() >= wanted)
        continue;
      int64_t others = tasks.count() / tasks.cuts[index].pieces;
      cutInto(index, llvm::divideCeilSigned(wanted, others), runBytes);
    }
  }

  void cutReducedLoops(int64_t mostParts) {
    for (auto [index, loop] : llvm::enumerate(plan.loops)) {
      if (!loop.reduced)
        continue;
      if (mostParts / tasks.parts < 2)
        return;
      cutInto(index, mostParts / tasks.parts, kShortestRunBytes);
      // Parts must follow one another in the order of their elements, so an
      // inner loop is cut only within single iterations of this one.
      if (tasks.cuts[index].grain > 1)
        return;
    }
  }

  const Plan &plan;
  const Problem &problem;
  Tasks tasks;
};

} // namespace

void Tasks::setGrain(const Plan &plan, unsigned index, int64_t grain) {
  const Loop &loop = plan.loops[index];
  Cut &cut = cuts[index];
  if (loop.isStatic() || grain >= cut.grain)
    return;
  int64_t &product = loop.reduced ? parts : outputPieces;
  product /= cut.pieces;
  cut.grain = grain;
  // A remainder too short for the kernel joins the piece before it.
  cut.pieces = (cut.extent - loop.least) / grain + 1;
  product *= cut.pieces;
}

int64_t extentOf(const Loop &loop, const Problem &problem) {
  int64_t extent = 1;
  for (int64_t dim : loop.dims)
    extent = saturatingMultiply(extent, nominalExtent(problem.extents[dim]));
  return extent;
}

Tasks singleTask(const Plan &plan, const Problem &problem) {
  Tasks tasks;
  for (const Loop &loop : plan.loops) {
    int64_t extent = extentOf(loop, problem);
    tasks.cuts.push_back({extent, extent, 1});
  }
  return tasks;
}

Tasks cutTasks(const Plan &plan, const Problem &problem) {
  return Cutter(plan, problem).run();
}

int64_t stripWidth(int64_t stateBytes) {
  return static_cast<int64_t>(llvm::bit_floor<uint64_t>(
      std::max<int64_t>(kStripBytes / stateBytes, 1)));
}

int64_t stripCapacity(const Loop &loop, int64_t stateBytes) {
  if (loop.isStatic())
    return 2 * loop.least;
  return stripGrain(loop, stateBytes) + loop.least + kMaxLanes;
}

} // namespace reduc::plan
