// What is compiled once, and what is a run-time value.

#include "TestSupport.h"

namespace reduc::test {
namespace {

using enum DType;

int64_t compilations() { return cacheInfo().compilations; }

/// A sum that no earlier test, or repeat of this one, can have compiled.
auto freshSum() {
  static int unique = 1'000'000;
  return jit([never = ++unique](const Expr &x) {
    return sum(ifelse(x == never, 0, x), {.dims = {-1}});
  });
}

TEST(Cache, CountsAFirstCallAndNotASecond) {
  auto total = freshSum();
  CacheInfo before = cacheInfo();
  EXPECT_TRUE(holdsScalar(total(filled(Int32, {1000}, 1)), Int64, 1000));
  EXPECT_EQ(compilations(), before.compilations + 1);
  EXPECT_GT(cacheInfo().compileSeconds, before.compileSeconds);
  EXPECT_TRUE(holdsScalar(total(filled(Int32, {3001}, 2)), Int64, 6002));
  EXPECT_EQ(compilations(), before.compilations + 1);
}

TEST(Cache, AThousandShapesShareAFewKernels) {
  auto total = freshSum();
  std::vector<int32_t> ones(300 * 400, 1);
  int64_t before = compilations();
  for (int64_t i = 0; i < 1000; ++i) {
    // The moduli are coprime, so no shape repeats.
    int64_t rows = 1 + i * 7 % 293, columns = 1 + i * 11 % 397;
    ASSERT_TRUE(holdsSame(total(view(ones.data(), {rows, columns})),
                          filled(Int64, {rows}, columns)));
  }
  EXPECT_LE(compilations() - before, 48);
}

TEST(Cache, ScalarArgumentsAreRunTimeValues) {
  auto above = jit([](const Expr &x, const Expr &limit) {
    return count_nonzero(x > limit);
  });
  Array a = iota(Float32, {100});
  above(a, 0.0);
  int64_t before = compilations();
  for (int i = 0; i < 100; ++i)
    ASSERT_TRUE(holdsScalar(above(a, i + 0.5), Int64, 99 - i));
  EXPECT_EQ(compilations(), before);
}

TEST(Cache, ChangedCapturesAreNeitherStaleNorRecompiled) {
  Array a = filled(Int64, {100}, 1);
  int scale = 0, bonus = 0;
  auto map = [&](const Expr &x) { return x * scale; };
  auto op = [&](const Expr &p, const Expr &q) { return p + q + bonus; };
  // The first call's numbers are equal and neutral, which invites merging or
  // folding them.
  EXPECT_TRUE(holdsScalar(mapreduce(map, op, a), Int64, 0));
  int64_t before = compilations();
  for (scale = -3; scale <= 3; ++scale)
    for (bonus = -3; bonus <= 3; ++bonus)
      ASSERT_TRUE(
          holdsScalar(mapreduce(map, op, a), Int64, 100 * scale + 99 * bonus));
  EXPECT_EQ(compilations(), before);
}

TEST(Cache, InitAndDdofAreRunTimeValues) {
  Array a = make(Float64, {-3, 0, 0, 3});
  sum(a, {.init = 0.0});
  var(a, {.ddof = 0});
  int64_t before = compilations();
  for (double value : {1, 2, 3}) {
    EXPECT_TRUE(holdsScalar(sum(a, {.init = value}), Float64, value));
    EXPECT_TRUE(
        holdsScalar(var(a, {.ddof = value}), Float64, 18 / (4 - value)));
  }
  EXPECT_EQ(compilations(), before);
}

TEST(Cache, TellsOneArrayTwiceFromTwoArrays) {
  Array a = make(Int32, {1, 2}), b = make(Int32, {10, 30});
  Expr x = a, y = b;
  EXPECT_TRUE(holdsScalar(evaluate(sum(x * x - x)), Int64, 2));
  EXPECT_TRUE(holdsScalar(evaluate(sum(x * y - x)), Int64, 67));
  EXPECT_TRUE(holdsScalar(evaluate(sum(x * y - y)), Int64, 30));
}

TEST(Cache, ThreadCountDoesNotRecompile) {
  Array a = filled(Int32, {1 << 20}, 1);
  sum(a);
  int64_t before = compilations();
  for (int threads : {1, 2, 5}) {
    Context context{.threads = threads};
    EXPECT_TRUE(holdsScalar(sum(a, {.context = &context}), Int64, 1 << 20));
  }
  EXPECT_EQ(compilations(), before);
}

TEST(Cache, ProgramCompilesAheadOfItsFirstCall) {
  Array a = filled(Int32, {50, 300}, 1);
  Program program = freshSum().program(std::array{Expr(a)});
  // Only the layout counts: there is no memory behind all of this view.
  int32_t one = 1;
  int64_t before = compilations();
  program.compile(std::array{view(&one, a.shape())});
  EXPECT_EQ(compilations(), before + 1);
  EXPECT_TRUE(holdsSame(Program(program)(a).at(0), filled(Int64, {50}, 300)));
  EXPECT_EQ(compilations(), before + 1);
}

} // namespace
} // namespace reduc::test
