// Answers that other libraries have got wrong, and the rules for accuracy,
// NaN, signed zeros and ties that rule such answers out.

#include "GuardedMemory.h"

namespace reduc::test {
namespace {

using enum DType;

/// Scalar, vector with a tail, and several blocks.
constexpr int64_t kLengths[] = {2, 3, 17, 65, 300};

/// Row and column i hold `odd` at position i and `usual` elsewhere, so one call
/// tries every position.
Array diagonal(DType dtype, int64_t length, Real odd, Real usual) {
  return generate(dtype, {length, length}, [&](int64_t i) {
    return i % (length + 1) == 0 ? odd : usual;
  });
}

/// Runs `check(dtype, length, options)` along both dims of square arrays.
template <typename Check>
void forEachSquare(std::span<const DType> dtypes, Check check) {
  for (DType dtype : dtypes)
    for (int64_t length : kLengths)
      for (int dim : {0, 1}) {
        SCOPED_TRACE(testing::Message() << nameOf(dtype) << ", length "
                                        << length << ", dim " << dim);
        check(dtype, length, Options{.dims = {dim}});
      }
}

constexpr DType kWideFloats[] = {Float32, Float64};

//===----------------------------------------------------------------------===//
// Faults seen elsewhere
//===----------------------------------------------------------------------===//

LARGE_PORTABLE_TEST(Faults, Float32OnesSumPastTwoToThe24) {
  std::vector<float> ones(40'000'000, 1);
  Array pairs = placed(view(ones.data(), {20'000'000, 2}));
  EXPECT_TRUE(holds(sum(pairs, {.dims = {0}}), Float32, {2}, {2e7, 2e7}));
  EXPECT_TRUE(
      holdsScalar(sum(restride(pairs, {20'000'000}, {4})), Float32, 2e7));
}

LARGE_PORTABLE_TEST(Faults, StdOfConstantColumnsIsZero) {
  Array rows = generate(Float32, {1'000'000, 2},
                        [](int64_t i) { return i % 2 ? -100 : 100; });
  EXPECT_TRUE(holds(reduc::std(rows, {.dims = {0}}), Float32, {2}, {0, 0}));
}

TEST(Faults, CancellingSumIsTheSameForAnyThreadCount) {
  Array ramp =
      generate(Float32, {4'096'000}, [](int64_t i) { return i - 2047999.5L; });
  Context serial{.threads = 1};
  Array first = sum(ramp, {.context = &serial});
  EXPECT_TRUE(allNear(first, 0, sumBound(Float32, 2048000.0L * 2048000)));
  for (int threads : {2, 3, 4, 8, 16}) {
    Context context{.threads = threads};
    EXPECT_EQ(bytesOf(sum(ramp, {.context = &context})), bytesOf(first))
        << threads << " threads";
  }
}

LARGE_PORTABLE_TEST(Faults, MaxSeesOneNanAmongZeros) {
  std::vector<float> zeros(4096);
  for (float &element : zeros) {
    element = NAN;
    ASSERT_TRUE(
        holdsScalar(max(placed(view(zeros.data(), {4096}))), Float32, kNan))
        << "position " << &element - zeros.data();
    element = 0;
  }
}

PORTABLE_TEST(Faults, SubtractionIsNotRegrouped) {
  for (DType dtype : {Int64, Float64})
    EXPECT_TRUE(holdsScalar(
        mapreduce(identity, subtract, filled(dtype, {17}, 1), {.init = 0}),
        dtype, -17));
}

PORTABLE_TEST(Faults, Int32SumDoesNotWrap) {
  EXPECT_TRUE(holdsScalar(sum(make(Int32, {INT32_MAX, 1})), Int64, 0x1p31));
}

PORTABLE_TEST(Faults, ArgmaxTellsLargeIntegersApart) {
  EXPECT_TRUE(
      holdsScalar(argmax(make(Int64, {0x1p53L, 0x1p53L + 1})), Int64, 1));
}

PORTABLE_TEST(Faults, SumIntoItsOwnFirstRow) {
  Array a = make(Int64, {2, 3}, {1, 2, 3, 4, 5, 6});
  sum(a, {.dims = {0}, .out = restride(a, {3}, {8})});
  EXPECT_TRUE(holds(a, Int64, {2, 3}, {5, 7, 9, 4, 5, 6}));
}

PORTABLE_TEST(Faults, PermutedViewIsNotReadPast) {
  for (bool flushWithEnd : {false, true}) {
    Array ones =
        Placement{Float64, {1, 3, 2}, {48, 16, 8}, flushWithEnd}.allocate();
    std::fill_n(ones.data<double>(), 6, 1);
    EXPECT_TRUE(holdsScalar(max(restride(placed(ones), {3, 2, 1}, {16, 8, 48})),
                            Float64, 1));
  }
}

PORTABLE_TEST(Faults, ByteStrideOfNine) {
  Array packed = Placement{Float64, {4}, {9}}.allocate();
  Real next = 1.5;
  forEachAddress(packed,
                 [&](char *address) { store(address, Float64, next++); });
  EXPECT_TRUE(holdsScalar(sum(placed(packed)), Float64, 12));
}

PORTABLE_TEST(Faults, ArgmaxCountsInRowMajorOrderWhateverTheStrides) {
  EXPECT_TRUE(holdsScalar(argmax(make(Int64, {2, 4}, {0, 0, 9, 0, 9, 0, 0, 0})),
                          Int64, 2));
  EXPECT_TRUE(holdsScalar(argmax(make(Int64, {2, 4}, {0, 0, 0, 0, 9, 0, 0, 0})),
                          Int64, 4));
  // The first of those again, stored so that position 4 comes first in memory.
  EXPECT_TRUE(holdsScalar(
      argmax(transposed(make(Int64, {4, 2}, {0, 9, 0, 0, 9, 0, 0, 0}))), Int64,
      2));
}

PORTABLE_TEST(Faults, InfinitiesAreOrdinaryValues) {
  EXPECT_TRUE(
      holdsScalar(nansum(make(Float64, {kInf, -kInf, 5})), Float64, kNan));
  EXPECT_TRUE(holdsScalar(sum(make(Float64, {1, kInf, 5})), Float64, kInf));
  EXPECT_TRUE(
      holdsScalar(nanmax(make(Float64, {-kInf, -kInf})), Float64, -kInf));
}

PORTABLE_TEST(Faults, ReducersInOnePassSkipTheirOwnElements) {
  auto together = jit([](const Expr &a, const Expr &b) {
    return std::tuple(nanmax(a), nanmin(b), nanargmax(a));
  });
  std::vector<Array> results = together(make(Float64, {kNan, 1, 2, 3}),
                                        make(Float64, {10, 20, 30, kNan}));
  EXPECT_TRUE(holdsScalar(results.at(0), Float64, 3));
  EXPECT_TRUE(holdsScalar(results.at(1), Float64, 10));
  EXPECT_TRUE(holdsScalar(results.at(2), Int64, 3));
}

/// More than 2^32 elements in little memory: each row repeats one value.
constexpr int64_t kRows = 65539, kColumns = 65536;

Array repeatedRows(DType dtype, const std::function<Real(int64_t)> &row) {
  return restride(generate(dtype, {kRows}, row), {kRows, kColumns},
                  {sizeOf(dtype), 0});
}

LARGE_PORTABLE_TEST(Faults, ArgmaxPastTwoToThe32) {
  Array a = repeatedRows(Int8, [](int64_t row) { return row == kRows - 2; });
  EXPECT_TRUE(holdsScalar(argmax(a), Int64, (kRows - 2) * kColumns));
}

LARGE_PORTABLE_TEST(Faults, CountPastTwoToThe32) {
  Array a = repeatedRows(Int8, [](int64_t row) { return row != 5; });
  EXPECT_TRUE(holdsScalar(count_nonzero(a), Int64, (kRows - 1) * kColumns));
}

LARGE_PORTABLE_TEST(Faults, NanmeanPastTwoToThe32) {
  Array a = repeatedRows(
      Float32, [](int64_t row) { return row == 0 ? kNan : 1 + row % 2 * 2; });
  EXPECT_TRUE(holdsScalar(nanmean(a), Float32, 2));
}

//===----------------------------------------------------------------------===//
// Accuracy
//===----------------------------------------------------------------------===//

LARGE_PORTABLE_TEST(Accuracy, SumBoundHoldsAlongEveryDim) {
  const Shape shapes[] = {{1 << 21},    {700'001, 3}, {3, 700'001},
                          {50'000, 40}, {4099, 515},  {3, 100'003, 5}};
  for (DType dtype : kWideFloats)
    for (const Shape &shape : shapes) {
      // Equal addends round the same way each time, so errors do not cancel.
      Real tenth = roundTo(dtype, 0.1L);
      Array a = filled(dtype, shape, tenth);
      for (int dim = 0; dim < a.rank(); ++dim) {
        SCOPED_TRACE(testing::Message()
                     << nameOf(dtype) << shape.str() << ", dim " << dim);
        Real exact = tenth * shape[dim];
        EXPECT_TRUE(
            allNear(sum(a, {.dims = {dim}}), exact, sumBound(dtype, exact)));
        EXPECT_TRUE(allNear(sum(a, {.dims = {dim}, .init = 100}), exact + 100,
                            sumBound(dtype, exact + 100)));
      }
    }
}

LARGE_PORTABLE_TEST(Accuracy, LargeStartDoesNotSwallowSmallElements) {
  constexpr int64_t kCount = 100'000;
  for (DType dtype : kWideFloats) {
    // Adding 1 to this changes nothing.
    double large = dtype == Float32 ? 0x1p25 : 0x1p54;
    Real exact = Real(large) + kCount, bound = sumBound(dtype, exact);
    EXPECT_TRUE(allNear(sum(filled(dtype, {kCount}, 1), {.init = large}), exact,
                        bound));
    Array a = generate(dtype, {kCount + 1, 20},
                       [&](int64_t i) { return i < 20 ? large : 1; });
    EXPECT_TRUE(allNear(sum(a, {.dims = {0}}), exact, bound));
  }
}

PORTABLE_TEST(Accuracy, HalfFloatsAccumulateInWiderOnes) {
  // Counting in their own precision stops at 2048 and at 256.
  for (DType dtype : {Float16, BFloat16}) {
    Array ones = filled(dtype, {8192, 3}, 1);
    EXPECT_TRUE(holdsScalar(sum(ones), dtype, 24576));
    EXPECT_TRUE(
        holds(sum(ones, {.dims = {0}}), dtype, {3}, {8192, 8192, 8192}));
    EXPECT_TRUE(holdsScalar(mean(ones), dtype, 1));
  }
  EXPECT_TRUE(
      holdsScalar(sum(make(Float16, {60000, 60000, -60000})), Float16, 60000));
  EXPECT_TRUE(holdsScalar(mean(filled(Float16, {100}, 60000)), Float16, 60000));
}

LARGE_PORTABLE_TEST(Accuracy, VarOfAConstantIsExactlyZero) {
  for (DType dtype : kFloatTypes)
    for (Real value : {0.1L, -12345.678L})
      for (int dim : {0, 1}) {
        Array a = filled(dtype, {4999, 131}, value);
        EXPECT_TRUE(holdsSame(var(a, {.dims = {dim}}),
                              filled(dtype, {a.shape()[1 - dim]}, 0)))
            << "dim " << dim;
      }
}

PORTABLE_TEST(Accuracy, VarIgnoresALargeOffset) {
  for (DType dtype : {Float64, Int64}) {
    Array a = make(dtype, {1e9, 1e9 + 1, 1e9 + 2});
    EXPECT_TRUE(holdsScalar(var(a), Float64, 2.0 / 3));
    EXPECT_TRUE(holdsScalar(var(a, {.ddof = 1}), Float64, 1));
  }
}

PORTABLE_TEST(Accuracy, VarIsNanWithoutDegreesOfFreedom) {
  Array a = make(Float64, {1, 2, 4});
  for (double ddof : {3, 4}) {
    EXPECT_TRUE(holdsScalar(var(a, {.ddof = ddof}), Float64, kNan));
    EXPECT_TRUE(holdsScalar(reduc::std(a, {.ddof = ddof}), Float64, kNan));
  }
  EXPECT_TRUE(holdsScalar(nanvar(make(Float64, {1, kNan, 4}), {.ddof = 2}),
                          Float64, kNan));
}

Real temperature(int64_t i) {
  return static_cast<float>(290 + 0.01 * std::sin(static_cast<double>(i)));
}

Real exactVar(const Reals &values) {
  Real total = 0, squares = 0;
  for (Real value : values)
    total += value;
  Real center = total / values.size();
  for (Real value : values)
    squares += (value - center) * (value - center);
  return squares / values.size();
}

PORTABLE_TEST(Accuracy, Float32VarOfANarrowSpread) {
  for (int64_t length : {7, 1000, 1'000'000}) {
    Array a = generate(Float32, {length}, temperature);
    Real exact = exactVar(valuesOf(a));
    EXPECT_TRUE(allNear(var(a), exact, 1e-5 * exact)) << length;
    EXPECT_TRUE(
        allNear(reduc::std(a), std::sqrt(exact), 1e-5 * std::sqrt(exact)))
        << length;
  }
}

LARGE_PORTABLE_TEST(Accuracy, Float32VarWithAnOutlierAtAnyPosition) {
  constexpr int64_t kLength = 1100;
  // Slice i, along either dim, has its outlier at position i.
  auto element = [](int64_t slice, int64_t position) {
    return slice == position ? 0 : temperature(position);
  };
  Array rows = generate(Float32, {kLength, kLength}, [&](int64_t i) {
    return element(i / kLength, i % kLength);
  });
  Array columns = generate(Float32, {kLength, kLength}, [&](int64_t i) {
    return element(i % kLength, i / kLength);
  });
  for (const Reals &results : {valuesOf(var(rows, {.dims = {1}})),
                               valuesOf(var(columns, {.dims = {0}}))})
    for (int64_t i = 0; i < kLength; ++i) {
      Real exact =
          exactVar(valuesOf(restride(rows, {kLength}, {4}, i * kLength * 4)));
      ASSERT_NEAR(static_cast<double>(results[i] / exact), 1, 1e-5)
          << "position " << i;
    }
}

LARGE_PORTABLE_TEST(Accuracy, Float32VarWithAnOutlierInALongRow) {
  constexpr int kLength = 1'000'000;
  Array a = copyToHost(generate(Float32, {kLength}, temperature));
  for (int position : {0, 1, 4096, 65536, kLength / 2, kLength - 1}) {
    float usual = std::exchange(a.data<float>()[position], 0);
    Real exact = exactVar(valuesOf(a));
    EXPECT_TRUE(allNear(var(placed(a)), exact, 1e-5 * exact))
        << "position " << position;
    a.data<float>()[position] = usual;
  }
}

//===----------------------------------------------------------------------===//
// Signed zeros, NaN and ties
//===----------------------------------------------------------------------===//

PORTABLE_TEST(SignedZeros, MinusZeroIsBelowPlusZero) {
  forEachSquare(
      kFloatTypes, [](DType dtype, int64_t length, const Options &along) {
        EXPECT_TRUE(holdsSame(min(diagonal(dtype, length, -0.0, 0), along),
                              filled(dtype, {length}, -0.0)));
        EXPECT_TRUE(holdsSame(max(diagonal(dtype, length, 0, -0.0), along),
                              filled(dtype, {length}, 0)));
      });
}

PORTABLE_TEST(SignedZeros, TieForPositions) {
  forEachSquare(
      kWideFloats, [](DType dtype, int64_t length, const Options &along) {
        Array zeros = filled(Int64, {length}, 0);
        EXPECT_TRUE(
            holdsSame(argmin(diagonal(dtype, length, -0.0, 0), along), zeros));
        EXPECT_TRUE(
            holdsSame(argmax(diagonal(dtype, length, 0, -0.0), along), zeros));
      });
}

PORTABLE_TEST(SignedZeros, SumInventsNoPlusZero) {
  forEachSquare(
      kWideFloats, [](DType dtype, int64_t length, const Options &along) {
        EXPECT_TRUE(holdsSame(sum(filled(dtype, {length, length}, -0.0), along),
                              filled(dtype, {length}, -0.0)));
      });
}

PORTABLE_TEST(SignedZeros, AreFalse) {
  Array zeros = make(Float32, {-0.0, 0});
  EXPECT_TRUE(holdsScalar(any(zeros), Bool, false));
  EXPECT_TRUE(holdsScalar(count_nonzero(zeros), Int64, 0));
}

PORTABLE_TEST(Nan, PropagatesFromAnyPosition) {
  forEachSquare(kWideFloats,
                [](DType dtype, int64_t length, const Options &along) {
                  Array nans = filled(dtype, {length}, kNan),
                        positions = iota(Int64, {length});
                  // A NaN's sign must not matter, and it beats the infinities.
                  for (Real nan : {kNan, -kNan}) {
                    Array low = diagonal(dtype, length, nan, -kInf);
                    Array high = diagonal(dtype, length, nan, kInf);
                    EXPECT_TRUE(holdsSame(min(low, along), nans));
                    EXPECT_TRUE(holdsSame(max(high, along), nans));
                    EXPECT_TRUE(holdsSame(argmin(low, along), positions));
                    EXPECT_TRUE(holdsSame(argmax(high, along), positions));
                  }
                });
}

PORTABLE_TEST(Nan, FirstOneGivesThePosition) {
  Array a = generate(Float32, {100'000},
                     [](int64_t i) { return i >= 777 ? kNan : i; });
  EXPECT_TRUE(holdsScalar(argmin(a), Int64, 777));
  EXPECT_TRUE(holdsScalar(argmax(a), Int64, 777));
}

PORTABLE_TEST(Nan, SkippingIsNotASubstitutedInfinity) {
  forEachSquare(kWideFloats, [](DType dtype, int64_t length,
                                const Options &along) {
    Array positions = iota(Int64, {length});
    EXPECT_TRUE(holdsSame(
        nanargmax(diagonal(dtype, length, -kInf, kNan), along), positions));
    EXPECT_TRUE(holdsSame(nanargmin(diagonal(dtype, length, kInf, kNan), along),
                          positions));
  });
}

PORTABLE_TEST(Nan, IsTrue) {
  Array nans = filled(Float64, {3}, kNan);
  EXPECT_TRUE(holdsScalar(all(nans), Bool, true));
  EXPECT_TRUE(holdsScalar(count_nonzero(nans), Int64, 3));
}

PORTABLE_TEST(Nan, SliceEmptiedBySkippingGivesInitOrTheEmptyValueOrNan) {
  Array a = make(Float64, {2, 3}, {kNan, kNan, kNan, 2, kNan, 6});
  auto rows = [&](const Reduction &reduction, const std::optional<Expr> &init,
                  const Reals &expected) {
    return holds(reduction(a, {.dims = {1}, .init = init}), Float64, {2},
                 expected);
  };
  EXPECT_TRUE(rows(nansum, {}, {0, 8}));
  EXPECT_TRUE(rows(nanprod, {}, {1, 12}));
  EXPECT_TRUE(rows(nanmin, {}, {kNan, 2}));
  EXPECT_TRUE(rows(nanmax, {}, {kNan, 6}));
  EXPECT_TRUE(rows(nanmean, {}, {kNan, 4}));
  EXPECT_TRUE(rows(nanvar, {}, {kNan, 4}));
  EXPECT_TRUE(rows(nanstd, {}, {kNan, 2}));
  EXPECT_TRUE(rows(nansum, 5, {5, 13}));
  EXPECT_TRUE(rows(nanmax, 5, {5, 6}));
}

PORTABLE_TEST(Nan, SkippingTestsTheMappedValue) {
  auto root = [](const Expr &x) { return sqrt(x); };
  EXPECT_TRUE(
      holdsScalar(mapreduce(root, subtract, make(Float64, {-1, 81, -4, 16, -9}),
                            {.skip = Skip::Nan}),
                  Float64, 5));
}

PORTABLE_TEST(Ties, GoToTheEarliestPosition) {
  constexpr DType kTypes[] = {Bool, Int8, UInt64, Float16, Float32};
  forEachSquare(kTypes, [](DType dtype, int64_t length, const Options &along) {
    // Slice i is 0 before position i, and 1 from there on.
    bool alongRows = (*along.dims.listed())[0] == 1;
    Array steps = generate(dtype, {length, length}, [&](int64_t i) {
      return alongRows ? i % length >= i / length : i / length >= i % length;
    });
    EXPECT_TRUE(holdsSame(argmax(steps, along), iota(Int64, {length})));
    EXPECT_TRUE(holdsSame(argmin(steps, along), filled(Int64, {length}, 0)));
  });
}

LARGE_PORTABLE_TEST(Ties, GoToTheEarliestTaskWhateverTheMemoryOrder) {
  constexpr int64_t kLength = 3'000'000;
  Array a = generate(Float32, {kLength},
                     [](int64_t i) { return i % 700'000 == 600'000; });
  EXPECT_TRUE(holdsScalar(argmax(a), Int64, 600'000));
  Array reversed = restride(a, {kLength}, {-4}, (kLength - 1) * 4);
  EXPECT_TRUE(holdsScalar(argmax(reversed), Int64, kLength - 1 - 2'700'000));
}

} // namespace
} // namespace reduc::test
