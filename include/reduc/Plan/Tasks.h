// Cutting a plan's loops into tasks. The cuts depend on shape alone, never on
// the thread count, which is why results repeat bit for bit.

#pragma once

#include "reduc/Plan/Plan.h"

namespace reduc::plan {

/// One loop in `pieces` of `grain` iterations; the last takes what is left.
struct Cut {
  int64_t extent;
  int64_t grain;
  int64_t pieces;

  bool operator==(const Cut &) const = default;
};

/// A task is one piece of every loop.
struct Tasks {
  llvm::SmallVector<Cut, 3> cuts;
  /// The products of the pieces of the kept loops, and of the reduced ones.
  int64_t outputPieces = 1;
  int64_t parts = 1;
  /// The states that wait for the merge.
  int64_t scratchBytes = 0;
  /// Whether there is enough work to pay for waking threads.
  bool threaded = false;
  bool mergeThreaded = false;

  int64_t count() const { return outputPieces * parts; }

  /// Cuts a loop of `plan` finer, if it is not static.
  void setGrain(const Plan &plan, unsigned index, int64_t grain);
};

/// The extent of `loop` in `problem`.
int64_t extentOf(const Loop &loop, const Problem &problem);

/// Every loop whole.
Tasks singleTask(const Plan &plan, const Problem &problem);

/// Cuts reduced loops only if the plan is merged.
Tasks cutTasks(const Plan &plan, const Problem &problem);

/// The most outputs that a task takes as its strip.
int64_t stripWidth(int64_t stateBytes);

/// The most states that a strip of `loop` holds, padding lanes included.
int64_t stripCapacity(const Loop &loop, int64_t stateBytes);

} // namespace reduc::plan
