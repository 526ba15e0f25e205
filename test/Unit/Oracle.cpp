#include "Oracle.h"

namespace reduc::test {
namespace {

using Kind = Reduction::Kind;

/// Relative errors allowed to var and std. The first is the promised one. The
/// second is what a stable float64 method keeps of data whose mean is a million
/// times its spread; a sum of squares keeps about four digits of that.
constexpr Real kFloat32VarTolerance = 1e-5;
constexpr Real kFloat64VarTolerance = 1e-9;

Interval exactly(Real value) { return {value, value}; }

Interval around(DType dtype, Real value, Real bound) {
  if (!std::isfinite(value))
    return exactly(value);
  Real low = roundTo(dtype, value - bound),
       high = roundTo(dtype, value + bound);
  // A result that rounds to zero may come from either side.
  if (low == 0 && high == 0)
    return {-0.0L, 0.0L};
  return {low, high};
}

/// Compensated, since a million long doubles would lose more than float64's
/// bound allows.
class Total {
public:
  void add(Real value) {
    Real next = total + value;
    error += std::abs(total) >= std::abs(value) ? (total - next) + value
                                                : (value - next) + total;
    total = next;
    magnitude += std::abs(value);
  }
  Real value() const { return std::isfinite(total) ? total + error : total; }

  Real magnitude = 0;

private:
  Real total = 0;
  Real error = 0;
};

Total totalOf(const Reals &values) {
  Total total;
  for (Real value : values)
    total.add(value);
  return total;
}

/// Sums or multiplies modulo 2^64.
Interval wrapping(Kind kind, DType result, const Reals &values) {
  uint64_t state = kind == Kind::Prod;
  for (Real value : values) {
    uint64_t bits = value < 0
                        ? static_cast<uint64_t>(static_cast<int64_t>(value))
                        : static_cast<uint64_t>(value);
    state = kind == Kind::Prod ? state * bits : state + bits;
  }
  return exactly(load(&state, result));
}

Interval floatSum(DType result, const Reals &values, bool skips) {
  auto isMinusZero = [](Real value) { return same(value, -0.0L); };
  if (!skips && !values.empty() && std::ranges::all_of(values, isMinusZero))
    return exactly(-0.0L);
  Total total = totalOf(values);
  return around(result, total.value(), sumBound(result, total.magnitude));
}

Interval floatProduct(DType result, const Reals &values) {
  Real product = 1;
  for (Real value : values)
    product *= value;
  return exactly(roundTo(result, product));
}

Interval average(DType result, const Reals &values) {
  Total total = totalOf(values);
  Real count = values.size();
  return around(result, total.value() / count,
                sumBound(result, total.magnitude) / count);
}

Interval spread(Kind kind, DType result, const Reals &values, double ddof) {
  Real count = values.size();
  if (ddof >= count)
    return exactly(kNan);
  // Integers are float64 first. Measuring from an element keeps a constant's
  // deviations exactly 0.
  auto shifted = [&](Real value) {
    return Real(static_cast<double>(value)) - static_cast<double>(values[0]);
  };
  Total total, squares;
  for (Real value : values)
    total.add(shifted(value));
  Real center = total.value() / count;
  for (Real value : values)
    squares.add((shifted(value) - center) * (shifted(value) - center));
  Real exact = squares.value() / (count - ddof);
  if (kind == Kind::Std)
    exact = std::sqrt(exact);
  if (exact == 0)
    return exactly(0);
  return around(result, exact,
                exact * (result == DType::Float64 ? kFloat64VarTolerance
                                                  : kFloat32VarTolerance));
}

Interval logSumExp(DType result, const Reals &values) {
  Real largest = -kInf;
  for (Real value : values)
    largest = std::isnan(value) || value > largest ? value : largest;
  if (!std::isfinite(largest))
    return exactly(largest);
  Total total;
  for (Real value : values)
    total.add(std::exp(static_cast<double>(value - largest)));
  Real exact = largest + std::log(total.value());
  return around(result, exact, sumBound(result, 1 + std::abs(exact)));
}

Interval extreme(Kind kind, const Reals &values) {
  auto below = [](Real a, Real b) {
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  };
  auto isNan = [](Real value) { return std::isnan(value); };
  if (values.empty() || std::ranges::any_of(values, isNan))
    return exactly(kNan);
  return exactly(kind == Kind::Min ? std::ranges::min(values, below)
                                   : std::ranges::max(values, below));
}

std::optional<Interval> position(Kind kind, const Reals &values, bool skips) {
  std::optional<size_t> best;
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) {
      if (!skips)
        return exactly(i);
    } else if (!best || (kind == Kind::Argmin ? values[i] < values[*best]
                                              : values[i] > values[*best])) {
      best = i;
    }
  }
  return best ? std::optional(exactly(*best)) : std::nullopt;
}

