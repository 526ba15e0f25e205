// `groupby`, `points` and `agg::by`. The differential test draws their layouts.

#include "TestSupport.h"

namespace reduc::test {
namespace {

using enum DType;
using Kind = Error::Kind;
using Tuple = Reducer::Tuple;

class Groupby : public testing::Test {
protected:
  Array keys = make(Int8, {2, 0, -1, 2, kMissing, 2});
  Array values = make(Float32, {1, 2, 4, kNan, 16, 32});
};

PORTABLE_TEST_F(Groupby, GivesEachResultOfEachAggregateInOrder) {
  Reducer ends{.map = [](const Tuple &x) { return Tuple{x[0], x[0]}; },
               .combine = [](const Tuple &p,
                             const Tuple &q) { return Tuple{p[0], q[1]}; },
               .order = Order::Associative};
  std::vector<Array> results = evaluateAll(groupbyAll(
      keys,
      {{agg::sum(values), ends({values}), agg::where(agg::max_n(values, 2))}},
      3));
  ASSERT_EQ(results.size(), 4U);
  EXPECT_TRUE(holds(results[0], Float32, {3}, {2, 0, 33}));
  EXPECT_TRUE(holds(results[1], Float32, {3}, {2, kNan, 1}));
  EXPECT_TRUE(holds(results[2], Float32, {3}, {2, kNan, 32}));
  EXPECT_TRUE(holds(results[3], Int64, {3, 2}, {1, -1, -1, -1, 5, 0}));
  EXPECT_TRUE(fails(Kind::Value, {"groupbyAll"},
                    [&] { groupby(keys, ends({values}), 3); }));
}

PORTABLE_TEST_F(Groupby, CountOfNothingIsOfRowsAndByAddsADim) {
  EXPECT_TRUE(
      holds(evaluate(groupby(keys, agg::count(), 3)), Int64, {3}, {1, 0, 3}));
  Aggregate bySize = agg::by(Expr(values) > 1, agg::count(), 2);
  EXPECT_TRUE(holds(evaluate(groupby(keys, bySize, 3)), Int64, {3, 2},
                    {0, 1, 0, 0, 2, 1}));
  EXPECT_TRUE(holds(evaluate(reduce(bySize)), Int64, {2}, {2, 4}));
}

PORTABLE_TEST_F(Groupby, SizeIsARunTimeValue) {
  auto sums = jit([](const Expr &k, const Expr &v, const Expr &size) {
    return groupby(k, agg::sum(v), size);
  });
  EXPECT_TRUE(holds(sums(keys, values, 3), Float32, {3}, {2, 0, 33}));
  int64_t compilations = cacheInfo().compilations;
  EXPECT_TRUE(holds(sums(keys, values, 4), Float32, {4}, {2, 0, 33, 0}));
  EXPECT_TRUE(
      fails(Kind::Value, {"key 2", "2 bins"}, [&] { sums(keys, values, 2); }));
  EXPECT_TRUE(fails(Kind::Value, {"-1"}, [&] { sums(keys, values, -1); }));
  EXPECT_TRUE(fails(Kind::Memory, {}, [&] { sums(keys, values, INT64_MAX); }));
  EXPECT_EQ(cacheInfo().compilations, compilations);
}

PORTABLE_TEST_F(Groupby, ItsProgramSurvivesAsText) {
  auto means = jit([](const Expr &k, const Expr &v) {
    return groupby(k, agg::mean(v), 2, {.dims = {1}});
  });
  Array months = make(UInt8, {1, 0, 1}), field = iota(Float64, {2, 3, 1});
  const Expr arguments[] = {months, field};
  Program parsed = Program::parse(means.emit(Program::Text::Mlir, arguments));
  EXPECT_TRUE(
      holds(parsed(months, field)[0], Float64, {2, 2, 1}, {1, 1, 4, 4}));
}

TEST_F(Groupby, RefusesWhatIsNoKeyOrSize) {
  auto count = [](const Expr &k, const Expr &size) {
    evaluate(groupby(k, agg::count(), size));
  };
  EXPECT_TRUE(
      fails(Kind::Type, {"keys", "float32"}, [&] { count(values, 3); }));
  EXPECT_TRUE(fails(Kind::Type, {"number of bins"}, [&] { count(keys, 3.0); }));
  EXPECT_TRUE(fails(Kind::Type, {"number of bins"},
                    [&] { count(keys, max(Expr(keys)) + 1); }));
}

/// Each target converts to an integer in its own way, and some could fuse the
/// multiply with the add.
PORTABLE_TEST(Points, BesideEachEdgeLandWhereTheFormulaSays) {
  constexpr int kPixels = 97;
  constexpr double kLo = -3.3, kHi = 9.921649019012756;
  constexpr double kScale = kPixels / (kHi - kLo), kShift = -kLo * kScale;
  Reals xs{kNan, kInf, -kInf, 1e300, -1e300}, counts(kPixels);
  for (int edge = 0; edge <= kPixels; ++edge) {
    double at = std::lerp(kLo, kHi, double(edge) / kPixels);
    for (double x :
         {std::nextafter(at, at - 1), at, std::nextafter(at, at + 1)}) {
      xs.push_back(x);
      double scaled = x * kScale;
      if (kLo <= x && x <= kHi)
        ++counts[std::clamp(static_cast<int>(scaled + kShift), 0, kPixels - 1)];
    }
  }
  Array x = make(Float64, xs);
  Expr image = points(x, x, agg::count(), {kPixels, Range{kLo, kHi}},
                      {1, Range{kLo, kHi}});
  for (Passes passes : {Passes(), Passes::none()})
    EXPECT_TRUE(holds(evaluate(image, {.passes = passes}), Int64, {1, kPixels},
                      counts));
}

PORTABLE_TEST(Points, AxesMayBeLogarithmicOrAutomatic) {
  Array x = make(Float32, {1, 10, 99, 100, 1000, 0, -5}),
        y = make(Int16, {7, 7, 8, 9, 9, 9, 9});
  std::vector<Array> images = evaluateAll(
      pointsAll(x, y, {{agg::count(), agg::last(x)}},
                {.pixels = 3, .range = Range{1, 1000}, .scale = Scale::Log},
                {.pixels = 2}));
  EXPECT_TRUE(holds(images[0], Int64, {2, 3}, {1, 1, 0, 0, 1, 2}));
  EXPECT_TRUE(holds(images[1], Float32, {2, 3}, {1, 10, kNan, kNan, 99, 1000}));

  Range range = automaticRange(make(Float32, {kNan, 5, kInf}));
  EXPECT_TRUE(holdsScalar(evaluate(range.lo), Float64, 4));
  EXPECT_TRUE(holdsScalar(evaluate(range.hi), Float64, 6));
}

TEST(Points, RefusesABadAxisOrDims) {
  Array x = iota(Float32, {3});
  auto draw = [&](const Axis &axis, const Options &options = {}) {
    points(x, x, agg::count(), {4}, axis, options);
  };
  EXPECT_TRUE(fails(Kind::Value, {"y axis", "0 pixels"}, [&] { draw({0}); }));
  EXPECT_TRUE(fails(Kind::Value, {"y range", "(2, 1)"},
                    [&] { draw({4, Range{2, 1}}); }));
  EXPECT_TRUE(
      fails(Kind::Value, {"takes no dims"}, [&] { draw({4}, {.dims = {0}}); }));
}

} // namespace
} // namespace reduc::test
