#pragma once

#include "reduc/DType.h"
#include "reduc/Shape.h"

#include <cstring>
#include <memory>
#include <optional>

namespace reduc {

/// How an array tells which of its elements are missing.
enum class Nulls : uint8_t {
  None,
  Validity, ///< By flags that are true for those present, as Arrow's are.
  Mask,     ///< By flags that are true for those missing, as numpy.ma's are.
};

/// A strided view of memory. Copies are cheap and share the elements. Results
/// own theirs and are row-major; `view` borrows the caller's.
class REDUC_API Array {
public:
  /// Views `data`, the element whose indices are all 0. Byte strides may be
  /// negative, zero or unaligned, and are row-major if left out. `owner` is
  /// kept alive for as long as the view is.
  Array(void *data, DType dtype, const Shape &shape,
        const std::optional<Strides> &strides = std::nullopt,
        std::shared_ptr<void> owner = nullptr);

  /// A read-only view of booleans that take one bit each, least significant
  /// first. `offset` and the strides count bits.
  static Array bits(const void *data, int64_t offset, const Shape &shape,
                    const std::optional<Strides> &strides = std::nullopt,
                    std::shared_ptr<void> owner = nullptr);

  /// A new row-major array, its elements not set.
  static Array empty(DType dtype, const Shape &shape);

  /// An array of rank 0. Unlike a bare number, it keeps its type.
  template <Element T>
  static Array scalar(T value) {
    Array result = empty(dtypeOf<T>, {});
    std::memcpy(result.first, &value, sizeof value);
    return result;
  }

  DType dtype() const { return elementType; }
  int rank() const { return static_cast<int>(extents.size()); }
  const Shape &shape() const { return extents; }
  const Strides &strides() const { return byteStrides; }
  int64_t size() const { return elementCount; }
  bool isWritable() const { return writable; }
  Encoding encoding() const { return elementEncoding; }
  bool isByteSwapped() const { return elementEncoding == Encoding::Swapped; }

  void *rawData() const { return first; }
  /// Of packed elements, the first's bit in that byte.
  int bitOffset() const { return firstBit; }

  /// The first element. Throws unless `T` is the element type.
  template <Element T>
  T *data() const {
    requireNative(dtypeOf<T>);
    return static_cast<T *>(first);
  }

  /// The element at `index`. Throws unless `T` is the element type.
  template <Element T>
  T at(const Shape &index = {}) const {
    T value;
    read(index, dtypeOf<T>, &value);
    return value;
  }

  /// The same view, which reduc will refuse to write to.
  Array readOnly() const;
  /// The same bytes, read in the opposite byte order.
  Array byteSwapped() const;
  /// A new row-major array of these elements, each cast to `dtype`.
  Array astype(DType dtype) const;

  /// The same view with missing elements, by bool flags of the same shape. A
  /// missing element may hold any bits. Results that can be missing have a
  /// mask.
  Array withValidity(const Array &present) const;
  Array withMask(const Array &missing) const;
  /// The same view with flags of this kind, unless it has some, by which no
  /// element is missing.
  Array nullable(Nulls kind = Nulls::Validity) const;
  Nulls nulls() const { return nullKind; }
  /// Throws if there are none.
  const Array &flags() const;
  /// The same view without them.
  Array values() const;
  bool isMissing(const Shape &index = {}) const;

  /// The same int64 view as times, of which the lowest is NaT and acts as NaN
  /// does. `unit` is any number: times mix only with those of the same one, and
  /// results that are picked from them have it too.
  Array asTimes(uint32_t unit) const;
  std::optional<uint32_t> timeUnit() const { return unit; }

  /// The same view, of memory that is on this CUDA device. Flags have a device
  /// of their own. `at` and `isMissing` throw for such an array.
  Array onDevice(int device) const;
  std::optional<int> device() const {
    return ordinal < 0 ? std::nullopt : std::optional<int>(ordinal);
  }

private:
  void requireNative(DType wanted) const;
  void read(const Shape &index, DType wanted, void *element) const;
  Array withFlags(Nulls kind, const Array &flags) const;

  void *first;
  std::shared_ptr<void> owner;
  std::shared_ptr<const Array> nullFlags;
  int64_t elementCount = 1;
  std::optional<uint32_t> unit;
  int16_t ordinal = -1;
  DType elementType;
  bool writable = true;
  Encoding elementEncoding = Encoding::Native;
  uint8_t firstBit = 0;
  Nulls nullKind = Nulls::None;
  Shape extents;
  Strides byteStrides;
};

/// Not a time.
inline constexpr int64_t kNaT = INT64_MIN;

namespace detail {
template <typename T>
Array borrow(T *data, DType dtype, const Shape &shape,
             const std::optional<Strides> &strides) {
  Array array(const_cast<std::remove_const_t<T> *>(data), dtype, shape,
              strides);
  if constexpr (std::is_const_v<T>)
    return array.readOnly();
  else
    return array;
}
} // namespace detail

/// Borrows memory, which is read-only if it is const, and row-major if it has
/// no strides.
template <typename T>
Array view(T *data, const Shape &shape) {
  return detail::borrow(data, dtypeOf<std::remove_const_t<T>>, shape, {});
}
template <typename T>
Array view(T *data, const Shape &shape, const Strides &strides) {
  return detail::borrow(data, dtypeOf<std::remove_const_t<T>>, shape, strides);
}

/// The same for an element type that is known at run time.
template <typename T>
Array view(T *data, DType dtype, const Shape &shape) {
  return detail::borrow(data, dtype, shape, {});
}
template <typename T>
Array view(T *data, DType dtype, const Shape &shape, const Strides &strides) {
  return detail::borrow(data, dtype, shape, strides);
}

} // namespace reduc