std::optional<Interval> predictSlice(const Reduction &reduction, DType result,
                                     Reals values, std::optional<Real> init,
                                     double ddof) {
  Kind kind = reduction.kind;
  bool skips = skipsNan(reduction.skip);
  if (kind == Kind::Argmin || kind == Kind::Argmax)
    return position(kind, values, skips);
  if (skips)
    std::erase_if(values, [](Real value) { return std::isnan(value); });
  if (init && kind != Kind::CountNonzero)
    values.push_back(*init);

  auto isTrue = [](Real value) { return value != 0; };
  switch (kind) {
  case Kind::CountNonzero:
    return exactly(init.value_or(0) + std::ranges::count_if(values, isTrue));
  case Kind::Any:
    return exactly(std::ranges::any_of(values, isTrue));
  case Kind::All:
    return exactly(std::ranges::all_of(values, isTrue));
  case Kind::Sum:
    return isFloat(result) ? floatSum(result, values, skips)
                           : wrapping(kind, result, values);
  case Kind::Prod:
    return isFloat(result) ? floatProduct(result, values)
                           : wrapping(kind, result, values);
  case Kind::Mean:
    return average(result, values);
  case Kind::Var:
  case Kind::Std:
    return spread(kind, result, values, ddof);
  case Kind::Logsumexp:
    return logSumExp(result, values);
  default:
    return extreme(kind, values);
  }
}

bool needsElements(Kind kind) {
  return kind == Kind::Min || kind == Kind::Max || kind == Kind::Argmin ||
         kind == Kind::Argmax;
}

/// The part of `array` whose indices are 0 outside `dims`.
Array keepOnly(const Array &array, uint32_t dims) {
  Shape shape = array.shape();
  for (int dim = 0; dim < array.rank(); ++dim)
    if (!(dims >> dim & 1))
      shape[dim] = 1;
  return restride(array, shape, array.strides());
}

} // namespace

DType resultType(const Reduction &reduction, DType input) {
  switch (reduction.kind) {
  case Kind::Any:
  case Kind::All:
    return DType::Bool;
  case Kind::Sum:
  case Kind::Prod:
    return isFloat(input)
               ? input
               : integerType(kindOf(input) != DTypeKind::Unsigned, 8);
  case Kind::Min:
  case Kind::Max:
    return input;
  case Kind::Mean:
  case Kind::Var:
  case Kind::Std:
  case Kind::Logsumexp:
    return isFloat(input) ? input : DType::Float64;
  default:
    return DType::Int64;
  }
}

bool isRounded(const Reduction &reduction, DType input) {
  Kind kind = reduction.kind;
  return kind == Kind::Mean || kind == Kind::Var || kind == Kind::Std ||
         kind == Kind::Logsumexp || (kind == Kind::Sum && isFloat(input));
}

std::optional<std::vector<Interval>>
predict(const Reduction &reduction, const Array &input, uint32_t reducedDims,
        const std::optional<Reals> &inits, double ddof) {
  Array slice = keepOnly(input, reducedDims);
  if (slice.size() == 0 && !inits && needsElements(reduction.kind))
    return std::nullopt;

  DType result = resultType(reduction, input.dtype());
  std::vector<Interval> outputs;
  bool throws = false;
  forEachAddress(keepOnly(input, ~reducedDims), [&](char *origin) {
    Array elements =
        view(origin, input.dtype(), slice.shape(), slice.strides());
    std::optional<Interval> output = predictSlice(
        reduction, result,
        valuesOf(input.isByteSwapped() ? elements.byteSwapped() : elements),
        inits ? std::optional(inits->at(outputs.size())) : std::nullopt, ddof);
    throws |= !output;
    outputs.push_back(output.value_or(exactly(kNan)));
  });
  return throws ? std::nullopt : std::optional(std::move(outputs));
}

} // namespace reduc::test
