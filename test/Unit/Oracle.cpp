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

/// The elements of one slice that count, with their weights if there are any.
struct Kept {
  Reals values, weights;
  std::vector<int64_t> positions;
  bool sawMissing = false, sawPresent = false;

  /// The weighted sum of `term` of each value.
  template <typename Term>
  Total total(Term term) const {
    Total total;
    for (size_t i = 0; i < values.size(); ++i)
      total.add(term(values[i]) * (weights.empty() ? 1 : weights[i]));
    return total;
  }
  Real count() const {
    return weights.empty() ? values.size() : totalOf(weights).value();
  }
};

Interval average(DType result, const Kept &kept) {
  Total total = kept.total(std::identity());
  Real count = kept.count();
  // With weights, the divisor is a rounded sum too.
  Real sums = kept.weights.empty() ? 1 : 2;
  return around(result, total.value() / count,
                sums * sumBound(result, total.magnitude) / count);
}

Interval spread(const Query &query, DType result, const Kept &kept) {
  Real count = kept.count();
  if (!(query.ddof < count))
    return exactly(kNan);
  // Integers are float64 first. Measuring from an element that counts keeps a
  // constant's deviations exactly 0.
  auto origin =
      static_cast<double>(kept.values[std::ranges::max_element(kept.weights) -
                                      kept.weights.begin()]);
  auto shifted = [&](Real value) {
    return Real(static_cast<double>(value)) - origin;
  };
  Real center = kept.total(shifted).value() / count;
  Total squares = kept.total([&](Real value) {
    return (shifted(value) - center) * (shifted(value) - center);
  });
  Real exact = squares.value() / (count - query.ddof);
  if (query.kind == Kind::Std)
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
  // The exponentials are added in plain float64, as a variance's squares are.
  Real scale = 1 + std::abs(exact);
  return around(
      result, exact,
      std::max(sumBound(result, scale), kFloat64VarTolerance * scale));
}

Interval extreme(Kind kind, const Reals &values) {
  auto below = [](Real a, Real b) {
    return a < b || (a == b && std::signbit(a) && !std::signbit(b));
  };
  auto isNan = [](Real value) { return std::isnan(value); };
  if (std::ranges::any_of(values, isNan))
    return exactly(kNan);
  return exactly(kind == Kind::Min ? std::ranges::min(values, below)
                                   : std::ranges::max(values, below));
}

/// The indices of the best `n` values, or of all if there are fewer, best
/// first.
std::vector<size_t> select(Kind kind, const Reals &values, size_t n) {
  auto beats = [&](Real a, Real b) {
    return (std::isnan(a) && !std::isnan(b)) ||
           (kind == Kind::Min ? a < b : a > b);
  };
  auto precedes = [&](size_t i, size_t j) {
    if (kind == Kind::First || kind == Kind::Last)
      return kind == Kind::First ? i < j : i > j;
    return beats(values[i], values[j]) ||
           (i < j && !beats(values[j], values[i]));
  };
  std::vector<size_t> best(std::min(n, values.size()));
  std::ranges::partial_sort_copy(std::views::iota(size_t{0}, values.size()),
                                 best, precedes);
  return best;
}

/// The part of `array` that the `output`th result is reduced from.
Array sliceOf(const Array &array, uint32_t reducedDims, int64_t output) {
  return reviewed(array, [&](const Array &part) {
    Shape shape = part.shape();
    int64_t offset = 0, rest = output;
    for (int dim = part.rank(); dim-- > 0;) {
      if (reducedDims >> dim & 1)
        continue;
      offset += rest % shape[dim] * part.strides()[dim];
      rest /= std::exchange(shape[dim], 1);
    }
    return restride(part, shape, part.strides(), offset);
  });
}

/// Predicts the results of one slice after another.
class Predictor {
public:
  Predictor(const Query &query, uint32_t reducedDims)
      : query(query), reducedDims(reducedDims), result(query.resultType()) {}

  /// Whether the call gets past this slice without an error.
  bool append(int64_t slice, std::vector<Interval> &outputs) {
    output = slice;
    Kept kept = keep();
    size_t width = std::max<int64_t>(query.n, 1), end = outputs.size() + width;
    if (kept.values.empty() && !kept.sawMissing && raisesIfVacant())
      return false;
    if (isSpoilt(kept) || (!kept.sawPresent && masksEmptySlices())) {
      outputs.resize(end, exactly(kMissing));
      return true;
    }
    if (std::ssize(kept.values) >= query.minCount) {
      if (!picksElements()) {
        if (std::optional<Interval> value = fold(std::move(kept)))
          outputs.push_back(*value);
      } else {
        Reals others = read(query.other);
        for (size_t i : select(query.kind, kept.values, width))
          outputs.push_back(exactly(query.gives == Gives::Value ? kept.values[i]
                                    : query.gives == Gives::Position
                                        ? kept.positions[i]
                                        : others[kept.positions[i]]));
      }
    }
    outputs.resize(end, exactly(vacant()));
    return true;
  }

private:
  Reals read(const std::optional<Array> &array) const {
    return array ? valuesOf(sliceOf(*array, reducedDims, output)) : Reals();
  }

  Kept keep() const {
    Reals x = read(query.x), where = read(query.where),
          weights = read(query.weights);
    Kept kept;
    kept.values.reserve(x.size());
    for (size_t i = 0; i < x.size(); ++i) {
      Real weight = query.weights ? weights[i] : 1;
      bool missing = x[i] == kMissing || weight == kMissing;
      kept.sawPresent |= !missing;
      if (query.where && (where[i] == 0 || where[i] == kMissing))
        continue;
      kept.sawMissing |= missing && !skipsMissing(query.skip);
      if (missing ||
          (skipsNan(query.skip) && (std::isnan(x[i]) || std::isnan(weight))))
        continue;
      kept.values.push_back(x[i]);
      if (query.gives != Gives::Value)
        kept.positions.push_back(i);
      if (query.weights)
        kept.weights.push_back(weight);
    }
    return kept;
  }

