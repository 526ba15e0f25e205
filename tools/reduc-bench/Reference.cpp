#include "Reference.h"

#include "Element.h"

#include <fmt/core.h>

#include <cmath>

namespace reduc::bench {
namespace {

using Expected = Reference::Expected;
using Slice = std::span<const double>;

struct Moments {
  double sum;
  double mean;
  double variance;
};

Moments momentsOf(Slice slice) {
  long double sum = 0, squares = 0;
  for (double x : slice)
    sum += x;
  long double mean = sum / slice.size();
  for (double x : slice)
    squares += (x - mean) * (x - mean);
  return {static_cast<double>(sum), static_cast<double>(mean),
          static_cast<double>(squares / slice.size())};
}

/// Bounding a sum's error by 64 eps of sum|x| would let a long sum of random
/// signs lose whole rows unnoticed. Its rounding errors are random too, so the
/// bounds here scale with the standard deviation instead.
Expected expectMoment(Kind kind, Slice slice, double eps) {
  auto [sum, mean, variance] = momentsOf(slice);
  double count = slice.size(), deviation = std::sqrt(variance);
  double sumError = 64 * eps * (std::sqrt(count) * deviation + std::abs(sum));
  double deviationError = 64 * eps * (deviation + std::abs(mean));
  if (kind == Kind::Sum)
    return {sum, sumError};
  if (kind == Kind::Mean)
    return {mean, sumError / count};
  if (kind == Kind::Std)
    return {deviation, deviationError};
  return {variance, deviationError * deviation};
}

Expected expectLogSumExp(Slice slice, double eps) {
  double largest = std::ranges::max(slice);
  long double sum = 0;
  for (double x : slice)
    sum += std::exp(x - largest);
  double value = largest + std::log(static_cast<double>(sum));
  return {value, 64 * eps * (1 + std::abs(value))};
}

Expected expectProduct(Slice slice, DType dtype, double eps) {
  if (isFloat(dtype)) {
    // Near underflow, the order of the factors decides the result.
    constexpr double kUnderflow = 1e-30;
    long double product = 1;
    for (double x : slice)
      product *= x;
    double value = static_cast<double>(product);
    return {value, slice.size() * eps * std::abs(value) + kUnderflow};
  }
  uint64_t wrapped = 1;
  for (double x : slice)
    wrapped *= static_cast<int64_t>(x);
  return {kindOf(dtype) == DTypeKind::Unsigned
              ? static_cast<double>(wrapped)
              : static_cast<double>(static_cast<int64_t>(wrapped))};
}

/// The earliest position of the best number. Only skipped NaNs occur.
template <typename Better>
size_t positionOfBest(Slice slice, Better better) {
  size_t best = 0;
  for (size_t i = 1; i < slice.size(); ++i)
    if (better(slice[i], slice[best]) || std::isnan(slice[best]))
      best = i;
  return best;
}

Expected expect(const Case &c, Slice slice, double eps) {
  auto exactly = [](auto x) { return Expected{static_cast<double>(x)}; };
  switch (Kind kind = c.reducer->kind) {
  case Kind::CountNonzero:
    return exactly(std::ssize(slice) - std::ranges::count(slice, 0));
  case Kind::Any:
    return exactly(std::ranges::count(slice, 0) < std::ssize(slice));
  case Kind::All:
    return exactly(std::ranges::count(slice, 0) == 0);
  case Kind::Min:
    return exactly(slice.empty() ? NAN : std::ranges::min(slice));
  case Kind::Max:
    return exactly(slice.empty() ? NAN : std::ranges::max(slice));
  case Kind::Argmin:
    return exactly(positionOfBest(slice, std::less()));
  case Kind::Argmax:
    return exactly(positionOfBest(slice, std::greater()));
  case Kind::Prod:
    return expectProduct(slice, c.dtype, eps);
  case Kind::Sum:
  case Kind::Mean:
  case Kind::Var:
  case Kind::Std:
    return expectMoment(kind, slice, eps);
  case Kind::Logsumexp:
    return expectLogSumExp(slice, eps);
  case Kind::Count:
  case Kind::First:
  case Kind::Last:
    break; // Only `agg` has these, so no case can name them.
  }
  __builtin_unreachable();
}

/// Half a unit in the last place of a 16-bit result, which outweighs the errors
/// of the float32 arithmetic behind it.
double finalRounding(DType dtype, double value) {
  if (sizeOf(dtype) != 2 || !isFloat(dtype) || !std::isfinite(value))
    return 0;
  bool isHalf = dtype == DType::Float16;
  int exponent = std::max(std::ilogb(value), isHalf ? -14 : -126);
  return std::ldexp(0.5, exponent - (isHalf ? 10 : 7));
}

} // namespace

Reference::Reference(const Case &c, const Array &input) {
  std::vector<Axis> reducedAxes = c.reducedAxes();
  bool dropsNans = skipsNan(c.reducer->skip) && !givesPosition(c.reducer->kind);
  DType resultType = c.resultType();
  std::vector<double> slice(c.sliceSize());
  outputs.reserve(c.resultSize());

  withElementType(c.dtype, [&]<typename T>() {
    const T *data = static_cast<const T *>(input.rawData());
    double eps =
        isFloat(resultType) ? std::numeric_limits<MeanType<T>>::epsilon() : 0;
    forEachOffset(c.keptAxes(), 0, [&](int64_t first) {
      size_t count = 0;
      forEachOffset(reducedAxes, first, [&](int64_t offset) {
        slice[count] = static_cast<double>(data[offset]);
        count += !(dropsNans && std::isnan(slice[count]));
      });
      Expected expected = expect(c, {slice.data(), count}, eps);
      expected.tolerance += finalRounding(resultType, expected.value);
      outputs.push_back(expected);
    });
  });
}

std::optional<std::string>
Reference::findMismatch(std::span<const double> values) const {
  if (values.size() != outputs.size())
    return fmt::format("{} outputs, expected {}", values.size(),
                       outputs.size());
  for (size_t i = 0; i < values.size(); ++i) {
    auto [expected, tolerance] = outputs[i];
    bool matches = values[i] == expected ||
                   std::abs(values[i] - expected) <= tolerance ||
                   (std::isnan(values[i]) && std::isnan(expected));
    if (!matches)
      return fmt::format("output {} is {}, expected {} within {:.2g}", i,
                         values[i], expected, tolerance);
  }
  return std::nullopt;
}

std::vector<double> valuesOf(const Case &c, const Array &result) {
  Shape shape;
  for (const Axis &axis : c.keptAxes())
    shape.push_back(axis.extent);
  if (result.dtype() != c.resultType() || result.shape() != shape)
    throw std::runtime_error(fmt::format(
        "the result is {} {}, expected {} {}", nameOf(result.dtype()),
        result.shape().str(), nameOf(c.resultType()), shape.str()));

  return withElementType(result.dtype(), [&]<typename T>() {
    const T *data = static_cast<const T *>(result.rawData());
    return std::vector<double>(data, data + result.size());
  });
}

} // namespace reduc::bench
