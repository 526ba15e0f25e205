// The order in which a reducer that selects prefers its elements. Ties go by
// number, so it is total, and no timing of threads can show in a result.

#pragma once

#include "Dialect/IR/Regions.h"
#include "Dialect/Transforms/Reducer.h"

namespace reduc::ir {

class Ranking {
public:
  /// `op` keeps the best n, or its `combine` is a `Selection`.
  explicit Ranking(ReducerOp op);

  /// The *key* of a state is those of its fields that decide.
  Values keyOf(mlir::ValueRange state) const;
  const Types &keyTypes() const { return types; }

  /// Whether the later of two elements is better; a constant if it always is,
  /// or never.
  mlir::Value prefersLater(Emitter &b, mlir::ValueRange earlierKey,
                           mlir::ValueRange laterKey);

  /// An *entry* is an element's number, and then its key.
  mlir::Value isBetter(Emitter &b, mlir::ValueRange entry,
                       mlir::ValueRange other);

private:
  ReducerOp op;
  /// For `best`, this is `beats` of two states.
  Selection selection;
  plan::Ints fields;
  Types types;
};

} // namespace reduc::ir
