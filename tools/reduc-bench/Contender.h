// The things that are timed against each other.

#pragma once

#include "Case.h"

#include <benchmark/benchmark.h>

#include <functional>
#include <optional>

namespace reduc::bench {

inline constexpr std::string_view kReduc = "reduc", kFloor = "floor",
                                  kEigen = "Eigen", kLoop = "loop";

/// One way to compute a case. It borrows the case and its input.
struct Contender {
  std::string_view name;
  /// Makes so many calls, each of which allocates and frees its result.
  std::function<void(int64_t calls)> repeat;
  /// Makes one call and gives its row-major result. The floor has none.
  std::function<std::vector<double>()> values = nullptr;
  /// An inaccurate peer is marked, whereas an inaccurate reduc is a failure.
  bool isPeer = false;
  /// Scales the measured time.
  double timeScale = 1;
};

/// Holds the loop around `call`, so that no indirect call is timed with it.
template <typename Call>
auto repeating(const Call &call) {
  return [call](int64_t calls) {
    for (int64_t i = 0; i < calls; ++i) {
      auto result = call();
      benchmark::DoNotOptimize(result);
    }
  };
}

/// `call` returns a container with `data()` and `size()`.
template <typename Call>
Contender makePeer(std::string_view name, const Call &call) {
  auto values = [call] {
    auto result = call();
    return std::vector<double>(result.data(), result.data() + result.size());
  };
  return {name, repeating(call), values, /*isPeer=*/true};
}

/// The time to move the bytes that must move, at the speed at which all cores
/// read the input's buffer. Only large cases have one.
std::optional<Contender> makeFloor(const Case &c, const Array &input);

/// Eigen's Tensor module on all cores, if this form of case is compiled in.
std::optional<Contender> makeEigenPeer(const Case &c, const Array &input);

/// A loop in memory order on one core, if there is one for this reducer.
std::optional<Contender> makeLoopPeer(const Case &c, const Array &input);

} // namespace reduc::bench
