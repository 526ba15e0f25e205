// Traced functions, and programs in IR.

#include "TestSupport.h"

#include <regex>

namespace reduc::test {
namespace {

using enum DType;
using Kind = Error::Kind;

Expr rowNorms(const Expr &x) { return sqrt(sum(x * x, {.dims = {1}})); }

TEST(Jit, TracesOnceForAnyTypeAndLayout) {
  int traces = 0;
  auto norms = jit([&](const Expr &x) {
    ++traces;
    return rowNorms(x);
  });
  EXPECT_TRUE(holds(norms(make(Float32, {2, 2}, {3, 4, 5, 12})), Float32, {2},
                    {5, 13}));
  EXPECT_TRUE(holds(norms(transposed(make(Float64, {2, 2}, {3, 5, 4, 12}))),
                    Float64, {2}, {5, 13}));
  EXPECT_TRUE(
      holds(norms(make(Int32, {1, 2, 1}, {3, 4})), Float64, {1, 1}, {5}));
  EXPECT_EQ(traces, 1);
}

TEST(Jit, ReturnsATuple) {
  auto stats = jit([](const Expr &x, const Expr &w) {
    Expr y = ifelse(x > 0, x * w, 0.0);
    return std::tuple(mean(y, {.dims = {0}}), max(y, {.dims = {0}}));
  });
  std::vector<Array> results =
      stats(make(Float32, {2, 2}, {1, -2, 3, 4}), make(Float32, {10, 100}));
  ASSERT_EQ(results.size(), 2U);
  EXPECT_TRUE(holds(results[0], Float32, {2}, {20, 200}));
  EXPECT_TRUE(holds(results[1], Float32, {2}, {30, 400}));
}

TEST(Jit, ResultsMayDifferInShapeOrRepeatOrBeAnArgument) {
  auto several = jit([](const Expr &x) {
    Expr total = sum(x);
    return std::tuple(total, argmax(x, {.dims = {1}}), min(x, {.dims = {0}}),
                      total, x);
  });
  Array a = make(Int32, {2, 3}, {1, 9, 2, 8, 0, 3});
  std::vector<Array> results = several(a);
  ASSERT_EQ(results.size(), 5U);
  EXPECT_TRUE(holdsScalar(results[0], Int64, 23));
  EXPECT_TRUE(holds(results[1], Int64, {2}, {1, 0}));
  EXPECT_TRUE(holds(results[2], Int32, {3}, {1, 0, 2}));
  EXPECT_TRUE(holdsScalar(results[3], Int64, 23));
  EXPECT_TRUE(holdsSame(results[4], a));
}

TEST(Jit, OneReductionFeedsAnother) {
  Array a = make(Float64, {2, 3}, {1, 2, 6, 10, 20, 30});
  auto deviation = jit([](const Expr &x) {
    return max(abs(x - mean(x, {.dims = {1}, .keepdims = true})),
               {.dims = {1}});
  });
  EXPECT_TRUE(holds(deviation(a), Float64, {2}, {3, 10}));
  auto nested = jit([](const Expr &x) { return min(sum(x, {.dims = {0}})); });
  EXPECT_TRUE(holdsScalar(nested(a), Float64, 11));
  auto seeded =
      jit([](const Expr &x) { return sum(x, {.dims = {1}, .init = max(x)}); });
  EXPECT_TRUE(holds(seeded(a), Float64, {2}, {39, 90}));
}

TEST(Jit, ReductionsOfDifferentArraysKeepTheirOwnShapes) {
  auto both =
      jit([](const Expr &x, const Expr &y) { return sum(x) * 100 + sum(y); });
  // The first pair would broadcast together, and the second would not.
  EXPECT_TRUE(holdsScalar(both(filled(Int32, {1}, 1), filled(Int32, {5}, 1)),
                          Int64, 105));
  EXPECT_TRUE(holdsScalar(both(filled(Int32, {3}, 1), filled(Int32, {5}, 1)),
                          Int64, 305));
}

TEST(Jit, NumbersAsArgumentsAdoptTypesAsLiteralsDo) {
  auto scaled = jit([](const Expr &x, const Expr &k) { return max(x * k); });
  Array a = make(Int8, {1, 3});
  EXPECT_TRUE(holdsScalar(scaled(a, 2), Int8, 6));
  EXPECT_TRUE(holdsScalar(scaled(a, 0.5), Float64, 1.5));
  EXPECT_TRUE(holdsScalar(scaled(a, Array::scalar(100)), Int32, 300));
  EXPECT_TRUE(
      fails(Kind::Overflow, {"1000", "int8"}, [&] { scaled(a, 1000); }));
}

TEST(Jit, FreezesCapturedNumbers) {
  int factor = 2;
  auto scaled = jit([&](const Expr &x) { return sum(x * factor); });
  factor = 3;
  EXPECT_TRUE(holdsScalar(scaled(iota(Int32, {4})), Int64, 12));
}

TEST(Jit, KeepsCapturedArraysAlive) {
  auto weighted =
      jit([](const Expr &x) { return sum(x * make(Int32, {1, 10, 100})); });
  EXPECT_TRUE(holdsScalar(weighted(make(Int32, {3, 2, 1})), Int64, 123));
}

TEST(Jit, RecoversFromABadCall) {
  auto norms = jit(rowNorms);
  EXPECT_TRUE(fails(Kind::Dims, {"1"}, [&] { norms(iota(Float32, {3})); }));
  EXPECT_TRUE(holds(norms(make(Float32, {1, 2}, {3, 4})), Float32, {1}, {5}));
}

TEST(EvaluateAll, GivesANewArrayForEachExpression) {
  Array a = iota(Int32, {3});
  Expr total = sum(Expr(a));
  std::vector<Array> results = evaluateAll({{total, a, total - a}});
  ASSERT_EQ(results.size(), 3U);
  EXPECT_TRUE(holdsScalar(results[0], Int64, 3));
  EXPECT_TRUE(holdsSame(results[1], a));
  EXPECT_NE(results[1].rawData(), a.rawData());
  EXPECT_TRUE(holds(results[2], Int64, {3}, {3, 2, 1}));
  EXPECT_TRUE(evaluateAll({}).empty());
}

TEST(Function, IsBuiltAtRunTime) {
  std::vector<Expr> arguments;
  Expr total = 0;
  for (unsigned i = 0; i < 5; ++i) {
    total = total + Expr::argument(i);
    arguments.emplace_back(filled(Int32, {3}, i));
  }
  Function function({Reduction::named("sum")(total)}, 5);
  EXPECT_TRUE(holdsScalar(function.run(arguments).at(0), Int64, 30));
  arguments.pop_back();
  EXPECT_TRUE(fails(Kind::Value, {"5", "4"}, [&] { function.run(arguments); }));
}

TEST(Function, ArgumentHasNoValueOutsideIt) {
  EXPECT_TRUE(fails(Kind::Value, {"argument"},
                    [] { evaluate(Expr::argument(0) + 1); }));
}

TEST(Function, SharedSubexpressionsAreNotExpanded) {
  // As a tree, this has 2^60 leaves.
  Expr doubled = make(Int64, {1, 2});
  for (int i = 0; i < 60; ++i)
    doubled = doubled + doubled;
  EXPECT_TRUE(holdsScalar(evaluate(sum(doubled)), Int64, 0x3p60));
}

class Programs : public testing::Test {
protected:
  std::array<Array, 1> arguments{make(Float32, {2, 2}, {3, 4, 5, 12})};
  Program norms = jit(rowNorms).program(std::array{Expr(arguments[0])});
};

TEST_F(Programs, RunOnAnyShapeOfTheirRank) {
  EXPECT_EQ(norms.numResults(), 1U);
  EXPECT_TRUE(holds(norms(arguments[0]).at(0), Float32, {2}, {5, 13}));
  EXPECT_TRUE(holds(norms(filled(Float32, {3, 100}, 2)).at(0), Float32, {3},
                    {20, 20, 20}));
}

TEST_F(Programs, RefuseOtherArguments) {
  EXPECT_TRUE(fails(Kind::Type, {"int8", "float32"},
                    [&] { norms(iota(Int8, {2, 2})); }));
  EXPECT_TRUE(fails(Kind::Shape, {"(2, 2, 2)"},
                    [&] { norms(iota(Float32, {2, 2, 2})); }));
  EXPECT_TRUE(fails(Kind::Value, {"1", "2"},
                    [&] { norms(arguments[0], arguments[0]); }));
}

TEST_F(Programs, WriteIntoAnOverlappingOut) {
  norms.runInto(arguments, std::array{restride(arguments[0], {2}, {4}, 8)});
  EXPECT_TRUE(holds(arguments[0], Float32, {2, 2}, {3, 4, 5, 13}));
}

TEST_F(Programs, ParseTheirOwnText) {
  Program parsed = Program::parse(norms.emit(Program::Text::Mlir, arguments));
  EXPECT_TRUE(holds(parsed(arguments[0]).at(0), Float32, {2}, {5, 13}));
}

TEST_F(Programs, EmitLlvmAndAssembly) {
  EXPECT_NE(norms.emit(Program::Text::Llvm, arguments).find("llvm.sqrt"),
            std::string::npos);
  EXPECT_NE(norms.emit(Program::Text::Asm, arguments).find("sqrt"),
            std::string::npos);
}

TEST(Parse, ErrorsNameTheFileAndLine) {
  EXPECT_TRUE(fails(Kind::Parse, {"broken.mlir:2"}, [] {
    Program::parse("\nfunc.func @f(%a: nonsense)",
                   {.entry = "", .fileName = "broken.mlir"});
  }));
}

TEST(Parse, Literals) {
  EXPECT_TRUE(holds(parseLiteral("dense<[[1, -2]]> : tensor<1x2xi32>"), Int32,
                    {1, 2}, {1, -2}));
  EXPECT_TRUE(holds(parseLiteral("dense<200> : tensor<3xui8>"), UInt8, {3},
                    {200, 200, 200}));
  EXPECT_TRUE(holds(parseLiteral("dense<[true, false, true]> : tensor<3xi1>"),
                    Bool, {3}, {1, 0, 1}));
  EXPECT_TRUE(holdsScalar(parseLiteral("0.5 : f32"), Float32, 0.5));
  EXPECT_TRUE(fails(Kind::Parse, {}, [] { parseLiteral("dense<[1, 2"); }));
}

TEST(Jit, NumbersComputedFromNumbersDoNotWrap) {
  Array x = make(UInt8, {0, 10, 100, 200});
  auto above =
      jit([](const Expr &x, const Expr &t) { return count_nonzero(x > -t); });
  auto capped =
      jit([](const Expr &x, const Expr &t) { return max(minimum(x, 2 * t)); });
  EXPECT_TRUE(holdsScalar(above(x, 5), Int64, 4));
  EXPECT_TRUE(holdsScalar(capped(x, 150), Int64, 200));
  EXPECT_TRUE(holdsScalar(capped(make(Float32, {400}), 150), Float32, 300));
}

TEST(Jit, TracingAgainCompilesNothing) {
  Array x = make(Float64, {1, 2}, {3, 4});
  jit(rowNorms)(x);
  int64_t before = cacheInfo().compilations;
  EXPECT_TRUE(holds(jit(rowNorms)(x), Float64, {1}, {5}));
  EXPECT_EQ(cacheInfo().compilations, before);
}

TEST(Jit, RefusesAContextThatItWouldIgnore) {
  Context context;
  EXPECT_TRUE(fails(Kind::Value, {"context"},
                    [&] { sum(Expr::argument(0), {.context = &context}); }));
}

TEST(Program, TakesAStateOfManySums) {
  constexpr int kFields = 24;
  auto list = [](const std::string &pattern, const char *separator) {
    std::string text;
    for (int field = 0; field < kFields; ++field)
      text +=
          (field > 0 ? separator : "") +
          std::regex_replace(pattern, std::regex("#"), std::to_string(field));
    return text;
  };
  std::string scalars = list("f64", ", "), tensors = list("tensor<f64>", ", ");
  auto program = Program::parse(
      "func.func @f(%a: tensor<?xf64>) -> (" + tensors + ") {" +
      list("%r#", ", ") +
      " = reduc.reduce %a dims [0] map(%x: f64) { reduc.yield " +
      list("%x", ", ") + " : " + scalars + " } combine(" +
      list("%p#: f64", ", ") + ", " + list("%q#: f64", ", ") + ") {" +
      list("%s# = arith.addf %p#, %q# : f64", " ") + " reduc.yield " +
      list("%s#", ", ") + " : " + scalars + " } : tensor<?xf64> -> " + tensors +
      " return " + list("%r#", ", ") + " : " + tensors + " }");
  std::vector<Array> sums = program(filled(Float64, {100}, 2));
  ASSERT_EQ(sums.size(), kFields);
  for (const Array &total : sums)
    EXPECT_TRUE(holdsScalar(total, Float64, 200));
}

TEST(Program, SkippingKeepsASumAccurateBesideAFieldWithNoIdentity) {
  auto program = Program::parse(R"(
    func.func @f(%a: tensor<?xf32>) -> (tensor<f32>, tensor<f32>) {
      %sum, %first = reduc.reduce %a dims [0] associative
        map(%x: f32) {
          %keep = arith.cmpf ord, %x, %x : f32
          reduc.yield %x, %x if %keep : f32, f32
        }
        combine(%s: f32, %p: f32, %t: f32, %q: f32) {
          %u = arith.addf %s, %t : f32
          reduc.yield %u, %p : f32, f32
        } : tensor<?xf32> -> tensor<f32>, tensor<f32>
      return %sum, %first : tensor<f32>, tensor<f32>
    })");
  const float tenth = 0.1F;
  constexpr int64_t kCount = 400'000;
  Real exact = Real{tenth} * kCount;
  EXPECT_TRUE(allNear(program(view(&tenth, {kCount}, {0}))[0], exact,
                      sumBound(Float32, exact)));
}

TEST(Jit, RefusesAValueFromAnotherTrace) {
  auto outer = [](const Expr &x) {
    jit([&](const Expr &z) { return z - x; });
    return x;
  };
  EXPECT_TRUE(
      fails(Error::Kind::Value, {"another trace"}, [&] { jit(outer); }));
}

} // namespace
} // namespace reduc::test
