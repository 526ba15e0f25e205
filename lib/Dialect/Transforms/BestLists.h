// The best n elements of each of several outputs, in local memory.

#pragma once

#include "Dialect/IR/Emitter.h"
#include "Dialect/IR/Regions.h"

namespace reduc::ir {

/// Sorted lists of states. Of equal states the earlier stays ahead, so they
/// must be offered in order. Each list's size, and its worst entry, the *bar*,
/// are also held side by side, so that one vector load reads those of
/// neighbouring outputs.
class BestLists {
public:
  using Value = mlir::Value;
  using ValueRange = mlir::ValueRange;

  /// `count` lists for `op`, named by slots from 0.
  BestLists(Emitter &b, ReducerOp op, int64_t count);

  static int64_t bytesOfOne(ReducerOp op);

  void clear(Value slot);
  Value sizeOf(Value slot);
  Value hasRoom(Value slot);
  /// The entry at `place`, counted from the best.
  Values load(Value slot, Value place);

  /// Whether `state` belongs in the list. This alone may be given lanes.
  Value admits(Value slot, ValueRange state);
  /// Adds a state that it admits, and drops the worst if it was full.
  void insert(Value slot, ValueRange state);

private:
  Value besideOthers(Value slot, mlir::Type type);
  /// Of `lanes` entries from `index`.
  Value offset(Value slot, Value index, mlir::Type type, int64_t lanes);
  Values loadAt(Value slot, Value index, int64_t lanes = 1);
  void storeAt(Value slot, Value index, ValueRange entry);
  Value beats(ValueRange state, ValueRange other);

  Emitter &b;
  ReducerOp op;
  int64_t n;
  Types types;
  Value sizes;
  /// An array for each field.
  Values bars, entries;
};

} // namespace reduc::ir
