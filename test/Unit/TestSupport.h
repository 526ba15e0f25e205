// Builds and inspects arrays of any element type. None of it runs a kernel, so
// it cannot share a bug with the code under test. In a test on the GPU, it
// builds arrays there and copies them back to inspect them.

#pragma once

#include "Gpu.h"

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

namespace reduc {

// NOLINTBEGIN(readability-identifier-naming): GoogleTest looks for this name.
void PrintTo(const Shape &shape, std::ostream *stream);
void PrintTo(DType dtype, std::ostream *stream);
// NOLINTEND(readability-identifier-naming)

namespace test {

/// Holds every value of every element type exactly.
using Real = long double;
using Reals = std::vector<Real>;
static_assert(std::numeric_limits<Real>::digits >= 64);

inline constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
inline constexpr Real kInf = std::numeric_limits<Real>::infinity();
/// Stands for a missing element. No element type holds it.
inline constexpr Real kMissing = std::numeric_limits<Real>::max();

inline constexpr DType kFloatTypes[] = {DType::Float16, DType::BFloat16,
                                        DType::Float32, DType::Float64};
inline constexpr DType kIntegerTypes[] = {
    DType::Int8,  DType::Int16,  DType::Int32,  DType::Int64,
    DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64};

/// The finite range of a type.
Real lowestOf(DType dtype);
Real highestOf(DType dtype);

Real load(const void *address, DType dtype);
/// Rounds to a float type; must be in the range of an integer type.
void store(void *address, DType dtype, Real value);
Real roundTo(DType dtype, Real value);

/// How far a sum of `dtype` may be off, given the sum of its magnitudes.
Real sumBound(DType dtype, Real magnitude);

/// Calls `visit` with each element's distance from the first, in logical
/// row-major order.
template <typename Visit>
void forEachOffset(const Array &array, Visit &&visit) {
  int64_t offset = 0;
  int64_t index[kMaxRank] = {};
  for (int64_t left = array.size(); left > 0; --left) {
    visit(offset);
    for (int dim = array.rank(); dim-- > 0;) {
      if (++index[dim] < array.shape()[dim]) {
        offset += array.strides()[dim];
        break;
      }
      offset -= (index[dim] - 1) * array.strides()[dim];
      index[dim] = 0;
    }
  }
}

template <typename Visit>
void forEachAddress(const Array &array, Visit &&visit) {
  auto *first = static_cast<char *>(array.rawData());
  forEachOffset(array, [&](int64_t offset) { visit(first + offset); });
}

inline bool isPacked(const Array &array) {
  return array.encoding() == Encoding::Packed;
}

/// The elements, in logical row-major order. NaT reads as NaN.
Reals valuesOf(const Array &array);
/// The bytes of the elements, and then those of their flags.
std::string bytesOf(const Array &array);

/// A row-major array whose `i`th element is `element(i)`.
Array generate(DType dtype, const Shape &shape,
               const std::function<Real(int64_t)> &element);
/// These have validity flags if a value is `kMissing`.
Array make(DType dtype, const Shape &shape, const Reals &values);
Array make(DType dtype, const Reals &values);
Array filled(DType dtype, const Shape &shape, Real value);
/// 0, 1, 2 and so on.
Array iota(DType dtype, const Shape &shape);

/// Another view of the memory of `base`, starting `offset` bytes (or bits) in.
Array restride(const Array &base, const Shape &shape, const Strides &strides,
               int64_t offset = 0);
Array transposed(const Array &array);
Array broadcastTo(const Array &array, const Shape &shape);
/// Applies `change` to the values of `array`, and to any flags.
Array reviewed(const Array &array,
               const std::function<Array(const Array &)> &change);
/// A row-major bitmap of `flags`, which starts `offset` bits into its memory.
Array packed(const Array &flags, int64_t offset);

/// Equal, with any NaN equal to any other, and -0.0 distinct from +0.0.
bool same(Real a, Real b);
std::string toString(Real value);

/// In a test on the GPU, these also require `array` to be there.
testing::AssertionResult holds(const Array &array, DType dtype,
                               const Shape &shape, const Reals &values);
testing::AssertionResult holdsScalar(const Array &array, DType dtype,
                                     Real value);
testing::AssertionResult holdsSame(const Array &array, const Array &expected);
/// Whether `array` has elements, and each is within `bound` of `expected`.
testing::AssertionResult allNear(const Array &array, Real expected, Real bound);

/// Whether `call` throws an `Error` of `kind` that mentions all the `phrases`.
testing::AssertionResult fails(Error::Kind kind,
                               const std::vector<std::string> &phrases,
                               const std::function<void()> &call);

inline Expr identity(const Expr &x) { return x; }
inline Expr add(const Expr &a, const Expr &b) { return a + b; }
inline Expr subtract(const Expr &a, const Expr &b) { return a - b; }

/// Associative and not commutative.
inline Expr lastNonzero(const Expr &a, const Expr &b) {
  return ifelse(b != 0, b, a);
}

/// Composes maps t -> m * t + c modulo 2^16, each a uint32 of m << 16 | c.
/// With odd m, the result depends on every element and on their order.
inline Expr composeAffine(const Expr &a, const Expr &b) {
  Expr scale = b >> 16;
  return (((a >> 16) * scale) << 16) | ((a * scale + b) & 0xffff);
}
/// Such a map, with odd m, from any element.
inline Expr toAffine(const Expr &x) {
  return (cast(x, DType::UInt32) * 2654435761U + 1) | 0x10000;
}

} // namespace test
} // namespace reduc
