// Chooses a plan in two steps. The first works on the problem's real extents
// and strides: it orders and merges the loops and picks where the lanes run.
// The second forgets every number that the code need not know.

#include "reduc/Plan/Plan.h"

#include "Plan/Loops.h"
#include "Support/Arithmetic.h"
#include "reduc/Plan/Bins.h"
#include "reduc/Plan/Lanes.h"
#include "reduc/Plan/Tasks.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace reduc::plan {
namespace {

/// The lane loop is compiled for the largest of these that its extent reaches.
/// Each allows wider steps, and costs one more kernel for each program.
constexpr int64_t kExtentClasses[] = {4, 16, 64, 256};

/// Interleaving n outputs takes as many accumulators as n's largest odd
/// factor. From this many on, the lanes go across the outputs if those fill
/// a vector of `kWideRowBytes`.
constexpr int64_t kTooManyAccumulators = 9;
constexpr int64_t kWideRowBytes = 32;

/// Up to this many rows, or this many bytes, each column is finished in
/// registers: prefetchers follow that many streams, and L2 holds those bytes.
constexpr int64_t kMaxStreams = 16;
constexpr int64_t kCachedBytes = 256 << 10;

/// L1 holds only a few rows that lie a multiple of this apart.
constexpr int64_t kCacheWayBytes = 4096;

/// A contiguous run of this length streams well on its own.
constexpr int64_t kLongRunBytes = 256 << 10;

/// Rows that a strip takes at a time. Each long row is a stream of its own, and
/// at power-of-two strides they share a cache set; short rows are one stream
/// together. Fewer streams are faster, but the heavier a state is to update,
/// the more rows must share that cost.
constexpr int64_t kLongRowsPerSweep = 8;
constexpr int64_t kShortRowsPerSweep = 32;
constexpr int64_t kShortRowBytes = 512;
constexpr int64_t kHeavyStateBytes = 8;

/// A loop with much arithmetic runs too few loads ahead to hide the latency of
/// memory. Prefetching at the longest of these distances does that best, but
/// each stream ends in as many bytes fetched for nothing.
constexpr int64_t kPrefetchDistances[] = {8192, 2048, 512};
constexpr int64_t kStreamPerPrefetch = 16;

/// The hardware has barely begun to follow a shorter stream when it ends.
constexpr int64_t kShortestStreamBytes = 8 << 10;

/// Sorting each element into the best n takes n steps, but in every lane at
/// once. A list rejects most elements at no cost, and then spends many
/// times as long on each that it takes. So it wins only once an output has this
/// many elements for each that is kept, or the second if those are contiguous.
constexpr int64_t kMaxSortedStateBytes = 192;
constexpr int64_t kSortedPerKept = 8192;
constexpr int64_t kSortedPerKeptAlongRows = 128;

class Planner {
public:
  explicit Planner(Problem problem) : problem(std::move(problem)) {}

  Plan run(bool reorder) {
    plan = planOverSpace(problem, reorder);
    if (problem.traits.best != 0) {
      plan.lists = !isQuickerToSort();
      problem.traits.order = plan.lists ? Order::Associative : Order::Fold;
    }
    if (!problem.hasNoElements() && !problem.hasNoOutputs() &&
        !plan.loops.empty()) {
      if (!plan.lists) {
        chooseLaneLoop();
        chooseStrip();
        unrollFewRows();
      } else if (extent(plan.loops.back()) >= kExtentClasses[0]) {
        // Lists are in memory already, so they need no tile or strip.
        plan.laneLoop = plan.loops.size() - 1;
      }
      choosePrefetch();
      boundLaneLoop();
      plan.merged = problem.traits.order != Order::Fold;
      plan.merged = cutTasks(plan, problem).parts > 1;
    }
    forgetStrides();
    return plan;
  }

private:
  int64_t extent(const Loop &loop) const { return extentOf(loop, problem); }

