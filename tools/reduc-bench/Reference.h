#pragma once

#include "Case.h"

#include <optional>

namespace reduc::bench {

/// A case's exact result, computed a slice at a time in long double.
class Reference {
public:
  Reference(const Case &c, const Array &input);

  /// Describes the first of the row-major `values` that is too far off, if any.
  std::optional<std::string> findMismatch(std::span<const double> values) const;

  struct Expected {
    double value;
    double tolerance = 0;
  };

private:
  std::vector<Expected> outputs;
};

/// The values of reduc's `result`. Throws if its type or shape is wrong.
std::vector<double> valuesOf(const Case &c, const Array &result);

} // namespace reduc::bench
