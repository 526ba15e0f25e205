#include "reduc/Plan/Fusion.h"

#include "Support/Arithmetic.h"

#include "llvm/ADT/STLExtras.h"

namespace reduc::plan {

/// One more stage pays once it saves most of the work on this many elements.
constexpr int64_t kMinRepeats = 8;
constexpr int64_t kMinElementsToPrepare = 1 << 14;

bool canSharePass(const Problem &a, const Problem &b) {
  return a.space() == b.space() && !llvm::is_contained(a.space(), kDynamic) &&
         a.dimsInMemoryOrder() == b.dimsInMemoryOrder();
}

/// A state that spills from the registers is slow to run, and slower to
/// compile. That is worth it, up to a point, only if it saves reading an input
/// again.
constexpr int64_t kMaxJoinedBytes = 96;
constexpr int64_t kMaxJoinedBytesSharing = 512;

bool isWorthJoining(int64_t stateBytes, bool sharesAnInput) {
  return stateBytes <=
         (sharesAnInput ? kMaxJoinedBytesSharing : kMaxJoinedBytes);
}

uint32_t repeatedDims(const Ints &space, const Ints &shape) {
  int64_t elements = 1;
  uint32_t dims = 0;
  size_t absent = space.size() - shape.size();
  for (auto [dim, extent] : llvm::enumerate(space)) {
    elements = saturatingMultiply(elements, nominalExtent(extent));
    if (nominalExtent(extent) >= kMinRepeats &&
        (dim < absent || shape[dim - absent] == 1))
      dims |= 1U << dim;
  }
  return elements >= kMinElementsToPrepare ? dims : 0;
}

std::vector<int64_t> fusionClass(const Schedule &schedule,
                                 const Instance &instance) {
  std::vector<int64_t> answers;
  for (auto [stage, problem] : llvm::zip(schedule.stages, instance.problems)) {
    auto first = llvm::find_if(instance.problems, [&](const Problem &other) {
      return canSharePass(problem, other);
    });
    answers.push_back(first - instance.problems.begin());
    for (int64_t input : stage.inputs)
      answers.push_back(
          repeatedDims(problem.space(), instance.layouts[input].shape));
  }
  return answers;
}

} // namespace reduc::plan
