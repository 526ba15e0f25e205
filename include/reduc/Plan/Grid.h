// How a GPU traverses a reduction.
//
// Over dims, the kept loops are flattened into *units* of `lanes` outputs, and
// the reduced loops into *runs* of `run` elements. A *team* of threads shares a
// unit, and they are `width` threads apart, so that neighbouring threads read
// neighbouring memory. That one scheme is each of the usual plans:
//
//   row        adjacent threads are a team, and runs are 16 bytes
//   short row  a team is one thread, and a run is the whole row
//   column     adjacent threads have adjacent units, which are 16 bytes
//   split      there are too few units to fill the GPU, so the runs are cut
//              into *parts*, whose states a second kernel merges
//
// All of it depends on shape alone, so results repeat bit for bit.

#pragma once

#include "reduc/Plan/Frame.h"

namespace reduc::plan {

inline constexpr int64_t kWarpThreads = 32;
inline constexpr int64_t kBlockThreads = 256;
/// What a kernel may have of each, on every architecture.
inline constexpr int64_t kMaxSharedBytes = 48 << 10;
inline constexpr int64_t kMaxParameterBytes = 4 << 10;

/// The rows that a thread loads before it looks at any, on the other routes.
inline constexpr int64_t kRowsPerBatch = 4;

/// A partition sorts this many rows at a time, which bounds its memory.
inline constexpr int64_t kRowsPerSort = 1 << 22;
inline constexpr int64_t kDigitBits = 8;
/// A warp ranks this many rows in order, or sums this many counters. Two levels
/// of such sums must cover the counters of a sort.
inline constexpr int64_t kRowsPerWarp = 1024;
static_assert((kRowsPerSort / kRowsPerWarp << kDigitBits) <=
              kRowsPerWarp * kRowsPerWarp);
/// The sorted rows of one bin are combined by a tree of this many branches.
inline constexpr int64_t kFanIn = 64;

Plan planGrid(const Problem &problem);

/// How far a thread's index moves at once along a loop.
int64_t stepOf(const Plan &plan, unsigned loop);

/// What `conforms` adds for a plan with a grid.
bool conformsToGrid(const Plan &plan, const Problem &problem);

/// The sizes that one launch has.
struct Dispatch {
  int64_t team = 1, width = 1;
  int64_t units = 1, runs = 1, runsPerPart = 1, parts = 1;

  /// Over dims.
  int64_t blocks() const;
};

Dispatch dispatchMain(const Plan &plan, const Problem &problem);
Dispatch dispatchMerge(const Plan &plan, const Dispatch &main);

/// Throws if a kernel could not take so large a frame.
void requireRoomForFrame(const Plan &plan, const Problem &problem);
/// As `makeFrame`.
Frame makeGridFrame(const Plan &plan, const Problem &problem,
                    const Dispatch &dispatch);

} // namespace reduc::plan
