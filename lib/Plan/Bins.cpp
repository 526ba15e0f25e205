#include "reduc/Plan/Bins.h"

#include "Plan/Loops.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace reduc::plan {
namespace {

/// The least that a loop with lanes runs. Across columns, narrower vectors
/// still beat taking one column at a time.
constexpr int64_t kLeastLanes = 32;
constexpr int64_t kLeastColumns = 8;

/// Below this many rows, a hot bin costs less than compiling for one does.
constexpr int64_t kMinHotRows = 1 << 14;

/// Two blocks of float32 ahead, so that memory is busy while cells are updated.
constexpr int64_t kPrefetchBytes = 2048;

/// Scans that run side by side take turns by tasks, so what one task reads must
/// stay in L2.
constexpr int64_t kElementsPerTask = 1 << 14;

/// One core adds this many elements, or sweeps this many cells, in about the
/// time that waking another takes.
constexpr int64_t kMinThreadedElements = 1 << 15;
constexpr int64_t kMinThreadedCells = 1 << 17;

/// A task's columns of the table stay in L2, but its runs of the input are long
/// enough to stream.
constexpr int64_t kStripBytes = 512 << 10;
constexpr int64_t kNarrowestStrip = 512;

/// Copies of a table are no faster than one that is shared, once they overflow
/// the last cache. This also bounds the memory that threads add.
constexpr int64_t kMaxCopiedBytes = 24 << 20;

/// Clearing and merging a cell costs about what mapping this many elements
/// does.
constexpr int64_t kElementsPerCopiedCell = 4;

bool isColumn(const Loop &loop) { return loop.strides.back() != 0; }

int64_t numElements(const Plan &plan, const Tasks &tasks) {
  int64_t count = 1;
  for (size_t loop : llvm::seq(firstBinLoop(plan)))
    count = saturatingMultiply(count, tasks.cuts[loop].extent);
  return count;
}

/// Cuts `loops`, innermost first, into tasks of `kElementsPerTask`. A loop is
/// then cut only within single iterations of those outside it.
void cutFromInside(const Plan &plan, Tasks &tasks,
                   llvm::ArrayRef<unsigned> loops) {
  int64_t inside = 1;
  for (unsigned loop : llvm::reverse(loops)) {
    int64_t grain = llvm::divideCeilSigned(kElementsPerTask, inside);
    bool isBlocked = loop == blockedLoop(plan) && !scansAcross(plan);
    int64_t unit = isBlocked ? kRowsPerBlock : plan.loops[loop].least;
    tasks.setGrain(plan, loop, llvm::divideCeilSigned(grain, unit) * unit);
    inside = saturatingMultiply(inside,
                                std::max<int64_t>(tasks.cuts[loop].grain, 1));
  }
}

void placeLanes(Plan &plan, const Problem &problem) {
  // Kept loops go outside the rows, but for those that are inside in memory.
  auto outer = plan.loops.begin(), rows = outer + blockedLoop(plan);
  for (auto loop = outer; loop != rows; ++loop)
    if (!loop->reduced)
      std::rotate(outer++, loop, loop + 1);
  Loop &inner = plan.loops.back();
  int64_t columns = inner.reduced ? 0 : extentOf(inner, problem);
  bool hasOneKey = llvm::all_of(problem.traits.keyInputs, [&](int64_t input) {
    return inner.strides[input] == 0;
  });
  bool across = hasOneKey && columns >= kLeastColumns;
  unsigned index = across ? plan.loops.size() - 1 : blockedLoop(plan);
  Loop &loop = plan.loops[index];
  int64_t extent = extentOf(loop, problem);
  if (extent < kLeastLanes && !across)
    return;
  plan.laneLoop = index;
  if (llvm::none_of(loop.dims, [&](int64_t dim) {
        return problem.extents[dim] == kDynamic;
      }))
    loop.least = extent < kLeastLanes ? kLeastColumns : kLeastLanes;
  plan.hot = columns == 0 && extent >= kMinHotRows && plan.merged &&
             problem.traits.best == 0;
  if (saturatingMultiply(numElements(plan, singleTask(plan, problem)),
                         problem.bytesPerElement()) > kUncachedBytes &&
      isNear(problem, problem.dominantInput(),
             loop.strides[problem.dominantInput()]))
    plan.prefetchBytes = kPrefetchBytes;
}

/// The number of bins is a run-time value, so it must not show in the strides.
void forgetStrides(Plan &plan, const Problem &problem) {
  size_t row = problem.operands.size() - 2;
  for (auto [index, loop] : llvm::enumerate(plan.loops))
    for (auto [operand, stride] : llvm::enumerate(loop.strides)) {
      const Operand &given = problem.operands[operand];
      bool hasBins = llvm::any_of(
          llvm::ArrayRef(given.strides).take_back(problem.numSizes),
          std::identity());
      if (index < firstBinLoop(plan)) {
        bool isKnown = index == plan.laneLoop && operand != row &&
                       (!hasBins || isColumn(loop)) &&
                       isNear(problem, operand, stride);
        stride = stride == 0 || isKnown ? stride : kDynamic;
      } else if (hasBins) {
        bool isDense = index + 1 == plan.loops.size() && !hasColumns(plan) &&
                       stride == given.elementSize;
        stride =
            isDense && problem.traits.best == 0 ? given.elementSize : kDynamic;
      }
    }
}

} // namespace

