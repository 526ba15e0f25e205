// The state of a bin. The smaller it is, the more of the table
// stays in cache, so it has a count only if `finish` reads that, and a flag
// only if no field can show that the bin is empty.

#pragma once

#include "Dialect/Transforms/Reducer.h"

namespace reduc::ir {

struct CellState {
  explicit CellState(ReducerOp op);

  /// A state, and whether it stands for no elements; null if it cannot.
  struct Side {
    mlir::ValueRange state;
    mlir::Value absent = {};
  };

  /// The state of no elements.
  Values nothing(Emitter &b) const;
  mlir::Value isAbsent(Emitter &b, mlir::ValueRange state) const;
  Values combine(Emitter &b, Side left, Side right) const;
  /// `inits` has an element of each of the op's.
  Values results(Emitter &b, Values state, mlir::ValueRange inits) const;

  ReducerOp op;
  Reducer reducer;
  /// A fold's init must come first. Any other is added to the last state, and
  /// so counts once however tables are merged.
  bool startsFromInit;
  /// Whether the first field only says that there is a state.
  bool hasFlag;
};

} // namespace reduc::ir
