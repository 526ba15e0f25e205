// Takes the mean of each column of a table with gaps, and shows each step: the
// IR, the plan, the result and the speed. It fails if the result is wrong.

#include <reduc/reduc.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>

namespace {

constexpr int64_t kRows = 8192, kColumns = 4096;

/// Readings that warm up from column to column, a tenth of them missing.
reduc::Array makeTable() {
  auto table = reduc::Array::empty(reduc::DType::Float32, {kRows, kColumns});
  std::minstd_rand random;
  std::uniform_real_distribution<float> noise(-1, 1);
  auto *cell = table.data<float>();
  for (int64_t row = 0; row < kRows; ++row)
    for (int64_t column = 0; column < kColumns; ++column) {
      float error = noise(random);
      *cell++ = error > 0.8F ? NAN : 280 + static_cast<float>(column) + error;
    }
  return table;
}

std::vector<double> meansByLoop(const reduc::Array &table) {
  std::vector<double> sums(kColumns), counts(kColumns);
  const float *cell = table.data<float>();
  for (int64_t row = 0; row < kRows; ++row)
    for (int64_t column = 0; column < kColumns; ++column, ++cell)
      if (!std::isnan(*cell)) {
        sums[column] += *cell;
        ++counts[column];
      }
  for (int64_t column = 0; column < kColumns; ++column)
    sums[column] /= counts[column];
  return sums;
}

double bestMilliseconds(int repeats, const std::function<void()> &run) {
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    auto start = std::chrono::steady_clock::now();
    run();
    best = std::min<decltype(best)>(best,
                                    std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

} // namespace

int main() {
  reduc::Array table = makeTable();
  auto columnMeans = reduc::jit(
      [](const reduc::Expr &x) { return reduc::nanmean(x, {.dims = {0}}); });

  using Text = reduc::Program::Text;
  reduc::Program program = columnMeans.program({{table}});
  std::printf("nanmean over dim 0 of a float32 table of shape %s\n\n",
              table.shape().str().c_str());
  std::printf("== IR\n%s\n", program.emit(Text::Mlir, {{table}}).c_str());
  std::printf("== Plan\n%s\n", program.emit(Text::Plan, {{table}}).c_str());

  reduc::Array means = columnMeans(table);
  std::vector<double> expected = meansByLoop(table);
  double worst = 0;
  for (int64_t column = 0; column < kColumns; ++column) {
    double error = std::abs(means.at<float>({column}) / expected[column] - 1);
    worst = error <= worst ? worst : std::isnan(error) ? INFINITY : error;
  }
  std::printf("== Result\n%.3f, %.3f, ..., %.3f\n"
              "within %.1e of a float64 loop, relatively\n\n",
              means.at<float>({0}), means.at<float>({1}),
              means.at<float>({kColumns - 1}), worst);

  double run = bestMilliseconds(20, [&] { columnMeans(table); });
  double loop = bestMilliseconds(3, [&] { expected = meansByLoop(table); });
  std::printf("== Speed\ncompiling  %6.1f ms, once\n"
              "reduc      %6.1f ms, %.0f GB/s on %d threads\n"
              "that loop  %6.1f ms\n",
              reduc::cacheInfo().compileSeconds * 1e3, run,
              kRows * kColumns * sizeof(float) / run / 1e6, reduc::numThreads(),
              loop);
  return worst < 1e-6 ? 0 : 1;
}
