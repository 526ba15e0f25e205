// How to traverse one reduction. A plan holds just what changes the code, so
// it is also the layout class: problems with equal plans share their kernels.

#pragma once

#include "reduc/Plan/Problem.h"

#include "llvm/ADT/Hashing.h"

#include <optional>
#include <string>

namespace reduc::plan {

/// The longest loop whose extent is compiled in.
inline constexpr int64_t kMaxStaticExtent = 16;

inline constexpr int64_t kCacheLineBytes = 64;

struct Loop {
  /// The dims of the iteration space that it runs over, outermost first.
  Ints dims;
  bool reduced = false;
  /// Bounds on its extent, and on each piece that a task takes of it.
  int64_t least = 1;
  int64_t most = kDynamic;
  /// For each operand of the problem.
  Ints strides;

  bool isStatic() const { return least == most; }
  bool operator==(const Loop &) const = default;
};

/// Whether the reduced dims hold no elements.
enum class Emptiness : uint8_t { Never, Maybe, Always };

/// The traversals that a GPU has.
enum class Route : uint8_t {
  Teams,     ///< Over dims: threads reduce shares of an output, and join them.
  Shortlist, ///< The best n, for a large n: a block sorts its candidates.
  Atomics,   ///< Bins whose fields each take an atomic op.
  Winners,   ///< Bins that hold the numbers of their best rows.
  Partition, ///< Any other bins, whose rows are sorted by key first.
};

inline constexpr const char *kRouteNames[] = {"teams", "shortlist", "atomics",
                                              "winners", "partition"};

/// The kernels that only a partition has, in the order that a launch lists
/// them.
enum class SortStep : uint8_t { Count, Sum, Scatter, Gather };
inline constexpr size_t kNumSortSteps = 4;

/// What is compiled into a GPU's kernels. `Grid.h` has the rest.
struct Grid {
  Route route = Route::Teams;
  /// Whether threads may share an output.
  bool joined = false;
  /// The adjacent outputs of `laneLoop` that each thread has.
  int64_t lanes = 1;
  /// The adjacent elements of the last reduced loop that it takes together, and
  /// how many such runs it loads before it combines any.
  int64_t run = 1, batch = 1;
  /// Whether those loops may end in part of a step.
  bool raggedLanes = false, raggedRun = false;
  /// Whether it takes 64 bits to number the elements.
  bool wide = false;
  /// For each operand in memory, of where a thread's steps begin.
  Ints alignments;

  bool operator==(const Grid &) const = default;
};

struct Plan {
  /// From the largest strides to the smallest.
  llvm::SmallVector<Loop, 3> loops;
  /// The loop whose iterations become vector lanes. A static loop next to it
  /// is a *tile*, of which each step takes the whole.
  std::optional<unsigned> laneLoop;
  /// If not 0, the innermost kept loop is a *strip*: its states stay in cache
  /// while this many rows at a time are added to them.
  int64_t stripRows = 0;
  /// Whether those rows come one from each of as many bands, and not together.
  bool banded = false;
  /// If not 0, the inputs are streams, to be prefetched this many bytes ahead.
  int64_t prefetchBytes = 0;
  /// For the best n: whether they are lists in memory, and not the sorted state
  /// of a fold.
  bool lists = false;
  /// For bins: how many of the last loops run over those, one for each size.
  std::optional<unsigned> binLoops;
  /// Whether to look in each block of rows for a bin that most of them share.
  bool hot = false;
  /// Whether tasks share outputs, and so leave states for a merge.
  bool merged = false;
  Emptiness emptiness = Emptiness::Never;
  /// The operands of each encoding but the native one.
  Ints swapped, packed, immediate;
  /// If it is for a GPU.
  std::optional<Grid> grid;

  Encoding encodingOf(size_t operand) const;
  std::optional<unsigned> innermostKeptLoop() const;
  /// Whether the reduced loops meet the elements in their logical order.
  bool isInOrder() const;
  bool operator==(const Plan &) const = default;
};

llvm::hash_code hash_value(const Plan &plan); // NOLINT: LLVM looks for it.

/// Without `reorder`, there is one loop for each dim, in logical order.
Plan choosePlan(const Problem &problem, bool reorder);

} // namespace reduc::plan
