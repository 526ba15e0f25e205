#include "reduc/Array.h"

#include "Runtime/Memory.h"
#include "Support/Format.h"

#include "llvm/Support/MathExtras.h"

namespace reduc {

int64_t runtime::countElements(const Shape &shape) {
  int64_t count = 1;
  bool empty = false;
  for (int64_t extent : shape) {
    if (extent < 0)
      throw makeError(Error::Kind::Shape, "the shape {} has a negative extent",
                      shape.str());
    empty |= extent == 0;
    if (extent > 0 && llvm::MulOverflow(count, extent, count))
      throw makeError(Error::Kind::Shape,
                      "the shape {} has more than 2^63 elements", shape.str());
  }
  return empty ? 0 : count;
}

Array::Array(void *data, DType dtype, const Shape &shape,
             const std::optional<Strides> &strides, std::shared_ptr<void> owner)
    : first(data), owner(std::move(owner)),
      elementCount(runtime::countElements(shape)), elementType(dtype),
      extents(shape), byteStrides(strides ? *strides : shape) {
  if (static_cast<size_t>(dtype) >= kDTypes.size())
    throw makeError(Error::Kind::Type, "{} is not an element type",
                    static_cast<int>(dtype));
  if (byteStrides.size() != shape.size())
    throw makeError(Error::Kind::Shape, "the shape {} cannot have strides {}",
                    shape.str(), byteStrides.str());
  if (!data && elementCount > 0)
    throw makeError(Error::Kind::Value, "an array of shape {} has no data",
                    shape.str());

  int64_t rowMajor = sizeOf(dtype);
  for (size_t dim = shape.size(); dim-- > 0;) {
    if (!strides)
      byteStrides[dim] = rowMajor;
    int64_t reach = 0;
    if (llvm::MulOverflow(byteStrides[dim], shape[dim], reach) ||
        byteStrides[dim] == INT64_MIN)
      throw makeError(Error::Kind::Shape,
                      "an array of shape {} would span more than 2^63 bytes",
                      shape.str());
    rowMajor = reach;
  }
}

Array Array::empty(DType dtype, const Shape &shape) {
  return runtime::allocateArray(dtype, shape, {});
}

Array Array::readOnly() const {
  Array copy = *this;
  copy.writable = false;
  return copy;
}

Array Array::byteSwapped() const {
  Array copy = *this;
  copy.swapped = !swapped && sizeOf(elementType) > 1;
  return copy;
}

void Array::requireNative(DType wanted) const {
  if (wanted != elementType)
    throw makeError(Error::Kind::Type, "the array holds {}, not {}",
                    elementType, wanted);
  if (swapped)
    throw Error(Error::Kind::Type,
                "the array is byte-swapped; astype gives a native copy");
}

const void *Array::address(const Shape &index) const {
  if (!std::ranges::equal(index, extents, [](int64_t at, int64_t extent) {
        return at >= 0 && at < extent;
      }))
    throw makeError(Error::Kind::Shape, "the index {} is outside the shape {}",
                    index.str(), extents.str());
  const char *byte = static_cast<const char *>(first);
  for (size_t dim = 0; dim < index.size(); ++dim)
    byte += index[dim] * byteStrides[dim];
  return byte;
}

} // namespace reduc
