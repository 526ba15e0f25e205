// Memory between inaccessible pages, so that a stray access is a crash.

#pragma once

#include "TestSupport.h"

namespace reduc::test {

/// What guarded memory starts out as. In every type but bool it spells a huge
/// number or a NaN, which shows in a result if it is read.
inline constexpr char kPoison = 0x7f;

/// `bytes` of poison that end at a guard page, or else start at one.
std::shared_ptr<char> allocateGuarded(size_t bytes, bool flushWithEnd);

/// Where the elements of an array lie between two guard pages.
struct Placement {
  DType dtype = DType::Bool;
  Shape shape;
  Strides strides;
  bool flushWithEnd = true;
  /// Bytes left before the guard page, to misalign the array. They are too few
  /// to hold an element. Of a packed array, the bits unused in its lowest byte.
  int slack = 0;
  Encoding encoding = Encoding::Native;

  /// A new array of poison.
  Array allocate() const;
  std::string str() const;
};

/// Whether only poison lies between the elements of `array`.
bool gapsAreUntouched(const Array &array);

/// Makes a write to `array`, which a `Placement` allocated, a crash.
void protectFromWrites(const Array &array);

} // namespace reduc::test