Plan planBins(const Problem &problem, bool reorder) {
  int64_t rank = std::ssize(problem.extents) - problem.numSizes;
  Ints dims;
  for (int64_t dim : llvm::seq(rank))
    if (!reorder || problem.extents[dim] != 1)
      dims.push_back(dim);
  bool isOneRow =
      llvm::none_of(dims, [&](int64_t dim) { return problem.isReduced(dim); });
  Plan plan = planOver(problem, dims);
  if (reorder)
    orderLoops(plan, problem);
  if (isOneRow)
    plan.loops.insert(
        plan.loops.begin(),
        planOver(problem, llvm::countr_zero(problem.reducedDims)).loops[0]);
  // The host runs no tasks if there are no elements.
  plan.emptiness = Emptiness::Maybe;
  plan.merged = problem.traits.order != Order::Fold;
  placeLanes(plan, problem);

  for (int64_t dim : llvm::seq(rank, std::ssize(problem.extents)))
    plan.loops.push_back(planOver(problem, dim).loops[0]);
  plan.binLoops = problem.numSizes;
  forgetStrides(plan, problem);
  return plan;
}

size_t firstBinLoop(const Plan &plan) {
  return plan.loops.size() - plan.binLoops.value_or(0);
}

bool hasColumns(const Plan &plan) { return llvm::any_of(plan.loops, isColumn); }

unsigned blockedLoop(const Plan &plan) {
  auto last =
      llvm::find_if(llvm::reverse(plan.loops), std::mem_fn(&Loop::reduced));
  return plan.loops.rend() - last - 1;
}

bool scansAcross(const Plan &plan) {
  return plan.laneLoop && !plan.loops[*plan.laneLoop].reduced;
}

llvm::SmallVector<unsigned> sweepLoops(const Plan &plan) {
  llvm::SmallVector<unsigned> rows, columns;
  for (auto [index, loop] : llvm::enumerate(plan.loops))
    if (!loop.reduced)
      (isColumn(loop) ? columns : rows).push_back(index);
  rows.append(columns);
  return rows;
}

TableShape::TableShape(const Problem &problem)
    : cellBytes(problem.traits.stateBytes) {
  size_t place = llvm::countr_zero(problem.reducedDims);
  for (auto [dim, extent] : llvm::enumerate(problem.space()))
    if (int64_t &count = dim < place ? outer : width; !problem.isReduced(dim))
      count = saturatingMultiply(count, nominalExtent(extent));
  for (int64_t size : problem.sizes())
    bins = saturatingMultiply(bins, nominalExtent(size));
}

int64_t TableShape::cells() const {
  return saturatingMultiply(saturatingMultiply(outer, bins), width);
}

int64_t TableShape::bytes() const {
  return saturatingMultiply(cells(), cellBytes);
}

Tasks cutScan(const Plan &plan, const Problem &problem) {
  Tasks tasks = singleTask(plan, problem);
  if (TableShape shape(problem); scansAcross(plan)) {
    int64_t columns =
        kStripBytes / shape.cellBytes / std::max<int64_t>(shape.bins, 1);
    tasks.setGrain(plan, plan.laneLoop.value_or(0),
                   std::max(columns / kNarrowestStrip, int64_t{1}) *
                       kNarrowestStrip);
  }
  cutFromInside(plan, tasks,
                llvm::to_vector(llvm::seq<unsigned>(firstBinLoop(plan))));
  tasks.threaded = numElements(plan, tasks) >= kMinThreadedElements;
  return tasks;
}

Tasks cutSweep(const Plan &plan, const Problem &problem) {
  Tasks tasks = singleTask(plan, problem);
  cutFromInside(plan, tasks, sweepLoops(plan));
  tasks.threaded = TableShape(problem).cells() >= kMinThreadedCells;
  return tasks;
}

int64_t taskNumber(const Plan &plan, const Tasks &tasks, int64_t outputPiece,
                   int64_t part) {
  int64_t number = 0, inside = 1;
  for (auto [loop, cut] : llvm::reverse(llvm::zip(plan.loops, tasks.cuts))) {
    if (cut.pieces == 1)
      continue;
    int64_t &digits = loop.reduced ? part : outputPiece;
    number += digits % cut.pieces * inside;
    digits /= cut.pieces;
    inside *= cut.pieces;
  }
  return number;
}

Sharing shareScan(const Plan &plan, const Tasks &tasks, const TableShape &shape,
                  int64_t bytes, int threads) {
  int64_t wanted =
      tasks.threaded ? llvm::divideCeilSigned(threads, tasks.outputPieces) : 1;
  auto atLeastOne = [](int64_t count) { return std::max<int64_t>(count, 1); };
  Sharing sharing;
  if (plan.merged)
    sharing.tables = atLeastOne(
        std::min({wanted, tasks.parts, kMaxCopiedBytes / atLeastOne(bytes),
                  1 + numElements(plan, tasks) / kElementsPerCopiedCell /
                          atLeastOne(shape.cells())}));
  if (shape.bins >= kBinsPerRun * kNumGroups)
    sharing.owners = std::min(wanted / sharing.tables, kNumGroups);
  return sharing;
}

bool isQuickerToCopy(int64_t bytes, const Problem &problem) {
  return bytes <= kMaxCopiedBytes &&
         bytes / problem.bytesPerElement() < llvm::product_of(problem.space());
}

} // namespace reduc::plan
