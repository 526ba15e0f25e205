// How to traverse a `reduc.bin`.
//
// Its states are the *cells* of a table. A *row* of the table is one bin, at
// one index of the kept dims before the bins. The kept dims after them are its
// *columns*, and it holds a run of that width for each field in turn. So with
// no such dims, a cell's fields lie together. None of this depends on strides.
//
// A *scan* adds elements to a table, and a *sweep* visits each of its cells.

#pragma once

#include "reduc/Plan/Tasks.h"

namespace reduc::plan {

/// Keys are held in 32 bits.
inline constexpr int64_t kMaxBins = INT32_MAX;

/// A scan maps this many rows, and then adds them. Their keys and states stay
/// in L1, and the next block's loads are not long in coming.
inline constexpr int64_t kRowsPerBlock = 256;

/// With up to this many bins, a chain for each is quicker than updating cells.
constexpr int64_t fewBins(int64_t cellBytes) {
  return std::min<int64_t>(96 / cellBytes, 8);
}

/// Cells up to this size are finished this many at a time. The fields of larger
/// ones would have to be gathered.
inline constexpr int64_t kMaxShuffledCellBytes = 16;
inline constexpr int64_t kSweepLanes = 16;

/// Threads that share a table own its bins in *groups*. Runs of bins are dealt
/// to the groups in turn, so that clustered rows spread over them all.
inline constexpr int64_t kBinsPerRun = 64;
inline constexpr int64_t kNumGroups = 64;

/// Its loops are kept ones, reduced ones, kept ones, and then those over the
/// bins. The lanes are in the last reduced loop, or the last kept one.
Plan planBins(const Problem &problem, bool reorder);

size_t firstBinLoop(const Plan &plan);
bool hasColumns(const Plan &plan);

/// The last reduced loop, which a scan takes in blocks.
unsigned blockedLoop(const Plan &plan);

/// Whether the lanes of a scan run across columns, which share their key.
bool scansAcross(const Plan &plan);

/// The loops of a sweep, in the order of the table.
llvm::SmallVector<unsigned> sweepLoops(const Plan &plan);

struct TableShape {
  /// The rows are `outer` runs of `bins`.
  int64_t outer = 1, bins = 1, width = 1, cellBytes;

  explicit TableShape(const Problem &problem);
  int64_t cells() const;
  int64_t bytes() const;
};

Tasks cutScan(const Plan &plan, const Problem &problem);
Tasks cutSweep(const Plan &plan, const Problem &problem);

/// The task for a piece of the kept loops, and one of the reduced loops.
int64_t taskNumber(const Plan &plan, const Tasks &tasks, int64_t outputPiece,
                   int64_t part);

/// How threads share a scan. Each of `tables` takes a range of its rows. Each
/// of a table's `owners` reads them all, and adds those of its own bins.
struct Sharing {
  int64_t tables = 1, owners = 1;
};

/// For scans that run side by side, whose tables come to `bytes` together.
Sharing shareScan(const Plan &plan, const Tasks &tasks, const TableShape &shape,
                  int64_t bytes, int threads);

/// Whether to copy tables of that size, rather than read a problem's keys once
/// more.
bool isQuickerToCopy(int64_t bytes, const Problem &problem);

} // namespace reduc::plan
