// Types and values of elementwise expressions.

#include "TestSupport.h"

#include <cfloat>

namespace reduc::test {
namespace {

using enum DType;

Reals repeat(const Reals &values) {
  // Odd and long, so that values pass through both vector and scalar code.
  constexpr int kRepeats = 67;
  Reals repeated;
  for (int i = 0; i < kRepeats; ++i)
    repeated.insert(repeated.end(), values.begin(), values.end());
  return repeated;
}

Expr of(DType dtype, const Reals &values) {
  return make(dtype, repeat(values));
}

/// Checks an expression over operands that `of` made.
testing::AssertionResult gives(const Expr &expr, DType dtype,
                               const Reals &values) {
  return holdsSame(evaluate(expr), make(dtype, repeat(values)));
}

TEST(Promotion, FollowsNumPy2) {
  constexpr DType b = Bool, i1 = Int8, i2 = Int16, i4 = Int32, i8 = Int64,
                  u1 = UInt8, u2 = UInt16, u4 = UInt32, u8 = UInt64,
                  f2 = Float16, bf = BFloat16, f4 = Float32, f8 = Float64;
  // NumPy has no bfloat16. It promotes as float16 does, and the two of them
  // meet in float32.
  constexpr DType kTable[13][13] = {
      {b, i1, i2, i4, i8, u1, u2, u4, u8, f2, bf, f4, f8},
      {i1, i1, i2, i4, i8, i2, i4, i8, f8, f2, bf, f4, f8},
      {i2, i2, i2, i4, i8, i2, i4, i8, f8, f4, f4, f4, f8},
      {i4, i4, i4, i4, i8, i4, i4, i8, f8, f8, f8, f8, f8},
      {i8, i8, i8, i8, i8, i8, i8, i8, f8, f8, f8, f8, f8},
      {u1, i2, i2, i4, i8, u1, u2, u4, u8, f2, bf, f4, f8},
      {u2, i4, i4, i4, i8, u2, u2, u4, u8, f4, f4, f4, f8},
      {u4, i8, i8, i8, i8, u4, u4, u4, u8, f8, f8, f8, f8},
      {u8, f8, f8, f8, f8, u8, u8, u8, u8, f8, f8, f8, f8},
      {f2, f2, f4, f8, f8, f2, f4, f8, f8, f2, f4, f4, f8},
      {bf, bf, f4, f8, f8, bf, f4, f8, f8, f4, bf, f4, f8},
      {f4, f4, f4, f8, f8, f4, f4, f8, f8, f4, f4, f4, f8},
      {f8, f8, f8, f8, f8, f8, f8, f8, f8, f8, f8, f8, f8}};
  for (size_t row = 0; row < kDTypes.size(); ++row)
    for (size_t column = 0; column < kDTypes.size(); ++column) {
      // An extreme shows whether the operand was extended with the right sign.
      DType left = kDTypes[row].dtype, right = kDTypes[column].dtype;
      Real value = lowestOf(left) < 0 ? lowestOf(left) : highestOf(left);
      DType promoted = kTable[row][column];
      EXPECT_TRUE(
          holdsScalar(evaluate(filled(left, {}, value) * filled(right, {}, 1)),
                      promoted, roundTo(promoted, value)))
          << nameOf(left) << " * " << nameOf(right);
    }
}

TEST(Promotion, DivisionOfIntegersIsFloat64) {
  EXPECT_TRUE(
      gives(of(Int8, {1, -7}) / of(Int8, {2, 2}), Float64, {0.5, -3.5}));
  EXPECT_TRUE(
      gives(of(Int8, {1, -7}) / of(Float32, {2, 2}), Float32, {0.5, -3.5}));
}

TEST(Promotion, BoolsAddAsOrAndMultiplyAsAnd) {
  Expr a = of(Bool, {0, 0, 1, 1}), b = of(Bool, {0, 1, 0, 1});
  EXPECT_TRUE(gives(a + b, Bool, {0, 1, 1, 1}));
  EXPECT_TRUE(gives(a * b, Bool, {0, 0, 0, 1}));
  EXPECT_TRUE(gives(~a, Bool, {1, 1, 0, 0}));
}

TEST(Promotion, FloatsHaveNoBitwiseOps) {
  Expr x = of(Float32, {1});
  for (auto op : {operator&, operator|, operator^, operator<<, operator>>})
    EXPECT_TRUE(
        fails(Error::Kind::Type, {"float32"}, [&] { evaluate(op(x, x)); }));
  EXPECT_TRUE(fails(Error::Kind::Type, {"float32"}, [&] { evaluate(~x); }));
}

TEST(Literals, AdoptTheOtherOperandsType) {
  EXPECT_TRUE(gives(of(Int8, {1, 127}) + 1, Int8, {2, -128}));
  EXPECT_TRUE(gives(255 - of(UInt8, {1}), UInt8, {254}));
  EXPECT_TRUE(gives(of(UInt64, {0}) + UINT64_MAX, UInt64, {UINT64_MAX}));
  EXPECT_TRUE(gives(of(Int16, {5}) + true, Int16, {6}));
  for (DType dtype : kFloatTypes) {
    EXPECT_TRUE(gives(of(dtype, {1}) * 0.1, dtype, {0.1}));
    EXPECT_TRUE(gives(of(dtype, {1}) + 2, dtype, {3}));
  }
}

TEST(Literals, OfAHigherKindTakeItsDefaultType) {
  EXPECT_TRUE(gives(of(Int8, {1}) + 0.5, Float64, {1.5}));
  EXPECT_TRUE(gives(of(Bool, {1}) + 1, Int64, {2}));
  EXPECT_TRUE(gives(of(Bool, {1}) + 0.5F, Float64, {1.5}));
}

TEST(Literals, AreUnlikeScalarArraysWhichKeepTheirType) {
  EXPECT_TRUE(gives(of(Int8, {127}) + Array::scalar<int64_t>(1), Int64, {128}));
  EXPECT_TRUE(gives(of(Float32, {1}) * Array::scalar(0.1), Float64, {0.1}));
}

TEST(Literals, ThatDoNotFitAreRefused) {
  Expr bytes = of(Int8, {1});
  // Once a kernel exists, the number still has to be looked at.
  EXPECT_TRUE(gives(bytes + -128, Int8, {-127}));
  EXPECT_TRUE(fails(Error::Kind::Overflow, {"128", "int8"},
                    [&] { evaluate(bytes + 128); }));
  EXPECT_TRUE(fails(Error::Kind::Overflow, {"-129", "int8"},
                    [&] { evaluate(bytes + -129); }));
  EXPECT_TRUE(fails(Error::Kind::Overflow, {"-1", "uint64"},
                    [] { evaluate(of(UInt64, {1}) * -1); }));
  EXPECT_TRUE(fails(Error::Kind::Overflow, {"18446744073709551615", "int64"},
                    [] { evaluate(of(Int64, {1}) + UINT64_MAX); }));
}

TEST(Literals, ThatDoNotFitStillCompareExactly) {
  Expr bytes = of(UInt8, {0, 44, 255});
  EXPECT_TRUE(gives(bytes == 44, Bool, {0, 1, 0}));
  EXPECT_TRUE(gives(bytes == 300, Bool, {0, 0, 0}));
  EXPECT_TRUE(gives(bytes < 300, Bool, {1, 1, 1}));
  EXPECT_TRUE(gives(bytes > -1, Bool, {1, 1, 1}));
  EXPECT_TRUE(gives(of(UInt64, {0, UINT64_MAX}) == -1, Bool, {0, 0}));
  EXPECT_TRUE(gives(of(Int64, {-1, INT64_MAX}) < UINT64_MAX, Bool, {1, 1}));
}

TEST(Comparisons, OfInt64AndUInt64AreExact) {
  Expr a = of(Int64, {-1, 0x1p53L + 1, INT64_MAX, INT64_MAX, INT64_MIN});
  Expr b = of(UInt64, {UINT64_MAX, 0x1p53L, 0x1p63L, INT64_MAX, 0x1p63L});
  EXPECT_TRUE(gives(a == b, Bool, {0, 0, 0, 1, 0}));
  EXPECT_TRUE(gives(a != b, Bool, {1, 1, 1, 0, 1}));
  EXPECT_TRUE(gives(a < b, Bool, {1, 0, 1, 0, 1}));
  EXPECT_TRUE(gives(a <= b, Bool, {1, 0, 1, 1, 1}));
  EXPECT_TRUE(gives(b > a, Bool, {1, 0, 1, 0, 1}));
  EXPECT_TRUE(gives(b >= a, Bool, {1, 0, 1, 1, 1}));
}

TEST(Comparisons, WithNanAreFalseButForNotEqual) {
  Expr a = of(Float32, {kNan, kNan, -0.0}), b = of(Float32, {kNan, 1, 0});
  EXPECT_TRUE(gives(a == b, Bool, {0, 0, 1}));
  EXPECT_TRUE(gives(a != b, Bool, {1, 1, 0}));
  EXPECT_TRUE(gives(a < b, Bool, {0, 0, 0}));
  EXPECT_TRUE(gives(a >= b, Bool, {0, 0, 1}));
}

TEST(Division, OfIntegersByZeroGivesZero) {
  for (DType dtype : kIntegerTypes) {
    Expr a = of(dtype, {7, lowestOf(dtype), highestOf(dtype), 7});
    Expr b = of(dtype, {0, 0, 0, 2});
    EXPECT_TRUE(gives(floorDivide(a, b), dtype, {0, 0, 0, 3}));
    EXPECT_TRUE(gives(a % b, dtype, {0, 0, 0, 1}));
  }
}

TEST(Division, TrueByZeroGivesInfinityOrNan) {
  EXPECT_TRUE(gives(of(Int32, {1, -1, 0}) / 0, Float64, {kInf, -kInf, kNan}));
}

TEST(Division, OfTheLowestIntegerByMinusOneWraps) {
  for (DType dtype : {Int8, Int16, Int32, Int64}) {
    Expr a = of(dtype, {lowestOf(dtype), 5}), b = of(dtype, {-1, -1});
    EXPECT_TRUE(gives(floorDivide(a, b), dtype, {lowestOf(dtype), -5}));
    EXPECT_TRUE(gives(a % b, dtype, {0, 0}));
  }
}

TEST(Division, RoundsDownAndLeavesTheDivisorsSign) {
  for (DType dtype : {Int32, Float64}) {
    Expr a = of(dtype, {7, -7, 7, -7}), b = of(dtype, {2, 2, -2, -2});
    EXPECT_TRUE(gives(floorDivide(a, b), dtype, {3, -4, -4, 3}));
    EXPECT_TRUE(gives(a % b, dtype, {1, 1, -1, -1}));
  }
}

TEST(Shifts, ThatAreOversizedMoveEveryBitOut) {
  for (DType dtype : kIntegerTypes) {
    Real bits = 8 * sizeOf(dtype), high = highestOf(dtype);
    Expr counts = of(dtype, {1, bits, bits + 1, high});
    EXPECT_TRUE(gives(of(dtype, {5, 5, 5, 5}) << counts, dtype, {10, 0, 0, 0}));
    EXPECT_TRUE(gives(of(dtype, Reals(4, high)) >> counts, dtype,
                      {(high - 1) / 2, 0, 0, 0}));
    if (kindOf(dtype) == DTypeKind::Signed) {
      EXPECT_TRUE(gives(of(dtype, {-6, -6, -6, -6}) >> counts, dtype,
                        {-3, -1, -1, -1}));
    }
  }
}

TEST(Shifts, ByANegativeCountAreOversized) {
  Expr x = of(Int32, {5, -5}), counts = of(Int32, {-1, -1});
  EXPECT_TRUE(gives(x << counts, Int32, {0, 0}));
  EXPECT_TRUE(gives(x >> counts, Int32, {0, -1}));
}

TEST(Casts, FromFloatToIntegerSaturate) {
  for (DType from : {Float32, Float64})
    for (DType to : kIntegerTypes) {
      Real low = lowestOf(to), high = highestOf(to);
      Expr x =
          of(from, {kNan, kInf, -kInf, 1e30, -1e30, high + 1, low, 2.9, -2.9});
      EXPECT_TRUE(
          gives(cast(x, to), to,
                {0, high, low, high, low, high, low, 2, low < 0 ? -2.0L : 0}))
          << "from " << nameOf(from);
    }
  EXPECT_TRUE(
      gives(cast(of(Float16, {kNan, 300, -kInf}), Int8), Int8, {0, 127, -128}));
  EXPECT_TRUE(gives(cast(of(Float64, {0x1.8p63}), UInt64), UInt64, {0x1.8p63}));
}

TEST(Casts, BetweenIntegersWrap) {
  EXPECT_TRUE(
      gives(cast(of(Int32, {200, 256, -129}), Int8), Int8, {-56, 0, 127}));
  EXPECT_TRUE(gives(cast(of(Int8, {-1}), UInt64), UInt64, {UINT64_MAX}));
}

TEST(Casts, ToBoolTestForNonzero) {
  EXPECT_TRUE(gives(cast(of(Float32, {0, -0.0, kNan, 0.25}), Bool), Bool,
                    {0, 0, 1, 1}));
  EXPECT_TRUE(gives(cast(of(Int32, {0, 256, -2}), Bool), Bool, {0, 1, 1}));
}

TEST(Operators, IntegersWrap) {
  Expr x = of(Int32, {INT32_MIN, INT32_MAX});
  EXPECT_TRUE(gives(-x, Int32, {INT32_MIN, -INT32_MAX}));
  EXPECT_TRUE(gives(abs(x), Int32, {INT32_MIN, INT32_MAX}));
  EXPECT_TRUE(gives(x * x, Int32, {0, 1}));
  EXPECT_TRUE(gives(x + 1 > x, Bool, {1, 0}));
  EXPECT_TRUE(gives(abs(of(UInt8, {200})), UInt8, {200}));
}

TEST(Operators, LogicalOnesTestForNonzero) {
  Expr a = of(Float32, {kNan, -0.0, 2, 0}), b = of(Int8, {4, 4, 0, 0});
  EXPECT_TRUE(gives(a && b, Bool, {1, 0, 0, 0}));
  EXPECT_TRUE(gives(a || b, Bool, {1, 1, 1, 0}));
  EXPECT_TRUE(gives(!a, Bool, {0, 1, 0, 1}));
}

TEST(Operators, MinimumAndMaximumPropagateNanAndOrderZeros) {
  for (DType dtype : kFloatTypes) {
    Expr a = of(dtype, {kNan, 1, 0, -0.0, 2}),
         b = of(dtype, {1, kNan, -0.0, 0, -3});
    EXPECT_TRUE(gives(minimum(a, b), dtype, {kNan, kNan, -0.0, -0.0, -3}));
    EXPECT_TRUE(gives(maximum(a, b), dtype, {kNan, kNan, 0, 0, 2}));
  }
}

TEST(Operators, RoundAndClassifyFloats) {
  for (DType dtype : {Float16, Float64}) {
    Expr x = of(dtype, {-1.5, -0.5, 2.5, kInf, kNan});
    EXPECT_TRUE(gives(floor(x), dtype, {-2, -1, 2, kInf, kNan}));
    EXPECT_TRUE(gives(ceil(x), dtype, {-1, -0.0, 3, kInf, kNan}));
    EXPECT_TRUE(gives(isnan(x), Bool, {0, 0, 0, 0, 1}));
    EXPECT_TRUE(gives(isfinite(x), Bool, {1, 1, 1, 0, 0}));
  }
}

TEST(Operators, MathFunctionsAreWithinAFewUlps) {
  using Pair = std::pair<Expr (*)(const Expr &), Real (*)(Real)>;
  const Pair functions[] = {{sqrt, sqrtl}, {exp, expl}, {log, logl},
                            {sin, sinl},   {cos, cosl}, {tanh, tanhl}};
  for (DType dtype : {Float32, Float64})
    for (const Pair &function : functions) {
      Array x =
          generate(dtype, {301}, [](int64_t i) { return (i + 1) / 16.1L; });
      Array y = evaluate(function.first(x));
      ASSERT_EQ(y.dtype(), dtype);
      Real epsilon = dtype == Float32 ? FLT_EPSILON : DBL_EPSILON;
      Reals inputs = valuesOf(x), outputs = valuesOf(y);
      for (size_t i = 0; i < inputs.size(); ++i) {
        Real exact = function.second(inputs[i]);
        ASSERT_LE(std::abs(outputs[i] - exact), 4 * epsilon * std::abs(exact))
            << "function " << &function - functions << " of " << inputs[i];
      }
    }
}

TEST(Operators, PowOfIntegersWrapsAndRoundsTowardsZero) {
  EXPECT_TRUE(
      gives(pow(of(Int8, {3, 3, 0, 2, -1, 1}), of(Int8, {4, 5, 0, -1, -3, -2})),
            Int8, {81, -13, 1, 0, -1, 1}));
}

TEST(Operators, PowOfFloatsHasTheSpecialCasesOfC) {
  EXPECT_TRUE(gives(pow(of(Float64, {2, -2, -2, kNan, 1, -0.0}),
                        of(Float64, {-2, 3, 0.5, 0, kNan, -1})),
                    Float64, {0.25, -8, kNan, 1, 1, -kInf}));
}

TEST(Operators, PowByABareNumberPromotesAsAnyOperatorDoes) {
  Expr x = of(Int8, {4, 9});
  EXPECT_TRUE(gives(pow(x, 2), Int8, {16, 81}));
  EXPECT_TRUE(gives(pow(x, 3.0), Float64, {64, 729}));
  EXPECT_TRUE(gives(pow(x, 0.5), Float64, {2, 3}));
}

TEST(Operators, ClipPropagatesNanAndPrefersTheUpperBound) {
  Expr x = of(Float32, {-kInf, 0.5, 7, kNan});
  EXPECT_TRUE(gives(clip(x, 0, 1), Float32, {0, 0.5, 1, kNan}));
  EXPECT_TRUE(gives(clip(x, 2, 1), Float32, {1, 1, 1, kNan}));
}

PORTABLE_TEST(Operators, MultiplyAndAddRoundSeparately) {
  // The square is 1 + 2^-11 + 2^-24, whose last term only an FMA would keep.
  Expr x = of(Float32, {1 + 0x1p-12});
  EXPECT_TRUE(gives(x * x - 1, Float32, {0x1p-11}));
}

PORTABLE_TEST(Ifelse, SelectsBits) {
  Expr condition = of(Float64, {1, 0, kNan, -0.0});
  EXPECT_TRUE(gives(ifelse(condition, of(Float32, {-0.0, kNan, 3, kInf}),
                           of(Float32, {kNan, -0.0, kInf, 4})),
                    Float32, {-0.0, -0.0, 3, 4}));
}

PORTABLE_TEST(Ifelse, BroadcastsAndPromotes) {
  Array row = make(Bool, {1, 0, 1}), column = make(Int16, {2, 1}, {10, 20});
  EXPECT_TRUE(holds(evaluate(ifelse(row, column, -1)), Int16, {2, 3},
                    {10, -1, 10, 20, -1, 20}));
  EXPECT_TRUE(holds(evaluate(ifelse(row, iota(Float32, {2, 3}), column)),
                    Float32, {2, 3}, {0, 10, 2, 3, 20, 5}));
}

TEST(Ifelse, ListsAllTheShapesThatDoNotBroadcast) {
  EXPECT_TRUE(fails(Error::Kind::Shape, {"(2, 3)", "(4, 1)", "(5, 3)"}, [] {
    evaluate(ifelse(filled(Bool, {2, 3}, 1), iota(Int32, {4, 1}),
                    iota(Int32, {5, 3})));
  }));
}

class HalfFloats : public testing::TestWithParam<DType> {
protected:
  Array everyValue() const {
    Array bits = iota(UInt16, {1 << 16});
    return {bits.rawData(), GetParam(), bits.shape(), std::nullopt,
            std::make_shared<Array>(bits)};
  }
};

TEST_P(HalfFloats, EveryValueRoundTrips) {
  Array halves = everyValue();
  for (DType wide : {Float32, Float64}) {
    Array widened = halves.astype(wide);
    EXPECT_TRUE(holds(widened, wide, halves.shape(), valuesOf(halves)));
    EXPECT_TRUE(holdsSame(widened.astype(GetParam()), halves));
  }
}

TEST_P(HalfFloats, RoundToNearestWithTiesToEven) {
  Reals values = valuesOf(everyValue());
  // For float64, a nudge that rounding through float32 would lose.
  for (auto [wide, nudge] : {std::pair(Float32, 0x1p-12), {Float64, 0x1p-40}}) {
    Reals inputs, expected;
    for (size_t bits = 0; std::isfinite(values[bits]); ++bits) {
      Real below = values[bits], above = values[bits + 1];
      Real gap = std::isinf(above) ? below - values[bits - 1] : above - below;
      Real middle = below + gap / 2, even = bits % 2 == 0 ? below : above;
      for (Real sign : {1, -1}) {
        inputs.insert(inputs.end(),
                      {sign * (middle - gap * nudge), sign * middle,
                       sign * (middle + gap * nudge)});
        expected.insert(expected.end(),
                        {sign * below, sign * even, sign * above});
      }
    }
    EXPECT_TRUE(holds(make(wide, inputs).astype(GetParam()), GetParam(),
                      {expected.size()}, expected))
        << "from " << nameOf(wide);
  }
}

TEST_P(HalfFloats, NanWithOnlyLowPayloadBitsStaysNan) {
  std::vector<uint32_t> bits(67, 0x7f800001);
  bits.resize(134, 0xffffffff);
  EXPECT_TRUE(holdsSame(view(bits.data(), Float32, {134}).astype(GetParam()),
                        filled(GetParam(), {134}, kNan)));
}

TEST_P(HalfFloats, EachOperationRounds) {
  Real large = GetParam() == Float16 ? 2048 : 256;
  EXPECT_TRUE(
      gives(of(GetParam(), {large, 1}) + 1 + 1, GetParam(), {large, 3}));
}

INSTANTIATE_TEST_SUITE_P(Both, HalfFloats, testing::Values(Float16, BFloat16),
                         testing::PrintToStringParamName());

TEST(StateType, IsKeptByABareOp) {
  EXPECT_TRUE(
      holdsScalar(mapreduce(identity, add, make(Int8, {100, 100})), Int8, -56));
  EXPECT_TRUE(
      holdsScalar(mapreduce(identity, add, make(Int8, {100, 100}), {.init = 1}),
                  Int8, -55));
}

TEST(StateType, IsWidenedByInit) {
  Array a = make(Int32, {1, 2});
  EXPECT_TRUE(
      holdsScalar(mapreduce(identity, add, a, {.init = 0.5}), Float64, 3.5));
  EXPECT_TRUE(holdsScalar(sum(a, {.init = 0.5}), Float64, 3.5));
  EXPECT_TRUE(holdsScalar(max(a, {.init = 2.5}), Float64, 2.5));
}

TEST(StateType, IsWidenedByTheOp) {
  auto average = [](const Expr &p, const Expr &q) { return (p + q) / 2; };
  // Elements take the state's type first, so 100 + 101 does not wrap.
  EXPECT_TRUE(holdsScalar(
      mapreduce(identity, average, make(Int8, {100, 101, 2})), Float64, 51.25));
  EXPECT_TRUE(
      holdsScalar(mapreduce(identity, average, make(Int8, {7})), Float64, 7));

  auto widening = [](const Expr &p, const Expr &q) {
    return p + cast(q, Int32);
  };
  EXPECT_TRUE(holdsScalar(
      mapreduce(identity, widening, filled(Int8, {300}, 100)), Int32, 30000));
}

TEST(StateType, IsWidenedByALiteralInTheOp) {
  auto digits = [](const Expr &p, const Expr &q) { return p * 2 + q; };
  EXPECT_TRUE(holdsScalar(mapreduce(identity, digits, make(Bool, {1, 0, 1})),
                          Int64, 5));
}

} // namespace
} // namespace reduc::test
