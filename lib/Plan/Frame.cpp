#include "reduc/Plan/Frame.h"

#include "Plan/Loops.h"
#include "reduc/Plan/Grid.h"

#include "llvm/ADT/STLExtras.h"

namespace reduc::plan {

bool conforms(const Plan &plan, const Problem &problem) {
  bool empty = problem.hasNoElements();
  if (plan.emptiness == (empty ? Emptiness::Never : Emptiness::Always) ||
      plan.binLoops.has_value() != problem.traits.binned ||
      plan.binLoops.value_or(0) != problem.numSizes)
    return false;
  for (auto [index, operand] : llvm::enumerate(problem.operands))
    if (operand.encoding != plan.encodingOf(index))
      return false;

  Ints unvisited = problem.extents;
  for (const Loop &loop : plan.loops) {
    for (int64_t dim : loop.dims) {
      if (dim < 0 || dim >= std::ssize(unvisited) ||
          problem.isReduced(dim) != loop.reduced)
        return false;
      unvisited[dim] = 1;
    }
    if (loop.strides.size() != problem.operands.size())
      return false;
    int64_t extent = extentOf(loop, problem);
    if ((empty && loop.reduced) || extent == 0)
      continue;
    if (extent < loop.least || (loop.most != kDynamic && extent > loop.most))
      return false;
    // With no elements, the inputs are not read.
    for (size_t index = empty ? problem.numInputs : 0;
         extent > 1 && index < loop.strides.size(); ++index) {
      auto stride = strideAlong(loop, problem.operands[index], problem);
      int64_t compiled = loop.strides[index];
      if (!stride || (compiled != kDynamic && compiled != *stride))
        return false;
    }
  }
  if (plan.grid && !conformsToGrid(plan, problem))
    return false;
  return llvm::all_of(llvm::enumerate(unvisited), [&](auto extent) {
    return extent.value() == 1 || (empty && problem.isReduced(extent.index()));
  });
}

Frame makeFrame(const Plan &plan, const Problem &problem, const Tasks &tasks) {
  FrameLayout slots(problem.operands.size());
  size_t numLoops = plan.loops.size();
  Frame frame(plan.binLoops
                  ? slots.ofTable(numLoops, TableSlot::BadKeys) + *plan.binLoops
                  : slots.size(numLoops));
  for (const auto &[index, loop, cut] :
       llvm::enumerate(plan.loops, tasks.cuts)) {
    frame[slots.extent(index)] = cut.extent;
    frame[slots.grain(index)] = cut.grain;
    frame[slots.pieces(index)] = cut.pieces;
    for (auto [number, operand] : llvm::enumerate(problem.operands))
      frame[slots.stride(index, number)] =
          strideAlong(loop, operand, problem).value_or(0);
  }
  return frame;
}

} // namespace reduc::plan
