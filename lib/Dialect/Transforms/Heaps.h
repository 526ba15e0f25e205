// The best n elements of each of several outputs, in local memory.

#pragma once

#include "Dialect/IR/Emitter.h"
#include "Dialect/IR/Regions.h"

namespace reduc::ir {

/// Binary heaps whose root is the worst entry. An *entry* is a rank, which
/// breaks ties, and then a state. A heap is always full: it starts with absent
/// entries, which are worse than any other. Each field is an array of levels,
/// each of which has all the heaps' entries side by side, so that one vector
/// load reads the roots of neighbouring outputs.
class Heaps {
public:
  using Value = mlir::Value;
  using ValueRange = mlir::ValueRange;

  /// `count` heaps for `op`, named by slots from 0.
  Heaps(Emitter &b, ReducerOp op, int64_t count);

  const Types &entryTypes() const { return types; }

  void clear(Value slot);
  Values load(Value slot, Value index);
  Value isAbsent(ValueRange entry);

  /// Whether `state` belongs in a heap whose entries all have lower ranks.
  Value admitsLater(Value slot, ValueRange state);

  /// Puts `entry` in place of the worst, which it must be better than.
  void replaceWorst(Value slot, ValueRange entry);
  /// The same if it is better, whatever its rank.
  void offer(Value slot, ValueRange entry);

  /// Empties a heap, visiting each entry with its place in order, last first.
  void drain(Value slot,
             llvm::function_ref<void(Value place, ValueRange entry)> visit);

private:
  Value offset(Value slot, Value index, mlir::Type type);
  void store(Value slot, Value index, ValueRange entry);
  Value beats(ValueRange state, ValueRange other);
  Value isWorse(ValueRange entry, ValueRange other);
  void replaceRoot(Value slot, ValueRange entry, Value size);

  Emitter &b;
  ReducerOp op;
  int64_t n, count;
  Types types;
  Values fields;
};

} // namespace reduc::ir
