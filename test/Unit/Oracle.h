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

DType resultType(const Reduction &reduction, DType input);

/// Whether regrouping may change the result.
bool isRounded(const Reduction &reduction, DType input);

/// What each output may be, in row-major order; or nothing if the call must
/// throw `Error::Kind::Empty`. `inits` holds one for each output.
/// A float product is taken to be exact.
std::optional<std::vector<Interval>>
predict(const Reduction &reduction, const Array &input, uint32_t reducedDims,
        const std::optional<Reals> &inits, double ddof);

} // namespace reduc::test
