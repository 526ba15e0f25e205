// The options of a reduction, and the errors that they can cause.

#include "TestSupport.h"

namespace reduc::test {
namespace {

using enum DType;
using Kind = Error::Kind;

PORTABLE_TEST(Dims, DefaultToAllAndCountFromTheEndIfNegative) {
  Array a = iota(Int32, {2, 3});
  EXPECT_TRUE(holdsScalar(sum(a), Int64, 15));
  EXPECT_TRUE(holds(sum(a, {.dims = {0}}), Int64, {3}, {3, 5, 7}));
  EXPECT_TRUE(holds(sum(a, {.dims = {-1}}), Int64, {2}, {3, 12}));
  EXPECT_TRUE(
      holds(sum(a, {.dims = Dims::none()}), Int64, {2, 3}, {0, 1, 2, 3, 4, 5}));
}

PORTABLE_TEST(Dims, AreKeptOnRequest) {
  Array a = iota(Int32, {2, 3, 2});
  EXPECT_TRUE(holds(max(a, {.keepdims = true}), Int32, {1, 1, 1}, {11}));
  EXPECT_TRUE(holds(max(a, {.dims = {0, 2}, .keepdims = true}), Int32,
                    {1, 3, 1}, {7, 9, 11}));
  EXPECT_TRUE(holds(argmax(a, {.dims = {1}, .keepdims = true}), Int64,
                    {2, 1, 2}, {2, 2, 2, 2}));
}

PORTABLE_TEST(Dims, AreVisitedInRowMajorOrderHoweverListed) {
  auto horner = [](const Expr &p, const Expr &q) { return 10 * p + q; };
  EXPECT_TRUE(holdsScalar(
      mapreduce(identity, horner, iota(Int32, {2, 3}), {.dims = {1, 0}}), Int32,
      12345));
}

PORTABLE_TEST(Dims, ReachRank32) {
  std::vector<int> shape(kMaxRank, 1);
  shape.front() = 2;
  shape.back() = 3;
  Array a = iota(Int32, shape);
  EXPECT_TRUE(holdsScalar(sum(a), Int64, 15));
  shape.pop_back();
  EXPECT_TRUE(holds(sum(a, {.dims = {31}}), Int64, shape, {3, 12}));
}

TEST(Dims, OutOfRangeOrRepeatedAreRefused) {
  Array a = iota(Int32, {2, 3});
  EXPECT_TRUE(fails(Kind::Dims, {"2"}, [&] { sum(a, {.dims = {2}}); }));
  EXPECT_TRUE(fails(Kind::Dims, {"-3", "2"}, [&] { sum(a, {.dims = {-3}}); }));
  EXPECT_TRUE(fails(Kind::Dims, {"4294967296"},
                    [&] { sum(a, {.dims = {int64_t{1} << 32}}); }));
  EXPECT_TRUE(fails(Kind::Dims, {"1"}, [&] { sum(a, {.dims = {1, -1}}); }));
  EXPECT_TRUE(
      fails(Kind::Dims, {"0"}, [] { sum(Array::scalar(1), {.dims = {0}}); }));
}

LARGE_PORTABLE_TEST(Init, CountsOnceHoweverTheWorkIsSplit) {
  for (int64_t count : {0, 1, 2, 5000, 3'000'000})
    EXPECT_TRUE(holdsScalar(sum(filled(Int32, {count}, 1), {.init = 100}),
                            Int64, count + 100));
}

PORTABLE_TEST(Init, BroadcastsToTheResult) {
  Array a = filled(Int64, {2, 5, 3}, 1);
  EXPECT_TRUE(holds(sum(a, {.dims = {1}, .init = make(Int64, {10, 20, 30})}),
                    Int64, {2, 3}, {15, 25, 35, 15, 25, 35}));
  EXPECT_TRUE(
      holds(sum(a, {.dims = {1}, .init = make(Int64, {2, 1}, {10, 20})}), Int64,
            {2, 3}, {15, 15, 15, 25, 25, 25}));
  EXPECT_TRUE(fails(Kind::Shape, {"init", "(4, 3)", "(2, 3)"}, [&] {
    sum(a, {.dims = {1}, .init = iota(Int64, {4, 3})});
  }));
}

TEST(Init, IsRefusedWhereItHasNoMeaning) {
  for (const Reduction *reduction :
       {&mean, &var, &reduc::std, &argmin, &argmax, &nanmean})
    EXPECT_TRUE(fails(Kind::Value, {"init", std::string(reduction->name)},
                      [&] { (*reduction)(iota(Float64, {3}), {.init = 1}); }));
}

TEST(Init, ThatDoesNotFitIsRefused) {
  EXPECT_TRUE(fails(Kind::Overflow, {"300", "int8"},
                    [] { max(iota(Int8, {3}), {.init = 300}); }));
  // The type to fit is the state's, which for a sum is int64.
  EXPECT_TRUE(holdsScalar(sum(iota(Int8, {3}), {.init = 300}), Int64, 303));
}

PORTABLE_TEST(Empty, ReducedDimsGiveTheEmptyValue) {
  Array a = iota(Float32, {0});
  EXPECT_TRUE(holdsScalar(sum(a), Float32, 0));
  EXPECT_TRUE(holdsScalar(prod(a), Float32, 1));
  EXPECT_TRUE(holdsScalar(count_nonzero(a), Int64, 0));
  EXPECT_TRUE(holdsScalar(any(a), Bool, false));
  EXPECT_TRUE(holdsScalar(all(a), Bool, true));
  for (const Reduction *reduction : {&mean, &var, &reduc::std})
    EXPECT_TRUE(holdsScalar((*reduction)(a), Float32, kNan));
}

PORTABLE_TEST(Empty, ReducedDimsAreAnErrorWithoutOne) {
  Array a = Array::empty(Float32, {3, 0});
  for (const Reduction *reduction :
       {&min, &max, &argmin, &argmax, &nanmax, &nanargmin})
    EXPECT_TRUE(fails(Kind::Empty, {"(3, 0)"}, [&] {
      (*reduction)(a, {.dims = {1}});
    })) << reduction->name;
  EXPECT_TRUE(fails(Kind::Empty, {"(3, 0)"},
                    [&] { mapreduce(identity, subtract, a); }));
}

PORTABLE_TEST(Empty, AllNanSliceHasNoPosition) {
  Array a = make(Float32, {2, 2}, {1, 2, kNan, kNan});
  for (const Reduction *reduction : {&nanargmin, &nanargmax}) {
    EXPECT_TRUE(
        fails(Kind::Empty, {"NaN"}, [&] { (*reduction)(a, {.dims = {1}}); }));
    EXPECT_TRUE(holds((*reduction)(a, {.dims = {0}}), Int64, {2}, {0, 0}));
  }
}

PORTABLE_TEST(DTypeOption, CastsEachElementAndTypesTheResult) {
  EXPECT_TRUE(
      holdsScalar(sum(make(Float64, {1.9, 2.9}), {.dtype = Int32}), Int32, 3));
  EXPECT_TRUE(
      holdsScalar(sum(make(Int32, {100, 100}), {.dtype = Int8}), Int8, -56));
  EXPECT_TRUE(holdsScalar(sum(make(Float32, {0x1p24, 1}), {.dtype = Float64}),
                          Float64, 0x1p24 + 1));
  EXPECT_TRUE(
      holdsScalar(mean(make(Int32, {1, 2}), {.dtype = Float32}), Float32, 1.5));
}

PORTABLE_TEST(SkipOption, MakesAPlainNameItsNanForm) {
  Array a = make(Float32, {1, kNan, 3});
  EXPECT_TRUE(holdsScalar(mean(a), Float32, kNan));
  EXPECT_TRUE(holdsScalar(mean(a, {.skip = Skip::Nan}), Float32, 2));
}

TEST(Library, IsFoundByName) {
  EXPECT_EQ(Reduction::library().size(), 22U);
  for (const Reduction *reduction : Reduction::library())
    EXPECT_EQ(&Reduction::named(reduction->name), reduction);
  EXPECT_TRUE(fails(Kind::Value, {"median", "nanargmax"},
                    [] { Reduction::named("median"); }));
}

PORTABLE_TEST(Mapreduce, BroadcastsItsInputs) {
  Array row = make(Int32, {1, 2, 3}), column = make(Int32, {2, 1}, {10, 20});
  auto distance = [](const Expr &x, const Expr &y) { return abs(x - y); };
  EXPECT_TRUE(holds(mapreduce(distance, add, row, column, {.dims = {1}}), Int32,
                    {2}, {24, 54}));
  EXPECT_TRUE(holdsScalar(
      mapreduce(ifelse, add, make(Bool, {1, 0, 0}), column, row), Int32, 40));
  EXPECT_TRUE(fails(Kind::Shape, {"(2, 3)", "(2, 4)"}, [&] {
    mapreduce(distance, add, iota(Int32, {2, 3}), iota(Int32, {2, 4}));
  }));
}

PORTABLE_TEST(Mapreduce, SpansInputsThatItDoesNotRead) {
  Array row = make(Int32, {1, 2, 3}), column = make(Int32, {2, 1}, {10, 20});
  EXPECT_TRUE(
      holdsScalar(mapreduce([](const Expr &x, const Expr &) { return x; }, add,
                            row, column),
                  Int32, 12));
  EXPECT_TRUE(holdsScalar(
      mapreduce([](const Expr &) { return Expr(1); }, add, row), Int64, 3));
}

PORTABLE_TEST(Mapreduce, FoldsAnOpOfUndeclaredOrder) {
  constexpr int64_t kCount = 1'000'000;
  auto hash = [](const Expr &p, const Expr &q) { return p * 31 + q; };
  uint32_t expected = 0;
  for (uint32_t i = 0; i < kCount; ++i)
    expected = expected * 31 + i;
  EXPECT_TRUE(holdsScalar(mapreduce(identity, hash, iota(UInt32, {kCount})),
                          UInt32, expected));
}

PORTABLE_TEST(Mapreduce, KeepsADeclaredFoldOfFloatsInOrder) {
  Array a =
      generate(Float32, {1000}, [](int64_t i) { return i == 0 ? 0x1p24 : 1; });
  EXPECT_TRUE(holdsScalar(mapreduce(identity, add, a, {.order = Order::Fold}),
                          Float32, 0x1p24));
}

PORTABLE_TEST(Dims, AnEmptyListReducesNothing) {
  EXPECT_TRUE(
      holds(sum(make(Int64, {1, 2}), {.dims = {}}), Int64, {2}, {1, 2}));
}

TEST(Accuracy, HoldsWithoutLanes) {
  Context scalar{.passes = {.vectorize = false}};
  Real exact = Real{0.1F} * 65536;
  EXPECT_TRUE(allNear(sum(filled(Float32, {65536}, 0.1), {.context = &scalar}),
                      exact, sumBound(Float32, exact)));
}

} // namespace
} // namespace reduc::test
