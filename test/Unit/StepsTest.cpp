// The answer does not depend on the chunks. Random calls are taken apart and
// run over random boxes, which merge in a random tree.
//
// REDUC_TEST_SEED and REDUC_TEST_CASES act as in DifferentialTest.cpp.

#include "RandomCase.h"

namespace reduc::test {
namespace {

using Kind = Error::Kind;

/// The indices from `begin` up to `end` along `dim`, of `array` as it is
/// broadcast to `space`.
Array sliced(const Array &array, const Shape &space, int dim, int64_t begin,
             int64_t end) {
  int own = dim + array.rank() - static_cast<int>(space.size());
  if (own < 0 || array.shape()[own] != space[dim])
    return array;
  Shape shape = array.shape();
  shape[own] = end - begin;
  return restride(array, shape, array.strides(),
                  begin < end ? begin * array.strides()[own] : 0);
}

Shape spaceOf(const std::vector<Array> &inputs) {
  Shape space;
  for (const Array &input : inputs) {
    while (std::ssize(space) < input.rank())
      space = inserted(space, 0, 1);
    size_t dim = space.size() - input.rank();
    for (int64_t extent : input.shape()) {
      space[dim] = extent == 1 ? space[dim] : extent;
      ++dim;
    }
  }
  return space;
}

/// An engine that cuts its arrays at random.
class Engine {
public:
  Engine(const Steps &steps, uint64_t seed) : steps(steps), random(seed) {
    for (const Steps::Value &value : steps.values)
      values.push_back(value.given);
  }

  std::vector<Array> run() {
    for (const Steps::Call &call : steps.calls)
      runCall(call);
    std::vector<Array> results;
    for (const auto &[value, mask, timeUnit] : steps.results) {
      Array result =
          mask ? values[value]->withMask(*values[*mask]) : *values[value];
      results.push_back(timeUnit ? result.asTimes(*timeUnit) : result);
    }
    return results;
  }

private:
  std::vector<Array> arraysOf(const std::vector<Steps::Use> &uses) const {
    std::vector<Array> arrays;
    for (auto [value, rank] : uses) {
      Array array = *values[value];
      while (array.rank() < rank)
        array = restride(array, inserted(array.shape(), array.rank(), 1),
                         inserted(array.strides(), array.rank(), 0));
      arrays.push_back(array);
    }
    return arrays;
  }

  void runCall(const Steps::Call &call) {
    // As a worker gets it.
    Step step = Step::parse(call.step.text());
    Step::Operands operands{arraysOf(call.inputs), arraysOf(call.inits)};
    for (size_t scalar : call.scalars)
      operands.scalars.push_back(*values[scalar]);

    std::span<const int> dims = call.reducedDims;
    if (!dims.empty() && step.order() != Order::Commutative)
      dims = dims.first(1);
    std::vector<Array> results =
        dims.empty() || random.oneIn(10)
            ? step.run(operands)
            : step.finish(
                  reduceBox(step, operands, dims, random.between(0, 3)),
                  {.inits = operands.inits, .scalars = operands.scalars});
    ASSERT_EQ(results.size(), call.results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      EXPECT_EQ(results[i].dtype(), steps.values[call.results[i]].dtype);
      EXPECT_EQ(results[i].shape(), steps.values[call.results[i]].shape);
      values[call.results[i]] = results[i];
    }
  }

  /// Cuts the box in two, up to `depth` times over. A part may be empty.
  Partial reduceBox(const Step &step, const Step::Operands &box,
                    std::span<const int> dims, int64_t depth,
                    const Partial *before = nullptr) {
    if (depth == 0)
      return step.reduce(box, before);
    Shape space = spaceOf(box.inputs);
    int dim = random.pick(dims);
    int64_t cut = random.oneIn(6) ? random.pick<int64_t>({0, space[dim]})
                                  : random.between(0, space[dim]);
    auto reducePart = [&](int64_t begin, int64_t end, const Partial *from) {
      Step::Operands part = box;
      for (Array &input : part.inputs)
        input = sliced(input, space, dim, begin, end);
      return reduceBox(step, part, dims, depth - 1, from);
    };
    Partial earlier = reducePart(0, cut, before);
    if (step.order() == Order::Fold)
      return reducePart(cut, space[dim], &earlier);
    return step.merge(earlier, reducePart(cut, space[dim], nullptr), dim,
                      {.scalars = box.scalars});
  }

