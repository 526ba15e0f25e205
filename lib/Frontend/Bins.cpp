// `groupby` and `points`. A pixel is only a pair of keys, which are expressions
// like any other.

#include "reduc/Bins.h"

#include "Frontend/Draft.h"

#include <cmath>

namespace reduc {

using namespace frontend;

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Expr real(const Expr &x) { return cast(x, DType::Float64); }

/// Nothing if it is not known until a program runs.
std::optional<double> valueOf(const Expr &x) {
  const auto *number = x.node().as<Number>();
  if (!number)
    return std::nullopt;
  return std::visit([](auto n) { return static_cast<double>(n); }, *number);
}

/// An axis, as the key of a coordinate.
class Pixels {
public:
  Pixels(char name, const Axis &axis, const Expr &x)
      : count(ownSize(axis.pixels)), isLog(axis.scale == Scale::Log),
        range(axis.range ? *axis.range : automaticRange(x)) {
    std::optional<double> n = valueOf(count);
    if (n && *n < 1)
      throw makeError(Error::Kind::Value,
                      "the {} axis has {} pixels, but needs at least 1", name,
                      *n);
    std::optional<double> lo = valueOf(range.lo), hi = valueOf(range.hi);
    if (!n || !lo || !hi) {
      holds = (0 < scale()) & isfinite(scale());
      return;
    }
    check(name, *n, *lo, *hi);
    // One program then serves integers and floats.
    range = {*lo, *hi};
  }

  /// The multiply and the add round separately, as datashader's do. Those round
  /// a row that is kept only a little way past the ends.
  Expr keyOf(const Expr &coordinate) const {
    Expr x = real(coordinate), lo = real(range.lo), hi = real(range.hi);
    Expr s = scale();
    Expr pixel = makeNode(Operator::Truncate, mapped(x) * s - mapped(lo) * s);
    return ifelse((lo <= x) & (x <= hi),
                  clip(pixel, 0, cast(count, DType::Int32) - 1), -1);
  }

  Expr count;
  /// Whether the range is good, if that is not known before the program runs.
  std::optional<Expr> holds;

private:
  Expr mapped(const Expr &x) const { return isLog ? log10(x) : x; }

  Expr scale() const {
    return real(count) / (mapped(real(range.hi)) - mapped(real(range.lo)));
  }

  void check(char name, double n, double lo, double hi) const {
    auto require = [&](bool isMet, std::string_view otherwise) {
      if (!isMet)
        throw makeError(Error::Kind::Value, "the {} range is ({}, {}), {}",
                        name, lo, hi, otherwise);
    };
    require(lo < hi, "but its start must be below its end");
    require(!isLog || lo > 0, "but a log axis must stay above 0");
    double scale = n / (isLog ? std::log10(hi) - std::log10(lo) : hi - lo);
    require(scale > 0 && std::isfinite(scale),
            "which is too wide or too narrow for a finite scale");
  }

  bool isLog;
  Range range;
};

} // namespace

Range automaticRange(const Expr &x) {
  Expr value = real(x), finite = isfinite(value);
  Expr lo = min(value, {.init = kInfinity, .where = finite});
  Expr hi = max(value, {.init = -kInfinity, .where = finite});
  Expr reach = ifelse((lo - 1 == lo) | (lo + 1 == lo),
                      abs(lo) * std::numeric_limits<double>::epsilon(), 1);
  Expr margin = ifelse(lo == hi, reach, 0);
  return {ifelse(hi < lo, -1, lo - margin), ifelse(hi < lo, 1, hi + margin)};
}

std::vector<Expr> groupbyAll(const Expr &keys,
                             std::span<const Aggregate> aggregates,
                             const Expr &size, const Options &options) {
  Expr own = ownSize(size);
  return applyAll(aggregates, options, [&](Draft &draft) {
    draft.binBy(keys, own).reduce.bins = Bins::Groups;
  });
}

Expr groupby(const Expr &keys, const Aggregate &aggregate, const Expr &size,
             const Options &options) {
  return onlyResult(groupbyAll(keys, {&aggregate, 1}, size, options),
                    "groupbyAll");
}

std::vector<Expr> pointsAll(const Expr &x, const Expr &y,
                            std::span<const Aggregate> aggregates,
                            const Axis &xAxis, const Axis &yAxis,
                            const Options &options) {
  if (options.dims.listed())
    throw Error(Error::Kind::Value,
                "points reduces every dim, and takes no dims");
  Pixels across('x', xAxis, x), up('y', yAxis, y);
  Expr column = across.keyOf(x), row = up.keyOf(y);
  std::optional<Expr> hold;
  if (across.holds || up.holds)
    hold = all(across.holds.value_or(true) & up.holds.value_or(true));
  return applyAll(aggregates, options, [&](Draft &draft) {
    Reduce &reduce = draft.reduce;
    reduce.bins = Bins::Pixels;
    reduce.keysFit = !llvm::is_contained(reduce.roles, Role::Key);
    if (hold)
      draft.add(Role::RangesHold, *hold);
    draft.binBy(column, across.count).binBy(row, up.count);
  });
}

Expr points(const Expr &x, const Expr &y, const Aggregate &aggregate,
            const Axis &xAxis, const Axis &yAxis, const Options &options) {
  return onlyResult(pointsAll(x, y, {&aggregate, 1}, xAxis, yAxis, options),
                    "pointsAll");
}

} // namespace reduc
