// Results written to the caller's memory.

#include "GuardedMemory.h"

namespace reduc::test {
namespace {

using enum DType;
using Kind = Error::Kind;

PORTABLE_TEST(Out, IsWrittenAndReturned) {
  Array out = filled(Float64, {2}, kNan);
  Array result = sum(iota(Float64, {2, 3}), {.dims = {1}, .out = out});
  EXPECT_EQ(result.rawData(), out.rawData());
  EXPECT_TRUE(holds(out, Float64, {2}, {3, 12}));
}

PORTABLE_TEST(Out, OfAnExpressionMayOverlapWhatItReads) {
  Array a = iota(Int32, {4});
  evaluateInto(restride(a, {4}, {-4}, 12) * 10 + max(Expr(a)), a);
  EXPECT_TRUE(holds(a, Int32, {4}, {33, 23, 13, 3}));
}

PORTABLE_TEST(Out, MayHaveAnyStrides) {
  Array a = iota(Int32, {2, 300});
  Array expected = generate(Int32, {300}, [](int64_t i) { return 300 + i; });
  for (int stride : {8, -4, 5, -13}) {
    Array out = placed(Placement{Int32, {300}, {stride}}.allocate());
    max(a, {.dims = {0}, .out = out});
    EXPECT_TRUE(holdsSame(out, expected)) << "stride " << stride;
    EXPECT_TRUE(gapsAreUntouched(out)) << "stride " << stride;
  }
}

PORTABLE_TEST(Out, MayBeWiderThanTheResult) {
  Array bytes = make(Int8, {-3, -7});
  for (DType dtype : {Int16, Int64, Float32, Float64}) {
    Array out = filled(dtype, {}, 0);
    min(bytes, {.out = out});
    EXPECT_TRUE(holdsScalar(out, dtype, -7));
  }
}

PORTABLE_TEST(Out, ThatIsTooNarrowIsRefused) {
  for (auto [input, narrow] : {std::pair(Int64, Int32),
                               {Float64, Float32},
                               {Float32, Int64},
                               {Int64, UInt64}}) {
    Array a = iota(input, {3}), out = filled(narrow, {}, 42);
    EXPECT_TRUE(fails(Kind::Type,
                      {std::string(nameOf(input)), std::string(nameOf(narrow))},
                      [&] { sum(a, {.out = out}); }));
    EXPECT_TRUE(holdsScalar(out, narrow, 42));
  }
}

PORTABLE_TEST(Out, OfTheWrongShapeIsRefused) {
  Array a = iota(Int64, {2, 3, 4});
  // Not even a shape that the result would broadcast to.
  for (const Shape &shape :
       {Shape(4, 3), Shape(1, 3, 4), Shape(2, 3, 4), Shape(12)}) {
    Array out = filled(Int64, shape, 42);
    EXPECT_TRUE(fails(Kind::Shape, {shape.str(), "(3, 4)"},
                      [&] { sum(a, {.dims = {0}, .out = out}); }));
    EXPECT_TRUE(holdsSame(out, filled(Int64, shape, 42)));
  }
}

PORTABLE_TEST(Out, ThatIsReadOnlyIsRefused) {
  Array out = filled(Int64, {}, 42).readOnly();
  EXPECT_TRUE(fails(Kind::Value, {"read-only"},
                    [&] { sum(iota(Int64, {3}), {.out = out}); }));
  EXPECT_TRUE(holdsScalar(out, Int64, 42));
}

PORTABLE_TEST(Out, IsUntouchedAfterAnErrorInTheArguments) {
  Array a = iota(Float64, {2, 3}), out = filled(Float64, {3}, 42);
  EXPECT_TRUE(
      fails(Kind::Dims, {}, [&] { sum(a, {.dims = {5}, .out = out}); }));
  EXPECT_TRUE(fails(Kind::Shape, {}, [&] {
    sum(a, {.dims = {0}, .init = iota(Float64, {2}), .out = out});
  }));
  EXPECT_TRUE(fails(Kind::Value, {},
                    [&] { mean(a, {.dims = {0}, .init = 1, .out = out}); }));
  EXPECT_TRUE(fails(Kind::Empty, {}, [&] {
    max(iota(Float64, {0, 3}), {.dims = {0}, .out = out});
  }));
  EXPECT_TRUE(holds(out, Float64, {3}, {42, 42, 42}));
}

PORTABLE_TEST(Out, ThatOverlapsAnInputActsAsIfItWereACopy) {
  for (int64_t n : {3, 700}) {
    int64_t rowBytes = 8 * n;
    struct Overlap {
      int64_t stride, offset;
    };
    // The first row, the last one backwards, a column, and the diagonal.
    for (Overlap overlap : {Overlap{8, 0},
                            {-8, n * rowBytes - 8},
                            {rowBytes, 8},
                            {rowBytes + 8, 0}})
      for (int dim : {0, 1}) {
        Array a = iota(Int64, {n, n});
        Array expected = sum(a, {.dims = {dim}});
        Array out = restride(a, {n}, {overlap.stride}, overlap.offset);
        sum(a, {.dims = {dim}, .out = out});
        EXPECT_TRUE(holdsSame(out, expected))
            << "dim " << dim << ", stride " << overlap.stride;
      }
  }
}

PORTABLE_TEST(Out, MayBeItsInputTransposed) {
  Array a = iota(Int64, {40, 40});
  sum(a, {.dims = Dims::none(), .out = transposed(a)});
  EXPECT_TRUE(holdsSame(a, transposed(iota(Int64, {40, 40}))));
}

PORTABLE_TEST(Out, ThatIsAlsoInitContinuesInPlace) {
  for (int64_t rows : {0, 1, 5, 20'000}) {
    Array a = filled(Float64, {rows, 40}, 1), total = iota(Float64, {40});
    for (int pass = 0; pass < 3; ++pass)
      sum(a, {.dims = {0}, .init = total, .out = total});
    EXPECT_TRUE(holdsSame(total, generate(Float64, {40}, [&](int64_t i) {
                            return i + 3 * rows;
                          })));
  }
}

PORTABLE_TEST(Out, MayOverlapInitAtAnOffset) {
  Array memory = iota(Int64, {301});
  Array init = restride(memory, {300}, {8}),
        out = restride(memory, {300}, {8}, 8);
  sum(filled(Int64, {2, 300}, 10), {.dims = {0}, .init = init, .out = out});
  EXPECT_TRUE(
      holdsSame(out, generate(Int64, {300}, [](int64_t i) { return i + 20; })));
}

PORTABLE_TEST(Out, ThatOverlapsItselfIsRefused) {
  Array out = restride(filled(Int64, {4}, 0), {2, 2}, {8, 8});
  EXPECT_TRUE(fails(Error::Kind::Value, {"share memory"}, [&] {
    sum(iota(Int64, {2, 2, 2}), {.dims = {0}, .out = out});
  }));
}

} // namespace
} // namespace reduc::test
