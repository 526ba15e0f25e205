#pragma once

#include "reduc/DType.h"
#include "reduc/Shape.h"

#include <cstring>
#include <memory>
#include <optional>

namespace reduc {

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
  bool isByteSwapped() const { return swapped; }

  void *rawData() const { return first; }

  /// The first element. Throws unless `T` is the element type.
  template <Element T>
  T *data() const {
    requireNative(dtypeOf<T>);
    return static_cast<T *>(first);
  }

  /// The element at `index`. Throws unless `T` is the element type.
  template <Element T>
  T at(const Shape &index = {}) const {
    requireNative(dtypeOf<T>);
    T value;
    std::memcpy(&value, address(index), sizeof value);
    return value;
  }

  /// The same view, which reduc will refuse to write to.
  Array readOnly() const;
  /// The same bytes, read in the opposite byte order.
  Array byteSwapped() const;
  /// A new row-major array of these elements, each cast to `dtype`.
  Array astype(DType dtype) const;

private:
  void requireNative(DType wanted) const;
  const void *address(const Shape &index) const;

  void *first;
  std::shared_ptr<void> owner;
  int64_t elementCount = 1;
  DType elementType;
  bool writable = true;
  bool swapped = false;
  Shape extents;
  Strides byteStrides;
};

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
