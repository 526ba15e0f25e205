#pragma once

#include "reduc/Export.h"

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <string>

namespace reduc {

inline constexpr int kMaxRank = 32;
/// The largest n of `max_n` and its like.
inline constexpr int kMaxBest = 1024;

/// One integer for each dim of an array, held inline.
class REDUC_API Shape {
public:
  Shape() {}
  /// Takes any mix of integer types, so that `{rows, cols}` never narrows.
  template <std::integral... Ints>
    requires(sizeof...(Ints) > 0)
  Shape(Ints... list) {
    (push_back(static_cast<int64_t>(list)), ...);
  }
  template <std::ranges::input_range Range>
    requires std::integral<std::ranges::range_value_t<Range>>
  Shape(const Range &range) {
    for (auto value : range)
      push_back(static_cast<int64_t>(value));
  }
  Shape(const Shape &other) { *this = other; }
  Shape &operator=(const Shape &other) {
    if (this == &other)
      return *this;
    count = other.count;
    for (size_t i = 0; i < count; ++i)
      values[i] = other.values[i];
    return *this;
  }

  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  const int64_t *begin() const { return values; }
  const int64_t *end() const { return values + count; }
  int64_t operator[](size_t dim) const { return values[dim]; }
  int64_t &operator[](size_t dim) { return values[dim]; }

  void push_back(int64_t value) { // NOLINT(readability-identifier-naming)
    if (count == kMaxRank)
      throwTooManyDims();
    values[count++] = value;
  }

  bool operator==(const Shape &other) const {
    return std::ranges::equal(*this, other);
  }

  /// As in "(2, 3)".
  std::string str() const;

private:
  [[noreturn]] static void throwTooManyDims();

  size_t count = 0;
  int64_t values[kMaxRank];
};

/// The distance in bytes between neighbours along each dim.
using Strides = Shape;

} // namespace reduc
