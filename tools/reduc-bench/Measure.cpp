// A machine's bandwidth drifts by tens of percent within a minute. So a case is
// one benchmark, whose iterations are rounds in which each contender takes a
// short turn. Each keeps its best time, which is also reported as a counter.

#include "Measure.h"

#include "Input.h"
#include "Reference.h"

#include <fmt/core.h>

#include <chrono>

namespace reduc::bench {
namespace {

constexpr int kRounds = 20;
constexpr double kTurnSeconds = 0.025;

/// Short calls are timed in batches at least this long, to hide the clock.
constexpr double kBatchSeconds = 100e-6;

Contender makeReduc(std::string_view name, const Case &c, const Array &input,
                    const std::shared_ptr<const Context> &context = nullptr) {
  auto call = [&c, &input, context] {
    return (*c.reducer)(input, {.dims = c.dims, .context = context.get()});
  };
  return {name, repeating(call), [&c, call] { return valuesOf(c, call()); }};
}

std::vector<Contender> lineUp(const Case &c, const Array &input, Mode mode) {
  std::vector<Contender> contenders;
  if (mode == Mode::Passes) {
    for (auto [name, passes] : kPassSets)
      contenders.push_back(
          makeReduc(name, c, input,
                    std::make_shared<Context>(Context{.passes = passes})));
    return contenders;
  }

  auto add = [&](std::optional<Contender> contender) {
    if (contender)
      contenders.push_back(std::move(*contender));
  };
  add(makeReduc(kReduc, c, input));
  add(makeFloor(c, input));
  if (mode == Mode::Peers) {
    add(makeEigenPeer(c, input));
    add(makeLoopPeer(c, input));
  }
  return contenders;
}

/// The time that the first call spends compiling, if it compiles.
std::optional<double> timeCompile(const Contender &contender) {
  // The first kernel of a process also pays for the compiler's start.
  [[maybe_unused]] static const Array kWarmUp =
      prod(view(std::array<int16_t, 3>().data(), {3}));

  CacheInfo before = cacheInfo();
  contender.repeat(1);
  CacheInfo after = cacheInfo();
  if (after.compilations == before.compilations)
    return std::nullopt;
  return after.compileSeconds - before.compileSeconds;
}

void check(const Case &c, const Array &input,
           std::span<const Contender> contenders, Measurement &measurement) {
  Reference reference(c, input);
  for (const Contender &contender : contenders) {
    if (!contender.values)
      continue;
    auto mismatch = reference.findMismatch(contender.values());
    if (mismatch && !contender.isPeer)
      throw std::runtime_error(
          fmt::format("{}: {}", contender.name, *mismatch));
    measurement.timings[contender.name].accurate = !mismatch;
  }
}

/// The best time of one call within a turn.
double takeTurn(const Contender &contender) {
  using Clock = std::chrono::steady_clock;
  double best = std::numeric_limits<double>::infinity();
  int64_t calls = 1;
  for (double spent = 0; spent < kTurnSeconds;) {
    Clock::time_point start = Clock::now();
    contender.repeat(calls);
    double batch = std::chrono::duration<double>(Clock::now() - start).count();
    spent += batch;
    if (batch < kBatchSeconds)
      calls *= 2;
    else
      best = std::min(best, batch / calls);
  }
  return best * contender.timeScale;
}

void measure(benchmark::State &state, const Case &c, Mode mode,
             Measurement &measurement) {
  Array input = makeInput(c);
  std::vector<Contender> contenders = lineUp(c, input, mode);
  const Contender &subject = contenders.front();
  if (std::optional<double> seconds = timeCompile(subject))
    measurement.compileSeconds = seconds;
  check(c, input, contenders, measurement);

  for ([[maybe_unused]] auto round : state) {
    for (const Contender &contender : contenders) {
      double seconds = takeTurn(contender);
      double &best = measurement.timings[contender.name].seconds;
      best = std::min(best, seconds);
      state.counters[std::string(contender.name)] = best;
      if (&contender == &subject)
        state.SetIterationTime(seconds);
    }
  }
}

} // namespace

void registerCase(const Case &c, Mode mode, Measurement &measurement) {
  auto run = [c, mode, &measurement](benchmark::State &state) {
    try {
      measure(state, c, mode, measurement);
    } catch (const std::exception &error) {
      measurement.failure = error.what();
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(c.name.c_str(), run)
      ->Iterations(kRounds)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

} // namespace reduc::bench
