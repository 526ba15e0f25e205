// Vector widths and block lengths.

#pragma once

#include "reduc/Plan/Problem.h"

namespace reduc::plan {

inline constexpr int64_t kMaxLanes = 128;

/// A plan bounds a loop by this if its run of memory could be two streams.
inline constexpr int64_t kStreamedExtent = 2048;

/// No other target has registers this wide, or its masks and 64-bit min and
/// max.
constexpr bool isAvx512(int64_t vectorBytes) { return vectorBytes == 64; }

/// A steady loop that is to be vectorised.
struct LaneRequest {
  /// The size of a vector register.
  int64_t vectorBytes = 16;
  /// The size of each field of the state that it carries.
  Ints fieldBytes = {};
  /// The size of the narrowest element that it loads.
  int64_t elementBytes = 8;
  /// It runs at least this often, or 1 if that is unknown.
  int64_t least = 1;
  /// How many copies of its body an unrolled tile makes.
  int64_t copies = 1;
  /// Whether it runs too rarely to be worth more than one register.
  bool cold = false;
  /// How many outputs lie side by side in each of its iterations.
  int64_t interleaved = 1;
  /// Whether it waits for memory, and not for its own arithmetic.
  bool streams = false;
  /// Whether elements are fetched one at a time.
  bool gathers = false;
};

/// How many iterations to take in one step; a power of two.
int64_t chooseLanes(const LaneRequest &request);

/// The most lanes for a loop in which each stores this many results that are
/// not beside its neighbours'.
int64_t mostScatteredLanes(int64_t storesPerLane);

/// Rounding errors grow with the length of a float sum, so each lane adds this
/// many elements before its block is closed into a wider state.
inline constexpr int64_t kFloatBlockLength = 64;

/// 32 bits hold any sum of this many 16-bit integers, and their offsets, with
/// room for a last block that takes a remainder too.
inline constexpr int64_t kIntegerBlockLength = 1 << 14;

} // namespace reduc::plan