  const Steps &steps;
  Random random;
  std::vector<std::optional<Array>> values;
};

std::vector<Array> inChunks(const std::vector<Expr> &exprs, uint64_t seed) {
  return Engine(stepsOf(exprs), seed).run();
}

/// A result that may round is held to the oracle's bounds, and any other to
/// the answer in one piece.
void checkResult(const RandomCase &drawn, const RandomCall &call,
                 const Array &result, const Array &whole) {
  EXPECT_EQ(result.timeUnit(), whole.timeUnit());
  if (!call.query || !isRounded(call.query->kind, call.query->x->dtype())) {
    EXPECT_TRUE(holdsSame(result, whole));
    return;
  }
  ASSERT_EQ(result.dtype(), whole.dtype());
  ASSERT_EQ(result.shape(), whole.shape());
  std::vector<Interval> allowed =
      *predict(*call.query, drawn.reducedDims << (drawn.isBinned ? 1 : 0));
  Reals values = valuesOf(result);
  for (size_t i = 0; i < values.size(); ++i)
    ASSERT_TRUE(allowed[i].contains(values[i]))
        << "element " << i << " is " << toString(values[i]) << ", not from "
        << toString(allowed[i].low) << " to " << toString(allowed[i].high);
}

void checkCase(const RandomCase &drawn, uint64_t seed) {
  std::vector<Expr> exprs;
  exprs.reserve(drawn.calls.size());
  for (const RandomCall &call : drawn.calls)
    exprs.push_back(*call.expr);
  std::vector<Array> whole, results;
  try {
    whole = evaluateAll(exprs);
  } catch (const Error &error) {
    EXPECT_TRUE(fails(error.kind(), {}, [&] { inChunks(exprs, seed); }));
    return;
  }
  ASSERT_NO_THROW(results = inChunks(exprs, seed));
  for (size_t i = 0; i < whole.size(); ++i)
    checkResult(drawn, drawn.calls[i], results.at(i), whole[i]);
}

/// Runs this test's share of the cases, which is given in hundredths.
void runCases(Over over, Scale scale, uint64_t share) {
  uint64_t total = setting("REDUC_TEST_CASES", OnGpu::isActive() ? 8 : 36);
  uint64_t first = setting("REDUC_TEST_SEED", 1);
  uint64_t count = std::max<uint64_t>(total * share / 100, 1);
  for (uint64_t seed = first; seed < first + count; ++seed) {
    RandomCase drawn(Random(seed).next(), scale, over);
    SCOPED_TRACE("REDUC_TEST_SEED=" + std::to_string(seed) + "\n" +
                 drawn.description);
    checkCase(drawn, seed);
  }
}

PORTABLE_TEST(RandomChunks, SmallArrays) {
  runCases(Over::Dims, Scale::Small, 50);
}
PORTABLE_TEST(RandomChunks, Bins) { runCases(Over::Bins, Scale::Small, 26); }
TEST(RandomChunks, Blocks) { runCases(Over::Dims, Scale::Blocks, 14); }
TEST(RandomChunks, BinsInBlocks) { runCases(Over::Bins, Scale::Blocks, 8); }
TEST(RandomChunks, Elementwise) { runCases(Over::Elements, Scale::Small, 2); }

Step stepOf(const Expr &expr) { return stepsOf({&expr, 1}).calls.at(0).step; }

TEST(Steps, OrderSaysHowChunksMayBeCut) {
  Expr x = iota(DType::UInt32, {4}), keys = filled(DType::Int32, {4}, 0);
  Options associative{.order = Order::Associative};
  EXPECT_EQ(stepOf(sum(x)).order(), Order::Commutative);
  EXPECT_EQ(stepOf(argmax(x)).order(), Order::Commutative);
  EXPECT_EQ(stepOf(groupby(keys, agg::sum(x), 2)).order(), Order::Commutative);
  EXPECT_EQ(stepOf(reduce(composeAffine, x, associative)).order(),
            Order::Associative);
  EXPECT_EQ(stepOf(reduce(subtract, x)).order(), Order::Fold);
}

TEST(Steps, TextHoldsNoExtentAndNoNumber) {
  auto textOf = [](const Array &x, int init) {
    return stepOf(sum(Expr(x), {.dims = 0, .init = init})).text();
  };
  EXPECT_EQ(textOf(iota(DType::Int32, {3, 4}), 1),
            textOf(transposed(iota(DType::Int32, {500, 70})), 2));
}

TEST(Steps, NoArrayIsRead) {
  // A read would crash.
  std::shared_ptr<void> end = allocateGuarded(0, /*flushWithEnd=*/true);
  Expr x = Array(end.get(), DType::Float32, {int64_t{1} << 40, 3});
  Expr spread = max(abs(x - mean(x, {.dims = 0})), {.dims = 0});
  Steps steps = stepsOf({&spread, 1});
  ASSERT_EQ(steps.calls.size(), 2);
  EXPECT_EQ(steps.calls[1].reducedDims, std::vector{0});
  EXPECT_EQ(steps.values[steps.results[0].value].shape, Shape{3});
}

TEST(Steps, OneReductionFeedsAnother) {
  Expr x = generate(DType::Int32, {6, 7}, [](int64_t i) { return i * i % 11; });
  std::vector<Expr> exprs{sum(x - min(x, {.dims = 0}), {.dims = 1}),
                          x == max(x)};
  std::vector<Array> whole = evaluateAll(exprs), results = inChunks(exprs, 1);
  EXPECT_TRUE(holdsSame(results[0], whole[0]));
  EXPECT_TRUE(holdsSame(results[1], whole[1]));
}

TEST(Steps, PositionsPassThirtyTwoBits) {
  Array peak = make(DType::UInt8, {0, 9, 0});
  Step step = stepOf(argmax(Expr(peak)));
  Partial zeros = step.reduce({{filled(DType::UInt8, {4}, 0)}});
  for (int doubling = 0; doubling < 31; ++doubling)
    zeros = step.merge(zeros, zeros, 0, {});
  Partial whole = step.merge(zeros, step.reduce({{peak}}), 0, {});
  EXPECT_TRUE(holdsScalar(step.finish(whole, {})[0], DType::Int64, 0x1p33 + 1));
}

TEST(Steps, FloatSumsDoNotDriftOverManyChunks) {
  Array one = make(DType::Float32, Reals{1});
  Step step = stepOf(sum(Expr(one)));
  Partial chunk = step.reduce({{one}});
  Partial whole = step.reduce({{make(DType::Float32, Reals{0x1p24})}});
  for (int count = 0; count < 1000; ++count)
    whole = step.merge(whole, chunk, 0, {});
  EXPECT_TRUE(
      holdsScalar(step.finish(whole, {})[0], DType::Float32, 0x1p24 + 1000));
}

TEST(Steps, BinsOfFloat32AddInFloat64) {
  Array x = make(DType::Float32, {0x1p24, 1, 1, 1, 1, 1, 1});
  Expr total = groupby(filled(DType::Int32, {7}, 0), agg::sum(x), 1);
  for (uint64_t seed = 0; seed < 3; ++seed)
    EXPECT_TRUE(
        holds(inChunks({total}, seed)[0], DType::Float32, {1}, {0x1p24 + 6}));
}

TEST(Steps, OnlyEmptyChunksHaveNoMaximum) {
  Array none = make(DType::Int32, Reals{});
  Step step = stepOf(max(Expr(iota(DType::Int32, {3}))));
  Partial empty = step.reduce({{none}});
  EXPECT_TRUE(fails(Kind::Empty, {},
                    [&] { step.finish(step.merge(empty, empty, 0, {}), {}); }));
}

TEST(Steps, RefuseCutsThatWouldChangeTheAnswer) {
  Array x = iota(DType::UInt32, {2, 3});
  Step fold = stepOf(reduce(subtract, Expr(x)));
  Partial folded = fold.reduce({{x}});
  EXPECT_TRUE(fails(Kind::Value, {"a fold cannot merge"},
                    [&] { fold.merge(folded, folded, 0, {}); }));

  auto earlier = [](const Expr &p, const Expr &) { return p; };
  Step inOrder =
      stepOf(reduce(earlier, Expr(x), {.order = Order::Associative}));
  Partial part = inOrder.reduce({{x}});
  EXPECT_TRUE(fails(Kind::Value, {"along dim 0, but not along 1"},
                    [&] { inOrder.merge(part, part, 1, {}); }));
  EXPECT_TRUE(fails(Kind::Value, {"only a fold"},
                    [&] { inOrder.reduce({{x}}, &part); }));
}

TEST(Steps, RefuseBoxesThatDoNotTouch) {
  Array x = iota(DType::Int32, {2, 3});
  Step step = stepOf(sum(Expr(x), {.dims = 0}));
  Partial wide = step.reduce({{x}});
  Partial narrow = step.reduce({{iota(DType::Int32, {2, 1})}});
  EXPECT_TRUE(fails(Kind::Shape, {"(2, 3)", "(2, 1)"},
                    [&] { step.merge(wide, narrow, 0, {}); }));
  for (int dim : {-1, 1, 2})
    EXPECT_TRUE(fails(Kind::Shape, {"do not touch"},
                      [&] { step.merge(wide, wide, dim, {}); }));
}

TEST(Steps, RefuseWhatIsNotTheirs) {
  Array x = iota(DType::Int32, {3});
  Step step = stepOf(sum(Expr(x)));
  Partial other = stepOf(argmax(Expr(x))).reduce({{x}});
  EXPECT_THROW(step.finish(other, {}), Error);
  EXPECT_THROW(step.merge(other, other, 0, {}), Error);
  EXPECT_THROW(step.reduce({}), Error);
  EXPECT_TRUE(fails(Kind::Type, {"float32"},
                    [&] { step.reduce({{iota(DType::Float32, {3})}}); }));
  EXPECT_TRUE(fails(Kind::Value, {"this step has no"},
                    [&] { stepOf(abs(Expr(x))).reduce({{x}}); }));
  EXPECT_TRUE(fails(Kind::Parse, {}, [] { Step::parse("no IR"); }));
  EXPECT_TRUE(fails(Kind::Parse, {"not the text of a step"},
                    [] { Step::parse("module {}"); }));
}

} // namespace
} // namespace reduc::test
