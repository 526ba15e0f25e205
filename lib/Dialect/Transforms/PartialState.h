// A reducer's state as it passes from the op that reduces a chunk to the ops
// that combine chunks: whether there is one, the number of elements if `finish`
// reads that, and the fields that are still needed.

#pragma once

#include "Dialect/IR/Regions.h"
#include "Dialect/Transforms/Reducer.h"

namespace reduc::ir {

class PartialState {
public:
  using ValueRange = mlir::ValueRange;

  /// If chunks come `inOrder`, positions need not be kept to break ties.
  PartialState(ReducerOp op, bool inOrder);

  const Types &types() const { return held; }
  /// Those of them that are positions.
  plan::Ints positions() const;

  /// Gives `chunk` the regions of the op that make a state, with a `finish`
  /// that leaves it in this form. `origin` is added to positions, unless null.
  void reduceInto(Emitter &b, ReducerOp chunk, mlir::Value origin) const;
  /// Gives `whole`, whose `map` yields such states, the op's other regions.
  void concludeIn(Emitter &b, ReducerOp whole) const;

  /// Makes such a `map` skip the states that are not there.
  static void keepThosePresent(ReducerOp over);

  /// Fills `region` with the op's `map`, whose state goes through `wrap`.
  void fillMap(Emitter &b, mlir::Region &region, mlir::Value origin,
               Body wrap) const;

  /// From a state of the op's, of `count` elements, and back.
  Values encode(Emitter &b, ValueRange state, mlir::Value count) const;
  Values decode(Emitter &b, ValueRange partial) const;

  /// For two that are both there, and for any two.
  Values combine(Emitter &b, ValueRange left, ValueRange right) const;
  Values combineAny(Emitter &b, ValueRange left, ValueRange right) const;

private:
  size_t numLeading() const { return isCounted ? 2 : 1; }

  mutable ReducerOp op;
  bool inOrder, isCounted;
  Types held;
  /// For each of those after the leading ones, the field of the op's state.
  plan::Ints fields;
};

} // namespace reduc::ir
