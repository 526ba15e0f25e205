// The C++ API from end to end. It fails if any result is not the one shown.

#include <reduc/reduc.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

using reduc::Array;
using reduc::Expr;

template <typename T>
static void expect(const char *what, const Array &result,
                   std::initializer_list<T> values) {
  const T *first = result.data<T>();
  if (std::equal(first, first + result.size(), values.begin(), values.end()))
    return;
  std::fprintf(stderr, "wrong result: %s\n", what);
  std::exit(1);
}

int main() {
  const float cells[] = {3, -4, 0, 6, 0, 8};
  Array a = reduc::view(cells, {2, 3});

  // The library's reducers.
  expect<float>("sum", reduc::sum(a, {.dims = {0}}), {9, -4, 8});
  expect<float>("init", reduc::sum(a, {.init = 100}), {113});
  expect<int64_t>("argmax", reduc::argmax(a, {.dims = {-1}}), {0, 2});

  // Strides are in bytes, so this is the transpose, with no copy.
  Array transposed = reduc::view(cells, {3, 2}, {4, 12});
  expect<float>("view", reduc::max(transposed, {.dims = {1}}), {6, 0, 8});

  // With `out` as its own init, a reduction continues in place.
  float totals[] = {1, 1};
  Array out = reduc::view(totals, {2});
  reduc::sum(a, {.dims = {1}, .init = out, .out = out});
  expect<float>("out", out, {0, 15});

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
  Array repeated = reduc::view(cells, {1'000'000, 6}, {0, 4});
  program.compile({{repeated}}, engine);
  expect<float>("context", program.run({{repeated}}, engine)[0], {-4});

  try {
    reduc::max(reduc::view(cells, {0}));
  } catch (const reduc::Error &error) {
    return error.kind() == reduc::Error::Kind::Empty ? 0 : 1;
  }
  return 1;
}
