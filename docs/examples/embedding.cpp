// The C++ API from end to end. It fails if any result is not the one shown.

#include <reduc/reduc.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>

using reduc::Array;
using reduc::Expr;

static void require(const char *what, bool holds) {
  if (holds)
    return;
  std::fprintf(stderr, "wrong result: %s\n", what);
  std::exit(1);
}

template <typename T>
static void expect(const char *what, const Array &result,
                   std::initializer_list<T> values) {
  const T *first = result.data<T>();
  require(what, std::equal(first, first + result.size(), values.begin(),
                           values.end()));
}

static const float kCells[] = {3, -4, 0, 6, 0, 8};

static void reductions(const Array &a) {
  expect<float>("sum", reduc::sum(a, {.dims = {0}}), {9, -4, 8});
  expect<float>("init", reduc::sum(a, {.init = 100}), {113});
  expect<int64_t>("argmax", reduc::argmax(a, {.dims = {-1}}), {0, 2});
  expect<float>("where", reduc::min(a, {.where = Expr(a) > 0}), {3});

  // Strides are in bytes, so this is the transpose, with no copy.
  Array transposed = reduc::view(kCells, {3, 2}, {4, 12});
  expect<float>("view", reduc::max(transposed, {.dims = {1}}), {6, 0, 8});

  // With `out` as its own init, a reduction continues in place.
  float totals[] = {1, 1};
  Array out = reduc::view(totals, {2});
  reduc::sum(a, {.dims = {1}, .init = out, .out = out});
  expect<float>("out", out, {0, 15});
}

static void missingValues(const Array &a) {
  // As Arrow has it: a set bit is an element that is present.
  const uint8_t bitmap = 0b011'111;
  Array holed = a.withValidity(Array::bits(&bitmap, 0, a.shape()));
  expect<float>("skipped", reduc::max(holed, {.dims = {1}}), {3, 6});

  Array strict = reduc::max(holed, {.dims = {1}, .skip = reduc::Skip::None});
  require("unskipped", !strict.isMissing({0}) && strict.isMissing({1}));
  expect<float>("fill",
                reduc::sum(holed, {.dims = {1}, .minCount = 3, .fill = 99}),
                {-1, 99});

  const int64_t ticks[] = {20, reduc::kNaT, 10};
  expect<int64_t>("times", reduc::nanmin(reduc::view(ticks, {3}).asTimes(0)),
                  {10});
}

static void expressions(const Array &a) {
  // An op of your own needs no identity. Declare what may be assumed of it.
  auto same = [](const Expr &x) { return x; };
  auto lastNonzero = [](const Expr &p, const Expr &q) {
    return ifelse(q, q, p);
  };
  expect<float>(
      "mapreduce",
      reduc::mapreduce(same, lastNonzero, a,
                       {.dims = {1}, .order = reduc::Order::Associative}),
      {-4, 8});

  // Traced once, and compiled once for each layout class.
  auto norms = reduc::jit(
      [](const Expr &x) { return sqrt(reduc::sum(x * x, {.dims = {1}})); });
  expect<float>("jit", norms(a), {5, 10});

  // Both come from one pass over memory.
  Expr y = clip(a, 0, 5);
  std::vector<Array> both =
      reduc::evaluateAll({{reduc::sum(y), reduc::max(y)}});
  expect<float>("fused sum", both[0], {13});
  expect<float>("fused max", both[1], {5});

  float centred[6];
  Array out = reduc::view(centred, a.shape());
  reduc::evaluateInto(y - reduc::mean(y, {.dims = {0}}), out);
  expect<float>("evaluateInto", out, {-1, 0, -2.5, 1, 0, 2.5});
}

static void aggregates(const Array &a) {
  namespace agg = reduc::agg;
  const int32_t labels[] = {10, 20, 30};
  Array ids = reduc::view(labels, {3});
  std::vector<Array> best = reduc::evaluateAll(reduc::reduceAll(
      {{agg::max_n(a, 2), agg::where(agg::max(a), ids)}}, {.dims = {1}}));
  expect<float>("max_n", best[0], {3, 0, 8, 6});
  expect<int32_t>("where", best[1], {10, 30});
}

