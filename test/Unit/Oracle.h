// The library's reducers as plain loops over long doubles. The tuned path and
// the reference share a front end, whose mistakes only this can see.

#pragma once

#include "TestSupport.h"

namespace reduc::test {

/// The values that one output may take. If the two ends are the same, so must
/// the output be, in its sign too.
struct Interval {
  Real low;
  Real high;

  bool contains(Real value) const {
    return same(low, high) ? same(value, low) : low <= value && value <= high;
  }
};

enum class Gives : uint8_t { Value, Position, Other };

/// A call of one of the library's reducers. Its arrays have one shape.
struct Query {
  /// `argmin` and `argmax` are `Min` and `Max` that give a position.
  Reduction::Kind kind = Reduction::Kind::Sum;
  Gives gives = Gives::Value;
  /// Of an `_n` form, and else 0.
  int64_t n = 0;
  /// Whether it is called by NumPy's name, and not by `agg`'s.
  bool isNumpy = false;
  /// Whether that name is a nan form, whatever `skip` was then given.
  bool isNanForm = false;
  Skip skip = Skip::None;
  double ddof = 0;
  int64_t minCount = 0;
  std::optional<Real> fill;
  /// One for each output.
  std::optional<Reals> inits;
  std::optional<Array> x, where, weights, other;

  bool isSelector() const;
  bool takesInit() const;
  DType resultType() const;
  /// The unit of the result, if it holds times.
  std::optional<uint32_t> timeUnit() const;
};

/// Whether regrouping may change the result.
bool isRounded(Reduction::Kind kind, DType input);

/// What each output may be, in row-major order; or nothing if the call must
/// throw `Error::Kind::Empty`. A float product is taken to be exact.
std::optional<std::vector<Interval>> predict(const Query &query,
                                             uint32_t reducedDims);

} // namespace reduc::test