  std::optional<Real> init() const {
    return query.inits ? std::optional(query.inits->at(output)) : std::nullopt;
  }

  /// Whether a missing element makes the result missing.
  bool isSpoilt(const Kept &kept) const {
    if (!kept.sawMissing ||
        (query.kind != Kind::Any && query.kind != Kind::All))
      return kept.sawMissing;
    auto settles = [&](Real value) {
      return (value != 0) == (query.kind == Kind::Any);
    };
    return !(init() && settles(*init())) &&
           std::ranges::none_of(kept.values, settles);
  }

  bool isMasked() const {
    return query.x->nulls() == Nulls::Mask ||
           (query.weights && query.weights->nulls() == Nulls::Mask);
  }
  bool masksEmptySlices() const {
    return query.isNumpy && isMasked() && skipsMissing(query.skip) &&
           query.kind != Kind::CountNonzero && !query.inits && !query.fill;
  }
  bool raisesIfVacant() const {
    return query.isNanForm && query.gives == Gives::Position && !isMasked() &&
           !query.fill && query.minCount == 0;
  }
  /// The values of `min` and `max` have an order of their own, and an init.
  bool picksElements() const {
    return query.isSelector() && !query.takesInit();
  }

  Real vacant() const {
    if (query.fill)
      return *query.fill;
    if (query.gives == Gives::Position)
      return -1;
    return isFloat(result) || query.timeUnit() ? kNan : kMissing;
  }

  /// Gives nothing if the result is vacant.
  std::optional<Interval> fold(Kept kept) const {
    Kind kind = query.kind;
    Reals &values = kept.values;
    auto isTrue = [](Real value) { return value != 0; };
    if (kind == Kind::Count)
      return exactly(init().value_or(0) + values.size());
    if (kind == Kind::CountNonzero)
      return exactly(init().value_or(0) +
                     std::ranges::count_if(values, isTrue));
    if (init())
      values.push_back(*init());

    bool maySkip =
        skipsNan(query.skip) || query.where || query.x->nulls() != Nulls::None;
    switch (kind) {
    case Kind::Any:
      return exactly(std::ranges::any_of(values, isTrue));
    case Kind::All:
      return exactly(std::ranges::all_of(values, isTrue));
    case Kind::Sum:
      return isFloat(result) ? floatSum(result, values, maySkip)
                             : wrapping(kind, result, values);
    case Kind::Prod:
      return isFloat(result) ? floatProduct(result, values)
                             : wrapping(kind, result, values);
    case Kind::Mean:
      return average(result, kept);
    case Kind::Var:
    case Kind::Std:
      return spread(query, result, kept);
    case Kind::Logsumexp:
      return logSumExp(result, values);
    default:
      return values.empty() ? std::nullopt
                            : std::optional(extreme(kind, values));
    }
  }

  const Query &query;
  uint32_t reducedDims;
  DType result;
  int64_t output = 0;
};

} // namespace

bool Query::isSelector() const {
  return kind == Kind::Min || kind == Kind::Max || kind == Kind::First ||
         kind == Kind::Last;
}

bool Query::takesInit() const {
  if (kind == Kind::Min || kind == Kind::Max)
    return gives == Gives::Value && n == 0;
  return !isSelector() && !isRounded(kind, DType::Int64);
}

DType Query::resultType() const {
  if (gives != Gives::Value)
    return other ? other->dtype() : DType::Int64;
  DType input = x->dtype();
  switch (kind) {
  case Kind::Any:
  case Kind::All:
    return DType::Bool;
  case Kind::Count:
  case Kind::CountNonzero:
    return DType::Int64;
  case Kind::Sum:
  case Kind::Prod:
    return isFloat(input)
               ? input
               : integerType(kindOf(input) != DTypeKind::Unsigned, 8);
  case Kind::Mean:
  case Kind::Var:
  case Kind::Std:
  case Kind::Logsumexp:
    // Weights are float64, or else of a type that `input` holds.
    return isFloat(input) && !(weights && weights->dtype() == DType::Float64)
               ? input
               : DType::Float64;
  default:
    return input;
  }
}

std::optional<uint32_t> Query::timeUnit() const {
  return isSelector() && gives == Gives::Value ? x->timeUnit() : std::nullopt;
}

bool isRounded(Kind kind, DType input) {
  return kind == Kind::Mean || kind == Kind::Var || kind == Kind::Std ||
         kind == Kind::Logsumexp || (kind == Kind::Sum && isFloat(input));
}

std::optional<std::vector<Interval>> predict(const Query &query,
                                             uint32_t reducedDims) {
  int64_t sliceSize = 1, numSlices = 1;
  for (int dim = 0; dim < query.x->rank(); ++dim)
    (reducedDims >> dim & 1 ? sliceSize : numSlices) *= query.x->shape()[dim];
  if (sliceSize == 0 && query.isSelector() && query.n == 0 && !query.inits)
    return std::nullopt;

  Predictor predictor(query, reducedDims);
  std::vector<Interval> outputs;
  for (int64_t slice = 0; slice < numSlices; ++slice)
    if (!predictor.append(slice, outputs))
      return std::nullopt;
  return outputs;
}

} // namespace reduc::test
