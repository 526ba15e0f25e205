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

Array Array::bits(const void *data, int64_t offset, const Shape &shape,
                  const std::optional<Strides> &strides,
                  std::shared_ptr<void> owner) {
  auto *bytes = static_cast<char *>(const_cast<void *>(data));
  Array array(bytes ? bytes + (offset >> 3) : nullptr, DType::Bool, shape,
              strides, std::move(owner));
  array.writable = false;
  array.elementEncoding = Encoding::Packed;
  array.firstBit = offset & 7;
  return array;
}

Array Array::empty(DType dtype, const Shape &shape) {
  return runtime::allocateArray(dtype, shape, std::nullopt, {});
}

Array Array::readOnly() const {
  Array copy = *this;
  copy.writable = false;
  return copy;
}

Array Array::byteSwapped() const {
  Array copy = *this;
  if (sizeOf(elementType) > 1)
    copy.elementEncoding =
        isByteSwapped() ? Encoding::Native : Encoding::Swapped;
  return copy;
}

Array Array::withFlags(Nulls kind, const Array &flags) const {
  if (flags.dtype() != DType::Bool || flags.nulls() != Nulls::None)
    throw makeError(Error::Kind::Type,
                    "a mask holds bool and has no mask of its own, but this "
                    "one holds {}{}",
                    flags.dtype(), flags.nullFlags ? " and has one" : "");
  if (flags.shape() != extents)
    throw makeError(Error::Kind::Shape,
                    "an array of shape {} cannot have a mask of shape {}",
                    extents.str(), flags.shape().str());
  Array copy = *this;
  copy.nullKind = kind;
  copy.nullFlags = std::make_shared<Array>(flags);
  return copy;
}

Array Array::withValidity(const Array &present) const {
  return withFlags(Nulls::Validity, present);
}

Array Array::withMask(const Array &missing) const {
  return withFlags(Nulls::Mask, missing);
}

Array Array::nullable(Nulls kind) const {
  static constexpr bool kFlags[] = {false, true};
  if (nullFlags || kind == Nulls::None)
    return *this;
  Strides repeated = extents;
  for (int dim = 0; dim < rank(); ++dim)
    repeated[dim] = 0;
  return withFlags(kind,
                   view(&kFlags[kind == Nulls::Validity], extents, repeated));
}

const Array &Array::flags() const {
  if (!nullFlags)
    throw Error(Error::Kind::Value, "the array has no mask");
  return *nullFlags;
}

Array Array::values() const {
  Array copy = *this;
  copy.nullKind = Nulls::None;
  copy.nullFlags = nullptr;
  return copy;
}

bool Array::isMissing(const Shape &index) const {
  return nullFlags && nullFlags->at<bool>(index) == (nullKind == Nulls::Mask);
}

Array Array::asTimes(uint32_t timeUnit) const {
  if (elementType != DType::Int64)
    throw makeError(Error::Kind::Type, "times are int64, not {}", elementType);
  Array copy = *this;
  copy.unit = timeUnit;
  return copy;
}

Array Array::onDevice(int device) const {
  if (device < 0 || device > INT16_MAX)
    throw makeError(Error::Kind::Device, "there is no CUDA device {}", device);
  Array copy = *this;
  copy.ordinal = static_cast<int16_t>(device);
  return copy;
}

void Array::requireNative(DType wanted) const {
  if (wanted != elementType)
    throw makeError(Error::Kind::Type, "the array holds {}, not {}",
                    elementType, wanted);
  if (elementEncoding != Encoding::Native)
    throw makeError(Error::Kind::Type,
                    "the array is {}; astype gives a native copy",
                    isByteSwapped() ? "byte-swapped" : "packed into bits");
}

void Array::read(const Shape &index, DType wanted, void *element) const {
  if (ordinal >= 0)
    throw makeError(
        Error::Kind::Value,
        "the array is on CUDA device {}; copyToHost gives one whose "
        "elements can be read",
        ordinal);
  bool isBit = elementEncoding == Encoding::Packed && wanted == DType::Bool;
  if (!isBit)
    requireNative(wanted);
  if (!std::ranges::equal(index, extents, [](int64_t at, int64_t extent) {
        return at >= 0 && at < extent;
      }))
    throw makeError(Error::Kind::Shape, "the index {} is outside the shape {}",
                    index.str(), extents.str());
  int64_t offset = firstBit;
  for (size_t dim = 0; dim < index.size(); ++dim)
    offset += index[dim] * byteStrides[dim];

  const auto *bytes = static_cast<const uint8_t *>(first);
  if (wanted != DType::Bool)
    std::memcpy(element, bytes + offset, sizeOf(wanted));
  else
    *static_cast<bool *>(element) =
        isBit ? bytes[offset >> 3] >> (offset & 7) & 1 : bytes[offset] != 0;
}

} // namespace reduc
