// What the planner is told about one reduction.

#pragma once

#include "reduc/DType.h"
#include "reduc/Order.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <limits>

namespace reduc::plan {

/// An extent or stride that is known only at run time. MLIR's has this value.
inline constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

using Ints = llvm::SmallVector<int64_t, 4>;

/// Where the elements of an array lie.
struct Layout {
  Ints shape;
  Ints strides;
  Encoding encoding = Encoding::Native;

  static Layout rowMajor(llvm::ArrayRef<int64_t> shape, int64_t elementSize);
};

/// An array as a reduction sees it: with a stride for each dim of the
/// iteration space, which is 0 where the array broadcasts.
struct Operand {
  int64_t elementSize = 0;
  Ints strides;
  Encoding encoding = Encoding::Native;
};

/// All that a plan may know of a reducer.
struct Traits {
  Order order = Order::Fold;
  bool usesPosition = false;
  int64_t stateBytes = 0;
  /// If not 0, the state is this many of the elements, and the results have a
  /// last dim of that extent.
  int64_t best = 0;
};

struct Problem {
  /// The iteration space: the shape that the inputs broadcast to.
  Ints extents;
  uint32_t reducedDims = 0;
  Traits traits;
  /// Inputs, inits, scalars and results, and last the position: a virtual
  /// operand whose strides count elements of the reduced dims.
  llvm::SmallVector<Operand, 4> operands;
  unsigned numInputs = 0;

  bool isReduced(size_t dim) const { return reducedDims >> dim & 1; }
  llvm::ArrayRef<Operand> inputs() const {
    return llvm::ArrayRef(operands).take_front(numInputs);
  }
  bool hasNoElements() const { return hasZeroExtent(/*reduced=*/true); }
  bool hasNoOutputs() const { return hasZeroExtent(/*reduced=*/false); }
  /// The input bytes behind one point of the iteration space.
  int64_t bytesPerElement() const;
  /// The input that covers the most memory, and so decides the loop order.
  size_t dominantInput() const;
  /// The dims of more than one element, by that input's strides, largest first.
  Ints dimsInMemoryOrder() const;

private:
  bool hasZeroExtent(bool reduced) const;
};

/// `extent`, or if it is dynamic, a typical large one to plan with.
int64_t nominalExtent(int64_t extent);

} // namespace reduc::plan