  int64_t elementsIn(llvm::ArrayRef<Loop> loops) const {
    int64_t count = 1;
    for (const Loop &loop : loops)
      count = saturatingMultiply(count, extent(loop));
    return count;
  }

  bool isKnown(const Loop &loop) const {
    return llvm::none_of(loop.dims, [&](int64_t dim) {
      return problem.extents[dim] == kDynamic;
    });
  }

  bool isCommutative() const {
    return problem.traits.order == Order::Commutative;
  }

  bool isQuickerToSort() const {
    int64_t outputs = 1, elements = 1;
    for (const Loop &loop : plan.loops) {
      int64_t &count = loop.reduced ? elements : outputs;
      count = saturatingMultiply(count, extent(loop));
    }
    return plan.emptiness == Emptiness::Never && outputs >= kMaxStaticExtent &&
           problem.traits.stateBytes <= kMaxSortedStateBytes &&
           elements / problem.traits.best <= (plan.loops.back().reduced
                                                  ? kSortedPerKeptAlongRows
                                                  : kSortedPerKept);
  }

  /// Whether a short kept loop is best taken whole in each step of the reduced
  /// loop around it, so that a vector holds several outputs interleaved.
  bool shouldInterleave(const Loop &outer, const Loop &inner) const {
    int64_t outputs = extent(inner);
    int64_t accumulators = outputs >> llvm::countr_zero<uint64_t>(outputs);
    return outer.reduced && isCommutative() &&
           extent(outer) >= kMaxStaticExtent &&
           (accumulators < kTooManyAccumulators ||
            outputs * problem.bytesPerElement() < kWideRowBytes);
  }

  void chooseLaneLoop() {
    unsigned last = plan.loops.size() - 1;
    Loop &inner = plan.loops[last];
    if (last > 0 && isKnown(inner) && extent(inner) > 1 &&
        extent(inner) <= kMaxStaticExtent &&
        elementsIn(plan.loops) >= kMinElementsToSpecialize) {
      inner.least = inner.most = extent(inner);
      if (!inner.reduced && shouldInterleave(plan.loops[last - 1], inner)) {
        plan.laneLoop = last - 1;
        return;
      }
    }

    auto allowsLanes = [&](unsigned index, int64_t length) {
      const Loop &loop = plan.loops[index];
      if (extent(loop) < (index == last ? kExtentClasses[0] : length))
        return false;
      if (!loop.reduced)
        return true;
      return !loop.isStatic() &&
             (isCommutative() ||
              (problem.traits.order == Order::Associative && index == last));
    };
    // The innermost loop is contiguous, so it wins even if it is short. Of the
    // others, long ones do.
    for (int64_t length : {kMaxStaticExtent, kExtentClasses[0]})
      for (unsigned index = last + 1; index-- > 0;)
        if (allowsLanes(index, length))
          return placeLanes(index);
  }

  /// Lanes along a chain run in its last loop that is not a tile.
  void placeLanes(unsigned index) {
    if (plan.loops[index].reduced) {
      unsigned end = plan.loops.size() - plan.loops.back().isStatic();
      std::rotate(plan.loops.begin() + index, plan.loops.begin() + index + 1,
                  plan.loops.begin() + end);
      index = end - 1;
    }
    plan.laneLoop = index;
  }

