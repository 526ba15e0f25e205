#include "reduc/Plan/Problem.h"

#include "Support/Arithmetic.h"

#include "llvm/ADT/STLExtras.h"

namespace reduc::plan {

int64_t nominalExtent(int64_t extent) {
  // A prime, so that no stride built on it matches another by chance.
  constexpr int64_t kTypicalExtent = 4099;
  return extent == kDynamic ? kTypicalExtent : extent;
}

Layout Layout::rowMajor(llvm::ArrayRef<int64_t> shape, int64_t elementSize) {
  Layout layout{Ints(shape), Ints(shape.size())};
  // Unsigned, since a shape that is too large is only refused when allocated.
  uint64_t stride = elementSize;
  for (size_t dim = shape.size(); dim-- > 0;) {
    layout.strides[dim] = static_cast<int64_t>(stride);
    stride *= nominalExtent(shape[dim]);
  }
  return layout;
}

int64_t Problem::numElements() const {
  int64_t count = 1;
  for (int64_t extent : space())
    count = saturatingMultiply(count, nominalExtent(extent));
  return count;
}

int64_t Problem::bytesPerElement() const {
  int64_t bytes = 0;
  for (const Operand &input : inputs())
    bytes += input.elementSize;
  return bytes;
}

size_t Problem::dominantInput() const {
  auto footprint = [&](const Operand &input) {
    int64_t bytes = input.elementSize;
    for (auto [extent, stride] : llvm::zip(extents, input.strides))
      if (stride != 0)
        bytes = saturatingMultiply(bytes, nominalExtent(extent));
    return bytes;
  };
  llvm::ArrayRef<Operand> all = inputs();
  return std::ranges::max_element(all, {}, footprint) - all.begin();
}

Ints Problem::dimsInMemoryOrder() const {
  const Ints &strides = operands[dominantInput()].strides;
  Ints dims;
  for (auto [dim, extent] : llvm::enumerate(space()))
    if (extent != 1)
      dims.push_back(static_cast<int64_t>(dim));
  llvm::sort(dims, [&](int64_t a, int64_t b) {
    return std::pair(std::abs(strides[b]), a) <
           std::pair(std::abs(strides[a]), b);
  });
  return dims;
}

bool Problem::hasZeroExtent(bool reduced) const {
  return llvm::any_of(llvm::enumerate(extents), [&](auto extent) {
    return extent.value() == 0 && isReduced(extent.index()) == reduced;
  });
}

} // namespace reduc::plan
