// Packed bits, missing elements and times.

#include "TestSupport.h"

namespace reduc::test {
namespace {

using enum DType;
using Kind = Error::Kind;

TEST(Bits, AreReadLeastSignificantFirstFromAnyOffset) {
  const uint8_t bytes[] = {0b1010'0000, 0b0000'0110};
  Array forwards = Array::bits(bytes, 5, {2, 3});
  EXPECT_FALSE(forwards.isWritable());
  EXPECT_TRUE(forwards.at<bool>({1, 1}));
  EXPECT_FALSE(forwards.at<bool>({1, 0}));
  EXPECT_TRUE(holds(forwards.astype(Int8), Int8, {2, 3}, {1, 0, 1, 0, 1, 1}));
  EXPECT_TRUE(holds(Array::bits(bytes, 11, {4}, Strides{-2}).astype(Bool), Bool,
                    {4}, {0, 1, 1, 1}));
}

TEST(Bits, HaveNoPointerAndAreNoOut) {
  const uint8_t byte = 0;
  Array bits = Array::bits(&byte, 0, {2});
  EXPECT_TRUE(fails(Kind::Type, {"packed"}, [&] { bits.data<bool>(); }));
  EXPECT_TRUE(fails(Kind::Value, {"read-only"},
                    [&] { evaluateInto(iota(Int8, {2}) > 0, bits); }));
}

TEST(Flags, OfAMaskAndOfValidityAreOpposite) {
  Array values = make(Int32, {1, 2, 4}), flags = make(Bool, {1, 0, 0});
  Array masked = values.withMask(flags), valid = values.withValidity(flags);
  EXPECT_TRUE(masked.isMissing({0}));
  EXPECT_FALSE(valid.isMissing({0}));
  EXPECT_FALSE(values.isMissing({0}));
  EXPECT_EQ(masked.flags().rawData(), flags.rawData());
  EXPECT_TRUE(holdsScalar(sum(masked), Int64, 6));
  EXPECT_TRUE(holdsScalar(sum(valid), Int64, 1));
  EXPECT_TRUE(holdsScalar(sum(masked.values()), Int64, 7));
}

TEST(Flags, AreBoolsOfTheSameShape) {
  Array a = iota(Int32, {3});
  EXPECT_TRUE(fails(Kind::Type, {"int32"}, [&] { a.withMask(a); }));
  EXPECT_TRUE(fails(Kind::Type, {"mask"},
                    [&] { a.withMask(make(Bool, {0, kMissing, 1})); }));
  EXPECT_TRUE(fails(Kind::Shape, {"(3)", "(1)"},
                    [&] { a.withValidity(make(Bool, {1})); }));
  EXPECT_TRUE(fails(Kind::Value, {"no mask"}, [&] { a.flags(); }));
}

PORTABLE_TEST(Flags, OfAMaskAloneMaskASliceWithNothingPresent) {
  Array values = iota(Int32, {2, 2});
  Array masked = values.withMask(make(Bool, {2, 2}, {1, 1, 1, 0}));
  Array valid = values.withValidity(make(Bool, {2, 2}, {0, 0, 0, 1}));
  EXPECT_TRUE(holds(sum(masked, {.dims = {1}}), Int64, {2}, {kMissing, 3}));
  EXPECT_TRUE(holds(sum(valid, {.dims = {1}}), Int64, {2}, {0, 3}));
  EXPECT_TRUE(holds(evaluate(reduce(agg::sum(masked), {.dims = {1}})), Int64,
                    {2}, {0, 3}));
}

PORTABLE_TEST(Missing, SpreadsThroughOperatorsButNotFromABranchNotTaken) {
  Expr x = make(Int8, {1, kMissing, 3}), c = make(Bool, {kMissing, 0, 1});
  std::vector<Array> results = evaluateAll(
      {{x + 1, ismissing(x), ifelse(c, x, 9), ifelse(x > 2, missing(), x)}});
  EXPECT_TRUE(holds(results[0], Int8, {3}, {2, kMissing, 4}));
  EXPECT_TRUE(holds(results[1], Bool, {3}, {0, 1, 0}));
  EXPECT_TRUE(holds(results[2], Int8, {3}, {kMissing, 9, 3}));
  EXPECT_TRUE(holds(results[3], Int8, {3}, {1, kMissing, kMissing}));
  EXPECT_EQ(results[0].nulls(), Nulls::Mask);
  EXPECT_EQ(results[1].nulls(), Nulls::None);
}

PORTABLE_TEST(Missing, MakesLogicThreeValued) {
  Expr p = make(Bool, {3, 1}, {0, 1, kMissing}),
       q = make(Bool, {0, 1, kMissing});
  EXPECT_TRUE(holds(evaluate(p & q), Bool, {3, 3},
                    {0, 0, 0, 0, 1, kMissing, 0, kMissing, kMissing}));
  EXPECT_TRUE(holds(evaluate(p || q), Bool, {3, 3},
                    {0, 1, kMissing, 1, 1, 1, kMissing, 1, kMissing}));
}

PORTABLE_TEST(Missing, IsSkippedWhenAnExpressionGivesIt) {
  Expr x = make(Int32, {-5, 2, 4});
  EXPECT_TRUE(
      holdsScalar(evaluate(mean(ifelse(x < 0, missing(), x))), Float64, 3));
}

TEST(Missing, IsNoInit) {
  Array a = iota(Int32, {3});
  EXPECT_TRUE(
      fails(Kind::Value, {"init"}, [&] { sum(a, {.init = missing()}); }));
}

PORTABLE_TEST(Vacant, ResultsAreMissingOrNanOrTheFillWhichPromotes) {
  Array a = make(Int8, {2, 2}, {1, 2, 3, kMissing});
  Options options{.dims = {1}, .minCount = 2};
  EXPECT_TRUE(holds(max(a, options), Int8, {2}, {2, kMissing}));
  EXPECT_TRUE(holds(mean(a, options), Float64, {2}, {1.5, kNan}));
  options.fill = 0.5;
  EXPECT_TRUE(holds(max(a, options), Float64, {2}, {2, 0.5}));
  EXPECT_TRUE(fails(Kind::Value, {"-1"}, [&] { max(a, {.minCount = -1}); }));
}

PORTABLE_TEST(MaskedOut, HasItsMaskWrittenWhetherOrNotAResultCanBeMissing) {
  Array out = filled(Int32, {2}, 0).withMask(make(Bool, {1, 0}));
  max(make(Int32, {2, 2}, {1, kMissing, kMissing, kMissing}),
      {.dims = {1}, .out = out});
  EXPECT_TRUE(holds(out, Int32, {2}, {1, kMissing}));
  max(iota(Int32, {2, 2}), {.dims = {1}, .out = out});
  EXPECT_TRUE(holds(out, Int32, {2}, {1, 3}));
}

PORTABLE_TEST(MaskedOut, IsNeededIfAResultCanBeMissing) {
  Array a = make(Int32, {1, kMissing}), out = filled(Int32, {}, 42);
  for (const Array &unfit : {out, out.withValidity(filled(Bool, {}, 1))})
    EXPECT_TRUE(fails(Kind::Value, {"mask"}, [&] { max(a, {.out = unfit}); }));
  EXPECT_TRUE(holdsScalar(out, Int32, 42));
  EXPECT_TRUE(holdsScalar(max(a, {.fill = 0, .out = out}), Int32, 1));
}

class Times : public testing::Test {
protected:
  static constexpr uint32_t kUnit = 7;
  Array times = make(Int64, {5, kNaT, -3}).asTimes(kUnit);
};

PORTABLE_TEST_F(Times, TreatNaTAsNanAndKeepTheirUnit) {
  EXPECT_EQ(copyToHost(max(times)).at<int64_t>(), kNaT);
  EXPECT_TRUE(holdsScalar(nanmin(times), Int64, -3));
  EXPECT_EQ(nanmin(times).timeUnit(), kUnit);
  EXPECT_EQ(nanargmin(times).timeUnit(), std::nullopt);
  EXPECT_TRUE(holds(evaluate(isnan(times)), Bool, {3}, {0, 1, 0}));
  EXPECT_TRUE(
      holds(evaluate(Expr(times) <= nanmax(times)), Bool, {3}, {1, 0, 1}));
}

TEST_F(Times, RefuseArithmeticAndOtherUnits) {
  Array others = times.asTimes(kUnit + 1), plain = Array::empty(Int64, {});
  EXPECT_TRUE(fails(Kind::Type, {"datetime64"}, [&] { sum(times); }));
  EXPECT_TRUE(
      fails(Kind::Type, {"datetime64"}, [&] { evaluate(Expr(times) + 1); }));
  EXPECT_TRUE(
      fails(Kind::Type, {"unit"}, [&] { evaluate(Expr(times) < others); }));
  EXPECT_TRUE(fails(Kind::Type, {"out"}, [&] { max(times, {.out = plain}); }));
  EXPECT_TRUE(
      fails(Kind::Type, {"int32"}, [] { iota(Int32, {1}).asTimes(kUnit); }));
}

} // namespace
} // namespace reduc::test