  void chooseStrip() {
    std::optional<unsigned> kept = plan.innermostKeptLoop();
    if (!kept || (plan.laneLoop && *plan.laneLoop < *kept))
      return;
    llvm::ArrayRef<Loop> loops = plan.loops;
    int64_t rows = 1;
    for (const Loop &loop : loops.take_front(*kept))
      if (loop.reduced)
        rows = saturatingMultiply(rows, extent(loop));
    int64_t runBytes = saturatingMultiply(
        elementsIn(loops.drop_front(*kept + 1)), problem.bytesPerElement());
    int64_t rowBytes = saturatingMultiply(runBytes, extent(loops[*kept]));
    // Rows of runs are read one at a time, and so are not streams side by side.
    bool collides = rowsCollide(loops.take_front(*kept));
    int64_t fewRows = isUncached() && loops.back().reduced ? 1
                      : isUncached() || collides           ? kLongRowsPerSweep
                                                           : kMaxStreams;
    if (rows <= fewRows || runBytes >= kLongRunBytes ||
        (saturatingMultiply(rows, rowBytes) <= kCachedBytes && !collides))
      return;

    const Traits &traits = problem.traits;
    plan.banded = canBand(*kept, rows) && rowBytes >= kCacheLineBytes;
    if (plan.banded) {
      bool isLight = traits.stateBytes <= problem.bytesPerElement();
      plan.stripRows = isLight || numStreams() > 1 ? kLongRowsPerSweep / 2
                                                   : kLongRowsPerSweep;
      if (traits.usesPosition)
        plan.loops[*kept - 1].most = INT32_MAX;
    } else if (plan.loops.back().reduced) {
      // Each run is closed into a state anyway, so memory is read in order.
      plan.stripRows = 1;
    } else if (rowBytes < kShortRowBytes) {
      plan.stripRows = kShortRowsPerSweep;
    } else {
      bool isHeavy = traits.stateBytes > kHeavyStateBytes;
      plan.stripRows = isHeavy && !collides ? kMaxStreams : kLongRowsPerSweep;
    }
  }

  /// Whether the rows of the innermost of these loops share a set of the cache.
  bool rowsCollide(llvm::ArrayRef<Loop> loops) const {
    if (loops.empty() || !loops.back().reduced)
      return false;
    int64_t stride = loops.back().strides[problem.dominantInput()];
    return stride != 0 && stride != kDynamic && stride % kCacheWayBytes == 0;
  }

  /// The inputs that are not broadcast.
  size_t numStreams() const {
    return llvm::count_if(llvm::seq(problem.numInputs), [&](size_t input) {
      return llvm::all_of(plan.loops, [&](const Loop &loop) {
        return loop.strides[input] != 0;
      });
    });
  }

  /// Where a strip takes whole rows and order is free, each load can walk a
  /// band of rows of its own, so that its stream is unbroken from sweep to
  /// sweep.
  bool canBand(unsigned strip, int64_t rows) const {
    const Loop &inside = plan.loops[strip - 1];
    // A sweep's positions are then far apart, but must fit in 32 bits.
    return isCommutative() && strip + 1 == plan.loops.size() &&
           inside.reduced &&
           extent(plan.loops[strip]) <= stripWidth(problem.traits.stateBytes) &&
           (!problem.traits.usesPosition ||
            (rows == extent(inside) && rows <= INT32_MAX));
  }

  bool isUncached() const {
    return saturatingMultiply(elementsIn(plan.loops),
                              problem.bytesPerElement()) > kUncachedBytes;
  }

  /// A few long rows stream best with a load for each, so they become a tile.
  void unrollFewRows() {
    size_t last = plan.loops.size() - 1;
    if (last == 0 || plan.laneLoop != last || plan.loops[last].reduced ||
        plan.stripRows != 0 || !isUncached())
      return;
    Loop &rows = plan.loops[last - 1];
    if (rows.reduced && isKnown(rows) && extent(rows) <= kMaxStaticExtent)
      rows.least = rows.most = extent(rows);
  }

  /// The bytes of the dominant input that are read one after another.
  int64_t streamBytes() const {
    size_t input = problem.dominantInput();
    int64_t bytes = kMaxStaticStride * problem.operands[input].elementSize;
    bool insideKept = false;
    for (const Loop &loop : llvm::reverse(plan.loops)) {
      // But for a strip, kept loops run outside the reduced ones.
      int64_t stride = loop.strides[input];
      if (stride <= 0 || stride > bytes + kCacheLineBytes ||
          (insideKept && loop.reduced))
        break;
      bytes = saturatingMultiply(stride, extent(loop));
      insideKept |= plan.stripRows == 0 && !loop.reduced && !loop.isStatic();
    }
    return bytes;
  }

