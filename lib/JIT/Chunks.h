// The arguments of a function that takes them a chunk of rows at a time.

#pragma once

#include "JIT/Traced.h"

namespace reduc::engine {

/// What all the chunks of one argument have in common.
struct Column {
  DType dtype;
  Nulls nulls;
  std::optional<uint32_t> timeUnit;
  /// Its extents after the first.
  Shape rowShape;

  static Column of(const Array &chunk);
  frontend::Signature signature() const;
  std::string str() const;

  /// `chunk` with flags of this column's kind. Throws if it does not fit.
  Array conform(const Array &chunk, size_t argument) const;

  /// A row-major chunk whose elements must not be read.
  Array example(int64_t rows) const;

  bool operator==(const Column &) const = default;

  static void transfer(auto &bytes, auto &self) {
    bytes(self.dtype, self.nulls, self.timeUnit, self.rowShape);
  }
};

/// Throws unless there are `count` chunks, with equally many rows.
int64_t countRows(std::span<const Array> chunks, size_t count);

/// An array that is laid out as `array` is, and holds nothing of it.
Array hollow(const Array &array);

} // namespace reduc::engine
