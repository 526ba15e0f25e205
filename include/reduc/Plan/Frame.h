// The calling convention of kernels:
//
//   void kernel(int64_t *frame, void *scratch, int64_t first, int64_t end)
//
// runs the tasks in [first, end). The frame holds all that the plan leaves to
// run time.

#pragma once

#include "reduc/Plan/Tasks.h"

namespace reduc::plan {

/// What the kernels of a table are told, after all that others are.
enum class TableSlot : uint8_t {
  Width,
  /// The groups of bins that `main` adds to; it leaves out the other rows.
  FirstOwned,
  NumOwned,
  /// The table that `merge` adds, and what to add to its positions.
  Other,
  Shift,
  /// From here on, `main` leaves the keys of a row that is past the end.
  BadKeys,
};

/// What a GPU's kernels are told, after all that others are. They get a copy of
/// the frame, so its first slot is the address of a report: the flag, and then
/// for each size a key that is past the end, plus one.
enum class GridSlot : uint8_t {
  /// The base-2 logarithms of the two.
  Team,
  Width,
  /// For bins these are the cells and the rows, and a part is a block's rows.
  Units,
  Runs,
  RunsPerPart,
  Parts,
  /// The width of a table.
  Columns,
  /// A partition's arrays, the digit that it sorts by, and how many rows lie
  /// between two states of the tree's present level.
  Pairs,
  SortedPairs,
  Totals,
  Shift,
  Stride,
};

/// Numbers the 8-byte slots of a frame.
class FrameLayout {
public:
  /// `numOperands` counts the virtual ones.
  explicit FrameLayout(size_t numOperands) : numOperands(numOperands) {}

  /// A kernel sets this when a result has no value, or a key no bin.
  static constexpr size_t kVacant = 0;
  /// An operand's address.
  static size_t origin(size_t operand) { return 1 + operand; }
  size_t extent(size_t loop) const { return size(loop); }
  size_t grain(size_t loop) const { return size(loop) + 1; }
  size_t pieces(size_t loop) const { return size(loop) + 2; }
  size_t stride(size_t loop, size_t operand) const {
    return size(loop) + 3 + operand;
  }
  size_t size(size_t numLoops) const {
    return 1 + numOperands + numLoops * (3 + numOperands);
  }
  size_t ofTable(size_t numLoops, TableSlot slot) const {
    return size(numLoops) + static_cast<size_t>(slot);
  }
  size_t ofGrid(size_t numLoops, GridSlot slot) const {
    return size(numLoops) + static_cast<size_t>(slot);
  }

private:
  size_t numOperands;
};

using Frame = llvm::SmallVector<int64_t, 32>;

/// Whether kernels compiled for `plan` are right for `problem`.
bool conforms(const Plan &plan, const Problem &problem);

/// The frame for `problem`, but for the operands' addresses.
Frame makeFrame(const Plan &plan, const Problem &problem, const Tasks &tasks);

} // namespace reduc::plan
