// Draws a whole call from a seed: reducer, arrays, layouts and options.

#pragma once

#include "GuardedMemory.h"

namespace reduc::test {

/// SplitMix64. Unlike <random>'s distributions, it draws the same cases with
/// any standard library.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  uint64_t next() {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  /// From `low` to `high`, both included.
  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(next() % (high - low + 1));
  }
  bool oneIn(int count) { return next() % count == 0; }

  template <std::ranges::random_access_range Range>
  auto pick(const Range &choices) {
    return std::ranges::begin(choices)[between(0, std::ssize(choices) - 1)];
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return pick(std::span(choices));
  }

private:
  uint64_t state;
};

/// Which of the planner's thresholds a case straddles.
enum class Scale : uint8_t {
  Small,  ///< Static extents, the shortest lane loops and empty dims.
  Blocks, ///< Extent classes, block lengths and strips.
  Tasks,  ///< Tasks and merges.
  Huge,   ///< The most tasks, and merges that are themselves threaded.
};

struct RandomCase {
  RandomCase(uint64_t seed, Scale scale);

  /// Makes the call, into a fresh `out` if the case has one.
  Array run(const Context &context) const;

  /// The init of each output.
  std::optional<Reals> inits() const;

  /// The library's reducer, or else null, and the arguments of `mapreduce`.
  const Reduction *reduction = nullptr;
  std::function<Expr(Expr)> map;
  BinaryOp op;

  std::vector<Array> inputs;
  /// The shape that the inputs broadcast to.
  Shape space;
  uint32_t reducedDims = 0;
  Options options;
  /// The value of `options.init`, broadcast to the result.
  std::optional<Array> init;
  std::optional<Placement> out;

  DType resultType = DType::Bool;
  Shape resultShape;
  std::string description;
};

} // namespace reduc::test
