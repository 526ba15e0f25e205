// A vocabulary in which a float function reads like its formula. Each operator
// emits one op, on scalars or on vectors of any shape, in float32 or float64.
//
// No op has a fast-math flag. So LLVM rounds just where a formula does, and a
// lane's result is the same in a scalar and in a vector of any width.

#pragma once

#include "Dialect/IR/Emitter.h"

#include <limits>

namespace reduc::ir::formula {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// What the target has an instruction for. For the rest, LLVM calls libm.
struct Instructions {
  bool fma, rounding, ldexp;
};

/// An emitter that knows its target.
struct Writer : Emitter {
  Writer(mlir::Operation *op, Instructions native)
      : Emitter(op), native(native) {}
  Instructions native;
};

/// A value, and where to emit the ops that use it.
struct Term {
  Writer *b = nullptr;
  mlir::Value value;
};

/// Booleans.
struct Mask : Term {};
struct Real;

/// Integers. A literal takes the type of the term that it meets.
struct Bits : Term {
  Bits(Writer &b, mlir::Value value) : Term{&b, value} {}
  Bits(int64_t literal) : literal(literal) {}

  /// Sign-extends or truncates.
  Bits resize(unsigned width) const;
  /// The floats with these bits.
  Real asReal() const;
  /// The nearest float64 values, for signed integers.
  Real toDouble() const;

  int64_t literal = 0;
};

/// Floats. A literal takes the type of the term that it meets.
struct Real : Term {
  Real(Writer &b, mlir::Value value) : Term{&b, value} {}
  Real(double literal) : literal(literal) {}

  bool isSingle() const;
  int fractionBits() const { return isSingle() ? 23 : 52; }
  int64_t fractionMask() const { return (int64_t{1} << fractionBits()) - 1; }
  int64_t bias() const { return isSingle() ? 127 : 1023; }
  /// From here up to twice this, the floats are just the integers.
  double firstWhole() const { return isSingle() ? 0x1p23 : 0x1p52; }

  /// A constant of the same type.
  Real like(double constant) const;
  Bits bits() const;
  Real toSingle() const;
  Real toDouble() const;

  double literal = 0;
};

Mask operator&(Mask x, Mask y);
Mask operator|(Mask x, Mask y);

Bits operator+(Bits x, Bits y);
Bits operator-(Bits x, Bits y);
Bits operator*(Bits x, Bits y);
Bits operator&(Bits x, Bits y);
Bits operator|(Bits x, Bits y);
Bits operator^(Bits x, Bits y);
Bits operator<<(Bits x, Bits count);
Mask operator==(Bits x, Bits y);
// These take integers as unsigned.
Bits operator>>(Bits x, Bits count);
Bits operator%(Bits x, Bits y);
Bits min(Bits x, Bits y);
Bits max(Bits x, Bits y);

Real operator-(Real x);
Real operator+(Real x, Real y);
Real operator-(Real x, Real y);
Real operator*(Real x, Real y);
Real operator/(Real x, Real y);
// As in C++, only != holds for NaN.
Mask operator==(Real x, Real y);
Mask operator!=(Real x, Real y);
Mask operator<(Real x, Real y);
Mask operator>(Real x, Real y);
Mask operator>=(Real x, Real y);

Real abs(Real x);
Real copySign(Real magnitude, Real sign);
Real select(Mask condition, Real ifTrue, Real ifFalse);
/// NaN stays NaN.
Real atMost(Real x, double most);
Real clamp(Real x, double least, double most);

/// x y + z, rounded once if the target can, and else twice.
Real mulAdd(Real x, Real y, Real z);

/// The coefficients of a polynomial, from the constant term up.
using Polynomial = llvm::ArrayRef<double>;
Real horner(Real x, Polynomial coefficients);

/// An integer, both as a float and in the low bits of a word.
struct Whole {
  Real real;
  /// The bits of the sum of `real`, `offset` and 1.5 `firstWhole`.
  Bits bits;
};
/// The integer nearest to x `factor`, which is far below `firstWhole`.
Whole nearestWhole(Real x, double factor, int64_t offset = 0);

/// Replaces the lanes of `results` where `rare` holds by what `scalar` makes of
/// those lanes of `operands`. That code runs in a loop behind a branch, so its
/// size does not grow with the vector, and other vectors pay for one test.
Values patchLanes(Mask rare, mlir::ValueRange results,
                  mlir::ValueRange operands, Body scalar);

} // namespace reduc::ir::formula
