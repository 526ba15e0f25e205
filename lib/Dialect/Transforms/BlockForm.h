// A cheaper way to the state of a short run of a chain's elements.

#pragma once

#include "Dialect/IR/Regions.h"
#include "Dialect/Transforms/Chains.h"

namespace reduc::ir {

class BlockForm {
public:
  virtual ~BlockForm() = default;
  /// What the steady loop of a block carries.
  virtual Types carried() const = 0;
  /// The most elements in a block, of which each lane takes its share.
  virtual int64_t length(int64_t lanes) const = 0;
  /// Emits the state of `block`. `rows` are the indices of the outer loops.
  virtual Values emit(Emitter &b, mlir::ValueRange rows,
                      ChainSpec block) const = 0;
};

inline int64_t floatBlockLength(int64_t lanes) {
  return plan::kFloatBlockLength * lanes;
}

/// A term that is a product may be added without rounding it first.
inline constexpr auto kMayFuse = mlir::arith::FastMathFlags::contract;

/// The form that `chain` declares, or null.
std::unique_ptr<BlockForm> declaredForm(ChainOp chain);

/// Narrower fields, found by pattern. Null if blocks would gain nothing.
std::unique_ptr<BlockForm> narrowForm(ChainOp chain, int64_t vectorBytes);

} // namespace reduc::ir
