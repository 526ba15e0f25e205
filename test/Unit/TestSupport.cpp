#include "TestSupport.h"

#include "llvm/ADT/APFloat.h"

#include <cfloat>
#include <iomanip>
#include <sstream>

namespace reduc {

void PrintTo(const Shape &shape, std::ostream *stream) {
  *stream << shape.str();
}
void PrintTo(DType dtype, std::ostream *stream) { *stream << nameOf(dtype); }

namespace test {
namespace {

/// The tests count compilations, so no kernel may come from the disk.
[[maybe_unused]] const int kNoDiskCache =
    setenv("REDUC_CACHE_DIR", "", /*overwrite=*/1);

bool isHalf(DType dtype) { return isFloat(dtype) && sizeOf(dtype) == 2; }

const llvm::fltSemantics &halfSemantics(DType dtype) {
  return dtype == DType::Float16 ? llvm::APFloat::IEEEhalf()
                                 : llvm::APFloat::BFloat();
}

std::vector<float> decodeEveryHalf(DType dtype) {
  std::vector<float> table;
  for (unsigned bits = 0; bits < 1 << 16; ++bits)
    table.push_back(llvm::APFloat(halfSemantics(dtype), llvm::APInt(16, bits))
                        .convertToFloat());
  return table;
}

float decodeHalf(DType dtype, uint16_t bits) {
  static const auto kFloat16 = decodeEveryHalf(DType::Float16);
  static const auto kBFloat16 = decodeEveryHalf(DType::BFloat16);
  return (dtype == DType::Float16 ? kFloat16 : kBFloat16)[bits];
}

uint16_t encodeHalf(DType dtype, double value) {
  llvm::APFloat number(value);
  bool inexact = false;
  number.convert(halfSemantics(dtype), llvm::APFloat::rmNearestTiesToEven,
                 &inexact);
  return static_cast<uint16_t>(number.bitcastToAPInt().getZExtValue());
}

/// Calls `f` with a zero of the C++ type that stores `dtype`.
template <typename F>
auto withStorage(DType dtype, F f) {
  switch (dtype) {
  case DType::Int8:
    return f(int8_t{});
  case DType::Int16:
    return f(int16_t{});
  case DType::Int32:
    return f(int32_t{});
  case DType::Int64:
    return f(int64_t{});
  case DType::Bool:
  case DType::UInt8:
    return f(uint8_t{});
  case DType::Float16:
  case DType::BFloat16:
  case DType::UInt16:
    return f(uint16_t{});
  case DType::UInt32:
    return f(uint32_t{});
  case DType::UInt64:
    return f(uint64_t{});
  case DType::Float32:
    return f(float{});
  case DType::Float64:
    break;
  }
  return f(double{});
}

} // namespace

Real highestOf(DType dtype) {
  if (dtype == DType::Bool)
    return 1;
  if (isHalf(dtype))
    return llvm::APFloat::getLargest(halfSemantics(dtype)).convertToFloat();
  return withStorage(dtype, []<typename T>(T) -> Real {
    return std::numeric_limits<T>::max();
  });
}

Real lowestOf(DType dtype) {
  if (isFloat(dtype))
    return -highestOf(dtype);
  return kindOf(dtype) == DTypeKind::Signed ? -highestOf(dtype) - 1 : 0;
}

Real load(const void *address, DType dtype) {
  return withStorage(dtype, [&]<typename T>(T stored) -> Real {
    std::memcpy(&stored, address, sizeof stored);
    if constexpr (std::same_as<T, uint16_t>)
      if (isHalf(dtype))
        return decodeHalf(dtype, stored);
    return stored;
  });
}

void store(void *address, DType dtype, Real value) {
  if (isHalf(dtype))
    value = encodeHalf(dtype, static_cast<double>(value));
  withStorage(dtype, [&]<typename T>(T stored) {
    stored = static_cast<T>(value);
    std::memcpy(address, &stored, sizeof stored);
  });
}

Real roundTo(DType dtype, Real value) {
  uint64_t slot = 0;
  store(&slot, dtype, value);
  return load(&slot, dtype);
}

Real sumBound(DType dtype, Real magnitude) {
  // The 16-bit floats accumulate in float32 or wider.
  return 64 * magnitude * (dtype == DType::Float64 ? DBL_EPSILON : FLT_EPSILON);
}

Reals valuesOf(const Array &array) {
  if (array.device())
    return valuesOf(copyToHost(array));
  Reals values;
  values.reserve(array.size());
  int size = sizeOf(array.dtype());
  const auto *first = static_cast<const char *>(array.rawData());
  forEachOffset(array, [&](int64_t offset) {
    if (isPacked(array)) {
      offset += array.bitOffset();
      return values.push_back(first[offset >> 3] >> (offset & 7) & 1);
    }
    const char *address = first + offset;
    char native[8];
    if (array.isByteSwapped()) {
      std::reverse_copy(address, address + size, native);
      address = native;
    }
    values.push_back(load(address, array.dtype()));
  });
  if (array.timeUnit())
    std::ranges::replace(values, kNaT, kNan);
  if (array.nulls() != Nulls::None) {
    Reals flags = valuesOf(array.flags());
    for (size_t i = 0; i < values.size(); ++i)
      if ((flags[i] != 0) == (array.nulls() == Nulls::Mask))
        values[i] = kMissing;
  }
  return values;
}

std::string bytesOf(const Array &array) {
  if (array.device())
    return bytesOf(copyToHost(array));
  std::string bytes;
  forEachAddress(array, [&](const char *address) {
    bytes.append(address, sizeOf(array.dtype()));
  });
  return array.nulls() == Nulls::None ? bytes : bytes + bytesOf(array.flags());
}

Array generate(DType dtype, const Shape &shape,
               const std::function<Real(int64_t)> &element) {
  Array array = Array::empty(dtype, shape);
  int64_t index = 0;
  forEachAddress(
      array, [&](char *address) { store(address, dtype, element(index++)); });
  return placed(array);
}

Array make(DType dtype, const Shape &shape, const Reals &values) {
  auto isPresent = [&](int64_t i) { return values.at(i) != kMissing; };
  // A missing element holds a value that shows in a result if it is used.
  Array array = generate(dtype, shape, [&](int64_t i) {
    return isPresent(i) ? values[i] : highestOf(dtype);
  });
  if (std::ranges::count(values, kMissing) == 0)
    return array;
  return array.withValidity(generate(DType::Bool, shape, isPresent));
}

Array make(DType dtype, const Reals &values) {
  return make(dtype, {values.size()}, values);
}

Array filled(DType dtype, const Shape &shape, Real value) {
  Array array = Array::empty(dtype, shape);
  uint64_t bits = 0;
  store(&bits, dtype, value);
  forEachAddress(array, [&](char *address) {
    std::memcpy(address, &bits, sizeOf(dtype));
  });
  return placed(array);
}

Array iota(DType dtype, const Shape &shape) {
  return generate(dtype, shape, [](int64_t i) { return i; });
}

Array restride(const Array &base, const Shape &shape, const Strides &strides,
               int64_t offset) {
  auto owner = std::make_shared<Array>(base);
  Array result = isPacked(base)
                     ? Array::bits(base.rawData(), base.bitOffset() + offset,
                                   shape, strides, owner)
                     : Array(static_cast<char *>(base.rawData()) + offset,
                             base.dtype(), shape, strides, owner);
  if (base.device())
    result = result.onDevice(*base.device());
  if (base.timeUnit())
    result = result.asTimes(*base.timeUnit());
  return base.isByteSwapped() ? result.byteSwapped() : result;
}

Array transposed(const Array &array) {
  return restride(array, std::views::reverse(array.shape()),
                  std::views::reverse(array.strides()));
}

Array broadcastTo(const Array &array, const Shape &shape) {
  return reviewed(array, [&](const Array &part) {
    Strides strides;
    for (int dim = part.rank() - static_cast<int>(shape.size());
         dim < part.rank(); ++dim)
      strides.push_back(
          dim < 0 || part.shape()[dim] == 1 ? 0 : part.strides()[dim]);
    return restride(part, shape, strides);
  });
}

Array reviewed(const Array &array,
               const std::function<Array(const Array &)> &change) {
  if (array.nulls() == Nulls::None)
    return change(array);
  Array values = change(array.values()), flags = change(array.flags());
  return array.nulls() == Nulls::Mask ? values.withMask(flags)
                                      : values.withValidity(flags);
}

Array packed(const Array &flags, int64_t offset) {
  auto bytes = std::make_shared<uint8_t[]>((offset + flags.size() + 7) / 8);
  for (int64_t bit = offset; Real flag : valuesOf(flags)) {
    bytes[bit / 8] |= (flag != 0) << bit % 8;
    ++bit;
  }
  return placed(
      Array::bits(bytes.get(), offset, flags.shape(), std::nullopt, bytes));
}

bool same(Real a, Real b) {
  if (std::isnan(a) || std::isnan(b))
    return std::isnan(a) && std::isnan(b);
  return a == b && std::signbit(a) == std::signbit(b);
}

std::string toString(Real value) {
  if (value == kMissing)
    return "missing";
  std::ostringstream text;
  text << std::setprecision(20) << value;
  return text.str();
}

testing::AssertionResult holds(const Array &array, DType dtype,
                               const Shape &shape, const Reals &values) {
  if (OnGpu::isActive() && !array.device())
    return testing::AssertionFailure() << "it is on the host";
  if (array.dtype() != dtype || array.shape() != shape)
    return testing::AssertionFailure()
           << "got " << nameOf(array.dtype()) << array.shape().str()
           << ", expected " << nameOf(dtype) << shape.str();
  Reals actual = valuesOf(array);
  if (actual.size() != values.size())
    return testing::AssertionFailure()
           << "got " << actual.size() << " elements, expected "
           << values.size();
  for (size_t i = 0; i < values.size(); ++i)
    if (!same(actual[i], values[i]))
      return testing::AssertionFailure()
             << nameOf(dtype) << " element " << i << " is "
             << toString(actual[i]) << ", expected " << toString(values[i]);
  return testing::AssertionSuccess();
}

testing::AssertionResult holdsScalar(const Array &array, DType dtype,
                                     Real value) {
  return holds(array, dtype, {}, {value});
}

testing::AssertionResult holdsSame(const Array &array, const Array &expected) {
  return holds(array, expected.dtype(), expected.shape(), valuesOf(expected));
}

testing::AssertionResult allNear(const Array &array, Real expected,
                                 Real bound) {
  if (OnGpu::isActive() && !array.device())
    return testing::AssertionFailure() << "it is on the host";
  if (array.size() == 0)
    return testing::AssertionFailure() << "there are no elements";
  for (Real value : valuesOf(array))
    if (!(std::abs(value - expected) <= bound))
      return testing::AssertionFailure()
             << toString(value) << " is not within " << toString(bound)
             << " of " << toString(expected);
  return testing::AssertionSuccess();
}

testing::AssertionResult fails(Error::Kind kind,
                               const std::vector<std::string> &phrases,
                               const std::function<void()> &call) {
  try {
    call();
  } catch (const Error &error) {
    std::string message = error.what();
    if (error.kind() != kind)
      return testing::AssertionFailure()
             << "the error has kind " << static_cast<int>(error.kind())
             << ", expected " << static_cast<int>(kind) << ": " << message;
    for (const std::string &phrase : phrases)
      if (message.find(phrase) == std::string::npos)
        return testing::AssertionFailure()
               << "'" << phrase << "' is not in the message: " << message;
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

} // namespace test
} // namespace reduc