  void choosePrefetch() {
    // A map has so little to do that the hardware keeps ahead of it.
    if (!plan.laneLoop || !isUncached() ||
        llvm::none_of(plan.loops, std::mem_fn(&Loop::reduced)))
      return;
    if (plan.stripRows > 1 && plan.stripRows != kShortRowsPerSweep) {
      // Many streams far ahead would push one another out of the cache.
      int64_t shortest = std::end(kPrefetchDistances)[-1];
      if (problem.traits.stateBytes > kHeavyStateBytes &&
          streamBytes() >= kStreamPerPrefetch * shortest)
        plan.prefetchBytes = shortest;
      return;
    }
    const int64_t *distance =
        llvm::find_if(kPrefetchDistances, [&](int64_t bytes) {
          return streamBytes() >= kStreamPerPrefetch * bytes;
        });
    // Short rows are read out of order within a sweep, so look past it.
    if (distance != std::end(kPrefetchDistances))
      plan.prefetchBytes = std::max(*distance, plan.stripRows * kShortRowBytes);
  }

  bool holdsTwoStreams(const Loop &loop) const {
    size_t input = problem.dominantInput();
    const Loop &inner = plan.loops.back();
    int64_t step = problem.operands[input].elementSize *
                   (inner.isStatic() ? inner.least : 1);
    return loop.reduced && plan.prefetchBytes != 0 && !plan.lists &&
           loop.strides[input] == step &&
           extent(loop) >=
               std::max(kStreamedExtent, 2 * kShortestStreamBytes / step);
  }

  void boundLaneLoop() {
    if (!plan.laneLoop)
      return;
    Loop &loop = plan.loops[*plan.laneLoop];
    if (loop.isStatic() || !isKnown(loop))
      return;
    const int64_t *above = llvm::upper_bound(kExtentClasses, extent(loop));
    loop.least = holdsTwoStreams(loop) ? kStreamedExtent : above[-1];
    // This tells the passes that a short chain is a single block.
    if (loop.reduced && above != std::end(kExtentClasses))
      loop.most = *above - 1;
  }

  /// Keeps the strides that decide how a vector is loaded, and the zeros.
  void forgetStrides() {
    const Loop real = plan.loops.empty() ? Loop() : plan.loops.back();
    for (auto [index, loop] : llvm::enumerate(plan.loops)) {
      bool inVector = index == plan.laneLoop || loop.isStatic();
      for (auto [operand, stride] : llvm::enumerate(loop.strides))
        if (!isWorthKnowing(problem, real, operand, stride, inVector))
          stride = kDynamic;
    }
  }

  Problem problem;
  Plan plan;
};

} // namespace

Plan choosePlan(const Problem &problem, bool reorder) {
  return problem.traits.binned ? planBins(problem, reorder)
                               : Planner(problem).run(reorder);
}

Encoding Plan::encodingOf(size_t operand) const {
  if (llvm::is_contained(immediate, operand))
    return Encoding::Immediate;
  if (llvm::is_contained(swapped, operand))
    return Encoding::Swapped;
  return llvm::is_contained(packed, operand) ? Encoding::Packed
                                             : Encoding::Native;
}

std::optional<unsigned> Plan::innermostKeptLoop() const {
  for (unsigned index = loops.size(); index-- > 0;)
    if (!loops[index].reduced)
      return index;
  return std::nullopt;
}

bool Plan::isInOrder() const {
  Ints dims;
  for (const Loop &loop : loops)
    if (loop.reduced)
      llvm::append_range(dims, loop.dims);
  return llvm::is_sorted(dims);
}

llvm::hash_code hash_value(const Plan &plan) { // NOLINT: LLVM looks for it.
  llvm::hash_code hash = llvm::hash_combine(plan.stripRows, plan.merged);
  for (const Loop &loop : plan.loops)
    hash = llvm::hash_combine(hash, loop.least,
                              llvm::hash_combine_range(loop.strides));
  return hash;
}

} // namespace reduc::plan
