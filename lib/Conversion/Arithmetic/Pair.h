// Sums of two floats, for the steps that need more bits than one float has.

#pragma once

#include "Conversion/Arithmetic/Formula.h"

namespace reduc::ir::formula {

/// The number `high` + `low`, where `low` is much the smaller.
struct Pair {
  Real high, low;
};

/// `high` is the upper 26 bits of a float64.
inline Pair halve(Real x) {
  assert(!x.isSingle());
  Real high = (x.bits() & -(int64_t{1} << 27)).asReal();
  return {high, x - high};
}

/// Exact if `large` is zero, or has an exponent no less than that of `small`.
inline Pair exactSum(Real large, Real small) {
  Real sum = large + small;
  return {sum, (large - sum) + small};
}

/// Exact, or without FMA, right to 100 bits.
inline Pair exactProduct(Real x, Real y) {
  Real product = x * y;
  if (x.b->native.fma)
    return {product, mulAdd(x, y, -product)};
  Pair a = halve(x), b = halve(y);
  return {product, a.high * b.high - product + a.high * b.low + a.low * b.high +
                       a.low * b.low};
}

inline Pair operator+(Pair large, Pair small) {
  Pair sum = exactSum(large.high, small.high);
  return {sum.high, sum.low + (large.low + small.low)};
}

inline Pair operator*(Pair x, Real y) {
  Pair product = exactProduct(x.high, y);
  return {product.high, mulAdd(x.low, y, product.low)};
}

inline Pair operator*(Pair x, Pair y) {
  Pair product = x * y.high;
  return {product.high, mulAdd(x.high, y.low, product.low)};
}

} // namespace reduc::ir::formula
