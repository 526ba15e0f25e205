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

/// Of one GPU thread. Whatever reduc allocates is aligned to it.
inline constexpr int64_t kWidestLoadBytes = 16;

/// Where the elements of an array lie.
struct Layout {
  Ints shape;
  Ints strides;
  Encoding encoding = Encoding::Native;
  /// Of a scalar that is a number of bins.
  int64_t value = kDynamic;
  /// A power of two that divides the address. Only a GPU cares.
  int64_t alignment = kWidestLoadBytes;

  static Layout rowMajor(llvm::ArrayRef<int64_t> shape, int64_t elementSize);
};

/// An array as a reduction sees it: with a stride for each dim of the
/// iteration space, which is 0 where the array broadcasts.
struct Operand {
  int64_t elementSize = 0;
  Ints strides;
  Encoding encoding = Encoding::Native;
  int64_t alignment = kWidestLoadBytes;
};

/// What `combine` does, as far as that lets threads share a state.
enum class Update : uint8_t {
  General,
  Fieldwise, ///< One commutative op for each field.
  Selection, ///< It gives one of its two states, whole.
};

/// All that a plan may know of a reducer.
struct Traits {
  Order order = Order::Fold;
  bool usesPosition = false;
  int64_t stateBytes = 0;
  /// If not 0, the state is this many of the elements, and the results have a
  /// last dim of that extent.
  int64_t best = 0;
  /// Whether the states are cells of a table, which keys choose among.
  bool binned = false;
  /// The inputs that those keys are computed from.
  Ints keyInputs = {};
  /// Whether a key past the end is an error.
  bool checksKeys = false;
  /// Whether states can be moved to later positions, as they must be to merge
  /// ones that each counted from 0.
  bool canShift = false;
  Update update = Update::General;
};

/// The operands that have strides but no memory: the position, and for bins the
/// row and the column of a cell in the table.
constexpr size_t numVirtualOperands(bool binned) { return binned ? 3 : 1; }

struct Problem {
  /// The iteration space: the shape that the inputs broadcast to, and then the
  /// sizes of the bins.
  Ints extents;
  unsigned numSizes = 0;
  uint32_t reducedDims = 0;
  Traits traits;
  /// Inputs, inits, scalars and results, and then the virtual operands. The
  /// position's strides count elements of the reduced dims.
  llvm::SmallVector<Operand, 4> operands;
  unsigned numInputs = 0;

  bool isReduced(size_t dim) const { return reducedDims >> dim & 1; }
  Ints space() const { return {extents.begin(), extents.end() - numSizes}; }
  llvm::ArrayRef<int64_t> sizes() const {
    return llvm::ArrayRef(extents).take_back(numSizes);
  }
  llvm::ArrayRef<Operand> inputs() const {
    return llvm::ArrayRef(operands).take_front(numInputs);
  }
  bool hasNoElements() const { return hasZeroExtent(/*reduced=*/true); }
  bool hasNoOutputs() const { return hasZeroExtent(/*reduced=*/false); }
  /// Of the shape that the inputs broadcast to, with nominal extents.
  int64_t numElements() const;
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
