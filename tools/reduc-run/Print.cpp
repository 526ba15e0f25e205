#include "Print.h"

#include "NpyHeader.h"

#include "llvm/ADT/APFloat.h"

#include <fmt/format.h>

#include <cmath>

using namespace reduc;
using llvm::APFloat;

namespace {

/// An array with more elements shows only `kEdgeItems` at each end of a dim.
constexpr int64_t kMaxElements = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr size_t kLineWidth = 80;

template <typename T>
T load(const char *address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

/// The shortest text that reads back as `value`, and never as an integer.
std::string formatFloat(std::floating_point auto value) {
  if (std::isnan(value))
    return "nan";
  std::string text = fmt::format("{}", value);
  bool looksIntegral = text.find_first_not_of("-0123456789") == text.npos;
  return looksIntegral ? text + ".0" : text;
}

/// fmt has no 16-bit floats, so this tries decimals of more and more digits
/// until one reads back.
std::string formatHalf(const llvm::fltSemantics &semantics, uint16_t bits) {
  APFloat half(semantics, llvm::APInt(16, bits));
  double value = half.convertToDouble();
  if (!half.isFiniteNonZero())
    return formatFloat(value);

  double magnitude = std::abs(value);
  for (int exponent = static_cast<int>(std::log10(magnitude));; --exponent) {
    double scaled = magnitude / std::pow(10.0, exponent);
    // Above a power of two the gap is twice as wide, so the decimal above may
    // read back when a nearer one below does not.
    for (double digits : {std::nearbyint(scaled), std::ceil(scaled)}) {
      std::string text =
          fmt::format("{}e{}", std::copysign(digits, value), exponent);
      if (APFloat(semantics, text) == half)
        return formatFloat(std::stod(text));
    }
  }
}

std::string formatElement(DType dtype, const char *address) {
  switch (dtype) {
  case DType::Bool:
    return fmt::to_string(*address != 0);
  case DType::Int8:
    return std::to_string(load<int8_t>(address));
  case DType::Int16:
    return std::to_string(load<int16_t>(address));
  case DType::Int32:
    return std::to_string(load<int32_t>(address));
  case DType::Int64:
    return std::to_string(load<int64_t>(address));
  case DType::UInt8:
    return std::to_string(load<uint8_t>(address));
  case DType::UInt16:
    return std::to_string(load<uint16_t>(address));
  case DType::UInt32:
    return std::to_string(load<uint32_t>(address));
  case DType::UInt64:
    return std::to_string(load<uint64_t>(address));
  case DType::Float16:
    return formatHalf(APFloat::IEEEhalf(), load<uint16_t>(address));
  case DType::BFloat16:
    return formatHalf(APFloat::BFloat(), load<uint16_t>(address));
  case DType::Float32:
    return formatFloat(load<float>(address));
  case DType::Float64:
    return formatFloat(load<double>(address));
  }
  llvm_unreachable("unknown element type");
}

class ArrayPrinter {
public:
  explicit ArrayPrinter(const Array &array)
      : array(array), index(array.shape()) {}

  /// A first rendering finds the widest element, and a second aligns to it.
  std::string print() {
    const auto *first = static_cast<const char *>(array.rawData());
    printBlock(first, 0);
    text.clear();
    printBlock(first, 0);
    return text;
  }

private:
  /// Prints the part of the array at `first` that spans `dim` and later dims.
  void printBlock(const char *first, int dim) {
    if (dim == array.rank())
      return printElement(first);

    int64_t extent = array.shape()[dim];
    bool elides = array.size() > kMaxElements && extent > 2 * kEdgeItems;
    text += '[';
    for (int64_t i = 0; i < extent; ++i) {
      if (i > 0)
        printSeparator(dim);
      if (elides && i == kEdgeItems) {
        text += "...";
        printSeparator(dim);
        i = extent - kEdgeItems;
      }
      index[dim] = i;
      printBlock(first + i * array.strides()[dim], dim + 1);
    }
    text += ']';
  }

  std::string textOf(const char *address) const {
    if (array.isMissing(index))
      return "--";
    if (array.timeUnit() && load<int64_t>(address) == kNaT)
      return "NaT";
    return formatElement(array.dtype(), address);
  }

  void printElement(const char *address) {
    std::string element = textOf(address);
    width = std::max(width, element.size());
    text.append(width - element.size(), ' ').append(element);
  }

  /// A row ends its line, and each further dim adds an empty one. Within a row,
  /// a line breaks if the next element and its closing brackets might not fit.
  void printSeparator(int dim) {
    text += ',';
    size_t column = text.size() - (text.rfind('\n') + 1);
    int newlines = array.rank() - 1 - dim;
    if (newlines == 0 && column + 1 + width + array.rank() <= kLineWidth)
      text += ' ';
    else
      text.append(std::max(newlines, 1), '\n').append(dim + 1, ' ');
  }

  const Array &array;
  /// Of the element that is being printed.
  Shape index;
  std::string text;
  size_t width = 0;
};

} // namespace

std::string tool::formatType(const Array &array) {
  std::optional<uint32_t> unit = array.timeUnit();
  return fmt::format("{} {}", unit ? nameOfTimes(*unit) : nameOf(array.dtype()),
                     array.shape().str());
}

std::string tool::formatElements(const Array &array) {
  return array.size() == 0 ? "[]" : ArrayPrinter(array).print();
}
