// What an expression is at one element: a scalar that may be missing, or a
// time.

#pragma once

#include "Frontend/Scalar.h"

namespace reduc::frontend {

struct Datum {
  Scalar value;
  /// Whether it is missing, if it can be.
  std::optional<Scalar> missing = std::nullopt;
  /// Whether it comes from an array with a mask, and so has numpy.ma's habits.
  bool masked = false;
  std::optional<uint32_t> timeUnit = std::nullopt;
  /// Whether it is `missing()`, which mixes with times of any unit.
  bool isUntyped = false;

  static Datum alwaysMissing(ir::Emitter &b);

  /// Whether it is not NaN or NaT; nothing if its type has neither.
  std::optional<Scalar> isNumber() const;
  /// Whether it is present and nonzero.
  Scalar isTrue(ir::Emitter &b) const;
};

using Data = llvm::SmallVector<Datum, 3>;

/// A result is missing where an operand that it depends on is. So `ifelse`
/// ignores the side not taken, and logic on booleans is three-valued.
Datum apply(ir::Emitter &b, Operator op, llvm::ArrayRef<Datum> operands);
Datum cast(ir::Emitter &b, const Datum &x, DType dtype);

/// Logic on conditions, of which one that is left out has no say.
std::optional<Scalar> allOf(llvm::ArrayRef<std::optional<Scalar>> conditions);
std::optional<Scalar> anyOf(llvm::ArrayRef<std::optional<Scalar>> conditions);

} // namespace reduc::frontend
