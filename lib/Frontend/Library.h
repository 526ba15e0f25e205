// Reducers, each defined once by what it does to scalars.

#pragma once

#include "Frontend/Scalar.h"

#include <functional>

namespace reduc::frontend {

using State = llvm::SmallVector<Scalar, 4>;
using DTypes = llvm::SmallVector<DType, 4>;

/// The regions of a `reduc.reduce`. What they return is cast to the declared
/// types, so a definition may return bare numbers.
struct Definition {
  using Unary = std::function<State(const State &)>;
  using Binary = std::function<State(const State &, const State &)>;

  /// A faster way to the state of a block; see `reduc.reduce`.
  struct Block {
    int64_t length;
    /// How many leading fields the anchor covers.
    size_t anchored;
    Binary anchor;
    DTypes sums;
    /// From the anchor and an element's state.
    Binary terms;
    std::function<State(const State &anchor, const State &sums,
                        const Scalar &count)>
        close;
  };

  DTypes state, results;
  /// For a selector that picks n, this instead gives whether the left state
  /// beats the right, and is null if all tie.
  Binary combine;
  /// From the elements, and likewise from `init`. Left out, they are the state.
  Unary map = nullptr, lift = nullptr;
  /// Left out, the leading fields are the results.
  Unary finish = nullptr;
  /// The results for no elements, if there are such.
  std::function<State()> empty = nullptr;
  /// Left out, it is inferred from `combine`.
  std::optional<Order> order = std::nullopt;
  std::optional<Block> block = std::nullopt;
  /// Of a selector that picks n: whether ties go to the latest element.
  bool latest = false;
};

/// What a definition may depend on.
struct Call {
  const Reduce &reduce;
  /// The element, and then its weight or what a selector is to give for it.
  DTypes elements;
  bool isTime = false;
  std::optional<ValueType> init = std::nullopt;
  Scalar ddof = 0;

  DType element() const { return elements.front(); }
  /// Whether the caller chose that type.
  bool hasExplicitType() const { return reduce.dtype.has_value(); }
  /// The type of a state that starts from `init` and takes elements of `dtype`.
  DType withInit(DType dtype) const {
    return init ? promote(*init, {dtype}).dtype : dtype;
  }
};

/// For a reducer of the library.
Definition define(const Call &call);
Definition defineSelector(const Call &call);

/// A user's reducer, whose state is widened until `combine` returns the same
/// types. `finish` may be null.
Definition defineUserReducer(const Definition::Binary &combine,
                             const Definition::Unary &finish, const Call &call,
                             mlir::MLIRContext *context);

// What definitions are made of.

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// float16 and bfloat16 are reduced in float32.
constexpr DType working(DType dtype) {
  return isFloat(dtype) && sizeOf(dtype) == 2 ? DType::Float32 : dtype;
}

Definition byLoneOp(Operator op, DType result,
                    std::optional<Number> empty = std::nullopt);

/// A `reduc.position` or `reduc.count`.
template <typename Op>
Scalar emitIndex(ir::Emitter &b) {
  return {b, b.make<Op>(), {DType::Int64}};
}

} // namespace reduc::frontend
