// Draws shapes, layouts and elements that straddle the planner's thresholds.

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
  Teams,  ///< On a GPU: short rows, teams of each size, and ragged batches.
  Parts,  ///< On a GPU: splits, and the merges of their parts.
};

int64_t countOf(const Shape &shape);
Shape inserted(const Shape &shape, int64_t dim, int64_t extent);

Shape drawShape(Random &random, Scale scale, int64_t bytesPerElement);
/// A shape that broadcasts to `shape`.
Shape drawBroadcastable(Random &random, const Shape &shape);

enum class Role : uint8_t { Input, Out, Plain };

Placement drawPlacement(Random &random, DType dtype, const Shape &shape,
                        Role role);

/// Dense rows that each start on a multiple of 16 bytes, as a GPU's widest
/// loads need.
Placement drawPitched(Random &random, DType dtype, const Shape &shape);

/// An array holds values of `common`, and each of `rare` once. Encoding a few
/// values and copying their bits is what makes large cases cheap.
struct Palette {
  std::string name;
  Reals common;
  Reals rare = {};
  /// Whether `common` is laid out in its own order, and not at random.
  bool inOrder = false;
};

/// With `rounds`, floats stay far from overflow and underflow, which rounding
/// could bring about in one grouping and not in another.
Palette drawPalette(Random &random, DType dtype, bool rounds);
Palette drawFactors(Random &random, DType dtype);
Palette drawWeights(Random &random, DType dtype);
Palette drawKeyPalette(Random &random, DType dtype, int64_t numBins);

/// A write to it is a crash.
Array drawArray(Random &random, const Placement &placement,
                const Palette &palette);

} // namespace reduc::test
