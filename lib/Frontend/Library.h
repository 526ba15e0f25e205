// Reducers, each defined once by what it does to scalars.

#pragma once

#include "Frontend/Scalar.h"

#include <functional>

namespace reduc::frontend {

using State = llvm::SmallVector<Scalar, 4>;

/// The regions of a `reduc.reduce`. What they return is cast to the declared
/// types, so a definition may return bare numbers.
struct Definition {
  using Combine = std::function<State(const State &left, const State &right)>;

  /// A faster way to the state of a block; see `reduc.reduce`. Its anchor is
  /// the first field of the block's first state.
  struct Block {
    int64_t length;
    llvm::SmallVector<DType, 4> sums;
    std::function<State(const Scalar &anchor, const State &element)> terms;
    std::function<State(const Scalar &anchor, const State &sums,
                        const Scalar &count)>
        close;
  };

  llvm::SmallVector<DType, 4> state;
  DType result;
  Combine combine;
  /// Left out, the element is the state.
  std::function<State(const Scalar &element)> map = nullptr;
  /// Left out, the first field is the result.
  std::function<Scalar(const State &)> finish = nullptr;
  std::optional<Number> empty = std::nullopt;
  /// Left out, it is inferred from `combine`.
  std::optional<Order> order = std::nullopt;
  std::optional<Block> block = std::nullopt;
};

/// What a definition may depend on.
struct Call {
  DType element;
  /// Whether the caller chose that type.
  bool explicitType;
  std::optional<ValueType> init;
  bool skipsNan;
  Scalar ddof;

  /// The type of a state that starts from `init` and takes elements of `dtype`.
  DType withInit(DType dtype) const {
    return init ? promote(*init, {dtype}).dtype : dtype;
  }
};

Definition define(Reduction::Kind kind, const Call &call);

/// A user's op, whose state is widened until the op returns the same type.
Definition
defineUserOp(const std::function<Scalar(const Scalar &, const Scalar &)> &op,
             const Call &call, mlir::MLIRContext *context);

} // namespace reduc::frontend
