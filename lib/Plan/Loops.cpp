#include "Plan/Loops.h"

#include "Support/Arithmetic.h"
#include "reduc/Plan/Tasks.h"

#include "llvm/ADT/STLExtras.h"

namespace reduc::plan {

Plan planOver(const Problem &problem, llvm::ArrayRef<int64_t> dims) {
  Plan plan;
  for (auto [index, operand] : llvm::enumerate(problem.operands))
    if (operand.encoding != Encoding::Native)
      (operand.encoding == Encoding::Swapped  ? plan.swapped
       : operand.encoding == Encoding::Packed ? plan.packed
                                              : plan.immediate)
          .push_back(static_cast<int64_t>(index));
  for (int64_t dim : dims) {
    Loop &loop = plan.loops.emplace_back();
    loop.dims = {dim};
    loop.reduced = problem.isReduced(dim);
    for (const Operand &operand : problem.operands)
      loop.strides.push_back(operand.strides[dim]);
  }
  return plan;
}

static void sortByStride(Plan &plan, const Problem &problem) {
  auto logical = plan.loops;
  size_t input = problem.dominantInput();
  // Broadcast dims go outside, where they do not break up contiguous runs.
  auto distance = [&](const Loop &loop) {
    int64_t stride = std::abs(loop.strides[input]);
    return stride == 0 ? INT64_MAX : stride;
  };
  llvm::sort(plan.loops, [&](const Loop &a, const Loop &b) {
    return std::pair(distance(b), a.dims[0]) <
           std::pair(distance(a), b.dims[0]);
  });
  if (problem.traits.order == Order::Commutative)
    return;
  auto isReduced = [](const Loop &loop) { return loop.reduced; };
  llvm::copy(llvm::make_filter_range(logical, isReduced),
             llvm::make_filter_range(plan.loops, isReduced).begin());
}

void orderLoops(Plan &plan, const Problem &problem) {
  sortByStride(plan, problem);
  auto continues = [&](const Loop &outer, const Loop &inner) {
    return outer.reduced == inner.reduced &&
           llvm::equal(outer.strides, inner.strides,
                       [&](int64_t outerStride, int64_t innerStride) {
                         return outerStride ==
                                saturatingMultiply(innerStride,
                                                   extentOf(inner, problem));
                       });
  };
  decltype(plan.loops) merged;
  for (const Loop &loop : plan.loops) {
    if (merged.empty() || !continues(merged.back(), loop)) {
      merged.push_back(loop);
      continue;
    }
    llvm::append_range(merged.back().dims, loop.dims);
    merged.back().strides = loop.strides;
  }
  plan.loops = std::move(merged);
}

static Emptiness emptinessOf(const Problem &problem) {
  if (problem.hasNoElements())
    return Emptiness::Always;
  for (auto [dim, extent] : llvm::enumerate(problem.extents))
    if (problem.isReduced(dim) && extent == kDynamic)
      return Emptiness::Maybe;
  return Emptiness::Never;
}

Plan planOverSpace(const Problem &problem, bool reorder) {
  Ints dims;
  for (auto [dim, extent] : llvm::enumerate(problem.extents))
    if (!(reorder && extent == 1) &&
        !(problem.isReduced(dim) && problem.hasNoElements()))
      dims.push_back(static_cast<int64_t>(dim));
  Plan plan = planOver(problem, dims);
  plan.emptiness = emptinessOf(problem);
  if (reorder)
    orderLoops(plan, problem);
  return plan;
}

std::optional<int64_t> strideAlong(const Loop &loop, const Operand &operand,
                                   const Problem &problem) {
  std::optional<int64_t> stride;
  int64_t inside = 1;
  for (int64_t dim : llvm::reverse(loop.dims)) {
    if (problem.extents[dim] == 1)
      continue;
    stride = stride.value_or(operand.strides[dim]);
    if (operand.strides[dim] != saturatingMultiply(*stride, inside))
      return std::nullopt;
    inside *= problem.extents[dim];
  }
  return stride.value_or(0);
}

bool isWorthKnowing(const Problem &problem, const Loop &inner, size_t operand,
                    int64_t stride, bool inVector) {
  int64_t size = problem.operands[operand].elementSize;
  bool isPosition = operand + 1 == problem.operands.size();
  bool followsTile = inner.isStatic() && inner.strides[operand] == size &&
                     stride == inner.least * size;
  return stride == 0 || ((inVector || isPosition) &&
                         (isNear(problem, operand, stride) || followsTile));
}

bool isNear(const Problem &problem, size_t operand, int64_t stride) {
  int64_t size = problem.operands[operand].elementSize;
  return stride % size == 0 &&
         std::abs(stride / size) <=
             (operand < problem.numInputs ? kMaxStaticStride : 1);
}

} // namespace reduc::plan