static void weightedCovariance() {
  using Tuple = reduc::Reducer::Tuple;
  enum : uint8_t { Weight, MeanX, MeanY, Comoment };
  reduc::Reducer covariance{
      .map = [](const Tuple &in) { return Tuple{in[2], in[0], in[1], 0.0}; },
      .combine =
          [](const Tuple &p, const Tuple &q) {
            Expr weight = p[Weight] + q[Weight];
            Expr share = ifelse(weight == 0, 0, q[Weight] / weight);
            Expr dx = q[MeanX] - p[MeanX], dy = q[MeanY] - p[MeanY];
            return Tuple{weight, p[MeanX] + dx * share, p[MeanY] + dy * share,
                         p[Comoment] + q[Comoment] +
                             dx * dy * p[Weight] * share};
          },
      .finish = [](const Tuple &s) { return Tuple{s[Comoment] / s[Weight]}; },
      .empty = {NAN},
      .order = reduc::Order::Commutative};

  // The last row holds a NaN, and so is skipped.
  const double xs[] = {1, 2, 5, 7}, ys[] = {2, 6, 2, NAN}, ws[] = {1, 2, 1, 9};
  Array x = reduc::view(xs, {4}), y = reduc::view(ys, {4}),
        w = reduc::view(ws, {4});
  Array c = reduc::evaluate(reduc::reduce(covariance({x, y, w})));
  require("covariance", std::abs(c.at<double>() + 1) < 1e-14);
}

static void binsAndAccumulators() {
  namespace agg = reduc::agg;
  const int32_t kinds[] = {2, 0, 2, 0, 1}, years[] = {7, 8, 9};
  const float amounts[] = {2, 50, 4, 60, 1};
  Array keys = reduc::view(kinds, {3}), prices = reduc::view(amounts, {3}),
        ages = reduc::view(years, {3});

  // No row has the key 1.
  Array means = reduc::evaluate(reduc::groupby(keys, agg::mean(prices), 3));
  require("groupby", means.at<float>({0}) == 50 &&
                         std::isnan(means.at<float>({1})) &&
                         means.at<float>({2}) == 3);

  reduc::Axis across{
      .pixels = 2, .range = reduc::Range{1, 100}, .scale = reduc::Scale::Log},
      up{.pixels = 1};
  Array image = reduc::evaluate(
      reduc::points(prices, ages, agg::by(keys, agg::count(), 3), across, up));
  expect<int64_t>("points", image, {0, 0, 2, 1, 0, 0});

  // Two partitions, of which the later could be in another process.
  auto dearest = [](const Expr &k, const Expr &p) {
    return reduc::groupby(k, agg::where(agg::max(p)), 3);
  };
  reduc::Accumulator early(dearest), late(dearest);
  early.update(keys, prices);
  late.update(reduc::view(kinds + 3, {2}), reduc::view(amounts + 3, {2}));
  early.merge(reduc::Accumulator::deserialize(late.serialize()));
  expect<int64_t>("accumulator", early.result()[0], {3, 4, 2});
}

static void programs(const Array &a) {
  // The same compiler, from IR.
  auto program = reduc::Program::parse(R"mlir(
    func.func @smallest(%a: tensor<?x?xf32>) -> tensor<f32> {
      %r = reduc.reduce %a dims [0, 1] combine { arith.minimumf }
          : tensor<?x?xf32> -> tensor<f32>
      return %r : tensor<f32>
    })mlir");
  expect<float>("parse", program(a)[0], {-4});

  // An engine can bring its own threads and memory, and compile ahead of time.
  reduc::Context engine;
  engine.parallelFor = [](int64_t count, const auto &task) {
    auto everyOther = [&](int64_t first) {
      for (int64_t index = first; index < count; index += 2)
        task(index);
    };
    std::jthread helper(everyOther, 1);
    everyOther(0);
  };
  engine.allocate = [](size_t bytes) {
    return std::shared_ptr<void>(std::malloc(bytes), std::free);
  };
  Array repeated = reduc::view(kCells, {1'000'000, 6}, {0, 4});
  program.compile({{repeated}}, engine);
  expect<float>("context", program.run({{repeated}}, engine)[0], {-4});
}

static void onGpu(const Array &a) {
  // Memory that is there already needs only `view(...).onDevice(0)`.
  reduc::Context context{.stream = nullptr};
  Array there = reduc::copyToDevice(a, 0, context);

  // Both calls are queued, and only the copy back waits for them.
  Array sums = reduc::sum(there, {.dims = {0}, .context = &context});
  Array shares = reduc::evaluate(Expr(there) / sums, context);
  expect<float>("gpu", reduc::copyToHost(shares, context),
                {3 / 9.0F, 1, 0, 6 / 9.0F, 0, 1});
}

int main() {
  Array a = reduc::view(kCells, {2, 3});
  reductions(a);
  missingValues(a);
  expressions(a);
  aggregates(a);
  weightedCovariance();
  binsAndAccumulators();
  programs(a);
  if (reduc::numDevices() > 0)
    onGpu(a);

  try {
    reduc::max(reduc::view(kCells, {0}));
  } catch (const reduc::Error &error) {
    return error.kind() == reduc::Error::Kind::Empty ? 0 : 1;
  }
  return 1;
}
