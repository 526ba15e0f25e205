// Reducers as values: `agg`, and `Reducer`.

#include "TestSupport.h"

namespace reduc::test {
namespace {

using enum DType;
using Kind = Error::Kind;
using Tuple = Reducer::Tuple;

Array alongRows(const Aggregate &aggregate) {
  return evaluate(reduce(aggregate, {.dims = {-1}}));
}

PORTABLE_TEST(Agg, SkipsNanAndMissingUnlessToldOtherwise) {
  Array a = make(Float32, {kNan, 2, kMissing, 5});
  EXPECT_TRUE(holdsScalar(alongRows(agg::count(a)), Int64, 2));
  EXPECT_TRUE(holdsScalar(alongRows(agg::first(a)), Float32, 2));
  EXPECT_TRUE(holdsScalar(alongRows(agg::first(a, {.skip = Skip::Missing})),
                          Float32, kNan));
  EXPECT_TRUE(holdsScalar(alongRows(agg::sum(a, {.skip = Skip::Nan})), Float32,
                          kMissing));
}

PORTABLE_TEST(Agg, KeepsItsOwnOptionsButTakesBothWheres) {
  Expr x = iota(Int64, {6});
  Aggregate own = agg::sum(x, {.init = 100, .where = x > 1});
  EXPECT_TRUE(holdsScalar(evaluate(reduce(own, {.init = 7, .where = x < 5})),
                          Int64, 109));
}

PORTABLE_TEST(Agg, WeightsAreFrequenciesAndAreSkippedWithTheirElements) {
  Array x = make(Float64, {1, 4, 100, kNan}),
        w = make(Float64, {2, 1, kNan, 50});
  EXPECT_TRUE(holdsScalar(alongRows(agg::mean(x, {.weights = w})), Float64, 2));
  EXPECT_TRUE(
      allNear(alongRows(agg::var(x, {.ddof = 1, .weights = w})), 3, 1e-14));
}

PORTABLE_TEST(Agg, LogsumexpTakesInfinities) {
  Array a = make(Float64, {3, 3},
                 {-kInf, -kInf, 0, kInf, 1, kInf, -kInf, -kInf, -kInf});
  EXPECT_TRUE(
      holds(alongRows(agg::logsumexp(a)), Float64, {3}, {0, kInf, -kInf}));
}

PORTABLE_TEST(Agg, NFormsGiveTheBestFirstAndPadWithVacantResults) {
  Array a = make(Int16, {4, kMissing, 9, 4});
  EXPECT_TRUE(holds(alongRows(agg::last_n(a, 2)), Int16, {2}, {4, 9}));
  EXPECT_TRUE(
      holds(alongRows(agg::max_n(a, 4)), Int16, {4}, {9, 4, 4, kMissing}));
  EXPECT_TRUE(holds(alongRows(agg::where(agg::min_n(a, 4))), Int64, {4},
                    {0, 3, 2, -1}));
}

PORTABLE_TEST(Agg, WhereGivesTheOtherArrayInItsOwnTypeNanIncluded) {
  Array a = make(Int8, {2, 2}, {1, 2, 4, 3}), other = make(Float32, {kNan, 7});
  EXPECT_TRUE(holds(alongRows(agg::where(agg::max(a), other)), Float32, {2},
                    {7, kNan}));
}

PORTABLE_TEST(Agg, SeveralTogetherSkipTheirOwnElements) {
  Array a = make(Float64, {kNan, 1, 2, 3}),
        b = make(Float64, {10, 20, 30, kNan});
  std::vector<Array> results =
      evaluateAll(reduceAll({{agg::where(agg::max(a)), agg::first(a),
                              agg::first(b), agg::last(b), agg::count(1)}}));
  ASSERT_EQ(results.size(), 5U);
  EXPECT_TRUE(holdsScalar(results[0], Int64, 3));
  EXPECT_TRUE(holdsScalar(results[1], Float64, 1));
  EXPECT_TRUE(holdsScalar(results[2], Float64, 10));
  EXPECT_TRUE(holdsScalar(results[3], Float64, 30));
  EXPECT_TRUE(holdsScalar(results[4], Int64, 4));
}

TEST(Agg, IsFoundByName) {
  EXPECT_EQ(agg::Named::find("last").kind, Reduction::Kind::Last);
  EXPECT_TRUE(fails(Kind::Value, {"'median'", "logsumexp"},
                    [] { agg::Named::find("median"); }));
}

TEST(Agg, RefusesWhatHasNoMeaning) {
  Expr x = iota(Int32, {3});
  auto refuses = [](const std::string &phrase,
                    const std::function<void()> &call) {
    return fails(Kind::Value, {phrase}, call);
  };
  EXPECT_TRUE(refuses("dims", [&] { agg::sum(x, {.dims = {0}}); }));
  EXPECT_TRUE(refuses("weights", [&] { agg::sum(x, {.weights = x}); }));
  EXPECT_TRUE(
      refuses("first takes no init", [&] { agg::first(x, {.init = 0}); }));
  EXPECT_TRUE(refuses("min_count", [&] { agg::max_n(x, 2, {.minCount = 1}); }));
  EXPECT_TRUE(refuses("not 0", [&] { agg::max_n(x, 0); }));
  EXPECT_TRUE(refuses("not 1025", [&] { agg::max_n(x, kMaxBest + 1); }));
  EXPECT_TRUE(refuses("not sum", [&] { agg::where(agg::sum(x)); }));
  EXPECT_TRUE(
      refuses("not where(max)", [&] { agg::where(agg::where(agg::max(x))); }));
}

PORTABLE_TEST(Position, CountsInRowMajorOrderOverTheReducedDims) {
  Expr x = transposed(make(Int64, {2, 2}, {1, 10, 100, 1000}));
  EXPECT_TRUE(holdsScalar(evaluate(sum(x * position())), Int64, 3120));
  EXPECT_TRUE(holds(evaluate(sum(x * position(), {.dims = {0}})), Int64, {2},
                    {10, 1000}));
  EXPECT_TRUE(
      fails(Kind::Value, {"position()"}, [&] { evaluate(x + position()); }));
}

/// The least and the greatest element.
Reducer extrema() {
  return {.map = [](const Tuple &x) { return Tuple{x[0], x[0]}; },
          .combine =
              [](const Tuple &a, const Tuple &b) {
                return Tuple{minimum(a[0], b[0]), maximum(a[1], b[1])};
              }};
}

PORTABLE_TEST(Reducer, GivesItsFieldsOrWhatFinishMakesOfThem) {
  Array a = make(Float32, {3, kNan, -1, kMissing, 8});
  Reducer range = extrema();
  range.finish = [](const Tuple &state) { return Tuple{state[1] - state[0]}; };
  std::vector<Array> results =
      evaluateAll(reduceAll({{extrema()({a}), range({a})}}));
  ASSERT_EQ(results.size(), 3U);
  EXPECT_TRUE(holdsScalar(results[0], Float32, -1));
  EXPECT_TRUE(holdsScalar(results[1], Float32, 8));
  EXPECT_TRUE(holdsScalar(results[2], Float32, 9));
}

PORTABLE_TEST(Reducer, NeedsEmptyValuesForNoElements) {
  Reducer reducer = extrema();
  auto run = [&] {
    return evaluateAll(reduceAll({{reducer({iota(Int8, {0})})}}));
  };
  EXPECT_TRUE(fails(Kind::Empty, {}, run));
  reducer.empty = {1, -1};
  EXPECT_TRUE(holdsScalar(run()[1], Int8, -1));
}

PORTABLE_TEST(Reducer, KeepsTheOrderOfAnAssociativeStateAcrossTasks) {
  // The first element, the last, and how often an element is below the next.
  Reducer rises{.map = [](const Tuple &x) { return Tuple{x[0], x[0], 0}; },
                .combine =
                    [](const Tuple &a, const Tuple &b) {
                      return Tuple{a[0], b[1], a[2] + b[2] + (a[1] < b[0])};
                    },
                .finish = [](const Tuple &state) { return Tuple{state[2]}; },
                .order = Order::Associative};
  Array sawtooth =
      generate(Int32, {1'000'000}, [](int64_t i) { return i % 1000; });
  EXPECT_TRUE(holdsScalar(alongRows(rises({sawtooth})), Int64, 999'000));
}

TEST(Reducer, RefusesPartsThatDoNotMatch) {
  Expr x = iota(Int32, {3});
  Reducer narrow = extrema(), unevenlyEmpty = extrema();
  narrow.combine = [](const Tuple &a, const Tuple &) { return Tuple{a[0]}; };
  unevenlyEmpty.empty = {0};
  EXPECT_TRUE(fails(Kind::Value, {"combine"}, [&] { Reducer()({x}); }));
  EXPECT_TRUE(fails(Kind::Value, {"2 fields", "of 1"}, [&] { narrow({x}); }));
  EXPECT_TRUE(fails(Kind::Value, {"2 results", "1 empty"},
                    [&] { unevenlyEmpty({x}); }));
  EXPECT_TRUE(
      fails(Kind::Value, {"reduceAll"}, [&] { reduce(extrema()({x})); }));
}

} // namespace
} // namespace reduc::test
